#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <variant>
#include <vector>

#include "models/machine/stage_delays.hpp"
#include "models/packets/dispatch.hpp"
#include "models/packets/packet.hpp"
#include "models/sm/clock_governor.hpp"
#include "models/sm/fetch_cache.hpp"
#include "models/sm/tlb.hpp"
#include "sim/clock.hpp"
#include "sim/engine/fifo.hpp"
#include "sim/engine/inbox.hpp"
#include "sim/extremes.hpp"

namespace warpline::models {

class Mmu;

/// An SM's miss that waits on the GPC's instruction and constant cache.
struct FetchRelay {
  SmId sm = 0;
  MissId miss = kNoMiss;
  bool constant = false;
};

/// Something that reaches an SM other than through the crossbar.
struct SmEvent {
  struct Start {
    std::shared_ptr<StartBlock> block;
  };
  struct Signal {
    BlockId block;
    std::uint32_t mbarrier;
  };
  struct ClusterArrival {
    BlockId block;
    std::uint32_t phase;
    std::uint8_t rank;
  };
  struct Fetched {
    FetchRelay relay;
  };
  struct PairProduct {
    Cycles interval;
  };
  struct FlagChanged {};

  Cycles time;
  std::variant<FlagChanged, Start, Fetched, Signal, ClusterArrival, PairProduct, SwitchOut, SwitchIn> what;
};

/// An answer from the crossbar, and when its last data reaches the SM.
struct TimedAnswer {
  Cycles time;
  Answer answer;
};

/// What has reached an SM, each in order of time.
struct SmInput {
  Fifo<TimedAnswer> answers;
  Fifo<SmEvent> events;

  Cycles next_cycle() const {
    return least(answers.empty() ? Cycles::never() : answers.front().time,
                 events.empty() ? Cycles::never() : events.front().time);
  }
};

/// A GPC's copy of how often each awaited flag in global memory has been written.
class FlagBoard {
 public:
  static constexpr std::uint32_t kNotAwaited = ~std::uint32_t{0};

  struct Flag {
    std::uint32_t writes = 0;
    std::uint32_t awaited = kNotAwaited;  ///< The fewest writes that a warp here waits for.
    Cycles last_write;
  };

  Flag& flag(LaunchSlot slot, std::uint64_t sequence, traces::TraceAddress address) {
    Launch& launch = launches_[slot];
    if (launch.sequence != sequence) launch = {sequence, {}};
    return launch.flags[address];
  }

 private:
  struct Launch {
    std::uint64_t sequence = 0;
    std::map<traces::TraceAddress, Flag> flags;
  };
  std::map<LaunchSlot, Launch> launches_;
};

/// What the SMs of a GPC have in common. Each SM runs a whole window at a time, so the caches here see their requests
/// in that order rather than by the cycle; what they post to each other is at least a window ahead.
struct GpcShared {
  GpcShared(const MachineSpec& machine, const Topology& layout, unsigned gpc, Outbox<Dispatch>& outbox,
            Mmu* translator = nullptr)
      : spec(machine),
        topology(layout),
        delays(machine),
        nominal(machine.sm.clock),
        clock(machine.sm.clock),
        governor(machine, layout.sms_in(gpc), counters),
        first_sm(layout.first_sm(gpc)),
        dispatch(outbox),
        tlb(machine.tlb, machine.ideal.tlb),
        mmu(translator),
        fetch_cache(machine.gpc.fetch_cache.size, kLineSize),
        inputs(layout.sms_in(gpc)) {}

  void post(SmId sm, SmEvent event) { inputs[sm - first_sm].events.insert_by_time(std::move(event)); }
  void post_to_all(const SmEvent& event) {
    for (SmInput& input : inputs) input.events.insert_by_time(event);
  }

  const MachineSpec& spec;
  const Topology& topology;
  StageDelays delays;
  Clock nominal;  ///< For turning spans of time into cycles.
  VariableClock clock;
  LaunchCounters counters;
  ClockGovernor governor;
  SmId first_sm;
  Outbox<Dispatch>& dispatch;
  Inbox<Packet> uplink;
  Tlb tlb;
  Mmu* mmu;
  FetchCache<FetchRelay> fetch_cache;
  FlagBoard flags;
  std::vector<SmInput> inputs;
};

/// What the parts of one SM have in common.
struct SmContext {
  /// A part has given a unit or the SM's input something to do in that cycle.
  void expect_work_at(Cycles cycle) { next_unit = least(next_unit, cycle); }

  GpcShared& gpc;
  SmId id = 0;
  Cycles now;
  Cycles next_unit = Cycles::never();  ///< No later than the next cycle in which anything but a sub-core has work.
};

}  // namespace warpline::models
