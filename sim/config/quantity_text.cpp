#include "sim/config/quantity_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <span>
#include <vector>

#include "sim/error.hpp"
#include "sim/text.hpp"

namespace warpline::config {
namespace {

struct Unit {
  std::string_view symbol;
  std::int64_t size;
  bool is_alias = false;  ///< Read, but neither written nor suggested.
};

struct Dimension {
  std::span<const Unit> units;  ///< Smallest first.
  bool rounds;                  ///< A fraction of the smallest unit is rounded, not refused.
};

constexpr std::int64_t kKilo = 1000;
constexpr std::int64_t kMega = kKilo * kKilo;
constexpr std::int64_t kGiga = kKilo * kMega;
constexpr std::int64_t kTera = kKilo * kGiga;
constexpr std::int64_t kKibi = 1024;
constexpr std::int64_t kMebi = kKibi * kKibi;
constexpr std::int64_t kGibi = kKibi * kMebi;
constexpr std::int64_t kTebi = kKibi * kGibi;
/// Up to here a double holds every whole number.
constexpr double kLargestFigure = 0x1p53;

// Both the micro sign and the Greek letter mu are in use.
constexpr auto kTimeUnits = std::to_array<Unit>({{"ps", 1},
                                                 {"ns", kKilo},
                                                 {"us", kMega},
                                                 {"\u00b5s", kMega, true},
                                                 {"\u03bcs", kMega, true},
                                                 {"ms", kGiga},
                                                 {"s", kTera}});
constexpr auto kCycleUnits = std::to_array<Unit>({{"cycles", 1}, {"cycle", 1, true}});
constexpr auto kSizeUnits = std::to_array<Unit>(
    {{"B", 1}, {"byte", 1, true}, {"bytes", 1, true}, {"KiB", kKibi}, {"MiB", kMebi}, {"GiB", kGibi}, {"TiB", kTebi}});
constexpr auto kFrequencyUnits = std::to_array<Unit>({{"Hz", 1}, {"kHz", kKilo}, {"MHz", kMega}, {"GHz", kGiga}});
constexpr auto kBandwidthUnits = std::to_array<Unit>({{"B/s", 1},
                                                      {"kB/s", kKilo},
                                                      {"MB/s", kMega},
                                                      {"GB/s", kGiga},
                                                      {"TB/s", kTera},
                                                      {"KiB/s", kKibi, true},
                                                      {"MiB/s", kMebi, true},
                                                      {"GiB/s", kGibi, true},
                                                      {"TiB/s", kTebi, true}});
constexpr auto kPowerUnits = std::to_array<Unit>({{"W", 1}, {"watts", 1, true}, {"kW", kKilo, true}});

constexpr Dimension kTimeDimension{kTimeUnits, true};
constexpr Dimension kCycleDimension{kCycleUnits, false};
constexpr Dimension kSizeDimension{kSizeUnits, false};
constexpr Dimension kFrequencyDimension{kFrequencyUnits, true};
constexpr Dimension kBandwidthDimension{kBandwidthUnits, true};
constexpr Dimension kPowerDimension{kPowerUnits, true};

struct Figure {
  double number = 0;
  std::string unit;
};

/// `text` without ordinary spaces, nor the no-break ones that come with a figure copied from a data sheet.
std::string without_spaces(std::string text) {
  for (const std::string_view space : {" ", "\t", "\u00a0", "\u2009", "\u202f"}) {
    for (std::size_t at = text.find(space); at != std::string::npos; at = text.find(space, at)) {
      text.erase(at, space.size());
    }
  }
  return text;
}

Figure split_figure(std::string_view text) {
  constexpr std::size_t kLongestFigure = 64;
  if (text.size() > kLongestFigure) throw InputError("the value is too long to be a number");
  std::string_view digits = trim(text);
  if (digits.starts_with('+')) digits.remove_prefix(1);
  Figure figure;
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, figure.number);
  if (error == std::errc::result_out_of_range) throw InputError(fmt::format("'{}' is too large or too small", text));
  if (error != std::errc() || !std::isfinite(figure.number))
    throw InputError(fmt::format("'{}' is not a number", text));
  figure.unit = without_spaces({stop, end});
  if (figure.unit.find_first_of("0123456789") <= 1 || figure.unit.starts_with(',')) {
    throw InputError(fmt::format("'{}' has {}; write decimals with a point and no thousands separators", text,
                                 figure.unit.starts_with(',') ? "a comma" : "a break among its digits"));
  }
  return figure;
}

std::int64_t to_whole(std::string_view text, double number, bool rounds, std::string_view of_unit) {
  if (number < 0) throw InputError(fmt::format("'{}' is negative", text));
  if (number > kLargestFigure) throw InputError(fmt::format("'{}' is too large", text));
  if (!rounds && number != std::round(number))
    throw InputError(fmt::format("'{}' is not a whole number{}", text, of_unit));
  return std::llround(number);
}

std::string unit_choices(const Dimension& dimension) {
  std::vector<std::string> symbols;
  for (const Unit& unit : dimension.units) {
    if (!unit.is_alias) symbols.emplace_back(unit.symbol);
  }
  return list_choices(symbols);
}

/// Case is free, except where it is all that tells bits from bytes.
bool means_bits(const std::string& unit) {
  const std::string lower = lower_case(unit);
  const bool small_b_after_capital = unit != lower && (unit.ends_with('b') || unit.ends_with("b/s"));
  return small_b_after_capital || unit.ends_with("bps") || lower.find("bit") != std::string::npos;
}

std::int64_t parse_quantity(std::string_view text, const Dimension& dimension) {
  const Figure figure = split_figure(text);
  if (figure.unit.empty() && figure.number == 0) return 0;
  if (figure.unit.empty()) throw InputError(fmt::format("'{}' needs a unit: {}", text, unit_choices(dimension)));
  if (dimension.units.front().symbol.starts_with('B') && means_bits(figure.unit)) {
    throw InputError(fmt::format("'{}' counts bits; give bytes, in {}", text, unit_choices(dimension)));
  }
  const auto unit = std::ranges::find(dimension.units, lower_case(figure.unit),
                                      [](const Unit& known) { return lower_case(known.symbol); });
  if (unit == dimension.units.end()) {
    throw InputError(fmt::format("'{}' has the wrong unit; use {}", text, unit_choices(dimension)));
  }
  return to_whole(text, figure.number * static_cast<double>(unit->size), dimension.rounds,
                  &dimension == &kSizeDimension ? " of bytes" : "");
}

std::string quantity_text(std::int64_t count, const Dimension& dimension) {
  const Unit* best = &dimension.units.front();
  for (const Unit& unit : dimension.units) {
    // Decimal units may show up to three decimals.
    const std::int64_t step = unit.size % kKilo == 0 ? unit.size / kKilo : unit.size;
    if (!unit.is_alias && count >= unit.size && count % step == 0) best = &unit;
  }
  return fmt::format("{} {}", static_cast<double>(count) / static_cast<double>(best->size), best->symbol);
}

double parse_plain_number(std::string_view text) {
  const Figure figure = split_figure(text);
  if (!figure.unit.empty()) throw InputError(fmt::format("'{}' must be a plain number, without a unit", text));
  return figure.number;
}

}  // namespace

