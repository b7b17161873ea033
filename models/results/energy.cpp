#include "models/results/energy.hpp"

#include <algorithm>
#include <cmath>

#include "models/machine/sectors.hpp"
#include "traces/model/geometry.hpp"

namespace warpline::models {

Energy Energy::at_voltage(double share) const {
  Energy scaled = *this;
  for (std::size_t part = 0; part < kOnChip; ++part) scaled.joules_[part] *= share * share;
  return scaled;
}

Energy& Energy::operator+=(const Energy& other) {
  for (std::size_t part = 0; part < joules_.size(); ++part) joules_[part] += other.joules_[part];
  return *this;
}

Energy Energy::operator*(double factor) const {
  Energy scaled = *this;
  for (double& joules : scaled.joules_) joules *= factor;
  return scaled;
}

Energy energy_of(const Counters& counters, const MachineSpec& spec) {
  using enum Counter;
  constexpr double kPicojoule = 1e-12;
  const EventEnergies& each = spec.power.picojoules;
  const SmSpec& sm = spec.sm;
  const auto count = [&](auto... counter) { return static_cast<double>((counters[counter] + ...)); };
  const auto size = [](Bytes bytes) { return static_cast<double>(bytes.count()); };
  // A pipe's instructions are taken to have as many lanes as the kernel's others.
  const double lanes =
      std::min<double>(traces::kWarpSize, count(kThreadInstructions) / std::max(1.0, count(kWarpInstructions)));
  const auto lanes_in = [&](Pipe pipe) {
    const auto number = static_cast<unsigned>(pipe);
    return lanes * count(counter_after(kFp32Cycles, number)) / static_cast<double>(sm.pipes[number].interval.count());
  };

  Energy energy;
  energy[Consumer::kIssue] = each.issue * count(kWarpInstructions);
  energy[Consumer::kRegisters] = each.registers * count(kThreadInstructions);
  energy[Consumer::kArithmetic] = each.fp32 * lanes_in(Pipe::kFp32) + each.fp16 * lanes_in(Pipe::kFp16) +
                                  each.fp64 * lanes_in(Pipe::kFp64) + each.multiply * lanes_in(Pipe::kMultiply) +
                                  each.sfu * (lanes_in(Pipe::kSfu) + lanes_in(Pipe::kConvert));
  // A busy tensor core draws about the same on every type but FP64.
  energy[Consumer::kTensor] = (each.tensor * (count(kTensorCycles) - count(kFp64TensorCycles)) * sm.tensor.fp16_flops +
                               each.tensor_fp64 * count(kFp64TensorCycles) * sm.tensor.fp64_flops) /
                              sm.sub_cores;
  energy[Consumer::kL1] =
      each.l1 * (count(kL1DataCycles) * size(kLineSize) + count(kBulkReadBytes, kBulkWriteBytes) +
                 count(kTensorOperandCycles) * size(sm.tensor.operand_bytes_per_cycle) / sm.sub_cores);
  energy[Consumer::kCrossbar] = each.crossbar * count(kCrossbarReadBytes, kCrossbarWriteBytes);
  energy[Consumer::kL2] = size(kSectorSize) * (each.l2 * count(kL2ReadSectors, kL2WriteSectors, kL2AtomicSectors) +
                                               each.l2_link * count(kL2FarSectors));
  energy[Consumer::kDram] = each.dram_read * count(kDramReadBytes) + each.dram_write * count(kDramWriteBytes);
  return energy * kPicojoule;
}

Energy energy_of_moving(Bytes read, Bytes written, const MachineSpec& spec) {
  Counters counters;
  counters[Counter::kDramReadBytes] = counters[Counter::kCrossbarReadBytes] = read.count();
  counters[Counter::kDramWriteBytes] = counters[Counter::kCrossbarWriteBytes] = written.count();
  counters[Counter::kL2ReadSectors] = read / kSectorSize;
  counters[Counter::kL2WriteSectors] = written / kSectorSize;
  counters[Counter::kL2FarSectors] = (read + written) / kSectorSize * (spec.l2.partitions - 1) / spec.l2.partitions;
  return energy_of(counters, spec);
}

Energy energy_of_write_back(Bytes written, const MachineSpec& spec) {
  Counters counters;
  counters[Counter::kDramWriteBytes] = written.count();
  return energy_of(counters, spec);
}

double clock_share_under_tensor_work(const SmSpec& sm) {
  return 1 - static_cast<double>(sm.tensor.clock_drop.count()) / static_cast<double>(sm.clock.count());
}

// The top of the clock's range costs the most voltage.
double voltage_at(Frequency ceiling, const MachineSpec& spec) {
  const double lost = 1 - static_cast<double>(ceiling.count()) / static_cast<double>(spec.sm.clock.count());
  const double range = 1 - spec.power.least_voltage;
  return lost <= 0 || range <= 0
             ? 1
             : spec.power.least_voltage + range * std::exp(-spec.power.voltage_slope * lost / range);
}

}  // namespace warpline::models
