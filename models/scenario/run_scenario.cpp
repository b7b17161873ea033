#include "models/scenario/run_scenario.hpp"

namespace warpline::models {
namespace {

// One with cold caches and one with warm.
constexpr std::uint64_t kBaselineRepetitions = 2;

Placement checked_placement(const Scenario& scenario, const TraceSource& traces, const RunOptions& options) {
  if (options.cold && scenario.tenants.size() > 1 && scenario.sharing != Sharing::kExclusive) {
    throw scenario.error("sharing", "--cold runs one kernel at a time, which only 'exclusive' allows; drop --cold");
  }
  Placement placement = place_tenants(scenario, traces, options.warn);
  check_kernels(scenario.machine, placement.workload, options);
  return placement;
}

// Null when the run was interrupted.
const RunResult* baseline_of(const Scenario& scenario, const TenantSpec& tenant, const TenantPlan& plan,
                             const ScenarioOptions& options, Baselines& known) {
  const unsigned queues = tenant.queues != 0 ? tenant.queues : scenario.machine.spec.contexts.work_queues;
  const std::uint64_t repeat = std::min(plan.pace.repeat.value_or(kBaselineRepetitions), kBaselineRepetitions);
  const Baselines::key_type key{plan.trace, plan.launch, queues, repeat};
  if (const auto found = known.find(key); found != known.end()) return &found->second;

  Workload alone = run_alone(scenario.machine.spec, {.trace = plan.trace,
                                                     .name = plan.name,
                                                     .pace = {.repeat = repeat},
                                                     .launch = plan.launch,
                                                     .charges_calls = true,
                                                     .work_queues = queues});
  alone.reuse_steady_state = scenario.reuse;
  RunOptions quiet = options.run;
  quiet.warn = {};
  quiet.observer = nullptr;
  if (options.next_run) options.next_run(plan.name);
  RunResult result = simulate(scenario.machine, alone, quiet);
  return result.partial ? nullptr : &known.emplace(key, std::move(result)).first->second;
}

}  // namespace

void check_scenario(const Scenario& scenario, const TraceSource& traces, const RunOptions& options) {
  checked_placement(scenario, traces, options);
}

ScenarioResult run_scenario(const Scenario& scenario, const TraceSource& traces, const ScenarioOptions& options) {
  const Placement placement = checked_placement(scenario, traces, options.run);
  const std::vector<TenantPlan>& plans = placement.workload.tenants;
  Baselines own;
  std::vector<const RunResult*> baselines;
  for (TenantId id = 0; scenario.baseline && id < plans.size(); ++id) {
    baselines.push_back(baseline_of(scenario, scenario.tenants[id], plans[id], options,
                                    options.baselines != nullptr ? *options.baselines : own));
    if (baselines.back() == nullptr)
      return summarise_scenario(placement, {.partial = true, .tenants = std::vector<TenantRun>(plans.size())}, {});
  }
  if (options.next_run) options.next_run("");
  return summarise_scenario(placement, simulate(scenario.machine, placement.workload, options.run), baselines);
}

}  // namespace warpline::models
