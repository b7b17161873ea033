#include "tools/sweep/axis.hpp"

#include <algorithm>
#include <array>
#include <type_traits>

#include "sim/config/quantity_text.hpp"

namespace warpline::sweep {
namespace {

template <class Figure>
std::optional<double> read_figure(std::string_view text) {
  Figure figure{};
  try {
    config::parse_value(text, figure);
  } catch (const InputError&) {
    return std::nullopt;
  }
  if constexpr (std::is_same_v<Figure, double>) {
    return figure;
  } else if constexpr (std::is_same_v<Figure, Time>) {
    return to_nanoseconds(figure);
  } else {
    return static_cast<double>(figure.count());
  }
}

constexpr auto kDimensions = std::to_array<Dimension>({{"", read_figure<double>},
                                                       {"_ns", read_figure<Time>},
                                                       {"_cycles", read_figure<Cycles>},
                                                       {"_bytes", read_figure<Bytes>},
                                                       {"_hz", read_figure<Frequency>},
                                                       {"_bytes_per_second", read_figure<Bandwidth>},
                                                       {"_w", read_figure<Power>}});

}  // namespace

const Dimension* dimension_of(const config::Setting& axis) {
  const auto* found = std::ranges::find_if(kDimensions, [&](const Dimension& dimension) {
    return std::ranges::all_of(axis.values,
                               [&](const std::string& text) { return dimension.number_in(text).has_value(); });
  });
  return found == kDimensions.end() ? nullptr : found;
}

std::string value_at(const Row& row, const config::Setting& axis) {
  for (const Point* settings : {&row.point, &row.unchanged}) {
    const auto found = std::ranges::find(*settings, axis.key, &config::Setting::key);
    if (found != settings->end()) return found->values.front();
  }
  return "";
}

}  // namespace warpline::sweep
