#pragma once

#include <atomic>
#include <functional>
#include <vector>

#include "models/collectives/transfers.hpp"
#include "models/machine/machine_spec.hpp"

namespace warpline::models {

/// Transfers on a machine that runs nothing else. Each module's memory is one queue with DRAM's bandwidth and latency.
class TransferBench final : private TransferMemory {
 public:
  /// `spec` must outlive the bench.
  explicit TransferBench(const MachineSpec& spec);

  Transfers& transfers() { return transfers_; }
  const LinkNetwork& network() const { return network_; }
  Time now() const { return now_; }

  /// Runs until all that was started has finished. Throws SimulationError if something never does. Once `stop` is set,
  /// it returns with what has finished by then.
  std::vector<FinishedTransfer> run(const std::atomic<bool>* stop = nullptr);

  /// Sees every access to a GPU's memory.
  std::function<void(const TransferAccess&)> observer;

 private:
  struct Answer {
    Time time;
    std::uint32_t token = 0;
  };

  struct Memory {
    Resource<Time> bus;
    Fifo<Answer> answers;
  };

  void access(Time now, const TransferAccess& access) override;

  const MachineSpec& spec_;
  LinkNetwork network_;
  Transfers transfers_;
  std::vector<Memory> memories_;
  Earliest answers_due_;
  Time now_;
};

}  // namespace warpline::models
