#include "models/sm/resident_blocks.hpp"

#include <algorithm>

#include "models/results/launch_profile.hpp"

namespace warpline::models {

Block& ResidentBlocks::add(StartBlock start) {
  Counters& counters = sm_.gpc.counters[start.launch->slot];
  ++counters[Counter::kBlocks];
  if (!runs(*start.launch)) counters[Counter::kActiveCycles] -= sm_.now.count();
  Block& block = *blocks_.emplace_back(std::make_unique<Block>(std::move(start), counters));
  if (LaunchProfile* const profile = block.launch().profile) block.profile = profile->table_of(sm_.gpc.first_sm);
  block.awaits_tensor_memory = block.tensor_columns > 0 && !has_tensor_memory_for(block);
  return block;
}

bool ResidentBlocks::has_tensor_memory_for(const Block& block) const {
  unsigned taken = 0;
  for (const auto& older : blocks_) {
    if (older.get() == &block) break;
    if (older->live_warps > 0 && older->switched_out_at == Cycles::never()) taken += older->tensor_columns;
  }
  return taken == 0 || taken + block.tensor_columns <= sm_.gpc.spec.sm.tensor_memory.columns;
}

bool ResidentBlocks::runs(const LaunchContext& launch) const {
  return std::ranges::any_of(blocks_,
                             [&](const auto& each) { return each->live_warps > 0 && &each->launch() == &launch; });
}

void ResidentBlocks::exit(Block& block) {
  if (!runs(block.launch())) block.counters[Counter::kActiveCycles] += sm_.now.count() + 1;
  report(block, true, sm_.now);
}

void ResidentBlocks::end_request(Block& block, Cycles when) {
  if (--block.outstanding == 0 && block.live_warps == 0) report(block, false, greatest(when, sm_.now));
}

// As the PTX manual has it, the first warp that triggers does so for its block.
void ResidentBlocks::trigger_dependent(Block& block) {
  if (block.launch().has_dependent && !std::exchange(block.triggered, true))
    send({.sm = sm_.id, .launch = block.launch().slot, .triggered = true}, sm_.now);
}

void ResidentBlocks::report(Block& block, bool exited, Cycles when) {
  BlockProgress progress{sm_.id, block.launch().slot, exited, block.outstanding == 0};
  if (progress.finished) {
    has_finished_ = true;
    for (const Warp& warp : block.warps) progress.warp_instructions += warp.executed;
  }
  send(progress, greatest(when, block.busy_until - Cycles(1)));
}

void ResidentBlocks::send(const BlockProgress& progress, Cycles when) {
  GpcShared& gpc = sm_.gpc;
  gpc.dispatch.send(gpc.topology.front_end(), {gpc.clock.time_of(when) + gpc.delays.dispatch_hop, progress});
}

void ResidentBlocks::erase_finished() {
  if (!std::exchange(has_finished_, false)) return;
  std::erase_if(blocks_, [](const auto& block) { return block->live_warps == 0 && block->outstanding == 0; });
}

Block* ResidentBlocks::find(BlockId id) const {
  const auto found = std::ranges::find(blocks_, id, [](const auto& block) { return block->start.id; });
  return found == blocks_.end() ? nullptr : found->get();
}

}  // namespace warpline::models
