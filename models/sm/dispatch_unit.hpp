#pragma once

#include <optional>
#include <vector>

#include "models/sm/bulk_copy_engine.hpp"
#include "models/sm/load_store_unit.hpp"
#include "models/sm/tensor_memory_unit.hpp"
#include "models/sm/warp_scheduler.hpp"

namespace warpline::models {

/// Sends each instruction that issues to its unit, and writes the warp's scoreboard when the unit has read the sources
/// and when it has the result. It owns the units that the sub-cores share.
class DispatchUnit final : LoadStoreListener, BulkCopyListener {
 public:
  DispatchUnit(SmContext& sm, const Policies& policies, SmPort& port, WarpScheduler& scheduler, FetchUnit& fetch,
               BarrierUnit& barriers, ResidentBlocks& blocks);

  /// The warp's next instruction issues.
  [[gnu::always_inline]] void dispatch(SubCore& core, Warp& warp, Cycles now) {
    const Op& op = *warp.op;
    if (op.arithmetic) [[likely]] {
      Counters& counters = *warp.counters;
      if (op.interval > 1) core.hold_port(op.port, now + Cycles(op.interval));
      if (core.runs_wgmma(now)) [[unlikely]] {
        core.yield_to_wgmma(op, now);
      }
      counters[busy_counter_of(op.port)] += op.interval;
      if (op.port == port_of(Pipe::kTensor)) count_product(op, counters);
      counters[Counter::kRegisterBankCycles] += core.read_operands(op, now).count();
      const Token result(now + Cycles(op.latency), op.result_stall);
      warp.for_results(op, [&](Token& token) { token.delay_to(result); });
      warp.for_sources(op, [&](Token& token) { token.delay_to({now + spec_.sm.source_read_latency, Stall::kShort}); });
    } else {
      execute(core, warp, op);
    }
    if (warp.executed == warp.next_event_position) [[unlikely]] {
      apply_events(core, warp, op);
    }
  }

  /// The next cycle in which `step` has work.
  Cycles next_cycle() const { return least(load_store_.next_cycle(), bulk_copies_.next_cycle()); }
  void step();
  void receive(const Answer& answer);
  void receive(const FetchRelay& relay);

  L1Cache& l1() { return load_store_.l1(); }
  TensorMemoryUnit& tensor_memory() { return tensor_memory_; }
  /// The requests that L2 has yet to answer.
  std::size_t outstanding() const { return load_store_.l1().outstanding() + bulk_copies_.outstanding(); }

 private:
  friend struct SmHints;

  void count_product(const Op& op, Counters& counters) {
    if (op.lowers_clock) return sm_.gpc.governor.matrix_instruction_issued();
    counters[Counter::kFp64TensorCycles] += op.interval;
  }
  void execute(SubCore& core, Warp& warp, const Op& op);
  void start_in_unit(SubCore& core, Warp& warp, const Op& op);
  void wait_for_shared(SubCore& core, Warp& warp, const Op& op, LoadStoreUnit::Slot slot);
  void access_memory(SubCore& core, Warp& warp, const Op& op);
  void load_constant(Warp& warp, const Op& op);
  Cycles join_fence_round();
  void apply_events(SubCore& core, Warp& warp, const Op& op);
  static PendingOp begin(Warp& warp, const Op& op);
  void leave_group(const PendingOp& pending, Token done);
  void send_due_signals(Warp& warp);

  void left_queue(const PendingOp& pending, Cycles when) override;
  void completed(const PendingOp& pending, Cycles when) override;
  void copy_sent(const PendingOp& pending, Cycles when) override;
  void copy_done(const PendingOp& pending, const traces::BulkCopy& copy, Cycles when) override;

  SmContext& sm_;
  const MachineSpec& spec_;
  WarpScheduler& scheduler_;
  FetchUnit& fetch_;
  BarrierUnit& barriers_;
  ResidentBlocks& blocks_;
  LoadStoreUnit load_store_;
  BulkCopyEngine bulk_copies_;
  TensorMemoryUnit tensor_memory_;
  Resource<Cycles> constant_port_;
  std::optional<Cycles> fence_round_;  // When the latest began, or will begin.
  std::vector<FetchUnit::Waiter> fetched_;
};

}  // namespace warpline::models
