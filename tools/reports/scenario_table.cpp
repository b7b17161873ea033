#include <fmt/core.h>

#include <algorithm>

#include "tools/common/kernel_names.hpp"
#include "tools/common/preset_check.hpp"
#include "tools/common/printable.hpp"
#include "tools/common/table.hpp"
#include "tools/reports/fabric_report.hpp"
#include "tools/reports/job_report.hpp"
#include "tools/reports/power_report.hpp"
#include "tools/reports/range_report.hpp"
#include "tools/reports/run_report.hpp"
#include "tools/reports/scenario_report.hpp"

namespace warpline::reports {
namespace {

using models::Activity;
using models::LatencyStatistic;
using models::ScenarioResult;
using models::TenantFigures;
using models::TenantResult;

constexpr std::size_t kKernelsPerTenant = 3;
constexpr std::size_t kKernelNameWidth = 32;

std::string latency_table(const ScenarioResult& result) {
  Table table({{"Tenant", Table::kLeft},
               {"Has", Table::kLeft},
               {"Runs"},
               {"Per second"},
               {"Mean"},
               {"p50"},
               {"p99"},
               {"Max"},
               {"CV"},
               {"GPU time"},
               {"Slowdown"},
               {"On GPU"}});
  for (const TenantResult& tenant : result.tenants) {
    std::vector<std::string> row{tenant.name + (tenant.reused > 0 ? " +" : ""), share_text(tenant),
                                 format_count(tenant.repetitions), fmt::format("{:.1f}", tenant.throughput)};
    if (tenant.shared) {
      for (const LatencyStatistic statistic :
           {LatencyStatistic::kMean, LatencyStatistic::kP50, LatencyStatistic::kP99, LatencyStatistic::kMax})
        row.push_back(latency_text(tenant, statistic));
      row.insert(row.end(), {format_percent(tenant.shared->latency.variation), format_time(tenant.shared->busy.gpu),
                             ratio_text(tenant.slowdown()), ratio_text(tenant.gpu_slowdown())});
    }
    table.add_row(std::move(row));
  }
  return table.text();
}

std::vector<std::string> time_row(std::string label, const TenantFigures& figures) {
  std::vector<std::string> row{std::move(label)};
  const auto add = [&](Time time) { row.push_back(time == Time() ? "-" : format_time(time)); };
  for (const Activity activity : {Activity::kHost, Activity::kLaunch, Activity::kQueue, Activity::kCopy,
                                  Activity::kWaitingForSms, Activity::kSwitchedOut, Activity::kRunning}) {
    add(figures.spent[activity]);
  }
  row.push_back(figures.counters[models::Counter::kL2ReadSectors] == 0 ? "-" : format_percent(figures.l2_hit_rate()));
  add(figures.l2_wait());
  add(figures.dram_wait());
  return row;
}

std::string time_table(const ScenarioResult& result) {
  Table table({{"Mean run of", Table::kLeft},
               {"Host"},
               {"Launch"},
               {"Queue"},
               {"Copy"},
               {"No SM"},
               {"Switched out"},
               {"Running"},
               {"L2 hit"},
               {"L2 wait"},
               {"DRAM wait"}});
  for (const TenantResult& tenant : result.tenants) {
    if (tenant.shared) table.add_row(time_row(tenant.name, *tenant.shared));
    if (tenant.alone) table.add_row(time_row("  alone", *tenant.alone));
  }
  return table.text();
}

std::string kernel_table(const ScenarioResult& result, const models::MachineSpec& spec) {
  Table table({{"Tenant", Table::kLeft},
               {"Longest kernels", Table::kLeft},
               {"Launches"},
               {"Mean"},
               {"Bound by", Table::kLeft},
               {"Alone"},
               {"Bound by", Table::kLeft}});
  const std::vector<KernelGroup> groups = kernels_by_name(result.run.kernels);
  for (models::TenantId id = 0; id < result.tenants.size(); ++id) {
    const TenantResult& tenant = result.tenants[id];
    const std::vector<KernelGroup> alone = kernels_by_name(tenant.kernels_alone);
    std::size_t shown = 0;
    for (const KernelGroup& group : groups) {
      const models::KernelResult& kernel = *group.longest;
      if (kernel.tenant != id || shown++ >= kKernelsPerTenant) continue;
      std::vector<std::string> row{tenant.name, short_kernel_name(kernel.name, kKernelNameWidth),
                                   format_count(group.launches), format_time(group.mean()),
                                   models::summarise(kernel, share_of(spec, tenant)).bound};
      const auto there =
          std::ranges::find_if(alone, [&](const auto& each) { return each.longest->name == kernel.name; });
      if (there != alone.end())
        row.insert(row.end(), {format_time(there->mean()), models::summarise(*there->longest, spec).bound});
      table.add_row(std::move(row));
    }
  }
  return table.text();
}

std::string closing_lines(const ScenarioResult& result, const models::Scenario& scenario) {
  std::string text = fmt::format("GPU time {}, whole time {} on {} under {}", format_time(result.run.busy.gpu),
                                 format_time(result.run.time), printable(scenario.machine.spec.name),
                                 models::name_of(scenario.sharing));
  if (result.system_throughput) text += "; system throughput " + ratio_text(result.system_throughput);
  if (result.fairness) text += ", fairness " + ratio_text(result.fairness);
  text += "\n" + power_line(result.run, scenario.machine.spec) + check_line(scenario.machine.spec.checked);
  for (const TenantResult& tenant : result.tenants) {
    if (tenant.shared) text += host_note(tenant.shared->busy, " of " + printable(tenant.name));
    if (tenant.reused > 0) {
      text += fmt::format("+ {} runs of {} were copied from a steady interval, not simulated\n",
                          format_count(tenant.reused), printable(tenant.name));
    }
    if (tenant.repetitions == 0 && !result.run.partial) {
      text += fmt::format("{} finished no run, so its rate is by instructions; let the others repeat more often\n",
                          printable(tenant.name));
    }
  }
  if (lacks_percentiles(result)) text += percentile_note("a tenant's repeat");
  return text + exactness_notes(result.run);
}

}  // namespace

std::string share_text(const TenantResult& tenant) {
  return fmt::format("{}{}{} SMs", tenant.mig_profile, tenant.mig_profile.empty() ? "" : ", ", tenant.sms);
}

std::string ratio_text(std::optional<double> ratio) { return ratio ? fmt::format("{:.2f}", *ratio) : "-"; }

std::string latency_text(const TenantResult& tenant, LatencyStatistic statistic) {
  return tenant.shared && tenant.shared->latency.resolves(statistic) ? format_time(tenant.shared->latency.of(statistic))
                                                                     : "-";
}

bool lacks_percentiles(const ScenarioResult& result) {
  return std::ranges::any_of(result.tenants, [](const TenantResult& tenant) {
    return tenant.shared && !tenant.shared->latency.resolves(LatencyStatistic::kP99);
  });
}

std::string percentile_note(std::string_view remedy) {
  return fmt::format("- Too few runs for a percentile: p50 takes {} and p99 {}; {} sets their number\n",
                     fewest_samples_for(LatencyStatistic::kP50), fewest_samples_for(LatencyStatistic::kP99), remedy);
}

std::string scenario_table(const ScenarioResult& result, const models::Scenario& scenario) {
  std::string text =
      partial_notice(result.run) + latency_table(result) + "\n" + range_table(result.run, result.names());
  if (std::ranges::any_of(result.tenants, &TenantResult::repetitions)) text += time_table(result) + "\n";
  if (!result.run.kernels.empty()) text += kernel_table(result, scenario.machine.spec) + "\n";
  text += fabric_text(result.run.fabric);
  for (const models::JobResult& job : result.run.jobs) text += job_text(job, result.tenants[job.tenant].name);
  return text + closing_lines(result, scenario);
}

}  // namespace warpline::reports
