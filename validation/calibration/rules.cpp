#include "validation/calibration/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sim/config/quantity_text.hpp"

namespace warpline::calibration {
namespace {

// Beyond any key's range, so that the machine's own check reports it, yet safe to convert.
constexpr double kLargestValue = 1e15;

std::int64_t whole(double value, double least) {
  if (std::isnan(value)) throw Undetermined("its measurements contradict each other");
  return std::llround(std::clamp(value, least, kLargestValue));
}

}  // namespace

Rules calibration_rules() {
  Rules rules;
  add_sm_rules(rules);
  add_memory_rules(rules);
  add_runtime_rules(rules);
  add_power_rules(rules);
  return rules;
}

std::string as_count(double value, double least) { return std::to_string(whole(value, least)); }

std::string as_cycles(double value, double least) { return config::to_text(Cycles(whole(value, least))); }

std::string as_bytes(double value) { return config::to_text(Bytes(whole(value, 0))); }

std::string as_nanoseconds(double value, double least) {
  if (value >= 100) return as_count(value) + " ns";
  return fmt::format("{:g} ns", static_cast<double>(whole(100 * value, 100 * least)) / 100);
}

std::string as_gb_per_second(double value) {
  return fmt::format("{} GB/s", value >= 100 ? as_count(value) : fmt::format("{:.1f}", value));
}

std::string as_megahertz(double gigahertz) { return as_count(1000 * gigahertz, 0) + " MHz"; }

std::string as_fraction(double value) { return fmt::format("{:.3f}", std::min(value, 1.0)); }

double sm_gigahertz(const Evidence& evidence) {
  return evidence.peek(evidence.has("clock/light_load") ? "clock/light_load" : "device/nominal_ghz");
}

double nearest_power_of_two(double value) { return std::exp2(std::round(std::log2(value))); }

double capacity_within(Evidence& evidence, const std::string& sweep, double limit) {
  const std::vector<SweepPoint> points = evidence.sweep(sweep);
  const auto fits = std::ranges::find_if(points.rbegin(), points.rend(),
                                         [&](const SweepPoint& point) { return point.value <= limit; });
  if (fits == points.rbegin() || fits == points.rend()) throw Undetermined(sweep + " shows no step");
  evidence(fits->name);
  evidence(std::prev(fits)->name);
  return std::exp2(std::ceil(std::log2(fits->x)));
}

Rule cycles_from(std::string key, std::string measurement, Generation since) {
  return {std::move(key), [name = std::move(measurement)](Evidence& e) { return as_cycles(e(name)); }, since};
}

Rule nanoseconds_from(std::string key, std::string measurement) {
  return {std::move(key), [name = std::move(measurement)](Evidence& e) { return as_nanoseconds(e(name)); }};
}

}  // namespace warpline::calibration
