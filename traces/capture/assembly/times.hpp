#pragma once

#include <cstdint>
#include <vector>

#include "traces/capture/assembly/recording.hpp"

namespace warpline::capture {

/// What the recorder measured in one process of an undisturbed run.
struct ProcessTimes {
  std::uint32_t process = 0;
  std::vector<KernelRun> kernels;
  std::vector<Stall> stalls;  ///< With the numbers that their threads have in the trace.
};

/// Gives each command of an undisturbed run its host gap, and each launch its interval, counted from the first command.
/// All threads and processes share one time line, but on stand-in GPUs each thread has its own.
void resolve_times(Recording& timed, std::vector<ProcessTimes> processes);

/// Gives each command of `timed` its gap in `paced` where that is shorter. Each run has delays of its own: timing the
/// kernels slows every launch, and without it a wait for room in the GPU's queue goes unseen.
void take_shorter_gaps(Recording& timed, const Recording& paced);

/// CUPTI makes every call slower. The host cannot have needed longer than the NVTX ranges lasted in a run without it,
/// so its gaps shrink evenly to that.
void shorten_gaps_to(Recording& timed, const Recording& bare);

/// Gives the commands of `recording` their gaps in `timed`, and returns those that it lacks.
std::vector<const Entry*> take_gaps(Recording& recording, const Recording& timed);

/// Finds the commands of `recording` in an undisturbed run, and notes the launches that only one of the two has. With
/// `take_host_gaps` the commands take the gaps of that run.
traces::MeasuredRun pair_times(Recording& recording, const Recording& timed, bool take_host_gaps);

}  // namespace warpline::capture
