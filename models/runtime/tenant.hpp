#pragma once

#include <optional>
#include <vector>

#include "models/collectives/requests.hpp"
#include "models/results/launch_counters.hpp"
#include "models/runtime/host.hpp"
#include "models/runtime/kernel_library.hpp"
#include "models/runtime/time_ledger.hpp"
#include "models/runtime/trace_devices.hpp"
#include "models/runtime/work_queues.hpp"
#include "models/simulation.hpp"

namespace warpline::models {

/// One trace made ready for its share of a machine, and how far its current repetition has come.
class Tenant {
 public:
  /// A selected launch, with the body that suits the tenant's SMs.
  struct Launch {
    const LoadedKernel* kernel = nullptr;
    traces::KernelId id = 0;
    const std::vector<VirtualAddress>* buffers = nullptr;
  };
  struct Collective {
    CollectiveRequest request;
    unsigned channels = 0;
    std::vector<WorkId> calls;  ///< Of each rank.
    std::size_t joined = 0;     ///< Ranks that hold their SMs and wait for the others.
  };
  struct WorkState {
    Time ready;
    std::uint32_t predecessors = 0;
    std::optional<WorkQueues::Id> queue;
    std::optional<LaunchSlot> slot;  ///< While it runs.
    bool issued = false;
    bool on_gpu = false;
    bool held_by_queue = false;
    bool holds_turn = false;  ///< A copy that counts as a kernel for time-slicing.
    bool triggered = false;   ///< It has let its programmatic successors start.
    bool ended = false;
  };

  /// Its processes get the address spaces from `first_address_space` on. Throws InputError when a selected kernel
  /// cannot run.
  Tenant(const Machine& machine, const Workload& workload, TenantId id, std::uint32_t first_address_space,
         const RunOptions& options);

  void begin_repetition(Time now);
  /// From now until it ends, the work counts as a launch in the ledger. Saying so again is harmless.
  void note_on_gpu(WorkId id, Time now);
  /// Returns whether that was the last work of the repetition.
  bool end(WorkId id);

  const TenantPlan& plan() const { return plan_; }
  const traces::Command& command(WorkId id) const { return plan_.trace->commands()[id]; }
  const std::vector<Work>& works() const { return works_; }
  const Launch& launch(WorkId id) const { return launches_[id]; }
  WorkState& state(WorkId id) { return states_[id]; }
  Host& host() { return host_; }
  TimeLedger& ledger() { return ledger_; }
  const TraceDevices& devices() const { return devices_; }
  /// Counted from the tenant's first.
  unsigned device_of(WorkId id) const { return devices_.of(command(id)); }
  const std::vector<Collective>& collectives() const { return collectives_; }
  Collective& collective_of(WorkId call) { return collectives_[collective_places_.at(call)]; }

  bool uses_gpu(WorkId id) const { return launches_[id].kernel != nullptr || moves_data(command(id)); }
  /// Whether `next` is a launch that may start before `id` ends.
  bool may_overlap(WorkId id, WorkId next) const {
    return works_[next].overlaps == id && launches_[next].kernel != nullptr;
  }
  std::uint32_t address_space(WorkId id) const { return first_address_space_ + command(id).process; }
  Time began() const { return began_; }

  /// Within the current repetition.
  Progress& progress() { return progress_; }
  const Progress& progress() const { return progress_; }

 private:
  bool is_left_out(WorkId id, const RunOptions& options);
  void load_launches(unsigned sms, bool is_restricted, const RunOptions& options);
  void load_collectives(const MachineSpec& spec, bool cold);

  const TenantPlan& plan_;
  TraceDevices devices_;
  std::uint32_t first_address_space_;
  KernelLibrary library_;
  std::vector<Work> works_;
  std::vector<Launch> launches_;
  std::vector<Collective> collectives_;
  std::map<WorkId, std::size_t> collective_places_;
  std::vector<WorkState> states_;
  std::size_t unended_ = 0;
  Host host_;
  TimeLedger ledger_;
  Time began_;
  Progress progress_;
};

/// How many address spaces a trace's processes take.
std::uint32_t process_count(const traces::TraceReader& trace);

/// The most memory that a trace has allocated on one device at once. Managed memory may be oversubscribed and does not
/// count.
Bytes peak_allocation(const traces::TraceReader& trace);

}  // namespace warpline::models
