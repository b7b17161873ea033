#include "traces/sass/execute/interpreter.hpp"

#include "traces/sass/semantics/evaluate.hpp"
#include "traces/sass/semantics/windows.hpp"

namespace warpline::sass {
namespace {

// Instructions in a turn. Short turns let resident blocks share out work as they would on a GPU.
constexpr std::uint64_t kInterleavedTurn = 128;
constexpr std::uint64_t kIsolatedTurn = 4096;

bool waits_for_whole_warp(Action action) {
  return action == Action::kBarrier || action == Action::kClusterArrive || action == Action::kClusterWait;
}

}  // namespace

Interpreter::Interpreter(const Launch& launch, const Slice& slice, Sharing sharing)
    : launch_(launch), slice_(slice), sharing_(sharing), global_(launch.device), live_(launch.live) {}

void Interpreter::reset() {
  global_.forget_writes();
  findings_ = {};
  buffer_uses_.clear();
  executed_ = changes_ = changes_at_stall_ = stalls_ = 0;
}

bool Interpreter::run(Cluster& cluster) {
  const std::uint64_t before = executed_;
  for (Block& block : cluster.blocks) {
    for (unsigned number = 0; number < block.warps.size(); ++number) {
      const Warp::Control& control = block.warps[number].control;
      if (control.alive == 0 || control.at_barrier) continue;
      enter(cluster, block, number);
      run_warp();
    }
  }
  return executed_ != before;
}

void Interpreter::enter(Cluster& cluster, Block& block, unsigned warp) {
  cluster_ = &cluster;
  block_ = &block;
  warp_ = &block.warps[warp];
  registers_ = &warp_->registers;
  trace_ = &block.trace.value();
  warp_number_ = warp;
}

void Interpreter::run_warp() {
  Warp::Control& control = warp_->control;
  end_of_turn_ = control.executed + (sharing_ == Sharing::kInterleaved ? kInterleavedTurn : kIsolatedTurn);
  while (!control.at_barrier && control.executed < end_of_turn_ && pick_group()) run_group();
  if (control.alive == 0) warp_exited();
}

void Interpreter::run_group() {
  const std::uint32_t size = launch_.code.size();
  while (group_.lanes != 0) {
    if (group_.at >= size) return retire(group_.lanes);
    if (const std::uint32_t skip = current_step().skip; skip > 0) {
      record(group_.lanes, skip);
      group_.at += skip;
    } else {
      step(launch_.code.operations[group_.at]);
    }
  }
}

void Interpreter::record(LaneMask mask, std::uint32_t count) {
  if (launch_.records) trace_->execute(warp_number_, group_.at, mask, count);
  warp_->control.executed += count;
  executed_ += count;
}

void Interpreter::step(const Operation& op) {
  if (op.action >= Action::kBranch) return transfer(op);
  const LaneMask mask = group_.lanes & registers_->lanes(op.guard);
  const Doubt guard_doubt = registers_->doubt(op.guard) & group_.lanes;
  const Step& plan = current_step();
  if (is_arithmetic(op.action)) {
    record(plan.guard_known ? mask | guard_doubt.lanes : group_.lanes);
    if (plan.evaluates && (mask | guard_doubt.lanes) != 0) compute(op, mask | guard_doubt.lanes, guard_doubt);
    ++group_.at;
    return;
  }

  if (guard_doubt) note(Guess::kPath, guard_doubt.origin);
  if (end_of_turn_ == 0 && mask != 0 && writes_memory(op))
    return suspend(group_.lanes, group_.at, Group::State::kReady);
  if (mask != 0) {
    const bool is_partial = group_.lanes != warp_->control.alive && group_.state != Group::State::kGathered;
    if (waits_for_whole_warp(op.action) && is_partial)
      return suspend(group_.lanes, group_.at, Group::State::kGathering);
    const bool may_draw = sharing_ == Sharing::kTicketed && op.action == Action::kAtomic;
    if (may_draw ? awaits_ticket(op, mask) : (plan.polls || op.action == Action::kClusterWait) && must_wait(op, mask)) {
      return suspend(group_.lanes, group_.at, Group::State::kPolling, changes_);
    }
  }
  group_.state = Group::State::kReady;
  record(mask);
  if (mask != 0) dispatch(op, mask);
  if (guard_doubt && plan.evaluates) make_results_unknown(op, guard_doubt);
  ++group_.at;
  if (warp_->control.at_barrier) suspend(group_.lanes, group_.at, Group::State::kReady);
}

void Interpreter::compute(const Operation& op, LaneMask mask, const Doubt& guard_doubt) {
  if (op.action == Action::kOpaque) return compute_opaquely(op, mask);
  if (op.action == Action::kSpecialRegister) return read_special(op, mask, guard_doubt);
  Sources in;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled below, and this is the hottest path.
  in.active = mask;
  for (unsigned i = 0; i < kMaxValues; ++i) in.values[i] = registers_->rows(op.values[i].row);
  in.predicates.fill(kAllLanes);
  for (unsigned i = 0; i < op.predicate_count; ++i) in.predicates[i] = registers_->lanes(op.predicates[i]);
  const Doubt doubt = guard_doubt | (doubt_of_operands(op, in) & mask);
  // A predicate is computed even from unknown values, since that is the guess.
  if (doubt.lanes == mask && op.predicate_result_count == 0) return registers_->write_unknown(op.result, doubt);

  Results out;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  out.predicates = {};
  evaluate::with_rounding(op, in, out);
  for (unsigned word = 0; word < std::min<std::size_t>(op.result.count, out.value.size()); ++word) {
    registers_->write(op.result, word, out.value[word], mask, doubt);
  }
  // Whether a shuffle stays in range does not depend on the data.
  const Doubt predicate_doubt = op.dependence == Dependence::kSourceLane ? guard_doubt : doubt;
  for (unsigned i = 0; i < op.predicate_result_count; ++i) {
    registers_->write(op.predicate_results[i], out.predicates[i], mask, predicate_doubt);
  }
}

void Interpreter::compute_opaquely(const Operation& op, LaneMask mask) {
  if (launch_.live != nullptr) {
    if (op.product) return multiply(op, mask);
    if (op.tensor_move) return move_tensor_memory(op, mask);
    if (launch_.code.without_semantics.contains(launch_.code.instructions[group_.at].opcode))
      fault(first_lane(mask), "the executor does not know this instruction");
  }
  make_results_unknown(op, {mask, group_.at});
}

void Interpreter::note(Guess guess, std::uint32_t origin) {
  if (launch_.live != nullptr && guess != Guess::kTimingValue) {
    fault(first_lane(group_.lanes), explain_fault(guess, launch_.code, origin),
          guess == Guess::kTrap ? KernelFault::Kind::kTrap : KernelFault::Kind::kError);
  }
  findings_.guesses.try_emplace({group_.at, guess}, origin);
}

Doubt Interpreter::doubt_of_operands(const Operation& op, const Sources& in) const {
  const auto of_value = [&](unsigned operand) { return registers_->doubt(op.values[operand], group_.at); };
  Doubt doubt;
  if (!registers_->has_doubts()) return doubt;
  for (unsigned i = 0; i < op.value_count; ++i) doubt |= of_value(i);
  for (unsigned i = 0; i < op.predicate_count; ++i) doubt |= registers_->doubt(op.predicates[i]);
  if (!doubt) return doubt;
  switch (op.dependence) {
    case Dependence::kOwnLane: return doubt;
    case Dependence::kEveryLane: return {all_if((doubt.lanes & in.active) != 0), doubt.origin};
    case Dependence::kSelected:
      return registers_->doubt(op.predicates[0]) | (of_value(0) & in.predicates[0]) | (of_value(1) & ~in.predicates[0]);
    case Dependence::kSourceLane: break;
  }
  const Doubt data = of_value(0);
  if (data.lanes == kAllLanes) return data;
  LaneMask in_range = 0;
  const Row sources = evaluate::shuffle_sources(op, in, in_range);
  const LaneMask moved = lanes_where([&](unsigned lane) { return has_lane(data.lanes, sources[lane]); });
  return of_value(1) | of_value(2) | Doubt{moved, data.origin};
}

void Interpreter::make_results_unknown(const Operation& op, const Doubt& doubt) {
  registers_->write_unknown(op.result, doubt);
  registers_->write_unknown(op.second_result, doubt);
  for (unsigned i = 0; i < op.predicate_result_count; ++i)
    registers_->write(op.predicate_results[i], 0, doubt.lanes, doubt);
}

const Row& Interpreter::steering_row(const Value& value, LaneMask mask, unsigned word) {
  if (word < value.count) {
    if (const Doubt doubt = registers_->doubt(value.row + word, group_.at) & mask) note(Guess::kOperand, doubt.origin);
  }
  return registers_->row(value, word);
}

void Interpreter::dispatch(const Operation& op, LaneMask mask) {
  switch (op.action) {
    case Action::kLoad: return load(op, mask);
    case Action::kStore: return store(op, locate(op, op.addresses[0], op.space, mask));
    case Action::kAtomic: return atomic(op, locate(op, op.addresses[0], op.space, mask));
    case Action::kLoadMatrix:
    case Action::kStoreMatrix: return move_matrices(op, mask);
    case Action::kAsyncCopy: return copy_async(op, mask);
    case Action::kRemoteStore: return store_remotely(op, mask);
    case Action::kBulkCopy: return copy_bulk(op, mask);
    case Action::kTensorCopy: return copy_tensor(op, mask);
    case Action::kFillShared:
      return clear_shared(in_block(block_->rank, steering_value(op.addresses[0].uniform, mask) +
                                                     static_cast<std::uint32_t>(op.addresses[0].offset)),
                          8 * (steering_value(op.values[1], mask) & 0xffff));
    case Action::kCancelCluster: return cancel_cluster(op, mask);
    case Action::kTensorAllocate: return allocate_tensor_memory(op, mask);
    case Action::kTensorProduct: return multiply_in_tensor_memory(op, mask);
    case Action::kTensorCommit: return commit_products(op, mask);
    case Action::kOpaqueAccess: return access_opaquely(op, mask);
    case Action::kMbarrier: return update_mbarrier(op, mask);
    case Action::kAsyncArrive: return arrive_after_copies(op, mask);
    case Action::kBarrier: return barrier(op, mask);
    case Action::kBarrierResult: return read_barrier_result(op, mask);
    case Action::kClusterArrive:
      warp_->control.arrived_in_cluster = true;
      ++warp_->control.interactions;
      return complete_cluster_barrier();
    case Action::kWarpgroupWait:
      // One warp often releases a stage for all four, which is safe only because they multiply together.
      if (block_->warps.size() >= warp_number_ / 4 * 4 + 4) arrive(Block::kNamedBarriers + warp_number_ / 4, 4, true);
      return;
    case Action::kSleep:
      if (current_step().evaluates && !(registers_->doubt(op.values[0], group_.at) & mask)) {
        // The hardware sleeps for a millisecond at most.
        record_event(traces::Sleep{nanoseconds(std::min(registers_->row(op.values[0])[first_lane(mask)], 1'000'000U))});
      }
      return;
    case Action::kConvergenceSetup:
    case Action::kConvergenceWait:
    case Action::kConvergenceBreak:
    case Action::kConvergenceMove:
    case Action::kWarpSync: return converge(op, mask);
    case Action::kYield: return yield();
    default: return;
  }
}

}  // namespace warpline::sass
