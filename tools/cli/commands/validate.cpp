#include <fmt/core.h>

#include "tools/cli/console.hpp"
#include "tools/cli/options.hpp"
#include "tools/cli/results.hpp"

namespace warpline::cli {
namespace {

struct ValidateOptions : api::ValidateRequest {
  std::optional<double> max_error;
  std::optional<double> max_p90;
  std::optional<double> max_misses;
};

void check_limits(const ValidateOptions& options) {
  if (options.counts && (options.max_error || options.max_p90))
    throw InputError("--counts predicts no times for --max-error or --max-p90; its limit is --max-misses");
  if (!options.counts && options.max_misses)
    throw InputError("--max-misses is the limit of --counts; for times use --max-error");
  for (const auto& limit : {options.max_error, options.max_p90, options.max_misses}) {
    if (limit && *limit < 0) throw InputError("--max-error, --max-p90 and --max-misses take a percentage of 0 or more");
  }
}

/// Prints each limit that the result breaks. What could not be compared breaks any limit, so that it cannot pass
/// unseen.
bool within_limits(const ValidateOptions& options, const api::Validation& result) {
  bool passed = true;
  const auto check = [&](const std::optional<double>& limit, double fraction, std::string_view what) {
    if (!limit || 100 * fraction <= *limit) return;
    print_error(fmt::format("{} is {:.2f}%, above the limit of {:g}%", what, 100 * fraction, *limit));
    passed = false;
  };
  check(options.max_misses,
        static_cast<double>(result.count_misses) / static_cast<double>(std::max<std::size_t>(result.kernels, 1)),
        "the share of kernels that miss");
  check(options.max_error, result.mean_error, "the mean error");
  check(options.max_p90, result.p90_error, "the 90th percentile of the error");
  if (result.is_complete || !(options.max_error || options.max_p90 || options.max_misses)) return passed;
  print_error("some launches were not compared, so the limit cannot be checked for all kernels");
  return false;
}

ExitCode validate(const ValidateOptions& options) {
  check_limits(options);
  const api::Validation result = call_and_print(api::validate, options);
  if (result.partial) return kInterrupted;
  if (result.failure) throw SimulationError(*result.failure);
  return within_limits(options, result) ? kSuccess : kFailure;
}

}  // namespace

void register_validate(CommandLine& command_line) {
  Command& command = command_line.add("validate", "Compare simulated times with measured ones");
  ValidateOptions& options = command.runs(validate);
  command.positional("MACHINE", options.machine, "A preset or a YAML file");
  command
      .positional("TRACE", options.traces,
                  "Captured traces, or the profiles of one job; without any, the application suite")
      .required(false);
  add_override_option(command, options.set);
  command.option("--ncu", "CSV", options.ncu,
                 "Compare with a Nsight Compute export for each trace, or a folder of them");
  command.flag("--cold", options.cold, "Compare with the suite's own Nsight Compute exports");
  command.flag("--counts", options.counts,
               "Simulate nothing: check the traces' instructions and sectors against Nsight");
  command.flag("--ranges", options.ranges, "Compare only launches in NVTX ranges, under the names of the ranges");
  command.flag("--sample", options.sample, "Simulate as 'run --sample' does, for kernels too long for an exact run");
  command.option("--only", "PART", options.only, "Take a part of the suite: tuning, held-out, quick or an application");
  command.option("--suite", "FOLDER", options.suite, "Take another capture of the suite");
  command.option("--gpu", "NAME", options.gpu, "Whose measurements to take (default: the machine's name)");
  command.option("-j,--jobs", "N", options.jobs, "Traces to replay at once (default: one for each core)");
  command.option("--worst", "N", options.worst, "Kernels, or a profile's steps and collectives, to list (default: 10)");
  command.option("--max-error", "PERCENT", options.max_error, "Fail if the mean error in time is higher");
  command.option("--max-p90", "PERCENT", options.max_p90, "Fail if the 90th percentile of that error is higher");
  command.option("--max-misses", "PERCENT", options.max_misses, "With --counts: fail if more kernels are over 1% off");
  command.option("--plot", "FILE.svg", options.plot, "Plot simulated against measured time");
  add_json_option(command, options.outputs);
  add_report_option(command, options.outputs);
  command.example("warpline validate h100", "Replays the application suite and prints its error against hardware.");
  command.example("warpline validate h100 app.wlt --plot app.svg", "Checks the simulator on your own capture.");
  command.example("warpline validate h100 app.wlt --ncu app.csv", "Compares times and counters, with cold caches.");
  command.example("warpline validate dgx-a100 profiles/", "Compares a job's steps and collectives with its profile.");
  command.example("warpline validate h100 --only quick --max-error 10", "Fails when the quick subset is over 10% off.");
}

}  // namespace warpline::cli
