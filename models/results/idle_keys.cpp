#include "models/results/idle_keys.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace warpline::models {
namespace {

// A unit that is less busy than this in every kernel has room to spare.
constexpr double kSpare = 0.5;

/// The keys that begin with one of `prefixes` count only if one of `signs` does.
struct Use {
  std::vector<std::string> prefixes;
  std::vector<Counter> signs;
  std::string otherwise;
};

std::vector<Use> uses(const MachineSpec& spec) {
  using enum Counter;
  std::vector<Use> all{{{"sm.tensor."}, {kTensorCycles}, "no matrix instruction ran"},
                       {{"sm.tensor.warpgroup_", "sm.tensor.operand_"}, {kTensorOperandCycles}, "no wgmma ran"},
                       {{"sm.tensor_memory.product_", "sm.tensor_memory.pair_", "sm.tensor_memory.min_"},
                        {kTensorOperandCycles},
                        "no tcgen05 product ran"},
                       {{"sm.constant_"}, {kConstantMisses}, "no constant was read"},
                       {{"sm.barrier_", "gpc.cluster_barrier_"}, {kStallBarrier}, "no warp waited at a barrier"},
                       {{"sm.fence_", "sm.block_fence_"}, {kStallFence}, "no warp waited at a fence"},
                       {{"shared.atomic_"}, {kSharedInstructions}, "shared memory was not used"},
                       {{"l1.hit_", "l1.ways", "l1.lines_", "l1.outstanding_", "policies.l1_", "ideal.l1"},
                        {kLoadSectors, kStoreSectors, kAtomicSectors, kLocalLoadSectors, kLocalStoreSectors},
                        "nothing went through L1"},
                       {{"tma."}, {kBulkReadBytes, kBulkWriteBytes}, "no bulk copy moved data"},
                       {{"tlb.miss_"}, {kTlbMisses}, "no translation missed"},
                       {{"l2.atomic_", "l2.float_atomic_"}, {kL2AtomicSectors}, "no atomic reached L2"},
                       {{"l2.far_", "l2.partition_link_"}, {kL2FarSectors}, "nothing crossed between L2's partitions"},
                       {{"l2.dirty_", "l2.write_"}, {kL2WriteSectors, kL2AtomicSectors}, "nothing was written to L2"},
                       {{"dram.timing.", "dram.latency", "dram.read_", "dram.bank", "dram.row_", "policies.dram_"},
                        {kDramRequests},
                        "no kernel's request reached DRAM"},
                       {{"dram.write_", "dram.timing.wr", "dram.timing.wtr", "dram.timing.rtw"},
                        {kDramWriteBytes},
                        "nothing was written to DRAM"}};
  for (unsigned pipe = 0; pipe < kPipeNames.size(); ++pipe) {
    const auto* shared = std::ranges::find(kPipeNames, spec.sm.pipes[pipe].shares);
    const auto port = shared == kPipeNames.end() ? pipe : static_cast<unsigned>(shared - kPipeNames.begin());
    Use& use = all.emplace_back();
    use.prefixes.push_back(fmt::format("sm.pipes.{}.", kPipeNames[pipe]));
    use.signs.push_back(counter_after(kFp32Cycles, port));
    use.otherwise = "no instruction used that pipe";
  }
  return all;
}

/// A unit, as KernelSummary names it, and the keys that set its rate.
struct Rate {
  std::string unit;
  std::vector<std::string> keys;
};

std::vector<Rate> rates() {
  std::vector<Rate> all{
      {"DRAM", {"dram.bandwidth"}},
      {"L2", {"l2.bytes_per_cycle", "l2.write_bytes_per_cycle"}},
      {"L2 link", {"l2.partition_link_bandwidth"}},
      {"crossbar",
       {"crossbar.gpc_read_bytes_per_cycle", "crossbar.sm_read_bytes_per_cycle", "crossbar.gpc_write_bytes_per_cycle"}},
      {"L1/shared", {"l1.lines_per_cycle", "shared.banks"}},
      {"tensor",
       {"sm.tensor.fp16_flops", "sm.tensor.tf32_flops", "sm.tensor.int8_flops", "sm.tensor.fp4_flops",
        "sm.tensor.fp64_flops"}},
      {"tensor operands", {"sm.tensor.operand_bytes_per_cycle"}}};
  for (const std::string_view pipe : kPipeNames)
    all.push_back({std::string(pipe), {fmt::format("sm.pipes.{}.interval", pipe)}});
  return all;
}

// What bounds the kernels that take the most time.
std::string limit_of(const MachineSpec& spec, const RunResult& result) {
  std::map<std::string, Time> bound_for;
  for (const KernelResult& kernel : result.kernels) bound_for[summarise(kernel, spec).bound] += kernel.duration;
  const std::string& bound =
      std::ranges::max_element(bound_for, std::less<>(), [](const auto& each) { return each.second; })->first;
  const std::vector<Rate> all = rates();
  const auto rate = std::ranges::find(all, bound, &Rate::unit);
  return rate == all.end() ? bound : fmt::format("{} ({})", bound, rate->keys.front());
}

double busiest(const std::string& unit, const MachineSpec& spec, const RunResult& result) {
  double most = 0;
  for (const KernelResult& kernel : result.kernels) {
    const KernelSummary summary = summarise(kernel, spec);
    const auto found = std::ranges::find(summary.utilisation, unit, &KernelSummary::Share::name);
    if (found != summary.utilisation.end()) most = std::max(most, found->share);
  }
  return most;
}

}  // namespace

