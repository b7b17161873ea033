#include "tools/api/validate_profile.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <nlohmann/json.hpp>

#include "tools/api/replay.hpp"
#include "tools/api/session.hpp"
#include "tools/api/what_if.hpp"
#include "tools/common/machine_keys.hpp"
#include "tools/reports/profile_report.hpp"
#include "traces/profiles/import.hpp"

namespace warpline::api {

bool names_profile(const ValidateRequest& request) {
  return std::ranges::any_of(request.traces, [](const std::filesystem::path& path) {
    return !traces::profile_files(path).empty() ||
           trace_output({}, std::string(traces::kProfileOrigin)).recognises(path);
  });
}

Validation validate_profile(const ValidateRequest& request, const Monitor& monitor) {
  if (request.cold || request.counts || request.ranges || request.sample || !request.ncu.empty() || request.gpu ||
      request.plot || request.outputs.report)
    throw InputError(
        "--cold, --counts, --ranges, --sample, --ncu, --gpu, --plot and --report compare kernels, which keep a "
        "profile's times; drop them");
  Session session("warpline.validate", request.outputs, monitor);
  const models::Scenario scenario =
      models::lone_scenario(load_machine(request.machine, request.set), request.traces.front());
  std::vector<std::filesystem::path> inputs = request.traces;
  inputs.insert(inputs.end(), scenario.machine.files.begin(), scenario.machine.files.end());
  session.open_outputs(inputs);

  Replay replay({}, session.monitor());
  const traces::TraceReader& trace =
      replay.adopt(request.traces.front(), open_job(request.traces, {}, session.monitor()));
  const std::vector<traces::MeasuredRun> runs = trace.measured_runs();
  if (runs.empty() || runs.front().commands.empty())
    throw InputError({.file = trace.name()}, "it no longer has the profile's measurements; give the profile itself");
  validation::CommandTimes times(trace);
  if (replay.run(scenario, &times).run.partial) throw Cancelled();
  const auto report = std::make_shared<const reports::ProfileReport>(
      reports::ProfileReport{scenario.machine.spec.name, request.set, trace.name(), runs.front().gpu,
                             validation::compare_job(trace, runs.front().commands, times.intervals())});

  Validation result;
  std::vector<double> errors;
  for (const auto& step : report->comparison.steps) errors.push_back(std::abs(step.time.error().value_or(0)));
  std::ranges::sort(errors);
  result.mean_error = std::abs(report->comparison.mean_step().time.error().value_or(0));
  result.p90_error = errors.empty() ? 0 : errors[errors.size() * 9 / 10];
  result.collective_error = report->comparison.collective_error();
  result.text = [report, rows = request.worst] { return reports::profile_text(*report, rows); };
  session.finish(result, [report] { return reports::profile_json(*report); });
  return result;
}

}  // namespace warpline::api
