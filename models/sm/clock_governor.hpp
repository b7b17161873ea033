#pragma once

#include <vector>

#include "models/machine/machine_spec.hpp"
#include "models/results/launch_counters.hpp"
#include "sim/variable_clock.hpp"

namespace warpline::models {

/// Slows a GPC's clock while its tensor cores work. On Hopper the first matrix instruction lowers it by a fixed step,
/// even on one SM with zeros. The current that the GPC draws then lowers it further, within a microsecond. The clock
/// also stays under the ceiling that the power governor sets.
class ClockGovernor {
 public:
  ClockGovernor(const MachineSpec& spec, unsigned sms, const LaunchCounters& counters);

  void matrix_instruction_issued() { has_multiplied_ = true; }

  /// Call between windows. `now` is the first cycle that has not run.
  void update(VariableClock& clock, Cycles now) {
    if (slowed_ ? now >= next_cycle() : has_multiplied_) end_period(clock, now);
  }

  void set_ceiling(Frequency ceiling, VariableClock& clock, Cycles now);

  /// When `update` must next be called even if the GPC has nothing else to do.
  Cycles next_cycle() const { return slowed_ ? period_start_ + spec_.sm.tensor.clock_period : Cycles::never(); }

 private:
  struct Taken {
    std::int64_t instructions = 0;
    double joules = 0;
  };

  void end_period(VariableClock& clock, Cycles now);
  double take_joules();
  void change(VariableClock& clock, Cycles now) const;

  const MachineSpec& spec_;
  const LaunchCounters& counters_;
  double joules_per_cycle_of_product_;
  std::vector<Taken> taken_;  // By launch.
  Frequency load_drop_;
  Frequency ceiling_;
  bool slowed_ = false;
  bool has_multiplied_ = false;  // In this period.
  Cycles period_start_;
  Cycles last_product_;
};

}  // namespace warpline::models
