#pragma once

#include <functional>
#include <vector>

#include "traces/sass/execute/findings.hpp"
#include "traces/sass/execute/launch.hpp"

namespace warpline::sass {

/// Receives the blocks of one cluster after another, in launch order.
using ClusterSink = std::function<void(std::vector<traces::BlockTrace>&)>;

/// How far one attempt at a launch came.
struct Attempt {
  std::uint64_t emitted = 0;  ///< Clusters that the sink has had, in this attempt or before.
  Findings findings;          ///< When spoiled, they say what the next attempt has to do better.
  bool cancelled = false;
};

/// Runs each cluster from `first` up to `end` by itself, on all threads. It stops before the first that is spoiled.
Attempt run_isolated(const Launch& launch, const Slice& slice, std::uint64_t first, std::uint64_t end,
                     const ClusterSink& sink);

/// Runs all clusters on all threads, if they are resident together and share nothing but counters from which they draw
/// their work. Otherwise it finds that they communicate. It emits them from `first` on.
Attempt run_ticketed(const Launch& launch, const Slice& slice, std::uint64_t first, const ClusterSink& sink);

/// Runs all clusters on one thread, interleaved as they would be resident, and emits them from `first` on.
Attempt run_interleaved(const Launch& launch, const Slice& slice, std::uint64_t first, const ClusterSink& sink);

/// A run that is spoiled goes on for a while, to find more of what it lacks before it is repeated.
class Discovery {
 public:
  bool is_over(const Findings& findings, std::uint64_t executed) {
    constexpr std::uint64_t kLeastInstructions = 200'000;
    if (end_ == 0 && findings.spoiled()) end_ = executed + executed / 4 + kLeastInstructions;
    return findings.communicates || (end_ != 0 && executed >= end_);
  }

 private:
  std::uint64_t end_ = 0;
};

}  // namespace warpline::sass
