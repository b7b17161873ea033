#include "models/runtime/arrivals.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace warpline::models {
namespace {

// Written out, because the standard's distributions differ from library to library.
Time exponential(Time mean, std::mt19937_64& random) {
  const double uniform = std::ldexp(static_cast<double>((random() >> 11) + 1), -53);
  return Time(std::llround(-std::log(uniform) * static_cast<double>(mean.count())));
}

std::int64_t cycles_in(Time span, Time cycle) { return (span + cycle / 2) / cycle; }

}  // namespace

Arrivals::Arrivals(const Workload& workload)
    : one_at_a_time_(workload.turns == Workload::Turns::kRepetitions), reuses_(workload.reuse_steady_state) {
  for (const TenantPlan& plan : workload.tenants) {
    std::seed_seq seed{workload.seed, std::uint64_t{tenants_.size()}};
    tenants_.push_back({plan.pace, std::mt19937_64(seed), plan.pace.start, plan.first_device,
                        plan.first_device + plan.devices(), plan.samples_wanted, RepetitionLog(plan.pace)});
    if (plan.pace.repeat) ++unfinished_;
    // Chance leaves no two intervals alike.
    if (plan.pace.kind == Pace::Kind::kPoisson) reuses_ = false;
  }
  restart_steady_state();
  plan(Time());
}

TenantId Arrivals::step() {
  const TenantId id = next_tenant_;
  tenants_[id].busy = true;
  plan(next_);
  return id;
}

Repetition Arrivals::finish(TenantId id, const Repetition& served, BusyTime busy, Time clocks_hold) {
  State& tenant = tenants_[id];
  const Time now = served.end;
  Repetition repetition = served;
  repetition.spent[Activity::kQueue] += served.arrival - tenant.arrival;
  repetition.arrival = tenant.arrival + skipped_;
  repetition.end += skipped_;
  tenant.log.add(repetition);
  tenant.busy = false;

  if (tenant.has_more()) {
    tenant.arrival = arrival_after(tenant, now);
    if (reuses_ && steady_.add(id, repetition, busy)) reuse_intervals(clocks_hold);
  } else {
    tenant.arrival = Time::never();
    --unfinished_;
    restart_steady_state();
  }
  if (tenant.pace.kind == Pace::Kind::kLockStep) start_round_if_due(now);
  plan(now);
  return repetition;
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
    return tenant.pace.kind == Pace::Kind::kLockStep && tenant.has_more();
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
    if (tenants_[id].busy || tenants_[id].arrival >= next_) continue;
    const auto is_in_the_way = [&](const State& other) {
      return other.busy && other.first_device < tenants_[id].end_device && tenants_[id].first_device < other.end_device;
    };
    if (one_at_a_time_ && std::ranges::any_of(tenants_, is_in_the_way)) continue;
    next_ = tenants_[id].arrival;
    next_tenant_ = id;
  }
  next_ = std::max(next_, now);
}

// A tenant that has yet to start counts as running, so no interval closes before all have.
void Arrivals::restart_steady_state() {
  std::vector<const Pace*> running;
  for (const State& tenant : tenants_) running.push_back(tenant.has_more() ? &tenant.pace : nullptr);
  steady_.restart(running);
}

// From one arrival to the next. Zero for a tenant that has finished, or has too few repetitions to copy.
std::vector<Time> Arrivals::steady_cycles() const {
  std::vector<Time> cycles(tenants_.size());
  std::optional<Time> round;
  for (TenantId id = 0; id < tenants_.size(); ++id) {
    const std::optional<SteadyState::History>& steady = steady_.history(id);
    if (!steady || steady->log.totals().count < std::max<std::uint64_t>(2, tenants_[id].samples_wanted)) continue;
    cycles[id] =
        (steady->last_arrival - steady->first_arrival) / static_cast<std::int64_t>(steady->log.totals().count - 1);
    if (tenants_[id].pace.kind != Pace::Kind::kLockStep) continue;
    round = round.value_or(cycles[id]);
    cycles[id] = *round;
  }
  return cycles;
}

// The longest time that nearly whole numbers of all cycles fill. Each tenant keeps a repetition to simulate, since it
// may be in the middle of one.
Time Arrivals::reusable_span(std::span<const Time> cycles) const {
  Time longest = Time::never();
  Time step;
  for (TenantId id = 0; id < tenants_.size(); ++id) {
    const State& tenant = tenants_[id];
    if (!tenant.has_more()) continue;
    if (cycles[id] == Time()) return {};
    if (!tenant.pace.repeat) continue;
    const auto left = static_cast<std::int64_t>(*tenant.pace.repeat - tenant.finished() - 1);
    const Time span = cycles[id] * std::min(left, (kLongestRun - skipped_) / cycles[id]);
    if (span < longest) std::tie(longest, step) = std::pair(span, cycles[id]);
  }
  for (Time span = longest; step > Time() && span > Time(); span -= step) {
    const auto fills = [&](Time cycle) {
      return cycle == Time() || std::abs((cycle * cycles_in(span, cycle) - span).count()) <= span.count() / 100;
    };
    if (std::ranges::all_of(cycles, fills)) return span;
  }
  return {};
}

// No few intervals hold the tenants in their true proportions, so each one's repetitions are copied at its own pace.
void Arrivals::reuse_intervals(Time clocks_hold) {
  const std::vector<Time> cycles = steady_cycles();
  const Time span = reusable_span(cycles);
  if (span == Time()) return;
  if (span > clocks_hold) return restart_steady_state();
  for (TenantId id = 0; id < tenants_.size(); ++id) {
    tenants_[id].last_copied = 0;
    if (cycles[id] == Time()) continue;
    const SteadyState::History& history = steady_.history(id).value();
    const std::vector<Repetition> steady = history.log.kept();
    const std::int64_t count = cycles_in(span, cycles[id]);
    tenants_[id].last_copied = static_cast<std::uint64_t>(count);
    for (std::int64_t copy = 1; copy <= count; ++copy) {
      const Repetition& original = steady[static_cast<std::size_t>(copy - 1) % steady.size()];
      const Time arrival = history.last_arrival + span / count * copy;
      tenants_[id].log.add({arrival, arrival + original.latency(), original.spent, true, original.busy});
    }
  }
  const BusyTime busy = steady_.busy_over(span);
  skipped_busy_ = {skipped_busy_.gpu + busy.gpu, skipped_busy_.host + busy.host};
  skipped_ += span;
  restart_steady_state();
}

}  // namespace warpline::models
