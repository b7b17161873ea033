#include "models/runtime/streams.hpp"

#include <algorithm>
#include <utility>

namespace warpline::models {

Streams::Streams(RunState& run, Executor& executor) : run_(run), executor_(executor) {
  for (TenantId id = 0; id < run.tenants.size(); ++id) {
    const Tenant& tenant = run.tenants[id];
    // The third number keeps the draws apart from those of the tenant's arrivals.
    std::seed_seq seed{run.workload.seed, std::uint64_t{id}, std::uint64_t{1}};
    tenants_.push_back(
        {Host(run.spec, tenant.plan(), tenant.works(), seed), std::vector<CommandState>(tenant.works().size())});
  }
}

void Streams::begin_repetition(TenantId id, Time now) {
  TenantState& tenant = tenants_[id];
  const std::vector<Work>& works = run_.tenants[id].works();
  for (WorkId work = 0; work < works.size(); ++work) tenant.commands[work] = {.predecessors = works[work].predecessors};
  tenant.unended = works.size();
  tenant.arrived = now;
  tenant.began = now + (has_busy_neighbour(id, now) ? tenant.host.wake_cost(now - tenant.ended.value_or(now)) : Time());
  run_.jobs.step_began(id, now);
  for (const WorkId first : tenant.host.firsts()) issue_after_gap({id, first}, tenant.began);
  if (works.empty()) executor_.repetition_ended(id, now);
}

// One that arrives in the same moment does not count, or the order of the tenants would.
bool Streams::has_busy_neighbour(TenantId id, Time now) const {
  const TenantPlan& own = run_.tenants[id].plan();
  for (TenantId other = 0; other < tenants_.size(); ++other) {
    const TenantPlan& plan = run_.tenants[other].plan();
    const bool shares_gpu = plan.runs_on(own.first_device) || own.runs_on(plan.first_device);
    if (shares_gpu && tenants_[other].unended > 0 && tenants_[other].arrived < now) return true;
  }
  return false;
}

void Streams::issue_after_gap(WorkRef work, Time now) {
  run_.events.schedule(work, now + tenants_[work.tenant].host.gap_before(work.id),
                       [this, work](Time time) { issue(work, time); });
}

void Streams::issue_next(WorkRef work, Time now) {
  if (const std::optional<WorkId> next = tenants_[work.tenant].host.after(work.id)) {
    run_.jobs.follows_on_host({work.tenant, *next}, work.id);
    issue_after_gap({work.tenant, *next}, now);
  }
}

void Streams::issue(WorkRef work, Time now) {
  const TenantState& tenant = tenants_[work.tenant];
  CommandState& state = state_of(work);
  const bool blocks_host = run_.order_of(work).blocks_host;
  state.issued = true;
  run_.observer.host_called({work.tenant, work.id}, blocks_host, now);
  state.ready = std::max(state.ready, now);
  if (run_.tenants[work.tenant].uses_gpu(work.id))
    state.ready = std::max(state.ready, tenant.host.reaches_gpu(tenant.began, now));
  run_.jobs.issued(work, state.ready, now);
  executor_.issued(work);
  start_if_ready(work, now);
  if (!blocks_host) issue_next(work, now);
}

// One of the work's predecessors lets it start from `ready` on.
void Streams::release(WorkRef work, WorkId by, Time ready, Time now) {
  run_.jobs.released(work, by, ready, now);
  CommandState& state = state_of(work);
  state.ready = std::max(state.ready, ready);
  --state.predecessors;
  start_if_ready(work, now);
}

void Streams::start_if_ready(WorkRef work, Time now) {
  const CommandState& state = state_of(work);
  if (!state.issued || state.predecessors > 0) return;
  // A wait longer than the gap between two kernels is for the work to come from the host.
  if (state.ready <= now + std::max(run_.spec.launch.gap, run_.spec.launch.graph_gap)) note_on_gpu(work, now);
  run_.events.schedule(work, state.ready, [this, work](Time time) {
    note_on_gpu(work, time);
    run_.jobs.started(work, time);
    executor_.start(work, time);
  });
}

void Streams::note_on_gpu(WorkRef work, Time now) {
  if (run_.tenants[work.tenant].uses_gpu(work.id) && !std::exchange(state_of(work).on_gpu, true)) {
    run_.ledger_of(work).add(Activity::kLaunch, 1, now);
    run_.jobs.reached_gpu(work, now);
  }
}

void Streams::trigger(WorkRef work, Time now) {
  state_of(work).triggered = true;
  for (const WorkId next : run_.order_of(work).successors) {
    if (run_.tenants[work.tenant].may_overlap(work.id, next)) release({work.tenant, next}, work.id, now, now);
  }
}

void Streams::end(WorkRef work, Time now) {
  const Tenant& tenant = run_.tenants[work.tenant];
  CommandState& state = state_of(work);
  run_.jobs.ended(work, now);
  run_.ranges[work.tenant].ended(work.id, now);
  if (state.on_gpu) run_.ledger_of(work).add(Activity::kLaunch, -1, now);
  for (const WorkId next : run_.order_of(work).successors) {
    if (state.triggered && tenant.may_overlap(work.id, next)) continue;
    release({work.tenant, next}, work.id, now + gap_between(tenant, work.id, next), now);
  }
  if (run_.order_of(work).blocks_host) {
    run_.observer.host_resumed({work.tenant, work.id}, now);
    issue_next(work, now);
  }
  state.ended = true;
  if (--tenants_[work.tenant].unended > 0) return;
  tenants_[work.tenant].ended = now;
  executor_.repetition_ended(work.tenant, now);
}

// A graph shortens the gaps within it and within a device only. A collective's own time includes its launch.
Time Streams::gap_between(const Tenant& tenant, WorkId before, WorkId next) const {
  const LaunchSpec& launch = run_.spec.launch;
  const Work& work = tenant.works()[next];
  const bool crosses = !work.blocks_host && !work.left_out && tenant.device_of(before) != tenant.device_of(next);
  const Time crossing = crosses ? launch.peer_latency : Time();
  const auto& what = tenant.command(next).what;
  const bool begins_graph = std::holds_alternative<traces::LaunchGraph>(what) && !work.left_out;
  if ((!tenant.uses_gpu(next) && !begins_graph) || std::holds_alternative<traces::Collective>(what)) return crossing;
  const traces::LaunchDelays& own = tenant.plan().delays;
  return crossing + (work.in_graph ? own.graph_gap.value_or(launch.graph_gap) : own.gap.value_or(launch.gap));
}

}  // namespace warpline::models
