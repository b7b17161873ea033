#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "models/policies/policies.hpp"
#include "models/sm/warp.hpp"
#include "sim/engine/fifo.hpp"
#include "sim/engine/resource.hpp"
#include "sim/extremes.hpp"

namespace warpline::models {

/// A warp scheduler with its ports and register banks. It issues at most one instruction a cycle.
///
/// Warps are not polled. One that knows when it will be ready is put on a timing wheel for that cycle, and one that
/// does not is left alone until something wakes it.
class alignas(kHostLine) SubCore {
 public:
  SubCore(const MachineSpec& spec, const Policies& policies)
      : policy_(policies.warps.make(spec.policies.warps, spec)),
        operand_slack_(spec.sm.operand_slack),
        wgmma_queue_(spec.sm.tensor.warpgroup_queue),
        wgmma_slowdown_(spec.sm.tensor.warpgroup_slowdown),
        policy_name_(spec.policies.warps) {}

  unsigned resident() const { return std::popcount(resident_); }

  void admit(Warp& warp) {
    warp.slot = static_cast<std::uint8_t>(std::countr_one(resident_));
    resident_ |= bit(warp);
    warps_[warp.slot] = &warp;
    arrival_[warp.slot] = ++arrivals_;
    if (std::exchange(latest_block_, warp.block) != warp.block) ++blocks_;
    block_arrival_[warp.slot] = blocks_;
  }
  void remove(const Warp& warp) {
    resident_ &= ~bit(warp);
    last_ &= ~bit(warp);
  }
  /// Removes a warp that may be waiting for its turn.
  void evict(const Warp& warp) {
    remove(warp);
    for (WarpMask* mask : {&ready_, &running_, &distant_}) *mask &= ~bit(warp);
    for (WarpMask& mask : wants_) mask &= ~bit(warp);
    for (WarpMask& mask : wheel_) mask &= ~bit(warp);
  }

  /// The warp can issue from `warp.ready_at` on, which must be after the cycle that this sub-core last ran.
  [[gnu::always_inline]] void schedule(const Warp& warp, Cycles now) {
    const WarpMask own = bit(warp);
    const Cycles ready_at = warp.ready_at;
    const Port port = warp.op->port;
    wants_[port] |= own;
    next_ = least(next_, greatest(ready_at, issue_free_, port_free_[port]));
    if (ready_at <= issue_free_) {
      ready_ |= own;
      running_ |= own;
    } else if (ready_at - now < Cycles(kWheelSize)) {
      turn_wheel(now);
      const unsigned place = static_cast<std::uint64_t>(ready_at.count()) % kWheelSize;
      wheel_[place] |= own;
      wheel_used_ |= std::uint64_t{1} << place;
      wheel_next_ = least(wheel_next_, ready_at);
      running_ |= own;
    } else {
      distant_ |= own;
      distant_next_ = least(distant_next_, ready_at);
    }
  }

  /// The next cycle in which it may have something to issue.
  Cycles next_cycle() const { return next_; }

  /// Takes the warp that issues now, if any can. That warp must then be scheduled again.
  [[gnu::always_inline]] Warp* pick(Cycles now) {
    turn_wheel(now);
    if (distant_next_ <= now) [[unlikely]] {
      admit_distant(now);
    }
    WarpMask eligible = ready_;
    Cycles port_opens = Cycles::never();
    for (unsigned ports = busy_ports_; ports != 0; ports &= ports - 1) {
      const unsigned port = std::countr_zero(ports);
      const bool busy = port_free_[port] > now;
      const WarpMask held = busy ? wants_[port] & ready_ : 0;
      busy_ports_ ^= (busy ? 0U : 1U) << port;
      eligible &= ~held;
      port_opens = least(port_opens, held != 0 ? port_free_[port] : Cycles::never());
    }
    if (eligible == 0) {
      next_ = least(port_opens, wheel_next_, distant_next_);
      return nullptr;
    }
    issue_free_ = next_ = now + Cycles(1);
    const Table table(*this, now);
    const unsigned slot = policy_->pick({eligible, running_, last_, arrival_, resident_, &table, block_arrival_});
    if (slot >= kMaxWarpsPerSubCore || (eligible >> slot & 1) == 0) [[unlikely]] {
      return pass(slot, now);
    }

    Warp* const warp = warps_[slot];
    const WarpMask chosen = WarpMask{1} << slot;
    ready_ &= ~chosen;
    running_ &= ~chosen;
    wants_[warp->op->port] &= ~chosen;
    switched_ = std::exchange(last_, chosen) != chosen;
    if (ready_ == 0) next_ = greatest(next_, least(wheel_next_, distant_next_));
    return warp;
  }

  Cycles port_free(Port port) const { return port_free_[port]; }
  /// When the arithmetic that has issued leaves its pipes. Warpgroup MMAs book their own time.
  Cycles pipes_free() const {
    const Cycles pipes = *std::max_element(port_free_.begin(), &port_free_[port_of(Pipe::kTensor)], std::less<>());
    const Cycles tensor = port_free_[port_of(Pipe::kTensor)];
    return greatest(pipes, tensor > tensor_core_.free_at() ? tensor : Cycles(0));
  }
  /// For the instruction just picked.
  [[gnu::always_inline]] void hold_port(Port port, Cycles until) {
    port_free_[port] = until;
    busy_ports_ |= 1U << port;
    if ((ready_ & ~wants_[port]) == 0) next_ = greatest(issue_free_, least(until, wheel_next_, distant_next_));
  }
  /// Ends a hold whose end was not known.
  void reopen_port(Port port, Cycles when) {
    port_free_[port] = when;
    next_ = least(next_, greatest(when, issue_free_));
  }

