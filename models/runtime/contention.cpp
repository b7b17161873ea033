#include "models/runtime/contention.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpline::models {
namespace {

// No unit is kept busier than this for long, unless a launch does so by itself.
constexpr double kFullLoad = 0.92;

// The factor at which loads that each shrink by 1 + factor × weight add up to the capacity.
double pressure_on(std::span<const double> loads, std::span<const double> weights, double capacity) {
  double pressure = 0;
  for (int round = 0; round < 8; ++round) {
    double sum = 0;
    double slope = 0;
    for (std::size_t i = 0; i < loads.size(); ++i) {
      const double stretch = 1 + pressure * weights[i];
      sum += loads[i] / stretch;
      slope += loads[i] * weights[i] / stretch / stretch;
    }
    if (sum <= capacity * 1.001 || slope == 0) break;
    pressure += (sum - capacity) / slope;
  }
  return pressure;
}

}  // namespace

Demand::Demand(const Outcome& outcome, const MachineSpec& spec, const Allotment& allotment)
    : timing(outcome.timing),
      energy(energy_of(outcome.counters, spec)),
      blocks(static_cast<std::uint64_t>(outcome.counters[Counter::kBlocks])),
      on_sm(std::ceil(static_cast<double>(timing.most_resident) / allotment.usable_sms())) {
  const auto each = [&](Counter counter) {
    return static_cast<double>(outcome.counters[counter]) / static_cast<double>(blocks);
  };
  const double slices = allotment.slices * spec.span;
  const double dram = static_cast<double>(spec.dram.bandwidth.count()) * slices / spec.l2.slices;
  memory = {spec.ideal.dram ? 0 : (each(Counter::kDramReadBytes) + each(Counter::kDramWriteBytes)) * 1e12 / dram,
            each(Counter::kL2BusyTime) / slices, each(Counter::kL2LinkTime) / slices};
  const double cycle = 1e12 / static_cast<double>((timing.clock > Frequency() ? timing.clock : spec.sm.clock).count());
  sm[0] = each(Counter::kL1DataCycles) * cycle;
  sm[1] = each(Counter::kWarpInstructions) * cycle / spec.sm.sub_cores;
  for (unsigned pipe = 0; pipe + 2 < sm.size(); ++pipe)
    sm[pipe + 2] = each(counter_after(Counter::kFp32Cycles, pipe)) * cycle / spec.sm.sub_cores;
  const double per_length = static_cast<double>(blocks) / std::max(1.0, static_cast<double>(timing.length.count()));
  sm_share = std::min(1.0, std::ranges::max(sm) * per_length / allotment.usable_sms());
  dram_share = memory[0] * per_length;

  // With a fixed number of reads in flight, a block is as fast as they return, until a unit of its SM is full.
  const double resident = static_cast<double>(timing.most_resident);
  const double full_wave = wave(timing.most_resident, false);
  dram_load = resident * memory[0] / full_wave;
  if (outcome.counters[Counter::kDramFills] == 0 || dram_load < 0.3) return;
  const double latency = static_cast<double>(spec.l2.hit_latency.count()) +
                         each(Counter::kDramQueueTime) / each(Counter::kDramFills) +
                         each(Counter::kL2QueueTime) / each(Counter::kCrossbarRequests);
  headroom = std::max(1.0, std::min(latency / static_cast<double>(spec.dram.latency.count()),
                                    kFullLoad * full_wave / (on_sm * std::ranges::max(sm))));
}

double Demand::stretch_under(Frequency ceiling) const {
  if (ceiling >= timing.felt_below) return 1;
  const double cycle = static_cast<double>(timing.felt_below.count()) / static_cast<double>(ceiling.count());
  if (stretches.empty()) return 1 + (cycle - 1) * sm_share;
  std::size_t next = 0;
  while (next + 1 < stretches.size() && kSlowerCycles[next] < cycle) ++next;
  const double cycle_before = next == 0 ? 1 : kSlowerCycles[next - 1];
  return std::lerp(next == 0 ? 1 : stretches[next - 1], stretches[next],
                   (cycle - cycle_before) / (kSlowerCycles[next] - cycle_before));
}

