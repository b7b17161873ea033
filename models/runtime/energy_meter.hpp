#pragma once

#include <vector>

#include "models/results/observer.hpp"
#include "models/results/results.hpp"
#include "models/runtime/power_governor.hpp"
#include "models/runtime/workload.hpp"

namespace warpline::models {

/// Charges the energy of all work to its tenant and to the governor of its device, which all tenants there share.
class EnergyMeter {
 public:
  /// Where some work runs, and for whom.
  struct Account {
    TenantId tenant = 0;
    unsigned device = 0;
  };

  EnergyMeter(const MachineSpec& spec, const Workload& workload, Observer& observer);

  Frequency ceiling(unsigned device) const { return governors_[device].ceiling(); }
  /// That any governor has ever set.
  Frequency lowest_ceiling() const { return lowest_ceiling_; }
  bool has_throttled() const { return lowest_ceiling_ < spec_.sm.clock; }

  /// Work begins. The governors rest while there is none, so that a machine on which nothing can move comes to rest.
  void wake(Time now);
  /// Both take energies at the full voltage. A launch that is under way gives what it has done in all so far.
  void charge(Account account, const Energy& work);
  void charge_launch(std::size_t slot, Account account, const Energy& so_far);
  /// Returns the joules that the launch has used, and frees its slot.
  double close_launch(std::size_t slot, Account account, const Energy& whole);

  /// When the governors' interval ends.
  Time next_time() const { return next_; }
  /// Begins the next interval, and returns when the one that has ended began. Once the running launches are charged,
  /// `govern` must follow.
  Time end_interval();
  void govern(Time since, Time now);

  /// For how long the clocks will stay as they are, if the load does.
  Time steady_for(Time now) const;
  void load_changed(Time now);
  void repetition_ended(TenantId tenant);
  /// So many repetitions are copied instead of simulated.
  void repeat_last(TenantId tenant, std::uint64_t times);

  /// Fills in the energies of a result that has its time, its tenants and its links. Those links carried only
  /// the repetitions that were simulated, in `simulated` of the GPU time.
  void report(RunResult& result, Time simulated, Time now) const;

 private:
  struct Launch {
    Energy charged;
    double joules = 0;
  };
  struct Tenant {
    Energy used;
    Energy when_last_ended;
    Energy last_repetition;
  };

  const MachineSpec& spec_;
  const Workload& workload_;
  Observer& observer_;
  std::vector<PowerGovernor> governors_;
  std::vector<Launch> launches_;  // By slot.
  std::vector<Tenant> tenants_;
  Frequency lowest_ceiling_;
  unsigned quiet_intervals_ = 0;  // That have ended since the last work.
  Time since_;
  Time next_ = Time::never();
};

}  // namespace warpline::models
