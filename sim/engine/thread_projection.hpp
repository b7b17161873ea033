#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "sim/engine/host_time.hpp"

namespace warpline {

/// Works out how long a run on one thread would take on more, from the time of each partition in each window. It deals
/// them out as WorkerTeam does, and takes each to be as fast on any core.
class ThreadProjection {
 public:
  /// What starting and ending a shared window is taken to cost.
  static constexpr HostTime kBarrier = std::chrono::microseconds(5);

  struct Job {
    std::size_t partition;
    HostTime took;
  };

  struct Estimate {
    HostTime one_thread;
    HostTime serial;    ///< Outside the partitions: starting up, passing messages on, and the chores between windows.
    HostTime parallel;  ///< The time of the thread that ends last, summed over the windows.
    HostTime barriers;

    HostTime total() const { return serial + parallel + barriers; }
    double speedup() const { return std::chrono::duration<double>(one_thread) / total(); }
  };

  explicit ThreadProjection(unsigned threads) : threads_(threads) {}

  void add_window(std::span<const Job> jobs);
  /// Time that went into projecting, which a plain run would not spend.
  void add_own_cost(HostTime cost) { own_cost_ += cost; }

  unsigned threads() const { return threads_; }
  std::uint64_t windows() const { return windows_; }
  /// `whole_run` is the time that the run took, with all that lies outside its windows.
  Estimate estimate(HostTime whole_run) const;

 private:
  HostTime time_on_team(std::span<const Job> jobs) const;

  unsigned threads_;
  std::uint64_t windows_ = 0;
  HostTime in_partitions_{};
  HostTime parallel_{};
  HostTime barriers_{};
  HostTime own_cost_{};
};

}  // namespace warpline
