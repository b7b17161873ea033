#include "models/runtime/cohort_scheduler.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpline::models {
namespace {

// Less than a picosecond is rounding.
constexpr double kNothingLeft = 0.5;

}  // namespace

CohortScheduler::CohortScheduler(const MachineSpec& spec, const std::vector<unsigned>& groups, Correction correction)
    : spec_(spec), correction_(std::move(correction)) {
  for (const unsigned sms : groups) groups_.push_back({std::vector<SmUse>(sms)});
}

void CohortScheduler::add(const Job& job, Time now) {
  if (!lone_ && running_.empty() && job.demand != nullptr && !job.awaits_predecessor && transfer_load_ == 0 &&
      !groups_[job.group].paused) {
    lone_ = job;
    lone_has_triggered_ = !job.has_dependent;
    now_ = now;
    next_ = now + stretched(job.demand->timing.length - (job.has_dependent ? job.demand->timing.ahead : Time()));
    return notices_.push_back({Kind::kOnSms, job.work, now});
  }
  catch_up(now);
  begin(job);
  plan(now);
}

// A time of the lone launch, under the ceiling.
Time CohortScheduler::stretched(Time time) const {
  return Time(std::llround(static_cast<double>(time.count()) * lone_.value().demand->stretch_under(ceiling_)));
}

void CohortScheduler::begin(const Job& job) {
  const auto behind =
      std::ranges::find_if(running_, [&](const Running& other) { return other.job.priority > job.priority; });
  Running& running = *running_.insert(behind, {.job = job, .order = added_++, .unplaced = job.blocks});
  if (job.awaits_predecessor) running.allowance = static_cast<double>(job.demand->timing.prologue.count());
}

void CohortScheduler::release(WorkRef call, Time now) {
  catch_up(now);
  const auto holder = std::ranges::find(running_, call, [](const Running& each) { return each.job.work; });
  for (const Cohort& cohort : holder->cohorts) vacate(*holder, cohort);
  running_.erase(holder);
  plan(now);
}

void CohortScheduler::predecessor_ended(WorkRef work, Time now) {
  const auto waits = [&](const Running& each) { return each.job.work == work && each.job.awaits_predecessor; };
  if (std::ranges::none_of(running_, waits)) return;
  catch_up(now);
  if (const auto found = std::ranges::find_if(running_, waits); found != running_.end())
    found->job.awaits_predecessor = false;
  plan(now);
}

void CohortScheduler::set_paused(unsigned group, bool paused, Time now) {
  catch_up(now);
  groups_[group].paused = paused;
  plan(now);
}

void CohortScheduler::set_transfer_load(double share, Time now) {
  catch_up(now);
  transfer_load_ = share;
  plan(now);
}

void CohortScheduler::limit_clock(Frequency ceiling, Time now) {
  if (ceiling == ceiling_) return;
  catch_up(now);
  ceiling_ = ceiling;
  plan(now);
}

double CohortScheduler::progress_of(WorkRef work, Time now) {
  if (lone_ && lone_->work == work)
    return to_nanoseconds(now - now_) / to_nanoseconds(std::max(stretched(lone_->demand->timing.length), Time(1)));
  const auto running = std::ranges::find(running_, work, [](const Running& each) { return each.job.work; });
  if (running == running_.end()) return 1;
  move_to(now);
  auto left = static_cast<double>(running->unplaced);
  for (const Cohort& cohort : running->cohorts)
    left += static_cast<double>(cohort.blocks) * std::max(0.0, cohort.left) / cohort.wave;
  return 1 - left / static_cast<double>(running->job.blocks);
}

bool CohortScheduler::queues(unsigned group, TenantId tenant) const {
  return std::ranges::any_of(running_, [&](const Running& each) {
    return each.job.group == group && each.job.work.tenant == tenant && each.unplaced > 0;
  });
}

