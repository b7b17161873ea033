#include "models/runtime/host.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "models/machine/stage_delays.hpp"

namespace warpline::models {
namespace {

constexpr auto& kQuantiles = HostSpec::kJitterQuantiles;
// The cost of waking grows with the rest up to this (`launch/host/after_rest`).
constexpr Time kLongRest = microseconds(1500);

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

bool is_dissolved_graph(const traces::Command& command, LaunchMode mode) {
  return std::holds_alternative<traces::LaunchGraph>(command.what) && mode != LaunchMode::kRecorded;
}

// The driver's own time, which a call takes whatever the trace recorded.
Time cost_of_call(const traces::Command& command, LaunchMode mode, const HostSpec& host) {
  if (std::holds_alternative<traces::Launch>(command.what) || moves_data(command)) return host.launch_cost;
  const bool launches_graph =
      std::holds_alternative<traces::LaunchGraph>(command.what) && mode == LaunchMode::kRecorded;
  return launches_graph ? host.graph_launch_cost : Time();
}

}  // namespace

Host::Host(const MachineSpec& spec, const TenantPlan& plan, const std::vector<Work>& works, std::seed_seq& seed)
    : jitter_(spec.host.jitter_percent),
      jitters_(plan.jitter),
      submission_(spec.ideal.host ? Time() : plan.delays.submit_latency.value_or(spec.launch.submit_latency)),
      wake_cost_(spec.ideal.host ? Time() : spec.host.wake_cost),
      next_(works.size()),
      gaps_(works.size()),
      random_(seed) {
  if (plan.launch == LaunchMode::kGraph) graph_launched_ = spec.ideal.host ? Time() : spec.host.graph_launch_cost;
  struct Thread {
    std::optional<WorkId> last;
    bool has_begun = false;  // It has issued a command that is not left out.
  };
  std::map<HostThread, Thread> threads;
  for (WorkId id = 0; id < works.size(); ++id) {
    const traces::Command& command = plan.trace->commands()[id];
    Thread& thread = threads[thread_of(command, plan.trace->info().parallel_hosts)];
    const std::optional<WorkId> before = std::exchange(thread.last, id);
    (before ? next_[*before] : firsts_.emplace_back()) = id;
    if (graph_launched_ && !before) gaps_[id] = *graph_launched_;
    if (graph_launched_ || spec.ideal.host || works[id].left_out) continue;

    // The first gap leads up to the trace and is no part of it.
    if (std::exchange(thread.has_begun, true)) gaps_[id] = std::min(command.host_gap, kLongestRun);
    const Time cost = works[id].in_graph ? Time() : cost_of_call(command, plan.launch, spec.host);
    if (command.call_time == Time()) {
      gaps_[id] = std::max(gaps_[id], cost);
    } else if (plan.replaces_call_times || is_dissolved_graph(command, plan.launch)) {
      gaps_[id] += cost - std::min(command.call_time, gaps_[id]);
    }
    // A trace leaves out the time of a call that it takes to block, though the host spends it on staging the data.
    const auto* staged = before ? std::get_if<traces::Copy>(&plan.trace->commands()[*before].what) : nullptr;
    if (staged != nullptr && staged->blocks_host && !works[*before].blocks_host && !works[*before].left_out)
      gaps_[id] += spec.host.launch_cost + transfer_time(staged->size, spec.copy.pageable_bandwidth);
  }
}

Time Host::wake_cost(Time rest) const {
  const double share = std::min(1.0, to_seconds(rest) / to_seconds(kLongRest));
  return Time(std::llround(static_cast<double>(wake_cost_.count()) * share));
}

Time Host::gap_before(WorkId id) {
  if (!jitters_) return gaps_[id];
  const double quantile = std::ldexp(static_cast<double>(random_() >> 11), -53);
  // The recorded times hold their share of delays already, so the mean stays.
  const double factor = jitter_at(jitter_, quantile) / mean_jitter(jitter_);
  return Time(std::llround(static_cast<double>(gaps_[id].count()) * factor));
}

}  // namespace warpline::models
