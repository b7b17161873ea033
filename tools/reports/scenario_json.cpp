#include "tools/reports/json_tree.hpp"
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
  Json members = {{"latency_ns",
                   {{"mean", to_nanoseconds(latency.mean)},
                    {"p50", to_nanoseconds(latency.p50)},
                    {"p90", to_nanoseconds(latency.p90)},
                    {"p99", to_nanoseconds(latency.p99)},
                    {"max", to_nanoseconds(latency.max)}}},
                  {"latency_cv", latency.variation},
                  {"time_ns", spent},
                  {"l2_hit_rate", figures.l2_hit_rate()},
                  {"l2_wait_ns", to_nanoseconds(figures.l2_wait())},
                  {"dram_wait_ns", to_nanoseconds(figures.dram_wait())}};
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
                 {"slowdown", number_or_null(tenant.slowdown())}};
  object.update(figures_json(tenant.shared));
  object["alone"] = tenant.alone ? figures_json(tenant.alone) : Json();
  return object;
}

}  // namespace

Json sharing_json(const models::ScenarioResult& result, const models::Scenario& scenario) {
  Json tenants = Json::array();
  for (std::size_t id = 0; id < result.tenants.size(); ++id)
    tenants.push_back(tenant_json(result.tenants[id], scenario.tenants[id]));
  return {{"sharing", models::name_of(scenario.sharing)},
          {"partial", result.run.partial},
          {"reused", result.reused()},
          {"sampled", result.run.uncertainty.has_value()},
          {"time_ns", to_nanoseconds(result.run.time)},
          {"system_throughput", number_or_null(result.system_throughput)},
          {"fairness", number_or_null(result.fairness)},
          {"tenants", tenants}};
}

Json scenario_json(const models::ScenarioResult& result, const models::Scenario& scenario, const Json& inputs) {
  std::vector<models::MachineSpec> shares;
  for (const models::TenantResult& tenant : result.tenants) shares.push_back(share_of(scenario.machine.spec, tenant));
  Json head = inputs;
  head.update(sharing_json(result, scenario));
  return run_json(result.run, scenario.machine, head, [&](const models::KernelResult& kernel) {
    Json object = {{"tenant", result.tenants[kernel.tenant].name}, {"repetition", kernel.repetition}};
    object.update(kernel_json(kernel, shares[kernel.tenant]));
    return object;
  });
}

}  // namespace warpline::reports
