#pragma once

#include <chrono>
#include <ctime>

namespace warpline {

/// A span of the host's time, as opposed to simulated Time.
using HostTime = std::chrono::nanoseconds;

/// How long the calling thread has had a core. Other programs on the host do not add to it.
inline HostTime thread_cpu_time() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return std::chrono::seconds(now.tv_sec) + HostTime(now.tv_nsec);
}

}  // namespace warpline
