#pragma once

#include "sim/units.hpp"

// std::min and std::max for hot paths. Those take references or lists, so GCC keeps a Quantity on the stack for them.
namespace warpline {

template <class Tag, class... More>
[[gnu::always_inline]] constexpr Quantity<Tag> least(Quantity<Tag> first, More... more) {
  std::int64_t count = first.count();
  ((count = more < Quantity<Tag>(count) ? more.count() : count), ...);
  return Quantity<Tag>(count);
}

template <class Tag, class... More>
[[gnu::always_inline]] constexpr Quantity<Tag> greatest(Quantity<Tag> first, More... more) {
  std::int64_t count = first.count();
  ((count = more > Quantity<Tag>(count) ? more.count() : count), ...);
  return Quantity<Tag>(count);
}

}  // namespace warpline
