#include "models/scenario/run_scenario.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>

#include "models/scenario/profile_fit.hpp"
#include "models/simulation.hpp"

namespace warpline::models {
namespace {

// One with cold caches and one with warm.
constexpr std::uint64_t kBaselineRepetitions = 2;

Placement placement_of(const Scenario& scenario, const TraceSource& traces, const RunOptions& options) {
  if (options.cold && scenario.tenants.size() > 1 && scenario.sharing != Sharing::kExclusive) {
    throw scenario.error("sharing", "--cold runs one kernel at a time, which only 'exclusive' allows; drop --cold");
  }
  for (const TenantSpec& tenant : scenario.tenants) {
    if (options.cold && has_timed_launches(open_trace_of(scenario, tenant, traces)))
      throw scenario.error(tenant, "trace", "its kernels have their times from a profile, and cannot feel --cold");
  }
  return place_tenants(scenario, traces, options.warn);
}

/// Runs the tenants of a scenario alone.
struct LoneRuns {
  const Scenario& scenario;
  const Workload& workload;
  const TraceSource& traces;
  const ScenarioOptions& options;

  unsigned queues_of(TenantId id) const {
    const unsigned own = scenario.tenants[id].queues;
    return own != 0 ? own : scenario.machine.spec.contexts.work_queues;
  }

  RunResult run(TenantId id, const Pace& pace) const {
    const TenantSpec& tenant = scenario.tenants[id];
    const TenantPlan& plan = workload.tenants[id];
    Scenario alone = lone_scenario(scenario.machine, tenant.trace);
    alone.reuse = scenario.reuse;
    alone.seed = scenario.seed;
    alone.machine.spec.interconnect.widen = workload.replicas * plan.devices() * scenario.machine.spec.span;
    alone.tenants = {{.name = tenant.name,
                      .trace = tenant.trace,
                      .steps = tenant.steps,
                      .pace = pace,
                      .launch = tenant.launch,
                      .queues = queues_of(id)}};
    alone.tenants.front().jitter = false;
    RunOptions quiet = options.run;
    quiet.warn = {};
    quiet.observer = nullptr;
    if (options.next_run) options.next_run(plan.name);
    return run_workload(scenario.machine, place_tenants(alone, traces).workload, quiet);
  }

  /// Null when the run was interrupted.
  const RunResult* baseline(TenantId id, Baselines& known) const {
    const TenantPlan& plan = workload.tenants[id];
    const std::uint64_t repeat = std::min(plan.pace.repeat.value_or(kBaselineRepetitions), kBaselineRepetitions);
    const Baselines::key_type key{plan.trace, plan.launch, queues_of(id), repeat};
    if (const auto found = known.find(key); found != known.end()) return &found->second;
    RunResult result = run(id, {.repeat = repeat});
    return result.partial ? nullptr : &known.emplace(key, std::move(result)).first->second;
  }

  /// Two repetitions may end before the power limit bites. So the warm one takes the mean time of `count` of them.
  RunResult sustained(TenantId id, std::uint64_t count, RunResult baseline) const {
    Pace pace = workload.tenants[id].pace;
    pace.repeat = count;
    const RunResult whole = run(id, pace);
    if (whole.partial) return baseline;
    const RepetitionTotals& totals = whole.tenants.front().totals;
    const Repetition& cold = baseline.tenants.front().repetitions.front();
    const auto mean_of_rest = [&](double sum, Time first) {
      return Time(std::llround((sum - static_cast<double>(first.count())) / static_cast<double>(count - 1)));
    };
    Repetition& warm = baseline.tenants.front().repetitions.back();
    warm.busy.gpu = mean_of_rest(totals.gpu, cold.busy.gpu);
    const Time running =
        mean_of_rest(totals.spent[static_cast<std::size_t>(Activity::kRunning)], cold.spent[Activity::kRunning]);
    const Time longer = running - warm.spent[Activity::kRunning];
    const Time host =
        mean_of_rest(totals.spent[static_cast<std::size_t>(Activity::kHost)], cold.spent[Activity::kHost]);
    warm.end += longer + host - warm.spent[Activity::kHost];
    warm.spent[Activity::kRunning] = running;
    warm.spent[Activity::kHost] = host;
    // A launch's last entry is its latest, or the mean of its extrapolated repetitions.
    std::map<std::uint64_t, const KernelResult*> latest;
    for (const KernelResult& kernel : whole.kernels) latest[kernel.launch] = &kernel;
    for (KernelResult& kernel : baseline.kernels) {
      const auto found = latest.find(kernel.launch);
      if (kernel.repetition == 0 || found == latest.end()) continue;
      kernel.duration = found->second->duration;
      kernel.cycles = found->second->cycles;
      kernel.ceiling = found->second->ceiling;
    }
    return baseline;
  }
};

}  // namespace

void check_scenario(const Scenario& scenario, const TraceSource& traces, const RunOptions& options) {
  check_workload(scenario.machine, placement_of(scenario, traces, options).workload, options);
}

void check_energy_compares(const Scenario& scenario, const TraceSource& traces) {
  for (const TenantSpec& tenant : scenario.tenants) {
    if (!tenant.pace.repeat) {
      throw scenario.error(tenant, "repeat",
                           "an endless tenant does more work in some runs than in others, so their energies do not "
                           "compare; give it a number of repetitions");
    }
    if (has_timed_launches(open_trace_of(scenario, tenant, traces)))
      throw scenario.error(tenant, "trace", "its kernels have their times from a profile, and no energy; rank by time");
  }
}

ScenarioResult run_scenario(const Scenario& scenario, const TraceSource& traces, const ScenarioOptions& options) {
  const Placement placement = placement_of(scenario, traces, options.run);
  // What does not fit is refused before any baseline has taken its time.
  if (scenario.baseline) check_workload(scenario.machine, placement.workload, options.run);
  const std::size_t tenants = placement.workload.tenants.size();
  const LoneRuns alone{scenario, placement.workload, traces, options};
  Baselines own;
  std::vector<const RunResult*> baselines;
  for (TenantId id = 0; scenario.baseline && id < tenants; ++id) {
    baselines.push_back(alone.baseline(id, options.baselines != nullptr ? *options.baselines : own));
    if (baselines.back() == nullptr)
      return summarise_scenario(placement, {.partial = true, .tenants = std::vector<TenantRun>(tenants)}, {});
  }
  if (options.next_run) options.next_run("");
  RunResult run = run_workload(scenario.machine, placement.workload, options.run);

  std::deque<RunResult> sustained;
  for (TenantId id = 0; id < baselines.size() && !run.partial && run.was_throttled(scenario.machine.spec); ++id) {
    if (const std::uint64_t count = run.tenants[id].totals.count; count > kBaselineRepetitions)
      baselines[id] = &sustained.emplace_back(alone.sustained(id, count, *baselines[id]));
  }
  return summarise_scenario(placement, std::move(run), baselines);
}

RunResult simulate(const Machine& machine, const traces::TraceReader& trace, const RunOptions& options) {
  const auto open = [&](const std::filesystem::path&) -> const traces::TraceReader& { return trace; };
  return run_scenario(lone_scenario(machine, trace.name()), open, {options}).run;
}

}  // namespace warpline::models
