#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "models/isa/program.hpp"
#include "models/sampling/line_set.hpp"
#include "traces/wlt/trace_reader.hpp"

namespace warpline::models {

/// What a kernel leaves in the caches, and about how long it is.
struct Footprint {
  std::vector<Extent> extents;
  Bytes code;           ///< The lines of it that are executed.
  Cycles busiest_unit;  ///< Of the issue slots and pipes, summed over all sub-cores.
  bool awaits_predecessor = false;
};

/// What the trace alone tells of a kernel, from one pass over its blocks.
struct Survey {
  /// How often a warp executes each run of consecutive instructions.
  struct Path {
    struct Run {
      std::uint32_t first = 0;
      std::uint32_t count = 0;
      std::int64_t times = 0;
    };

    std::vector<Run> runs;
    std::int64_t instructions = 0;
  };
  struct Block {
    std::uint32_t shape = 0;
    float lines = 0;      ///< That its accesses ask for.
    float new_lines = 0;  ///< That no block before it touches.
  };

  Survey(const traces::TraceReader& trace, traces::KernelId id, const Program& program);

  Footprint footprint;
  LineSet lines;
  std::set<std::uint32_t> code_lines;
  std::set<std::uint32_t> constants;  ///< The addresses that it reads outside bank 0.
  std::vector<std::int64_t> issues;   ///< Of each instruction.
  std::vector<Bytes> reached;         ///< The lines that each is the first to touch.

  /// Empty where paths do not tell times, or are too many to keep.
  std::vector<Block> blocks;
  std::vector<Path> paths;
  std::vector<std::vector<std::uint32_t>> shapes;  ///< The distinct paths of a block's warps.
};

}  // namespace warpline::models
