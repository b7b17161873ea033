#pragma once

#include <deque>

#include "models/results/energy.hpp"

namespace warpline::models {

/// Holds one device to its power limit, by lowering the ceiling of its SMs' clock and with it the voltage.
///
/// The limit is on the mean over `power.window`. While that mean has room, the device may draw up to its peak.
class PowerGovernor {
 public:
  explicit PowerGovernor(const MachineSpec& spec) : spec_(spec), ceiling_(spec.sm.clock) {}

  Frequency ceiling() const { return ceiling_; }

  /// Takes work by its energy at the full voltage, and returns what it really used.
  Energy charge(const Energy& work);
  /// Of the interval that began at `since`, so far.
  double watts(Time since, Time now) const;
  /// Ends an interval, and sets the ceiling that would have kept its work within what the next one may draw.
  void govern(Time since, Time now);

  /// A tenant has begun or ended, so what the device drew before says nothing of what it will draw.
  void load_changed(Time now);
  /// Whether the same load would leave the ceiling where it is.
  bool is_settled(Time now) const;
  /// Whether it has been over its limit even at the lowest clock.
  bool has_failed() const { return has_failed_; }

 private:
  struct Interval {
    Time end;
    double joules = 0;  // Beyond idle.
  };

  double idle_watts() const;
  double limit_watts() const;
  double allowed_watts(Time now);

  const MachineSpec& spec_;
  Frequency ceiling_;
  double voltage_ = 1;
  Energy work_;  // Of the current interval, at the full voltage.
  std::deque<Interval> window_;
  Time over_limit_since_ = Time::never();
  Energy of_this_load_;  // At the full voltage, since the load changed or the interval began.
  Time this_load_since_;
  bool has_failed_ = false;
};

}  // namespace warpline::models
