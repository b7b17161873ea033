#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>

namespace warpline::models {

/// Draws the same from a seed with any standard library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t seed() { return engine_(); }
  unsigned below(std::size_t count) { return static_cast<unsigned>(engine_() % count); }
  std::uint8_t small(unsigned count) { return static_cast<std::uint8_t>(below(count)); }
  bool one_in(unsigned count) { return below(count) == 0; }
  template <class Item>
  Item among(std::initializer_list<Item> items) {
    return items.begin()[below(items.size())];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace warpline::models
