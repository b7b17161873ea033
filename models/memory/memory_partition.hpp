#pragma once

#include <memory>
#include <vector>

#include "models/memory/memory_group.hpp"
#include "sim/engine/network.hpp"

namespace warpline::models {

/// The engine partition that holds a run of memory groups.
class MemoryPartition final : public Partition {
 public:
  MemoryPartition(const MachineSpec& spec, const Policies& policies, const Topology& topology, PartitionId id,
                  Network<Packet>& packets);

  Time advance(Time end) override;
  void describe_waits(std::vector<std::string>& lines) const override;

  L2Slice& slice(SliceId id) { return *slices_[id - first_slice_].slice; }
  MemoryGroup& group_of(SliceId id) { return *groups_[slices_[id - first_slice_].group]; }
  LaunchCounters& counters() { return counters_; }

 private:
  friend struct MemoryHints;

  struct SliceEntry {
    L2Slice* slice;
    std::size_t group;
  };

  Mailbox<Packet> mailbox_{*this};
  LaunchCounters counters_;
  SliceId first_slice_ = 0;
  std::vector<SliceEntry> slices_;
  std::vector<std::unique_ptr<MemoryGroup>> groups_;
  std::vector<Time> group_next_;
  std::vector<std::size_t> due_groups_;
};

}  // namespace warpline::models
