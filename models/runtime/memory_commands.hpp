#pragma once

#include "models/runtime/copy_engines.hpp"
#include "models/runtime/outcomes.hpp"
#include "models/runtime/streams.hpp"
#include "models/runtime/work_distributor.hpp"

namespace warpline::models {

/// What a command passes through L2. Most pass nothing.
std::vector<TouchedRange> ranges_touched(const RunState& run, WorkRef work);

/// Carries out allocations, memsets and the copies that stay within a GPU or go between it and its host.
class MemoryCommands {
 public:
  /// `outcomes` is null unless the run is detached.
  MemoryCommands(RunState& run, Streams& streams, WorkDistributor& distributor, Outcomes* outcomes)
      : run_(run),
        streams_(streams),
        distributor_(distributor),
        outcomes_(outcomes),
        engines_(run.spec, run.workload.instances) {}

  /// Allocating and freeing take effect as soon as the host calls them.
  void issued(WorkRef work);
  /// A command that has nothing to move takes no time.
  void start(WorkRef work, Time now);
  /// Starts what waited for its context's turn.
  void context_switched(Time now);

 private:
  struct Moving {
    WorkRef work;
    Bandwidth load;  ///< On DRAM. None if the copy is too short to count.
  };

  void book(WorkRef work, Time now);
  /// Runs a booked stretch of a copy, and then as many more as make up for what kernels took of DRAM's time.
  void occupy(Moving copy, const Observer::Transfer& transfer);
  void count(WorkRef work, int change, Time now);
  void finish(Moving copy, Time now);
  void end(WorkRef work, Time now);

  RunState& run_;
  Streams& streams_;
  WorkDistributor& distributor_;
  Outcomes* outcomes_;
  CopyEngines engines_;
  std::vector<WorkRef> waiting_for_gpu_;
};

}  // namespace warpline::models
