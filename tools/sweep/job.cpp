#include "tools/sweep/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "models/scenario/run_scenario.hpp"
#include "models/scenario/steps.hpp"
#include "tools/common/installation.hpp"
#include "tools/common/kernel_selection.hpp"
#include "tools/common/machine_keys.hpp"
#include "tools/sweep/metrics.hpp"

namespace warpline::sweep {
namespace {

/// A scenario's own keys, sorted, without the paths: what counts of those is their content.
std::string scenario_text(const models::Scenario& scenario) {
  std::map<std::string, std::string> values;
  for (const config::Setting& setting : scenario.document->settings()) {
    if (setting.key != "machine" && !setting.key.ends_with(".trace") && !setting.values.empty())
      values[setting.key] = fmt::to_string(fmt::join(setting.values, ","));
  }
  std::string text;
  for (const auto& [key, value] : values) text += fmt::format("{}={}\n", key, value);
  return text;
}

}  // namespace

Job::Job(const Plan& plan, const Subject& subject, const Point& point, std::vector<std::string> host)
    : plan_(&plan), subject_(&subject), machine_(plan.machine), host_(std::move(host)) {
  for (const auto* settings : {&plan.fixed, &point}) {
    for (const config::Setting& setting : *settings) {
      if (!subject.is_scenario && (setting.key == "sharing" || setting.key.starts_with("tenants.")))
        throw InputError(setting.place(), "only a scenario has this key; sweep one in place of traces");
      if (setting.key == "machine" && !subject.is_scenario) {
        machine_ = setting.values.front();
      } else {
        settings_.push_back(setting);
      }
    }
  }
}

std::vector<std::string> Job::overrides() const {
  std::vector<std::string> texts = host_;
  for (const config::Setting& setting : settings_) texts.push_back(setting.key + "=" + setting.values.front());
  return texts;
}

models::Scenario Job::load() const {
  try {
    if (subject_->is_scenario) return models::load_scenario(subject_->file, find_data("configs"), overrides());
    return {.machine = load_machine(machine_, overrides())};
  } catch (const InputError& error) {
    // The loaders take every change for a --set.
    for (auto setting = settings_.rbegin(); setting != settings_.rend(); ++setting) {
      if (error.place() == Place{.option = "--set", .key = setting->key}) throw error.at(setting->place());
    }
    throw;
  }
}

std::string Job::value_of(const std::string& key) const {
  if (key == "machine" && !subject_->is_scenario) return machine_;
  models::Scenario scenario = load();
  if (key == "sharing") return std::string(name_of(scenario.sharing));
  if (const config::Setting* written = scenario.document ? scenario.document->find(key) : nullptr)
    return fmt::to_string(fmt::join(written->values, ","));
  if (key.starts_with("tenants.")) return "";
  for (const auto& entries : {models::machine_schema(scenario.machine).entries(), models::scenario_keys()}) {
    if (const auto entry = std::ranges::find(entries, key, &config::Entry::name); entry != entries.end())
      return entry->text;
  }
  return "";
}

std::vector<std::filesystem::path> Job::inputs() const {
  const models::Scenario scenario = load();
  std::vector<std::filesystem::path> files = files_read(scenario);
  files.push_back(subject_->file);
  for (const models::TenantSpec& tenant : scenario.tenants)
    std::ranges::move(trace_files(tenant), std::back_inserter(files));
  return files;
}

std::string Job::key(Contents& contents) const {
  models::Scenario scenario = load();
  const auto trace_digest = [&](const std::filesystem::path& path) {
    return contents.file_digest(contents.trace(path).wlt);
  };
  std::string text = fmt::format("{} {} {} {} {}\n", contents.simulator_digest(), plan_->cold, plan_->strict,
                                 plan_->reuse, plan_->kernels.value_or(""));
  for (const config::Entry& entry : models::machine_schema(scenario.machine).entries())
    text += fmt::format("{}={}\n", entry.name, entry.text);
  for (const std::filesystem::path& file : files_read(scenario)) text += contents.file_digest(file) + "\n";
  text += subject_->is_scenario ? scenario_text(scenario) : trace_digest(subject_->file);
  for (const models::TenantSpec& tenant : scenario.tenants) {
    for (const std::filesystem::path& file : trace_files(tenant))
      text += fmt::format("{} runs {}\n", tenant.name, trace_digest(file));
    if (tenant.steps) {
      for (const traces::Step& step : tenant.steps->list()) text += fmt::format("{} does {}\n", tenant.name, step.name);
    }
  }
  return digest_of(text);
}

void Job::check_fit(Contents& contents) const {
  const models::Scenario scenario = load();
  models::RunOptions options{.cold = plan_->cold, .strict = plan_->strict, .sample = plan_->reuse};
  if (plan_->kernels) options.select = parse_kernel_selection(*plan_->kernels);
  const auto open = [&](const std::filesystem::path& path) -> const traces::TraceReader& {
    return contents.trace(path).reader;
  };
  const models::Scenario run =
      subject_->is_scenario ? scenario : models::lone_scenario(scenario.machine, subject_->file);
  models::check_scenario(run, open, options);
  if (plan_->rank == kEnergy.name) models::check_energy_compares(run, open);
}

std::vector<std::string> Job::arguments(Contents& contents, const std::filesystem::path& output) const {
  std::vector<std::string> words{"run", "--json=" + output.string()};
  for (const std::string& text : overrides()) words.push_back("--set=" + text);
  if (plan_->kernels) words.push_back("--kernels=" + *plan_->kernels);
  if (plan_->reuse) words.emplace_back("--sample");
  if (plan_->cold) words.emplace_back("--cold");
  if (plan_->strict) words.emplace_back("--strict");
  if (plan_->per_kernel) words.emplace_back("--every-launch");
  words.emplace_back("--");
  if (subject_->is_scenario) {
    words.push_back(subject_->file.string());
  } else {
    words.insert(words.end(), {machine_, contents.trace(subject_->file).wlt.string()});
  }
  return words;
}

}  // namespace warpline::sweep
