#pragma once

#include "sim/extremes.hpp"

namespace warpline {

/// Something that serves one user at a time, in order of asking: a port, a pipe, a bus. Instant is Time or Cycles.
template <class Instant>
class Resource {
 public:
  /// Takes the first free turn at or after `now`, and returns when that turn begins.
  Instant reserve(Instant now, Instant duration) {
    const Instant start = greatest(now, free_at_);
    free_at_ = start + duration;
    return start;
  }

  Instant free_at() const { return free_at_; }

 private:
  Instant free_at_;
};

}  // namespace warpline
