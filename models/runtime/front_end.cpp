#include "models/runtime/front_end.hpp"

#include <algorithm>

namespace warpline::models {
namespace {

bool stays_on_device(const traces::Command& command) {
  const auto* copy = std::get_if<traces::Copy>(&command.what);
  return copy != nullptr ? copy->direction == traces::Copy::Direction::kDeviceToDevice
                         : std::holds_alternative<traces::Memset>(command.what);
}

}  // namespace

std::deque<Tenant> load_tenants(const Machine& machine, const Workload& workload, const RunOptions& options) {
  std::deque<Tenant> tenants;
  std::uint32_t address_spaces = 0;
  for (TenantId id = 0; id < workload.tenants.size(); ++id) {
    tenants.emplace_back(machine, workload, id, address_spaces, options);
    address_spaces += process_count(*workload.tenants[id].trace);
  }
  return tenants;
}

FrontEnd::FrontEnd(const Machine& machine, const Topology& topology, const Workload& workload,
                   const RunOptions& options, Network<Dispatch>& dispatches, const PageTable* pages,
                   std::span<LaunchSampler> samplers)
    : spec_(machine.spec),
      topology_(topology),
      workload_(workload),
      cold_(options.cold),
      samplers_(samplers),
      observer_(options.observer != nullptr ? *options.observer : silent_),
      outbox_(dispatches.outbox(topology.front_end())),
      hop_(StageDelays(spec_).dispatch_hop),
      lookahead_(StageDelays(spec_).lookahead),
      tenants_(load_tenants(machine, workload, options)),
      arrivals_(workload),
      copies_(spec_, workload.instances) {
  dispatches.connect(topology.front_end(), *this);
  for (unsigned slot = kLaunchSlots; slot-- > 0;) free_slots_.push_back(static_cast<LaunchSlot>(slot));
  while (workload.turns == Workload::Turns::kTimeSlices && slicers_.size() < workload.devices())
    slicers_.emplace_back(spec_, workload.sm_groups.size());
  for (unsigned group = 0; group < workload.sm_groups.size(); ++group) {
    schedulers_.emplace_back(spec_, topology, *machine.policies, outbox_, workload, group, pages);
  }
  wake_at(Time());
}

Time FrontEnd::advance(Time end) {
  reports_.open(end);
  Time next = next_time();
  for (; next < end; next = next_time()) step(next);
  return next;
}

Time FrontEnd::next_time() const {
  if (done()) return Time::never();
  Time next =
      std::min({reports_.next_time(), events_.empty() ? Time::never() : events_.front().time, arrivals_.next_time()});
  for (const TimeSlicer& slicer : slicers_) next = std::min(next, slicer.next_time());
  for (const BlockScheduler& scheduler : schedulers_) next = std::min(next, scheduler.next_time());
  return next;
}

void FrontEnd::step(Time now) {
  if (reports_.next_time() == now) {
    take(reports_.front());
    reports_.pop();
  } else if (!events_.empty() && events_.front().time == now) {
    const Event event = events_.front();
    std::ranges::pop_heap(events_, std::greater<>());
    events_.pop_back();
    handle(event);
  } else if (arrivals_.next_time() == now) {
    begin_repetition(arrivals_.step(), now);
  } else if (const auto due = std::ranges::find(slicers_, now, &TimeSlicer::next_time); due != slicers_.end()) {
    switch_context(static_cast<unsigned>(due - slicers_.begin()), now);
  } else {
    const auto placed = std::ranges::find(schedulers_, now, &BlockScheduler::next_time)->step();
    if (placed.holder) return join_collective(*placed.holder, now);
    tenants_[placed.tenant].ledger().add(Activity::kRunning, static_cast<int>(placed.sms.size()), now);
    for (const SmId sm : placed.sms) observer_.block_placed({placed.tenant, running_[placed.launch].work.id}, sm, now);
  }
}

void FrontEnd::receive(std::span<Dispatch> dispatches) {
  for (const Dispatch& dispatch : dispatches) reports_.add({dispatch.time, std::get<BlockProgress>(dispatch.what)});
  wake_at(reports_.next_time());
}

void FrontEnd::schedule(Event::Kind kind, WorkRef work, Time time) {
  if (time + arrivals_.skipped() > kLongestRun || time < Time()) {
    throw InputError(std::string("the run would last over an hour of simulated time, which is the limit; ") +
                     (workload_.tenants.front().name.empty() ? "capture a shorter range" : "repeat less often"));
  }
  events_.push_back({time, events_made_++, kind, work});
  std::ranges::push_heap(events_, std::greater<>());
}

void FrontEnd::handle(const Event& event) {
  switch (event.kind) {
    case Event::Kind::kIssue: return issue(event.work, event.time);
    case Event::Kind::kStart: return start(event.work, event.time);
    case Event::Kind::kPlaceBlocks: return place_blocks(event.work, event.time);
    case Event::Kind::kTrigger: return trigger(event.work, event.time);
    case Event::Kind::kLeaveSms: return tenants_[event.work.tenant].ledger().add(Activity::kRunning, -1, event.time);
    case Event::Kind::kEndLaunch: return end_launch(event.work, event.time);
    case Event::Kind::kEndTransfer: return end_transfer(event.work, event.time);
    case Event::Kind::kEnd: return end(event.work, event.time);
  }
}

void FrontEnd::begin_repetition(TenantId id, Time now) {
  Tenant& tenant = tenants_[id];
  if (tenant.works().empty()) return arrivals_.finish(id, now, {});
  tenant.begin_repetition(now);
  for (const WorkId first : tenant.host().firsts())
    schedule(Event::Kind::kIssue, {id, first}, now + tenant.host().gap_before(first));
}

void FrontEnd::issue_next(WorkRef work, Time now) {
  Tenant& tenant = tenants_[work.tenant];
  if (const std::optional<WorkId> next = tenant.host().after(work.id))
    schedule(Event::Kind::kIssue, {work.tenant, *next}, now + tenant.host().gap_before(*next));
}

void FrontEnd::issue(WorkRef work, Time now) {
  Tenant& tenant = tenants_[work.tenant];
  Tenant::WorkState& state = tenant.state(work.id);
  state.issued = true;
  observer_.host_called({work.tenant, work.id}, tenant.works()[work.id].blocks_host, now);
  state.ready = std::max(state.ready, now);
  if (tenant.uses_gpu(work.id)) {
    // A repetition that is one graph was submitted at its beginning. Its waits are then edges on the GPU.
    const bool is_one_graph = tenant.plan().launch == LaunchMode::kGraph;
    const Time submitted = is_one_graph ? tenant.began() + spec_.host.graph_launch_cost : now;
    state.ready = std::max(state.ready, submitted + spec_.launch.submit_latency);
  }
  if (tenant.launch(work.id).kernel != nullptr && !tenant.works()[work.id].in_graph)
    state.queue = queues_.enter(work, tenant.plan(), tenant.command(work.id), device_of(work));
  note_allocation(work);
  start_if_ready(work, now);
  if (!tenant.works()[work.id].blocks_host) issue_next(work, now);
}

// Managed memory belongs to whichever device touches it first.
void FrontEnd::note_allocation(WorkRef work) {
  const Tenant& tenant = tenants_[work.tenant];
  const traces::Command& command = tenant.command(work.id);
  if (const auto* freed = std::get_if<traces::Free>(&command.what))
    chores_.push_back({Chore::Free{physical_address(tenant.address_space(work.id), freed->address)}});
  const auto* added = std::get_if<traces::Allocate>(&command.what);
  if (added == nullptr || added->kind == traces::MemoryKind::kManaged) return;
  chores_.push_back({Chore::Allocate{physical_address(tenant.address_space(work.id), added->address), added->size,
                                     is_device_memory(*added) ? std::optional(device_of(work)) : std::nullopt}});
}

Seat FrontEnd::seat_of(WorkRef work) const {
  const Tenant& tenant = tenants_[work.tenant];
  return tenant.plan().seat(tenant.device_of(work.id));
}

// A graph shortens the gaps within a device only. A collective's own time includes its launch.
Time FrontEnd::gap_between(const Tenant& tenant, WorkId before, WorkId next) const {
  const Work& work = tenant.works()[next];
  const bool crosses = !work.blocks_host && tenant.device_of(before) != tenant.device_of(next);
  const Time crossing = crosses ? spec_.launch.peer_latency : Time();
  if (!tenant.uses_gpu(next) || std::holds_alternative<traces::Collective>(tenant.command(next).what)) return crossing;
  return crossing + (work.in_graph ? spec_.launch.graph_gap : spec_.launch.gap);
}

// One of the work's predecessors lets it start from `ready` on.
void FrontEnd::release(WorkRef work, Time ready, Time now) {
  Tenant::WorkState& state = tenants_[work.tenant].state(work.id);
  state.ready = std::max(state.ready, ready);
  --state.predecessors;
  start_if_ready(work, now);
}

void FrontEnd::start_if_ready(WorkRef work, Time now) {
  Tenant& tenant = tenants_[work.tenant];
  const Tenant::WorkState& state = tenant.state(work.id);
  if (!state.issued || state.predecessors > 0) return;
  // A wait longer than the gap between two kernels is for the work to come from the host.
  if (state.ready <= now + std::max(spec_.launch.gap, spec_.launch.graph_gap)) tenant.note_on_gpu(work.id, now);
  schedule(Event::Kind::kStart, work, state.ready);
}

void FrontEnd::start(WorkRef work, Time now) {
  Tenant& tenant = tenants_[work.tenant];
  tenant.note_on_gpu(work.id, now);
  if (tenant.launch(work.id).kernel != nullptr) return offer_launch(work, now);
  if (tenant.uses_gpu(work.id)) tenant.ledger().add(Activity::kCopy, 1, now);
  if (std::holds_alternative<traces::Collective>(tenant.command(work.id).what)) return offer_collective(work, now);
  if (const auto ends = tenant.devices().peer_copy(work.id)) return start_peer_copy(work, *ends, now);
  // A context has not run dry while it fills or copies the GPU's memory between two kernels.
  tenant.state(work.id).holds_turn = stays_on_device(tenant.command(work.id)) && has_gpu(work);
  if (tenant.state(work.id).holds_turn) count_kernels(work, 1, now);
  const Observer::Transfer transfer = copies_.run(tenant.command(work.id), seat_of(work).instance, now);
  if (tenant.uses_gpu(work.id)) observer_.transfer_booked({work.tenant, work.id}, transfer);
  schedule(Event::Kind::kEnd, work, transfer.end);
}

void FrontEnd::end(WorkRef work, Time now) {
  Tenant& tenant = tenants_[work.tenant];
  const traces::Command& command = tenant.command(work.id);
  if (tenant.uses_gpu(work.id)) {
    last_end_ = now + arrivals_.skipped();
    tenant.ledger().add(Activity::kLaunch, -1, now);
  }
  if (moves_data(command)) tenant.ledger().add(Activity::kCopy, -1, now);
  if (tenant.state(work.id).holds_turn) count_kernels(work, -1, now);
  if (auto ranges = CopyEngines::ranges_touched(command, tenant.address_space(work.id));
      !ranges.empty() && !cold_ && !tenant.devices().peer_copy(work.id)) {
    const AddressMap memory = topology_.address_map(workload_.instances[seat_of(work).instance].slices);
    for (const TouchedRange& range : ranges) {
      if (!samplers_.empty()) samplers_[seat_of(work).instance].note_copy(range.begin, range.size);
    }
    chores_.push_back({Chore::PassThroughL2{std::move(ranges), memory, device_of(work)}});
  }
  for (const WorkId next : tenant.works()[work.id].successors) {
    if (tenant.state(work.id).triggered && tenant.may_overlap(work.id, next)) continue;
    release({work.tenant, next}, now + gap_between(tenant, work.id, next), now);
  }
  if (tenant.works()[work.id].blocks_host) {
    observer_.host_resumed({work.tenant, work.id}, now);
    issue_next(work, now);
  }
  if (tenant.end(work.id)) end_repetition(work.tenant, now);
}

void FrontEnd::end_repetition(TenantId id, Time now) {
  const std::size_t ended = arrivals_.repetitions(id).size();
  const Time skipped = arrivals_.skipped();
  arrivals_.finish(id, now, tenants_[id].ledger().spent_until(now));
  observer_.repetition_ended(id, arrivals_.repetitions(id)[ended], arrivals_.skipped() - skipped, now);
}

Progress FrontEnd::progress() const {
  Progress sum;
  for (TenantId id = 0; id < tenants_.size(); ++id) {
    const std::optional<std::uint64_t> repeat = tenants_[id].plan().pace.repeat;
    if (!repeat) continue;
    const Progress& current = tenants_[id].progress();
    const std::uint64_t finished = arrivals_.repetitions(id).size();
    sum.warp_instructions += current.total_warp_instructions * finished + current.warp_instructions;
    sum.total_warp_instructions += current.total_warp_instructions * *repeat;
    sum.kernels += current.total_kernels * finished + current.kernels;
    sum.total_kernels += current.total_kernels * *repeat;
  }
  return sum;
}

TenantRun FrontEnd::run_of(TenantId id) const {
  const Progress& current = tenants_[id].progress();
  return {arrivals_.repetitions(id),
          static_cast<double>(current.warp_instructions) /
              static_cast<double>(std::max<std::uint64_t>(current.total_warp_instructions, 1))};
}

}  // namespace warpline::models
