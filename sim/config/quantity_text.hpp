#pragma once

#include <string>
#include <string_view>

#include "sim/units.hpp"

namespace warpline::config {

// Reads a figure as people write it: "50 MiB", "50mib", "3.35 TB/s". Throws InputError, which says what to write
// instead, when the unit is missing, wrong or ambiguous, or the figure is negative or too large.
void parse_value(std::string_view text, Time& value);
void parse_value(std::string_view text, Cycles& value);
void parse_value(std::string_view text, Bytes& value);
void parse_value(std::string_view text, Frequency& value);
void parse_value(std::string_view text, Bandwidth& value);
void parse_value(std::string_view text, Power& value);
void parse_value(std::string_view text, unsigned& value);
void parse_value(std::string_view text, double& value);
void parse_value(std::string_view text, bool& value);

// Writes a figure so that it reads back exactly.
std::string to_text(Time value);
std::string to_text(Cycles value);
std::string to_text(Bytes value);
std::string to_text(Frequency value);
std::string to_text(Bandwidth value);
std::string to_text(Power value);
std::string to_text(unsigned value);
std::string to_text(double value);
std::string to_text(bool value);

}  // namespace warpline::config
