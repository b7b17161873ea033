#include <algorithm>

#include "models/runtime/front_end.hpp"

namespace warpline::models {

// Returns whether the launch takes its time from earlier ones, so that none of its blocks run.
bool FrontEnd::sample(Running& running, const std::shared_ptr<const LaunchContext>& context, Time now) {
  if (samplers_.empty()) return false;
  const WorkRef work = running.work;
  Tenant& tenant = tenants_[work.tenant];
  const Tenant::Launch& launch = tenant.launch(work.id);
  LaunchSampler& sampler = samplers_[seat_of(work).instance];
  Sampled& sampled =
      running.sampled.emplace(Sampled{sampler.classify({work.tenant, launch.id}, *context), running.start});
  note_company(running);

  const std::optional<LaunchSampler::Timing> estimate = sampler.estimate(sampled.kind);
  if (estimate) sampled.expected_end = expected_end(running, estimate->own, now);
  if (!estimate || running.had_company || sampled.expected_end > alone_until(work)) {
    warm_caches(seat_of(work).instance);
    return false;
  }
  sampled.estimate = estimate;
  sampler.leave_out(sampled.kind, {context, tenant.plan().trace, launch.id});
  tenant.progress().warp_instructions += launch.kernel->totals.warp_instructions;
  tenant.ledger().add(Activity::kRunning, 1, now);
  if (!context->started_early) begin_own_time(running, running.start, now);
  return true;
}

void FrontEnd::warm_caches(unsigned instance) {
  if (!cold_) chores_.push_back({Chore::WarmCaches{samplers_[instance].take_left_out()}});
}

// Whether another tenant's kernels can run at the same time as this work, and on the same memory.
bool FrontEnd::may_meet(WorkRef one, TenantId other) const {
  return other != one.tenant && workload_.turns == Workload::Turns::kNone &&
         tenants_[other].plan().instance == seat_of(one).instance;
}

// Launches that share the GPU slow each other in ways that no sample stands for. Those that overlap by programmatic
// launch do so alike each time.
void FrontEnd::note_company(Running& running) {
  const WorkRef work = running.work;
  Tenant& tenant = tenants_[work.tenant];
  const auto is_own = [&](const Running& each) { return each.in_use && each.work.tenant == work.tenant; };
  std::ptrdiff_t related = 1;
  for (std::optional<WorkId> before = tenant.works()[work.id].overlaps; before && tenant.state(*before).slot;
       before = tenant.works()[*before].overlaps)
    ++related;
  const bool has_company = std::ranges::count_if(running_, is_own) > related;
  for (Running& other : running_) {
    if (has_company && is_own(other)) other.had_company = true;
    if (other.in_use && may_meet(work, other.work.tenant)) other.disturbed = running.disturbed = true;
  }
}

Time FrontEnd::expected_end(const Running& running, Time own, Time now) {
  Tenant& tenant = tenants_[running.work.tenant];
  const std::optional<WorkId> overlapped = tenant.works()[running.work.id].overlaps;
  const std::optional<LaunchSlot> slot = overlapped ? tenant.state(*overlapped).slot : std::nullopt;
  if (!slot) return running.start + own;
  const std::optional<Sampled>& before = running_[*slot].sampled;
  return before && before->expected_end != Time::never() ? std::max(now, before->expected_end) + own : Time::never();
}

// A neighbour that has no kernel on the GPU can start none before its next event or arrival.
Time FrontEnd::alone_until(WorkRef work) const {
  const auto is_neighbours = [&](const Running& other) { return other.in_use && may_meet(work, other.work.tenant); };
  if (std::ranges::any_of(running_, is_neighbours)) return Time();
  Time until = Time::never();
  for (const Event& event : events_) {
    if (may_meet(work, event.work.tenant)) until = std::min(until, event.time);
  }
  for (TenantId other = 0; other < tenants_.size(); ++other) {
    if (may_meet(work, other)) until = std::min(until, arrivals_.earliest_begin(other));
  }
  return until;
}

// A simulated launch that is switched out is no sample, and an extrapolated one keeps the time that it has left.
void FrontEnd::suspend_extrapolated(Time now) {
  if (samplers_.empty()) return;
  for (Running& running : running_) running.disturbed = running.disturbed || (running.in_use && !has_gpu(running.work));
  const auto goes_on = [&](const Event& event) {
    const std::optional<LaunchSlot> slot = tenants_[event.work.tenant].state(event.work.id).slot;
    return !slot || !running_[*slot].is_extrapolated() || has_gpu(event.work);
  };
  const auto stopped = std::ranges::partition(events_, goes_on);
  for (const Event& event : stopped) suspended_.push_back({event.time - now, event.order, event.kind, event.work});
  events_.erase(stopped.begin(), stopped.end());
  std::ranges::make_heap(events_, std::greater<>());
}

void FrontEnd::resume_extrapolated(Time now) {
  std::ranges::sort(suspended_, {}, &Event::order);
  for (const Event& event : std::exchange(suspended_, {})) {
    has_gpu(event.work) ? schedule(event.kind, event.work, now + event.time) : suspended_.push_back(event);
  }
  // A simulated launch comes back to the caches as the other contexts left them.
  for (const Running& running : running_) {
    if (running.sampled && !running.is_extrapolated() && has_gpu(running.work))
      warm_caches(seat_of(running.work).instance);
  }
}

void FrontEnd::begin_own_time(Running& running, Time from, Time now) {
  if (!running.sampled) return;
  running.sampled->own_start = from;
  const std::optional<LaunchSampler::Timing> estimate = running.sampled->estimate;
  if (!estimate) return;
  const Time end = std::max(now, from + estimate->own);
  if (estimate->ahead > Time()) schedule(Event::Kind::kTrigger, running.work, std::max(now, end - estimate->ahead));
  schedule(Event::Kind::kLeaveSms, running.work, std::max(now, end - spec_.launch.end_latency));
  schedule(Event::Kind::kEndLaunch, running.work, end);
  if (!has_gpu(running.work)) suspend_extrapolated(now);
}

std::optional<LaunchSampler::Outcome> FrontEnd::outcome_of(const Running& running, Time now) {
  if (!running.sampled) return std::nullopt;
  const Time ahead = now - std::min(now, running.triggered);
  return LaunchSampler::Outcome{
      running.sampled->kind, {now - running.sampled->own_start, ahead}, running.had_company, running.disturbed};
}

}  // namespace warpline::models
