#pragma once

#include <map>

#include "models/runtime/cohort_scheduler.hpp"
#include "models/runtime/outcomes.hpp"

namespace warpline::models {

/// Learns how much two kinds of launch slow each other, from a rehearsal of both together, and what a collective costs
/// a launch, from one without the SMs that it holds. That costs as much as
/// simulating them, so it is done for the pairs that take up a noticeable part of a tenant's time, within a budget.
class Encounters {
 public:
  Encounters(const MachineSpec& spec, Stage& stage, const Outcomes& outcomes)
      : spec_(spec), stage_(stage), outcomes_(outcomes) {}

  /// A CohortScheduler::Correction. Throws Cancelled.
  std::array<double, 2> meet(const CohortScheduler::Job& older, const CohortScheduler::Job& younger);

 private:
  struct Pair {
    Time overlap;  // At most, over all meetings so far.
    std::optional<std::array<double, 2>> factors;
  };
  using Jobs = std::array<CohortScheduler::Job, 2>;

  bool is_noticeable(const Pair& pair, TenantId tenant) const;
  std::array<double, 2> learn(Jobs jobs);
  double beside_collective(const CohortScheduler::Job& launch, const CohortScheduler::Job& call);
  double learn_beside(CohortScheduler::Job launch, CohortScheduler::Job call);

  const MachineSpec& spec_;
  Stage& stage_;
  const Outcomes& outcomes_;
  std::map<std::tuple<const LaunchKind*, const LaunchKind*, bool, int>, Pair> pairs_;
  std::map<std::pair<const LaunchKind*, std::uint64_t>, Pair> with_held_sms_;
  std::int64_t spent_ = 0;
  std::int64_t spent_beside_collectives_ = 0;
};

}  // namespace warpline::models
