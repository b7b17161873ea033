#pragma once

#include <string>
#include <vector>

#include "models/machine/interleave.hpp"
#include "models/memory/dram_channel.hpp"
#include "models/memory/l2_slice.hpp"

namespace warpline::models {

/// Some L2 slices and the DRAM channels behind them, stepped together in order of time.
class MemoryGroup final : public Backing {
 public:
  MemoryGroup(const MachineSpec& spec, const Policies& policies, const Topology& topology, unsigned group,
              Outbox<Packet>& outbox, LaunchCounters& counters);
  MemoryGroup(const MemoryGroup&) = delete;
  MemoryGroup& operator=(const MemoryGroup&) = delete;

  L2Slice& slice(SliceId id) { return slices_[id - first_slice_]; }
  std::vector<DramChannel>& channels() { return channels_; }

  void open_window(Time end);
  /// Does all work before `end` and returns when the next is due.
  Time advance(Time end);

  bool access(LineNumber line, const DramRequest& request) override;
  void describe_waits(std::vector<std::string>& lines) const;

 private:
  friend struct MemoryHints;

  void step(DramChannel& channel);
  void deliver(const DramChannel::Served& served);

  LaunchCounters& counters_;
  SliceId first_slice_;
  Time controller_latency_;
  std::optional<Time> ideal_latency_;  // Of every read, where DRAM is ideal.
  unsigned row_bits_;
  Interleave over_channels_;
  Interleave over_banks_;
  std::vector<L2Slice> slices_;
  std::vector<DramChannel> channels_;
  unsigned full_channels_ = 0;
};

}  // namespace warpline::models
