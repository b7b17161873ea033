#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "models/results/counters.hpp"
#include "models/results/launch_profile.hpp"

namespace warpline::models {

/// Names one of the launches that are running, and through it a kernel and its owner. Every packet carries one.
using LaunchSlot = std::uint8_t;

/// The most kernels that run at once in the whole machine.
inline constexpr unsigned kLaunchSlots = 255;

/// Counts what copies between GPUs, collectives and moving pages do in the memory system.
inline constexpr LaunchSlot kTransferSlot = kLaunchSlots;

/// One partition's counters for each running launch, and what its policies are told of the launch.
class LaunchCounters {
 public:
  struct Owner {
    std::string kernel;
    std::uint32_t tenant = MemoryRequest::kNoTenant;
    ReadsByPc* reads = nullptr;  ///< If the launch is profiled.
  };

  Counters& operator[](LaunchSlot slot) { return counters_[slot]; }
  const Counters& operator[](LaunchSlot slot) const { return counters_[slot]; }
  Counters take(LaunchSlot slot) { return std::exchange(counters_[slot], {}); }
  Owner& owner(LaunchSlot slot) { return owners_[slot]; }

  /// Adds to what the instruction at `pc` has read, if its launch is profiled.
  void profile_read(LaunchSlot slot, std::uint32_t pc, const ReadProfile& read) {
    if (ReadsByPc* const reads = owners_[slot].reads) [[unlikely]] {
      (*reads)[pc] += read;
    }
  }

 private:
  std::vector<Counters> counters_ = std::vector<Counters>(kLaunchSlots + 1);
  std::vector<Owner> owners_ = std::vector<Owner>(kLaunchSlots + 1);
};

}  // namespace warpline::models
