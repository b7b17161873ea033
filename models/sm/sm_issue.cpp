#include "models/results/launch_profile.hpp"
#include "models/sm/sm.hpp"
#include "sim/extremes.hpp"

namespace warpline::models {
namespace {

using traces::MemorySpace;

// From a variable-latency instruction's start until its source registers may be written again (Huerta et al., 2025).
constexpr Cycles kSourceReadLatency{9};

Stall stall_at(Port port) {
  return port < kSharedPort ? Stall::kPipe : port == kSharedPort ? Stall::kSharedQueue : Stall::kGlobalQueue;
}

// Of the warp's next instruction, if its launch is profiled.
template <bool kProfiled>
InstructionProfile* profile_of(const Warp& warp) {
  const Block& block = *warp.block;
  if (!kProfiled || block.profile == nullptr) return nullptr;
  return block.profile + (warp.op - block.launch().program->ops.data());
}

}  // namespace

void Sm::issue_until(Cycles end) {
  if (!profiles_) run_cycles<false>(end);
  if (profiles_) run_cycles<true>(end);
}

template <bool kProfiled>
void Sm::run_cycles(Cycles end) {
  while (true) {
    Cycles next = next_unit_;
    for (const SubCore& core : cores_) next = least(next, core.next_cycle());
    if (next >= end) return;
    now_ = next;
    if (next_unit_ <= next) {
      run_units();
      // The first profiled block has just started, and its warps issue from the next cycle on.
      if (!kProfiled && profiles_) end = next + Cycles(1);
    }
    for (SubCore& core : cores_) {
      if (core.next_cycle() > next) continue;
      if (Warp* warp = core.pick(next)) issue<kProfiled>(core, *warp);
    }
  }
}

template <bool kProfiled>
[[gnu::always_inline]] inline void Sm::issue(SubCore& core, Warp& warp) {
  const Op& op = *warp.op;
  const Cycles now = now_;
  Counters& counters = *warp.counters;

  // Since it became ready, the warp waited first for its port and then for its turn.
  const Cycles port_open = least(greatest(core.port_free(op.port), warp.ready_at), now);
  counters[counter_of(stall_at(op.port))] += (port_open - warp.ready_at).count();
  counters[Counter::kStallNotSelected] += (now - port_open).count();
  if (InstructionProfile* const profile = profile_of<kProfiled>(warp)) {
    ++profile->issues;
    profile->lanes += std::popcount(warp.mask);
    (*profile)[stall_at(op.port)] += (port_open - warp.ready_at).count();
    (*profile)[Stall::kNotSelected] += (now - port_open).count();
  }
  warp.waiting_since = now + Cycles(1);
  warp.earliest = Token(now + Cycles(op.stall), Stall::kWait);

  if (op.arithmetic) [[likely]] {
    if (op.interval > 1) core.hold_port(op.port, now + Cycles(op.interval));
    counters[busy_counter_of(op.port)] += op.interval;
    if (op.lowers_clock) gpc_.governor.add_load(Cycles(op.interval));
    counters[Counter::kRegisterBankCycles] += core.read_operands(op, now).count();
    const Token result(now + Cycles(op.latency), op.result_stall);
    warp.for_results(op, [&](Token& token) { token.delay_to(result); });
    warp.for_sources(op, [&](Token& token) { token.delay_to({now + kSourceReadLatency, Stall::kShort}); });
  } else {
    execute(core, warp, op);
  }
  if (warp.executed == warp.next_event_position) [[unlikely]] {
    apply_events(core, warp, op);
  }

  ++warp.executed;
  bool jumped = false;
  if (++warp.op == warp.run_end) {
    jumped = enter_next_run(warp);
    if (jumped) {
      const Cycles delay = op.kind == OpClass::kBranch ? Cycles(op.latency) : spec_.sm.divergence_latency;
      warp.earliest.delay_to({now + delay, Stall::kBranch});
      core.hold_port(port_of(Pipe::kBranch), now + spec_.sm.jump_interval);
    }
  }
  if (warp.op != nullptr && warp.op->code_line != warp.code_line) fetch(warp, jumped);
  prepare<kProfiled>(core, warp);
}

// Returns whether the run begins elsewhere than at the next instruction.
bool Sm::enter_next_run(Warp& warp) {
  if (warp.runs.empty()) {
    warp.op = nullptr;
    return false;
  }
  const traces::PathRun& run = warp.runs.front();
  warp.runs = warp.runs.subspan(1);
  const Op* const first = warp.block->launch().program->ops.data() + run.first;
  const bool jumped = first != warp.op;
  warp.op = first;
  warp.run_end = first + run.count;
  warp.mask = run.mask;
  (*warp.counters)[Counter::kThreadInstructions] += std::int64_t{run.count} * std::popcount(run.mask);
  return jumped;
}

void Sm::fetch(Warp& warp, bool jumped) { warp.earliest.include(fetch_.instruction(warp, jumped, now_)); }

// Finds when the warp's next instruction can issue. If that is not known yet, whatever it waits for will wake it.
template <bool kProfiled>
[[gnu::always_inline]] inline void Sm::prepare(SubCore& core, Warp& warp) {
  const Op* const op = warp.op;
  if (op == nullptr) [[unlikely]] {
    warp.blocked = warp.queued.pending() || warp.earliest.pending();
    if (!warp.blocked) exit_warp(warp);
    return;
  }
  Token ready = warp.earliest;
  for (unsigned i = 0; i < op->waits; ++i) ready = later(ready, warp.tokens[op->tokens[i]]);
  if (op->gated || warp.executed == warp.next_event_position) ready = later(ready, gate(warp));
  warp.blocked = ready.pending();
  if (warp.blocked) return;

  const Cycles ready_at = greatest(ready.ready(), now_ + Cycles(1));
  const Cycles waited = ready_at - warp.waiting_since;
  warp.ready_at = ready_at;
  (*warp.counters)[counter_of(ready.stall())] += waited.count();
  if (InstructionProfile* const profile = profile_of<kProfiled>(warp)) (*profile)[ready.stall()] += waited.count();
  core.schedule(warp, now_);
}

void Sm::wake(Warp& warp) {
  if (warp.blocked) prepare<true>(cores_[warp.sub_core], warp);
}

void Sm::execute(SubCore& core, Warp& warp, const Op& op) {
  Counters& counters = *warp.counters;
  counters[Counter::kUnknownInstructions] += op.unknown ? 1 : 0;
  counters[Counter::kSubstitutedInstructions] += op.substituted ? 1 : 0;
  const Token in_fixed_time(now_ + Cycles(op.latency), op.result_stall);

  if (warp.mask == 0) {
    // It does nothing, but a counter that it signals still counts it.
    if (op.joins != kNoQueue && op.commits == op.joins && op.joins != kMatrixQueue)
      warp.groups.commit(op.commits, now_);
    return;
  }
  if (op.kind == OpClass::kConstantLoad) {
    load_constant(warp, op);
  } else if (op.accesses > 0) {
    access_memory(core, warp, op);
  } else if (op.kind == OpClass::kShuffle || op.kind == OpClass::kCollective) {
    const LoadStoreUnit::Slot slot = load_store_.shuffle(warp, op, now_);
    core.hold_port(kSharedPort, load_store_.shared_room_at(warp.sub_core));
    finish_at(warp, op, slot.start, {slot.done, Stall::kShort});
  } else if (op.kind == OpClass::kSpecialRegister) {
    const Cycles start = core.special_registers().reserve(now_, spec_.sm.special_register_interval);
    finish_at(warp, op, start, {start + Cycles(op.latency), op.result_stall});
  } else if (op.kind == OpClass::kWarpgroupMma) {
    // One may queue behind the one that is running.
    const Cycles start = core.tensor_core().reserve(now_, Cycles(op.interval));
    core.hold_port(op.port, start);
    counters[Counter::kTensorCycles] += op.interval;
    gpc_.governor.add_load(Cycles(op.interval));
    finish_at(warp, op, start, {start + Cycles(op.latency), Stall::kTensor});
  } else {
    if (op.port < kSharedPort) {
      core.hold_port(op.port, now_ + Cycles(op.interval));
      counters[busy_counter_of(op.port)] += op.interval;
    }
    if (op.kind != OpClass::kBulkCopy) finish_at(warp, op, now_, in_fixed_time);
  }

  switch (op.kind) {
    case OpClass::kBarrier:
    case OpClass::kBarrierArrive: arrive_at_barrier(warp, op); break;
    case OpClass::kWarpgroupBarrier:
    case OpClass::kWarpgroupWait:
      warp.earliest.hold();
      warp.at_warpgroup_barrier = true;
      release_warpgroup_if_complete(warp);
      break;
    case OpClass::kClusterArrive:
      ++warp.cluster_phase;
      warp.block->uses_cluster_barrier = true;
      signal_cluster_if_complete(*warp.block);
      break;
    case OpClass::kFence: {
      // A fence follows the warp's writes to L2, so after waiting for them only its way back is left.
      const bool followed_writes = warp.writes.ready() + Cycles(1) >= warp.ready_at;
      const Cycles latency = op.strong ? spec_.sm.fence_latency / (followed_writes ? 2 : 1) : kSourceReadLatency;
      warp.earliest.delay_to({now_ + latency, Stall::kFence});
      break;
    }
    case OpClass::kGridTrigger:
      if (warp.block->launch().has_dependent) trigger_dependent(warp);
      break;
    case OpClass::kInvalidateL1: load_store_.l1().invalidate(); break;
    case OpClass::kBulkCopy: warp.for_sources(op, [&](Token& token) { token.delay_to(in_fixed_time); }); break;
    default: break;
  }
  if (op.commits != kNoQueue) warp.groups.commit(op.commits, now_);
}

void Sm::finish_at(Warp& warp, const Op& op, Cycles sources_read, Token result) {
  warp.for_sources(op, [&](Token& token) { token.delay_to({sources_read + kSourceReadLatency, Stall::kShort}); });
  warp.for_results(op, [&](Token& token) { token.delay_to(result); });
  if (op.joins != kNoQueue) warp.groups[warp.groups.open_group(op.joins)].delay_to(result);
}

void Sm::access_memory(SubCore& core, Warp& warp, const Op& op) {
  const traces::Access* const destination = op.accesses > 1 ? warp.access : nullptr;
  warp.access += op.accesses;
  prefetch_line(warp.access + 6);
  const traces::Access& access = warp.access[-1];
  const MemorySpace space = warp.block->patterns.of(access).space;

  if (space != MemorySpace::kGlobal && space != MemorySpace::kLocal) {
    const LoadStoreUnit::Slot slot = load_store_.access_shared(warp, op, access, now_);
    core.hold_port(kSharedPort, load_store_.shared_room_at(warp.sub_core));
    warp.last_shared_access = slot.start;
    finish_at(warp, op, slot.start, {slot.done, Stall::kShort});
    return;
  }
  warp.queued.hold();
  warp.for_sources(op, [](Token& token) { token.hold(); });
  warp.for_results(op, [](Token& token) { token.hold(); });
  Flight flight = take_off(warp, op);
  if (op.writes_memory()) {
    warp.writes.hold();
    const bool coherent = op.strong || op.kind != OpClass::kStore;
    if (coherent && !warp.block->launch().kernel->flags.empty()) flight.flags = &access;
  }
  load_store_.access_global(flight, access, destination, now_);
  if (load_store_.global_queue_full(warp.sub_core)) core.hold_port(kGlobalPort, Cycles::never());
  next_unit_ = least(next_unit_, load_store_.next_cycle());
}

Flight Sm::take_off(Warp& warp, const Op& op) {
  Flight flight{&warp, &op};
  ++warp.block->flights;
  if (op.joins != kNoQueue) {
    flight.group = warp.groups.open_group(op.joins);
    warp.groups[flight.group].hold();
  }
  return flight;
}

void Sm::departed(const Flight& flight, Cycles when) {
  Warp& warp = *flight.warp;
  SubCore& core = cores_[warp.sub_core];
  if (core.port_free(kGlobalPort) == Cycles::never() && !load_store_.global_queue_full(warp.sub_core)) {
    core.reopen_port(kGlobalPort, when);
  }
  warp.queued.release({});
  warp.for_sources(*flight.op, [&](Token& token) { token.release({when + kSourceReadLatency, Stall::kShort}); });
  if (flight.op->reads != 0 || warp.op == nullptr) wake(warp);
}

void Sm::landed(const Flight& flight, Cycles when) {
  Warp& warp = *flight.warp;
  const Op& op = *flight.op;
  const Token done(op.kind == OpClass::kAsyncCopy ? when + spec_.load_store.async_copy_latency : when, Stall::kLong);
  warp.for_results(op, [&](Token& token) { token.release(done); });
  if (flight.flags != nullptr) announce_flag_writes(*warp.block, *flight.flags);
  if (op.writes_memory()) warp.writes.release({when, Stall::kFence});
  if (op.joins != kNoQueue) leave_group(flight, done);
  wake(warp);
  end_flight(*warp.block, when);
}

// The cache serves one address at a time, so lanes that differ take turns.
void Sm::load_constant(Warp& warp, const Op& op) {
  Cycles done = now_ + Cycles(op.latency);
  const auto read = [&](std::uint32_t address) {
    const Token line = fetch_.constant(warp, &op, address, now_);
    if (line.pending()) {
      ++warp.block->flights;
      warp.for_results(op, [](Token& token) { token.hold(); });
    } else {
      done = greatest(done, line.ready() + Cycles(op.latency));
    }
  };
  unsigned turns = 1;
  if (op.accesses > 0) {
    warp.access += op.accesses;
    const traces::Access& access = warp.access[-1];
    const auto offsets = warp.block->start.trace.offsets_of(warp.block->patterns.of(access));
    turns = 0;
    for (const std::int64_t& offset : offsets) {
      if (std::find(offsets.data(), &offset, offset) != &offset) continue;
      read(static_cast<std::uint32_t>((access.base + Bytes(offset)).value()));
      ++turns;
    }
  } else if (op.constant != kNoConstant) {
    read(op.constant);
  }
  const Cycles duration = spec_.sm.constant_interval * std::max(turns, 1U);
  const Cycles start = constant_port_.reserve(now_, duration);
  done = std::max(done, start + spec_.sm.constant_replay_latency * (std::max(turns, 1U) - 1) + Cycles(op.latency));
  finish_at(warp, op, start, {done, Stall::kShort});
}

}  // namespace warpline::models
