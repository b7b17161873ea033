#include "models/runtime/tenant.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "models/collectives/planner.hpp"
#include "traces/ranks/collective_calls.hpp"

namespace warpline::models {
namespace {

std::vector<Work> works_of(const TenantPlan& plan, bool serial) {
  std::vector<Work> works = build_work_graph(plan.trace->commands(), serial);
  if (plan.launch == LaunchMode::kRecorded) return works;
  for (Work& work : works) work.in_graph = plan.launch == LaunchMode::kGraph;
  return works;
}

Host host_of(const MachineSpec& spec, const Workload& workload, TenantId id, const std::vector<Work>& works,
             const std::function<bool(WorkId)>& is_left_out) {
  // The third number keeps the draws apart from those of the tenant's arrivals.
  std::seed_seq seed{workload.seed, std::uint64_t{id}, std::uint64_t{1}};
  return {spec, workload.tenants[id], works, is_left_out, seed};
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
               const RunOptions& options)
    : plan_(workload.tenants[id]),
      devices_(*plan_.trace, plan_.devices()),
      first_address_space_(first_address_space),
      library_(machine, *plan_.trace, workload.sm_groups[plan_.sm_group], id, options.strict, options.warn),
      works_(works_of(plan_, options.cold)),
      launches_(works_.size()),
      states_(works_.size()),
      host_(host_of(machine.spec, workload, id, works_, [&](WorkId work) { return is_left_out(work, options); })) {
  const unsigned sms = plan_.sees_all_sms ? machine.spec.sm.count : workload.sms_of(plan_);
  try {
    load_launches(sms, sms < machine.spec.sm.count, options);
    load_collectives(machine.spec, options.cold);
    if (!plan_.name.empty() && progress_.total_kernels == 0 &&
        std::ranges::none_of(plan_.trace->commands(), moves_data)) {
      throw InputError(options.select ? "--kernels selects none of its launches"
                                      : plan_.trace->name() + " gives the GPU nothing to do");
    }
  } catch (const InputError& error) {
    if (plan_.name.empty()) throw;
    throw InputError(fmt::format("tenant {}: {}", plan_.name, error.what()));
  }
}

bool Tenant::is_left_out(WorkId id, const RunOptions& options) {
  const auto* launch = std::get_if<traces::Launch>(&command(id).what);
  return launch != nullptr && options.select && !options.select(works_[id].launch, library_.name(launch->kernel));
}

void Tenant::load_launches(unsigned sms, bool is_restricted, const RunOptions& options) {
  const unsigned captured_sms = plan_.trace->info().sm_count;
  std::uint64_t mismatches = 0;
  for (WorkId id = 0; id < works_.size(); ++id) {
    const auto* launch = std::get_if<traces::Launch>(&command(id).what);
    if (launch == nullptr || is_left_out(id, options)) continue;
    const traces::LaunchVariant* variant = nearest_variant(*launch, captured_sms, sms);
    const traces::KernelId body = variant != nullptr ? variant->kernel : launch->kernel;
    launches_[id] = {&library_.load(body), body, variant != nullptr ? &variant->buffers : &launch->buffers};
    ++progress_.total_kernels;
    progress_.total_warp_instructions += launches_[id].kernel->totals.warp_instructions;

    const unsigned chosen_for = variant != nullptr ? variant->sm_count : captured_sms;
    if (chosen_for != 0 && chosen_for != sms && (is_restricted || !launch->variants.empty())) ++mismatches;
  }
  if (mismatches == 0 || !options.warn) return;
  options.warn(
      fmt::format("{}{} launches were captured for another number of SMs than the {} that they run on; a library "
                  "might choose other kernels or grids there",
                  plan_.name.empty() ? "" : "tenant " + plan_.name + ": ", mismatches, sms));
}

void Tenant::load_collectives(const MachineSpec& spec, bool cold) {
  const std::vector<traces::CollectiveCalls> operations =
      traces::match_collectives(plan_.trace->commands(), plan_.trace->name());
  if (operations.empty()) return;
  if (devices_.named() > devices_.taken()) {
    throw InputError(
        fmt::format("its collectives need {} GPUs, and {} gives it {}; raise node.gpus, or take a machine with more",
                    devices_.named(), spec.name, devices_.taken()));
  }
  if (cold && devices_.named() > 1)
    throw InputError("--cold runs one command at a time, which collectives cannot; drop --cold");
  const LinkGraph graph(spec.interconnect);
  CollectivePlanner planner(spec.interconnect, graph);
  for (const traces::CollectiveCalls& calls : operations) {
    const auto& first = std::get<traces::Collective>(plan_.trace->commands()[calls.front()].what);
    Collective collective{{first.kind, first.size, {}, first.root, first.algorithm}};
    for (const std::size_t place : calls) {
      const auto id = static_cast<WorkId>(place);
      const auto& call = std::get<traces::Collective>(command(id).what);
      collective.request.ranks.push_back(
          {(plan_.first_device + device_of(id)) * spec.span, call.source, call.destination});
      collective.calls.push_back(id);
      collective_places_[id] = collectives_.size();
    }
    collective.channels = planner.plan(collective.request).channels;
    collectives_.push_back(std::move(collective));
  }
}

void Tenant::begin_repetition(Time now) {
  for (WorkId id = 0; id < works_.size(); ++id) states_[id] = {.predecessors = works_[id].predecessors};
  unended_ = works_.size();
  began_ = now;
  ledger_.begin(now);
}

void Tenant::note_on_gpu(WorkId id, Time now) {
  if (uses_gpu(id) && !std::exchange(states_[id].on_gpu, true)) ledger_.add(Activity::kLaunch, 1, now);
}

bool Tenant::end(WorkId id) {
  states_[id].ended = true;
  if (--unended_ > 0) return false;
  progress_.kernels = progress_.warp_instructions = 0;
  return true;
}

std::uint32_t process_count(const traces::TraceReader& trace) {
  std::uint32_t last = 0;
  for (const traces::Command& command : trace.commands())
    last = std::max(last, std::min(command.process, kAddressSpaces));
  return last + 1;
}

Bytes peak_allocation(const traces::TraceReader& trace) {
  std::map<std::pair<std::uint32_t, VirtualAddress>, Bytes> sizes;  // By process and address.
  std::map<std::uint32_t, Bytes> by_device;
  Bytes most;
  for (const traces::Command& command : trace.commands()) {
    Bytes& allocated = by_device[command.device];
    if (const auto* freed = std::get_if<traces::Free>(&command.what))
      allocated -= std::exchange(sizes[{command.process, freed->address}], {});
    const auto* added = std::get_if<traces::Allocate>(&command.what);
    if (added == nullptr || !is_device_memory(*added)) continue;
    allocated += added->size - std::exchange(sizes[{command.process, added->address}], added->size);
    most = std::max(most, allocated);
    if (most >= Bytes::never()) return Bytes::never();
  }
  return most;
}

}  // namespace warpline::models
