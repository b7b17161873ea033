#pragma once

#include <optional>
#include <random>
#include <vector>

#include "models/runtime/work_graph.hpp"
#include "models/runtime/workload.hpp"

namespace warpline::models {

/// The pace at which a tenant's host threads issue its commands. Unless the trace says otherwise, they take turns.
class Host {
 public:
  Host(const MachineSpec& spec, const TenantPlan& plan, const std::vector<Work>& works, std::seed_seq& seed);

  /// From the previous command, or from the end of the wait for it, until this one is issued.
  Time gap_before(WorkId id);

  /// What the first command of a repetition takes longer, after a rest beside another tenant's busy host.
  Time wake_cost(Time rest) const;

  /// When a command that is issued at `now` reaches the GPU, in a repetition that `began` then.
  Time reaches_gpu(Time began, Time now) const {
    return (graph_launched_ ? began + *graph_launched_ : now) + submission_;
  }

  /// The first command of each thread that runs on its own, and the one after another.
  const std::vector<WorkId>& firsts() const { return firsts_; }
  std::optional<WorkId> after(WorkId id) const { return next_[id] != 0 ? std::optional(next_[id]) : std::nullopt; }

 private:
  const std::vector<unsigned>& jitter_;
  bool jitters_;
  Time submission_;
  Time wake_cost_;
  std::optional<Time> graph_launched_;  // A repetition that is one graph is submitted at its beginning, waits and all.
  std::vector<WorkId> firsts_;
  std::vector<WorkId> next_;
  std::vector<Time> gaps_;
  std::mt19937_64 random_;
};

}  // namespace warpline::models
