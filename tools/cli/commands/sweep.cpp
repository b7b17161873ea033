#include "tools/cli/options.hpp"
#include "tools/cli/results.hpp"

namespace warpline::cli {
namespace {

ExitCode run_sweep(const api::SweepRequest& request) {
  const api::Sweep result = call_and_print(api::sweep, request);
  if (result.partial) return kInterrupted;
  return result.failed_runs == 0 ? kSuccess : kFailure;
}

}  // namespace

void register_sweep(CommandLine& command_line) {
  Command& command = command_line.add("sweep", "Simulate many variants of a machine or scenario, and rank them");
  api::SweepRequest& request = command.runs(run_sweep);
  command.positional("SWEEP|SCENARIO|MACHINE", request.inputs,
                     "Scenarios, or a machine or a sweep file and then traces");
  command.option("-o,--output", "FOLDER", request.folder, "For the results; those already there are reused").required();
  command.option("--vary", "KEY=A,B", request.vary, "Try these values, or 'all' of a choice; may be repeated");
  command.option("--set", "KEY=VALUE", request.set, "Change one key for every point and the baseline");
  command.option("--baseline", "KEY=VALUE", request.baseline, "Change one key for the baseline alone");
  command.option("--sample", "N", request.sample, "Draw N points at random instead of the whole grid");
  command.option("--seed", "N", request.seed, "The seed of the sample (default: 0)");
  command.option("--rank", "gpu-time|time|kernel-time|energy|p99|throughput|fairness", request.rank,
                 "What to rank by (default: gpu-time)");
  command.flag("--own-hosts", request.own_hosts, "Give each machine its preset's host, and rank by time");
  command.flag("--per-kernel", request.per_kernel, "Also write kernels.csv, with a row for each kernel");
  command.option("--kernels", "RANGE|REGEX", request.kernels, "Only these launches, as for 'run'");
  command.flag("--reuse", request.reuse, "Do each run as 'run --sample' does, so that points share outcomes");
  command.flag("--cold", request.cold, "Run kernels one at a time, with every cache emptied before each");
  command.flag("--strict", request.strict, "Make an unknown opcode an error");
  command.option("-j,--jobs", "N", request.jobs, "Runs at a time (default: one for each core; on Slurm, any number)");
  command.option("--memory", "SIZE", request.memory, "For all runs together (default: 80% of what is free)");
  command.flag("--slurm", request.slurm, "Submit the runs as a Slurm job array, and wait for them");
  command.option("--slurm-option", "OPTION", request.slurm_options,
                 "For sbatch, as in --slurm-option=--time=30; may be repeated");
  command.option("--max-points", "N", request.max_points, "Refuse a sweep with more points (default: 1000)");
  add_json_option(command, request.outputs);
  add_report_option(command, request.outputs);
  command.example("warpline sweep h100 a.wlt b.wlt --vary policies.warps=all --vary l2.size=25MiB,50MiB -o out",
                  "Ranks every warp policy at two sizes of L2.");
  command.example("warpline sweep serve.yaml --vary sharing=time-slice,mps,mig --rank p99 -o out",
                  "Finds the mechanism with the lowest tail latency.");
  command.example("warpline sweep policies -o out", "Runs a sweep file; this one comes with Warpline.");
}

}  // namespace warpline::cli