std::optional<std::string> remark_on_key(std::string_view key, const MachineSpec& spec, const RunResult& result) {
  if (key == "dram.timing.cl") return "dram.timing.cl had no effect, since dram.latency includes it; change that";
  if (key == "host.wake_cost" && result.tenants.size() < 2)
    return "host.wake_cost had no effect, since it needs a second tenant";
  const bool governs = key.starts_with("power.") && !key.starts_with("power.picojoules.") && key != "power.idle" &&
                       key != "power.measured";
  if (governs && result.power && !result.was_throttled(spec) && !result.kernels.empty() &&
      (key != "power.limit" || spec.power.limit > Power())) {
    const double watts = result.power->watts_over(result.time) / result.power->gpus;
    if (spec.power.limit > Power() && watts > static_cast<double>(spec.power.limit.count()))
      return fmt::format(
          "{} had no effect, since the run ended before the governor acted; repeat the work for a second or more", key);
    return fmt::format("{} had no effect, since the governor never had to lower the clock; the kernels are bound by {}",
                       key, limit_of(spec, result));
  }
  const auto has_mma_sync = [](const KernelResult& kernel) {
    return kernel.counters[Counter::kTensorCycles] > 0 && kernel.counters[Counter::kTensorOperandCycles] == 0;
  };
  if ((key == "sm.tensor.latency" || key == "sm.tensor.synchronous_share") &&
      result.counters[Counter::kTensorOperandCycles] > 0 && spec.sm.tensor.warpgroup &&
      std::ranges::none_of(result.kernels, has_mma_sync)) {
    return fmt::format("{} is of mma.sync, but these kernels use wgmma, which has the keys sm.tensor.warpgroup_*", key);
  }
  // Copies and collectives use the memory system too, outside any kernel's counters.
  const bool in_memory = key.starts_with("dram.") || key.starts_with("l2.") || key.starts_with("policies.dram_");
  const bool on_the_way = key.starts_with("crossbar.") || key.starts_with("l1.") || key.starts_with("tlb.");
  const bool beside_kernels = (in_memory && result.fabric.transfer_dram_bytes > Bytes(0)) ||
                              ((in_memory || on_the_way) && result.of_copies[Counter::kBlocks] > 0);
  if (result.kernels.empty() || beside_kernels) return std::nullopt;
  for (const auto& [prefixes, signs, otherwise] : uses(spec)) {
    if (std::ranges::any_of(prefixes, [&](const std::string& prefix) { return key.starts_with(prefix); }) &&
        std::ranges::all_of(signs, [&](Counter sign) { return result.counters[sign] == 0; }))
      return fmt::format("{} had no effect, since {}; the kernels are bound by {}", key, otherwise,
                         limit_of(spec, result));
  }
  for (const auto& [unit, keys] : rates()) {
    if (std::ranges::find(keys, key) == keys.end()) continue;
    const double share = busiest(unit, spec, result);
    // Operands that take longer than the arithmetic hide its rate altogether.
    const bool hidden =
        unit == "tensor" && result.counters[Counter::kTensorOperandCycles] > result.counters[Counter::kTensorCycles];
    if (hidden)
      return fmt::format(
          "{} does not limit this run: wgmma waits for its operands (sm.tensor.operand_bytes_per_cycle), and the "
          "kernels are bound by {}",
          key, limit_of(spec, result));
    if (share < kSpare)
      return fmt::format("{} does not limit this run: {} is at most {:.0f}% busy, and the kernels are bound by {}", key,
                         unit, share * 100, limit_of(spec, result));
  }
  return std::nullopt;
}

}  // namespace warpline::models