  /// Books the register banks for the instruction just picked, and returns the issue cycles that conflicts cost.
  [[gnu::always_inline]] Cycles read_operands(const Op& op, Cycles now) {
    if (!op.bank_pressure && banks_busy_until_ <= now) return {};
    const auto& cycles = op.bank_cycles[switched_ ? 1 : 0];
    Cycles busy_until = banks_busy_until_;
#pragma GCC unroll 4
    for (unsigned bank = 0; bank < kMaxRegisterBanks; ++bank) {
      const Cycles free = greatest(bank_free_[bank], now) + Cycles(cycles[bank]);
      bank_free_[bank] = free;
      busy_until = greatest(busy_until, free);
    }
    banks_busy_until_ = busy_until;
    const Cycles lost = greatest(Cycles(0), banks_busy_until_ - operand_slack_ - issue_free_);
    issue_free_ += lost;
    next_ = greatest(next_, issue_free_);
    return lost;
  }

  /// Warpgroup MMAs run in the background, one after another. Returns when the one just picked begins.
  Cycles queue_wgmma(const Op& op, Cycles now);
  bool runs_wgmma(Cycles now) const { return tensor_core_.free_at() > now; }
  /// Lengthens the interval of the instruction just picked, if its pipe shares the registers' ports with a wgmma.
  void yield_to_wgmma(const Op& op, Cycles now);
  Resource<Cycles>& special_registers() { return special_registers_; }

 private:
  friend struct SmHints;

  static constexpr unsigned kWheelSize = 64;

  class Table final : public WarpTable {
   public:
    Table(const SubCore& core, Cycles now) : core_(core), now_(now) {}
    WarpState operator[](unsigned slot) const override;

   private:
    const SubCore& core_;
    Cycles now_;
  };

  Warp* pass(unsigned choice, Cycles now);

  static WarpMask bit(const Warp& warp) { return WarpMask{1} << warp.slot; }

  void turn_wheel(Cycles now) {
    while (wheel_next_ <= now) {
      const unsigned place = static_cast<std::uint64_t>(wheel_next_.count()) % kWheelSize;
      ready_ |= std::exchange(wheel_[place], 0);
      wheel_used_ &= ~(std::uint64_t{1} << place);
      const Cycles following = wheel_next_ + Cycles(std::countr_zero(std::rotr(wheel_used_, static_cast<int>(place))));
      wheel_next_ = wheel_used_ == 0 ? Cycles::never() : following;
    }
  }

  void admit_distant(Cycles now) {
    distant_next_ = Cycles::never();
    for (WarpMask rest = distant_; rest != 0; rest &= rest - 1) {
      const Warp& warp = *warps_[std::countr_zero(rest)];
      if (warp.ready_at > now) {
        distant_next_ = least(distant_next_, warp.ready_at);
        continue;
      }
      distant_ &= ~bit(warp);
      ready_ |= bit(warp);
      running_ |= bit(warp);
    }
  }

  Cycles next_ = Cycles::never();
  Cycles issue_free_;
  Cycles wheel_next_ = Cycles::never();
  Cycles distant_next_ = Cycles::never();
  std::uint64_t wheel_used_ = 0;
  WarpMask ready_ = 0;
  WarpMask running_ = 0;
  WarpMask distant_ = 0;  // Ready too late for the wheel.
  WarpMask resident_ = 0;
  WarpMask last_ = 0;
  unsigned busy_ports_ = 0;
  bool switched_ = false;  // The reuse cache serves only the warp that filled it.
  std::unique_ptr<WarpPolicy> policy_;
  Cycles operand_slack_;
  Cycles banks_busy_until_;
  std::array<Cycles, kMaxRegisterBanks> bank_free_{};
  std::array<WarpMask, kPorts> wants_{};
  std::array<Cycles, kPorts> port_free_{};
  std::array<WarpMask, kWheelSize> wheel_{};
  std::array<Warp*, kMaxWarpsPerSubCore> warps_{};
  std::array<std::uint64_t, kMaxWarpsPerSubCore> arrival_{};
  std::array<std::uint64_t, kMaxWarpsPerSubCore> block_arrival_{};
  std::uint64_t arrivals_ = 0;
  std::uint64_t blocks_ = 0;
  const Block* latest_block_ = nullptr;
  Resource<Cycles> tensor_core_;
  unsigned wgmma_queue_;
  double wgmma_slowdown_;
  Fifo<Cycles> wgmma_starts_;  // Of the latest, as many as can wait.
  double owed_to_wgmma_ = 0;   // In cycles.
  Resource<Cycles> special_registers_;
  std::string_view policy_name_;
  Cycles last_pass_;
  Cycles passing_since_;
};

}  // namespace warpline::models
