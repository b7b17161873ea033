#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/runtime/kernel_log.hpp"
#include "models/runtime/launch_table.hpp"
#include "models/runtime/outcomes.hpp"
#include "models/runtime/streams.hpp"
#include "models/runtime/work_distributor.hpp"
#include "models/runtime/work_queues.hpp"
#include "sim/clock.hpp"

namespace warpline::models {

/// Follows each kernel launch from its work queue to its end, through any context switch.
class Launches {
 public:
  /// `outcomes` is null unless the run is detached.
  Launches(RunState& run, Streams& streams, WorkDistributor& distributor, Outcomes* outcomes);

  /// The host has issued the launch.
  void enqueue(WorkRef work);
  /// The launch's dependencies are met. It starts once it is first in its queue and its context has the GPU.
  void start(WorkRef work, Time now);

  void blocks_placed(const BlockScheduler::Placed& placed, Time now);
  void block_progressed(const BlockProgress& block, Time now);
  void cohorts_progressed(const CohortScheduler::Notice& notice);
  void context_switched(WorkDistributor::ContextSwitch change, Time now);
  /// The governors' interval has ended. They hear what the running launches have done in it, and set the clocks.
  void govern(Time now);

  const LaunchTable& table() const { return table_; }
  KernelLog& log() { return log_; }

  /// The running launches whose blocks wait for each other, though their SMs cannot hold them all.
  std::vector<LaunchTable::Slot> oversized() const;
  /// Whether a launch has waited for the simulator's limit on the whole machine, and not for its GPU's.
  bool ran_out_of_slots() const { return ran_out_of_slots_; }
  bool any_awaits_slot() const { return !waiting_for_slot_.empty(); }
  bool awaits_time_slice(TenantId tenant) const;
  void describe_waits(TenantId tenant, std::vector<std::string>& lines) const;

 private:
  using Slot = LaunchTable::Slot;
  struct Queued {
    std::optional<WorkQueues::Id> queue;
    bool is_held = false;  // Ready, but not first.
  };

  Queued& queued(WorkRef work) { return queued_[work.tenant][work.id]; }
  const LoadedKernel& kernel_of(WorkRef work) const { return *run_.tenants[work.tenant].launch(work.id).kernel; }
  bool overlaps_running_launch(WorkRef work) const;
  void schedule(void (Launches::*step)(Slot, Time), Slot slot, Time time);

  void take_slot(WorkRef work, Time now);
  void dispatch(Slot slot, Time now);
  void reuse(Slot slot, Time now);
  void trigger(Slot slot, Time now);
  void leave_sms(Slot slot, Time now);
  void end(Slot slot, Time now);
  void collect(Slot slot, Time now);
  void collect_copy(Slot slot, Time now);
  Time simulated_part(const LaunchTable::Entry& launch, Time now) const;
  void tell_overlapping_launches(WorkRef work, Time now);

  RunState& run_;
  Streams& streams_;
  WorkDistributor& distributor_;
  Outcomes* outcomes_;
  Clock clock_;
  WorkQueues queues_;
  std::vector<std::vector<Queued>> queued_;  // By tenant and command.
  std::vector<WorkRef> waiting_for_gpu_;
  std::vector<WorkRef> waiting_for_slot_;
  bool ran_out_of_slots_ = false;
  LaunchTable table_;
  std::uint64_t dispatched_ = 0;
  KernelLog log_;
};

}  // namespace warpline::models
