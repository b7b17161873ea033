#pragma once

#include <deque>
#include <functional>
#include <utility>
#include <vector>

#include "models/results/observer.hpp"
#include "models/runtime/arrivals.hpp"
#include "models/runtime/energy_meter.hpp"
#include "models/runtime/event_queue.hpp"
#include "models/runtime/hardware.hpp"
#include "models/runtime/job_log.hpp"
#include "models/runtime/range_log.hpp"
#include "models/runtime/tenant.hpp"

namespace warpline::models {

/// What the parts of the front end have in common. Any of them can be run on this alone, without an engine or SMs.
struct RunState {
  /// Loads each tenant's kernels, and throws InputError when one cannot run.
  RunState(const Machine& machine, const Workload& plan, const RunOptions& options);
  RunState(const RunState&) = delete;
  RunState& operator=(const RunState&) = delete;

  /// Asks for something to be done to the GPUs once the window has ended.
  void defer(std::function<void(Hardware&)> action) { deferred.push_back(std::move(action)); }

  const traces::Command& command_of(WorkRef work) const { return tenants[work.tenant].command(work.id); }
  const Work& order_of(WorkRef work) const { return tenants[work.tenant].works()[work.id]; }
  TimeLedger& ledger_of(WorkRef work) { return tenants[work.tenant].ledger(); }
  DeviceShare share_of(WorkRef work) const {
    return workload.tenants[work.tenant].share_on(tenants[work.tenant].device_of(work.id));
  }
  unsigned device_of(WorkRef work) const { return workload.instances[share_of(work).instance].device; }
  EnergyMeter::Account account_of(WorkRef work) const { return {work.tenant, device_of(work)}; }
  AddressMap memory_of(WorkRef work) const {
    return topology.address_map(workload.instances[share_of(work).instance].slices);
  }
  /// Lower is more urgent.
  std::int64_t priority_of(WorkRef work) const {
    return std::int64_t{workload.tenants[work.tenant].priority} + order_of(work).priority;
  }

  const MachineSpec& spec;
  const Workload& workload;
  const Topology topology;
  const bool cold;
  /// No kernel is simulated in place, so collectives and copies between GPUs are flows.
  const bool detached;
  Observer silent;
  Observer& observer;
  BusyMeter busy;  ///< Of all tenants together.
  EnergyMeter energy{spec, workload, observer};
  std::deque<Tenant> tenants;
  JobLog jobs;
  std::vector<RangeLog> ranges;  ///< For each tenant.
  Arrivals arrivals;
  EventQueue events;
  std::vector<std::function<void(Hardware&)>> deferred;
};

}  // namespace warpline::models
