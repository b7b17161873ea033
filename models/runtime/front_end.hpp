#pragma once

#include <deque>
#include <map>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "models/collectives/transfers.hpp"
#include "models/fabric/transfer_order.hpp"
#include "models/results/observer.hpp"
#include "models/results/results.hpp"
#include "models/runtime/arrivals.hpp"
#include "models/runtime/block_scheduler.hpp"
#include "models/runtime/copy_engines.hpp"
#include "models/runtime/tenant.hpp"
#include "models/runtime/time_slicer.hpp"
#include "models/sampling/launch_sampler.hpp"
#include "sim/engine/inbox.hpp"

namespace warpline::models {

/// What the front end needs done to other partitions, which is possible only between windows.
struct Chore {
  struct ClearCaches {};
  struct PassThroughL2 {
    std::vector<TouchedRange> ranges;
    AddressMap memory;
    unsigned device;
  };
  struct BeginLaunch {
    std::shared_ptr<const LaunchContext> launch;
    unsigned device;
  };
  struct Allocate {
    PhysicalAddress begin;
    Bytes size;
    std::optional<unsigned> device;  ///< Empty for the host.
  };
  struct Free {
    PhysicalAddress begin;
  };
  /// A launch has ended: its counters are to be collected.
  struct Collect {
    KernelResult result;
    traces::KernelTotals expected;
    LaunchSlot slot;
    std::optional<LaunchSampler::Outcome> sample;
    unsigned instance;
  };
  struct WarmCaches {
    std::vector<UnsimulatedLaunch> launches;
  };

  std::variant<ClearCaches, WarmCaches, PassThroughL2, BeginLaunch, Allocate, Free, Collect, TransferOrder> what;
};

/// The engine partition of the GPUs' command processors and of the hosts that feed them.
///
/// front_end.cpp issues each tenant's commands at its host's pace and starts each once its predecessors are done.
/// front_end_launches.cpp follows a kernel from its start to its end, through any context switch.
/// front_end_transfers.cpp does the same for collectives and for copies between GPUs, which the fabric carries out.
/// front_end_sampling.cpp lets a launch of a sampled run take its time from earlier ones.
class FrontEnd final : public Partition, public Receiver<Dispatch> {
 public:
  /// A running launch whose blocks wait for each other, though its SMs cannot hold them all.
  struct Oversized {
    LaunchSlot slot;
    std::uint64_t sequence;
  };

  /// Throws InputError when a selected kernel cannot run. `pages` may be null. There is a sampler for each of the
  /// workload's instances, or none.
  FrontEnd(const Machine& machine, const Topology& topology, const Workload& workload, const RunOptions& options,
           Network<Dispatch>& dispatches, const PageTable* pages, std::span<LaunchSampler> samplers);

  Time advance(Time end) override;
  void receive(std::span<Dispatch> dispatches) override;
  void describe_waits(std::vector<std::string>& lines) const override;

  std::vector<Chore>& chores() { return chores_; }
  /// For use between windows.
  TransferResult finish_transfer(const FinishedTransfer& finished);
  /// Of the finite tenants together.
  Progress progress() const;
  TenantRun run_of(TenantId id) const;
  /// Whether every finite tenant has finished.
  bool done() const { return arrivals_.done(); }
  /// When the last work on the GPU so far ended.
  Time last_end() const { return last_end_; }
  std::vector<Oversized> oversized_launches() const;
  std::vector<LaunchSlot> slots_in_use() const;

 private:
  struct Sampled {
    LaunchSampler::KindId kind;
    Time own_start;
    std::optional<LaunchSampler::Timing> estimate;  // Empty for a launch that is simulated.
    Time expected_end = Time::never();
  };
  struct Running {
    WorkRef work;
    Time start;
    Time reported_start;  // Later by the time that reuse had skipped.
    std::uint64_t unfinished_blocks = 0;
    std::uint64_t untriggered_blocks = 0;
    Time last_exit;
    std::uint64_t sequence = 0;  // Zero until its blocks go to a scheduler.
    bool in_use = false;
    bool waits_to_end = false;  // For the launch that it overlapped.
    bool had_company = false;
    bool disturbed = false;
    Time triggered = Time::never();
    std::optional<Sampled> sampled;

    bool is_extrapolated() const { return sampled && sampled->estimate; }
  };
  struct Event {
    enum class Kind : std::uint8_t {
      kIssue,
      kStart,
      kPlaceBlocks,
      kTrigger,
      kLeaveSms,
      kEndLaunch,
      kEndTransfer,
      kEnd
    };

    Time time;
    std::uint64_t order;
    Kind kind;
    WorkRef work;

