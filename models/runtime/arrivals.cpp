#include "models/runtime/arrivals.hpp"

#include <algorithm>
#include <cmath>

namespace warpline::models {
namespace {

// Written out, because the standard's distributions differ from library to library.
Time exponential(Time mean, std::mt19937_64& random) {
  const double uniform = std::ldexp(static_cast<double>((random() >> 11) + 1), -53);
  return Time(std::llround(-std::log(uniform) * static_cast<double>(mean.count())));
}

std::uint64_t cycles_in(Time span, Time cycle) { return static_cast<std::uint64_t>((span + cycle / 2) / cycle); }

Repetition moved(const Repetition& original, Time later) {
  return {original.arrival + later, original.end + later, original.spent, true};
}

}  // namespace

Arrivals::Arrivals(const Workload& workload)
    : one_at_a_time_(workload.turns == Workload::Turns::kRepetitions), reuses_(workload.reuse_steady_state) {
  for (const TenantPlan& plan : workload.tenants) {
    std::seed_seq seed{workload.seed, std::uint64_t{tenants_.size()}};
    tenants_.push_back(
        {plan.pace, std::mt19937_64(seed), plan.pace.start, plan.first_device, plan.first_device + plan.devices()});
    if (plan.pace.repeat) ++unfinished_;
    // Chance leaves no two intervals alike.
    if (plan.pace.kind == Pace::Kind::kPoisson) reuses_ = false;
  }
  restart_steady_state(Time());
  plan(Time());
}

TenantId Arrivals::step() {
  const TenantId id = next_tenant_;
  tenants_[id].began = next_;
  plan(next_);
  return id;
}

void Arrivals::finish(TenantId id, Time now, const TimeSpent& spent) {
  State& tenant = tenants_[id];
  Repetition repetition{tenant.arrival + skipped_, now + skipped_, spent};
  repetition.spent[Activity::kQueue] += std::exchange(tenant.began, Time::never()) - tenant.arrival;
  tenant.finished.push_back(repetition);

  if (tenant.has_more_than(0)) {
    tenant.arrival = arrival_after(tenant, now);
    if (reuses_ && steady_.add(id, repetition)) reuse_intervals(now);
  } else {
    tenant.arrival = Time::never();
    --unfinished_;
    restart_steady_state(now);
  }
  if (tenant.pace.kind == Pace::Kind::kLockStep) start_round_if_due(now);
  plan(now);
}

Time Arrivals::arrival_after(State& tenant, Time now) {
  switch (tenant.pace.kind) {
    case Pace::Kind::kBackToBack: return now + tenant.pace.pause;
    case Pace::Kind::kPeriodic: return tenant.arrival + tenant.pace.period;
    case Pace::Kind::kPoisson: return tenant.arrival + exponential(tenant.pace.period, tenant.random);
    default: return Time::never();
  }
}

void Arrivals::start_round_if_due(Time now) {
  const auto takes_part = [](const State& tenant) {
    return tenant.pace.kind == Pace::Kind::kLockStep && tenant.has_more_than(0);
  };
  const auto is_in_round = [&](const State& tenant) { return takes_part(tenant) && tenant.arrival != Time::never(); };
  if (std::ranges::any_of(tenants_, is_in_round)) return;
  for (State& tenant : tenants_) {
    if (takes_part(tenant)) tenant.arrival = now + tenant.pace.pause;
  }
}

void Arrivals::plan(Time now) {
  next_ = Time::never();
  if (done()) return;
  for (TenantId id = 0; id < tenants_.size(); ++id) {
    if (tenants_[id].busy() || tenants_[id].arrival >= next_) continue;
    const auto is_in_the_way = [&](const State& other) {
      return other.busy() && other.first_device < tenants_[id].end_device &&
             tenants_[id].first_device < other.end_device;
    };
    if (one_at_a_time_ && std::ranges::any_of(tenants_, is_in_the_way)) continue;
    next_ = tenants_[id].arrival;
    next_tenant_ = id;
  }
  next_ = std::max(next_, now);
}

// A tenant that has yet to start counts as running, so no interval closes before all have.
void Arrivals::restart_steady_state(Time now) {
  std::vector<bool> running;
  for (const State& tenant : tenants_) running.push_back(tenant.has_more_than(0));
  steady_.restart(std::move(running), now + skipped_);
}

std::vector<Repetition> Arrivals::steady_repetitions(TenantId id) const {
  std::vector<Repetition> all;
  for (const SteadyState::Interval& interval : steady_.intervals())
    all.insert(all.end(), interval.repetitions[id].begin(), interval.repetitions[id].end());
  return all;
}

// Each tenant keeps a repetition to simulate, since it may be in the middle of one.
bool Arrivals::may_reuse(const SteadyState::Interval& interval, Time span, std::span<const Time> cycles) const {
  for (TenantId id = 0; id < tenants_.size(); ++id) {
    const std::uint64_t count = cycles[id] > Time() ? cycles_in(span, cycles[id]) : interval.repetitions[id].size();
    if (count > 0 && !tenants_[id].has_more_than(count)) return false;
  }
  return interval.end > interval.begin && skipped_ + span < kLongestRun;
}

// A tenant that runs back to back fits no whole number of times into an interval, so its repetitions are laid end to
// end over all that is skipped. The others' are copied with their interval.
void Arrivals::reuse_intervals(Time now) {
  std::vector<Time> cycles(tenants_.size());
  for (TenantId id = 0; id < tenants_.size(); ++id) {
    const std::vector<Repetition> steady = steady_repetitions(id);
    if (tenants_[id].pace.kind == Pace::Kind::kBackToBack && steady.size() > 1)
      cycles[id] = (steady.back().end - steady.front().end) / (std::ssize(steady) - 1);
  }

  const std::vector<SteadyState::Interval>& intervals = steady_.intervals();
  Time span;
  for (std::size_t turn = 0;; turn = (turn + 1) % intervals.size()) {
    const SteadyState::Interval& interval = intervals[turn];
    if (!may_reuse(interval, span + interval.end - interval.begin, cycles)) break;
    for (TenantId id = 0; id < tenants_.size(); ++id) {
      if (cycles[id] > Time()) continue;
      for (const Repetition& original : interval.repetitions[id])
        tenants_[id].finished.push_back(moved(original, now + skipped_ + span - interval.begin));
    }
    span += interval.end - interval.begin;
  }

  for (TenantId id = 0; id < tenants_.size(); ++id) {
    if (cycles[id] == Time()) continue;
    const std::vector<Repetition> steady = steady_repetitions(id);
    const Time last_end = steady.back().end;
    const auto count = static_cast<std::int64_t>(cycles_in(span, cycles[id]));
    for (std::int64_t copy = 1; copy <= count; ++copy) {
      const Repetition& original = steady[static_cast<std::size_t>(copy - 1) % steady.size()];
      tenants_[id].finished.push_back(moved(original, last_end + span / count * copy - original.end));
    }
  }
  skipped_ += span;
  restart_steady_state(now);
}

}  // namespace warpline::models
