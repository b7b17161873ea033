#pragma once

#include <boost/container/static_vector.hpp>
#include <cstdint>
#include <vector>

#include "models/machine/sectors.hpp"
#include "traces/model/block_trace.hpp"

namespace warpline::models {

struct LaunchContext;

struct LineAccess {
  LineNumber line;
  WordMask words = 0;
  std::uint8_t passes = 0;  ///< For an atomic: each takes one sector, and lanes on one address need one each.
  std::uint8_t depth = 0;   ///< For an atomic: the most lanes on one address.
};

/// The lines of one access. A local access of 32 bytes a lane at scattered offsets has the most.
using LineAccesses = boost::container::static_vector<LineAccess, traces::kWarpSize * 9>;

/// Local memory is dealt to the warps in chunks of this size, so that the little that most use lies in few pages.
inline constexpr Bytes kLocalChunkSize = kibibytes(4);

enum class SharedAccess : std::uint8_t { kLoad, kStore, kMatrix, kAtomic };

struct SharedCost {
  std::uint16_t wavefronts = 0;
  std::uint16_t ideal = 0;  ///< Without bank conflicts.
};

/// Turns one block's accesses into lines and wavefronts. What depends only on the lane pattern is worked out once.
class AccessPatterns {
 public:
  explicit AccessPatterns(const traces::BlockTrace& trace);

  const traces::LanePattern& of(const traces::Access& access) const { return known_[access.pattern].pattern; }

  void global_lines(const traces::Access& access, const LaunchContext& launch, bool atomic, LineAccesses& lines);

  /// Replaces the lines of a cp.async that bypasses L1 by its requests. Each answer lands in one row of shared memory,
  /// so a line that straddles two there, as in a padded tile, is asked for twice.
  void pieces_to_copy(const traces::Access& source, const traces::Access& destination, const LaunchContext& launch,
                      LineAccesses& lines) const;

  /// Local memory interleaves the lanes word by word, so equal offsets share a line. `frame` is the warp's first chunk.
  void local_lines(const traces::Access& access, PhysicalAddress frame, LineAccesses& lines) const;

  SharedCost shared_cost(const traces::Access& access, SharedAccess kind, unsigned banks);

 private:
  friend struct SmHints;

  static constexpr std::int16_t kNotExamined = -1;
  static constexpr std::int16_t kScattered = 0;

  struct Known {
    traces::LanePattern pattern;
    std::int16_t span = kNotExamined;  // The bytes of a pattern that ascends without gaps.
    SharedCost cost;
    std::uint8_t cost_key = 0xff;
  };

  const traces::BlockTrace& trace_;
  std::vector<Known> known_;
};

}  // namespace warpline::models
