#pragma once

#include <compare>
#include <cstdint>
#include <limits>

namespace warpline {

/// A whole number of some unit. Quantities of different units do not mix.
template <class Tag>
class Quantity {
 public:
  constexpr Quantity() = default;
  constexpr explicit Quantity(std::int64_t count) : count_(count) {}

  /// Larger than any real value, with room left to add to it.
  static constexpr Quantity never() { return Quantity(std::numeric_limits<std::int64_t>::max() / 4); }

  constexpr std::int64_t count() const { return count_; }
  constexpr bool operator==(const Quantity&) const = default;
  // Spelled out because they compile to one comparison, which a defaulted <=> does not always.
  constexpr bool operator<(Quantity other) const { return count_ < other.count_; }
  constexpr bool operator>(Quantity other) const { return count_ > other.count_; }
  constexpr bool operator<=(Quantity other) const { return count_ <= other.count_; }
  constexpr bool operator>=(Quantity other) const { return count_ >= other.count_; }

  constexpr Quantity& operator+=(Quantity other) { return *this = *this + other; }
  constexpr Quantity& operator-=(Quantity other) { return *this = *this - other; }
  friend constexpr Quantity operator+(Quantity a, Quantity b) { return Quantity(a.count_ + b.count_); }
  friend constexpr Quantity operator-(Quantity a, Quantity b) { return Quantity(a.count_ - b.count_); }
  friend constexpr Quantity operator*(Quantity a, std::int64_t times) { return Quantity(a.count_ * times); }
  friend constexpr Quantity operator/(Quantity a, std::int64_t parts) { return Quantity(a.count_ / parts); }
  friend constexpr std::int64_t operator/(Quantity a, Quantity b) { return a.count_ / b.count_; }

 private:
  std::int64_t count_ = 0;
};

using Time = Quantity<struct PicosecondTag>;           ///< An instant or a span, in picoseconds.
using Cycles = Quantity<struct CycleTag>;              ///< An instant or a span, in ticks of one clock.
using Bytes = Quantity<struct ByteTag>;                ///< A size.
using Frequency = Quantity<struct HertzTag>;           ///< In hertz.
using Bandwidth = Quantity<struct BytesPerSecondTag>;  ///< In bytes per second.
using Power = Quantity<struct WattTag>;                ///< In watts.

constexpr Time nanoseconds(std::int64_t count) { return Time(count * 1000); }
constexpr Time microseconds(std::int64_t count) { return nanoseconds(count * 1000); }
constexpr double to_nanoseconds(Time time) { return static_cast<double>(time.count()) / 1000; }
constexpr double to_seconds(Time time) { return to_nanoseconds(time) / 1e9; }
constexpr Bytes kibibytes(std::int64_t count) { return Bytes(count * 1024); }
constexpr Bytes mebibytes(std::int64_t count) { return kibibytes(count * 1024); }
constexpr Frequency megahertz(std::int64_t count) { return Frequency(count * 1'000'000); }

/// A byte's place in some address space. Addresses of different spaces do not mix.
template <class Tag>
class BasicAddress {
 public:
  constexpr BasicAddress() = default;
  constexpr explicit BasicAddress(std::uint64_t value) : value_(value) {}

  constexpr std::uint64_t value() const { return value_; }
  constexpr auto operator<=>(const BasicAddress&) const = default;

  friend constexpr BasicAddress operator+(BasicAddress address, Bytes offset) {
    return BasicAddress(address.value_ + static_cast<std::uint64_t>(offset.count()));
  }
  friend constexpr Bytes operator-(BasicAddress a, BasicAddress b) {
    return Bytes(static_cast<std::int64_t>(a.value_ - b.value_));
  }

 private:
  std::uint64_t value_ = 0;
};

using VirtualAddress = BasicAddress<struct VirtualTag>;  ///< As the traced program saw it.

}  // namespace warpline
