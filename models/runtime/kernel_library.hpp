#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "models/isa/program.hpp"
#include "models/machine/machine.hpp"
#include "models/machine/sectors.hpp"
#include "models/runtime/occupancy.hpp"
#include "models/runtime/workload.hpp"
#include "sim/error.hpp"
#include "traces/wlt/trace_reader.hpp"

namespace warpline::models {

/// A kernel made ready for one machine.
struct LoadedKernel {
  const traces::TraceReader* trace = nullptr;
  traces::KernelId id = 0;
  std::shared_ptr<const traces::Kernel> kernel;
  std::shared_ptr<const Program> program;
  traces::KernelTotals totals;
  Occupancy occupancy;
  PhysicalAddress code;
  PhysicalAddress constants;
};

/// Decodes a tenant's kernels, checks that they fit the machine, and gives their code and constants a place in memory.
class KernelLibrary {
 public:
  /// The kernels are to run on `sms`. Each tenant's code has a place of its own.
  KernelLibrary(const Machine& machine, const std::vector<SmId>& sms, TenantId tenant, bool strict, WarningSink warn);

  /// Throws InputError for a kernel that cannot run.
  const LoadedKernel& load(const traces::TraceReader& trace, traces::KernelId id);

 private:
  void check_cluster_fits(const traces::Kernel& kernel, const Occupancy& occupancy) const;
  void check_opcodes(const traces::Kernel& kernel, const Program& program);
  void warn_once(const std::string& text);

  const Machine& machine_;
  const std::vector<SmId>& sms_;
  TenantId tenant_;
  bool strict_;
  WarningSink warn_;
  std::map<std::pair<const traces::TraceReader*, traces::KernelId>, LoadedKernel> loaded_;
  std::map<std::string, std::int64_t> functions_;  // Bodies of one function share its code.
  std::set<std::string> warned_;
};

}  // namespace warpline::models
