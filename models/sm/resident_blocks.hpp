#pragma once

#include <memory>
#include <vector>

#include "models/sm/block.hpp"
#include "models/sm/gpc_shared.hpp"

namespace warpline::models {

/// The blocks on an SM. It counts the cycles for which each launch has one there, and tells the block scheduler when a
/// block gives back its resources and when its last request has ended.
class ResidentBlocks {
 public:
  explicit ResidentBlocks(SmContext& sm) : sm_(sm) {}

  Block& add(StartBlock start);
  /// Its last warp has exited.
  void exit(Block& block);
  /// One of its outstanding requests ends at `when`.
  void end_request(Block& block, Cycles when);
  /// The warp lets a programmatic dependent launch start, if there is one.
  void trigger_dependent(Block& block);
  void erase_finished();
  /// Whether the block's tensor memory fits beside that of the older ones. Going by age, clusters cannot deadlock.
  bool has_tensor_memory_for(const Block& block) const;

  /// Calls `move(block)` for each block that time-slicing takes off the SM.
  template <class Move>
  void switch_out(Move&& move) {
    std::bitset<kLaunchSlots> seen;
    for (const auto& block : blocks_) {
      if (block->live_warps == 0 || block->switched_out_at != Cycles::never()) continue;
      block->switched_out_at = sm_.now;
      if (!seen[block->launch().slot]) block->counters[Counter::kActiveCycles] += sm_.now.count();
      seen.set(block->launch().slot);
      move(*block);
    }
  }
  /// Calls `move(block, cycles away)` for each that it puts back.
  template <class Move>
  void switch_in(const SwitchIn& context, Move&& move) {
    std::bitset<kLaunchSlots> seen;
    for (const auto& block : blocks_) {
      if (block->switched_out_at == Cycles::never() || !context.launches[block->launch().slot]) continue;
      if (!seen[block->launch().slot]) block->counters[Counter::kActiveCycles] -= sm_.now.count();
      seen.set(block->launch().slot);
      move(*block, sm_.now - std::exchange(block->switched_out_at, Cycles::never()));
    }
  }

  /// Null once the block has finished.
  Block* find(BlockId id) const;
  const std::vector<std::unique_ptr<Block>>& all() const { return blocks_; }

 private:
  bool runs(const LaunchContext& launch) const;
  void report(Block& block, bool exited, Cycles when);
  void send(const BlockProgress& progress, Cycles when);

  SmContext& sm_;
  std::vector<std::unique_ptr<Block>> blocks_;
  bool has_finished_ = false;
};

}  // namespace warpline::models
