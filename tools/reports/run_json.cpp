#include <algorithm>

#include "tools/common/installation.hpp"
#include "tools/common/kernel_names.hpp"
#include "tools/common/preset_check.hpp"
#include "tools/reports/fabric_report.hpp"
#include "tools/reports/job_report.hpp"
#include "tools/reports/json_tree.hpp"
#include "tools/reports/machine_report.hpp"
#include "tools/reports/power_report.hpp"
#include "tools/reports/range_report.hpp"
#include "tools/reports/run_report.hpp"

namespace warpline::reports {
namespace {

Json counter_tree(const models::Counters& counters, const models::MachineSpec& spec) {
  Json tree;
  for (const models::CounterDefinition& definition : models::counter_definitions(spec)) {
    member_at(tree, definition.path) = counters[definition.counter];
  }
  return tree;
}

Json shares_json(const std::vector<models::KernelSummary::Share>& shares) {
  Json object = Json::object();
  for (const auto& [name, share] : shares) object[name] = share;
  return object;
}

Json dimensions_json(traces::Dim3 size) { return {size.x, size.y, size.z}; }

bool is_approximate(const models::KernelResult& kernel) { return !kernel.approximations.empty(); }

}  // namespace

Json busy_json(const models::BusyTime& busy) {
  return {{"gpu_time_ns", to_nanoseconds(busy.gpu)},
          {"host_time_ns", to_nanoseconds(busy.host)},
          {"host_bound", busy.is_host_bound()}};
}

Json kernel_json(const models::KernelResult& kernel, const models::MachineSpec& spec) {
  using models::Counter;
  const models::KernelSummary summary = models::summarise(kernel, spec);
  return {
      {"launch", kernel.launch},
      {"name", kernel.name},
      {"demangled_name", demangle(kernel.name)},
      {"stream", kernel.stream},
      {"gpu", kernel.gpu},
      {"grid", dimensions_json(kernel.grid)},
      {"block", dimensions_json(kernel.block)},
      {"start_ns", to_nanoseconds(kernel.start)},
      {"duration_ns", to_nanoseconds(kernel.duration)},
      {"cycles", kernel.cycles.count()},
      {"energy_j", kernel.profiled ? Json() : Json(kernel.joules)},
      {"warp_instructions", kernel.counters[Counter::kWarpInstructions]},
      {"thread_instructions", kernel.counters[Counter::kThreadInstructions]},
      {"load_sectors", kernel.counters[Counter::kLoadSectors]},
      {"store_sectors", kernel.counters[Counter::kStoreSectors]},
      {"dram_read_bytes", kernel.counters[Counter::kDramReadBytes]},
      {"dram_write_bytes", kernel.counters[Counter::kDramWriteBytes]},
      {"remote_bytes", kernel.remote_bytes().count()},
      {"dram_bytes_per_second", summary.dram_throughput.count()},
      {"ipc", summary.ipc},
      {"occupancy", summary.occupancy},
      {"blocks_per_sm", kernel.blocks_per_sm},
      {"occupancy_limit", kernel.occupancy_limit},
      {"shared_carveout_bytes", kernel.shared_carveout.count()},
      {"l1_hit_rate", summary.l1_hit_rate},
      {"l2_hit_rate", summary.l2_hit_rate},
      {"bound", summary.bound},
      {"stalls", shares_json(summary.stalls)},
      {"utilisation", shares_json(summary.utilisation)},
      {"extrapolated", kernel.extrapolated},
      {"launches", kernel.launches},
      {"approximate", is_approximate(kernel)},
      {"approximations", kernel.approximations},
      {"substitutions", kernel.substitutions},
      {"counters", counter_tree(kernel.counters, spec)},
  };
}

Json run_json(const models::RunResult& result, const models::Machine& machine, const Json& inputs,
              const std::function<Json(const models::KernelResult&)>& describe) {
  Json document = {{"schema", "warpline.run/1"}, {"version", version()}};
  document.update(inputs);
  document["partial"] = result.partial;
  document["approximate"] = std::ranges::any_of(result.kernels, is_approximate);
  document["time_ns"] = to_nanoseconds(result.time);
  document.update(busy_json(result.busy));
  document.update(power_json(result, machine.spec));
  document["sampled"] = result.uncertainty.has_value();
  document["uncertainty_ns"] = result.uncertainty ? Json(to_nanoseconds(*result.uncertainty)) : Json();
  document["kernel_time_ns_by_source"] = {{"simulated", to_nanoseconds(result.sources.simulated)},
                                          {"reused", to_nanoseconds(result.sources.reused)},
                                          {"profile", to_nanoseconds(result.sources.profiled)}};
  if (!document.contains("ranges")) document["ranges"] = ranges_json(result);
  document["machine"] = machine_json(machine);
  document["checked"] = check_json(machine.spec.checked);
  document["counters"] = counter_tree(result.counters, machine.spec);
  document.update(fabric_json(result.fabric));
  document["jobs"] = jobs_json(result.jobs);
  document["kernel_groups"] = kernel_groups_json(kernels_by_name(result.kernels));
  Json& kernels = document["kernels"] = Json::array();
  for (const models::KernelResult& kernel : result.kernels)
    kernels.push_back(describe ? describe(kernel) : kernel_json(kernel, machine.spec));
  return document;
}

}  // namespace warpline::reports
