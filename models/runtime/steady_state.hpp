#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "models/results/repetition.hpp"
#include "models/runtime/workload.hpp"

namespace warpline::models {

/// Finds out when a run has begun to repeat itself.
///
/// It cuts the run into intervals, each just long enough for every running tenant to finish a repetition. The first
/// warms up. The others are steady once their length and each tenant's latency in them are known to within 1%,
/// and no latency drifts.
class SteadyState {
 public:
  struct Interval {
    Time begin;
    Time end;
    std::vector<std::vector<Repetition>> repetitions;  ///< For each tenant, those that ended in it.
  };

  /// Forgets everything, because the set of running tenants has changed.
  void restart(std::vector<bool> running, Time now);

  /// Takes a repetition as it ends. Returns whether that closed an interval and all of them are steady.
  bool add(TenantId tenant, const Repetition& repetition);

  const std::vector<Interval>& intervals() const { return intervals_; }

 private:
  bool is_always_behind(TenantId tenant) const;
  bool is_steady() const;

  std::vector<bool> running_;
  Interval open_;
  bool warm_ = false;
  std::vector<Interval> intervals_;
  std::size_t next_look_ = 0;
};

}  // namespace warpline::models
