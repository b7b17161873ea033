#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "models/cache/miss_table.hpp"
#include "models/cache/replacement.hpp"
#include "models/cache/tag_array.hpp"
#include "models/machine/stage_delays.hpp"
#include "models/machine/topology.hpp"
#include "models/memory/dram_channel.hpp"
#include "models/memory/request_queue.hpp"
#include "models/packets/packet.hpp"
#include "sim/engine/resource.hpp"
#include "traces/model/command.hpp"

namespace warpline::models {

/// What lies behind a slice.
class Backing {
 public:
  virtual ~Backing() = default;
  /// Queues a read or write of one of the slice's own lines. A read with a miss comes back as a fill. Returns false
  /// when a queue is now full: the slice then takes no request until it is resumed.
  virtual bool access(LineNumber line, const DramRequest& request) = 0;
};

/// One slice of L2: sectored, write-back, with an atomic unit.
///
/// SMs ask the slice in their own partition. When the line's home is elsewhere, a read miss goes on to the home slice
/// and leaves a copy here; writes and atomics always go on, and the home invalidates other copies. Other
/// modules ask the home slice, through the fabric.
class L2Slice {
 public:
  L2Slice(const MachineSpec& spec, const Policies& policies, const Topology& topology, SliceId id, Backing& backing,
          Outbox<Packet>& outbox, LaunchCounters& counters);

  void receive(const Packet& packet);
  /// DRAM has read sectors for a miss.
  void receive_fill(Time time, MissId miss, SectorMask sectors);
  void open_window(Time end);

  /// When `step` has something to do.
  Time next_time() const { return next_time_; }
  void step();

  /// The backing has room again.
  void resume(Time now);

  /// A copy or memset passes over a line. It takes no time here. What the host writes goes through to DRAM, and is the
  /// first to be evicted.
  /// Returns whether the line was absent.
  bool install(const L2Location& location, WordMask written, bool by_host);
  void drop_copy(LineNumber line, unsigned home_partition);
  void clear();
  /// The sectors that it has yet to write back.
  Bytes dirty();
  /// Takes the room for persisting lines that a program has set aside, and releases those that it has reset.
  void configure(const traces::L2Persistence& persistence);
  /// Leaves it only part of its capacity, for a MIG profile that has less of L2 than of DRAM.
  void limit_to(Bytes size) { tags_.limit_to(static_cast<std::uint64_t>(size / kLineSize)); }

  void describe_waits(std::vector<std::string>& lines) const;

 private:
  friend struct MemoryHints;

  struct Line {
    WordMask written = 0;
    MissId miss = kNoMiss;
    SectorMask valid : 4 = 0;
    std::uint8_t prefetched : 1 = 0;  // And not yet read.
    std::uint8_t evict_first : 1 = 0;
    std::uint8_t persists : 1 = 0;
    std::uint8_t copies = 0;  // The partitions that have read it.

    bool pinned() const { return miss != kNoMiss || persists != 0; }
  };
  using Tags = TagArray<Line>;

  // A line and the copies of its namesakes from other partitions share a set, so the tag holds the home too.
  static constexpr unsigned kHomeBits = 3;
  static LineNumber l2_tag(LineNumber line, unsigned home) { return LineNumber(line.value() << kHomeBits | home); }
  static LineNumber line_of_tag(LineNumber tag) { return LineNumber(tag.value() >> kHomeBits); }

  void plan();
  void serve(const Packet& request, Time now);
  void read_or_update(const Packet& request, Time now);
  bool look_up(const Packet& request, Tags::Way way, Time now);
  void prefetch_after(Packet read, Tags::Way way, bool missed, Time now);
  void write(const Packet& request, Time now);
  void forward(const Packet& request, Time now);
  void stream(const Packet& request, Time now);
  void end_stream(Packet request, Time now);
  void fill(const Packet& packet);
  void fetch(const Packet& request, MissId miss, SectorMask sectors, Time now, bool unawaited = false);
  void answer(const Packet& request, Tags::Way way, Time now);
  Time update(const Packet& request, Time now);
  void mark_written(const Packet& request, Line& line, Time now);
  Tags::Way find_or_allocate(const Packet& request, Time now);
  Tags::Way allocate(Tags::Way set, const Packet& request, Time now);
  Tags::Way place(Tags::Way set, const Packet& request);
  void retain(Tags::Way way, const Packet& request);
  void release_persisting_lines();
  void add_written(Tags::Way way, WordMask words);
  void clean(Tags::Way way);
  Tags::Way line_to_clean(Tags::Way set);
  void write_back(LineNumber line, const Line& state, LaunchSlot launch, Time now);
  void access_dram(LineNumber line, DramRequest&& request);
  Packet& send_across(const Packet& packet, SliceId to, Leg leg, unsigned flits, Time now);
  Time use_link(Time now, unsigned flits, LaunchSlot launch);
  Time occupy(Time now, Time duration, LaunchSlot launch);

  const Topology& topology_;
  Backing& backing_;
  Outbox<Packet>& outbox_;
  LaunchCounters& counters_;
  const L2Spec& spec_;
  SliceId id_;
  ModuleId module_;
  unsigned partition_;
  unsigned index_;
  StageDelays delays_;
  std::vector<Time> way_to_gpc_;
  Time cycle_;
  Time data_queue_;
  Time read_time_;
  Time write_time_;
  Time link_time_;

  Tags tags_;
  std::vector<std::uint8_t> written_lines_;  // Of each set.
  unsigned persisting_ways_;
  MissTable<Packet> misses_;
  // Requests from other slices have a queue and miss entries of their own. Behind an SM's request that waits for the
  // other partition, they could deadlock.
  RequestQueue from_sms_;
  RequestQueue from_slices_;
  RequestQueue fills_;
  unsigned dram_reads_ = 0;
  unsigned far_reads_ = 0;
  unsigned spared_ = 0;  // The written lines that misses have passed over since one was evicted.
  bool backing_full_ = false;
  Time tags_free_;
  Resource<Time> data_;
  Resource<Time> link_;
  Resource<Time> float_sums_;
  std::pair<LineNumber, WordMask> last_atomic_;
  Time now_;
  Time next_time_ = Time::never();
  RequestQueue* next_source_ = nullptr;

  bool ideal_;
  std::unique_ptr<TenantArbiter> arbiter_;
  std::unique_ptr<Prefetcher> prefetcher_;
  Replacement replacement_;
  std::string_view arbiter_name_;
};

}  // namespace warpline::models
