#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/machine/machine_spec.hpp"
#include "models/results/counters.hpp"
#include "models/results/energy.hpp"
#include "models/results/fabric_result.hpp"
#include "models/results/job_result.hpp"
#include "models/results/repetition.hpp"
#include "traces/model/command.hpp"

namespace warpline::models {

struct KernelResult {
  std::uint32_t tenant = 0;
  std::uint64_t repetition = 0;
  std::uint64_t launch = 0;  ///< Its place among the trace's launches, from 0.
  traces::KernelId kernel = 0;
  traces::StreamId stream = 0;
  unsigned gpu = 0;  ///< The first, if it spans several.
  std::string name;
  traces::Dim3 grid;
  traces::Dim3 block;
  Time start;
  Time duration;
  Cycles cycles;
  unsigned blocks_per_sm = 0;   ///< The most that fit.
  std::string occupancy_limit;  ///< What sets that: "warps", "blocks", "registers" or "shared memory".
  Bytes shared_carveout;
  std::vector<std::string> approximations;  ///< From the trace: why its path may differ from the real run's.
  std::vector<std::string> substitutions;   ///< Instructions that ran on another unit than their own.
  bool extrapolated = false;                ///< In a sampled run: it was not simulated whole and for its own sake.
  Counters counters;
  double link_load = 0;  ///< Of the busiest link while it ran, whoever used it.
  /// How many launches it stands for. The extrapolated repetitions of a launch share the entry of the first, which has
  /// their mean duration.
  std::uint64_t launches = 1;
  bool profiled = false;                   ///< It took the time that a profile gave it, and has no counters.
  Frequency ceiling = Frequency::never();  ///< That the power governor allowed its SMs when it ended.
  double joules = 0;                       ///< Beyond what the GPU draws when idle.

  Bytes remote_bytes() const {
    return Bytes(counters[Counter::kRemoteReadBytes] + counters[Counter::kRemoteWriteBytes]);
  }
  bool operator==(const KernelResult&) const = default;
};

struct TenantRun {
  std::vector<Repetition> repetitions;  ///< Of an endless tenant that finished very many, a uniform sample.
  RepetitionTotals totals;              ///< Over all of them.
  Counters counters;
  double unfinished_share = 0;   ///< Of the instructions of a repetition that the end of the run cut short.
  std::optional<double> joules;  ///< Of its kernels and of its copies within a GPU or with the host.

  bool operator==(const TenantRun&) const = default;
};

/// The time of all launches, by where it comes from.
struct TimeBySource {
  Time simulated;  ///< Cycle by cycle, in this run or in one whose outcome was cached.
  Time reused;     ///< From a like launch, from the steady waves before, or from earlier repetitions.
  Time profiled;

  bool operator==(const TimeBySource&) const = default;
};

/// The repetitions of the NVTX ranges of one name in one tenant. Each lasts from when the host enters it, or else the
/// GPUs are done with what came before, until they are done with what was issued in it.
struct RangeResult {
  std::uint32_t tenant = 0;
  std::string name;
  std::uint64_t per_repetition = 0;
  std::uint64_t count = 0;         ///< Without those in repetitions that were copied.
  double total = 0;                ///< In picoseconds.
  std::vector<Time> latencies;     ///< A uniform sample, if there were very many.
  std::vector<Time> from_arrival;  ///< Of each repetition, to the end of its first such range; likewise a sample.

  bool operator==(const RangeResult&) const = default;
};

struct PowerResult {
  Energy energy;
  unsigned gpus = 1;
  Frequency lowest_ceiling;  ///< That any governor set for its SMs' clock.
  bool holds_limit = true;   ///< Otherwise some GPU drew more even at its lowest clock.

  double watts_over(Time time) const { return time > Time() ? energy.total() / to_seconds(time) : 0; }
  bool operator==(const PowerResult&) const = default;
};

struct RunResult {
  Time time;  ///< When the last repetition ended, or the run was interrupted.
  bool partial = false;
  std::vector<KernelResult> kernels;  ///< Those that finished, by tenant, repetition and launch.
  Counters counters;                  ///< Summed over all launches.
  Counters of_copies;  ///< Of the kernels with which the driver copies and fills, which are not among those.
  std::vector<TenantRun> tenants;
  FabricResult fabric;
  Bytes dirty_at_end;  ///< Written data that L2 still holds. Nothing waits for its write-back, but that takes energy.
  std::optional<Time> uncertainty;  ///< Of a sampled run: by how much its launches' total time may be off.
  TimeBySource sources;
  std::vector<RangeResult> ranges;
  BusyTime busy;
  std::vector<JobResult> jobs;
  std::optional<PowerResult> power;  ///< Empty if any kernel has its time from a profile.

  bool was_throttled(const MachineSpec& spec) const { return power && power->lowest_ceiling < spec.sm.clock; }
  bool operator==(const RunResult&) const = default;
};

/// A kernel's counters as ratios. Shares run from 0 to 1.
struct KernelSummary {
  struct Share {
    std::string name;
    double share = 0;
  };

  double ipc = 0;  ///< Warp instructions per cycle and SM, over all SMs and the kernel's whole duration.
  double occupancy = 0;
  double l1_hit_rate = 0;
  double l2_hit_rate = 0;
  Bandwidth dram_throughput;
  std::vector<Share> stalls;       ///< Of all stalled warp cycles, largest first.
  std::vector<Share> utilisation;  ///< Of each resource's peak, largest first.
  std::string bound;               ///< The resource that is nearly full, else "launch" or "latency".
};

/// The name of a unit of the SMs that was busy for longer than the kernel ran, which the model must never allow.
std::optional<std::string> overloaded_unit(const KernelResult& kernel, const MachineSpec& spec);

KernelSummary summarise(const KernelResult& kernel, const MachineSpec& spec);

}  // namespace warpline::models
