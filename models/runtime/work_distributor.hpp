#pragma once

#include <deque>
#include <vector>

#include "models/runtime/block_scheduler.hpp"
#include "models/runtime/cohort_scheduler.hpp"
#include "models/runtime/run_state.hpp"
#include "models/runtime/time_slicer.hpp"

namespace warpline::models {

/// Decides whose blocks may go to the SMs: a block scheduler for each group of SMs and, under time-slicing, a slicer
/// for each device that lets one of them work at a time. A run without SMs has a cohort scheduler for each instance in
/// place of the block schedulers.
class WorkDistributor {
 public:
  struct ContextSwitch {
    unsigned device;
    bool in;
  };

  /// `pages` may be null.
  WorkDistributor(RunState& run, const Policies& policies, Outbox<Dispatch>& outbox, const PageTable* pages,
                  const CohortScheduler::Correction& correction);

  BlockScheduler& scheduler_of(WorkRef work) { return schedulers_[run_.share_of(work).sm_group]; }

  /// A collective's call takes whole SMs until it is released.
  void hold(WorkRef call, unsigned sms, Time now);
  void release(WorkRef call, Time now);
  /// A copy or a flow moves so much more to and from an instance's DRAM; less, if negative. Kernels keep at least half.
  void add_transfer_load(unsigned instance, Bandwidth rate, Time now);

  /// The rest is for a run without SMs. Fills in where the job runs, and how urgent it is.
  void add_cohorts(CohortScheduler::Job job, Time now);
  void predecessor_ended(WorkRef work, Time now);
  double progress_of(WorkRef work, Time now) { return cohorts_[run_.share_of(work).instance].progress_of(work, now); }
  /// Takes each device's ceiling from its governor.
  void limit_clocks(Time now);
  Time next_notice() const { return next_notice_; }
  std::optional<CohortScheduler::Notice> step_cohorts();

  /// Whether the tenant has blocks or a call to be placed on a group of SMs.
  bool queues(DeviceShare share, TenantId tenant) const;
  /// Whether some of those will get SMs though nothing else ends.
  bool is_served(TenantId tenant) const;

  /// Whether the work's context is switched in.
  bool has_gpu(WorkRef work) const;
  /// The work's context has `count` more kernels that want the GPU; fewer, if negative.
  void count_kernels(WorkRef work, int count, Time now);

  /// Sends a message to every GPC of a device.
  void broadcast(unsigned device, const decltype(Dispatch::what)& message, Time now);

  Time next_switch() const;
  ContextSwitch switch_context(Time now);
  Time next_placement() const;
  BlockScheduler::Placed place_blocks(Time now);

 private:
  void note_switched_out(Time now);
  template <class Change>
  void change_cohorts(unsigned instance, const Change& change);

  RunState& run_;
  Outbox<Dispatch>& outbox_;
  Time hop_;
  std::vector<TimeSlicer> slicers_;
  std::deque<BlockScheduler> schedulers_;
  std::deque<CohortScheduler> cohorts_;
  std::vector<std::pair<unsigned, unsigned>> homes_;  // Of each group: its instance, and its number there.
  std::vector<Bandwidth> transfer_loads_;
  std::vector<Time> notice_times_;
  Time next_notice_ = Time::never();
};

}  // namespace warpline::models
