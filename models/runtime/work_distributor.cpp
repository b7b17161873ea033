#include "models/runtime/work_distributor.hpp"

#include <algorithm>
#include <set>

namespace warpline::models {
namespace {

Time earliest_of(const auto& parts) {
  Time next = Time::never();
  for (const auto& part : parts) next = std::min(next, part.next_time());
  return next;
}

}  // namespace

WorkDistributor::WorkDistributor(RunState& run, const Policies& policies, Outbox<Dispatch>& outbox,
                                 const PageTable* pages, const CohortScheduler::Correction& correction)
    : run_(run),
      outbox_(outbox),
      hop_(StageDelays(run.spec).dispatch_hop),
      transfer_loads_(run.workload.instances.size()) {
  const Workload& workload = run.workload;
  while (workload.turns == Workload::Turns::kTimeSlices && slicers_.size() < workload.devices())
    slicers_.emplace_back(run.spec, workload.sm_groups.size());
  for (unsigned group = 0; group < workload.sm_groups.size() && !run.detached; ++group)
    schedulers_.emplace_back(run.spec, run.topology, policies, outbox, workload, group, pages);
  if (!run.detached) return;

  std::vector<std::vector<unsigned>> sizes(workload.instances.size());
  std::set<unsigned> known;
  homes_.resize(workload.sm_groups.size());
  for (const TenantPlan& plan : workload.tenants) {
    for (unsigned device = 0; device < plan.devices(); ++device) {
      const auto [group, instance] = plan.share_on(device);
      if (!known.insert(group).second) continue;
      homes_[group] = {instance, static_cast<unsigned>(sizes[instance].size())};
      sizes[instance].push_back(static_cast<unsigned>(workload.sm_groups[group].size()));
    }
  }
  for (const std::vector<unsigned>& groups : sizes) cohorts_.emplace_back(run.spec, groups, correction);
  notice_times_.assign(sizes.size(), Time::never());
}

template <class Change>
void WorkDistributor::change_cohorts(unsigned instance, const Change& change) {
  change(cohorts_[instance]);
  const Time before = std::exchange(notice_times_[instance], cohorts_[instance].next_time());
  next_notice_ = before == next_notice_ ? std::ranges::min(notice_times_, std::less<>())
                                        : std::min(next_notice_, notice_times_[instance]);
}

void WorkDistributor::hold(WorkRef call, unsigned sms, Time now) {
  if (!run_.detached) return scheduler_of(call).hold(call, sms, run_.priority_of(call), now);
  const unsigned most = run_.workload.sms_of(run_.workload.tenants[call.tenant]);
  add_cohorts({.work = call, .occupancy = whole_sm(run_.spec.sm), .blocks = std::min(sms, most)}, now);
}

void WorkDistributor::release(WorkRef call, Time now) {
  if (!run_.detached) return scheduler_of(call).release(call, now);
  change_cohorts(run_.share_of(call).instance, [&](CohortScheduler& cohorts) { cohorts.release(call, now); });
}

void WorkDistributor::add_transfer_load(unsigned instance, Bandwidth rate, Time now) {
  const Bandwidth peak =
      run_.spec.dram.bandwidth * run_.spec.span * run_.workload.instances[instance].slices.count / run_.spec.l2.slices;
  const double share =
      static_cast<double>((transfer_loads_[instance] += rate).count()) / static_cast<double>(peak.count());
  if (run_.detached)
    return change_cohorts(instance, [&](CohortScheduler& cohorts) { cohorts.set_transfer_load(share, now); });
  run_.defer([&memory = run_.workload.instances[instance], share](Hardware& hardware) {
    hardware.lend_dram(memory, std::min(share, 0.5));
  });
}

void WorkDistributor::add_cohorts(CohortScheduler::Job job, Time now) {
  const auto [group, instance] = run_.share_of(job.work);
  const unsigned limit = run_.workload.tenants[job.work.tenant].sm_limit;
  job.group = homes_[group].second;
  job.sm_limit = limit < run_.workload.sm_groups[group].size() ? limit : 0;
  job.priority = run_.priority_of(job.work);
  change_cohorts(instance, [&](CohortScheduler& cohorts) { cohorts.add(job, now); });
}

void WorkDistributor::predecessor_ended(WorkRef work, Time now) {
  change_cohorts(run_.share_of(work).instance, [&](CohortScheduler& cohorts) { cohorts.predecessor_ended(work, now); });
}

void WorkDistributor::limit_clocks(Time now) {
  for (unsigned instance = 0; instance < cohorts_.size(); ++instance) {
    const Frequency ceiling = run_.energy.ceiling(run_.workload.instances[instance].device);
    change_cohorts(instance, [&](CohortScheduler& cohorts) { cohorts.limit_clock(ceiling, now); });
  }
}

std::optional<CohortScheduler::Notice> WorkDistributor::step_cohorts() {
  std::optional<CohortScheduler::Notice> notice;
  change_cohorts(static_cast<unsigned>(std::ranges::find(notice_times_, next_notice_) - notice_times_.begin()),
                 [&](CohortScheduler& cohorts) { notice = cohorts.step(); });
  return notice;
}

bool WorkDistributor::queues(DeviceShare share, TenantId tenant) const {
  return run_.detached ? cohorts_[share.instance].queues(homes_[share.sm_group].second, tenant)
                       : schedulers_[share.sm_group].queues(tenant);
}

bool WorkDistributor::is_served(TenantId tenant) const {
  const auto has_room = [&](const BlockScheduler& each) { return each.queues(tenant) && each.can_place(); };
  return std::ranges::any_of(schedulers_, has_room) ||
         std::ranges::any_of(cohorts_, [&](const CohortScheduler& each) { return each.awaits_turn(tenant); });
}

bool WorkDistributor::has_gpu(WorkRef work) const {
  return slicers_.empty() || slicers_[run_.device_of(work)].has_gpu(run_.share_of(work).sm_group);
}

void WorkDistributor::count_kernels(WorkRef work, int count, Time now) {
  if (slicers_.empty()) return;
  slicers_[run_.device_of(work)].add_kernels(run_.share_of(work).sm_group, count, now);
  note_switched_out(now);
}

void WorkDistributor::note_switched_out(Time now) {
  for (Tenant& tenant : run_.tenants) {
    const TenantPlan& plan = tenant.plan();
    bool waits = false;
    for (unsigned device = 0; device < plan.devices(); ++device)
      waits = waits || slicers_[plan.first_device + device].is_waiting(plan.share_on(device).sm_group);
    tenant.ledger().set(Activity::kSwitchedOut, waits, now);
  }
}

void WorkDistributor::broadcast(unsigned device, const decltype(Dispatch::what)& message, Time now) {
  if (run_.detached) return;
  const unsigned gpcs = run_.topology.gpcs_per_device();
  for (unsigned gpc = device * gpcs; gpc < (device + 1) * gpcs; ++gpc) outbox_.send(gpc, {now + hop_, message});
}

Time WorkDistributor::next_switch() const { return earliest_of(slicers_); }

WorkDistributor::ContextSwitch WorkDistributor::switch_context(Time now) {
  const auto due = std::ranges::find(slicers_, now, &TimeSlicer::next_time);
  const auto [group, in] = due->step();
  note_switched_out(now);
  if (run_.detached) {
    const auto pause = [number = homes_[group].second, paused = !in, now](CohortScheduler& cohorts) {
      cohorts.set_paused(number, paused, now);
    };
    change_cohorts(homes_[group].first, pause);
  } else {
    schedulers_[group].set_paused(!in, now);
  }
  for (TenantId id = 0; id < run_.tenants.size(); ++id) {
    if (run_.workload.tenants[id].sm_group == group) run_.observer.switched(id, in, now);
  }
  return {static_cast<unsigned>(due - slicers_.begin()), in};
}

Time WorkDistributor::next_placement() const { return earliest_of(schedulers_); }

BlockScheduler::Placed WorkDistributor::place_blocks(Time now) {
  return std::ranges::find(schedulers_, now, &BlockScheduler::next_time)->step();
}

}  // namespace warpline::models
