#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "models/runtime/work_graph.hpp"
#include "traces/wlt/trace_reader.hpp"

namespace warpline::models {

/// The devices that a trace uses, numbered from 0 for those that it is given.
///
/// One device is the first. Several keep their numbers if those fit, else close ranks, and take turns if they are
/// still too many.
class TraceDevices {
 public:
  struct PeerCopy {
    unsigned from = 0;
    unsigned to = 0;
  };

  TraceDevices(const traces::TraceReader& trace, unsigned available);

  /// How many the trace names, and how many it takes of those available.
  unsigned named() const { return static_cast<unsigned>(numbers_.size()); }
  unsigned taken() const { return taken_; }

  unsigned of(const traces::Command& command) const { return number_of(command.device); }
  /// Empty for any command but a copy from one device to another.
  std::optional<PeerCopy> peer_copy(WorkId id) const;
  /// Whether a memset or a copy from device to device touches only the device memory of its own GPU.
  bool stays_in_own_memory(WorkId id) const { return !strays_.contains(id); }
  /// Whether it has collectives, or kernels that reach into pinned host memory.
  bool needs_links() const { return needs_links_; }
  bool is_on_host(WorkId launch, std::uint32_t buffer) const { return on_host_.contains({launch, buffer}); }
  /// Whether a kernel is given memory of another of the devices taken.
  bool reaches_peers() const;
  /// The most memory that the trace holds at once on one of the devices that it takes. Where several take turns there,
  /// it is that of the largest. Managed memory may be oversubscribed and does not count.
  Bytes peak_memory(unsigned device) const;

 private:
  void survey(const std::vector<traces::Command>& commands);
  unsigned number_of(std::uint32_t recorded) const;

  std::map<std::uint32_t, unsigned> numbers_;
  std::map<WorkId, PeerCopy> copies_;                        // With the devices as recorded.
  std::map<std::uint32_t, Bytes> peaks_;                     // Likewise.
  std::set<std::pair<std::uint32_t, std::uint32_t>> peers_;  // Likewise: where a kernel runs, and where its data is.
  std::set<std::pair<WorkId, std::uint32_t>> on_host_;
  std::set<WorkId> strays_;
  unsigned taken_ = 1;
  bool needs_links_ = false;
};

}  // namespace warpline::models
