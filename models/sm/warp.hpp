#pragma once

#include <cstdint>
#include <span>

#include "models/policies/warp_policy.hpp"
#include "models/sm/async_groups.hpp"
#include "models/sm/token.hpp"
#include "sim/engine/host_cache.hpp"
#include "traces/model/block_trace.hpp"

namespace warpline::models {

struct Block;

/// A resident warp: where it is in its trace, and what it waits for. What every instruction uses comes first.
struct alignas(kHostLine) Warp {
  static constexpr std::uint32_t kNoLine = ~std::uint32_t{0};
  static constexpr std::uint64_t kNoEvent = ~std::uint64_t{0};

  const Op* op = nullptr;  ///< The next instruction; null once the path has ended.
  const Op* run_end = nullptr;
  Token* tokens = nullptr;
  Counters* counters = nullptr;
  Token earliest;  ///< Set by stall counts, branches, fetches and barriers.
  Cycles waiting_since;
  Cycles ready_at;
  std::uint64_t executed = 0;
  std::uint64_t next_event_position = kNoEvent;
  std::uint32_t code_line = kNoLine;
  std::uint32_t constant_line = kNoLine;
  traces::LaneMask mask = 0;
  std::uint8_t sub_core = 0;
  std::uint8_t slot = 0;
  bool blocked = false;  ///< It waits for something whose time is not known, and must be woken.
  bool has_many_tokens = false;
  Stall stall = Stall::kWait;  ///< What it waits for until `ready_at`.

  Block* block = nullptr;
  std::span<const traces::PathRun> runs;  ///< Those after the current one.
  const traces::Access* access = nullptr;
  Cycles last_shared_access;  ///< A barrier queues behind it.
  Token queued;               ///< Held by accesses that have not yet left the queue to L1.
  Token writes;               ///< Held by writes that are not yet acknowledged.
  std::span<const traces::WarpEvent> events;
  Cycles started;
  std::uint32_t cluster_phase = 0;
  bool at_warpgroup_barrier = false;
  bool relaxed = false;  ///< Its current wait for a flag has been given up.
  bool exited = false;
  AsyncGroups groups;

  /// Among the warps of its SM.
  std::uint8_t place() const { return static_cast<std::uint8_t>(sub_core * kMaxWarpsPerSubCore + slot); }

  /// Takes the accesses of an instruction that has some, and returns the last.
  const traces::Access& take_accesses(const Op& of) {
    access += of.accesses;
    hint_line(access + 6);
    return access[-1];
  }

  /// The events of the next instruction.
  std::span<const traces::WarpEvent> current_events() const {
    std::size_t count = 0;
    while (count < events.size() && events[count].position == executed) ++count;
    return events.first(count);
  }

  template <class Change>
  void for_results(const Op& of, Change&& change) {
    for (unsigned i = 0; i < of.writes; ++i) change(tokens[of.tokens[of.waits + i]]);
  }
  template <class Change>
  void for_sources(const Op& of, Change&& change) {
    if (of.reads != 0) change(tokens[of.tokens[of.waits + of.writes]]);
  }

  /// Writes the scoreboard for an instruction whose end is known as it issues.
  void finish_at(const Op& of, Cycles sources_read, Token result) {
    for_sources(of, [&](Token& token) { token.delay_to({sources_read, Stall::kShort}); });
    for_results(of, [&](Token& token) { token.delay_to(result); });
    if (of.joins != kNoQueue) groups[groups.open_group(of.joins)].delay_to(result);
  }
};

/// An instruction whose end will be known only later. It keeps its block from finishing.
struct PendingOp {
  Warp* warp = nullptr;
  const Op* op = nullptr;                 ///< Null where the warp itself waits for nothing.
  const traces::Access* flags = nullptr;  ///< The access, if it may write a flag that others wait on.
  AsyncGroups::Id group = 0;
};

/// Hears that something which a warp may be blocked on has changed.
class WarpWaker {
 public:
  virtual void wake(Warp& warp) = 0;

 protected:
  ~WarpWaker() = default;
};

}  // namespace warpline::models
