#include "tools/common/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include "tools/common/printable.hpp"

namespace warpline {
namespace {

/// Three significant digits, in the first of `units` that keeps the figure below 1000.
std::string in_fitting_unit(double value, double step, std::initializer_list<const char*> units) {
  const auto* unit = units.begin();
  for (; std::abs(value) >= 999.5 && unit + 1 != units.end(); ++unit) value /= step;
  int decimals = 0;
  if (std::abs(value) < 99.95) decimals = std::abs(value) < 9.995 ? 2 : 1;
  return fmt::format("{:.{}f} {}", value, value == 0 ? 0 : decimals, *unit);
}

}  // namespace

Table::Table(std::vector<Column> columns) : columns_(std::move(columns)) {
  std::vector<std::string> headings;
  headings.reserve(columns_.size());
  for (const Column& column : columns_) headings.push_back(column.heading);
  if (!std::ranges::all_of(headings, &std::string::empty)) add_row(std::move(headings));
}

void Table::add_row(std::vector<std::string> cells) {
  cells.resize(columns_.size());
  for (std::string& cell : cells) cell = printable(cell);
  rows_.push_back(std::move(cells));
}

std::string Table::text() const {
  std::vector<std::size_t> widths(columns_.size());
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], display_width(row[i]));
  }
  std::string result;
  for (const auto& row : rows_) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - display_width(row[i]), ' ');
      line += (columns_[i].align == kLeft ? row[i] + padding : padding + row[i]) + "  ";
    }
    result += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return result;
}

std::string format_count(std::uint64_t count) {
  std::string digits = std::to_string(count);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string format_time(Time time) { return in_fitting_unit(to_nanoseconds(time), 1000, {"ns", "us", "ms", "s"}); }

std::string format_size(Bytes size) {
  if (size < Bytes(1000)) return fmt::format("{} B", size.count());
  return in_fitting_unit(static_cast<double>(size.count()), 1024, {"B", "KiB", "MiB", "GiB", "TiB"});
}

std::string format_percent(double fraction) { return fmt::format("{:.0f}%", fraction * 100); }

std::string format_scaled(double value, std::string_view unit) {
  return in_fitting_unit(value, 1000, {"", "k", "M", "G", "T", "P"}).append(unit);
}

std::string format_energy(double joules) {
  return joules < 1 ? fmt::format("{:.3g} mJ", joules * 1e3) : format_scaled(joules, "J");
}

}  // namespace warpline
