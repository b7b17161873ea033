#pragma once

#include <string>

#include "models/sm/block.hpp"
#include "models/sm/gpc_shared.hpp"

namespace warpline::models {

/// All that makes a warp wait for other warps: named barriers, warpgroups, the cluster barrier, mbarriers, and flags in
/// global memory.
class BarrierUnit {
 public:
  BarrierUnit(SmContext& sm, WarpWaker& waker) : sm_(sm), waker_(waker) {}

  /// BAR.SYNC or BAR.ARV.
  void arrive(Warp& warp, const Op& op);
  void arrive_in_warpgroup(Warp& warp);
  void arrive_in_cluster(Warp& warp);
  /// The rest of its block no longer waits for it.
  void warp_exited(const Warp& warp);
  /// Tells the cluster of each phase that all of the block's warps have arrived at.
  void announce_cluster_phase(Block& block);

  /// Holds back the result of a check that has just issued, until the mbarrier has had its signals.
  void check_phase(Warp& warp, const Op& op, traces::MbarrierWait awaited);
  void signal_mbarrier(const Block& from, traces::MbarrierSignal what, Cycles when);
  /// A write has been acknowledged, and may be one that other blocks poll for.
  void announce_flag_writes(const Block& block, const traces::Access& access);
  void receive(Block& block, const SmEvent::Signal& signal);
  void receive(Block& block, const SmEvent::ClusterArrival& arrival);
  void wake_all(Block& block);

  /// When the cluster phases, mbarriers and flags that the warp's next instruction waits for are there. Asking again is
  /// harmless.
  Token condition_of(const Warp& warp);

  /// Gives up the warp's wait for a flag, and returns whether it had one.
  static bool relax_flag_wait(Warp& warp);
  /// What a blocked warp waits for.
  static std::string describe_wait(const Warp& warp);

 private:
  void release_if_complete(const Block& block, Block::Barrier& barrier);
  void release_warpgroup_if_complete(const Warp& member);

  SmContext& sm_;
  WarpWaker& waker_;
};

}  // namespace warpline::models
