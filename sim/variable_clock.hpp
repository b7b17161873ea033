#pragma once

#include "sim/clock.hpp"
#include "sim/extremes.hpp"

namespace warpline {

/// A clock whose frequency can change. Its cycles count on without a break; instants before the last change are not
/// remembered.
class VariableClock {
 public:
  explicit VariableClock(Frequency frequency) : rate_(frequency), frequency_(frequency) {}

  Time time_of(Cycles cycle) const { return since_time_ + rate_.time_of(greatest(cycle - since_cycle_, Cycles(0))); }
  Cycles cycle_at(Time time) const { return since_cycle_ + rate_.cycle_at(greatest(time - since_time_, Time(0))); }

  /// From `cycle` on.
  void change(Cycles cycle, Frequency frequency) {
    if (frequency == frequency_) return;
    since_time_ = time_of(cycle);
    since_cycle_ = cycle;
    rate_ = Clock(frequency);
    frequency_ = frequency;
  }

 private:
  Clock rate_;
  Time since_time_;
  Cycles since_cycle_;
  Frequency frequency_;
};

}  // namespace warpline
