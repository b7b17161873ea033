#pragma once

#include <memory>
#include <vector>

#include "models/sm/read_merger.hpp"
#include "models/sm/sm.hpp"
#include "sim/engine/network.hpp"
#include "sim/extremes.hpp"

namespace warpline::models {

/// The engine partition of one GPC: its SMs, and the crossbar port that they share.
class Gpc final : public Partition, public Receiver<Dispatch> {
 public:
  Gpc(const MachineSpec& spec, const Topology& topology, const Policies& policies, PartitionId id,
      Network<Packet>& packets, Network<Dispatch>& dispatches, Mmu* mmu = nullptr);

  Time advance(Time end) override;
  void receive(std::span<Dispatch> dispatches) override;
  void describe_waits(std::vector<std::string>& lines) const override;

  bool relax_flag_waits(Time now, std::optional<LaunchSlot> launch);
  void clear_caches();
  void warm_tlb(LineNumber line);
  void warm_code(std::span<const LineNumber> lines);
  Cycles cycle_at(Time now) const { return shared_.clock.cycle_at(now); }
  void limit_clock(Frequency ceiling, Time now) {
    shared_.governor.set_ceiling(ceiling, shared_.clock, cycle_at(now));
    wake_at(now);
  }
  LaunchCounters& counters() { return shared_.counters; }

 private:
  friend struct SmHints;

  void take_answers(Time end);
  void take_answer(const Packet& packet);
  void deliver(const Packet& answer, Time now);
  void advance_sms(Cycles end);
  void send_requests(Time end);
  void send_request(const Packet& packet);
  Cycles next_cycle_of(std::size_t sm) const { return least(sm_next_[sm], shared_.inputs[sm].next_cycle()); }

  GpcShared shared_;
  Outbox<Packet>& outbox_;
  std::vector<std::unique_ptr<Sm>> sms_;
  std::vector<Cycles> sm_next_;  // Of each SM's own work.
  std::vector<std::size_t> due_sms_;
  Mailbox<Packet> mailbox_{*this};
  Inbox<Packet> downlink_;
  SliceId first_slice_;  // Of its module.
  ReadMerger merger_;
  Resource<Time> read_port_;
  Resource<Time> write_port_;
  std::vector<Resource<Time>> sm_read_ports_;
  Time read_time_;
  Time write_time_;
  Time sm_read_time_;
};

}  // namespace warpline::models
