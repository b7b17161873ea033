#include "tools/sweep/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tools/common/installation.hpp"
#include "tools/common/preset_check.hpp"
#include "tools/common/printable.hpp"
#include "tools/common/table.hpp"
#include "tools/sweep/axis.hpp"
#include "tools/sweep/ranking.hpp"

namespace warpline::sweep {
namespace {

constexpr std::size_t kMostRowsShown = 40;
constexpr std::size_t kMostSubjectsShown = 6;
constexpr std::size_t kWidestHeading = 24;

std::string gain_text(std::optional<double> gain) { return gain ? fmt::format("{:.3f}", *gain) : "-"; }

std::string figure_text(const Metric& metric, const RunFigures& result) {
  const std::optional<double> figure = result.find(metric.figure);
  if (figure && metric.figure == kEnergy.figure) return format_energy(*figure);
  return figure && metric.figure.ends_with("_ns") ? format_time(Time(std::llround(*figure * 1000))) : gain_text(figure);
}

/// GPU time and whole time stand side by side, whatever ranks.
std::vector<Metric> times_beside(const Metric& ranking) {
  std::vector<Metric> times;
  for (const Metric& metric : {kGpuTime, kWholeTime}) {
    if (metric.name != ranking.name) times.push_back(metric);
  }
  return times;
}

std::vector<std::string> table_row(const Sweep& sweep, const Standing& standing, std::size_t place) {
  const Row& row = *standing.row;
  std::vector<std::string> cells{standing.mean_gain ? std::to_string(place) : "-"};
  for (const config::Setting& axis : sweep.plan().axes) {
    const std::string value = value_at(row, axis);
    cells.push_back(value.empty() ? "unchanged" : value);
  }
  for (std::size_t subject = 0; subject < std::min(row.keys.size(), kMostSubjectsShown); ++subject) {
    const Run& run = sweep.runs().at(row.keys[subject]);
    const auto text_of = [&](const Metric& metric) {
      return figure_text(metric, *run.result) + (metric.name == kWholeTime.name && run.result->host_bound ? "*" : "");
    };
    cells.push_back(run.result ? fmt::format("{}{} ({})", run.result->approximate ? "~" : "", text_of(sweep.metric()),
                                             gain_text(standing.gains[subject]))
                               : run.status());
    for (const Metric& metric : times_beside(sweep.metric())) cells.push_back(run.result ? text_of(metric) : "");
  }
  std::vector<std::string_view> remarks;
  if (row.is_baseline) remarks.emplace_back("baseline");
  if (standing.misses_target) remarks.emplace_back("misses a target");
  cells.insert(cells.end(), {gain_text(standing.mean_gain), fmt::to_string(fmt::join(remarks, ", "))});
  return cells;
}

std::string table_notes(const Sweep& sweep) {
  std::string notes = fmt::format(
      "Ranked by {}. In brackets and in the mean, the gain over the baseline: more is better.\n", sweep.metric().name);
  std::map<std::string, unsigned> counts;
  for (const auto& [key, run] : sweep.runs()) {
    ++counts[run.was_stored ? "stored" : run.status()];
    if (run.result && run.result->approximate) ++counts["approximate"];
    if (run.result && run.result->host_bound) ++counts["host"];
    if (run.result && run.result->find(kTargetFigure)) ++counts["target"];
    if (run.result && run.result->has_few_samples) ++counts["few"];
  }
  if (counts["approximate"] > 0) notes += "~ The trace of some kernel is approximate.\n";
  if (counts["host"] > 0) notes += "* The host bounds the whole time.\n";
  if (counts["target"] > 0 && sweep.metric().name == "p99")
    notes += "The p99 and the gain are those of the tenant that does worst against its latency_target.\n";
  if (counts["few"] > 0 && sweep.metric().name == "p99")
    notes += "Where a tenant has fewer than 100 repetitions, its slowest stands for the p99.\n";
  if (sweep.holds_host())
    notes += "Every machine has the baseline's host; --own-hosts gives each that of its preset.\n";
  const std::vector<Subject>& subjects = sweep.plan().subjects;
  for (std::size_t subject = 0; subject < subjects.size(); ++subject) {
    if (score_of(sweep, sweep.baseline().keys[subject]).value_or(0) > 0) continue;
    notes += fmt::format("The means leave out {}, for which the baseline has no {}.\n",
                         printable(subjects[subject].name), sweep.metric().name);
  }
  if (sweep.rows().size() > kMostRowsShown || subjects.size() > kMostSubjectsShown)
    notes += "The table is cut short; results.csv has every run.\n";
  for (const auto& [name, check] : sweep.presets()) notes += check_line(check);
  notes += fmt::format("Runs: {} simulated, {} reused, {} failed", counts["done"], counts["stored"], counts["failed"]);
  if (counts["pending"] > 0) notes += fmt::format(", {} left for the same command to finish", counts["pending"]);
  return notes + ".\n";
}

Json optional_json(std::optional<double> number) { return number ? Json(*number) : Json(); }

Json settings_json(const std::vector<config::Setting>& settings) {
  Json object = Json::object();
  for (const config::Setting& setting : settings) object[setting.key] = setting.values.front();
  return object;
}

/// The row's value of each axis of figures, in the unit of its column in the CSV.
Json numbers_json(const Plan& plan, const Row& row) {
  Json object = Json::object();
  for (const config::Setting& axis : plan.axes) {
    if (const Dimension* dimension = dimension_of(axis))
      object[axis.key] = optional_json(dimension->number_in(value_at(row, axis)));
  }
  return object;
}

Json sweep_run_json(const Sweep& sweep, const Standing& standing, std::size_t subject) {
  const std::string& key = standing.row->keys[subject];
  const Run& run = sweep.runs().at(key);
  Json object = {{"workload", sweep.plan().subjects[subject].name},
                 {"status", run.status()},
                 {"gain", optional_json(standing.gains[subject])}};
  if (!run.error.empty()) object["error"] = run.error;
  if (!run.result) return object;
  for (const Metric& metric : kMetrics)
    object[std::string(metric.figure)] = optional_json(run.result->find(metric.figure));
  for (const char* name : kLinkFigures) object[name] = optional_json(run.result->find(name));
  object[kTargetFigure] = optional_json(run.result->find(kTargetFigure));
  object["host_bound"] = run.result->host_bound;
  object["approximate"] = run.result->approximate;
  object["warnings"] = run.result->warnings;
  object["file"] = ResultStore::file_of(key).string();
  return object;
}

}  // namespace

std::string ranked_table(const Sweep& sweep) {
  const Plan& plan = sweep.plan();
  std::vector<Table::Column> columns{{"#"}};
  for (const config::Setting& axis : plan.axes) columns.push_back({axis.key, Table::kLeft});
  for (std::size_t subject = 0; subject < std::min(plan.subjects.size(), kMostSubjectsShown); ++subject) {
    columns.push_back({truncate(printable(plan.subjects[subject].name), kWidestHeading)});
    for (const Metric& metric : times_beside(sweep.metric()))
      columns.push_back({metric.name == kGpuTime.name ? "GPU" : "Whole"});
  }
  columns.insert(columns.end(), {{"Geomean"}, {"", Table::kLeft}});
  Table table(std::move(columns));
  std::size_t place = 0;
  for (const Standing& standing : rank(sweep)) {
    if (++place <= kMostRowsShown || standing.row->is_baseline) table.add_row(table_row(sweep, standing, place));
  }
  const bool is_partial =
      std::ranges::any_of(sweep.runs(), [](const auto& run) { return run.second.status() == "pending"; });
  return (is_partial ? "Partial result, interrupted\n\n" : "") + table.text() + "\n" + table_notes(sweep);
}

Json results_json(const Sweep& sweep) {
  const Plan& plan = sweep.plan();
  Json points = Json::array();
  for (const Standing& standing : rank(sweep)) {
    Json runs = Json::array();
    for (std::size_t subject = 0; subject < plan.subjects.size(); ++subject)
      runs.push_back(sweep_run_json(sweep, standing, subject));
    points.push_back({{"values", settings_json(standing.row->point)},
                      {"unchanged", settings_json(standing.row->unchanged)},
                      {"numbers", numbers_json(plan, *standing.row)},
                      {"misses_target", standing.misses_target},
                      {"is_baseline", standing.row->is_baseline},
                      {"mean_gain", optional_json(standing.mean_gain)},
                      {"runs", runs}});
  }
  Json checked = Json::array();
  for (const auto& [name, check] : sweep.presets()) checked.push_back(check_json(check));
  return {{"schema", "warpline.sweep/1"},
          {"version", version()},
          {"machine", plan.machine.empty() ? Json() : Json(plan.machine)},
          {"checked", checked},
          {"set", settings_json(plan.fixed)},
          {"options",
           {{"rank", plan.rank},
            {"own_hosts", plan.own_hosts},
            {"sample", plan.sample ? Json(*plan.sample) : Json()},
            {"seed", plan.seed},
            {"kernels", plan.kernels ? Json(*plan.kernels) : Json()},
            {"reuse", plan.reuse},
            {"cold", plan.cold},
            {"strict", plan.strict}}},
          {"points", points}};
}

}  // namespace warpline::sweep
