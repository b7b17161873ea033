#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace warpline::sweep {

/// A figure of a run by which points can be ranked.
struct Metric {
  std::string_view name;
  std::string_view figure;  ///< Its column in results.csv.
  bool less_is_better = true;
  bool needs_scenario = false;
};

inline constexpr Metric kGpuTime{"gpu-time", "gpu_time_ns"};
inline constexpr Metric kWholeTime{"time", "time_ns"};
inline constexpr Metric kEnergy{"energy", "energy_j"};
inline constexpr std::array<Metric, 7> kMetrics = {{kGpuTime,
                                                    kWholeTime,
                                                    {"kernel-time", "kernel_time_ns"},
                                                    {"p99", "p99_ns", true, true},
                                                    {"throughput", "system_throughput", false, true},
                                                    {"fairness", "fairness", false, true},
                                                    kEnergy}};

/// The highest latency over its target of any tenant that has one. Where there is such a tenant, it ranks for p99.
inline constexpr const char* kTargetFigure = "latency_over_target";

/// Figures of a run that are listed beside the metrics, but rank nothing.
inline constexpr std::array<const char*, 4> kLinkFigures = {"remote_bytes", "busiest_link_load", "link_energy_joules",
                                                            "migrations"};

inline std::vector<std::string> metric_names() {
  std::vector<std::string> names;
  names.reserve(kMetrics.size());
  for (const Metric& metric : kMetrics) names.emplace_back(metric.name);
  return names;
}

}  // namespace warpline::sweep
