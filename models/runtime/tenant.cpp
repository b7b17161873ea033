#include "models/runtime/tenant.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "models/runtime/selection.hpp"

namespace warpline::models {
namespace {

std::vector<Work> works_of(const TenantPlan& plan, const MachineSpec& spec, bool serial) {
  std::vector<Work> works = build_work_graph(plan.trace->commands(), serial);
  for (WorkId id = 0; id < works.size(); ++id) {
    const auto* copy = std::get_if<traces::Copy>(&plan.trace->commands()[id].what);
    if (copy != nullptr && is_staged(*copy, spec.copy.staged_size)) works[id].blocks_host = false;
  }
  if (plan.launch == LaunchMode::kRecorded) return works;
  for (Work& work : works) work.in_graph = plan.launch == LaunchMode::kGraph;
  return works;
}

// Null when the launch's own body, chosen for `captured_sms`, is the nearest.
const traces::LaunchVariant* nearest_variant(const traces::Launch& launch, unsigned captured_sms, unsigned sms) {
  const auto distance = [&](unsigned count) { return std::abs(std::int64_t{count} - std::int64_t{sms}); };
  const traces::LaunchVariant* nearest = nullptr;
  for (const traces::LaunchVariant& variant : launch.variants) {
    if (distance(variant.sm_count) < distance(nearest != nullptr ? nearest->sm_count : captured_sms))
      nearest = &variant;
  }
  return nearest;
}

}  // namespace

Tenant::Tenant(const Machine& machine, const Workload& workload, TenantId id, std::uint32_t first_address_space,
               const RunOptions& options, BusyMeter& whole)
    : plan_(workload.tenants[id]),
      devices_(*plan_.trace, plan_.devices()),
      first_address_space_(first_address_space),
      library_(machine, workload.sm_groups[plan_.sm_group], id, options.strict, options.warn),
      works_(works_of(plan_, machine.spec, options.cold)),
      launches_(works_.size()),
      ledger_(whole) {
  const unsigned sms = plan_.sees_all_sms ? machine.spec.sm.count : workload.sms_of(plan_);
  if (options.select) select_launches(options);
  try {
    load_launches(sms, sms < machine.spec.sm.count, options.warn);
    load_driver_kernels(machine.spec);
  } catch (const InputError& cause) {
    throw plan_.name.empty() ? cause.in_file(plan_.trace->name()) : error(cause.what());
  }
  // It would take no time, and so repeat without end.
  if (!plan_.name.empty() && progress_.total_kernels == 0 && std::ranges::none_of(plan_.trace->commands(), moves_data))
    throw error(plan_.trace->name() + " gives the GPU nothing to do");
}

InputError Tenant::error(std::string_view cause) const {
  const Place place = plan_.name.empty() ? Place{.file = plan_.trace->name()} : Place{.key = "tenant " + plan_.name};
  return {place, std::string(cause), InputError::Kind::kDoesNotFit};
}

void Tenant::select_launches(const RunOptions& options) {
  std::uint64_t launches = 0;
  bool selects_any = false;
  const std::vector<traces::Command>& commands = plan_.trace->commands();
  traces::LaunchSelection::Test test;
  std::vector<WorkId> kept;
  try {
    test = options.select.test_for(commands);
  } catch (const InputError& cause) {
    throw error("--kernels: " + cause.cause());
  }
  if (options.select.range) {
    for (const traces::NvtxRange& range : options.select.range->find_in(commands)) {
      kept.insert(kept.end(), range.work.begin(), range.work.end());
      kept.push_back(range.end);
    }
  }
  std::map<traces::KernelId, std::string> names;
  const auto is_selected = [&](WorkId id) {
    const auto [name, is_new] = names.try_emplace(std::get<traces::Launch>(command(id).what).kernel);
    if (is_new) name->second = plan_.trace->kernel(name->first).name;
    const bool selected = test(launches++, name->second);
    selects_any = selects_any || selected;
    return selected;
  };
  leave_out_unselected(*plan_.trace, is_selected, kept, works_);
  // A tenant that only moves data has nothing to choose from, and may stand beside one that has.
  if (selects_any || !kept.empty() || (launches == 0 && !plan_.name.empty())) return;
  throw error(fmt::format(
      "--kernels selects none of its {} launches, which are numbered from 0; 'warpline inspect' lists them", launches));
}

void Tenant::load_launches(unsigned sms, bool is_restricted, const WarningSink& warn) {
  const unsigned captured_sms = plan_.trace->info().sm_count;
  std::uint64_t mismatches = 0;
  for (WorkId id = 0; id < works_.size(); ++id) {
    const auto* launch = std::get_if<traces::Launch>(&command(id).what);
    if (launch == nullptr || works_[id].left_out) continue;
    const traces::LaunchVariant* variant = nearest_variant(*launch, captured_sms, sms);
    const traces::KernelId body = variant != nullptr ? variant->kernel : launch->kernel;
    launches_[id] = {&library_.load(*plan_.trace, body), variant != nullptr ? &variant->buffers : &launch->buffers};
    ++progress_.total_kernels;
    progress_.total_warp_instructions += launches_[id].kernel->totals.warp_instructions;

    const unsigned chosen_for = variant != nullptr ? variant->sm_count : captured_sms;
    if (chosen_for != 0 && chosen_for != sms && (is_restricted || !launch->variants.empty())) ++mismatches;
  }
  if (mismatches == 0 || !warn) return;
  warn(
      fmt::format("{}{} launches were captured for another number of SMs than the {} that they run on; a library "
                  "might choose other kernels or grids there",
                  plan_.name.empty() ? "" : "tenant " + plan_.name + ": ", mismatches, sms));
}

void Tenant::load_driver_kernels(const MachineSpec& spec) {
  const DriverKernels& driver = driver_.emplace(plan_.trace->commands(), works_, devices_, spec);
  for (const auto& [id, launch] : driver.launches()) {
    launches_[id] = {&library_.load(driver.trace(), launch.kernel), &launch.buffers, true};
    progress_.total_warp_instructions += launches_[id].kernel->totals.warp_instructions;
  }
}

std::uint32_t process_count(const traces::TraceReader& trace) {
  std::uint32_t last = 0;
  for (const traces::Command& command : trace.commands())
    last = std::max(last, std::min(command.process, kAddressSpaces));
  return last + 1;
}

}  // namespace warpline::models
