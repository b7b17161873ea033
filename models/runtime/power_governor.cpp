#include "models/runtime/power_governor.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace warpline::models {

Energy PowerGovernor::charge(const Energy& work) {
  work_ += work;
  of_this_load_ += work;
  return voltage_ == 1 ? work : work.at_voltage(voltage_);
}

double PowerGovernor::idle_watts() const { return static_cast<double>(spec_.power.idle.count()) * spec_.span; }
double PowerGovernor::limit_watts() const { return static_cast<double>(spec_.power.limit.count()) * spec_.span; }

double PowerGovernor::watts(Time since, Time now) const {
  return idle_watts() + work_.at_voltage(voltage_).total() / to_seconds(std::max(now - since, Time(1)));
}

double PowerGovernor::allowed_watts(Time now) {
  const PowerSpec& power = spec_.power;
  while (!window_.empty() && window_.front().end <= now + power.interval - power.window) window_.pop_front();
  double left = (limit_watts() - idle_watts()) * to_seconds(power.window);
  for (const Interval& interval : window_) left -= interval.joules;
  return std::clamp(idle_watts() + left / to_seconds(power.interval), limit_watts(), limit_watts() * power.peak_share);
}

void PowerGovernor::govern(Time since, Time now) {
  const double seconds = to_seconds(now - since);
  window_.push_back({now, work_.at_voltage(voltage_).total()});
  const Energy work = std::exchange(work_, {});
  of_this_load_ = {};
  this_load_since_ = now;
  const double allowed = allowed_watts(now);
  if (spec_.power.limit == Power()) return;

  // As if all work followed the clock. Where it does not, the next intervals make up the difference.
  const auto watts_under = [&](Frequency ceiling) {
    const double pace = static_cast<double>(ceiling.count()) / static_cast<double>(ceiling_.count());
    const double voltage = voltage_at(ceiling, spec_);
    return idle_watts() + (work.on_chip() * pace * voltage * voltage + work.total() - work.on_chip()) / seconds;
  };
  const Frequency step = spec_.sm.clock / 512;
  Frequency ceiling = spec_.sm.clock;
  const bool is_over_limit = watts_under(ceiling) > limit_watts();
  const Frequency lowest(std::llround(static_cast<double>(spec_.sm.clock.count()) * spec_.power.least_clock));
  while (ceiling > lowest && watts_under(ceiling) > allowed) ceiling = std::max(lowest, ceiling - step);
  has_failed_ = has_failed_ || (ceiling_ == lowest && watts_under(lowest) > allowed);
  over_limit_since_ = is_over_limit ? std::min(over_limit_since_, now) : Time::never();
  ceiling_ = ceiling;
  voltage_ = voltage_at(ceiling, spec_);
}

void PowerGovernor::load_changed(Time now) {
  of_this_load_ = {};
  this_load_since_ = now;
  if (over_limit_since_ != Time::never()) over_limit_since_ = now;
}

bool PowerGovernor::is_settled(Time now) const {
  if (over_limit_since_ != Time::never()) return now - over_limit_since_ >= spec_.power.window * 2;
  const double joules = (limit_watts() - idle_watts()) * to_seconds(now - this_load_since_);
  return spec_.power.limit == Power() || of_this_load_.total() <= joules;
}

}  // namespace warpline::models
