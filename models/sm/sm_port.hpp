#pragma once

#include "models/machine/topology.hpp"
#include "models/numa/mmu.hpp"
#include "models/packets/packet.hpp"
#include "models/sm/tlb.hpp"
#include "sim/engine/inbox.hpp"
#include "sim/engine/resource.hpp"
#include "sim/variable_clock.hpp"

namespace warpline::models {

/// An SM's way into the crossbar: one request a cycle, with data at the port's width.
class SmPort final : public RequestRouter {
 public:
  /// Without an MMU, every line is in the SM's own module.
  SmPort(const MachineSpec& spec, const Topology& topology, SmId sm, const VariableClock& clock, Tlb& tlb, Mmu* mmu,
         Inbox<Packet>& uplink)
      : topology_(topology),
        map_(topology.address_map()),
        clock_(clock),
        tlb_(tlb),
        mmu_(mmu),
        uplink_(uplink),
        sm_(sm),
        module_(topology.module_of_sm(sm)),
        queue_(spec.crossbar.sm_queue) {
    route_by(map_);
    const Bytes width = spec.ideal.crossbar ? kLineSize * 2 : spec.crossbar.sm_write_bytes_per_cycle;
    for (unsigned sectors = 0; sectors < cycles_.size(); ++sectors) {
      cycles_[sectors] = Cycles(std::max<std::int64_t>(1, (kSectorSize * sectors + width - Bytes(1)) / width));
    }
  }

  /// Follows a launch's map from now on. Launches that share an SM share their map too.
  void route_by(const AddressMap& map) {
    map_ = map;
    first_slice_ =
        topology_.slice(module_, map.entry_partition(topology_.l2_partition_of_gpc(topology_.gpc_of(sm_))), 0);
  }

  /// The first cycle in which its queue has room.
  Cycles room_at() const { return wire_.free_at() - queue_; }
  /// When all that is queued has left.
  Cycles empty_at() const { return wire_.free_at(); }
  SmId sm() const { return sm_; }

  /// Sends a request whose operation, data and tag are filled in. Returns whether it is on its way to the SM's own
  /// module.
  [[gnu::always_inline]] bool send(LineNumber physical, const Packet& request, Cycles now, Counters& counters) {
    Time time = clock_.time_of(wire_.reserve(now, cycles_[request.request_flits()]));
    if (request.client != Client::kFetch) time = tlb_.translate(physical, time, counters);
    ++counters[Counter::kCrossbarRequests];
    counters[Counter::kCrossbarWriteBytes] += size_of(request.request_data()).count();
    const auto fill_in = [&](Packet& packet) {
      packet.words = request.words;
      packet.requester = sm_;
      packet.tag = request.tag;
      packet.launch = request.launch;
      packet.sectors = request.sectors;
      packet.passes = request.passes;
      packet.operation = request.operation;
      packet.client = request.client;
      packet.origin = request.origin;
    };
    // The driver keeps code, constants and local memory in every module.
    if (mmu_ == nullptr || is_drivers(physical)) {
      Packet& sent = uplink_.add_at(time);
      fill_in(sent);
      address({module_, physical}, sent);
      return true;
    }
    Packet paged{.time = time};
    fill_in(paged);
    return send_home(physical, paged) == module_;
  }

  void route(LineNumber physical, Packet request) override { send_home(physical, request); }

 private:
  /// Addresses a request to its page's home, or leaves it with the MMU until the page table has seen it.
  std::optional<ModuleId> send_home(LineNumber physical, Packet request) {
    const std::optional<Home> home = mmu_->translate(physical, request);
    if (!home) {
      mmu_->held.push_back({this, physical, request});
      return std::nullopt;
    }
    address(*home, request);
    uplink_.add(request);
    return home->module;
  }

  void address(Home home, Packet& request) const {
    if (home.module == kHostMemory) {
      request.line = home.line;
      request.to = kHostMemory;
      return;
    }
    const L2Location location = map_.locate(home.line);
    request.line = location.line;
    request.home_partition = location.home_partition;
    request.to = home.module == module_ ? static_cast<SliceId>(first_slice_ + location.index)
                                        : topology_.home_slice(home.module, location);
  }

  const Topology& topology_;
  AddressMap map_;
  const VariableClock& clock_;
  Tlb& tlb_;
  Mmu* mmu_;
  Inbox<Packet>& uplink_;
  SmId sm_;
  ModuleId module_;
  Cycles queue_;
  SliceId first_slice_ = 0;
  std::array<Cycles, 6> cycles_;  // By the request's flits.
  Resource<Cycles> wire_;
};

}  // namespace warpline::models
