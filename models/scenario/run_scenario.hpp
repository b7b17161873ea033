#pragma once

#include <functional>
#include <map>
#include <string>
#include <tuple>

#include "models/runtime/run_options.hpp"
#include "models/scenario/scenario_result.hpp"

namespace warpline::models {

/// Runs of single tenants on the whole GPU, by trace, launch mode, work queues and repetitions. Scenarios with the same
/// machine and RunOptions may share one, from one thread at a time. Those with steps must outlive it.
using Baselines = std::map<std::tuple<const traces::TraceReader*, LaunchMode, unsigned, std::uint64_t>, RunResult>;

struct ScenarioOptions {
  RunOptions run;
  Baselines* baselines = nullptr;
  /// Called before each simulation with the tenant that runs alone, or with nothing for the shared run. Progress then
  /// starts again from zero.
  std::function<void(const std::string&)> next_run;
};

/// Throws the InputError that `run_scenario` would for a layout or a kernel that does not fit, without running
/// anything.
void check_scenario(const Scenario& scenario, const TraceSource& traces, const RunOptions& options = {});

/// Throws InputError if runs of this scenario cannot be ranked by their energy.
void check_energy_compares(const Scenario& scenario, const TraceSource& traces);

/// Runs each tenant alone, unless the scenario wants no baseline, and then all together. Throws InputError when they
/// do not fit the machine, and SimulationError on a hang. Runs on different threads share nothing.
ScenarioResult run_scenario(const Scenario& scenario, const TraceSource& traces, const ScenarioOptions& options = {});

/// Runs the `lone_scenario` of a trace that is already open.
RunResult simulate(const Machine& machine, const traces::TraceReader& trace, const RunOptions& options = {});

}  // namespace warpline::models
