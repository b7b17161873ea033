#include "models/runtime/front_end.hpp"

#include <algorithm>
#include <utility>

namespace warpline::models {

FrontEnd::FrontEnd(RunState& run, const Policies& policies, Network<Dispatch>& dispatches, const PageTable* pages,
                   Stage& stage)
    : run_(run),
      outcomes_(run.detached ? std::make_optional<Outcomes>(run, stage) : std::nullopt),
      streams_(run, *this),
      distributor_(run, policies, dispatches.outbox(run.topology.front_end()), pages,
                   [this](const auto& older, const auto& younger) { return encounters_.value().meet(older, younger); }),
      launches_(run, streams_, distributor_, outcomes_ ? &*outcomes_ : nullptr),
      memory_(run, streams_, distributor_, outcomes_ ? &*outcomes_ : nullptr),
      transfers_(run, streams_, distributor_) {
  dispatches.connect(run.topology.front_end(), *this);
  if (outcomes_) encounters_.emplace(run.spec, stage, *outcomes_);
  wake_at(Time());
}

void FrontEnd::prepare() {
  if (outcomes_) outcomes_->prepare();
}

Time FrontEnd::advance(Time end) {
  reports_.open(end);
  Time next = next_time();
  for (; next < end; next = next_time()) step(next);
  return next;
}

Time FrontEnd::next_time() const {
  if (run_.arrivals.done()) return Time::never();
  return std::min({reports_.next_time(), run_.events.next_time(), run_.arrivals.next_time(), distributor_.next_switch(),
                   distributor_.next_placement(), distributor_.next_notice(), run_.energy.next_time()});
}

void FrontEnd::step(Time now) {
  if (run_.energy.next_time() == now) return launches_.govern(now);
  now_ = now;
  if (reports_.next_time() == now) {
    launches_.block_progressed(reports_.front().what, now);
    reports_.pop();
  } else if (distributor_.next_notice() == now) {
    const std::optional<CohortScheduler::Notice> notice = distributor_.step_cohorts();
    if (!notice) return;
    if (notice->kind == CohortScheduler::Notice::Kind::kHolds) return transfers_.join_collective(notice->work, now);
    launches_.cohorts_progressed(*notice);
  } else if (run_.events.next_time() == now) {
    run_.events.run_next();
  } else if (run_.arrivals.next_time() == now) {
    const TenantId id = run_.arrivals.step();
    if (run_.arrivals.finished(id) == 0) run_.energy.load_changed(now);
    run_.tenants[id].ledger().begin(now);
    streams_.begin_repetition(id, now);
  } else if (distributor_.next_switch() == now) {
    launches_.context_switched(distributor_.switch_context(now), now);
    memory_.context_switched(now);
    look_for_deadlock();
  } else if (const BlockScheduler::Placed placed = distributor_.place_blocks(now); placed.holder) {
    transfers_.join_collective(*placed.holder, now);
  } else if (!placed.sms.empty()) {
    launches_.blocks_placed(placed, now);
  }
}

void FrontEnd::receive(std::span<Dispatch> dispatches) {
  for (const Dispatch& dispatch : dispatches) reports_.add({dispatch.time, std::get<BlockProgress>(dispatch.what)});
  wake_at(reports_.next_time());
}

void FrontEnd::issued(WorkRef work) {
  run_.tenants[work.tenant].launch(work.id).kernel != nullptr ? launches_.enqueue(work) : memory_.issued(work);
}

void FrontEnd::start(WorkRef work, Time now) {
  const Tenant& tenant = run_.tenants[work.tenant];
  if (tenant.launch(work.id).kernel != nullptr) return launches_.start(work, now);
  if (tenant.uses_gpu(work.id)) {
    if (std::holds_alternative<traces::Collective>(tenant.command(work.id).what))
      return transfers_.start_collective(work, now);
    if (const auto ends = tenant.devices().peer_copy(work.id)) return transfers_.start_copy(work, *ends, now);
  }
  memory_.start(work, now);
}

void FrontEnd::repetition_ended(TenantId id, Time now) {
  Tenant& tenant = run_.tenants[id];
  tenant.progress().kernels = tenant.progress().warp_instructions = 0;
  run_.jobs.step_ended(id, now);
  const Time skipped = run_.arrivals.skipped();
  const Repetition served = tenant.ledger().end(now);
  const Pace& pace = tenant.plan().pace;
  if (!pace.repeat && served.latency() + pace.pause + pace.period == Time())
    throw tenant.error("its repetitions take no time, so it cannot repeat forever; give it a 'pause'");
  run_.energy.repetition_ended(id);
  const Repetition repetition = run_.arrivals.finish(id, served, run_.busy.until(now), run_.energy.steady_for(now));
  for (TenantId each = 0; each < run_.tenants.size() && run_.arrivals.skipped() > skipped; ++each)
    run_.energy.repeat_last(each, run_.arrivals.last_copied(each));
  if (pace.repeat == run_.arrivals.finished(id)) run_.energy.load_changed(now);
  run_.ranges[id].repetition_ended(now - repetition.latency());
  run_.events.set_limit(kLongestRun - run_.arrivals.skipped());
  run_.observer.repetition_ended(id, repetition, run_.arrivals.skipped() - skipped, now);
  look_for_deadlock();
}

bool FrontEnd::moves_by_itself(TenantId id) const {
  const TimeLedger& ledger = run_.tenants[id].ledger();
  return !ledger.is_in_repetition() || ledger.count(Activity::kRunning) > 0 || run_.events.has_any_of(id) ||
         transfers_.is_moving(id) || launches_.awaits_time_slice(id) || distributor_.is_served(id);
}

// Whether `other` may have a launch slot, a place in a work queue or SMs that `waiter` needs.
bool FrontEnd::waits_behind(TenantId waiter, TenantId other) const {
  const Tenant& first = run_.tenants[waiter];
  const Tenant& second = run_.tenants[other];
  if (first.ledger().count(Activity::kQueue) > 0 && second.ledger().is_in_repetition() &&
      (launches_.any_awaits_slot() || first.plan().context == second.plan().context)) {
    return true;
  }
  for (unsigned device = 0; device < second.plan().devices(); ++device) {
    if (second.ledger().count(Activity::kLaunch) > 0 && distributor_.queues(second.plan().share_on(device), waiter))
      return true;
  }
  return false;
}

// A deadlock usually shows as a machine at rest, but an endless tenant or a time slicer keeps it turning.
void FrontEnd::look_for_deadlock() {
  std::vector<TenantId> moving;
  std::vector<TenantId> stuck;
  for (TenantId id = 0; id < run_.tenants.size(); ++id) (moves_by_itself(id) ? moving : stuck).push_back(id);
  for (std::size_t next = 0; next < moving.size(); ++next) {
    const auto freed =
        std::ranges::stable_partition(stuck, [&](TenantId id) { return !waits_behind(id, moving[next]); });
    moving.insert(moving.end(), freed.begin(), freed.end());
    stuck.erase(freed.begin(), freed.end());
  }
  if (stuck.empty()) return;
  deadlock_.clear();
  for (const TenantId id : stuck) transfers_.describe_waits(id, deadlock_);
  for (const TenantId id : stuck) launches_.describe_waits(id, deadlock_);
}

void FrontEnd::describe_waits(std::vector<std::string>& lines) const {
  for (TenantId id = 0; id < run_.tenants.size(); ++id) {
    transfers_.describe_waits(id, lines);
    launches_.describe_waits(id, lines);
  }
}

Progress FrontEnd::progress() const {
  Progress sum;
  for (TenantId id = 0; id < run_.tenants.size(); ++id) {
    const std::optional<std::uint64_t> repeat = run_.workload.tenants[id].pace.repeat;
    if (!repeat) continue;
    const Progress& current = run_.tenants[id].progress();
    const std::uint64_t finished = run_.arrivals.finished(id);
    sum.warp_instructions += current.total_warp_instructions * finished + current.warp_instructions;
    sum.total_warp_instructions += current.total_warp_instructions * *repeat;
    sum.kernels += current.total_kernels * finished + current.kernels;
    sum.total_kernels += current.total_kernels * *repeat;
  }
  return sum;
}

void FrontEnd::report(RunResult& result) && {
  result.time = now_ + run_.arrivals.skipped();
  for (TenantId id = 0; id < run_.tenants.size(); ++id) {
    const Progress& current = run_.tenants[id].progress();
    TenantRun& tenant = result.tenants.emplace_back(run_.arrivals.run_of(id));
    tenant.unfinished_share = static_cast<double>(current.warp_instructions) /
                              static_cast<double>(std::max<std::uint64_t>(current.total_warp_instructions, 1));
    std::ranges::copy(run_.ranges[id].results(), std::back_inserter(result.ranges));
    result.time = std::max(result.time, tenant.totals.last_end);
  }
  if (outcomes_) {
    result.uncertainty = outcomes_->uncertainty();
    result.dirty_at_end = outcomes_->dirty_in_l2() * run_.workload.replicas;
  }
  std::move(launches_.log()).report(result);
  result.fabric.transfers = std::move(transfers_.results());
  if (outcomes_) outcomes_->report_links(result.fabric);
  result.jobs = run_.jobs.results(run_.spec.span);
  for (JobResult& job : result.jobs) transfers_.describe_widening(job);

  const BusyTime simulated = run_.busy.until(now_);
  const BusyTime skipped = run_.arrivals.skipped_busy();
  result.sources.reused += skipped.gpu;
  result.busy = {simulated.gpu + skipped.gpu, simulated.host + skipped.host};
  run_.energy.report(result, simulated.gpu, now_);
}

}  // namespace warpline::models
