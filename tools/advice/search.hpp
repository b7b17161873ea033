#pragma once

#include <array>
#include <string_view>

#include "models/scenario/run_scenario.hpp"
#include "sim/monitor.hpp"
#include "tools/advice/layouts.hpp"

namespace warpline::advice {

enum class Verdict : std::uint8_t { kMeets, kMisses, kSurplus, kRuledOut, kRefused, kFailed, kPending };
inline constexpr std::array<std::string_view, 7> kVerdictNames = {"meets",   "misses", "surplus", "ruled-out",
                                                                  "refused", "failed", "pending"};

/// A layout and what became of it.
struct Trial {
  Layout layout;
  Verdict verdict = Verdict::kPending;
  std::string reason;                            ///< Why it was not simulated to its end.
  std::optional<models::ScenarioResult> result;  ///< Without its kernels.
};

struct Advice {
  /// Those that meet the targets, then those that miss them by rising distance, then the rest. The first are in the
  /// order of the least that they take, or if some tenant has no target, of falling throughput; or on request, of
  /// rising energy.
  std::vector<Trial> trials;
  std::vector<std::string> hopeless;  ///< For each tenant that misses its target even alone on the whole GPU.

  std::size_t count(Verdict verdict) const;
};

/// The latency that must meet the tenant's target; nothing if it finished no repetition.
std::optional<Time> judged_latency(const models::TenantSpec& tenant, const models::TenantResult& result);

/// Simulates the layouts on `jobs` threads, with the same advice for any number.
/// `traces` must have opened the scenario's already. When the monitor says stop, the rest stay pending.
Advice search_layouts(const models::Scenario& scenario, const models::TraceSource& traces,
                      const models::RunOptions& options, const Space& space, unsigned jobs, const Monitor& monitor);

}  // namespace warpline::advice
