#pragma once

#include <functional>
#include <memory>
#include <span>

#include "sim/engine/thread_projection.hpp"
#include "sim/engine/worker_team.hpp"

namespace warpline {

/// Runs the partitions of each window: on the caller's thread, or on a team for as long as that pays.
class WindowRunner {
 public:
  /// With a projection, it stays on one thread and tells the projection how long each partition took.
  WindowRunner(unsigned threads, std::size_t partitions, std::function<void(std::size_t)> advance,
               ThreadProjection* projection);

  void run(std::span<const std::size_t> due);

 private:
  void run_and_time(std::span<const std::size_t> due);

  unsigned threads_;
  std::size_t partitions_;
  std::function<void(std::size_t)> advance_;
  ThreadProjection* projection_;
  bool windows_are_long_ = true;
  std::unique_ptr<WorkerTeam> team_;
};

}  // namespace warpline
