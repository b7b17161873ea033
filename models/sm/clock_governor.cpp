#include "models/sm/clock_governor.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/results/energy.hpp"

namespace warpline::models {
namespace {

// No measured kernel lowers the clock by more than so many times `sm.tensor.clock_load_drop`.
constexpr double kLargestLoadDrop = 1.75;

// A GPC does not count what L2 does for it, so the bytes on the crossbar stand for that.
double joules_on_chip(Counters counters, const MachineSpec& spec) {
  counters[Counter::kL2ReadSectors] =
      (counters[Counter::kCrossbarReadBytes] + counters[Counter::kCrossbarWriteBytes]) / kSectorSize.count();
  return energy_of(counters, spec).on_chip();
}

// An SM in the main loop of a large product: tiles of 128 by 256, of whose operands L2 gives it two thirds.
double joules_per_cycle_of_product(const MachineSpec& spec) {
  constexpr std::int64_t kCycles = 1024;
  constexpr std::int64_t kOperationsPerByte = 128;
  constexpr std::int64_t kOperandReadsPerTwoBytes = 5;
  const SmSpec& sm = spec.sm;
  const std::int64_t bytes = kCycles * sm.tensor.fp16_flops / kOperationsPerByte;
  Counters counters;
  counters[Counter::kTensorCycles] = kCycles * sm.sub_cores;
  counters[Counter::kCrossbarReadBytes] = counters[Counter::kBulkReadBytes] = bytes;
  counters[Counter::kL1DataCycles] = bytes * kOperandReadsPerTwoBytes / 2 / kLineSize.count();
  return joules_on_chip(counters, spec) / kCycles;
}

}  // namespace

ClockGovernor::ClockGovernor(const MachineSpec& spec, unsigned sms, const LaunchCounters& counters)
    : spec_(spec),
      counters_(counters),
      joules_per_cycle_of_product_(joules_per_cycle_of_product(spec) * sms),
      taken_(spec.sm.tensor.clock_load_drop > Frequency() ? kLaunchSlots : 0),
      ceiling_(spec.sm.clock) {}

void ClockGovernor::set_ceiling(Frequency ceiling, VariableClock& clock, Cycles now) {
  ceiling_ = ceiling;
  change(clock, now);
}

void ClockGovernor::end_period(VariableClock& clock, Cycles now) {
  const TensorSpec& tensor = spec_.sm.tensor;
  const double joules = take_joules();
  const double of_product = joules_per_cycle_of_product_ * static_cast<double>((now - period_start_).count());
  const double load = slowed_ && of_product > 0 ? joules / of_product : 0;
  const double times = std::min(load * load * load, kLargestLoadDrop);
  load_drop_ = Frequency(std::llround(static_cast<double>(tensor.clock_load_drop.count()) * times));
  if (std::exchange(has_multiplied_, false)) last_product_ = now;
  slowed_ = !slowed_ || now - last_product_ < tensor.clock_recovery;
  period_start_ = now;
  change(clock, now);
}

// Since the last call. A launch's counters begin at zero again when its slot is taken by the next.
double ClockGovernor::take_joules() {
  double sum = 0;
  for (unsigned slot = 0; slot < taken_.size(); ++slot) {
    const Counters& counters = counters_[static_cast<LaunchSlot>(slot)];
    const std::int64_t instructions = counters[Counter::kWarpInstructions];
    const double joules = instructions != 0 ? joules_on_chip(counters, spec_) : 0;
    const Taken before = std::exchange(taken_[slot], {instructions, joules});
    sum += instructions < before.instructions ? joules : std::max(0.0, joules - before.joules);
  }
  return sum;
}

void ClockGovernor::change(VariableClock& clock, Cycles now) const {
  const SmSpec& sm = spec_.sm;
  const Frequency own = std::max(sm.clock - sm.tensor.clock_drop - load_drop_, sm.clock / 2);
  clock.change(now, slowed_ ? std::min(own, Frequency(std::llround(static_cast<double>(ceiling_.count()) *
                                                                   clock_share_under_tensor_work(sm))))
                            : ceiling_);
}

}  // namespace warpline::models
