#include "models/runtime/energy_meter.hpp"

#include <algorithm>
#include <utility>

namespace warpline::models {

EnergyMeter::EnergyMeter(const MachineSpec& spec, const Workload& workload, Observer& observer)
    : spec_(spec),
      workload_(workload),
      observer_(observer),
      governors_(workload.devices(), PowerGovernor(spec)),
      tenants_(workload.tenants.size()),
      lowest_ceiling_(spec.sm.clock) {}

void EnergyMeter::wake(Time now) {
  quiet_intervals_ = 0;
  if (next_ != Time::never()) return;
  since_ = now;
  next_ = now + spec_.power.interval;
}

void EnergyMeter::charge(Account account, const Energy& work) {
  if (work.total() != 0) quiet_intervals_ = 0;
  tenants_[account.tenant].used += governors_[account.device].charge(work);
}

void EnergyMeter::charge_launch(std::size_t slot, Account account, const Energy& so_far) {
  launches_.resize(std::max(launches_.size(), slot + 1));
  Launch& launch = launches_[slot];
  const double before = tenants_[account.tenant].used.total();
  charge(account, so_far - std::exchange(launch.charged, so_far));
  launch.joules += tenants_[account.tenant].used.total() - before;
}

double EnergyMeter::close_launch(std::size_t slot, Account account, const Energy& whole) {
  charge_launch(slot, account, whole);
  return std::exchange(launches_[slot], {}).joules;
}

Time EnergyMeter::end_interval() {
  const Time now = next_;
  // Running launches are charged only after this, so one interval without work may be the start of a launch.
  next_ = quiet_intervals_++ < 2 ? now + spec_.power.interval : Time::never();
  return std::exchange(since_, now);
}

void EnergyMeter::govern(Time since, Time now) {
  for (unsigned device = 0; device < governors_.size(); ++device) {
    PowerGovernor& governor = governors_[device];
    observer_.power_measured({device, since, now, governor.watts(since, now), governor.ceiling()});
    governor.govern(since, now);
    lowest_ceiling_ = std::min(lowest_ceiling_, governor.ceiling());
  }
}

Time EnergyMeter::steady_for(Time now) const {
  const auto is_settled = [&](const PowerGovernor& governor) { return governor.is_settled(now); };
  return std::ranges::all_of(governors_, is_settled) ? Time::never() : next_ - now;
}

void EnergyMeter::load_changed(Time now) {
  for (PowerGovernor& governor : governors_) governor.load_changed(now);
}

void EnergyMeter::repetition_ended(TenantId tenant) {
  Tenant& own = tenants_[tenant];
  own.last_repetition = own.used - std::exchange(own.when_last_ended, own.used);
}

void EnergyMeter::repeat_last(TenantId tenant, std::uint64_t times) {
  Tenant& own = tenants_[tenant];
  const Energy copies = own.last_repetition * static_cast<double>(times);
  own.used += copies;
  own.when_last_ended += copies;
}

void EnergyMeter::report(RunResult& result, Time simulated, Time now) const {
  for (unsigned device = 0; device < governors_.size() && now > since_; ++device)
    observer_.power_measured({device, since_, now, governors_[device].watts(since_, now), ceiling(device)});
  // A profile's kernels have no counters.
  if (result.sources.profiled > Time()) return;
  // The figures of the fabric are those of all replicas already.
  const Bytes moved = result.fabric.transfer_dram_bytes;
  Energy energy = energy_of_moving(moved / 2, moved / 2, spec_);
  energy[Consumer::kLinks] = result.fabric.joules;
  if (simulated > Time()) energy = energy * (to_seconds(result.busy.gpu) / to_seconds(simulated));
  energy += energy_of_write_back(result.dirty_at_end, spec_);
  for (std::size_t id = 0; id < tenants_.size(); ++id) {
    energy += tenants_[id].used * workload_.replicas;
    result.tenants[id].joules = tenants_[id].used.total() * workload_.replicas;
  }
  const unsigned gpus = workload_.devices() * spec_.span * workload_.replicas;
  energy[Consumer::kIdle] = static_cast<double>(spec_.power.idle.count()) * gpus * to_seconds(result.time);
  result.power = {energy, gpus, lowest_ceiling_, std::ranges::none_of(governors_, &PowerGovernor::has_failed)};
}

}  // namespace warpline::models
