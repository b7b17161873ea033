#include "models/sm/warp_scheduler.hpp"

#include <algorithm>

namespace warpline::models {

WarpScheduler::WarpScheduler(SmContext& sm, const Policies& policies, FetchUnit& fetch, BarrierUnit& barriers,
                             ResidentBlocks& blocks)
    : sm_(sm), spec_(sm.gpc.spec.sm), fetch_(fetch), barriers_(barriers), blocks_(blocks) {
  const MachineSpec& spec = sm.gpc.spec;
  for (unsigned i = 0; i < spec_.sub_cores; ++i) cores_.emplace_back(spec, policies);
}

void WarpScheduler::launch(Block& block) {
  if (block.warps.empty()) exit(block);
  for (Warp& warp : block.warps) {
    // Warps go round the sub-cores, passing over any that already holds more than another.
    const unsigned fewest = std::ranges::min_element(cores_, {}, &SubCore::resident)->resident();
    while (cores_[next_core_ % cores_.size()].resident() > fewest) ++next_core_;
    warp.sub_core = static_cast<std::uint8_t>(next_core_++ % cores_.size());
    cores_[warp.sub_core].admit(warp);

    warp.started = warp.waiting_since = launcher_.reserve(sm_.now, sm_.gpc.spec.launch.warp_interval) + Cycles(1);
    warp.earliest = Token(warp.started, Stall::kWait);
    enter_next_run(warp);
    warp.earliest.include(fetch_.instruction(warp, true, sm_.now));
    warp.blocked = true;
    wake(warp);
  }
}

void WarpScheduler::suspend(Block& block) {
  for (Warp& warp : block.warps) {
    if (warp.exited) continue;
    cores_[warp.sub_core].evict(warp);
    if (!std::exchange(warp.blocked, true)) warp.waiting_since = warp.ready_at;
    warp.earliest.hold();
  }
}

void WarpScheduler::resume(Block& block, Cycles away) {
  for (Warp& warp : block.warps) {
    if (warp.exited) continue;
    cores_[warp.sub_core].admit(warp);
    warp.started += away;
    warp.waiting_since += away;
    warp.earliest.release({warp.waiting_since, Stall::kWait});
  }
}

void WarpScheduler::wake(Warp& warp) {
  if (warp.blocked) schedule<true>(cores_[warp.sub_core], warp, sm_.now);
}

// Returns whether the run begins elsewhere than at the next instruction.
bool WarpScheduler::enter_next_run(Warp& warp) {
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
  (*warp.counters)[Counter::kWarpInstructions] += run.count;
  (*warp.counters)[Counter::kThreadInstructions] += std::int64_t{run.count} * std::popcount(run.mask);
  return jumped;
}

// What the next instruction waits for beside its tokens. Asking again is harmless.
Token WarpScheduler::gate(Warp& warp) {
  const Op& op = *warp.op;
  if (op.constant != kNoConstant && op.kind != OpClass::kConstantLoad) {
    const auto line = static_cast<std::uint32_t>(op.constant / FetchUnit::kConstantLineSize.count());
    if (std::exchange(warp.constant_line, line) != line)
      warp.earliest.include(fetch_.constant(warp, nullptr, op.constant, sm_.now));
  }
  Token ready = warp.earliest;
  for (unsigned queues = op.awaited_queues; queues != 0; queues &= queues - 1) {
    ready = later(ready, warp.groups.done_except(static_cast<GroupQueue>(std::countr_zero(queues)), 0));
  }
  if (warp.mask == 0) return ready;

  if (op.counted_queue != kNoQueue) ready = later(ready, warp.groups.done_except(op.counted_queue, op.allowed_groups));
  if (op.kind == OpClass::kFence && op.strong) ready = later(ready, warp.writes);
  return later(ready, barriers_.condition_of(warp));
}

void WarpScheduler::exit_when_drained(Warp& warp) {
  warp.blocked = warp.queued.pending() || warp.earliest.pending();
  if (warp.blocked) return;
  Block& block = *warp.block;
  cores_[warp.sub_core].remove(warp);
  block.busy_until = greatest(block.busy_until, cores_[warp.sub_core].pipes_free());
  warp.exited = true;
  block.counters[Counter::kWarpCycles] += (sm_.now + Cycles(1) - warp.started).count();
  --block.live_warps == 0 ? exit(block) : barriers_.warp_exited(warp);
}

void WarpScheduler::exit(Block& block) {
  if (!block.start.cluster.empty()) barriers_.announce_cluster_phase(block);
  blocks_.trigger_dependent(block);
  blocks_.exit(block);
  if (block.tensor_columns == 0) return;
  for (const auto& other : blocks_.all()) {
    if (!other->awaits_tensor_memory || !blocks_.has_tensor_memory_for(*other)) continue;
    other->awaits_tensor_memory = false;
    barriers_.wake_all(*other);
  }
}

}  // namespace warpline::models
