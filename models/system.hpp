#pragma once

#include <memory>
#include <vector>

#include "models/fabric/fabric.hpp"
#include "models/machine/machine.hpp"
#include "models/memory/memory_partition.hpp"
#include "models/numa/pager.hpp"
#include "models/runtime/hardware.hpp"
#include "models/runtime/workload.hpp"
#include "models/sm/gpc.hpp"

namespace warpline::models {

/// The GPCs, memory partitions and links of the GPUs in use, built from a machine's description and joined to an
/// engine. Its methods reach into every partition, so they are for use between windows.
class System final : public Hardware {
 public:
  /// One module has no use for links and pages, unless `needs_links`. Without `with_gpus` there are only the links, for
  /// flows.
  System(const Machine& machine, const Topology& topology, bool needs_links, Engine& engine, bool with_gpus = true);

  Network<Dispatch>& dispatches() { return dispatches_; }
  /// Both are null without links.
  Fabric* fabric() { return fabric_.get(); }
  PageTable* pages() { return pager_ ? &pager_->table() : nullptr; }

  /// Gives the slices of a MIG instance their share of the capacity. Call it before the run.
  void limit_l2(const Instance& instance);

  /// Lets the page table catch up with the window that has ended. Returns the front end's transfers that ended in it.
  std::vector<FinishedTransfer> end_window(Time now);

  void begin_launch(const LaunchContext& launch, unsigned device) override;
  void end_launch(LaunchSlot slot, KernelResult& result) override;
  Counters peek(LaunchSlot slot) override;
  void limit_clock(unsigned device, Frequency ceiling) override;
  void lend_dram(const Instance& instance, double share) override;
  void clear_caches() override;
  void pass_through_l2(const std::vector<TouchedRange>& ranges, const AddressMap& map, unsigned device) override;
  void allocate(PhysicalAddress begin, Bytes size, std::optional<unsigned> device) override;
  void free(PhysicalAddress begin) override;
  void start_transfer(TransferOrder order) override { fabric_->start(std::move(order)); }

  /// These fill the caches of the first device before a run. `user` is the partition of L2 through which a line came.
  void warm_line(LineNumber line, const AddressMap& map, bool dirty, unsigned user);
  void warm_driver_line(LineNumber line, const AddressMap& map);
  void warm_tlbs(PhysicalAddress begin, Bytes size);
  void warm_instruction_caches(std::span<const LineNumber> lines);
  /// The mean count of cycles of the SMs' clocks so far.
  Cycles sm_cycle() const;

  /// Gives up the waits for flags of one launch, or else of all. Returns whether there were any.
  bool relax_flag_waits(Time now, std::optional<LaunchSlot> launch = {});

  /// What all L2s have yet to write back.
  Bytes dirty_in_l2();
  /// What the wire of each link has carried.
  std::vector<Bytes> link_bytes() const;
  FabricResult fabric_result();

 private:
  L2Slice& slice(SliceId id);
  double link_load(LaunchSlot slot, Time duration) const;
  std::optional<Home> home_of(LineNumber line, ModuleId from) const;
  void install(ModuleId module, L2Location location, WordMask written, std::optional<unsigned> mover);

  const MachineSpec& spec_;
  const Topology& topology_;
  const Engine& engine_;
  Network<Packet> packets_;
  Network<Dispatch> dispatches_;
  std::unique_ptr<Fabric> fabric_;
  std::unique_ptr<Pager> pager_;
  std::vector<std::unique_ptr<Gpc>> gpcs_;
  std::vector<std::unique_ptr<MemoryPartition>> memory_;
  std::vector<LaunchCounters*> counters_;  // Of every partition.
  std::array<std::shared_ptr<const Counters>, kLaunchSlots + 1> placements_;
  std::vector<std::vector<LinkTraffic>> traffic_at_launch_{kLaunchSlots};
};

/// Throws SimulationError if anything still waits, now that nothing can move.
void refuse_to_wait_for(const std::vector<std::string>& waits, Time now);

}  // namespace warpline::models
