#include "models/runtime/encounters.hpp"

#include <algorithm>

#include "models/runtime/block_scheduler.hpp"

namespace warpline::models {
namespace {

// In warp instructions, of which a core simulates a few million a second. A request to L2 costs about five.
constexpr std::int64_t kBudget = 40'000'000;
constexpr std::int64_t kBudgetBesideCollectives = 150'000'000;
constexpr std::int64_t kInstructionsPerRequest = 5;
// A pair is worth a rehearsal once it has met for this part of either tenant's time in kernels. So a service that
// seldom runs still learns what a busy neighbour does to it.
constexpr std::int64_t kNoticeablePart = 200;
constexpr int kFittingRounds = 12;
// Near a standstill, a little lateness from other causes would make a huge factor. On an H100, a neighbour that floods
// memory makes a load take up to about six times as long. Only one that keeps a unit of the same SMs busy can do worse.
constexpr double kLargestFactor = 8;
constexpr double kFactorOfStarving = 64;

std::int64_t cost_of(const Outcome& outcome) {
  return outcome.counters[Counter::kWarpInstructions] +
         kInstructionsPerRequest * outcome.counters[Counter::kCrossbarRequests];
}

struct Played {
  std::array<Time, 2> ends;
  Time together;
};

// The encounter as cohorts.
Played play_encounter(const MachineSpec& spec, const Encounter& encounter,
                      const std::array<CohortScheduler::Job, 2>& jobs, std::array<double, 2> factors) {
  using Kind = CohortScheduler::Notice::Kind;
  const auto sms_of = [&](std::size_t job) {
    return static_cast<unsigned>(encounter.launches[job].allotment->sms.size());
  };
  CohortScheduler scheduler(spec, {sms_of(0), sms_of(1)}, [&](const auto&, const auto&) { return factors; });
  Played played;
  int on_sms = 0;
  const auto run_until = [&](Time end) {
    while (scheduler.next_time() < end) {
      const std::optional<CohortScheduler::Notice> notice = scheduler.step();
      if (!notice) continue;
      if (notice->kind == Kind::kOnSms && ++on_sms == 2) played.together -= notice->time;
      if (notice->kind == Kind::kOffSms && on_sms-- == 2) played.together += notice->time;
      if (notice->kind == Kind::kFinished) played.ends[notice->work.id] = notice->time;
    }
  };
  scheduler.add(jobs[0], Time());
  run_until(encounter.delay);
  scheduler.add(jobs[1], encounter.delay);
  run_until(Time::never());
  return played;
}

}  // namespace

std::array<double, 2> Encounters::meet(const CohortScheduler::Job& older, const CohortScheduler::Job& younger) {
  if (older.demand == nullptr) return {1, beside_collective(younger, older)};
  if (younger.demand == nullptr) return {beside_collective(older, younger), 1};
  const LaunchKind::Rehearsed& first = outcomes_.taken(older.work);
  const LaunchKind::Rehearsed& second = outcomes_.taken(younger.work);
  Pair& pair = pairs_[{first.kind, second.kind, older.work.tenant == younger.work.tenant,
                       (older.priority > younger.priority) - (older.priority < younger.priority)}];
  if (pair.factors) return *pair.factors;
  pair.overlap += std::min(first.outcome.timing.length, second.outcome.timing.length);
  const std::int64_t cost = cost_of(first.outcome) + cost_of(second.outcome);
  if (!is_noticeable(pair, older.work.tenant) && !is_noticeable(pair, younger.work.tenant)) return {1, 1};
  if (spent_ + cost > kBudget) return {1, 1};
  spent_ += cost;
  return pair.factors.emplace(learn({older, younger}));
}

bool Encounters::is_noticeable(const Pair& pair, TenantId tenant) const {
  return pair.overlap >= outcomes_.planned_time(tenant) / kNoticeablePart;
}

double Encounters::beside_collective(const CohortScheduler::Job& launch, const CohortScheduler::Job& call) {
  const LaunchKind::Rehearsed& rehearsed = outcomes_.taken(launch.work);
  const Outcome::Timing& timing = rehearsed.outcome.timing;
  if (launch.demand->is_stream()) return 1;
  Pair& pair = with_held_sms_[{rehearsed.kind, call.blocks}];
  if (pair.factors) return pair.factors->front();
  pair.overlap += timing.length;
  const std::int64_t cost =
      cost_of(rehearsed.outcome) / std::max<std::int64_t>(1, timing.length / (timing.length - timing.skipped));
  if (!is_noticeable(pair, launch.work.tenant) || spent_beside_collectives_ + cost > kBudgetBesideCollectives) return 1;
  spent_beside_collectives_ += cost;
  return pair.factors.emplace(std::array{learn_beside(launch, call), 1.0}).front();
}

double Encounters::learn_beside(CohortScheduler::Job launch, CohortScheduler::Job call) {
  const LaunchKind::Rehearsed& rehearsed = outcomes_.taken(launch.work);
  std::array rehearsal{rehearsed.kind->rehearsal_of(rehearsed)};
  const Allotment& whole = *rehearsal.front().allotment;
  Allotment rest = whole;
  for (const SmId sm : visiting_order(spec_, Topology(spec_), 0)) {
    if (rest.sms.size() + call.blocks > whole.sms.size()) std::erase(rest.sms, sm);
  }
  // Some GPC must be able to hold a cluster.
  const std::uint64_t cluster = rehearsal.front().body->kernel->cluster.volume();
  if (whole.sm_limit != 0 || rest.sms.size() < cluster * spec_.gpc.sizes.size() * spec_.span) return 1;
  rehearsal.front().allotment = &rest;
  const Time simulated = stage_.rehearse(rehearsal).front().timing.length;

  call.work = {0, 1};
  launch.work = {0, 0};
  call.group = launch.group = 0;
  call.priority = launch.priority;
  launch.has_dependent = launch.awaits_predecessor = false;
  const Encounter encounter{{{{.allotment = &whole}, {.allotment = &whole}}}};
  return to_nanoseconds(simulated) / to_nanoseconds(play_encounter(spec_, encounter, {call, launch}, {1, 1}).ends[0]);
}

// Finds the factors with which cohorts end when the simulated launches do.
std::array<double, 2> Encounters::learn(Jobs jobs) {
  Encounter encounter{.is_one_tenant = jobs[0].work.tenant == jobs[1].work.tenant};
  const bool shares_sms = jobs[0].group == jobs[1].group;
  for (unsigned job = 0; job < jobs.size(); ++job) {
    const LaunchKind::Rehearsed& rehearsed = outcomes_.taken(jobs[job].work);
    encounter.launches[job] = rehearsed.kind->rehearsal_of(rehearsed);
    encounter.priorities[job] = jobs[job].priority;
    jobs[job].work = {encounter.is_one_tenant ? 0 : job, job};
    jobs[job].group = shares_sms ? 0 : job;
    jobs[job].has_dependent = jobs[job].awaits_predecessor = false;
  }
  encounter.delay = std::max(Time(), (jobs[0].demand->timing.length - jobs[1].demand->timing.length) / 2);
  const std::array<Time, 2> ends = stage_.rehearse(encounter);

  std::array<double, 2> factors{1, 1};
  for (int round = 0; round < kFittingRounds; ++round) {
    for (std::size_t job = 0; job < jobs.size(); ++job) {
      const Played played = play_encounter(spec_, encounter, jobs, factors);
      // What a short meeting does to a long launch is lost in its noise.
      if (played.together * 10 < jobs[job].demand->timing.length) continue;
      const double late = to_nanoseconds(ends[job] - played.ends[job]) / to_nanoseconds(played.together);
      // One that outlasts the other is late by the work that it has not done beside it.
      const double gain = played.ends[job] > played.ends[1 - job] && late > 0 ? 2 * factors[job] : 1;
      const bool may_starve = shares_sms && jobs[1 - job].demand->sm_share >= 0.5;
      factors[job] = std::clamp(factors[job] * std::clamp(1 + late * gain, 0.6, 2.0), 0.3,
                                may_starve ? kFactorOfStarving : kLargestFactor);
    }
  }
  return factors;
}

}  // namespace warpline::models
