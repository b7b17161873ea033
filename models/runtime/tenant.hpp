#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "models/runtime/driver_kernels.hpp"
#include "models/runtime/kernel_library.hpp"
#include "models/runtime/run_options.hpp"
#include "models/runtime/time_ledger.hpp"
#include "models/runtime/trace_devices.hpp"

namespace warpline::models {

/// One trace made ready for its share of a machine, and how its current repetition has spent its time.
class Tenant {
 public:
  /// A selected launch, with the body that suits the tenant's SMs, or the driver's kernel for a copy or memset.
  struct Launch {
    const LoadedKernel* kernel = nullptr;
    const std::vector<VirtualAddress>* buffers = nullptr;
    bool is_drivers = false;
  };

  /// Its processes get the address spaces from `first_address_space` on. Throws InputError when a selected kernel
  /// cannot run.
  Tenant(const Machine& machine, const Workload& workload, TenantId id, std::uint32_t first_address_space,
         const RunOptions& options, BusyMeter& whole);

  const TenantPlan& plan() const { return plan_; }
  const traces::Command& command(WorkId id) const { return plan_.trace->commands()[id]; }
  const std::vector<Work>& works() const { return works_; }
  const Launch& launch(WorkId id) const { return launches_[id]; }
  const TraceDevices& devices() const { return devices_; }
  /// Counted from the tenant's first.
  unsigned device_of(WorkId id) const { return devices_.of(command(id)); }
  std::uint32_t address_space(WorkId id) const { return first_address_space_ + command(id).process; }

  bool uses_gpu(WorkId id) const {
    return launches_[id].kernel != nullptr || (moves_data(command(id)) && !works_[id].left_out);
  }
  /// Whether `next` is a launch that may start before `id` ends.
  bool may_overlap(WorkId id, WorkId next) const {
    return works_[next].overlaps == id && launches_[next].kernel != nullptr;
  }

  bool has_dependent(WorkId id) const {
    return std::ranges::any_of(works_[id].successors, [&](WorkId next) { return may_overlap(id, next); });
  }

  /// An error that names the tenant, or else its trace.
  InputError error(std::string_view cause) const;

  TimeLedger& ledger() { return ledger_; }
  const TimeLedger& ledger() const { return ledger_; }
  Progress& progress() { return progress_; }
  const Progress& progress() const { return progress_; }

 private:
  void select_launches(const RunOptions& options);
  void load_launches(unsigned sms, bool is_restricted, const WarningSink& warn);
  void load_driver_kernels(const MachineSpec& spec);

  const TenantPlan& plan_;
  TraceDevices devices_;
  std::uint32_t first_address_space_;
  std::optional<DriverKernels> driver_;
  KernelLibrary library_;
  std::vector<Work> works_;
  std::vector<Launch> launches_;
  TimeLedger ledger_;
  Progress progress_;
};

/// How many address spaces a trace's processes take.
std::uint32_t process_count(const traces::TraceReader& trace);

}  // namespace warpline::models
