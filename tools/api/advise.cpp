#include <fmt/core.h>
#include <algorithm>
#include <memory>
#include <nlohmann/json.hpp>

#include "sim/host.hpp"
#include "sim/text.hpp"
#include "tools/advice/report.hpp"
#include "tools/api/replay.hpp"
#include "tools/api/session.hpp"
#include "tools/common/installation.hpp"
#include "tools/common/machine_keys.hpp"
#include "tools/sweep/worker.hpp"

namespace warpline::api {
namespace {

std::filesystem::path scenario_file(const std::string& name_or_path) {
  try {
    return find_scenario(name_or_path);
  } catch (const InputError&) {
    throw InputError(fmt::format("'{}' is not a scenario. Name a YAML file that lists tenants, or one of {}",
                                 name_or_path, list_choices(presets_of("scenarios"))));
  }
}

models::Scenario scenario_to_advise(const std::filesystem::path& file, const std::vector<std::string>& overrides) {
  models::Scenario scenario = models::load_scenario(file, find_data("configs"), overrides, models::Sharing::kMps);
  if (std::ranges::none_of(scenario.tenants, advice::has_target)) {
    throw scenario.error(scenario.tenants.back(), "latency_target",
                         "no tenant has a target; give at least one, such as 'latency_target: 2 ms'");
  }
  for (const models::TenantSpec& tenant : scenario.tenants) {
    if (tenant.gpu != 0) throw scenario.error(tenant, "gpu", "advice is for the tenants of one GPU; remove this key");
  }
  // Throughput is measured against the baselines.
  scenario.baseline = true;
  return scenario;
}

}  // namespace

Advice advise(const AdviseRequest& request, const Monitor& monitor) {
  if (request.step == 0 || advice::kUnlimited % request.step != 0)
    throw InputError({.option = "--step"}, "give a percentage that divides 100, such as 5, 10 or 25");
  if (request.jobs == 0U) throw InputError({.option = "--jobs"}, "allow at least one run at a time");
  if (request.rank != "share" && request.rank != "energy")
    throw InputError({.option = "--rank"}, fmt::format("'{}' is neither share nor energy", request.rank));
  Session session("warpline.advise", request.outputs, monitor);
  const models::Scenario scenario = scenario_to_advise(scenario_file(request.scenario), request.set);
  session.open_outputs(inputs_of(scenario));
  const unsigned jobs = request.jobs.value_or(usable_cores());
  ReplayOptions options = request.options;
  options.threads = options.threads.value_or(std::max(1U, usable_cores() / jobs));
  Replay replay(options, session.monitor());
  replay.open_traces(scenario);
  if (request.rank == "energy") models::check_energy_compares(scenario, replay.source());
  const auto found = std::make_shared<const advice::Advice>(advice::search_layouts(
      scenario, replay.source(), replay.options(),
      {request.step, request.exhaustive, request.max_layouts, request.rank == "energy"}, jobs, session.monitor()));

  Advice result;
  result.partial = found->count(advice::Verdict::kPending) > 0;
  for (const advice::Trial& trial : found->trials) {
    if (trial.verdict != advice::Verdict::kMeets) continue;
    Advice::Layout& layout = result.layouts.emplace_back();
    layout.sharing = name_of(trial.layout.sharing);
    for (const advice::Share& share : trial.layout.shares) layout.shares.push_back(share.text());
  }
  result.text = [found, scenario] { return advice::advice_text(*found, scenario); };
  session.finish(result, [found, scenario, warnings = session.warnings()] {
    return advice::advice_json(*found, scenario, warnings);
  });
  return result;
}

}  // namespace warpline::api
