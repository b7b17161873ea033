#include "models/sm/load_store_unit.hpp"

#include <cmath>

#include "sim/extremes.hpp"

namespace warpline::models {
namespace {

using traces::MemorySpace;

constexpr unsigned kFramesPerSm = 256;

constexpr unsigned divide_up(unsigned count, unsigned by) { return (count + by - 1) / by; }

Operation operation_of(const Op& op) {
  switch (op.kind) {
    case OpClass::kStore: return Operation::kWrite;
    case OpClass::kAtomic: return Operation::kAtomic;
    case OpClass::kReduce: return Operation::kReduce;
    default: return Operation::kRead;
  }
}

SharedAccess shared_kind_of(const Op& op) {
  if (op.matrix_rows) return SharedAccess::kMatrix;
  if (op.counting) return SharedAccess::kStore;
  switch (operation_of(op)) {
    case Operation::kRead: return SharedAccess::kLoad;
    case Operation::kWrite: return SharedAccess::kStore;
    default: return SharedAccess::kAtomic;
  }
}

Counter sector_counter_of(Operation operation, bool local) {
  if (operation == Operation::kRead) return local ? Counter::kLocalLoadSectors : Counter::kLoadSectors;
  if (operation == Operation::kWrite) return local ? Counter::kLocalStoreSectors : Counter::kStoreSectors;
  return Counter::kAtomicSectors;
}

// One pass through L1 serves a few lines, if they need different banks.
unsigned l1_wavefronts(const LineAccesses& lines, unsigned lines_per_cycle) {
  unsigned wavefronts = 1;
  unsigned in_pass = 0;
  WordMask banks = 0;
  for (const LineAccess& line : lines) {
    if (in_pass == lines_per_cycle || (banks & line.words) != 0) {
      ++wavefronts;
      in_pass = 0;
      banks = 0;
    }
    ++in_pass;
    banks |= line.words;
  }
  return wavefronts;
}

unsigned bytes_of(const traces::LanePattern& pattern) { return std::popcount(pattern.lanes) * pattern.width; }

}  // namespace

LoadStoreUnit::LoadStoreUnit(const MachineSpec& spec, const Policies& policies, SmPort& port, LaunchCounters& launches,
                             LoadStoreListener& listener)
    : spec_(spec),
      listener_(listener),
      port_(port),
      local_frames_(region_base(DriverRegion::kLocal) + kLocalChunkSize * port.sm() * kFramesPerSm),
      cluster_latency_(Clock(spec.sm.clock).cycle_at(spec.gpc.cluster_latency)),
      queues_(spec.sm.sub_cores),
      l1_(spec, policies, port, launches) {
  for (SubCoreQueues& queues : queues_) {
    for (unsigned i = 0; i < spec.load_store.queue; ++i) queues.shared_starts.push({});
  }
}

void LoadStoreUnit::stream_operands(const Op& op, Cycles start) {
  constexpr double kLeastLeft = 0.25;  // As in wgmma/*/beside_loads.
  operands_until_ = greatest(operands_until_, start + Cycles(op.interval));
  left_by_operands_ = std::max(kLeastLeft, 1 - static_cast<double>(op.operand_cycles) / op.interval);
}

// `latency` is that of a one-cycle access to an idle unit.
LoadStoreUnit::Slot LoadStoreUnit::use_data_array(const Warp& warp, Cycles cycles, Cycles latency, Cycles now) {
  (*warp.counters)[Counter::kL1DataCycles] += cycles.count();
  const Cycles addressed = queues_[warp.sub_core].address_stage.reserve(now, spec_.load_store.issue_interval);
  Cycles held = cycles;
  if (const Cycles shared = operands_until_ - greatest(now, data_array_.free_at()); shared > Cycles(0)) [[unlikely]] {
    const double beside =
        std::min(static_cast<double>(shared.count()), static_cast<double>(cycles.count()) / left_by_operands_);
    held += Cycles(std::llround(beside * (1 - left_by_operands_)));
  }
  const Cycles start = greatest(addressed, data_array_.reserve(now, held));
  warp.block->busy_until = greatest(warp.block->busy_until, start + cycles);
  return {start, start + spec_.load_store.wavefront_latency * (cycles.count() - 1) + latency};
}

LoadStoreUnit::Slot LoadStoreUnit::queue_shared(const Warp& warp, Cycles cycles, Cycles latency, Cycles now) {
  const Slot slot = use_data_array(warp, cycles, latency, now);
  Fifo<Cycles>& starts = queues_[warp.sub_core].shared_starts;
  starts.pop();
  starts.push(slot.start);
  return slot;
}

Cycles LoadStoreUnit::shuffle(const Warp& warp, const Op& op, Cycles now) {
  const Cycles interval = spec_.load_store.shuffle_interval * (op.kind == OpClass::kCollective ? 2 : 1);
  return queue_shared(warp, interval, {}, now).start;
}

LoadStoreUnit::Slot LoadStoreUnit::access_shared(const Warp& warp, const Op& op, const traces::Access& access,
                                                 Cycles now) {
  Block& block = *warp.block;
  const SharedAccess kind = shared_kind_of(op);
  const SharedCost cost = block.patterns.shared_cost(access, kind, spec_.shared.banks);
  ++block.counters[Counter::kSharedInstructions];
  block.counters[Counter::kSharedWavefronts] += cost.wavefronts;
  block.counters[Counter::kSharedConflicts] += cost.wavefronts - cost.ideal;

  const Cycles each = kind == SharedAccess::kAtomic ? spec_.shared.atomic_interval : Cycles(1);
  const Cycles cycles = each * std::max<unsigned>(cost.wavefronts, 1);
  const traces::LanePattern& pattern = block.patterns.of(access);
  if (pattern.space != MemorySpace::kClusterShared || (access.base.value() >> 24 & 0xff) == block.start.rank) {
    return queue_shared(warp, cycles, spec_.shared.latency, now);
  }
  const Cycles on_wire(divide_up(bytes_of(pattern), static_cast<unsigned>(spec_.gpc.cluster_bytes_per_cycle.count())));
  const Cycles leaves = cluster_port_.reserve(now, on_wire);
  const Slot slot = use_data_array(warp, cycles, cluster_latency_, now);
  block.busy_until = greatest(block.busy_until, leaves + on_wire);
  Fifo<Cycles>& starts = queues_[warp.sub_core].shared_starts;
  starts.pop();
  starts.push(greatest(leaves, slot.start));
  return {greatest(leaves, slot.start), greatest(leaves + cluster_latency_, slot.done)};
}

void LoadStoreUnit::access_global(const PendingOp& pending, const traces::Access& access,
                                  const traces::Access* destination, Cycles now) {
  const Warp& warp = *pending.warp;
  Block& block = *warp.block;
  const traces::LanePattern& pattern = block.patterns.of(access);
  const Operation operation = operation_of(*pending.op);
  const bool local = pattern.space == MemorySpace::kLocal;

  LineAccesses lines;
  if (local) {
    block.patterns.local_lines(access, local_frames_ + kLocalChunkSize * warp.place(), lines);
  } else {
    const bool atomic = operation == Operation::kAtomic || operation == Operation::kReduce;
    block.patterns.global_lines(access, block.launch(), atomic, lines);
  }
  unsigned sectors = 0;
  for (const LineAccess& line : lines) sectors += sector_count(sectors_touched(line.words));
  block.counters[sector_counter_of(operation, local)] += sectors;
  if (destination != nullptr && pending.op->skips_l1 && !local)
    block.patterns.pieces_to_copy(access, *destination, block.launch(), lines);
  for (const LineAccess& line : lines)
    lines_.push({line.line, line.words, line.passes, pending.op->floating ? line.depth : std::uint8_t{0}});

  const auto line_count = static_cast<unsigned>(lines.size());
  unsigned data_cycles =
      std::max(l1_wavefronts(lines, spec_.l1.lines_per_cycle), divide_up(bytes_of(pattern), kLineSize.count()));
  if (destination != nullptr) {
    // A cp.async writes what it has read line by line. If it bypasses L1, its data takes the way of a bulk copy's.
    const auto writes = [&] {
      return block.patterns.shared_cost(*destination, SharedAccess::kStore, spec_.shared.banks).wavefronts;
    };
    data_cycles = pending.op->skips_l1 ? 1 : std::max<unsigned>(writes(), 1) + std::max(line_count, 1U) - 1;
  }
  const Slot slot = use_data_array(warp, Cycles(data_cycles), spec_.l1.hit_latency, now);
  const L1Cache::Request request{
      .requester = accesses_.add({pending, slot.done}),
      .operation = operation,
      .launch = block.launch().slot,
      .uncached = pending.op->skips_l1,
      .origin = {.pc = pending.op->pc,
                 .sm = port_.sm(),
                 .warp = warp.place(),
                 .retention = pending.op->evict_first ? traces::Retention::kEvictFirst : pattern.retention}};
  const Cycles arrives = slot.start + Cycles(1);
  if (queued_.empty()) next_ = greatest(arrives, tags_free_);
  queued_.push({arrives, request, static_cast<std::uint16_t>(line_count),
                block.launch().persistence && request.origin.retention == traces::Retention::kUnchanged});
  ++queues_[warp.sub_core].global;
}

void LoadStoreUnit::step(Cycles now) {
  if (next_ <= now) serve_queue(now);
  if (write_buffer_drains_at() <= now) l1_.drain_write_buffer(now);
}

void LoadStoreUnit::serve_queue(Cycles now) {
  Queued& head = queued_.front();
  if (!look_up_lines(head, now)) return;

  const L1Cache::Requester id = head.request.requester;
  tags_free_ = greatest(tags_free_, now + Cycles(1));
  queued_.pop();
  next_ = queued_.empty() ? Cycles::never() : greatest(queued_.front().time, tags_free_);

  const PendingOp pending = accesses_[id].pending;
  --queues_[pending.warp->sub_core].global;
  listener_.left_queue(pending, tags_free_);
  finish_part(id, tags_free_ + spec_.l1.hit_latency - Cycles(2));
}

// Returns false when the access has to wait with some lines left.
bool LoadStoreUnit::look_up_lines(Queued& head, Cycles now) {
  Warp& warp = *accesses_[head.request.requester].pending.warp;
  Counters& counters = *warp.counters;
  unsigned in_cycle = 0;
  for (Cycles at = now; head.lines > 0; --head.lines, lines_.pop()) {
    if (port_.room_at() > at) {
      next_ = port_.room_at();
      return false;
    }
    head.request.line = lines_.front().line;
    head.request.words = lines_.front().words;
    head.request.passes = lines_.front().passes;
    head.request.origin.float_depth = lines_.front().depth;
    if (head.follows_window)
      head.request.origin.retention = warp.block->launch().retention_in_window(head.request.line);
    const L1Cache::Outcome outcome = l1_.access(head.request, at, counters);
    if (outcome == L1Cache::Outcome::kNoCredit) {
      out_of_credits_ = true;
      next_ = Cycles::never();
      return false;
    }
    if (outcome == L1Cache::Outcome::kAnsweredLater) ++accesses_[head.request.requester].parts;
    if (l1_.wants_prefetches()) [[unlikely]] {
      prefetch(warp, head.request, at);
    }
    tags_free_ = at + Cycles(1);
    if (++in_cycle == spec_.l1.lines_per_cycle) {
      in_cycle = 0;
      at += Cycles(1);
    }
  }
  return true;
}

// No warp waits for a prefetch, but its block does, so that no request outlives its launch.
void LoadStoreUnit::prefetch(Warp& warp, L1Cache::Request read, Cycles now) {
  ++warp.block->outstanding;
  read.requester = accesses_.add({{&warp}});
  accesses_[read.requester].parts += l1_.send_prefetches(read, now, *warp.counters);
  finish_part(read.requester, now);
}

void LoadStoreUnit::answer(const Answer& answer, Cycles now) {
  const Cycles done = answer.has_data() ? now + spec_.l1.hit_latency - Cycles(1) : now;
  l1_.answer(answer, [&](L1Cache::Requester id) { finish_part(id, done); });
  if (std::exchange(out_of_credits_, false)) next_ = greatest(now, tags_free_);
  if (write_buffer_drains_at() <= now) l1_.drain_write_buffer(now);
}

void LoadStoreUnit::finish_part(L1Cache::Requester id, Cycles done) {
  GlobalAccess& access = accesses_[id];
  access.done = greatest(access.done, done);
  if (--access.parts > 0) return;
  accesses_.remove(id);
  listener_.completed(access.pending, access.done);
}

}  // namespace warpline::models
