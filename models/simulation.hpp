#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "models/machine/machine.hpp"
#include "models/results/results.hpp"
#include "sim/error.hpp"
#include "traces/wlt/trace_reader.hpp"

namespace warpline {
class ThreadProjection;
}

namespace warpline::models {

class Observer;
struct Workload;

struct Progress {
  std::uint64_t warp_instructions = 0;  ///< Of the blocks that have finished.
  std::uint64_t total_warp_instructions = 0;
  std::uint64_t kernels = 0;
  std::uint64_t total_kernels = 0;
};

struct RunOptions {
  /// Whether to run a launch, given its place among the trace's launches (from 0) and its kernel's name. Unset: all.
  std::function<bool(std::uint64_t, const std::string&)> select;
  bool cold = false;    ///< Runs kernels one at a time and empties every cache before each, as Nsight Compute does.
  bool strict = false;  ///< An unknown opcode is an InputError.
  bool sample = false;  ///< Simulates only the first launches of each kind, and extrapolates the rest.
  WarningSink warn;     ///< Hears each warning once, the trace's own notes included.
  /// Called many times a second. Returning false ends the run with a partial result.
  std::function<bool(const Progress&)> progress;
  /// Runs the engine's partitions in a shuffled order. The result must not change; tests check that.
  std::optional<std::uint64_t> shuffle_seed;
  unsigned threads = 1;  ///< The result is the same for any number.
  Observer* observer = nullptr;
  ThreadProjection* projection = nullptr;  ///< Hears how long each partition takes in each window.
};

/// Replays a trace on a machine. Throws InputError when the two do not fit (the message names the kernel; the caller
/// knows the file), and SimulationError on a hang. Runs on different threads share nothing.
RunResult simulate(const Machine& machine, const traces::TraceReader& trace, const RunOptions& options = {});

/// Runs several tenants at once, until the last finite one has finished.
RunResult simulate(const Machine& machine, const Workload& workload, const RunOptions& options = {});

/// Throws the InputError that `simulate` would for a kernel that cannot run, without running anything.
void check_kernels(const Machine& machine, const Workload& workload, RunOptions options);

}  // namespace warpline::models
