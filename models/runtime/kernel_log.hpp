#pragma once

#include <cstdint>
#include <vector>

#include "models/results/results.hpp"
#include "traces/wlt/trace_reader.hpp"

namespace warpline::models {

/// Throws SimulationError when a simulated launch has not done exactly what its trace holds, or kept a unit more than
/// fully busy.
void check_conservation(const KernelResult& kernel, const traces::KernelTotals& expected, const MachineSpec& spec);

/// The results of the launches that have ended. The extrapolated repetitions of one launch after its first share an
/// entry, so the log grows only with what was simulated.
class KernelLog {
 public:
  explicit KernelLog(std::size_t tenants) : counters_(tenants), shared_(tenants) {}

  /// `simulated` is the part of its duration that was. Unless that is zero, it gets an entry of its own.
  void add(KernelResult kernel, Time simulated);
  /// Adds an extrapolated launch to the entry of its earlier repetitions, and returns whether there is one.
  bool add_again(std::uint32_t tenant, std::uint64_t launch, Time duration, Cycles cycles, Frequency ceiling,
                 double joules, const Counters& counters);

  void add_copy(const Counters& counters, Time duration, Time simulated);

  /// Of all tenants' launches so far, with those of the driver's kernels.
  Counters counters() const;
  /// Fills in the kernels, counters and sources of a result that has its tenants.
  void report(RunResult& result) &&;

 private:
  std::vector<KernelResult> kernels_;  // Times are sums until `report`.
  std::vector<Counters> counters_;
  Counters copies_;
  std::vector<std::vector<std::size_t>> shared_;  // By tenant and launch: one more than the place of the entry.
  TimeBySource sources_;
};

}  // namespace warpline::models
