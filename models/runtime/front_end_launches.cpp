#include <fmt/core.h>

#include "models/runtime/front_end.hpp"
#include "sim/clock.hpp"

namespace warpline::models {

// The launch's dependencies are met. It starts once it is first in its queue and its context has the GPU.
void FrontEnd::offer_launch(WorkRef work, Time now) {
  Tenant& tenant = tenants_[work.tenant];
  Tenant::WorkState& state = tenant.state(work.id);
  const bool is_held = state.queue && !queues_.is_first(*state.queue, work);
  if (std::exchange(state.held_by_queue, is_held) != is_held)
    tenant.ledger().add(Activity::kQueue, is_held ? 1 : -1, now);
  if (is_held) return;

  count_kernels(work, 1, now);
  start_launch(work, now);
  if (!state.queue) return;
  const std::optional<WorkRef> next = queues_.leave(*state.queue);
  if (next && tenants_[next->tenant].state(next->id).held_by_queue) schedule(Event::Kind::kStart, *next, now);
}

void FrontEnd::start_launch(WorkRef work, Time now) {
  if (!has_gpu(work)) return waiting_for_gpu_.push_back(work);
  Tenant& tenant = tenants_[work.tenant];
  if (free_slots_.empty()) {
    tenant.ledger().add(Activity::kQueue, 1, now);
    return waiting_for_slot_.push_back(work);
  }
  const LaunchSlot slot = free_slots_.back();
  free_slots_.pop_back();
  tenant.state(work.id).slot = slot;
  const std::uint64_t blocks = tenant.launch(work.id).kernel->totals.blocks;
  running_[slot] = {work, now, now + arrivals_.skipped(), blocks, blocks};
  running_[slot].in_use = true;
  observer_.launch_started({work.tenant, work.id}, tenant.launch(work.id).kernel->kernel, now);
  if (cold_) chores_.push_back({Chore::ClearCaches{}});
  schedule(Event::Kind::kPlaceBlocks, work, now + spec_.launch.start_latency);
}

void FrontEnd::place_blocks(WorkRef work, Time now) {
  Tenant& tenant = tenants_[work.tenant];
  const TenantPlan& plan = tenant.plan();
  const Tenant::Launch& launch = tenant.launch(work.id);
  const LoadedKernel& kernel = *launch.kernel;
  if (kernel.totals.blocks == 0) return schedule(Event::Kind::kEndLaunch, work, now + spec_.launch.end_latency);

  const Work& order = tenant.works()[work.id];
  const LaunchSlot slot = tenant.state(work.id).slot.value_or(0);
  running_[slot].sequence = ++launches_started_;
  auto context = std::make_shared<const LaunchContext>(LaunchContext{
      .slot = slot,
      .sequence = launches_started_,
      .process = tenant.address_space(work.id),
      .kernel = kernel.kernel,
      .program = kernel.program,
      .buffers = *launch.buffers,
      .code = kernel.code,
      .constants = kernel.constants,
      .memory = topology_.address_map(workload_.instances[seat_of(work).instance].slices),
      .has_dependent =
          std::ranges::any_of(order.successors, [&](WorkId next) { return tenant.may_overlap(work.id, next); }),
      .started_early = order.overlaps && !tenant.state(*order.overlaps).ended,
      .profile = observer_.profile_for({work.tenant, work.id})});
  if (sample(running_[slot], context, now)) return;
  chores_.push_back({Chore::BeginLaunch{context, device_of(work)}});
  tenant.ledger().add(Activity::kWaitingForSms, 1, now);
  scheduler_of(work).add(std::move(context), kernel, plan.trace->blocks(launch.id), work.tenant,
                         std::int64_t{plan.priority} + order.priority, now);
}

void FrontEnd::take(const Report& report) {
  const BlockProgress& block = report.what;
  Running& running = running_[block.launch];
  Tenant& tenant = tenants_[running.work.tenant];
  tenant.progress().warp_instructions += block.warp_instructions;
  if (block.triggered && --running.untriggered_blocks == 0) trigger(running.work, report.time);
  if (block.exited) {
    scheduler_of(running.work).block_exited(block.sm, block.launch, report.time);
    running.last_exit = report.time;
    observer_.block_exited({running.work.tenant, running.work.id}, block.sm, report.time);
  }
  if (!block.finished) return;
  tenant.ledger().add(Activity::kRunning, -1, report.time);
  if (--running.unfinished_blocks > 0) return;
  tenant.ledger().add(Activity::kWaitingForSms, -1, report.time);
  schedule(Event::Kind::kEndLaunch, running.work, std::max(report.time, running.last_exit + spec_.launch.end_latency));
}

void FrontEnd::trigger(WorkRef work, Time now) {
  Tenant& tenant = tenants_[work.tenant];
  tenant.state(work.id).triggered = true;
  running_[tenant.state(work.id).slot.value_or(0)].triggered = now;
  for (const WorkId next : tenant.works()[work.id].successors) {
    if (tenant.may_overlap(work.id, next)) release({work.tenant, next}, now, now);
  }
}

void FrontEnd::end_launch(WorkRef work, Time now) {
  Tenant& tenant = tenants_[work.tenant];
  const LaunchSlot slot = tenant.state(work.id).slot.value_or(0);
  const std::optional<WorkId> overlapped = tenant.works()[work.id].overlaps;
  running_[slot].waits_to_end = overlapped && !tenant.state(*overlapped).ended;
  if (running_[slot].waits_to_end) return;

  chores_.push_back({Chore::Collect{result_of(running_[slot], now), tenant.launch(work.id).kernel->totals, slot,
                                    outcome_of(running_[slot], now), seat_of(work).instance}});
  observer_.launch_ended({work.tenant, work.id}, now);
  ++tenant.progress().kernels;
  tenant.state(work.id).slot.reset();
  running_[slot] = {};
  free_slots_.push_back(slot);
  while (!waiting_for_slot_.empty() && !free_slots_.empty()) {
    const WorkRef next = waiting_for_slot_.front();
    waiting_for_slot_.pop_front();
    tenants_[next.tenant].ledger().add(Activity::kQueue, -1, now);
    start_launch(next, now);
  }
  tell_overlapping_launches(work, now);
  count_kernels(work, -1, now);
  end(work, now);
}

void FrontEnd::tell_overlapping_launches(WorkRef work, Time now) {
  Tenant& tenant = tenants_[work.tenant];
  for (const WorkId next : tenant.works()[work.id].successors) {
    const std::optional<LaunchSlot> slot = tenant.state(next).slot;
    if (!slot || !tenant.may_overlap(work.id, next)) continue;
    Running& running = running_[*slot];
    begin_own_time(running, now, now);
    if (std::exchange(running.waits_to_end, false)) {
      schedule(Event::Kind::kEndLaunch, running.work, now);
    } else if (running.sequence != 0 && !running.is_extrapolated()) {
      broadcast(device_of(running.work), {now + hop_, FlagWritten{*slot, running.sequence, kPredecessorEnded}});
    }
  }
}

KernelResult FrontEnd::result_of(const Running& running, Time now) const {
  const Tenant& tenant = tenants_[running.work.tenant];
  const LoadedKernel& kernel = *tenant.launch(running.work.id).kernel;
  return {.tenant = running.work.tenant,
          .repetition = arrivals_.repetitions(running.work.tenant).size(),
          .launch = tenant.works()[running.work.id].launch,
          .kernel = tenant.launch(running.work.id).id,
          .stream = tenant.command(running.work.id).stream,
          .gpu = device_of(running.work) * spec_.span,
          .name = kernel.kernel->name,
          .grid = kernel.kernel->grid,
          .block = kernel.kernel->block,
          .start = running.reported_start,
          .duration = now - running.start,
          .cycles = Clock(spec_.sm.clock).cycle_at(now - running.start),
          .blocks_per_sm = kernel.occupancy.blocks_per_sm,
          .occupancy_limit = std::string(kernel.occupancy.limit),
          .shared_carveout = kernel.occupancy.carveout,
          .approximations = kernel.kernel->approximations,
          .substitutions = {kernel.program->substitutions.begin(), kernel.program->substitutions.end()},
          .extrapolated = running.is_extrapolated()};
}

bool FrontEnd::has_gpu(WorkRef work) const {
  return slicers_.empty() || slicers_[device_of(work)].has_gpu(seat_of(work).sm_group);
}

void FrontEnd::count_kernels(WorkRef work, int count, Time now) {
  if (slicers_.empty()) return;
  slicers_[device_of(work)].add_kernels(seat_of(work).sm_group, count, now);
  note_switched_out(now);
}

void FrontEnd::note_switched_out(Time now) {
  for (Tenant& tenant : tenants_) {
    const TenantPlan& plan = tenant.plan();
    bool waits = false;
    for (unsigned device = 0; device < plan.devices(); ++device)
      waits = waits || slicers_[plan.first_device + device].is_waiting(plan.seat(device).sm_group);
    tenant.ledger().set(Activity::kSwitchedOut, waits, now);
  }
}

void FrontEnd::switch_context(unsigned device, Time now) {
  const auto [group, in] = slicers_[device].step();
  note_switched_out(now);
  schedulers_[group].set_paused(!in, now);
  for (TenantId id = 0; id < tenants_.size(); ++id) {
    if (tenants_[id].plan().sm_group == group) observer_.switched(id, in, now);
  }
  if (!in) {
    suspend_extrapolated(now);
    return broadcast(device, {now + hop_, SwitchOut{}});
  }
  resume_extrapolated(now);

  SwitchIn context;
  for (unsigned slot = 0; slot < kLaunchSlots; ++slot)
    context.launches[slot] = running_[slot].in_use && has_gpu(running_[slot].work);
  broadcast(device, {now + hop_, context});
  for (const WorkRef work : std::exchange(waiting_for_gpu_, {})) start_launch(work, now);
}

void FrontEnd::broadcast(unsigned device, const Dispatch& dispatch) {
  const unsigned gpcs = topology_.gpcs_per_device();
  for (unsigned gpc = device * gpcs; gpc < (device + 1) * gpcs; ++gpc) outbox_.send(gpc, dispatch);
}

std::vector<FrontEnd::Oversized> FrontEnd::oversized_launches() const {
  std::vector<Oversized> launches;
  for (unsigned slot = 0; slot < kLaunchSlots; ++slot) {
    const Running& running = running_[slot];
    if (running.sequence == 0 || !has_gpu(running.work)) continue;
    const Tenant& tenant = tenants_[running.work.tenant];
    const LoadedKernel& kernel = *tenant.launch(running.work.id).kernel;
    if (!kernel.kernel->flags.empty() &&
        schedulers_[seat_of(running.work).sm_group].is_oversized(kernel, running.work.tenant))
      launches.push_back({static_cast<LaunchSlot>(slot), running.sequence});
  }
  return launches;
}

std::vector<LaunchSlot> FrontEnd::slots_in_use() const {
  std::vector<LaunchSlot> slots;
  for (unsigned slot = 0; slot < kLaunchSlots; ++slot) {
    if (running_[slot].in_use) slots.push_back(static_cast<LaunchSlot>(slot));
  }
  return slots;
}

void FrontEnd::describe_waits(std::vector<std::string>& lines) const {
  describe_collectives(lines);
  for (const Running& running : running_) {
    if (running.unfinished_blocks == 0) continue;
    const Tenant& tenant = tenants_[running.work.tenant];
    const std::string& owner = tenant.plan().name;
    lines.insert(lines.begin(),
                 fmt::format("launch {} of kernel {}{} waits for {} blocks", tenant.works()[running.work.id].launch,
                             tenant.launch(running.work.id).kernel->kernel->name,
                             owner.empty() ? "" : " of tenant " + owner, running.unfinished_blocks));
  }
}

}  // namespace warpline::models
