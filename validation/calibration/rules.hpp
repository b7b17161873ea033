#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "validation/calibration/evidence.hpp"

namespace warpline::calibration {

enum class Generation : std::uint8_t { kVolta, kAmpere, kHopper };

/// How one key of a machine file follows from the measurements.
struct Rule {
  std::string key;
  std::function<std::string(Evidence&)> derive;  ///< Gives the value as the file has it.
  Generation since = Generation::kVolta;
};

using Rules = std::vector<Rule>;

/// In the order of the file: the keys of a section lie together.
Rules calibration_rules();

void add_sm_rules(Rules& rules);
void add_memory_rules(Rules& rules);
void add_runtime_rules(Rules& rules);
void add_power_rules(Rules& rules);

// Values as a machine file has them. Each rounds, and none goes below `least`.
std::string as_count(double value, double least = 1);
std::string as_cycles(double value, double least = 1);
std::string as_bytes(double value);
std::string as_nanoseconds(double value, double least = 0);
std::string as_gb_per_second(double value);
std::string as_megahertz(double gigahertz);
std::string as_fraction(double value);

/// The SM clock that the measurements count cycles in.
double sm_gigahertz(const Evidence& evidence);
/// The clock under tensor work that draws little current.
inline double tensor_gigahertz(Evidence& evidence) { return evidence.entry("clock/mma/zeros/long", 2, "GHz"); }

/// Hardware sizes and rates are often powers of two, which a measurement falls just short of.
double nearest_power_of_two(double value);
/// The power of two that holds the last point of a sweep whose value stays within `limit`: a cache's capacity.
double capacity_within(Evidence& evidence, const std::string& sweep, double limit);

// Rules that take one measurement as it is.
Rule cycles_from(std::string key, std::string measurement, Generation since = Generation::kVolta);
Rule nanoseconds_from(std::string key, std::string measurement);

}  // namespace warpline::calibration
