#pragma once

#include <memory>
#include <string>
#include <vector>

#include "models/policies/policies.hpp"
#include "models/sm/bulk_copy_engine.hpp"
#include "models/sm/fetch_unit.hpp"
#include "models/sm/gpc_shared.hpp"
#include "models/sm/load_store_unit.hpp"
#include "models/sm/sub_core.hpp"

namespace warpline::models {

/// A streaming multiprocessor.
///
/// sm.cpp runs its cycles and the life of its blocks. sm_issue.cpp issues instructions and finds when each warp is next
/// ready. sm_waits.cpp holds what warps wait for beyond their operands: barriers, flags and asynchronous groups.
/// sm_handover.cpp makes way for other launches: preemption and programmatic dependent launch.
/// sm_prefetch.cpp only saves the host's time.
class Sm final : FlightListener, BulkCopyListener {
 public:
  Sm(GpcShared& gpc, SmId id, const Policies& policies);
  Sm(const Sm&) = delete;
  Sm& operator=(const Sm&) = delete;

  /// The stages ahead of a window that ends at `end`, in order. Each follows what the one before has loaded.
  void prefetch_units() const;
  void prefetch_queues(Cycles end);
  void prefetch_warps(Cycles end) const;
  void prefetch_traces(Cycles end) const;
  void prefetch_woken_traces(Cycles end) const;

  /// Runs every cycle before `end` in which something happens, and returns the next that needs no more input.
  Cycles advance(Cycles end);

  /// Gives up the waits for flags of one launch, or else of all, and returns whether there was one.
  bool relax_flag_waits(Cycles when, std::optional<LaunchSlot> launch);
  void clear_caches() { fetch_.clear(); }
  void describe_waits(std::vector<std::string>& lines) const;

 private:
  // sm.cpp
  Cycles next_unit_cycle() const;
  void run_units();
  void take(const SmEvent& event);
  void take(const Answer& answer);
  void take_fetched(const FetchRelay& relay);
  void start_block(StartBlock start);
  void exit_warp(Warp& warp);
  void exit_block(Block& block);
  void end_flight(Block& block, Cycles when);
  void report(Block& block, bool exited, Cycles when);
  Block* find_block(BlockId id);

  // sm_issue.cpp
  void issue_until(Cycles end);
  template <bool kProfiled>
  void run_cycles(Cycles end);
  template <bool kProfiled>
  inline void issue(SubCore& core, Warp& warp);
  void execute(SubCore& core, Warp& warp, const Op& op);
  void access_memory(SubCore& core, Warp& warp, const Op& op);
  void load_constant(Warp& warp, const Op& op);
  void finish_at(Warp& warp, const Op& op, Cycles sources_read, Token result);
  Flight take_off(Warp& warp, const Op& op);
  bool enter_next_run(Warp& warp);
  void fetch(Warp& warp, bool jumped);
  template <bool kProfiled>
  inline void prepare(SubCore& core, Warp& warp);
  void wake(Warp& warp);
  void departed(const Flight& flight, Cycles when) override;
  void landed(const Flight& flight, Cycles when) override;

  // sm_waits.cpp
  Token gate(Warp& warp);
  void apply_events(SubCore& core, Warp& warp, const Op& op);
  void arrive_at_barrier(Warp& warp, const Op& op);
  void release_if_complete(Block& block, Block::Barrier& barrier);
  void release_warpgroup_if_complete(const Warp& member);
  void signal_cluster_if_complete(Block& block);
  void signal(Block& from, traces::MbarrierSignal what, Cycles when);
  void leave_group(const Flight& flight, Token done);
  void announce_flag_writes(const Block& block, const traces::Access& access);
  void wake_all(Block& block);
  void copy_sent(const Flight& flight, Cycles when) override;
  void copy_done(const Flight& flight, const traces::BulkCopy& copy, Cycles when) override;

  // sm_handover.cpp
  void switch_out();
  void switch_in(const SwitchIn& context);
  void trigger_dependent(Warp& warp);

  // sm_prefetch.cpp
  template <class Visit>
  void for_each_answer(Cycles end, Visit&& visit) const;
  void prefetch_trace(const Warp& warp) const;

  Cycles now_;
  Cycles next_unit_ = Cycles::never();  // No later than the next cycle in which anything but a sub-core has work.
  std::vector<SubCore> cores_;
  GpcShared& gpc_;
  const MachineSpec& spec_;
  SmId id_;
  Fifo<SmEvent>& events_;
  Fifo<TimedAnswer>& answers_;
  SmPort port_;
  LoadStoreUnit load_store_;
  BulkCopyEngine bulk_copies_;
  FetchUnit fetch_;
  std::vector<FetchUnit::Waiter> fetched_;
  std::vector<std::unique_ptr<Block>> blocks_;
  bool has_finished_blocks_ = false;
  bool profiles_ = false;  // Some block has been profiled. Until then, issuing does not even test for that.
  Resource<Cycles> warp_launcher_;
  Resource<Cycles> constant_port_;
  std::uint64_t latest_launch_ = 0;
  unsigned next_core_ = 0;
};

}  // namespace warpline::models