bool CohortScheduler::awaits_turn(TenantId tenant) const {
  const auto is_its = [&](const Notice& notice) { return notice.work.tenant == tenant; };
  return std::ranges::any_of(notices_, is_its) || std::ranges::any_of(running_, [&](const Running& each) {
           const Group& group = groups_[each.job.group];
           return each.job.work.tenant == tenant && each.unplaced > 0 && group.paused &&
                  std::ranges::any_of(group.sms, [](const SmUse& sm) { return sm.blocks == 0; });
         });
}

std::optional<CohortScheduler::Notice> CohortScheduler::step() {
  if (notices_.empty() && lone_) {
    const Time now = next_;
    if (!std::exchange(lone_has_triggered_, true)) {
      next_ = now_ + stretched(lone_->demand->timing.length);
      return Notice{Kind::kTriggered, lone_->work, now};
    }
    next_ = Time::never();
    notices_.push_back({Kind::kOffSms, lone_->work, now});
    notices_.push_back({Kind::kFinished, std::exchange(lone_, {})->work, now});
  } else if (notices_.empty()) {
    const Time now = next_;
    catch_up(now);
    plan(now);
  }
  if (notices_.empty()) return std::nullopt;
  const Notice notice = notices_.front();
  notices_.pop_front();
  return notice;
}

// A lone launch gets the cohorts that it would have had.
void CohortScheduler::catch_up(Time now) {
  if (lone_) {
    lone_->has_dependent = !lone_has_triggered_;
    begin(*std::exchange(lone_, {}));
    running_.front().is_on_sms = true;
    for (plan(now_); next_ < now; plan(now_)) {
      move_to(next_);
      retire(now);
    }
  }
  move_to(now);
  retire(now);
}

void CohortScheduler::move_to(Time now) {
  const auto elapsed = static_cast<double>((now - std::exchange(now_, now)).count());
  for (Running& running : running_) {
    if (running.job.demand == nullptr || running.resident == 0) continue;
    double done = elapsed * running.speed;
    if (running.job.awaits_predecessor) {
      done = std::min(done, running.allowance);
      running.allowance -= done;
    }
    for (Cohort& cohort : running.cohorts) {
      cohort.left -= done;
      if (cohort.left > kNothingLeft || cohort.renewals == 0) continue;
      const std::uint64_t waves =
          std::min(cohort.renewals, 1 + static_cast<std::uint64_t>(std::max(0.0, -cohort.left) / cohort.wave));
      cohort.left += static_cast<double>(waves) * cohort.wave;
      cohort.renewals -= waves;
      running.unplaced -= waves * cohort.blocks;
    }
  }
}

void CohortScheduler::retire(Time now) {
  running_.remove_if([&](Running& running) {
    if (running.job.demand == nullptr) return false;
    double left = 0;
    std::erase_if(running.cohorts, [&](const Cohort& cohort) {
      left = std::max(left, cohort.left);
      const bool ends = cohort.left <= kNothingLeft && !running.job.awaits_predecessor;
      if (ends) vacate(running, cohort);
      return ends;
    });
    if (running.unplaced > 0) return false;
    if (left <= static_cast<double>(running.job.demand->timing.ahead.count()) + kNothingLeft &&
        std::exchange(running.job.has_dependent, false))
      notify(Kind::kTriggered, running, now);
    if (running.resident > 0) return false;
    notify(Kind::kOffSms, running, now);
    notify(Kind::kFinished, running, now);
    return true;
  });
}

void CohortScheduler::vacate(Running& running, const Cohort& cohort) {
  std::vector<SmUse>& sms = groups_[running.job.group].sms;
  for (std::size_t sm = 0; sm < sms.size(); ++sm) sms[sm].remove(running.job.occupancy.needs, cohort.on[sm]);
  running.resident -= cohort.blocks;
}