double Demand::wave(std::uint64_t count, bool is_last) const {
  const std::uint64_t full_waves = (blocks - 1) / timing.most_resident;
  const auto length = static_cast<double>(timing.length.count());
  if (full_waves == 0) return std::max(1.0, length);
  const auto before_last = static_cast<double>(timing.last_placement.count());
  const double full = std::max(1.0, before_last / static_cast<double>(full_waves));
  if (!is_last) return full;
  // The last wave of the rehearsal may have been short because it was thin.
  const double last = std::max(1.0, length - before_last);
  const std::uint64_t remainder = blocks - full_waves * timing.most_resident;
  if (count <= remainder) return last;
  return std::lerp(last, std::max(last, full),
                   static_cast<double>(count - remainder) / static_cast<double>(timing.most_resident - remainder));
}

std::vector<double> stretches_of(std::span<const Contender> contenders, double transfer_load, const MachineSpec& spec) {
  const std::size_t count = contenders.size();
  std::vector<double> stretches(count, 1);
  std::vector<double> rates(count);

  // Within the SMs that they share, each block meets the mean of what the others ask there.
  for (std::size_t one = 0; one < count; ++one) {
    const Contender& own = contenders[one];
    rates[one] = std::accumulate(own.rates.begin(), own.rates.end(), 0.0);
    decltype(Demand::sm) alone{};
    decltype(Demand::sm) together{};
    for (const Contender& other : contenders) {
      if (other.group != own.group) continue;
      const double met = std::inner_product(own.rates.begin(), own.rates.end(), other.rates.begin(), 0.0) / rates[one];
      for (std::size_t unit = 0; unit < together.size(); ++unit) {
        together[unit] += met * other.demand->sm[unit];
        if (&other == &own) alone[unit] = met * other.demand->sm[unit];
      }
    }
    for (std::size_t unit = 0; unit < together.size(); ++unit) {
      const double excess = together[unit] / std::max(kFullLoad, alone[unit] / own.density) - 1;
      const double weight = alone[unit] / std::max(1e-9, std::ranges::max(alone));
      stretches[one] = std::max(stretches[one], 1 + excess * weight);
    }
  }

  // Where DRAM is less busy than in a launch's rehearsal, its reads queue less.
  const auto speed_up_at = [&](std::size_t one, double load) {
    const Demand& demand = *contenders[one].demand;
    if (demand.headroom == 1 || contenders[one].is_in_tail || load >= demand.dram_load) return 1.0;
    return demand.headroom / (1 + (demand.headroom - 1) * std::pow(load / demand.dram_load, 2));
  };
  double least = 0;
  double most = 1;
  for (int round = 0; round < 10; ++round) {
    double load = transfer_load;
    for (std::size_t one = 0; one < count; ++one)
      load += rates[one] * contenders[one].demand->memory[0] * speed_up_at(one, (least + most) / 2) / stretches[one];
    (load > (least + most) / 2 ? least : most) = (least + most) / 2;
  }
  for (std::size_t one = 0; one < count; ++one) stretches[one] /= speed_up_at(one, most);

  std::vector<double> loads(count);
  std::vector<double> weights(count);
  for (std::size_t unit = 0; unit < std::tuple_size_v<decltype(Demand::memory)>; ++unit) {
    double capacity = unit == 0 ? kFullLoad - spec.dram.refresh_share : kFullLoad;
    for (std::size_t one = 0; one < count; ++one) {
      const Demand& demand = *contenders[one].demand;
      const double alone = rates[one] * demand.memory[unit];
      const double busiest_in_sm = std::ranges::max(contenders[one].rates) * std::ranges::max(demand.sm);
      capacity = std::max(capacity, alone);
      loads[one] = alone / stretches[one];
      weights[one] = alone / std::max({1e-9, rates[one] * std::ranges::max(demand.memory), busiest_in_sm});
    }
    if (unit == 0) capacity -= std::min(transfer_load, capacity / 2);
    const double pressure = pressure_on(loads, weights, capacity);
    for (std::size_t one = 0; one < count; ++one) stretches[one] *= 1 + pressure * weights[one];
  }
  return stretches;
}

}  // namespace warpline::models
