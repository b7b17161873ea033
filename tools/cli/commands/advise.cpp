#include "tools/cli/options.hpp"
#include "tools/cli/results.hpp"

namespace warpline::cli {
namespace {

ExitCode advise(const api::AdviseRequest& request) {
  const api::Advice result = call_and_print(api::advise, request);
  if (result.partial) return kInterrupted;
  return result.layouts.empty() ? kFailure : kSuccess;
}

}  // namespace

void register_advise(CommandLine& command_line) {
  Command& command = command_line.add("advise", "Find the MIG layouts and MPS limits that meet latency targets");
  api::AdviseRequest& request = command.runs(advise);
  command.positional("SCENARIO", request.scenario, "A scenario in which some tenant has a latency_target");
  command.option("--set", "KEY=VALUE", request.set, "Change one key of the machine or the scenario; may be repeated");
  command.option("--step", "PERCENT", request.step, "Between the MPS limits that are tried (default: 10)");
  command.flag("--exhaustive", request.exhaustive, "Simulate every combination and rule none out");
  command.option("--max-layouts", "N", request.max_layouts, "Refuse a search of more layouts (default: 1000)");
  command.option("--rank", "share|energy", request.rank, "Put first what takes least of this (default: share)");
  command.option("--kernels", "RANGE|REGEX", request.options.kernels, "Only these launches, as for 'run'");
  command.flag("--strict", request.options.strict, "Make an unknown opcode an error");
  command.option("-j,--jobs", "N", request.jobs, "Runs at a time (default: one for each core)");
  add_json_option(command, request.outputs);
  command.example("warpline advise batch-and-serve",
                  "Lists the layouts that keep the service's p99 within its target.");
  command.example("warpline advise serve.yaml --set tenants.serve.latency_target=2ms --step 20",
                  "Sets the target here, and tries fewer MPS limits.");
}

}  // namespace warpline::cli
