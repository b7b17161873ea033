#pragma once

#include <algorithm>

#include "models/machine/machine_spec.hpp"
#include "sim/variable_clock.hpp"

namespace warpline::models {

/// Slows a GPC's clock while its tensor cores work. On an H200 the first matrix instruction lowers it by a fixed step,
/// even on one SM with zeros, and the load then lowers it further, within a microsecond. The clock also stays under the
/// ceiling that the power governor sets.
class ClockGovernor {
 public:
  ClockGovernor(const SmSpec& sm, unsigned sms)
      : sm_(sm), tensor_cores_(sms * sm.sub_cores), own_(sm.clock), ceiling_(sm.clock) {}

  /// Counts the cycles of a matrix instruction.
  void add_load(Cycles busy) { busy_ += busy; }

  /// Call between windows. `now` is the first cycle that has not run.
  void update(VariableClock& clock, Cycles now) {
    if (!slowed_ && busy_ == Cycles(0)) return;
    if (!slowed_) {
      slowed_ = true;
      period_start_ = last_load_ = now;
      change(clock, now, sm_.clock - sm_.tensor.clock_drop);
    }
    if (now - period_start_ < sm_.tensor.clock_period) return;
    if (busy_ > Cycles(0)) last_load_ = now;
    const Cycles capacity = (now - period_start_) * tensor_cores_;
    const std::int64_t percent = std::min<std::int64_t>(100, busy_ * 100 / capacity);
    slowed_ = now - last_load_ < sm_.tensor.clock_recovery;
    change(clock, now,
           slowed_ ? sm_.clock - sm_.tensor.clock_drop - sm_.tensor.clock_load_drop * percent / 100 : sm_.clock);
    period_start_ = now;
    busy_ = {};
  }

  void set_ceiling(Frequency ceiling, VariableClock& clock, Cycles now) {
    ceiling_ = ceiling;
    change(clock, now, own_);
  }

  /// When `update` must next be called even if the GPC has nothing else to do.
  Cycles next_cycle() const { return slowed_ ? period_start_ + sm_.tensor.clock_period : Cycles::never(); }

 private:
  void change(VariableClock& clock, Cycles now, Frequency own) {
    own_ = own;
    clock.change(now, std::min(own, ceiling_));
  }

  const SmSpec& sm_;
  std::int64_t tensor_cores_;
  Frequency own_;
  Frequency ceiling_;
  bool slowed_ = false;
  Cycles busy_;
  Cycles period_start_;
  Cycles last_load_;
};

}  // namespace warpline::models
