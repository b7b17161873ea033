#include "tools/sweep/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "models/scenario/host_settings.hpp"
#include "sim/text.hpp"
#include "tools/common/machine_keys.hpp"

namespace warpline::sweep {
namespace {

/// The GPUs' own time, unless an axis is about what happens around their work.
Plan with_default_rank(Plan plan) {
  const auto is_about_host = [](const config::Setting& axis) {
    return std::ranges::any_of(std::array{"host.", "launch.", "copy.", "pcie.", "ideal.host"},
                               [&](const char* start) { return axis.key.starts_with(start); }) ||
           axis.key.ends_with(".launch");
  };
  if (plan.rank.empty())
    plan.rank = plan.own_hosts || std::ranges::any_of(plan.axes, is_about_host) ? "time" : "gpu-time";
  return plan;
}

Metric metric_of(const Plan& plan) {
  const auto* metric = std::ranges::find(kMetrics, plan.rank, &Metric::name);
  if (metric == kMetrics.end())
    throw InputError({.option = "--rank"},
                     fmt::format("'{}' is not one of {}", plan.rank, list_choices(metric_names())));
  if (metric->needs_scenario && !std::ranges::all_of(plan.subjects, &Subject::is_scenario))
    throw InputError(
        fmt::format("only scenarios can be ranked by {}; choose gpu-time, time, kernel-time or energy", plan.rank));
  return *metric;
}

/// Replaces the value "all" of a key that has choices with those choices.
void spell_out_all(config::Setting& axis) {
  if (axis.values != std::vector<std::string>{"all"}) return;
  std::vector<std::string> choices = choices_of_key(axis.key);
  if (!choices.empty()) axis.values = std::move(choices);
}

}  // namespace

Sweep::Sweep(Plan plan, const std::filesystem::path& folder, unsigned max_points, const Monitor& monitor)
    : monitor_(monitor),
      plan_(with_default_rank(std::move(plan))),
      metric_(metric_of(plan_)),
      contents_(folder / "imported", monitor) {
  std::ranges::for_each(plan_.axes, spell_out_all);
  const std::vector<Point> points = choose_points(plan_, max_points);
  choose_hosts();
  for (const Point& point : points) {
    monitor_.report("Checking points", static_cast<double>(rows_.size()) / static_cast<double>(points.size()));
    rows_.push_back(add_runs(point));
  }
  add_baseline();
  check_fit();

  store_.emplace(folder);
  for (auto& [key, run] : runs_) {
    const models::Scenario scenario = run.job.load();
    presets_.try_emplace(scenario.machine.spec.checked.preset, scenario.machine.spec.checked);
    run.result = store_->read(key, scenario.tenants);
    run.was_stored = run.result.has_value();
  }
}

// A preset also describes the host that it was measured on, and those differ by more than most GPUs do.
void Sweep::choose_hosts() {
  const auto names_machine = [](const config::Setting& setting) { return setting.key == "machine"; };
  Point reference;
  std::ranges::copy_if(plan_.baseline, std::back_inserter(reference), names_machine);
  if (plan_.own_hosts || (reference.empty() && std::ranges::none_of(plan_.axes, names_machine))) return;
  for (const Subject& subject : plan_.subjects)
    hosts_.push_back(models::host_settings(Job(plan_, subject, reference).load().machine));
}

Job Sweep::job_at(std::size_t subject, const Point& point) const {
  return {plan_, plan_.subjects[subject], point, holds_host() ? hosts_[subject] : std::vector<std::string>()};
}

Row Sweep::add_runs(const Point& point) {
  Row row{point};
  for (const Subject& subject : plan_.subjects) {
    const Job job = job_at(row.keys.size(), point);
    try {
      job.load();
    } catch (const InputError& error) {
      if (point.size() < 2) throw;
      throw InputError(error.place(), fmt::format("{} (at {})", error.cause(), describe(point)), error.kind());
    }
    const std::string key = job.key(contents_);
    runs_.try_emplace(key, Run{job, row.keys.size(), fmt::format("{} at {}", subject.name, describe(point))});
    row.keys.push_back(key);
  }
  return row;
}

void Sweep::add_baseline() {
  Row baseline;
  try {
    baseline = add_runs(plan_.baseline);
  } catch (const InputError& error) {
    throw InputError(error.place(), error.cause() + " (in the baseline, whose keys --baseline KEY=VALUE sets)",
                     error.kind());
  }
  baseline.unchanged = unchanged_keys(baseline.point);
  const auto same = std::ranges::find(rows_, baseline.keys, &Row::keys);
  (same != rows_.end() ? *same : rows_.emplace_back(std::move(baseline))).is_baseline = true;
}

Point Sweep::unchanged_keys(const Point& point) const {
  Point unchanged;
  for (const config::Setting& axis : plan_.axes) {
    if (std::ranges::count(point, axis.key, &config::Setting::key) > 0) continue;
    std::set<std::string> values;
    for (std::size_t subject = 0; subject < plan_.subjects.size(); ++subject)
      values.insert(job_at(subject, point).value_of(axis.key));
    if (values.size() == 1 && !values.contains(""))
      unchanged.push_back({axis.key, axis.origin, config::Setting::Form::kSingle, {*values.begin()}});
  }
  return unchanged;
}

const Row& Sweep::baseline() const { return *std::ranges::find_if(rows_, &Row::is_baseline); }

// That a kernel does not fit some points is a finding. That nothing fits is a mistake.
void Sweep::check_fit() {
  std::size_t checked = 0;
  std::vector<std::pair<Run*, std::string>> misfits;
  for (auto& [key, run] : runs_) {
    monitor_.report("Checking kernels", static_cast<double>(checked++) / static_cast<double>(runs_.size()));
    try {
      run.job.check_fit(contents_);
    } catch (const InputError& error) {
      misfits.emplace_back(&run, error.what());
    }
  }
  std::ranges::sort(misfits, {}, [](const auto& misfit) { return misfit.first->label; });
  if (misfits.size() == runs_.size())
    throw InputError(fmt::format("no point can run; {}: {}", misfits.front().first->label, misfits.front().second));
  for (const auto& [run, error] : misfits) report_failure(*run, error);
}

void Sweep::run(const TaskRunner& runner) {
  std::size_t ended = 0;
  std::vector<Task> tasks;
  std::set<std::string> queued;
  const auto queue = [&](const Row& row) {
    for (const std::string& key : row.keys) {
      const Run& run = runs_.at(key);
      if (run.result || !run.error.empty() || !queued.insert(key).second) continue;
      const auto take = [this, &ended, key](const std::string& error) {
        ++ended;
        take_result(key, error);
      };
      tasks.push_back({key, run.job.arguments(contents_, store_->draft_of(key)), run.subject, take});
    }
  };
  // The baseline goes first, so that a sweep that is cut short can still be ranked.
  queue(baseline());
  std::ranges::for_each(rows_, queue);

  runner(tasks, [&] {
    return monitor_.go_on("Sweeping", static_cast<double>(ended) / static_cast<double>(tasks.size()),
                          fmt::format("({} of {} runs done)", ended, tasks.size()));
  });
  store_->remove_drafts();
}

void Sweep::report_failure(Run& run, std::string error) const {
  run.error = std::move(error);
  monitor_.warn(fmt::format("{} failed: {}", run.label, run.error));
}

void Sweep::take_result(const std::string& key, const std::string& error) {
  Run& run = runs_.at(key);
  try {
    if (!error.empty()) throw InputError(error);
    if (run.job.key(contents_) != key) throw InputError("an input changed during the sweep; run the sweep again");
    store_->keep(key);
    run.result = store_->read(key, run.job.load().tenants);
    if (!run.result) throw InputError("its result cannot be read back; check the disk");
  } catch (const std::runtime_error& failure) {
    report_failure(run, failure.what());
  }
}

}  // namespace warpline::sweep
