#include "models/runtime/kernel_library.hpp"

#include <fmt/core.h>

#include "models/machine/topology.hpp"

namespace warpline::models {
namespace {

constexpr Bytes kRoomPerFunction = mebibytes(16);
constexpr Bytes kRoomPerTenant = kRoomPerFunction * 16'384;

}  // namespace

KernelLibrary::KernelLibrary(const Machine& machine, const std::vector<SmId>& sms, TenantId tenant, bool strict,
                             WarningSink warn)
    : machine_(machine), sms_(sms), tenant_(tenant), strict_(strict), warn_(std::move(warn)) {}

const LoadedKernel& KernelLibrary::load(const traces::TraceReader& trace, traces::KernelId id) {
  if (const auto found = loaded_.find({&trace, id}); found != loaded_.end()) return found->second;

  auto kernel = std::make_shared<const traces::Kernel>(trace.kernel(id));
  const Occupancy occupancy = occupancy_of(*kernel, machine_.spec);
  check_cluster_fits(*kernel, occupancy);
  auto program = std::make_shared<const Program>(*kernel, machine_.spec, *machine_.opcodes);
  check_opcodes(*kernel, *program);
  const Bytes place = kRoomPerTenant * tenant_ +
                      kRoomPerFunction * functions_.try_emplace(kernel->name, functions_.size()).first->second;
  return loaded_[{&trace, id}] = {&trace,
                                  id,
                                  std::move(kernel),
                                  std::move(program),
                                  trace.totals(id),
                                  occupancy,
                                  region_base(DriverRegion::kCode) + place,
                                  region_base(DriverRegion::kConstants) + place};
}

void KernelLibrary::check_cluster_fits(const traces::Kernel& kernel, const Occupancy& occupancy) const {
  if (kernel.cluster.volume() == 1) return;
  const Topology topology(machine_.spec);
  std::vector<unsigned> rooms(topology.gpc_count());
  for (const SmId sm : sms_) rooms[topology.gpc_of(sm % topology.sm_count())] += occupancy.blocks_per_sm;
  const unsigned room = std::ranges::max(rooms);
  if (kernel.cluster.volume() <= room) return;
  throw InputError(
      fmt::format("kernel {} cannot fit a GPC of {}: a cluster has {} blocks, and the largest GPC holds {}{}",
                  kernel.name, machine_.spec.name, kernel.cluster.volume(), room,
                  sms_.size() < topology.sm_count() ? " on the tenant's SMs; give it more"
                                                    : "; raise sm.count or list fewer GPCs in gpc.sizes"),
      InputError::Kind::kDoesNotFit);
}

void KernelLibrary::check_opcodes(const traces::Kernel& kernel, const Program& program) {
  for (const std::string& opcode : program.unknown_opcodes) {
    if (strict_) {
      throw InputError(
          fmt::format("kernel {} has the unknown opcode {}; add it to opcodes.yaml, or drop --strict to run it "
                      "as an integer instruction",
                      kernel.name, opcode));
    }
    warn_once(fmt::format("unknown opcode {} runs as an integer instruction; add it to opcodes.yaml", opcode));
  }
  for (const std::string& substitution : program.substitutions) {
    warn_once(fmt::format("{} lacks a unit that the trace uses: {}", machine_.spec.name, substitution));
  }
}

void KernelLibrary::warn_once(const std::string& text) {
  if (warned_.insert(text).second && warn_) warn_(text);
}

}  // namespace warpline::models
