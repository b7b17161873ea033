#pragma once

#include <list>
#include <map>
#include <unordered_set>

#include "models/sampling/rehearsal.hpp"

namespace warpline::models {

/// The room that an extent takes in L2, with its copies in other partitions.
Bytes room_in_l2(const Extent& extent, const MachineSpec& spec);

/// Follows what one L2, and the TLBs and instruction caches before it, hold from launch to launch. It deals in ranges
/// of addresses and evicts the least recently used, so a launch costs the same however much it touches.
class CacheHistory {
 public:
  /// A launch, as far as the caches feel it.
  struct Use {
    const Footprint& footprint;
    std::span<const PhysicalAddress> places;  ///< Where each extent begins.
    PhysicalAddress code;
    std::uint64_t blocks;
    bool is_one_wave;
  };

  CacheHistory(const MachineSpec& spec, Bytes l2_size);

  /// Sets all of `found` but its homes to what the launch finds, and then lets it pass.
  void launch(const Use& use, Warmth& found);
  /// What the host writes is clean, and the first to be evicted.
  void copy(PhysicalAddress begin, Bytes size, bool written, bool by_host);
  Bytes dirty() const { return dirty_; }

 private:
  struct Range {
    PhysicalAddress begin;
    PhysicalAddress end;
    double weight = 1;  // The room in L2 for each byte.
    bool is_dense = true;
    bool is_whole = true;
    const Extent* user = nullptr;  // The last, which finds its own lines however sparse they are.
    double dirty_share = 0;
    Bytes dirtied;
    std::uint64_t user_blocks = 0;
    bool in_every_partition = false;
    bool is_streamed = false;  // It entered as the oldest.

    Bytes room() const;
  };
  using Ranges = std::list<Range>;  // The oldest first.

  /// Of so many bytes of a range.
  Bytes dirty_in(const Range& range, Bytes part) const;
  Warmth::Data look_up(PhysicalAddress begin, const Extent& extent, std::uint64_t blocks, Bytes& found) const;
  void foresee_evictions(const Use& use, Bytes incoming, Warmth& found);
  void leave(const Use& use, Bytes room);
  Warmth::Code fetch(PhysicalAddress code, Bytes size);
  bool translate(PhysicalAddress begin, Bytes size);
  void insert(Range range, Bytes newer_than = Bytes::never());
  void split_at(PhysicalAddress address);
  void evict(Bytes most);
  bool spare(Ranges::iterator range);
  Ranges::iterator remove(Ranges::iterator range, Bytes room);

  const MachineSpec& spec_;
  Bytes size_;
  Bytes most_dirty_;
  Ranges ranges_;
  std::map<PhysicalAddress, Ranges::iterator> by_address_;
  Bytes held_;
  Bytes written_;  // All that has become dirty so far, which is the clock by which L2 cleans lines.
  Bytes dirty_;
  std::vector<std::pair<unsigned, Range>> pieces_;
  std::unordered_set<std::uint64_t> pages_;
  std::vector<std::pair<PhysicalAddress, Bytes>> in_sms_;  // Functions, the latest first.
};

}  // namespace warpline::models
