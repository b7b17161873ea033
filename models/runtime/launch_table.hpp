#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "models/runtime/run_state.hpp"

namespace warpline::models {

struct Demand;
struct Outcome;

/// The launches that have started and not ended, each in the slot by which its packets and counters name it. A run
/// without SMs has no packets, and so any number of slots.
class LaunchTable {
 public:
  using Slot = std::uint32_t;

  /// As on every GPU since Volta.
  static constexpr unsigned kMostPerDevice = 128;

  struct Entry {
    bool in_use = false;
    WorkRef work;
    unsigned device = 0;
    Time start;
    Time reported_start;  ///< Later by the time that reuse had skipped.
    std::uint64_t unfinished_blocks = 0;
    std::uint64_t untriggered_blocks = 0;
    Time last_exit;
    std::uint64_t sequence = 0;        ///< Zero until its blocks go to a scheduler.
    bool waits_to_end = false;         ///< For the launch that it overlapped.
    const Outcome* outcome = nullptr;  ///< In a sampled run, as is the next.
    const Demand* demand = nullptr;
    bool is_first_use = false;  ///< Of that outcome.
  };

  explicit LaunchTable(const RunState& run) : grows_(run.detached), on_device_(run.workload.devices()) {
    for (unsigned slot = kLaunchSlots; slot-- > 0;) free_.push_back(slot);
    for (const Tenant& tenant : run.tenants) slots_.emplace_back(tenant.works().size());
  }

  bool is_full() const { return free_.empty() && !grows_; }
  bool has_room_on(unsigned device) const { return !is_full() && on_device_[device] < kMostPerDevice; }
  Slot add(const Entry& entry) {
    if (free_.empty()) {
      free_.push_back(static_cast<Slot>(entries_.size()));
      entries_.emplace_back();
    }
    const Slot slot = free_.back();
    free_.pop_back();
    entries_[slot] = entry;
    ++on_device_[entry.device];
    slots_[entry.work.tenant][entry.work.id] = slot;
    return slot;
  }
  void remove(Slot slot) {
    slots_[entries_[slot].work.tenant][entries_[slot].work.id].reset();
    --on_device_[entries_[slot].device];
    entries_[slot] = {};
    free_.push_back(slot);
  }

  std::optional<Slot> slot_of(WorkRef work) const { return slots_[work.tenant][work.id]; }
  Entry& operator[](std::size_t slot) { return entries_[slot]; }
  const Entry& operator[](std::size_t slot) const { return entries_[slot]; }
  std::vector<Slot> in_use() const {
    std::vector<Slot> slots;
    for (unsigned slot = 0; slots.size() + free_.size() < entries_.size(); ++slot) {
      if (entries_[slot].in_use) slots.push_back(slot);
    }
    return slots;
  }

 private:
  bool grows_;
  std::deque<Entry> entries_ = std::deque<Entry>(kLaunchSlots);
  std::vector<Slot> free_;
  std::vector<unsigned> on_device_;
  std::vector<std::vector<std::optional<Slot>>> slots_;  // By tenant and command.
};

}  // namespace warpline::models