void parse_value(std::string_view text, Time& value) { value = Time(parse_quantity(text, kTimeDimension)); }
void parse_value(std::string_view text, Cycles& value) { value = Cycles(parse_quantity(text, kCycleDimension)); }
void parse_value(std::string_view text, Frequency& value) {
  value = Frequency(parse_quantity(text, kFrequencyDimension));
}
void parse_value(std::string_view text, Bandwidth& value) {
  value = Bandwidth(parse_quantity(text, kBandwidthDimension));
}
void parse_value(std::string_view text, Power& value) { value = Power(parse_quantity(text, kPowerDimension)); }
void parse_value(std::string_view text, double& value) { value = parse_plain_number(text); }

void parse_value(std::string_view text, Bytes& value) {
  // Data sheets write "50 MB" for 50 MiB of cache, so either reading would silently be wrong for someone.
  const Figure figure = split_figure(text);
  const std::string unit = lower_case(figure.unit);
  if (unit == "kb" || unit == "mb" || unit == "gb" || unit == "tb") {
    throw InputError(fmt::format("'{}' may mean powers of 1000 or of 1024; write '{} {}iB', or the exact size in B",
                                 text, figure.number, static_cast<char>(unit.front() - 'a' + 'A')));
  }
  value = Bytes(parse_quantity(text, kSizeDimension));
}

void parse_value(std::string_view text, unsigned& value) {
  const std::int64_t whole = to_whole(text, parse_plain_number(text), false, "");
  if (whole > std::numeric_limits<unsigned>::max()) throw InputError(fmt::format("'{}' is too large", text));
  value = static_cast<unsigned>(whole);
}

void parse_value(std::string_view text, bool& value) {
  const std::string word = lower_case(trim(text));
  value = word == "true" || word == "yes" || word == "on" || word == "1";
  if (!value && word != "false" && word != "no" && word != "off" && word != "0") {
    throw InputError(fmt::format("'{}' must be true or false", text));
  }
}

std::string to_text(Time value) { return quantity_text(value.count(), kTimeDimension); }
std::string to_text(Cycles value) {
  return value == Cycles(1) ? "1 cycle" : quantity_text(value.count(), kCycleDimension);
}
std::string to_text(Bytes value) { return quantity_text(value.count(), kSizeDimension); }
std::string to_text(Frequency value) { return quantity_text(value.count(), kFrequencyDimension); }
std::string to_text(Bandwidth value) { return quantity_text(value.count(), kBandwidthDimension); }
std::string to_text(Power value) { return quantity_text(value.count(), kPowerDimension); }
std::string to_text(unsigned value) { return std::to_string(value); }
std::string to_text(double value) { return fmt::format("{}", value); }
std::string to_text(bool value) { return value ? "true" : "false"; }

}  // namespace warpline::config
