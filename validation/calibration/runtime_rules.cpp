#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "validation/calibration/rules.hpp"

namespace warpline::calibration {
namespace {

/// The slope between the two largest copies.
std::string copy_bandwidth(Evidence& e, const std::string& kind) {
  const std::vector<SweepPoint> points = e.sweep("copies/" + kind + "/bytes");
  const SweepPoint& smaller = points[points.size() - 2];
  const double smaller_time = e(smaller.name);
  return as_gb_per_second((points.back().x - smaller.x) / (e(points.back().name) - smaller_time));
}

/// An empty kernel is its start, the fetch of its code, one wave and its end. Only their sum can be measured, so the
/// start keeps the base's value.
std::string end_latency(Evidence& e) {
  constexpr double kStartNanoseconds = 60;
  constexpr double kFetchNanoseconds = 40;
  const double kernel = e("launch/empty/isolated");
  return as_nanoseconds(kernel - e("launch/wave/empty") - kStartNanoseconds - kFetchNanoseconds);
}

/// The warps' own few instructions take about one cycle of the time that each adds to a wave.
std::string warp_interval(Evidence& e) {
  const double full = e("launch/wave/threads/1024/busy_trips/0");
  return as_cycles((full - e("launch/wave/threads/32/busy_trips/0")) * sm_gigahertz(e) / 31 - 1, 0);
}

/// Tracing widens the gaps between kernels, so they come from an untraced run.
std::string gap_within(Evidence& e, const std::string& period) {
  const double start_to_start = e(period);
  return as_nanoseconds(start_to_start - e("launch/empty/queued"));
}

constexpr const char* kLaunchQuantiles = "launch/host/jitter/launch";

/// The key is a floor under each recorded call, so the typical call would lengthen half of them.
std::string least_launch_cost(Evidence& e) {
  constexpr std::size_t kFirstDecile = 1;
  return as_nanoseconds(e.has(kLaunchQuantiles) ? e.entry(kLaunchQuantiles, kFirstDecile, "ns")
                                                : e("launch/host/launch"));
}

std::string jitter_percent(Evidence& e) {
  constexpr std::size_t kMedian = 3;
  const double median = e.entry(kLaunchQuantiles, kMedian, "ns");
  std::vector<std::string> percents;
  for (const double time : e.series(kLaunchQuantiles)) percents.push_back(as_count(100 * time / median));
  return fmt::format("[{}]", fmt::join(percents, ", "));
}

/// The median of the rests after which it grows no more.
std::string wake_cost(Evidence& e) {
  const auto after = [&](int us) {
    return e.entry(fmt::format("launch/host/after_rest/beside_neighbour/us/{}", us), 0, "ns");
  };
  std::array rested{after(3000), after(10'000), after(30'000)};
  std::ranges::sort(rested);
  return as_nanoseconds(rested[1] - after(0));
}

/// Only the whole way can be measured. The links keep the default `pcie.latency`, and the way through the GPU is taken
/// to be as long as that of a hit in L2.
std::string host_memory_latency(Evidence& e) {
  constexpr double kLinksNanoseconds = 2 * 300;
  const double whole = e("latency/host_memory");
  return as_nanoseconds((whole - e("latency/l2/mib/1")) / sm_gigahertz(e) - kLinksNanoseconds);
}

/// No query gives the table of MIG profiles, so it goes by the product.
std::string mig_profiles(Evidence& e) {
  e.note(e.gpu());
  const auto is = [&](const char* product) { return e.gpu().find(product) != std::string::npos; };
  const double gigabytes = e("device/memory_bytes") / 1e9;
  if (is("A100")) return gigabytes < 60 ? "a100-40gb" : "a100";
  if (is(" H100") && gigabytes < 90) return "h100";
  return is(" H200") ? "h200" : "none";
}

}  // namespace

void add_runtime_rules(Rules& rules) {
  rules.push_back({"launch.submit_latency", [](Evidence& e) {
                     const double round_trip = e("launch/host/launch_and_synchronize");
                     const double kernel = e("launch/empty/isolated");
                     return as_nanoseconds(round_trip - kernel - e("launch/host/launch"));
                   }});
  rules.push_back({"launch.gap", [](Evidence& e) { return gap_within(e, "launch/untraced/stream_period"); }});
  rules.push_back({"launch.graph_gap", [](Evidence& e) { return gap_within(e, "launch/untraced/graph_period"); }});
  rules.push_back({"launch.end_latency", end_latency});
  rules.push_back(nanoseconds_from("launch.block_interval", "launch/block_interval/threads/32"));
  rules.push_back(nanoseconds_from("launch.block_latency", "launch/wave/empty"));
  rules.push_back({"launch.warp_interval", warp_interval});
  rules.push_back({"copy.pinned_bandwidth", [](Evidence& e) { return copy_bandwidth(e, "pinned_to_device"); }});
  rules.push_back({"copy.pageable_bandwidth", [](Evidence& e) { return copy_bandwidth(e, "pageable_to_device"); }});
  rules.push_back(nanoseconds_from("copy.latency", "copies/memset/bytes/256"));
  rules.push_back({"host.launch_cost", least_launch_cost});
  rules.push_back(nanoseconds_from("host.graph_launch_cost", "launch/host/graph_launch"));
  rules.push_back({"host.jitter_percent", jitter_percent});
  rules.push_back({"host.wake_cost", wake_cost});
  rules.push_back({"host.memory_latency", host_memory_latency});
  rules.push_back({"host.port_bandwidth", [](Evidence& e) { return as_gb_per_second(e("host_memory/read/lines")); }});
  rules.push_back({"host.port_interval", [](Evidence& e) {
                     constexpr double kBytesPerSector = 32;
                     return as_nanoseconds(kBytesPerSector / e("host_memory/read/32_of_128"));
                   }});
  rules.push_back(nanoseconds_from("contexts.time_slice", "contexts/slice/all_warps"));
  rules.push_back(nanoseconds_from("contexts.switch_latency", "contexts/dry_to_new"));
  rules.push_back({"contexts.preemption_latency", [](Evidence& e) {
                     const double preempting = e("contexts/busy_to_new/all_warps");
                     return as_nanoseconds(preempting - e("contexts/dry_to_new"));
                   }});
  rules.push_back({"contexts.mig_profiles", mig_profiles});
}

}  // namespace warpline::calibration
