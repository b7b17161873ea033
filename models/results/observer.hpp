#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "models/results/counters.hpp"
#include "models/results/repetition.hpp"
#include "traces/model/kernel.hpp"

namespace warpline::models {

class LaunchProfile;
struct MachineSpec;
struct Workload;

/// Hears what happens in a run while it happens, and cannot change it. No two calls overlap, and their order is the
/// same for any number of threads.
///
/// Times are on the simulation's own clock, which leaves out the repetitions that were reused instead of simulated.
class Observer {
 public:
  /// A command in the current repetition of a tenant's trace.
  struct Command {
    std::uint32_t tenant = 0;
    std::uint32_t index = 0;

    auto operator<=>(const Command&) const = default;
  };
  struct Transfer {
    unsigned instance = 0;
    unsigned engine = 0;  ///< Within the instance.
    Time start;
    Time end;
  };
  /// Sums from the start of the run. Counts of warp instructions, warp cycles and active cycles are right only while no
  /// kernel runs.
  struct Sample {
    Time time;
    Counters counters;
    /// On the wire of each link of the machine's LinkGraph. Empty in a run that needs no links.
    std::vector<Bytes> link_bytes;
  };

  /// A device's mean power over some time, and the highest clock that its governor allowed then.
  struct PowerReading {
    unsigned device = 0;
    Time start;
    Time end;
    double watts = 0;
    Frequency ceiling;
  };

  virtual ~Observer() = default;

  /// Both last until `run_ended`, which a run that throws does not reach.
  virtual void run_began(const MachineSpec& /*spec*/, const Workload& /*workload*/) {}
  /// Launches may be unfinished, when the run was interrupted or has endless tenants.
  virtual void run_ended(Time /*now*/) {}

  /// With `waits`, the host does nothing more until `host_resumed`.
  virtual void host_called(Command /*command*/, bool /*waits*/, Time /*now*/) {}
  virtual void host_resumed(Command /*command*/, Time /*now*/) {}
  /// A copy or memset has been given its engine and its time, which may lie ahead.
  virtual void transfer_booked(Command /*command*/, const Transfer& /*transfer*/) {}
  /// A rank's kernel for a collective, or for a group of them, starts. It may then wait for SMs and for other ranks.
  virtual void collective_called(Command /*command*/, Time /*now*/) {}
  /// A copy between GPUs, or one rank's part in a collective, which begins when all ranks have their SMs.
  virtual void exchange_started(Command /*command*/, Time /*now*/) {}
  virtual void exchange_ended(Command /*command*/, Time /*now*/) {}

  /// The command may also be a copy or memset for which the driver launches a kernel.
  virtual void launch_started(Command /*command*/, const std::shared_ptr<const traces::Kernel>& /*kernel*/,
                              Time /*now*/) {}
  /// Whether `profile_for` will give anything.
  virtual bool wants_profiles() const { return false; }
  /// Where the SMs shall count each instruction of a started launch, if anywhere. They write to it until
  /// `launch_ended`, or else until the run ends.
  virtual LaunchProfile* profile_for(Command /*command*/) { return nullptr; }
  virtual void block_placed(Command /*command*/, unsigned /*sm*/, Time /*now*/) {}
  virtual void block_exited(Command /*command*/, unsigned /*sm*/, Time /*now*/) {}
  virtual void launch_ended(Command /*command*/, Time /*now*/) {}

  /// Time-slicing gives the GPU to a tenant, or takes it away.
  virtual void switched(std::uint32_t /*tenant*/, bool /*in*/, Time /*now*/) {}
  /// With `skipped`, that much time of reused repetitions follows in the results.
  virtual void repetition_ended(std::uint32_t /*tenant*/, const Repetition& /*repetition*/, Time /*skipped*/,
                                Time /*now*/) {}

  /// A sample is taken after the first window that reaches this time, and after each in which a simulated kernel starts
  /// or ends.
  virtual Time next_sample() const { return Time::never(); }
  virtual void sampled(const Sample& /*sample*/) {}
  /// After each of the governors' intervals. The last may come after `run_ended`.
  virtual void power_measured(const PowerReading& /*reading*/) {}
};

}  // namespace warpline::models
