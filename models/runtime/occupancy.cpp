#include "models/runtime/occupancy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "sim/error.hpp"

namespace warpline::models {
namespace {

// The allocation units of CUDA's occupancy calculator.
constexpr unsigned kRegisterUnit = 256;
constexpr Bytes kSharedUnit{128};

// The smallest carve-out that holds `wanted`, or else the largest.
Bytes carveout_for(Bytes wanted, const SharedSpec& shared) {
  for (const unsigned option : shared.carveouts_kib) {
    if (kibibytes(option) >= wanted) return kibibytes(option);
  }
  return kibibytes(shared.carveouts_kib.back());
}

// What the driver asks for when the program has no preference. It leaves room for a later kernel's blocks, though not
// beside blocks of half an SM's warps.
Bytes default_carveout(const Occupancy& occupancy, const MachineSpec& spec) {
  const auto [warps, registers, shared] = occupancy.needs;
  if (shared == Bytes(0)) return shared;
  const std::int64_t fitting =
      std::clamp<std::int64_t>(kibibytes(spec.shared.carveouts_kib.back()) / shared, 1, occupancy.blocks_per_sm);
  const unsigned headroom = warps * 2 < spec.sm.max_warps ? spec.shared.carveout_headroom : 1;
  const Bytes generous = shared * std::min<std::int64_t>(fitting * headroom, spec.sm.max_blocks);
  return std::max(shared * fitting, std::min(generous, spec.l1.size / 2));
}

}  // namespace

std::uint16_t SmUse::room_for(const Occupancy& occupancy, const SmSpec& sm) const {
  if (blocks == 0) return static_cast<std::uint16_t>(occupancy.blocks_per_sm);
  const BlockNeeds& needs = occupancy.needs;
  // Part of the register file may be of no use to blocks of this shape.
  const unsigned per_warp = needs.registers / needs.warps;
  const unsigned usable = warps_by_registers(per_warp, sm) * per_warp;
  unsigned room = std::min({sm.max_blocks - blocks, (sm.max_warps - warps) / needs.warps,
                            (usable - std::min(usable, registers)) / needs.registers});
  if (needs.shared > Bytes(0)) room = std::min(room, static_cast<unsigned>((carveout - shared) / needs.shared));
  return static_cast<std::uint16_t>(room);
}

void SmUse::add(const Occupancy& occupancy, unsigned count) {
  if (blocks == 0 && count > 0) carveout = occupancy.carveout;
  blocks += count;
  warps += occupancy.needs.warps * count;
  registers += occupancy.needs.registers * count;
  shared += occupancy.needs.shared * count;
}

void SmUse::remove(const BlockNeeds& needs, unsigned count) {
  blocks -= count;
  warps -= needs.warps * count;
  registers -= needs.registers * count;
  shared -= needs.shared * count;
  if (blocks == 0) carveout = {};
}

Occupancy occupancy_of(const traces::Kernel& kernel, const MachineSpec& spec) {
  const SmSpec& sm = spec.sm;
  const unsigned warps = kernel.warps_per_block();
  const unsigned warp_registers =
      std::max(1U, (kernel.registers_per_thread * traces::kWarpSize + kRegisterUnit - 1) / kRegisterUnit) *
      kRegisterUnit;
  const Bytes shared =
      kSharedUnit * ((kernel.shared_per_block + spec.shared.reserved_per_block + kSharedUnit - Bytes(1)) / kSharedUnit);

  Occupancy result{{warps, warps * warp_registers, shared}, sm.max_blocks, "blocks"};
  const auto limit_to = [&](std::int64_t blocks, std::string_view limit, const std::string& need,
                            std::string_view key) {
    if (blocks == 0) {
      throw InputError(
          fmt::format("kernel {} cannot fit an SM of {}: a block needs {}; raise {} or use another machine",
                      kernel.name, spec.name, need, key),
          InputError::Kind::kDoesNotFit);
    }
    if (blocks >= result.blocks_per_sm) return;
    result.blocks_per_sm = static_cast<unsigned>(blocks);
    result.limit = limit;
  };
  limit_to(sm.max_warps / warps, "warps", fmt::format("{} warps, and an SM holds {}", warps, sm.max_warps),
           "sm.max_warps");
  limit_to(warps_by_registers(warp_registers, sm) / warps, "registers",
           fmt::format("{} warps of {} registers, and an SM has {} in {} sub-cores", warps, warp_registers,
                       sm.registers, sm.sub_cores),
           "sm.registers");

  const Bytes largest = kibibytes(spec.shared.carveouts_kib.back());
  const Bytes wanted = kernel.preferred_carveout < 0 ? default_carveout(result, spec)
                                                     : std::max(shared, largest * kernel.preferred_carveout / 100);
  result.carveout = carveout_for(wanted, spec.shared);
  if (shared > Bytes(0)) {
    limit_to(result.carveout / shared, "shared memory",
             fmt::format("{} bytes of shared memory, and an SM has {}", shared.count(), largest.count()),
             "shared.carveouts_kib");
  }
  return result;
}

}  // namespace warpline::models
