#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/error.hpp"
#include "sim/units.hpp"
#include "traces/capture/protocol/messages.hpp"

namespace warpline::capture {

/// The code of older GPUs lacks what the executor reads.
inline constexpr std::uint32_t kOldestSmVersion = 80;

/// The part of a run that goes into the trace. Each condition that is given must hold, in each process for itself.
struct Range {
  bool profiler = false;  ///< Between cudaProfilerStart and cudaProfilerStop.
  std::optional<std::string> nvtx;
  /// Chooses a launch by its place among those that meet the other conditions, from 0, and by its kernel's name.
  std::function<bool(std::uint64_t, const std::string&)> kernels;

  bool selects(std::uint64_t place, const std::string& name) const { return !kernels || kernels(place, name); }
};

struct Options {
  std::vector<std::string> program;
  std::map<std::string, std::string> environment;  ///< Added to that of the program.
  std::filesystem::path output;
  std::filesystem::path recorder;  ///< The library that the driver loads into the program.
  std::filesystem::path preload;   ///< The one that is preloaded, to see the calls of NCCL.
  std::filesystem::path emulator;  ///< The driver for emulated GPUs, with the runtime beside it.
  Range range;
  StandIns stand_ins;  ///< They are not used if the machine has as many GPUs and every rank is to run.
  bool measure_times = true;
  std::vector<std::uint32_t> sm_counts;  ///< To capture variants under.
  unsigned threads = 1;
  std::optional<std::chrono::duration<double>> give_up_after;  ///< For deriving one launch.
  std::optional<std::filesystem::path> inputs_folder;
  Bytes keep_ahead = mebibytes(4);  ///< Kept of each launch's memory beyond what derivation reads.
};

struct Progress {
  std::uint64_t launches = 0;  ///< That derivation is done with.
  std::uint64_t executed = 0;  ///< Those of them that were like no earlier one.
  std::uint64_t presumed = 0;  ///< Those whose data was new, but is taken to make no difference.
};

/// How a capture talks to its user.
struct Console {
  WarningSink warn;
  std::function<void(const std::string&)> tell;
  /// A fraction of 1 ends the work on that kernel.
  std::function<void(const Progress&, const std::string& kernel, double fraction)> show_progress;
  const std::atomic<bool>& interrupted;
};

}  // namespace warpline::capture
