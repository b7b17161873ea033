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
  void finish(TenantId id, Time now, const TimeSpent& spent);

  /// The tenant begins no repetition before this, unless one that is under way ends first.
  Time earliest_begin(TenantId id) const { return tenants_[id].busy() ? Time::never() : tenants_[id].arrival; }

  /// Whether every finite tenant has finished.
  bool done() const { return unfinished_ == 0; }
  Time skipped() const { return skipped_; }
  const std::vector<Repetition>& repetitions(TenantId id) const { return tenants_[id].finished; }

 private:
  struct State {
    Pace pace;
    std::mt19937_64 random;
    Time arrival;  // Of the current or next repetition; never while that is not known.
    unsigned first_device;
    unsigned end_device;
    Time began = Time::never();
    std::vector<Repetition> finished;

    bool busy() const { return began != Time::never(); }
    bool has_more_than(std::uint64_t count) const { return !pace.repeat || finished.size() + count < *pace.repeat; }
  };

  static Time arrival_after(State& tenant, Time now);
  void start_round_if_due(Time now);
  void plan(Time now);
  void restart_steady_state(Time now);
  std::vector<Repetition> steady_repetitions(TenantId id) const;
  std::vector<Time> steady_cycles() const;
  Time reusable_span(std::span<const Time> cycles) const;
  void reuse_intervals(Time now);

  bool one_at_a_time_;
  bool reuses_;
  std::vector<State> tenants_;
  std::size_t unfinished_ = 0;
  SteadyState steady_;
  Time skipped_;
  Time next_ = Time::never();
  TenantId next_tenant_ = 0;
};

}  // namespace warpline::models
