#pragma once

#include <optional>
#include <random>
#include <span>
#include <vector>

#include "models/results/repetition.hpp"
#include "models/runtime/steady_state.hpp"
#include "models/runtime/workload.hpp"

namespace warpline::models {

/// Says when each tenant begins its next repetition, and keeps those that have finished.
///
/// Where the workload allows it, steady intervals are copied instead of simulated. The simulation then simply goes on
/// with fewer repetitions left, and its clock falls behind the results' by `skipped()`.
class Arrivals {
 public:
  explicit Arrivals(const Workload& workload);

  Time next_time() const { return next_; }
  /// Begins the repetition that is due at `next_time()`.
  TenantId step();
  /// Takes a repetition from its beginning to its end, the whole run's busy time so far, and how long the GPUs' clocks
  /// will hold. Returns it as the results have it: from its arrival, and on their clock.
  Repetition finish(TenantId id, const Repetition& served, BusyTime busy, Time clocks_hold = Time::never());

  /// The tenant begins no repetition before this, unless one that is under way ends first.
  Time earliest_begin(TenantId id) const { return tenants_[id].busy ? Time::never() : tenants_[id].arrival; }

  /// Whether every finite tenant has finished.
  bool done() const { return unfinished_ == 0; }
  Time skipped() const { return skipped_; }
  BusyTime skipped_busy() const { return skipped_busy_; }
  std::uint64_t finished(TenantId id) const { return tenants_[id].finished(); }
  /// Its repetitions in the latest span that was skipped.
  std::uint64_t last_copied(TenantId id) const { return tenants_[id].last_copied; }
  TenantRun run_of(TenantId id) const { return {tenants_[id].log.kept(), tenants_[id].log.totals()}; }

 private:
  struct State {
    Pace pace;
    std::mt19937_64 random;
    Time arrival;  // Of the current or next repetition; never while that is not known.
    unsigned first_device;
    unsigned end_device;
    std::uint64_t samples_wanted;
    RepetitionLog log;
    bool busy = false;
    std::uint64_t last_copied = 0;

    std::uint64_t finished() const { return log.totals().count; }
    bool has_more() const { return !pace.repeat || finished() < *pace.repeat; }
  };

  static Time arrival_after(State& tenant, Time now);
  void start_round_if_due(Time now);
  void plan(Time now);
  void restart_steady_state();
  std::vector<Time> steady_cycles() const;
  Time reusable_span(std::span<const Time> cycles) const;
  void reuse_intervals(Time clocks_hold);

  bool one_at_a_time_;
  bool reuses_;
  std::vector<State> tenants_;
  std::size_t unfinished_ = 0;
  SteadyState steady_;
  Time skipped_;
  BusyTime skipped_busy_;
  Time next_ = Time::never();
  TenantId next_tenant_ = 0;
};

}  // namespace warpline::models
