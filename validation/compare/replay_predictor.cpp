#include "validation/compare/replay_predictor.hpp"

#include <algorithm>

#include "models/scenario/run_scenario.hpp"

namespace warpline::validation {
namespace {

Figures figures_of_result(const models::KernelResult& kernel) {
  Figures figures;
  figures.emplace(kTime, to_nanoseconds(kernel.duration));
  figures.emplace(kCycles, static_cast<double>(kernel.cycles.count()));
  for (const models::CounterDefinition& counter : models::kCounterDefinitions) {
    if (!counter.nsight.empty()) figures.emplace(counter.path, static_cast<double>(kernel.counters[counter.counter]));
  }
  return figures;
}

}  // namespace

Predictor replay_predictor(const models::Machine& machine, const models::RunOptions& options) {
  return [&machine, options](const traces::TraceReader& trace, const ProgressSink& progress, const WarningSink& warn) {
    models::RunOptions own = options;
    own.warn = warn;
    own.progress = [&](const models::Progress& now) {
      progress(static_cast<double>(now.warp_instructions) /
               static_cast<double>(std::max<std::uint64_t>(now.total_warp_instructions, 1)));
      return true;
    };
    const models::RunResult result = models::simulate(machine, trace, own);
    std::vector<Figures> launches;
    for (const models::KernelResult& kernel : result.kernels) {
      launches.resize(std::max<std::size_t>(launches.size(), kernel.launch + 1));
      launches[kernel.launch] = figures_of_result(kernel);
    }
    return launches;
  };
}

}  // namespace warpline::validation
