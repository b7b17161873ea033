#pragma once

#include <cstdint>

#include "models/cache/miss_table.hpp"
#include "models/cache/replacement.hpp"
#include "models/cache/tag_array.hpp"
#include "models/sm/sm_port.hpp"
#include "models/sm/write_buffer.hpp"

namespace warpline::models {

/// An SM's data cache: sectored and write-through. Its credits bound the requests that the SM has in the memory system.
class L1Cache {
 public:
  using Requester = std::uint32_t;

  struct Request {
    LineNumber line;
    WordMask words = 0;
    Requester requester = 0;
    Operation operation = Operation::kRead;
    LaunchSlot launch = 0;
    std::uint8_t passes = 0;
    bool uncached = false;
    Origin origin{};
  };

  enum class Outcome : std::uint8_t { kHit, kAnsweredLater, kNoCredit };

  L1Cache(const MachineSpec& spec, const Policies& policies, SmPort& port, LaunchCounters& launches);

  /// Forgets every line.
  void invalidate();
  /// Leaves the cache what shared memory does not take.
  void resize(Bytes shared_carveout);

  /// After kNoCredit nothing has changed, and the request must be made again once an answer has come.
  Outcome access(const Request& request, Cycles now, Counters& counters) {
    return request.operation == Operation::kRead ? read(request, now, counters) : write(request, now, counters);
  }

  /// Whether the last read made the prefetcher ask for lines.
  bool wants_prefetches() const { return !prefetches_.empty(); }
  /// Sends those that it can, on behalf of `read` with another requester. Returns how many will be answered.
  unsigned send_prefetches(Request read, Cycles now, Counters& counters);

  Cycles write_buffer_drains_at() const { return write_buffer_.drains_at(); }
  void drain_write_buffer(Cycles now);
  bool has_sent_writes() const { return sent_writes_ > 0; }

  /// Takes an answer and calls `serve(requester)` for each request that it completes.
  template <class Serve>
  void answer(const Answer& answer, Serve&& serve) {
    if (answer.operation != Operation::kRead) {
      --sent_writes_;
      writes_.remove(answer.tag);
      Writer writer = writes_[answer.tag];
      backlog_ -= writer.backlog;
      for (; writer.earlier != kNoWriter; writer = merged_writes_[writer.earlier]) {
        merged_writes_.remove(writer.earlier);
        serve(writer.requester);
      }
      serve(writer.requester);
      return;
    }
    --reads_;
    const Tags::Way way = misses_.way(answer.tag);
    const bool complete = misses_.fill(answer.tag, answer.sectors, serve);
    if (way == Tags::kNoWay) return;
    tags_[way].valid |= words_of(answer.sectors);
    if (complete) tags_[way].miss = kNoMiss;
  }

  unsigned outstanding() const { return reads_ + static_cast<unsigned>(writes_.size()); }

 private:
  friend struct SmHints;

  struct Line {
    WordMask valid = 0;  // By word, so that what a store wrote can be read back at once.
    MissId miss = kNoMiss;
    bool prefetched = false;  // And not yet read.

    bool pinned() const { return miss != kNoMiss; }
  };
  using Tags = TagArray<Line>;

  static constexpr std::uint32_t kNoWriter = ~std::uint32_t{0};
  struct Writer {
    Requester requester = 0;
    std::uint32_t earlier = kNoWriter;  // The store that it merged with.
    Bytes backlog;                      // What it has added to that.
  };

  // Invalidation only changes the generation, which is part of every tag.
  static constexpr unsigned kGenerationShift = 48;
  LineNumber tag_of(LineNumber line) const {
    return LineNumber(line.value() | std::uint64_t{generation_} << kGenerationShift);
  }

  Outcome read(const Request& request, Cycles now, Counters& counters);
  Outcome write(const Request& request, Cycles now, Counters& counters);
  void send_write(const WriteBuffer::Entry& write, Cycles now);
  Tags::Way allocate(Tags::Way set, const Request& request);
  inline void fetch(const Request& request, MissId miss, SectorMask sectors, Cycles now, Counters& counters);
  void tell_prefetcher(const Request& request, Tags::Way way, bool missed, Counters& counters);
  MemoryRequest for_policies(const Request& request) const;

  const L1Spec& spec_;
  SmPort& port_;
  Tags tags_;
  std::uint16_t generation_ = 0;
  Bytes carveout_{-1};
  unsigned read_credits_ = 0;
  unsigned reads_ = 0;
  MissTable<Requester> misses_;
  Pool<Writer> writes_;
  Pool<Writer> merged_writes_;
  unsigned sent_writes_ = 0;
  Bytes backlog_;
  Bytes largest_backlog_;
  WriteBuffer write_buffer_;
  bool ideal_;
  std::unique_ptr<Prefetcher> prefetcher_;
  std::vector<Prefetch> prefetches_;
  Replacement replacement_;
  LaunchCounters& launches_;
  unsigned page_bits_;
};

}  // namespace warpline::models
