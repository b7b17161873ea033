#include "models/sm/sub_core.hpp"

#include <fmt/core.h>

#include "models/sm/block.hpp"

namespace warpline::models {
namespace {

// A policy that holds ready warps back for so long will do so for ever.
constexpr Cycles kLongestPass{1'000'000};

// What a warp waits for whose end is not known.
Stall blocked_on(const Warp& warp) {
  if (warp.at_warpgroup_barrier) return Stall::kTensor;
  if (warp.block->barrier_of(warp) != nullptr) return Stall::kBarrier;
  if (warp.op == nullptr) return Stall::kLong;
  if (warp.earliest.pending()) return warp.op->constant != kNoConstant ? Stall::kConstant : Stall::kFetch;
  if (warp.op->kind == OpClass::kFence) return Stall::kFence;
  const auto polls = [](const auto& event) { return std::holds_alternative<traces::FlagWait>(event.what); };
  const bool on_others = warp.op->kind == OpClass::kClusterWait || warp.op->kind == OpClass::kGridWait ||
                         std::ranges::any_of(warp.current_events(), polls);
  return on_others ? Stall::kBarrier : Stall::kLong;
}

}  // namespace

WarpState SubCore::Table::operator[](unsigned slot) const {
  if (slot >= kMaxWarpsPerSubCore || (core_.resident_ >> slot & 1) == 0) return {};
  const Warp& warp = *core_.warps_[slot];
  const LaunchContext& launch = warp.block->launch();
  WarpState state{.block = warp.block->start.id,
                  .kernel = launch.kernel->name,
                  .tenant = launch.tenant,
                  .counts = warp.counters->of_policies()};
  if (warp.op != nullptr) {
    state.pc = warp.op->pc;
    state.opcode = launch.kernel->instructions[static_cast<std::size_t>(warp.op - launch.program->ops.data())].opcode;
    state.accesses_global_memory = warp.op->port == kGlobalPort;
  }
  if (warp.blocked || warp.op == nullptr) {
    state.stall = blocked_on(warp);
  } else if (warp.ready_at > now_) {
    state.stall = warp.stall;
  } else if (core_.port_free(warp.op->port) > now_) {
    state.stall = stall_at(warp.op->port);
  }
  return state;
}

// The policy has picked no eligible warp.
Warp* SubCore::pass(unsigned choice, Cycles now) {
  if (choice != WarpPolicy::kNone)
    refuse_choice("warps", policy_name_, fmt::format("slot {}, which holds no eligible warp", choice));
  if (std::exchange(last_pass_, now) + Cycles(1) != now) passing_since_ = now;
  if (now - passing_since_ >= kLongestPass)
    refuse_choice("warps", policy_name_, fmt::format("to issue nothing for {} cycles", kLongestPass.count()));
  return nullptr;
}

Cycles SubCore::queue_wgmma(const Op& op, Cycles now) {
  const Cycles start = tensor_core_.reserve(now, Cycles(op.interval));
  wgmma_starts_.push(start);
  if (wgmma_starts_.size() > wgmma_queue_) wgmma_starts_.pop();
  if (wgmma_starts_.size() == wgmma_queue_) hold_port(op.port, greatest(now, wgmma_starts_.front()));
  return start;
}

void SubCore::yield_to_wgmma(const Op& op, Cycles now) {
  if (op.port != port_of(Pipe::kFp32) && op.port != port_of(Pipe::kSfu)) return;
  owed_to_wgmma_ += op.interval * wgmma_slowdown_;
  const auto paid = static_cast<std::int64_t>(owed_to_wgmma_);
  owed_to_wgmma_ -= static_cast<double>(paid);
  if (paid > 0) hold_port(op.port, now + Cycles(op.interval + paid));
}

}  // namespace warpline::models
