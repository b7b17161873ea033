#include <fmt/core.h>
#include <algorithm>
#include <boost/algorithm/string/join.hpp>
#include <memory>
#include <nlohmann/json.hpp>

#include "models/sampling/outcome_cache.hpp"
#include "sim/host.hpp"
#include "sim/text.hpp"
#include "tools/api/session.hpp"
#include "tools/api/validate_profile.hpp"
#include "tools/common/installation.hpp"
#include "tools/common/machine_keys.hpp"
#include "tools/reports/validation_report.hpp"
#include "tools/sweep/worker.hpp"
#include "validation/compare/count_predictor.hpp"
#include "validation/compare/plot.hpp"
#include "validation/compare/replay_predictor.hpp"

namespace warpline::api {
namespace {

bool against_nsight(const ValidateRequest& request) { return request.cold || request.counts || !request.ncu.empty(); }

std::string_view needed_figure(const ValidateRequest& request) {
  return request.counts ? validation::kWarpInstructions : validation::kTime;
}

void check_validate_request(const ValidateRequest& request) {
  const auto refuse_if = [](bool wrong, const char* message) {
    if (wrong) throw InputError(message);
  };
  const bool own_traces = !request.traces.empty();
  refuse_if(own_traces && (request.suite || !request.only.empty()),
            "--suite and --only choose from a suite; leave them out, or name no trace");
  refuse_if(own_traces && against_nsight(request) && request.ncu.empty(),
            "--cold and --counts compare with Nsight Compute; give each trace's export with --ncu");
  refuse_if(request.counts && request.plot, "--counts predicts no times for --plot");
  refuse_if(request.counts && request.sample, "--counts simulates nothing; drop --sample");
  refuse_if(request.jobs == 0U, "--jobs: give 1 or more");
}

validation::Applications load_validated(const ValidateRequest& request, const std::string& gpu,
                                        const WarningSink& warn) {
  validation::Reference reference{gpu, request.ncu, needed_figure(request)};
  if (!request.traces.empty()) return validation::load_traces(request.traces, reference, warn);

  const std::filesystem::path folder = request.suite ? *request.suite : find_data("validation/suite");
  std::error_code ignored;
  const std::filesystem::path manifest = std::filesystem::exists(folder / "suite.yaml", ignored)
                                             ? folder / "suite.yaml"
                                             : find_data("validation/workloads/suite.yaml");
  const std::vector<validation::SuiteEntry> entries =
      validation::choose(validation::read_manifest(manifest), request.only);
  if (against_nsight(request) && request.ncu.empty()) {
    reference.exports = {folder / "nsight" / lower_case(gpu)};
    if (!std::filesystem::is_directory(reference.exports.front(), ignored)) {
      throw InputError({.file = reference.exports.front().string()},
                       "there is no such folder of Nsight Compute exports; name another GPU with --gpu",
                       InputError::Kind::kUnreadable);
    }
  }
  return validation::load_suite(entries, folder, reference);
}

std::vector<std::filesystem::path> validation_inputs(const ValidateRequest& request, const models::Machine& machine,
                                                     const validation::Applications& applications) {
  std::vector<std::filesystem::path> inputs = request.ncu;
  inputs.insert(inputs.end(), machine.files.begin(), machine.files.end());
  for (const validation::Application& application : applications.ready) inputs.push_back(application.trace);
  return inputs;
}

validation::Comparison run_validation(const ValidateRequest& request, const models::Machine& machine,
                                      const validation::Applications& applications, const Monitor& monitor) {
  const unsigned jobs = request.jobs.value_or(usable_cores());
  models::RunOptions options{.cold = against_nsight(request), .sample = request.sample};
  if (request.sample) {
    options.threads = std::max(1U, jobs / static_cast<unsigned>(std::max<std::size_t>(applications.ready.size(), 1)));
    options.outcomes = std::make_shared<models::OutcomeCache>(cache_folder("outcomes"));
  }
  const validation::Predictor predictor =
      request.counts ? validation::count_launches : validation::replay_predictor(machine, options);
  std::atomic<bool> stop = false;
  const auto report = [&](double done) {
    if (!monitor.go_on(request.counts ? "Counting" : "Simulating", done, {})) stop = true;
  };
  validation::Comparison comparison =
      validation::compare(applications, predictor, {needed_figure(request), jobs, report, monitor.warn, &stop});
  if (!comparison.kernels.empty()) return comparison;

  if (comparison.partial) throw Cancelled();
  if (comparison.omissions.empty() && request.ranges) throw InputError("no launch is in an NVTX range; drop --ranges");
  if (comparison.omissions.empty()) throw InputError("there is no kernel to compare; give a trace that launches one");
  const validation::Omission& first = comparison.omissions.front();
  const std::string cause =
      first.kernel.empty() ? first.reason : "no launch has a measurement of the same name and shape";
  const std::string message = fmt::format("no kernel could be compared; {}: {}", first.application, cause);
  if (first.replay_failed) throw SimulationError(message);
  throw InputError(message);
}

Validation figures_of_validation(const reports::ValidationReport& report) {
  const validation::Comparison& comparison = report.comparison;
  Validation figures;
  figures.partial = comparison.partial;
  figures.kernels = comparison.kernels.size();
  figures.is_complete = comparison.omissions.empty();
  if (report.counts) {
    figures.count_misses = validation::count_misses(comparison).size();
  } else {
    const validation::Accuracy all = validation::time_by_subset(comparison).front().accuracy;
    figures.mean_error = all.mean_error;
    figures.p90_error = all.p90_error;
  }
  const auto failed = std::ranges::find_if(comparison.omissions, &validation::Omission::replay_failed);
  if (failed != comparison.omissions.end()) figures.failure = failed->application + ": " + failed->reason;
  return figures;
}

}  // namespace

Validation validate(const ValidateRequest& request, const Monitor& monitor) {
  check_validate_request(request);
  if (names_profile(request)) return validate_profile(request, monitor);
  Session session("warpline.validate", request.outputs, monitor);
  const models::Machine machine = load_machine(request.machine, request.set);
  validation::Applications applications =
      load_validated(request, request.gpu.value_or(machine.spec.name), session.monitor().warn);
  for (validation::Application& application : applications.ready) application.by_range = request.ranges;
  session.open_outputs(validation_inputs(request, machine, applications), {{"--plot", request.plot, chart_output()}});
  std::optional<AtomicFile> plot = open_output(request.plot);

  const auto report = std::make_shared<reports::ValidationReport>();
  report->machine = machine.spec.name;
  report->overrides = request.set;
  report->reference = against_nsight(request) ? "Nsight Compute" : boost::join(applications.gpus, " and ");
  const validation::Comparison& comparison = report->comparison =
      run_validation(request, machine, applications, session.monitor());
  if (request.counts)
    report->counts = {validation::make_up_of(comparison, machine.spec.l2.size),
                      validation::sizes_of(applications.ready)};
  if (plot) {
    plot->commit(validation::plot_agreement(comparison, validation::kTime,
                                            fmt::format("{}{} against {}", comparison.partial ? "Partial result: " : "",
                                                        report->machine, report->reference)));
  }

  Validation result = figures_of_validation(*report);
  result.text = [report, worst = request.worst] { return reports::validation_text(*report, worst); };
  session.finish(
      result, [report] { return reports::validation_json(*report); },
      [report] { return reports::validation_document(*report); });
  return result;
}

}  // namespace warpline::api
