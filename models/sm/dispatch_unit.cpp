#include "models/sm/dispatch_unit.hpp"

#include <algorithm>

#include "sim/overloaded.hpp"

namespace warpline::models {
namespace {

bool passes_load_store_unit(OpClass kind) {
  using enum OpClass;
  return kind == kLoad || kind == kStore || kind == kAtomic || kind == kReduce || kind == kAsyncCopy ||
         kind == kShuffle;
}

constexpr Time kLongestSleep = microseconds(1000);  // As PTX limits nanosleep.

}  // namespace

DispatchUnit::DispatchUnit(SmContext& sm, const Policies& policies, SmPort& port, WarpScheduler& scheduler,
                           FetchUnit& fetch, BarrierUnit& barriers, ResidentBlocks& blocks)
    : sm_(sm),
      spec_(sm.gpc.spec),
      scheduler_(scheduler),
      fetch_(fetch),
      barriers_(barriers),
      blocks_(blocks),
      load_store_(spec_, policies, port, sm.gpc.counters, *this),
      bulk_copies_(spec_, port, *this),
      tensor_memory_(sm) {}

void DispatchUnit::step() {
  if (load_store_.next_cycle() <= sm_.now) load_store_.step(sm_.now);
  if (bulk_copies_.next_cycle() <= sm_.now) bulk_copies_.step(sm_.now);
}

void DispatchUnit::receive(const Answer& answer) {
  answer.client == Client::kL1 ? load_store_.answer(answer, sm_.now) : bulk_copies_.answer(answer, sm_.now);
}

void DispatchUnit::receive(const FetchRelay& relay) {
  fetch_.fill(relay, sm_.now, fetched_);
  const Token done(sm_.now, relay.constant ? Stall::kConstant : Stall::kFetch);
  for (const FetchUnit::Waiter& waiter : fetched_) {
    if (waiter.load != nullptr) {
      waiter.warp->for_results(*waiter.load, [&](Token& token) { token.release(done); });
    } else if (waiter.warp != nullptr) {
      waiter.warp->earliest.release(done);
    }
    if (waiter.warp != nullptr) scheduler_.wake(*waiter.warp);
    if (waiter.warp == nullptr || waiter.load != nullptr) blocks_.end_request(*waiter.block, sm_.now);
  }
  fetched_.clear();
}

void DispatchUnit::execute(SubCore& core, Warp& warp, const Op& op) {
  const Cycles now = sm_.now;
  Counters& counters = *warp.counters;
  counters[Counter::kUnknownInstructions] += op.unknown ? 1 : 0;
  counters[Counter::kSubstitutedInstructions] += op.substituted ? 1 : 0;
  if (warp.mask == 0) {
    if (passes_load_store_unit(op.kind)) wait_for_shared(core, warp, op, load_store_.pass_empty(warp, now));
    // It does nothing, but a counter that it signals still counts it.
    if (op.joins != kNoQueue && op.commits == op.joins && op.joins != kMatrixQueue) warp.groups.commit(op.commits, now);
    return;
  }
  start_in_unit(core, warp, op);
  switch (op.kind) {
    case OpClass::kBarrier:
    case OpClass::kBarrierArrive: barriers_.arrive(warp, op); break;
    case OpClass::kWarpgroupBarrier:
    case OpClass::kWarpgroupWait: barriers_.arrive_in_warpgroup(warp); break;
    case OpClass::kClusterArrive: barriers_.arrive_in_cluster(warp); break;
    case OpClass::kFence: {
      // A fence follows the warp's writes to L2, so after waiting for them only its way back is left.
      const bool followed_writes = warp.writes.ready() + Cycles(1) >= warp.ready_at;
      const Cycles latency =
          op.strong ? spec_.sm.fence_latency / (followed_writes ? 2 : 1) : spec_.sm.block_fence_latency;
      warp.earliest.delay_to({(op.strong ? join_fence_round() : now) + latency, Stall::kFence});
      break;
    }
    case OpClass::kGridTrigger: blocks_.trigger_dependent(*warp.block); break;
    case OpClass::kInvalidateL1: l1().invalidate(); break;
    case OpClass::kTensorCopy: tensor_memory_.copy(warp, op); break;
    case OpClass::kBulkCopy:
      warp.for_sources(op, [&](Token& token) { token.delay_to({now + Cycles(op.latency), op.result_stall}); });
      break;
    default: break;
  }
  if (op.commits != kNoQueue) warp.groups.commit(op.commits, now);
}

// Returns when the fence's round begins. Warps that leave one barrier reach their fences a few cycles apart.
Cycles DispatchUnit::join_fence_round() {
  constexpr Cycles kGathering{12};
  if (!fence_round_ || sm_.now > *fence_round_ + kGathering)
    fence_round_ = fence_round_ ? greatest(sm_.now, *fence_round_ + spec_.sm.fence_round) : sm_.now;
  return greatest(sm_.now, *fence_round_);
}

void DispatchUnit::start_in_unit(SubCore& core, Warp& warp, const Op& op) {
  if (op.kind == OpClass::kConstantLoad) return load_constant(warp, op);
  if (op.accesses > 0) return access_memory(core, warp, op);
  if (op.kind == OpClass::kBulkCopy) return;  // Its event starts it.

  Cycles start = sm_.now;
  if (op.kind == OpClass::kShuffle || op.kind == OpClass::kCollective) {
    start = load_store_.shuffle(warp, op, start);
    core.hold_port(kSharedPort, load_store_.shared_room_at(warp.sub_core));
  } else if (op.kind == OpClass::kSpecialRegister) {
    start = core.special_registers().reserve(start, spec_.sm.special_register_interval);
  } else if (op.kind == OpClass::kTensorAccess) {
    start = tensor_memory_.access(warp, op);
  } else if (op.kind == OpClass::kWarpgroupMma) {
    start = core.queue_wgmma(op, start);
    load_store_.stream_operands(op, start);
    warp.block->busy_until = greatest(warp.block->busy_until, start + Cycles(op.interval));
    (*warp.counters)[Counter::kTensorCycles] += op.arithmetic_cycles;
    (*warp.counters)[Counter::kTensorOperandCycles] += op.operand_cycles;
    sm_.gpc.governor.matrix_instruction_issued();
  } else if (op.port < kSharedPort) {
    core.hold_port(op.port, start + Cycles(op.interval));
    (*warp.counters)[busy_counter_of(op.port)] += op.interval;
  }
  warp.finish_at(op, start + spec_.sm.source_read_latency, {start + Cycles(op.latency), op.result_stall});
}

void DispatchUnit::wait_for_shared(SubCore& core, Warp& warp, const Op& op, LoadStoreUnit::Slot slot) {
  core.hold_port(kSharedPort, load_store_.shared_room_at(warp.sub_core));
  warp.last_shared_access = slot.start;
  warp.finish_at(op, slot.start + spec_.sm.source_read_latency, {slot.done, Stall::kShort});
}

void DispatchUnit::access_memory(SubCore& core, Warp& warp, const Op& op) {
  const traces::Access* const destination = op.accesses > 1 ? warp.access : nullptr;
  const traces::Access& access = warp.take_accesses(op);
  const traces::MemorySpace space = warp.block->patterns.of(access).space;

  if (space != traces::MemorySpace::kGlobal && space != traces::MemorySpace::kLocal) {
    return wait_for_shared(core, warp, op, load_store_.access_shared(warp, op, access, sm_.now));
  }
  warp.queued.hold();
  warp.for_sources(op, [](Token& token) { token.hold(); });
  warp.for_results(op, [](Token& token) { token.hold(); });
  PendingOp pending = begin(warp, op);
  if (op.writes_memory()) {
    warp.writes.hold();
    const bool coherent = op.strong || op.kind != OpClass::kStore || std::has_single_bit(warp.mask);
    if (coherent && !warp.block->launch().kernel->flags.empty()) pending.flags = &access;
  }
  load_store_.access_global(pending, access, destination, sm_.now);
  if (load_store_.global_queue_full(warp.sub_core)) core.hold_port(kGlobalPort, Cycles::never());
  sm_.expect_work_at(load_store_.next_cycle());
}

// The cache serves one address at a time, so lanes that differ take turns.
void DispatchUnit::load_constant(Warp& warp, const Op& op) {
  Cycles done = sm_.now + Cycles(op.latency);
  const auto read = [&](std::uint32_t address) {
    const Token line = fetch_.constant(warp, &op, address, sm_.now);
    if (line.pending()) {
      ++warp.block->outstanding;
      warp.for_results(op, [](Token& token) { token.hold(); });
    } else {
      done = greatest(done, line.ready() + Cycles(op.latency));
    }
  };
  unsigned turns = 0;
  if (op.accesses > 0) {
    const traces::Access& access = warp.take_accesses(op);
    const auto offsets = warp.block->start.trace.offsets_of(warp.block->patterns.of(access));
    for (const std::int64_t& offset : offsets) {
      if (std::find(offsets.data(), &offset, offset) != &offset) continue;
      read(static_cast<std::uint32_t>((access.base + Bytes(offset)).value()));
      ++turns;
    }
  } else if (op.constant != kNoConstant) {
    read(op.constant);
  }
  turns = std::max(turns, 1U);
  const Cycles start = constant_port_.reserve(sm_.now, spec_.sm.constant_interval * turns);
  done = greatest(done, start + spec_.sm.constant_replay_latency * (turns - 1) + Cycles(op.latency));
  warp.finish_at(op, start + spec_.sm.source_read_latency, {done, Stall::kShort});
}

// Does what the trace records beside the instruction.
void DispatchUnit::apply_events(SubCore& core, Warp& warp, const Op& op) {
  const auto signal = [&](const traces::MbarrierSignal& what) {
    if (op.kind == OpClass::kTensorCommit)
      return barriers_.signal_mbarrier(*warp.block, what, warp.block->products_done);
    if (op.kind != OpClass::kAsyncArrive) return barriers_.signal_mbarrier(*warp.block, what, warp.last_shared_access);
    warp.groups.signal_after(op.commits, what);
    send_due_signals(warp);
  };
  const auto copy = [&](const traces::BulkCopy& what) {
    // The warp waits only for a copy that reads its shared memory. The others signal an mbarrier.
    if (!what.writes_global()) ++warp.block->outstanding;
    bulk_copies_.start(what.writes_global() ? begin(warp, op) : PendingOp{&warp}, what, sm_.now);
    sm_.expect_work_at(bulk_copies_.next_cycle());
  };
  const auto sleep = [&](const traces::Sleep& what) {
    warp.earliest.delay_to({sm_.now + sm_.gpc.nominal.cycle_at(least(what.duration, kLongestSleep)), Stall::kSleep});
  };
  const auto multiply = [&](const traces::TensorProduct& what) { tensor_memory_.multiply(warp, op, what); };
  const auto check = [&](const traces::MbarrierWait& what) { barriers_.check_phase(warp, op, what); };
  const std::span<const traces::WarpEvent> events = warp.current_events();
  for (const traces::WarpEvent& event : events)
    std::visit(Overloaded{signal, check, copy, sleep, multiply, [](const auto&) {}}, event.what);
  if (op.port == kBulkPort && bulk_copies_.full()) core.hold_port(kBulkPort, Cycles::never());
  warp.relaxed = false;
  warp.events = warp.events.subspan(events.size());
  warp.next_event_position = warp.events.empty() ? Warp::kNoEvent : warp.events.front().position;
}

PendingOp DispatchUnit::begin(Warp& warp, const Op& op) {
  PendingOp pending{&warp, &op};
  ++warp.block->outstanding;
  if (op.joins != kNoQueue) {
    pending.group = warp.groups.open_group(op.joins);
    warp.groups[pending.group].hold();
  }
  return pending;
}

void DispatchUnit::leave_group(const PendingOp& pending, Token done) {
  pending.warp->groups[pending.group].release(done);
  send_due_signals(*pending.warp);
}

void DispatchUnit::send_due_signals(Warp& warp) {
  warp.groups.take_signals(
      [&](traces::MbarrierSignal what, Cycles when) { barriers_.signal_mbarrier(*warp.block, what, when); });
}

void DispatchUnit::left_queue(const PendingOp& pending, Cycles when) {
  Warp& warp = *pending.warp;
  SubCore& core = scheduler_.cores()[warp.sub_core];
  if (core.port_free(kGlobalPort) == Cycles::never() && !load_store_.global_queue_full(warp.sub_core)) {
    core.reopen_port(kGlobalPort, when);
  }
  // A poll that begins now meets a store in L2. An atomic may queue there for long, so it counts when it is done.
  if (pending.flags != nullptr && pending.op->kind == OpClass::kStore)
    barriers_.announce_flag_writes(*warp.block, *pending.flags);
  warp.queued.release({});
  warp.for_sources(*pending.op, [&](Token& token) {
    token.release({when + spec_.sm.source_read_latency, Stall::kShort});
  });
  if (pending.op->reads != 0 || warp.op == nullptr) scheduler_.wake(warp);
}

void DispatchUnit::completed(const PendingOp& pending, Cycles when) {
  Warp& warp = *pending.warp;
  if (pending.op == nullptr) return blocks_.end_request(*warp.block, when);
  const Op& op = *pending.op;
  const Token done(op.kind == OpClass::kAsyncCopy ? when + spec_.load_store.async_copy_latency : when, Stall::kLong);
  warp.for_results(op, [&](Token& token) { token.release(done); });
  if (pending.flags != nullptr && op.kind != OpClass::kStore)
    barriers_.announce_flag_writes(*warp.block, *pending.flags);
  if (op.writes_memory()) warp.writes.release({when, Stall::kFence});
  if (op.joins != kNoQueue) leave_group(pending, done);
  scheduler_.wake(warp);
  blocks_.end_request(*warp.block, when);
}

void DispatchUnit::copy_sent(const PendingOp& pending, Cycles when) {
  for (SubCore& core : scheduler_.cores()) {
    if (core.port_free(kBulkPort) == Cycles::never() && !bulk_copies_.full())
      core.reopen_port(kBulkPort, sm_.now + Cycles(1));
  }
  if (pending.op == nullptr || pending.op->joins == kNoQueue) return;
  leave_group(pending, {when, Stall::kLong});
  scheduler_.wake(*pending.warp);
}

void DispatchUnit::copy_done(const PendingOp& pending, const traces::BulkCopy& copy, Cycles when) {
  Block& block = *pending.warp->block;
  for (unsigned targets = copy.targets; targets != 0; targets &= targets - 1) {
    barriers_.signal_mbarrier(block, {copy.barrier, static_cast<std::uint8_t>(std::countr_zero(targets))}, when);
  }
  blocks_.end_request(block, when);
}

}  // namespace warpline::models