    bool operator>(const Event& other) const { return time != other.time ? time > other.time : order > other.order; }
  };
  struct Transfer {
    std::vector<WorkRef> works;
    TransferResult result;
    Time start;
  };
  struct Report {
    Time time;
    BlockProgress what;
  };

  // front_end.cpp
  void step(Time now);
  Time next_time() const;
  void schedule(Event::Kind kind, WorkRef work, Time time);
  void handle(const Event& event);
  void begin_repetition(TenantId id, Time now);
  void issue_next(WorkRef work, Time now);
  void issue(WorkRef work, Time now);
  void release(WorkRef work, Time ready, Time now);
  void start_if_ready(WorkRef work, Time now);
  void start(WorkRef work, Time now);
  void end(WorkRef work, Time now);
  void end_repetition(TenantId id, Time now);
  void note_allocation(WorkRef work);
  Time gap_between(const Tenant& tenant, WorkId before, WorkId next) const;
  Seat seat_of(WorkRef work) const;
  unsigned device_of(WorkRef work) const { return workload_.instances[seat_of(work).instance].device; }
  BlockScheduler& scheduler_of(WorkRef work) { return schedulers_[seat_of(work).sm_group]; }

  // front_end_launches.cpp
  void offer_launch(WorkRef work, Time now);
  void start_launch(WorkRef work, Time now);
  void place_blocks(WorkRef work, Time now);
  void take(const Report& report);
  void trigger(WorkRef work, Time now);
  void end_launch(WorkRef work, Time now);
  void tell_overlapping_launches(WorkRef work, Time now);
  KernelResult result_of(const Running& running, Time now) const;
  void count_kernels(WorkRef work, int count, Time now);
  void switch_context(unsigned device, Time now);
  void note_switched_out(Time now);
  bool has_gpu(WorkRef work) const;
  void broadcast(unsigned device, const Dispatch& dispatch);

  // front_end_sampling.cpp
  bool sample(Running& running, const std::shared_ptr<const LaunchContext>& context, Time now);
  void note_company(Running& running);
  bool may_meet(WorkRef one, TenantId other) const;
  Time expected_end(const Running& running, Time own, Time now);
  Time alone_until(WorkRef work) const;
  void warm_caches(unsigned instance);
  void suspend_extrapolated(Time now);
  void resume_extrapolated(Time now);
  void begin_own_time(Running& running, Time from, Time now);
  static std::optional<LaunchSampler::Outcome> outcome_of(const Running& running, Time now);

  // front_end_transfers.cpp
  unsigned gpu_of(const Tenant& tenant, unsigned device) const;
  void start_peer_copy(WorkRef work, TraceDevices::PeerCopy ends, Time now);
  void offer_collective(WorkRef work, Time now);
  void join_collective(WorkRef work, Time now);
  void order_transfer(std::vector<WorkRef> works, std::variant<CopyRequest, CollectiveRequest> request,
                      TransferResult result, Time now);
  void end_transfer(WorkRef work, Time now);
  void describe_collectives(std::vector<std::string>& lines) const;

  const MachineSpec& spec_;
  const Topology& topology_;
  const Workload& workload_;
  bool cold_;
  std::span<LaunchSampler> samplers_;
  Observer silent_;
  Observer& observer_;
  Outbox<Dispatch>& outbox_;
  Time hop_;
  Time lookahead_;
  std::deque<Tenant> tenants_;
  Arrivals arrivals_;
  WorkQueues queues_;
  std::vector<TimeSlicer> slicers_;        // One for each device, or none.
  std::deque<BlockScheduler> schedulers_;  // One for each SM group.
  CopyEngines copies_;
  std::vector<Event> events_;     // A heap, the earliest first.
  std::vector<Event> suspended_;  // Of extrapolated launches that are switched out, with the time that was left.
  std::uint64_t events_made_ = 0;
  Inbox<Report> reports_;
  std::vector<Running> running_ = std::vector<Running>(kLaunchSlots);
  std::vector<LaunchSlot> free_slots_;
  std::deque<WorkRef> waiting_for_slot_;
  std::vector<WorkRef> waiting_for_gpu_;
  std::uint64_t launches_started_ = 0;
  std::map<std::uint64_t, Transfer> transfers_;
  std::uint64_t transfers_ordered_ = 0;
  std::vector<Chore> chores_;
  Time last_end_;
};

/// The workload's tenants, with their kernels loaded. Throws InputError when one cannot run.
std::deque<Tenant> load_tenants(const Machine& machine, const Workload& workload, const RunOptions& options);

}  // namespace warpline::models
