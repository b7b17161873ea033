#include "models/scenario/scenario_result.hpp"

#include <algorithm>
#include <cmath>

namespace warpline::models {
namespace {

TenantFigures figures_of(const TenantRun& run, bool jitters) {
  const RepetitionTotals& totals = run.totals;
  std::vector<Time> latencies;
  for (const Repetition& repetition : run.repetitions) latencies.push_back(repetition.latency());
  TenantFigures figures{.latency = summarise_latencies(std::move(latencies)),
                        .counters = run.counters,
                        .busy = {totals.mean(totals.gpu), totals.mean(totals.host)}};
  // These are known of all repetitions, where the others may be of a sample.
  figures.latency.mean = totals.mean(totals.latency);
  figures.latency.max = totals.slowest;
  figures.latency.samples = totals.count - (jitters ? totals.reused : 0);
  for (std::size_t index = 0; index < kActivityNames.size(); ++index)
    figures.spent[static_cast<Activity>(index)] = totals.mean(totals.spent[index]);
  return figures;
}

// Alone, a repetition takes the baseline's cold time first and its warm time from then on, and waits only for the one
// before it.
TenantRun repetitions_alone(const std::vector<Repetition>& shared, const Pace& pace,
                            const std::vector<Repetition>& baseline) {
  TenantRun alone;
  Time free_at;
  for (const Repetition& repetition : shared) {
    const Repetition& like = alone.repetitions.empty() ? baseline.front() : baseline.back();
    const Time wait = pace.is_open() ? std::max(Time(), free_at - repetition.arrival) : Time();
    free_at = repetition.arrival + wait + like.latency();
    Repetition& added = alone.repetitions.emplace_back(like);
    added.arrival = repetition.arrival;
    added.end = free_at;
    added.spent[Activity::kQueue] += wait;
    alone.totals.add(added);
  }
  return alone;
}

TenantResult tenant_result(const Placement& placement, TenantId id, const RunResult& run) {
  const Workload& workload = placement.workload;
  const TenantPlan& plan = workload.tenants[id];
  const RepetitionTotals& totals = run.tenants[id].totals;
  TenantResult tenant{.name = plan.name,
                      .sms = workload.sms_of(plan),
                      .l2_slices = workload.instances[plan.instance].slices.count,
                      .mig_profile = placement.mig_profiles.empty() ? "" : placement.mig_profiles[plan.instance],
                      .repetitions = totals.count,
                      .reused = totals.reused,
                      .finish = plan.pace.repeat == totals.count ? totals.last_end : run.time,
                      .joules = run.tenants[id].joules};
  const Time span = (totals.count == 0 ? run.time : totals.last_end) - plan.pace.start;
  const double done = totals.count == 0 ? run.tenants[id].unfinished_share : static_cast<double>(totals.count);
  if (span > Time()) tenant.throughput = done / to_seconds(span);
  if (totals.count > 0) tenant.shared = figures_of(run.tenants[id], plan.jitter);
  return tenant;
}

// Returns how long, in seconds, the work that the tenant did would take alone.
double add_baseline(TenantResult& tenant, const Pace& pace, const TenantRun& shared, const RunResult& baseline) {
  const std::vector<Repetition>& samples = baseline.tenants.front().repetitions;
  const double cold = to_seconds(samples.front().latency());
  if (shared.repetitions.empty()) return shared.unfinished_share * cold;

  // The counters weigh the cold repetition and the warm one as the shared run's do.
  const auto simulated = static_cast<std::int64_t>(tenant.repetitions - tenant.reused);
  TenantRun alone = repetitions_alone(shared.repetitions, pace, samples);
  for (const KernelResult& kernel : baseline.kernels) {
    for (const CounterDefinition& definition : kCounterDefinitions)
      alone.counters[definition.counter] +=
          kernel.counters[definition.counter] * (kernel.repetition == 0 ? 1 : simulated - 1);
    if (kernel.repetition + 1 == samples.size()) tenant.kernels_alone.push_back(kernel);
  }
  tenant.alone = figures_of(alone, false);
  return cold +
         (static_cast<double>(tenant.repetitions - 1) + shared.unfinished_share) * to_seconds(samples.back().latency());
}

Time mean_time(std::int64_t picoseconds, std::int64_t count) { return Time(count > 0 ? picoseconds / count : 0); }

}  // namespace

LatencySummary summarise_latencies(std::vector<Time> latencies) {
  std::ranges::sort(latencies, {}, &Time::count);
  const auto percentile = [&](std::size_t percent) { return latencies[(latencies.size() * percent + 99) / 100 - 1]; };
  const auto count = static_cast<double>(latencies.size());
  double sum = 0;
  for (const Time latency : latencies) sum += static_cast<double>(latency.count());
  const Time mean(std::llround(sum / count));
  double squares = 0;
  for (const Time latency : latencies) squares += std::pow(to_seconds(latency - mean), 2);
  const double variation = mean > Time() ? std::sqrt(squares / count) / to_seconds(mean) : 0;
  return {mean, percentile(50), percentile(90), percentile(99), latencies.back(), variation, latencies.size()};
}

double TenantFigures::l2_hit_rate() const {
  return static_cast<double>(counters[Counter::kL2ReadHits]) /
         static_cast<double>(std::max<std::int64_t>(counters[Counter::kL2ReadSectors], 1));
}

Time TenantFigures::l2_wait() const {
  return mean_time(counters[Counter::kL2QueueTime], counters[Counter::kCrossbarRequests]);
}

Time TenantFigures::dram_wait() const {
  return mean_time(counters[Counter::kDramQueueTime], counters[Counter::kDramFills]);
}

std::optional<double> TenantResult::slowdown() const {
  if (!shared || !alone || alone->latency.mean == Time()) return std::nullopt;
  return to_seconds(shared->latency.mean) / to_seconds(alone->latency.mean);
}

std::optional<double> TenantResult::gpu_slowdown() const {
  if (!shared || !alone || alone->busy.gpu == Time()) return std::nullopt;
  return to_seconds(shared->busy.gpu) / to_seconds(alone->busy.gpu);
}

bool ScenarioResult::reused() const {
  return std::ranges::any_of(tenants, [](const TenantResult& tenant) { return tenant.reused > 0; });
}

std::vector<std::string> ScenarioResult::names() const {
  std::vector<std::string> all(tenants.size());
  std::ranges::transform(tenants, all.begin(), &TenantResult::name);
  return all;
}

ScenarioResult summarise_scenario(const Placement& placement, RunResult run,
                                  std::span<const RunResult* const> baselines) {
  ScenarioResult result;
  double work = 0;
  std::vector<double> slowdowns;
  for (TenantId id = 0; id < run.tenants.size(); ++id) {
    TenantResult& tenant = result.tenants.emplace_back(tenant_result(placement, id, run));
    if (baselines.empty()) continue;
    work += add_baseline(tenant, placement.workload.tenants[id].pace, run.tenants[id], *baselines[id]);
    if (const std::optional<double> slowdown = tenant.slowdown()) slowdowns.push_back(*slowdown);
  }
  if (!baselines.empty() && run.time > Time()) result.system_throughput = work / to_seconds(run.time);
  if (slowdowns.size() == result.tenants.size())
    result.fairness = std::ranges::min(slowdowns) / std::ranges::max(slowdowns);
  result.run = std::move(run);
  return result;
}

MachineSpec share_of(const MachineSpec& spec, const TenantResult& tenant) {
  MachineSpec share = spec;
  share.sm.count = std::max(1U, tenant.sms / spec.span);
  share.l2.slices = tenant.l2_slices;
  share.dram.bandwidth = spec.dram.bandwidth * tenant.l2_slices / spec.l2.slices;
  return share;
}

}  // namespace warpline::models
