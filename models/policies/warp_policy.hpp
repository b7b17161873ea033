#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string_view>

#include "common.hpp"

namespace warpline::models {

/// Bit i stands for the warp in slot i of a sub-core.
using WarpMask = std::uint32_t;
inline constexpr unsigned kMaxWarpsPerSubCore = 32;

/// A resident warp and its next instruction.
struct WarpState {
  std::uint32_t pc = MemoryRequest::kNoPc;  ///< None after its last instruction.
  std::string_view opcode;                  ///< With its modifiers, such as "LDG.E.128".
  bool accesses_global_memory = false;      ///< Or local memory, through L1.
  Stall stall = Stall::kNotSelected;        ///< What it waits for. An eligible warp waits only to be selected.
  std::uint64_t block = 0;                  ///< The same for the warps of one block.
  std::string_view kernel;
  std::uint32_t tenant = 0;
  Counts counts;
};

class WarpTable {
 public:
  /// Empty for a slot without a warp.
  virtual WarpState operator[](unsigned slot) const = 0;

 protected:
  ~WarpTable() = default;
};

/// What a sub-core's scheduler knows in a cycle when some warp could issue.
struct IssueChoice {
  WarpMask eligible;  ///< Never empty.
  WarpMask running;   ///< Resident warps that are not in a long wait, such as for memory or at a barrier.
  WarpMask last;      ///< The warp that issued last, or none if it has exited.
  std::span<const std::uint64_t, kMaxWarpsPerSubCore> arrival;  ///< By slot; an older warp has a lower number.
  WarpMask resident = 0;
  const WarpTable* warps = nullptr;
  std::span<const std::uint64_t, kMaxWarpsPerSubCore> block_arrival =
      arrival;  ///< The same for the warps of one block.

  WarpState warp(unsigned slot) const { return (*warps)[slot]; }
};

/// Picks the warp that a sub-core issues from. Each sub-core has an instance of its own.
class WarpPolicy {
 public:
  static constexpr unsigned kNone = kMaxWarpsPerSubCore;

  using PolicyInterface = WarpPolicy;
  virtual ~WarpPolicy() = default;

  /// The slot of an eligible warp, or kNone to issue nothing in this cycle.
  virtual unsigned pick(const IssueChoice& choice) = 0;
};

/// The first warp of a non-empty mask after `slot`, going round.
inline unsigned next_after(unsigned slot, WarpMask warps) {
  return (slot + 1 + std::countr_zero(std::rotr(warps, static_cast<int>(slot + 1)))) % kMaxWarpsPerSubCore;
}

/// The last warp if it is eligible, else the eligible one whose `rank(slot)` comes first under `before`.
template <class Before, class Rank>
unsigned greedy_then(const IssueChoice& choice, Before before, Rank rank) {
  if ((choice.eligible & choice.last) != 0) return std::countr_zero(choice.last);
  unsigned best = std::countr_zero(choice.eligible);
  for (WarpMask rest = choice.eligible & (choice.eligible - 1); rest != 0; rest &= rest - 1) {
    const unsigned slot = std::countr_zero(rest);
    best = before(rank(slot), rank(best)) ? slot : best;
  }
  return best;
}

/// The same by arrival.
template <class Before>
unsigned greedy_then(const IssueChoice& choice, Before before) {
  return greedy_then(choice, before, [&](unsigned slot) { return choice.arrival[slot]; });
}

}  // namespace warpline::models
