#include "models/runtime/host.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace warpline::models {
namespace {

constexpr auto& kQuantiles = HostSpec::kJitterQuantiles;

// Straight between the quantiles, and level beyond the outer ones.
double jitter_at(const std::vector<unsigned>& jitter, double quantile) {
  quantile = std::clamp(quantile, kQuantiles.front(), kQuantiles.back());
  const auto above = static_cast<std::size_t>(std::lower_bound(kQuantiles.begin() + 1, kQuantiles.end(), quantile) -
                                              kQuantiles.begin());
  const double share = (quantile - kQuantiles[above - 1]) / (kQuantiles[above] - kQuantiles[above - 1]);
  return std::lerp(jitter[above - 1], jitter[above], share);
}

double mean_jitter(const std::vector<unsigned>& jitter) {
  double mean = kQuantiles.front() * jitter.front() + (1 - kQuantiles.back()) * jitter.back();
  for (std::size_t i = 1; i < kQuantiles.size(); ++i)
    mean += (kQuantiles[i] - kQuantiles[i - 1]) * (jitter[i - 1] + jitter[i]) / 2;
  return mean;
}

}  // namespace

Host::Host(const MachineSpec& spec, const TenantPlan& plan, const std::vector<Work>& works,
           const std::function<bool(WorkId)>& is_left_out, std::seed_seq& seed)
    : jitter_(spec.host.jitter_percent),
      jitters_(plan.jitter),
      next_(works.size()),
      gaps_(works.size()),
      random_(seed) {
  const std::vector<traces::Command>& commands = plan.trace->commands();
  std::map<std::pair<std::uint32_t, std::uint32_t>, WorkId> latest;
  for (WorkId id = 0; id < works.size(); ++id) {
    const traces::Command& command = commands[id];
    const auto thread =
        plan.trace->info().parallel_hosts ? std::pair(command.process, command.thread) : std::pair(0U, 0U);
    const auto [before, is_first] = latest.try_emplace(thread, id);
    (is_first ? firsts_.emplace_back() : next_[std::exchange(before->second, id)]) = id;
    if (plan.launch == LaunchMode::kGraph) {
      if (is_first) gaps_[id] = spec.host.graph_launch_cost;
      continue;
    }
    // The first gap leads up to the trace and is no part of it.
    if (!is_first) gaps_[id] = std::min(command.host_gap, kLongestRun);
    if (!plan.charges_calls || works[id].in_graph || is_left_out(id)) continue;

    if (std::holds_alternative<traces::Launch>(command.what) || moves_data(command))
      gaps_[id] = std::max(gaps_[id], spec.host.launch_cost);
    if (std::holds_alternative<traces::LaunchGraph>(command.what) && plan.launch == LaunchMode::kRecorded)
      gaps_[id] = std::max(gaps_[id], spec.host.graph_launch_cost);
  }
}

Time Host::gap_before(WorkId id) {
  if (!jitters_) return gaps_[id];
  const double quantile = std::ldexp(static_cast<double>(random_() >> 11), -53);
  // The recorded times hold their share of delays already, so the mean stays.
  const double factor = jitter_at(jitter_, quantile) / mean_jitter(jitter_);
  return Time(std::llround(static_cast<double>(gaps_[id].count()) * factor));
}

}  // namespace warpline::models
