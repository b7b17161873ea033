#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <unordered_map>
#include <vector>

#include "traces/model/geometry.hpp"

namespace warpline::models {

/// A stretch of one of a kernel's buffers that it uses, with no wide gap in it.
struct Extent {
  static constexpr unsigned kParts = 16;
  /// When something is first and last used, in 255ths of the kernel.
  struct Dates {
    std::uint8_t first = 255;
    std::uint8_t last = 0;
  };

  traces::TraceAddress first;
  Bytes span;
  Bytes touched;  ///< Whole lines, each counted once, as is `written`.
  Bytes written;
  Bytes traffic;             ///< Every byte of every access.
  std::uint64_t visits = 0;  ///< The blocks that use each 64 KiB, summed.
  Bytes streamed;            ///< The part of `touched` that was first asked for with the hint to evict it first.
  std::array<Dates, kParts> by_block{};  ///< For each part, if blocks run one after another...
  std::array<Dates, kParts> in_block{};  ///< ...and if they all run at once.

  /// Whether its lines are used again and again, and so by SMs on every side of L2.
  bool is_shared() const { return traffic >= (touched + written) * 2; }
  bool is_streamed() const { return streamed * 2 > touched; }
  /// Whether two kernels with equally many blocks seem to give each block the same lines.
  bool is_divided_like(const Extent& other) const { return span == other.span && visits == other.visits; }
};

/// The lines of global memory that a kernel reads and writes.
class LineSet {
 public:
  void begin_block() { ++block_; }
  /// How far the warp whose accesses follow has got, in 255ths.
  void set_phase(std::uint8_t phase) { phase_ = phase; }
  /// Returns the size of the lines that are new.
  Bytes add(traces::TraceAddress first, Bytes size, bool writes, bool streams = false);
  /// Counts bytes that were accessed near `first`, without adding their lines.
  void add_traffic(traces::TraceAddress first, Bytes size);

  /// In order of address, and few for each buffer.
  std::vector<Extent> extents() const;
  /// Visits, in order of address, each line of the set that begins in a range.
  void for_each(traces::TraceAddress first, Bytes size, const std::function<void(traces::TraceAddress)>& visit) const;

 private:
  static constexpr std::uint64_t kWords = 8;
  static constexpr std::uint64_t kLinesPerChunk = kWords * 64;

  struct Chunk {
    std::array<std::uint64_t, kWords> touched{};
    std::array<std::uint64_t, kWords> written{};
    Bytes traffic;
    Bytes streamed;
    Bytes first_used = Bytes::never();  // On the clock `size_`.
    Bytes last_used;
    Extent::Dates phases;
    std::uint64_t last_block = 0;
    std::uint64_t visits = 0;
  };

  Chunk& chunk(std::uint64_t number);
  std::vector<std::uint64_t> numbers_between(std::uint64_t first, std::uint64_t last) const;

  void date_parts(Extent& extent) const;

  Bytes size_;
  std::uint64_t block_ = 0;
  std::uint8_t phase_ = 0;
  std::unordered_map<std::uint64_t, Chunk> chunks_;
  std::array<std::pair<std::uint64_t, Chunk*>, 64> recent_{};
};

}  // namespace warpline::models
