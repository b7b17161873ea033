#pragma once

#include <string_view>

#include "models/machine/machine_spec.hpp"
#include "traces/model/kernel.hpp"

namespace warpline::models {

/// What one block takes of an SM, after rounding to the units that the hardware allocates in.
struct BlockNeeds {
  unsigned warps = 0;
  unsigned registers = 0;
  Bytes shared;
};

struct Occupancy {
  BlockNeeds needs;
  unsigned blocks_per_sm = 0;
  std::string_view limit;  ///< What sets `blocks_per_sm`.
  Bytes carveout;          ///< The part of L1 that becomes shared memory.
};

/// What the blocks on one SM have taken of it.
struct SmUse {
  unsigned blocks = 0;
  unsigned warps = 0;
  unsigned registers = 0;
  Bytes shared;
  Bytes carveout;  ///< Changes only while the SM is empty.

  /// How many more blocks of a kernel fit.
  std::uint16_t room_for(const Occupancy& occupancy, const SmSpec& sm) const;
  void add(const Occupancy& occupancy, unsigned count);
  void remove(const BlockNeeds& needs, unsigned count);
  bool operator==(const SmUse&) const = default;
};

/// NCCL's blocks leave too few registers for any other.
inline Occupancy whole_sm(const SmSpec& sm) { return {{sm.max_warps, sm.max_warps}, 1}; }

/// How many warps of so many registers each an SM holds. They all come from a warp's own sub-core.
inline unsigned warps_by_registers(unsigned per_warp, const SmSpec& sm) {
  return sm.registers / sm.sub_cores / per_warp * sm.sub_cores;
}

/// Throws InputError, naming the key to raise, when not even one block fits.
Occupancy occupancy_of(const traces::Kernel& kernel, const MachineSpec& spec);

}  // namespace warpline::models
