#include "tools/reports/json_tree.hpp"
#include "tools/reports/power_report.hpp"
#include "tools/reports/range_report.hpp"
#include "tools/reports/run_report.hpp"
#include "tools/reports/scenario_report.hpp"

namespace warpline::reports {
namespace {

Json number_or_null(std::optional<double> number) { return number ? Json(*number) : Json(); }

// The same members, all null, when there are no figures.
Json figures_json(const std::optional<models::TenantFigures>& known) {
  const models::TenantFigures figures = known.value_or(models::TenantFigures());
  const models::LatencySummary& latency = figures.latency;
  Json spent;
  for (std::size_t index = 0; index < models::kActivityNames.size(); ++index)
    spent[std::string(models::kActivityNames[index])] =
        to_nanoseconds(figures.spent[static_cast<models::Activity>(index)]);
  Json latencies;
  for (std::size_t index = 0; index < models::kLatencyStatisticNames.size(); ++index) {
    const auto statistic = static_cast<models::LatencyStatistic>(index);
    latencies[std::string(models::kLatencyStatisticNames[index])] =
        latency.resolves(statistic) ? Json(to_nanoseconds(latency.of(statistic))) : Json();
  }
  Json members = {{"latency_ns", latencies},
                  {"latency_samples", latency.samples},
                  {"latency_cv", latency.variation},
                  {"time_ns", spent},
                  {"l2_hit_rate", figures.l2_hit_rate()},
                  {"l2_wait_ns", to_nanoseconds(figures.l2_wait())},
                  {"dram_wait_ns", to_nanoseconds(figures.dram_wait())}};
  members.update(busy_json(figures.busy));
  if (!known) {
    for (Json& member : members) member = nullptr;
  }
  return members;
}

Json tenant_json(const models::TenantResult& tenant, const models::TenantSpec& spec) {
  Json object = {{"name", tenant.name},
                 {"trace", spec.steps ? Json() : Json(spec.trace.string())},
                 {"sms", tenant.sms},
                 {"l2_slices", tenant.l2_slices},
                 {"mig", tenant.mig_profile.empty() ? Json() : Json(tenant.mig_profile)},
                 {"repetitions", tenant.repetitions},
                 {"reused_repetitions", tenant.reused},
                 {"finish_ns", to_nanoseconds(tenant.finish)},
                 {"throughput_per_second", tenant.throughput},
                 {"energy_j", number_or_null(tenant.joules)},
                 {"slowdown", number_or_null(tenant.slowdown())},
                 {"gpu_slowdown", number_or_null(tenant.gpu_slowdown())}};
  object.update(figures_json(tenant.shared));
  object["alone"] = tenant.alone ? figures_json(tenant.alone) : Json();
  return object;
}

}  // namespace

std::vector<models::MachineSpec> tenant_shares(const models::ScenarioResult& result, const models::Scenario& scenario) {
  std::vector<models::MachineSpec> shares;
  for (const models::TenantResult& tenant : result.tenants) shares.push_back(share_of(scenario.machine.spec, tenant));
  return shares;
}

Json sharing_json(const models::ScenarioResult& result, const models::Scenario& scenario) {
  Json tenants = Json::array();
  for (std::size_t id = 0; id < result.tenants.size(); ++id)
    tenants.push_back(tenant_json(result.tenants[id], scenario.tenants[id]));
  Json object = {{"sharing", models::name_of(scenario.sharing)},
                 {"partial", result.run.partial},
                 {"reused", result.reused()},
                 {"sampled", result.run.uncertainty.has_value()},
                 {"time_ns", to_nanoseconds(result.run.time)},
                 {"system_throughput", number_or_null(result.system_throughput)},
                 {"fairness", number_or_null(result.fairness)}};
  object.update(busy_json(result.run.busy));
  object.update(power_json(result.run, scenario.machine.spec));
  object["tenants"] = std::move(tenants);
  object["ranges"] = ranges_json(result.run, result.names());
  return object;
}

Json scenario_json(const models::ScenarioResult& result, const models::Scenario& scenario, const Json& inputs) {
  const std::vector<models::MachineSpec> shares = tenant_shares(result, scenario);
  Json head = inputs;
  head.update(sharing_json(result, scenario));
  return run_json(result.run, scenario.machine, head, [&](const models::KernelResult& kernel) {
    Json object = {{"tenant", result.tenants[kernel.tenant].name}, {"repetition", kernel.repetition}};
    object.update(kernel_json(kernel, shares[kernel.tenant]));
    return object;
  });
}

}  // namespace warpline::reports
