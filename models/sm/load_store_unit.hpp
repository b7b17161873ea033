#pragma once

#include <cstdint>
#include <vector>

#include "models/sm/block.hpp"
#include "models/sm/host_hints.hpp"
#include "models/sm/l1_cache.hpp"
#include "sim/engine/fifo.hpp"
#include "sim/engine/pool.hpp"

namespace warpline::models {

/// How the load/store unit reports on a global or local access.
class LoadStoreListener {
 public:
  virtual ~LoadStoreListener() = default;
  /// The instruction needs its source registers no longer.
  virtual void left_queue(const PendingOp& pending, Cycles when) = 0;
  virtual void completed(const PendingOp& pending, Cycles when) = 0;
};

/// The queues from the sub-cores to shared memory and L1, and the data array that those two share.
///
/// A shared-memory access never waits for anything unknown, so it is timed in full as it issues. Global and local ones
/// queue for L1's tags, where they wait when the credits run out.
class LoadStoreUnit {
 public:
  struct Slot {
    Cycles start;
    Cycles done;
  };

  LoadStoreUnit(const MachineSpec& spec, const Policies& policies, SmPort& port, LaunchCounters& launches,
                LoadStoreListener& listener);

  Slot access_shared(const Warp& warp, const Op& op, const traces::Access& access, Cycles now);
  /// An access whose predicate is false in every lane takes a wavefront all the same.
  Slot pass_empty(const Warp& warp, Cycles now) { return queue_shared(warp, Cycles(1), spec_.shared.latency, now); }
  /// Returns when it starts.
  Cycles shuffle(const Warp& warp, const Op& op, Cycles now);
  /// A wgmma reads its operands while it runs, and other accesses get what that leaves of the data array.
  void stream_operands(const Op& op, Cycles start);
  /// When the sub-core's queue to shared memory next has room.
  Cycles shared_room_at(unsigned sub_core) const { return queues_[sub_core].shared_starts.front(); }

  /// Queues a global or local access; the listener hears of it later. `destination` is a cp.async's shared side.
  void access_global(const PendingOp& pending, const traces::Access& access, const traces::Access* destination,
                     Cycles now);
  bool global_queue_full(unsigned sub_core) const { return queues_[sub_core].global >= spec_.load_store.queue; }

  Cycles next_cycle() const { return least(next_, write_buffer_drains_at()); }
  void step(Cycles now);
  void answer(const Answer& answer, Cycles now);

  L1Cache& l1() { return l1_; }
  const L1Cache& l1() const { return l1_; }

 private:
  friend struct SmHints;

  struct SubCoreQueues {
    Resource<Cycles> address_stage;
    Fifo<Cycles> shared_starts;  // Of the last few accesses.
    unsigned global = 0;
  };
  struct GlobalAccess {
    PendingOp pending;
    Cycles done;
    std::uint32_t parts = 1;  // Its unanswered lines, and itself while it is queued.
  };
  struct Queued {
    Cycles time;
    L1Cache::Request request;  // All but the line.
    std::uint16_t lines = 0;
    bool follows_window = false;  // It has no hint of its own, and its launch may have one for its lines.
  };

  // It stays as it is for a store that is only held up on its way, unless that needs the credits which it has.
  Cycles write_buffer_drains_at() const {
    const Cycles due = l1_.write_buffer_drains_at();
    const bool expects_store = due != Cycles::never() && !queued_.empty() &&
                               queued_.front().request.operation == Operation::kWrite && l1_.has_sent_writes();
    return expects_store ? Cycles::never() : due;
  }

  Slot use_data_array(const Warp& warp, Cycles cycles, Cycles latency, Cycles now);
  Slot queue_shared(const Warp& warp, Cycles cycles, Cycles latency, Cycles now);
  void serve_queue(Cycles now);
  bool look_up_lines(Queued& head, Cycles now);
  void prefetch(Warp& warp, L1Cache::Request read, Cycles now);
  void finish_part(L1Cache::Requester id, Cycles done);

  const MachineSpec& spec_;
  LoadStoreListener& listener_;
  SmPort& port_;
  PhysicalAddress local_frames_;
  Cycles cluster_latency_;
  Cycles next_ = Cycles::never();
  Cycles tags_free_;
  bool out_of_credits_ = false;
  Resource<Cycles> data_array_;
  Cycles operands_until_;
  double left_by_operands_ = 1;  // Of the data array's cycles.
  Resource<Cycles> cluster_port_;
  std::vector<SubCoreQueues> queues_;
  Fifo<Queued> queued_;
  Pool<GlobalAccess> accesses_;
  L1Cache l1_;
  LineQueue lines_{l1_};
};

}  // namespace warpline::models
