#include "models/runtime/kernel_log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "models/machine/sectors.hpp"
#include "sim/error.hpp"

namespace warpline::models {

void check_conservation(const KernelResult& kernel, const traces::KernelTotals& expected, const MachineSpec& spec) {
  const auto require = [&](std::string_view what, std::int64_t got, std::int64_t wanted) {
    if (got == wanted) return;
    throw SimulationError(fmt::format("launch {} of kernel {} ended with {} {} instead of {}", kernel.launch,
                                      kernel.name, got, what, wanted));
  };
  const Counters& counters = kernel.counters;
  require("blocks", counters[Counter::kBlocks], static_cast<std::int64_t>(expected.blocks));
  require("warp instructions", counters[Counter::kWarpInstructions],
          static_cast<std::int64_t>(expected.warp_instructions));
  require("thread instructions", counters[Counter::kThreadInstructions],
          static_cast<std::int64_t>(expected.thread_instructions));
  require("answers", counters[Counter::kCrossbarResponses], counters[Counter::kCrossbarRequests]);
  require("bytes written at L2 and at the host",
          (counters[Counter::kL2WriteSectors] + counters[Counter::kL2AtomicSectors]) * kSectorSize.count() +
              counters[Counter::kHostWriteBytes],
          counters[Counter::kCrossbarWriteBytes]);
  if (const std::optional<std::string> unit = overloaded_unit(kernel, spec))
    throw SimulationError(
        fmt::format("launch {} of kernel {} kept {} more than 100% busy", kernel.launch, kernel.name, *unit));
}

void KernelLog::add(KernelResult kernel, Time simulated) {
  counters_[kernel.tenant] += kernel.counters;
  sources_.simulated += simulated;
  (kernel.profiled ? sources_.profiled : sources_.reused) += kernel.duration - simulated;
  if (kernel.extrapolated && kernel.repetition > 0 && simulated == Time()) {
    std::vector<std::size_t>& places = shared_[kernel.tenant];
    places.resize(std::max<std::size_t>(places.size(), kernel.launch + 1));
    places[kernel.launch] = kernels_.size() + 1;
  }
  kernels_.push_back(std::move(kernel));
}

bool KernelLog::add_again(std::uint32_t tenant, std::uint64_t launch, Time duration, Cycles cycles, Frequency ceiling,
                          double joules, const Counters& counters) {
  if (launch >= shared_[tenant].size() || shared_[tenant][launch] == 0) return false;
  KernelResult& entry = kernels_[shared_[tenant][launch] - 1];
  ++entry.launches;
  entry.duration += duration;
  entry.cycles += cycles;
  entry.ceiling = ceiling;
  entry.joules += joules;
  counters_[tenant] += counters;
  sources_.reused += duration;
  return true;
}

void KernelLog::add_copy(const Counters& counters, Time duration, Time simulated) {
  copies_ += counters;
  sources_.simulated += simulated;
  sources_.reused += duration - simulated;
}

Counters KernelLog::counters() const {
  Counters sum = copies_;
  for (const Counters& tenant : counters_) sum += tenant;
  return sum;
}

void KernelLog::report(RunResult& result) && {
  for (KernelResult& kernel : kernels_) {
    kernel.duration = kernel.duration / static_cast<std::int64_t>(kernel.launches);
    kernel.cycles = kernel.cycles / static_cast<std::int64_t>(kernel.launches);
    kernel.joules /= static_cast<double>(kernel.launches);
  }
  std::ranges::sort(kernels_, {}, [](const KernelResult& kernel) {
    return std::tie(kernel.tenant, kernel.repetition, kernel.launch);
  });
  result.kernels = std::move(kernels_);
  result.of_copies = copies_;
  result.sources = sources_;
  for (std::size_t id = 0; id < counters_.size(); ++id) {
    result.tenants[id].counters = counters_[id];
    result.counters += counters_[id];
  }
}

}  // namespace warpline::models
