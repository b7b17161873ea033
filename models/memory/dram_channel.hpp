#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "models/cache/miss_table.hpp"
#include "models/packets/packet.hpp"
#include "models/policies/policies.hpp"
#include "sim/engine/fifo.hpp"
#include "sim/extremes.hpp"

namespace warpline::models {

struct DramRequest {
  Time arrival;
  std::uint32_t row = 0;
  std::uint16_t bank = 0;
  std::uint16_t slice = 0;
  MissId miss = kNoMiss;  ///< The slice's entry that waits for a read, if one does.
  SectorMask sectors = 0;
  LaunchSlot launch = 0;
  bool write = false;
  std::uint8_t lines = 1;  ///< A stream takes the same sectors of so many lines in one go.
  bool unawaited = false;  ///< L2's own prefetch, which may outlive its launch.
  Origin origin{};
};

/// One HBM pseudo-channel and its controller, which is FR-FCFS with open rows unless policies say otherwise.
///
/// It acts once per request, not once per command. Whenever the data bus comes free it takes the request that could use
/// it first, as if banks had been opened in the background since their requests arrived. Ties go to row hits, then to
/// the oldest. Writes wait in a queue of their own and go in batches, to share the cost of turning the bus round.
class DramChannel {
 public:
  struct Served {
    DramRequest request;
    Time done;  ///< When its last burst ends.
    bool opened_row;
  };

  /// `refresh_phase` is when its first bank first refreshes.
  DramChannel(const MachineSpec& spec, const Policies& policies, LaunchCounters& launches, Time burst,
              Time refresh_phase);

  [[gnu::always_inline]] void push(const DramRequest& request) {
    (request.write ? writes_ : reads_).push(request);
    next_decision_ = least(next_decision_, greatest(request.arrival, bus_free_));
  }

  /// The sender must wait while this holds.
  bool full() const { return reads_.size() >= spec_.read_queue || writes_.size() >= spec_.write_queue; }
  std::size_t queued() const { return reads_.size() + writes_.size(); }

  /// Copies take this share of the bus, between the bursts of the requests.
  void lend(double share) {
    lent_for_burst_ = Time(std::llround(static_cast<double>(burst_.count()) * share / (1 - share)));
  }

  Time next_time() const { return next_decision_; }

  /// Acts at `next_time`. It serves nothing when every queued request's bank is far from ready.
  std::optional<Served> step();

 private:
  friend struct MemoryHints;

  static constexpr std::uint32_t kClosed = ~std::uint32_t{0};

  struct Bank {
    // While it is closed, both say when it can open a row.
    Time can_precharge;
    Time can_access;
    std::uint32_t row = kClosed;
    std::uint32_t group = 0;
  };
  struct Choice {
    std::size_t index;
    Time start;
  };
  struct Advisers {
    std::unique_ptr<DramScheduler> scheduler;
    std::unique_ptr<RowPolicy> rows;
    std::unique_ptr<TenantArbiter> arbiter;
    const PolicySpec& names;
    LaunchCounters& launches;
    std::vector<DramCandidate> candidates;
    std::vector<std::size_t> places;  // Of the candidates in their queue.
    std::size_t chosen = 0;
  };

  // Half a picosecond puts a miss behind a hit with the same start.
  static std::int64_t rank_of(Time start, bool hits) { return start.count() * 2 + (hits ? 0 : 1); }

  void refresh_until(Time now);
  Time idle_writes_due() const;
  void choose_direction();
  void count_served();
  Choice choose(const Fifo<DramRequest>& queue, Time now) const;
  Time bus_ready(Time now) const;
  bool oldest_starves(const Fifo<DramRequest>& queue, Time earliest) const;
  Choice ask_policies(const Fifo<DramRequest>& queue, Time now);
  void keep_one_tenant();
  void tell_policies(const DramRequest& served);
  inline Time activate_time(const DramRequest& request) const;
  Time transfer(const DramRequest& request, Time start);

  DramSpec spec_;
  Time burst_;
  Time lent_for_burst_;
  std::unique_ptr<Advisers> advisers_;  // Null while all three policies are the defaults.
  std::vector<Bank> banks_;
  std::vector<Time> group_free_;
  Fifo<DramRequest> reads_;
  Fifo<DramRequest> writes_;
  std::array<Time, 4> recent_activates_;
  Time can_activate_;
  Time bus_free_;
  Time next_refresh_;
  Time paused_until_;
  Time next_decision_ = Time::never();
  std::int64_t activates_ = 0;
  std::size_t refreshes_ = 0;
  unsigned overtakes_ = 0;
  unsigned writes_before_reads_ = 0;  // Served in a row while a read waited.
  std::size_t owed_reads_ = 0;
  bool writing_ = false;
  bool bus_was_writing_ = false;
};

}  // namespace warpline::models
