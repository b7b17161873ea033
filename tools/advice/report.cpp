#include "tools/advice/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "tools/common/installation.hpp"
#include "tools/common/preset_check.hpp"
#include "tools/common/printable.hpp"
#include "tools/common/table.hpp"
#include "tools/reports/machine_report.hpp"
#include "tools/reports/scenario_report.hpp"

namespace warpline::advice {
namespace {

constexpr std::size_t kMostLayoutsShown = 40;
constexpr std::size_t kNearestMissesShown = 3;

std::string_view statistic_of(const models::TenantSpec& tenant) {
  return models::kLatencyStatisticNames[static_cast<std::size_t>(tenant.latency_statistic)];
}

/// Shell lines that set the layout up on GPU 0 and start each tenant.
std::vector<std::string> commands_for(const Layout& layout, const models::Scenario& scenario) {
  const bool is_mig = layout.sharing == models::Sharing::kMig;
  std::vector<std::string> lines{"nvidia-cuda-mps-control -d"};
  if (is_mig) {
    std::vector<std::string> instances;
    for (std::size_t id = 0; id < layout.shares.size(); ++id)
      instances.push_back(fmt::format("{}:{}", layout.shares[id].text(), layout.starts[id]));
    lines = {"sudo nvidia-smi -i 0 -mig 1",
             fmt::format("sudo nvidia-smi mig -i 0 -cgi {} -C", fmt::join(instances, ",")),
             "nvidia-smi -L  # lists each instance's UUID"};
  }
  for (std::size_t id = 0; id < layout.shares.size(); ++id) {
    const models::TenantSpec& tenant = scenario.tenants[id];
    const Share& share = layout.shares[id];
    std::string line =
        is_mig ? "CUDA_VISIBLE_DEVICES=UUID" : fmt::format("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE={}", share.percent);
    if (!is_mig && mps_priority(tenant, scenario) != 0) line += " CUDA_MPS_CLIENT_PRIORITY=1";
    if (tenant.queues != 0) line += fmt::format(" CUDA_DEVICE_MAX_CONNECTIONS={}", tenant.queues);
    lines.push_back(fmt::format("{} PROGRAM  # {}{}", line, printable(tenant.name),
                                is_mig ? ", with the UUID of a " + share.text() : ""));
  }
  return lines;
}

/// The instances that still fit, or the part of the SMs that is within no MPS limit.
std::vector<Share> left_free(const Layout& layout) {
  std::vector<Share> shares;
  for (const models::MigProfile& profile : layout.free) shares.push_back({.profile = profile});
  unsigned limits = 0;
  for (const Share& share : layout.shares) limits += share.percent;
  if (limits < kUnlimited) shares.push_back({kUnlimited - limits});
  return shares;
}

std::string free_text(const Layout& layout) {
  std::vector<std::string> texts;
  for (const Share& share : left_free(layout)) texts.push_back(share.text());
  return texts.empty() ? "nothing" : fmt::to_string(fmt::join(texts, " + "));
}

std::string free_sentence(const Layout& layout) {
  if (left_free(layout).empty()) return "It leaves nothing free.";
  if (!layout.free.empty()) return fmt::format("It leaves room for {}.", printable(free_text(layout)));
  return fmt::format(
      "It leaves {} of the SMs free. Work there would share L2 and DRAM, so add it as a tenant and ask again.",
      free_text(layout));
}

Json shares_json(const std::vector<Share>& shares) {
  Json list = Json::array();
  for (const Share& share : shares)
    list.push_back(share.profile ? Json{{"mig", share.profile->name}} : Json{{"sm_percent", share.percent}});
  return list;
}

/// Names what is held against the target, which with too few repetitions is no percentile.
std::string latency_heading(const models::TenantSpec& tenant, const models::TenantResult& result) {
  std::string name(statistic_of(tenant));
  if (result.shared && !result.shared->latency.resolves(tenant.latency_statistic)) {
    const bool is_median = tenant.latency_statistic == models::LatencyStatistic::kP50;
    name = fmt::format("{} of {}", is_median ? "middle" : "slowest", result.shared->latency.samples);
  }
  return fmt::format("{} (<= {})", name, format_time(tenant.latency_target));
}

std::string layout_table(std::span<const Trial> trials, const models::Scenario& scenario) {
  std::vector<Table::Column> columns{{"#"}, {"Sharing", Table::kLeft}};
  for (std::size_t id = 0; id < scenario.tenants.size(); ++id) {
    const models::TenantSpec& tenant = scenario.tenants[id];
    columns.push_back({tenant.name});
    columns.push_back(
        {has_target(tenant) ? latency_heading(tenant, trials.front().result->tenants[id]) : "Per second"});
  }
  columns.insert(columns.end(),
                 {{"Throughput"}, {"GPU time"}, {"Whole time"}, {"Energy"}, {"Left free", Table::kLeft}});
  Table table(std::move(columns));
  std::size_t place = 0;
  for (const Trial& trial : trials) {
    std::vector<std::string> row{std::to_string(++place), std::string(name_of(trial.layout.sharing))};
    for (std::size_t id = 0; id < scenario.tenants.size(); ++id) {
      const models::TenantResult& result = trial.result->tenants[id];
      const std::optional<Time> latency = judged_latency(scenario.tenants[id], result);
      row.push_back(trial.layout.shares[id].text());
      if (has_target(scenario.tenants[id])) {
        row.push_back(latency ? format_time(*latency) : "never ends");
      } else {
        row.push_back(fmt::format("{:.1f}", result.throughput));
      }
    }
    row.push_back(fmt::format("{:.3f}", trial.result->system_throughput.value_or(0)));
    const models::RunResult& run = trial.result->run;
    row.push_back(format_time(run.busy.gpu));
    row.push_back(format_time(run.time) + (run.busy.is_host_bound() ? "*" : ""));
    row.push_back(run.power ? format_energy(run.power->energy.total()) : "-");
    row.push_back(free_text(trial.layout));
    table.add_row(std::move(row));
  }
  return table.text();
}

std::string advice_notes(const Advice& advice, const models::Scenario& scenario) {
  std::string notes =
      fmt::format("Layouts: {} meet the targets, {} miss them, {} ruled out without a run",
                  advice.count(Verdict::kMeets), advice.count(Verdict::kMisses), advice.count(Verdict::kRuledOut));
  for (const auto& [verdict, words] : {std::pair(Verdict::kSurplus, "not run because less is enough"),
                                       {Verdict::kRefused, "cannot hold the tenants"},
                                       {Verdict::kFailed, "failed"},
                                       {Verdict::kPending, "not tried before the interruption"}}) {
    if (advice.count(verdict) > 0) notes += fmt::format(", {} {}", advice.count(verdict), words);
  }
  notes += ".\n";
  std::set<int> levels;
  for (const models::TenantSpec& tenant : scenario.tenants) levels.insert(tenant.priority);
  if (levels.size() > 2) notes += "MPS has two priorities, so all but the most urgent tenants ran at the lower one.\n";
  const auto& trials = advice.trials;
  if (const auto refused = std::ranges::find(trials, Verdict::kRefused, &Trial::verdict); refused != trials.end())
    notes += fmt::format("The first refusal: {}\n", printable(refused->reason));
  if (std::ranges::none_of(trials, [](const Trial& trial) { return trial.layout.sharing == models::Sharing::kMig; }))
    notes += fmt::format("{} has no MIG layout for these tenants.\n", printable(scenario.machine.spec.name));
  if (std::ranges::any_of(trials, [](const Trial& trial) { return trial.result && trial.result->reused(); }))
    notes += "Some repetitions were copied from a steady interval, so a rare delay can be missed.\n";
  if (std::ranges::any_of(trials, [](const Trial& trial) { return trial.result && trial.result->run.uncertainty; }))
    notes += "Sampled: launches took their times from rehearsals, and their overlap was modelled.\n";
  if (std::ranges::any_of(trials,
                          [](const Trial& trial) { return trial.result && trial.result->run.busy.is_host_bound(); }))
    notes += "* The host bounds the whole time.\n";
  if (advice.count(Verdict::kMeets) > kMostLayoutsShown) notes += "The table is cut short; --json has every layout.\n";
  return notes + check_line(scenario.machine.spec.checked);
}

Json trial_json(const Trial& trial, const models::Scenario& scenario) {
  Json shares = shares_json(trial.layout.shares);
  for (std::size_t id = 0; trial.layout.sharing == models::Sharing::kMps && id < shares.size(); ++id)
    shares[id]["priority"] = mps_priority(scenario.tenants[id], scenario);
  Json object = {{"sharing", name_of(trial.layout.sharing)},
                 {"shares", shares},
                 {"free", shares_json(left_free(trial.layout))},
                 {"verdict", kVerdictNames[static_cast<std::size_t>(trial.verdict)]}};
  if (!trial.reason.empty()) object["reason"] = trial.reason;
  if (trial.verdict == Verdict::kMeets) object["commands"] = commands_for(trial.layout, scenario);
  if (trial.result) object.update(reports::sharing_json(*trial.result, laid_out(scenario, trial.layout)));
  return object;
}

}  // namespace

std::string advice_text(const Advice& advice, const models::Scenario& scenario) {
  const std::span<const Trial> trials = advice.trials;
  std::string text;
  if (const std::size_t met = advice.count(Verdict::kMeets); met > 0) {
    text = fmt::format(
        "{}\nTo apply the first:\n  {}\n{}\n", layout_table(trials.first(std::min(met, kMostLayoutsShown)), scenario),
        fmt::join(commands_for(trials.front().layout, scenario), "\n  "), free_sentence(trials.front().layout));
  } else {
    const bool is_whole = advice.count(Verdict::kPending) + advice.count(Verdict::kFailed) == 0;
    text = is_whole ? "No layout meets the targets.\n" : "No layout that was simulated meets the targets.\n";
    for (const std::string& reason : advice.hopeless) text += printable(reason) + ".\n";
    if (const std::size_t missed = advice.count(Verdict::kMisses); missed > 0)
      text += "The nearest:\n\n" + layout_table(trials.first(std::min(missed, kNearestMissesShown)), scenario);
  }
  return (advice.count(Verdict::kPending) > 0 ? "Partial result, interrupted\n\n" : "") + text + "\n" +
         advice_notes(advice, scenario);
}

Json advice_json(const Advice& advice, const models::Scenario& scenario, const std::vector<std::string>& warnings) {
  Json targets = Json::array();
  for (const models::TenantSpec& tenant : scenario.tenants) {
    if (!has_target(tenant)) continue;
    targets.push_back({{"tenant", tenant.name},
                       {"statistic", statistic_of(tenant)},
                       {"latency_ns", to_nanoseconds(tenant.latency_target)}});
  }
  Json layouts = Json::array();
  for (const Trial& trial : advice.trials) layouts.push_back(trial_json(trial, scenario));
  return {{"schema", "warpline.advise/1"},
          {"version", version()},
          {"warnings", warnings},
          {"targets", targets},
          {"layouts", layouts},
          {"machine", reports::machine_json(scenario.machine)},
          {"checked", check_json(scenario.machine.spec.checked)}};
}

}  // namespace warpline::advice