// Returns whether the launches behind it may have SMs.
bool CohortScheduler::place(Running& running, Time now) {
  const Job& job = running.job;
  std::vector<SmUse>& sms = groups_[job.group].sms;
  room_.resize(sms.size());
  for (std::size_t sm = 0; sm < sms.size(); ++sm)
    room_[sm] = sm > 0 && sms[sm] == sms[sm - 1] ? room_[sm - 1] : sms[sm].room_for(job.occupancy, spec_.sm);
  is_open_.assign(sms.size(), job.sm_limit == 0 ? 1 : 0);
  const auto open_those_in_use = [&] {
    for (const Running& other : running_) {
      if (other.job.work.tenant != job.work.tenant || other.job.group != job.group) continue;
      for (const Cohort& cohort : other.cohorts) {
        for (std::size_t sm = 0; sm < sms.size(); ++sm)
          is_open_[sm] = static_cast<char>(is_open_[sm] != 0 || cohort.on[sm] > 0);
      }
    }
    return job.sm_limit - std::min(job.sm_limit, static_cast<unsigned>(std::ranges::count(is_open_, 1)));
  };
  const unsigned new_sms = job.sm_limit != 0 ? open_those_in_use() : 0;

  const std::uint64_t most = job.demand != nullptr ? job.demand->timing.most_resident : job.blocks;
  Cohort cohort{.on = std::vector<std::uint16_t>(sms.size())};
  const bool packs = running.was_crowded && job.demand != nullptr && job.blocks <= most;
  spread(std::min(running.unplaced, most - running.resident), new_sms, packs, cohort.on);
  for (std::size_t sm = 0; sm < sms.size(); ++sm) {
    sms[sm].add(job.occupancy, cohort.on[sm]);
    cohort.blocks += cohort.on[sm];
  }
  if (cohort.blocks < std::min(running.unplaced, most - running.resident)) running.was_crowded = true;
  if (cohort.blocks > 0) {
    running.unplaced -= cohort.blocks;
    running.resident += cohort.blocks;
    if (job.demand != nullptr) cohort.left = cohort.wave = job.demand->wave(cohort.blocks, running.unplaced == 0);
    running.cohorts.push_back(std::move(cohort));
    if (job.demand == nullptr && running.unplaced == 0) notify(Kind::kHolds, running, now);
  }
  return running.unplaced == 0 || (job.sm_limit != 0 && std::ranges::count(is_open_, 1) >= job.sm_limit);
}

// Each block goes where there is most room. But another launch leaves some SMs before others, so a launch of one wave
// that has waited `packs` those, and the fullest SM decides its time. Up to `new_sms` of the SMs that are not open may
// be opened.
void CohortScheduler::spread(std::uint64_t blocks, unsigned new_sms, bool packs, std::vector<std::uint16_t>& on) {
  if (new_sms == 0) {
    std::uint64_t all = 0;
    for (std::size_t sm = 0; sm < room_.size(); ++sm) all += room_[sm] = is_open_[sm] != 0 ? room_[sm] : 0;
    if (all <= blocks) return on.assign(room_.begin(), room_.end());
  }
  for (std::uint16_t level = std::ranges::max(room_); level > 0 && blocks > 0; --level) {
    for (std::size_t sm = 0; sm < room_.size() && blocks > 0; ++sm) {
      if (room_[sm] - on[sm] < level || (is_open_[sm] == 0 && new_sms == 0)) continue;
      if (std::exchange(is_open_[sm], 1) == 0) --new_sms;
      const auto taken = static_cast<std::uint16_t>(packs ? std::min<std::uint64_t>(level, blocks) : 1);
      on[sm] += taken;
      blocks -= taken;
    }
  }
}

void CohortScheduler::plan(Time now) {
  std::vector<char> is_blocked(groups_.size());
  for (Running& running : running_) {
    const Job& job = running.job;
    const bool has_turn = is_blocked[job.group] == 0 && !groups_[job.group].paused;
    if (has_turn && running.unplaced > 0 && !place(running, now)) is_blocked[job.group] = 1;
    if (job.demand == nullptr) continue;
    if (const bool is_on = running.resident > 0; std::exchange(running.is_on_sms, is_on) != is_on)
      notify(is_on ? Kind::kOnSms : Kind::kOffSms, running, now);
    // The last block is always placed anew, since its wave is shorter.
    const bool renews = has_turn && running.unplaced > 0 && running.resident > 0 && !job.awaits_predecessor;
    for (Cohort& cohort : running.cohorts) cohort.renewals = renews ? (running.unplaced - 1) / running.resident : 0;
  }
  set_speeds();
  next_ = Time::never();
  for (const Running& running : running_) next_ = std::min(next_, next_change_of(running, now));
}

