#include "models/runtime/launches.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "traces/model/command_parts.hpp"

namespace warpline::models {

Launches::Launches(RunState& run, Streams& streams, WorkDistributor& distributor, Outcomes* outcomes)
    : run_(run),
      streams_(streams),
      distributor_(distributor),
      outcomes_(outcomes),
      clock_(run.spec.sm.clock),
      table_(run),
      log_(run.tenants.size()) {
  for (const Tenant& tenant : run.tenants) queued_.emplace_back(tenant.works().size());
}

void Launches::schedule(void (Launches::*step)(Slot, Time), Slot slot, Time time) {
  run_.events.schedule(table_[slot].work, time, [this, step, slot](Time now) { (this->*step)(slot, now); });
}

bool Launches::overlaps_running_launch(WorkRef work) const {
  const std::optional<WorkId> before = run_.order_of(work).overlaps;
  return before && !streams_.has_ended({work.tenant, *before});
}

void Launches::enqueue(WorkRef work) {
  if (run_.order_of(work).in_graph) return;
  queued(work).queue =
      queues_.enter(work, run_.workload.tenants[work.tenant], run_.command_of(work), run_.device_of(work));
}

void Launches::start(WorkRef work, Time now) {
  Queued& state = queued(work);
  const bool is_held = state.queue && !queues_.is_first(*state.queue, work);
  if (std::exchange(state.is_held, is_held) != is_held)
    run_.ledger_of(work).add(Activity::kQueue, is_held ? 1 : -1, now);
  if (is_held) return;

  distributor_.count_kernels(work, 1, now);
  take_slot(work, now);
  if (!state.queue) return;
  const std::optional<WorkRef> next = queues_.leave(*state.queue);
  if (next && queued(*next).is_held)
    run_.events.schedule(*next, now, [this, behind = *next](Time time) { start(behind, time); });
}

void Launches::take_slot(WorkRef work, Time now) {
  if (!distributor_.has_gpu(work)) return waiting_for_gpu_.push_back(work);
  const unsigned device = run_.device_of(work);
  if (!table_.has_room_on(device)) {
    ran_out_of_slots_ = ran_out_of_slots_ || table_.is_full();
    run_.ledger_of(work).add(Activity::kQueue, 1, now);
    return waiting_for_slot_.push_back(work);
  }
  const std::uint64_t blocks = kernel_of(work).totals.blocks;
  const Slot slot = table_.add({true, work, device, now, now + run_.arrivals.skipped(), blocks, blocks});
  run_.ledger_of(work).add_work(1, now);
  run_.energy.wake(now);
  run_.observer.launch_started({work.tenant, work.id}, kernel_of(work).kernel, now);
  if (run_.cold && !run_.detached) run_.defer(&Hardware::clear_caches);
  schedule(&Launches::dispatch, slot, now + run_.spec.launch.start_latency);
}

void Launches::dispatch(Slot slot, Time now) {
  const WorkRef work = table_[slot].work;
  Tenant& tenant = run_.tenants[work.tenant];
  const Tenant::Launch& launch = tenant.launch(work.id);
  const LoadedKernel& kernel = *launch.kernel;
  if (const std::optional<Time> duration = traces::given_duration(tenant.command(work.id))) {
    const Time ends = std::max(now, table_[slot].start + *duration);
    tenant.ledger().add(Activity::kRunning, 1, now);
    schedule(&Launches::leave_sms, slot, ends);
    return schedule(&Launches::end, slot, ends);
  }
  if (kernel.totals.blocks == 0) return schedule(&Launches::end, slot, now + run_.spec.launch.end_latency);

  table_[slot].sequence = ++dispatched_;
  if (run_.detached) return reuse(slot, now);
  const auto* call = std::get_if<traces::Launch>(&tenant.command(work.id).what);
  auto context = std::make_shared<const LaunchContext>(
      LaunchContext{.slot = static_cast<LaunchSlot>(slot),
                    .sequence = dispatched_,
                    .process = tenant.address_space(work.id),
                    .kernel = kernel.kernel,
                    .program = kernel.program,
                    .buffers = *launch.buffers,
                    .code = kernel.code,
                    .constants = kernel.constants,
                    .memory = run_.memory_of(work),
                    .has_dependent = tenant.has_dependent(work.id),
                    .started_early = overlaps_running_launch(work),
                    .profile = run_.observer.profile_for({work.tenant, work.id}),
                    .tenant = work.tenant,
                    .persistence = call != nullptr ? call->persistence : std::nullopt});
  run_.defer([context, device = run_.device_of(work)](Hardware& hardware) { hardware.begin_launch(*context, device); });
  tenant.ledger().add(Activity::kWaitingForSms, 1, now);
  distributor_.scheduler_of(work).add(std::move(context), kernel, kernel.trace->blocks(kernel.id), work.tenant,
                                      run_.priority_of(work), now);
}

void Launches::reuse(Slot slot, Time now) {
  LaunchTable::Entry& launch = table_[slot];
  const WorkRef work = launch.work;
  LaunchKind::Rehearsed& rehearsed = outcomes_->take(work);
  const Outcome& outcome = rehearsed.outcome;
  launch.outcome = &outcome;
  launch.demand = &rehearsed.demand.value();
  launch.is_first_use = !std::exchange(rehearsed.is_used, true);
  if (LaunchProfile* profile = launch.is_first_use ? run_.observer.profile_for({work.tenant, work.id}) : nullptr) {
    std::ranges::copy(outcome.instructions, profile->table_of(0));
    profile->add_reads() = outcome.reads;
  }
  run_.ledger_of(work).add(Activity::kWaitingForSms, 1, now);
  distributor_.add_cohorts(
      {.work = work,
       .demand = &rehearsed.demand.value(),
       .occupancy = kernel_of(work).occupancy,
       .blocks = kernel_of(work).totals.blocks,
       .awaits_predecessor = overlaps_running_launch(work) && outcome.timing.prologue < outcome.timing.length,
       .has_dependent = rehearsed.kind->setup().has_dependent},
      now);
}

void Launches::cohorts_progressed(const CohortScheduler::Notice& notice) {
  using Kind = CohortScheduler::Notice::Kind;
  const auto [kind, work, now] = notice;
  const Slot slot = table_.slot_of(work).value();
  Tenant& tenant = run_.tenants[work.tenant];
  if (kind == Kind::kTriggered) return trigger(slot, now);
  if (kind != Kind::kFinished) return tenant.ledger().add(Activity::kRunning, kind == Kind::kOnSms ? 1 : -1, now);
  tenant.progress().warp_instructions += kernel_of(work).totals.warp_instructions;
  tenant.ledger().add(Activity::kWaitingForSms, -1, now);
  schedule(&Launches::end, slot, now + run_.spec.launch.end_latency);
}

void Launches::leave_sms(Slot slot, Time now) { run_.ledger_of(table_[slot].work).add(Activity::kRunning, -1, now); }

void Launches::blocks_placed(const BlockScheduler::Placed& placed, Time now) {
  const WorkRef work = table_[placed.launch].work;
  run_.ledger_of(work).add(Activity::kRunning, std::ssize(placed.sms), now);
  for (const SmId sm : placed.sms) run_.observer.block_placed({work.tenant, work.id}, sm, now);
}

void Launches::block_progressed(const BlockProgress& block, Time now) {
  LaunchTable::Entry& launch = table_[block.launch];
  Tenant& tenant = run_.tenants[launch.work.tenant];
  tenant.progress().warp_instructions += block.warp_instructions;
  if (block.triggered && --launch.untriggered_blocks == 0) trigger(block.launch, now);
  if (block.exited) {
    distributor_.scheduler_of(launch.work).block_exited(block.sm, block.launch, now);
    launch.last_exit = now;
    run_.observer.block_exited({launch.work.tenant, launch.work.id}, block.sm, now);
  }
  if (!block.finished) return;
  tenant.ledger().add(Activity::kRunning, -1, now);
  if (--launch.unfinished_blocks > 0) return;
  tenant.ledger().add(Activity::kWaitingForSms, -1, now);
  schedule(&Launches::end, block.launch, std::max(now, launch.last_exit + run_.spec.launch.end_latency));
}

void Launches::trigger(Slot slot, Time now) { streams_.trigger(table_[slot].work, now); }

void Launches::end(Slot slot, Time now) {
  const WorkRef work = table_[slot].work;
  table_[slot].waits_to_end = overlaps_running_launch(work);
  if (table_[slot].waits_to_end) return;

  run_.tenants[work.tenant].launch(work.id).is_drivers ? collect_copy(slot, now) : collect(slot, now);
  run_.observer.launch_ended({work.tenant, work.id}, now);
  run_.ledger_of(work).add_work(-1, now);
  table_.remove(slot);
  for (const WorkRef next : std::exchange(waiting_for_slot_, {})) {
    if (!table_.has_room_on(run_.device_of(next))) {
      waiting_for_slot_.push_back(next);
      continue;
    }
    run_.ledger_of(next).add(Activity::kQueue, -1, now);
    take_slot(next, now);
  }
  tell_overlapping_launches(work, now);
  distributor_.count_kernels(work, -1, now);
  streams_.end(work, now);
}

Time Launches::simulated_part(const LaunchTable::Entry& launch, Time now) const {
  if (launch.outcome == nullptr) return now - launch.start;
  const Outcome::Timing& timing = launch.outcome->timing;
  const Time rehearsed = timing.length - timing.skipped + run_.spec.launch.start_latency + run_.spec.launch.end_latency;
  return launch.is_first_use ? std::min(now - launch.start, rehearsed) : Time();
}

void Launches::collect(Slot slot, Time now) {
  const LaunchTable::Entry& launch = table_[slot];
  const WorkRef work = launch.work;
  const LoadedKernel& kernel = kernel_of(work);
  const Time duration = now - launch.start;
  const Cycles cycles = clock_.cycle_at(duration);
  const Outcome* outcome = launch.outcome;
  const Frequency ceiling = run_.energy.ceiling(run_.device_of(work));
  ++run_.tenants[work.tenant].progress().kernels;
  double joules = 0;
  if (outcome != nullptr) {
    joules = run_.energy.close_launch(slot, run_.account_of(work), launch.demand->energy);
    if (!launch.is_first_use &&
        log_.add_again(work.tenant, run_.order_of(work).launch, duration, cycles, ceiling, joules, outcome->counters))
      return;
  }
  KernelResult result{.tenant = work.tenant,
                      .repetition = run_.arrivals.finished(work.tenant),
                      .launch = run_.order_of(work).launch,
                      .kernel = kernel.id,
                      .stream = run_.command_of(work).stream,
                      .gpu = run_.device_of(work) * run_.spec.span,
                      .name = kernel.kernel->name,
                      .grid = kernel.kernel->grid,
                      .block = kernel.kernel->block,
                      .start = launch.reported_start,
                      .duration = duration,
                      .cycles = cycles,
                      .blocks_per_sm = kernel.occupancy.blocks_per_sm,
                      .occupancy_limit = std::string(kernel.occupancy.limit),
                      .shared_carveout = kernel.occupancy.carveout,
                      .approximations = kernel.kernel->approximations,
                      .substitutions = {kernel.program->substitutions.begin(), kernel.program->substitutions.end()},
                      .extrapolated = outcome != nullptr && (!launch.is_first_use || outcome->timing.skipped > Time()),
                      .profiled = traces::given_duration(run_.command_of(work)).has_value(),
                      .ceiling = ceiling,
                      .joules = joules};
  if (outcome != nullptr) {
    result.counters = outcome->counters;
    result.link_load = outcome->timing.link_load;
    return log_.add(std::move(result), simulated_part(launch, now));
  }
  const Time simulated = result.profiled ? Time() : duration;
  if (run_.detached) return log_.add(std::move(result), simulated);
  run_.defer([this, slot, work, simulated, ended = std::move(result)](Hardware& hardware) mutable {
    hardware.end_launch(static_cast<LaunchSlot>(slot), ended);
    ended.joules = run_.energy.close_launch(slot, run_.account_of(work), energy_of(ended.counters, run_.spec));
    check_conservation(ended, kernel_of(work).totals, run_.spec);
    log_.add(std::move(ended), simulated);
  });
}

// The driver's kernel is none of the program's, so only its energy is in the result.
void Launches::collect_copy(Slot slot, Time now) {
  const LaunchTable::Entry& launch = table_[slot];
  const auto close = [this, slot, duration = now - launch.start, simulated = simulated_part(launch, now),
                      account = run_.account_of(launch.work)](const Counters& counters) {
    run_.energy.close_launch(slot, account, energy_of(counters, run_.spec));
    log_.add_copy(counters, duration, simulated);
  };
  if (run_.detached) return close(launch.outcome->counters);
  run_.defer([slot, close](Hardware& hardware) {
    KernelResult ended;
    hardware.end_launch(static_cast<LaunchSlot>(slot), ended);
    close(ended.counters);
  });
}

void Launches::tell_overlapping_launches(WorkRef work, Time now) {
  for (const WorkId next : run_.order_of(work).successors) {
    const std::optional<Slot> slot = table_.slot_of({work.tenant, next});
    if (!slot || !run_.tenants[work.tenant].may_overlap(work.id, next)) continue;
    LaunchTable::Entry& launch = table_[*slot];
    if (std::exchange(launch.waits_to_end, false)) {
      schedule(&Launches::end, *slot, now);
    } else if (run_.detached) {
      distributor_.predecessor_ended(launch.work, now);
    } else if (launch.sequence != 0) {
      const FlagWritten flag{static_cast<LaunchSlot>(*slot), launch.sequence, kPredecessorEnded};
      distributor_.broadcast(run_.device_of(launch.work), flag, now);
    }
  }
}

void Launches::context_switched(WorkDistributor::ContextSwitch change, Time now) {
  if (!change.in) return distributor_.broadcast(change.device, SwitchOut{}, now);
  if (!run_.detached) {
    SwitchIn context;
    for (const Slot slot : table_.in_use()) context.launches[slot] = distributor_.has_gpu(table_[slot].work);
    distributor_.broadcast(change.device, context, now);
  }
  for (const WorkRef work : std::exchange(waiting_for_gpu_, {})) take_slot(work, now);
}

void Launches::govern(Time now) {
  const Time since = run_.energy.end_interval();
  if (!run_.detached) {
    std::vector<std::pair<Slot, WorkRef>> running;
    for (const Slot slot : table_.in_use()) running.emplace_back(slot, table_[slot].work);
    return run_.defer([this, running, since, now](Hardware& hardware) {
      for (const auto& [slot, work] : running) {
        run_.energy.charge_launch(slot, run_.account_of(work),
                                  energy_of(hardware.peek(static_cast<LaunchSlot>(slot)), run_.spec));
      }
      run_.energy.govern(since, now);
      for (unsigned device = 0; device < run_.workload.devices() && run_.energy.has_throttled(); ++device)
        hardware.limit_clock(device, run_.energy.ceiling(device));
    });
  }
  for (const Slot slot : table_.in_use()) {
    const LaunchTable::Entry& launch = table_[slot];
    if (launch.demand == nullptr) continue;
    const double done = distributor_.progress_of(launch.work, now);
    run_.energy.charge_launch(slot, run_.account_of(launch.work), launch.demand->energy * done);
  }
  run_.energy.govern(since, now);
  if (!run_.energy.has_throttled()) return;
  outcomes_->learn_clock_sensitivities();
  distributor_.limit_clocks(now);
}

std::vector<LaunchTable::Slot> Launches::oversized() const {
  std::vector<Slot> slots = table_.in_use();
  std::erase_if(slots, [this](Slot slot) {
    const WorkRef work = table_[slot].work;
    return table_[slot].sequence == 0 || !distributor_.has_gpu(work) || kernel_of(work).kernel->flags.empty() ||
           !distributor_.scheduler_of(work).is_oversized(kernel_of(work), work.tenant);
  });
  return slots;
}

bool Launches::awaits_time_slice(TenantId tenant) const {
  return std::ranges::find(waiting_for_gpu_, tenant, &WorkRef::tenant) != waiting_for_gpu_.end();
}

void Launches::describe_waits(TenantId tenant, std::vector<std::string>& lines) const {
  const std::string& owner = run_.workload.tenants[tenant].name;
  for (const Slot slot : table_.in_use()) {
    const LaunchTable::Entry& launch = table_[slot];
    if (launch.work.tenant != tenant || launch.unfinished_blocks == 0) continue;
    const std::string& name = kernel_of(launch.work).kernel->name;
    const std::string what = run_.tenants[tenant].launch(launch.work.id).is_drivers
                                 ? "a " + name
                                 : fmt::format("launch {} of kernel {}", run_.order_of(launch.work).launch, name);
    lines.insert(lines.begin(), fmt::format("{}{} waits for {} blocks", what,
                                            owner.empty() ? "" : " of tenant " + owner, launch.unfinished_blocks));
  }
}

}  // namespace warpline::models
