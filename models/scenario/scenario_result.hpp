#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/results/results.hpp"
#include "models/scenario/placement.hpp"

namespace warpline::models {

/// Percentiles are by nearest rank.
struct LatencySummary {
  Time mean;
  Time p50;
  Time p90;
  Time p99;
  Time max;
  double variation = 0;       ///< The standard deviation over the mean.
  std::uint64_t samples = 0;  ///< The repetitions behind it. Copies of jittered ones do not count.

  /// A percentile of too few samples is the slowest or next to it: safe to hold against a target, but not to be shown.
  Time of(LatencyStatistic statistic) const {
    return std::array{mean, p50, p90, p99, max}[static_cast<std::size_t>(statistic)];
  }
  bool resolves(LatencyStatistic statistic) const { return samples >= fewest_samples_for(statistic); }
};

/// `latencies` must not be empty.
LatencySummary summarise_latencies(std::vector<Time> latencies);

/// What some repetitions of a tenant came to.
struct TenantFigures {
  LatencySummary latency;
  TimeSpent spent;    ///< The mean of a repetition.
  Counters counters;  ///< Summed over the kernels that were simulated.
  BusyTime busy;      ///< The mean of a repetition.

  double l2_hit_rate() const;
  /// The mean that a request waited for its L2 slice.
  Time l2_wait() const;
  /// The mean from a fill's request to its data, for each request to DRAM.
  Time dram_wait() const;
};

struct TenantResult {
  std::string name;
  unsigned sms = 0;  ///< The most that it could be on at once.
  unsigned l2_slices = 0;
  std::string mig_profile;
  std::uint64_t repetitions = 0;  ///< That finished.
  std::uint64_t reused = 0;       ///< Those of them that were copied instead of simulated.
  Time finish;                    ///< For an endless tenant, the end of the run.
  /// Repetitions per second, from its first arrival to its last end. Before any has ended, by the instructions done.
  double throughput = 0;
  std::optional<TenantFigures> shared;  ///< Empty when no repetition finished.
  /// With the whole GPU to itself and the same arrivals. Empty also without a baseline.
  std::optional<TenantFigures> alone;
  std::vector<KernelResult> kernels_alone;  ///< Of its last repetition there.
  std::optional<double> joules;

  /// Its mean latency over that alone.
  std::optional<double> slowdown() const;
  /// The same for the time that the GPUs and links worked for it, which a slow host cannot hide.
  std::optional<double> gpu_slowdown() const;
};

struct ScenarioResult {
  RunResult run;
  std::vector<TenantResult> tenants;
  /// How long all the work done would take with each repetition alone on the GPU, over the time of the run.
  std::optional<double> system_throughput;
  std::optional<double> fairness;  ///< The smallest slowdown over the largest.

  bool reused() const;
  std::vector<std::string> names() const;
};

/// `baselines` holds each tenant's run alone, or is empty.
ScenarioResult summarise_scenario(const Placement& placement, RunResult run,
                                  std::span<const RunResult* const> baselines);

/// The machine cut down to a tenant's SMs and slices, against which its kernels' utilisation is to be judged.
MachineSpec share_of(const MachineSpec& spec, const TenantResult& tenant);

}  // namespace warpline::models