void CohortScheduler::set_speeds() {
  std::vector<Running*> active;
  for (Running& running : running_) {
    running.speed = groups_[running.job.group].paused ? 0 : 1;
    if (running.job.demand != nullptr) running.speed /= running.job.demand->stretch_under(ceiling_);
    if (running.job.demand != nullptr && running.resident > 0 && running.speed > 0 && !running.job.awaits_predecessor)
      active.push_back(&running);
  }
  // A launch that keeps to the course of its rehearsal needs no adjusting.
  if (active.empty() || (running_.size() == 1 && transfer_load_ == 0 && active.front()->cohorts.size() == 1 &&
                         !active.front()->was_crowded))
    return;

  std::vector<Contender> contenders;
  for (const Running* running : active) {
    Contender& contender = contenders.emplace_back(Contender{running->job.demand, running->job.group});
    const Demand& demand = *running->job.demand;
    contender.is_in_tail = running->unplaced == 0 && demand.blocks > demand.timing.most_resident &&
                           running->resident <= (demand.blocks - 1) % demand.timing.most_resident + 1;
    contender.rates.resize(running->cohorts.front().on.size());
    for (const Cohort& cohort : running->cohorts) {
      for (std::size_t sm = 0; sm < cohort.on.size(); ++sm) contender.rates[sm] += cohort.on[sm] / cohort.wave;
      contender.density = std::max(contender.density, std::ranges::max(cohort.on) / demand.on_sm);
    }
  }
  const std::vector<double> stretches = stretches_of(contenders, transfer_load_, spec_);
  for (std::size_t one = 0; one < active.size(); ++one) {
    // Each correction was learnt with the whole GPU to the two, so among several they are averaged.
    double sum = 0;
    for (Running* other : active) sum += other != active[one] ? correction_of(*active[one], *other) : 0;
    active[one]->speed /= stretches[one] * (active.size() > 1 ? sum / static_cast<double>(active.size() - 1) : 1);
    const auto holder = std::ranges::find_if(running_, [&](const Running& other) {
      return other.job.demand == nullptr && other.unplaced == 0 && other.job.group == active[one]->job.group;
    });
    if (holder != running_.end() && active[one]->was_crowded)
      active[one]->speed /= correction_of(*active[one], *holder);
  }
}

double CohortScheduler::correction_of(Running& one, Running& other) {
  const auto known = std::ranges::find(one.corrections, other.order, &std::pair<std::uint64_t, double>::first);
  if (known != one.corrections.end()) return known->second;
  Running& older = one.order < other.order ? one : other;
  Running& younger = one.order < other.order ? other : one;
  const std::array<double, 2> factors = correction_(older.job, younger.job);
  older.corrections.emplace_back(younger.order, factors[0]);
  younger.corrections.emplace_back(older.order, factors[1]);
  return one.corrections.back().second;
}

Time CohortScheduler::next_change_of(const Running& running, Time now) const {
  if (running.job.demand == nullptr || running.resident == 0 || running.speed == 0) return Time::never();
  constexpr double kNever = std::numeric_limits<double>::infinity();
  double work = kNever;
  double longest = 0;
  for (const Cohort& cohort : running.cohorts) {
    work = std::min(work, cohort.left + static_cast<double>(cohort.renewals) * cohort.wave);
    longest = std::max(longest, cohort.left);
  }
  if (running.job.awaits_predecessor) work = kNever;
  const double to_trigger = longest - static_cast<double>(running.job.demand->timing.ahead.count());
  if (running.job.has_dependent && running.unplaced == 0 &&
      (!running.job.awaits_predecessor || to_trigger <= running.allowance))
    work = std::min(work, to_trigger);
  if (work == kNever) return Time::never();
  return now + Time(work <= kNothingLeft ? 0 : std::max<std::int64_t>(1, std::llround(work / running.speed)));
}

}  // namespace warpline::models
