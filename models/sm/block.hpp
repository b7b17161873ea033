#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "models/packets/dispatch.hpp"
#include "models/sm/access_patterns.hpp"
#include "models/sm/warp.hpp"

namespace warpline::models {

struct InstructionProfile;

/// A block from its start until its last request is answered.
struct Block {
  static constexpr unsigned kNamedBarriers = 16;

  struct Barrier {
    unsigned arrived = 0;
    unsigned expected = 0;  ///< Zero means every warp that has not exited.
    Cycles last_arrival;
    std::vector<Warp*> waiting;
  };
  struct Mbarrier {
    std::uint32_t address = 0;
    std::uint32_t signals = 0;
  };
  /// A check of an mbarrier's phase that has been issued, and whose result comes with the signal.
  struct PhaseCheck {
    Warp* warp = nullptr;
    const Op* op = nullptr;
    traces::MbarrierWait awaited;
  };

  Block(StartBlock what, Counters& launch_counters);

  const LaunchContext& launch() const { return context; }
  /// The named barrier that the warp waits at, if any.
  const Barrier* barrier_of(const Warp& warp) const;
  std::uint32_t& signals_of(std::uint32_t mbarrier);

  StartBlock start;
  // What most memory instructions use shares one of the host's lines.
  alignas(kHostLine) AccessPatterns patterns;
  const LaunchContext& context;
  Counters& counters;
  InstructionProfile* profile = nullptr;  ///< One for each instruction, if the launch is profiled.
  Cycles busy_until;  ///< It keeps its SM until the units have done the work that no warp waits for.
  unsigned live_warps = 0;
  unsigned outstanding = 0;  ///< Its accesses, copies and fetches that have not ended.

  std::vector<Token> tokens;
  std::vector<Warp> warps;
  bool triggered = false;
  Cycles switched_out_at = Cycles::never();  ///< Never, while it is on its SM.
  std::array<Barrier, kNamedBarriers> barriers;
  std::vector<Mbarrier> mbarriers;
  std::vector<PhaseCheck> phase_checks;
  bool uses_cluster_barrier = false;
  std::uint32_t announced_phase = 0;          ///< The last one that all of its warps have arrived at.
  std::vector<std::uint32_t> cluster_phases;  ///< How often each rank has arrived.
  unsigned tensor_columns = 0;                ///< The most of tensor memory that it holds at once.
  bool awaits_tensor_memory = false;
  Cycles products_done;  ///< When the tcgen05 work that it has queued ends.
};

}  // namespace warpline::models
