#pragma once

#include <optional>
#include <vector>

#include "models/fabric/transfer_order.hpp"
#include "models/packets/dispatch.hpp"
#include "models/results/results.hpp"
#include "models/runtime/workload.hpp"

namespace warpline::models {

/// A range that a copy or memset passed through L2.
struct TouchedRange {
  PhysicalAddress begin;
  Bytes size;
  bool written = false;
  bool by_host = false;  ///< Such lines are the first to be evicted. Copies within the GPU are kernels, and stay.
};

/// What the front end asks of the GPUs other than by messages. Each call reaches into several partitions, so it must
/// wait for the end of the window: see RunState::defer.
class Hardware {
 public:
  virtual ~Hardware() = default;

  /// Empties the device's caches of remote lines, and counts the DRAM reads for the code and arguments that a launch
  /// brings into the GPCs. Its start covers their time.
  virtual void begin_launch(const LaunchContext& launch, unsigned device) = 0;
  /// Gives a launch that has ended its counters and its link load, and resets them for the slot's next use.
  virtual void end_launch(LaunchSlot slot, KernelResult& result) = 0;
  /// The counters of a launch that is still running.
  virtual Counters peek(LaunchSlot slot) = 0;
  virtual void limit_clock(unsigned device, Frequency ceiling) = 0;

  /// Copies take this share of the instance's DRAM from now on.
  virtual void lend_dram(const Instance& instance, double share) = 0;

  virtual void clear_caches() = 0;
  /// Leaves in L2 and in the page table what a device's copy over these equally long ranges would.
  virtual void pass_through_l2(const std::vector<TouchedRange>& ranges, const AddressMap& map, unsigned device) = 0;

  /// Without a `device`, in the host's memory.
  virtual void allocate(PhysicalAddress begin, Bytes size, std::optional<unsigned> device) = 0;
  virtual void free(PhysicalAddress begin) = 0;

  virtual void start_transfer(TransferOrder order) = 0;
};

}  // namespace warpline::models
