#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/units.hpp"

namespace warpline {

/// Text in aligned columns. Cells may hold users' text.
class Table {
 public:
  enum Align : std::uint8_t { kLeft, kRight };
  struct Column {
    std::string heading;
    Align align = kRight;
  };

  /// There is no heading row if every heading is empty.
  explicit Table(std::vector<Column> columns);

  /// Cells left out at the end are empty.
  void add_row(std::vector<std::string> cells);

  std::string text() const;

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

// Figures rounded for reading.
std::string format_count(std::uint64_t count);  ///< "1,234,567"
std::string format_time(Time time);             ///< "12.3 us"
std::string format_size(Bytes size);            ///< "1.50 MiB"
std::string format_percent(double fraction);    ///< "42%"
/// With a decimal prefix: "3.35 TB/s" for the unit "B/s".
std::string format_scaled(double value, std::string_view unit);
std::string format_energy(double joules);

}  // namespace warpline
