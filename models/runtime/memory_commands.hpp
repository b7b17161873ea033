#pragma once

#include "models/runtime/copy_engines.hpp"
#include "models/runtime/outcomes.hpp"
#include "models/runtime/streams.hpp"
#include "models/runtime/work_distributor.hpp"

namespace warpline::models {

/// What a command passes through L2. Most pass nothing.
std::vector<TouchedRange> ranges_touched(const RunState& run, WorkRef work);

/// Carries out allocations, the copies between a GPU and its host, and the copies and memsets within a GPU that are
/// none of the DriverKernels.
class MemoryCommands {
 public:
  /// `outcomes` is null unless the run is detached.
  MemoryCommands(RunState& run, Streams& streams, WorkDistributor& distributor, Outcomes* outcomes);

  /// Allocating and freeing take effect as soon as the host calls them.
  void issued(WorkRef work);
  /// A command that has nothing to move takes no time.
  void start(WorkRef work, Time now);
  /// Starts what waited for its context's turn.
  void context_switched(Time now);

 private:
  void book(WorkRef work, Time now);
  void count(WorkRef work, int change, Time now);
  void finish(WorkRef work, Time now);
  void end(WorkRef work, Time now);

  RunState& run_;
  Streams& streams_;
  WorkDistributor& distributor_;
  Outcomes* outcomes_;
  CopyEngines engines_;
  Time shortest_contender_;  // A shorter copy is mostly its latency, and too short for the windows of the engine.
  std::vector<WorkRef> waiting_for_gpu_;
};

}  // namespace warpline::models
