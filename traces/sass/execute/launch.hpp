#pragma once

#include "traces/sass/execute/registers.hpp"
#include "traces/sass/memory/constant_banks.hpp"
#include "traces/sass/memory/device.hpp"
#include "traces/sass/run.hpp"

namespace warpline::sass {

/// What all blocks of one launch share.
struct Launch {
  Launch(const Code& decoded, const LaunchInputs& launch_inputs, Device& launch_device,
         const DeriveOptions& run_options);

  /// A launch without clusters has clusters of one block.
  std::uint64_t cluster_count() const { return inputs.kernel.grid.volume() / blocks_per_cluster(); }
  unsigned blocks_per_cluster() const { return static_cast<unsigned>(inputs.kernel.cluster.volume()); }
  std::uint64_t resident_clusters() const {
    const std::uint64_t slots = std::uint64_t{inputs.sm_count} * inputs.blocks_per_sm / blocks_per_cluster();
    return inputs.kernel.cooperative ? cluster_count() : std::max<std::uint64_t>(slots, 1);
  }
  traces::Dim3 block_index(std::uint64_t cluster, unsigned rank) const;

  const Code& code;
  const LaunchInputs& inputs;
  Device& device;
  const DeriveOptions& options;
  std::uint32_t sm_version;
  ConstantBanks constants;
  LiteralRows literals;
  std::vector<std::array<Row, 3>> thread_indices;  ///< For each warp of a block, its lanes' x, y and z.

  // When the kernel really runs:
  LiveDevice* live = nullptr;
  bool records = true;
  mutable std::mutex wide_atomics;
};

}  // namespace warpline::sass
