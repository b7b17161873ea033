#include <algorithm>

#include "models/results/results.hpp"

namespace warpline::models {
namespace {

// A resource that is this busy over the whole kernel is what bounds it.
constexpr double kNearlyFull = 0.6;

double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

std::string last_name_of(Counter counter) {
  const std::string_view path = kCounterDefinitions[static_cast<std::size_t>(counter)].path;
  return std::string(path.substr(path.rfind('.') + 1));
}

void sort_by_share(std::vector<KernelSummary::Share>& shares) {
  std::erase_if(shares, [](const auto& entry) { return entry.share <= 0; });
  std::ranges::stable_sort(shares, std::greater<>(), &KernelSummary::Share::share);
}

std::vector<KernelSummary::Share> stall_shares(const Counters& counters) {
  std::vector<KernelSummary::Share> shares;
  double total = 0;
  for (unsigned stall = 0; stall <= static_cast<unsigned>(Stall::kNotSelected); ++stall) {
    const Counter counter = counter_of(static_cast<Stall>(stall));
    shares.push_back({last_name_of(counter), static_cast<double>(counters[counter])});
    total += shares.back().share;
  }
  for (KernelSummary::Share& entry : shares) entry.share = ratio(entry.share, total);
  sort_by_share(shares);
  return shares;
}

}  // namespace

std::optional<std::string> overloaded_unit(const KernelResult& kernel, const MachineSpec& spec) {
  const std::int64_t sms =
      std::min<std::int64_t>(kernel.counters[Counter::kBlocks], std::int64_t{spec.sm.count} * spec.span);
  const auto exceeds = [&](Counter busy, unsigned units) {
    return kernel.counters[busy] > (kernel.cycles.count() + 1) * sms * units;
  };
  if (exceeds(Counter::kL1DataCycles, 1)) return "L1/shared";
  if (exceeds(Counter::kWarpInstructions, spec.sm.sub_cores)) return "issue";
  if (exceeds(Counter::kTensorOperandCycles, spec.sm.sub_cores)) return "tensor operands";
  for (unsigned pipe = 0; pipe <= static_cast<unsigned>(Pipe::kTensor); ++pipe) {
    if (const Counter busy = counter_after(Counter::kFp32Cycles, pipe); exceeds(busy, spec.sm.sub_cores))
      return last_name_of(busy);
  }
  return std::nullopt;
}

KernelSummary summarise(const KernelResult& kernel, const MachineSpec& spec) {
  const auto count = [&](Counter counter) { return static_cast<double>(kernel.counters[counter]); };
  const auto number = [](auto quantity) { return static_cast<double>(quantity.count()); };
  const double seconds = to_nanoseconds(kernel.duration) * 1e-9;
  const double sm_cycles = number(kernel.cycles) * spec.sm.count * spec.span;
  const double slice_time = number(kernel.duration) * spec.l2.slices * spec.span;
  const double issue_slots = sm_cycles * spec.sm.sub_cores;
  const double dram_rate = ratio(count(Counter::kDramReadBytes) + count(Counter::kDramWriteBytes), seconds);
  // A shared read crosses its GPC's port once, and the port of each SM that it goes to.
  const double gpc_cycles = number(spec.l2.clock) * seconds * static_cast<double>(spec.gpc.sizes.size() * spec.span);
  const double delivered = count(Counter::kCrossbarReadBytes);
  const double crossbar_load = std::max(
      {ratio(delivered, number(spec.crossbar.sm_read_bytes_per_cycle) * sm_cycles),
       ratio(delivered - count(Counter::kMergedSectors) * number(kSectorSize),
             number(spec.crossbar.gpc_read_bytes_per_cycle) * gpc_cycles),
       ratio(count(Counter::kCrossbarWriteBytes), number(spec.crossbar.gpc_write_bytes_per_cycle) * gpc_cycles)});

  KernelSummary summary;
  summary.ipc = ratio(count(Counter::kWarpInstructions), sm_cycles);
  summary.occupancy = ratio(count(Counter::kWarpCycles), count(Counter::kActiveCycles) * spec.sm.max_warps);
  summary.l1_hit_rate =
      ratio(count(Counter::kL1LoadHits), count(Counter::kLoadSectors) + count(Counter::kLocalLoadSectors));
  summary.l2_hit_rate = ratio(count(Counter::kL2ReadHits), count(Counter::kL2ReadSectors));
  summary.dram_throughput = Bandwidth(static_cast<std::int64_t>(dram_rate));
  summary.stalls = stall_shares(kernel.counters);

  summary.utilisation = {{"DRAM", ratio(dram_rate, number(spec.dram.bandwidth) * spec.span)},
                         {"L2", ratio(count(Counter::kL2BusyTime), slice_time)},
                         {"L2 link", ratio(count(Counter::kL2LinkTime), slice_time)},
                         {"crossbar", crossbar_load},
                         {"links", kernel.link_load},
                         {"L1/shared", ratio(count(Counter::kL1DataCycles), sm_cycles)},
                         {"issue", ratio(count(Counter::kWarpInstructions), issue_slots)}};
  for (unsigned pipe = 0; pipe <= static_cast<unsigned>(Pipe::kTensor); ++pipe) {
    const Counter busy = counter_after(Counter::kFp32Cycles, pipe);
    summary.utilisation.push_back({last_name_of(busy), ratio(count(busy), issue_slots)});
  }
  summary.utilisation.push_back({"tensor operands", ratio(count(Counter::kTensorOperandCycles), issue_slots)});
  std::erase_if(summary.utilisation, [&](const KernelSummary::Share& entry) {
    return (spec.ideal.dram && entry.name == "DRAM") || (spec.ideal.crossbar && entry.name == "crossbar");
  });
  sort_by_share(summary.utilisation);

  const Time fixed_cost = spec.launch.start_latency + spec.launch.block_latency + spec.launch.end_latency;
  if (kernel.profiled) {
    summary.bound = "unknown";
  } else if (!summary.utilisation.empty() && summary.utilisation.front().share >= kNearlyFull) {
    summary.bound = summary.utilisation.front().name;
  } else if (kernel.ceiling < spec.sm.clock * 9 / 10) {
    summary.bound = "power limit";
  } else {
    summary.bound = fixed_cost * 2 >= kernel.duration ? "launch" : "latency";
  }
  return summary;
}

}  // namespace warpline::models
