#include "sim/engine/window_runner.hpp"

#include <algorithm>
#include <vector>

namespace warpline {

WindowRunner::WindowRunner(unsigned threads, std::size_t partitions, std::function<void(std::size_t)> advance,
                           ThreadProjection* projection)
    : threads_(static_cast<unsigned>(std::min<std::size_t>(threads, partitions))),
      partitions_(partitions),
      advance_(std::move(advance)),
      projection_(projection) {}

void WindowRunner::run(std::span<const std::size_t> due) {
  if (projection_ != nullptr) return run_and_time(due);
  if (threads_ == 1 || due.size() == 1) {
    for (const std::size_t partition : due) advance_(partition);
    return;
  }
  const auto began = std::chrono::steady_clock::now();
  if (windows_are_long_) {
    if (!team_) team_ = std::make_unique<WorkerTeam>(threads_, partitions_, advance_);
    team_->run(due);
  } else {
    for (const std::size_t partition : due) advance_(partition);
  }
  windows_are_long_ = std::chrono::steady_clock::now() - began >= WorkerTeam::kShortestRound;
}

void WindowRunner::run_and_time(std::span<const std::size_t> due) {
  std::vector<ThreadProjection::Job> jobs;
  jobs.reserve(due.size());
  HostTime began = thread_cpu_time();
  for (const std::size_t partition : due) {
    advance_(partition);
    const HostTime ended = thread_cpu_time();
    jobs.push_back({partition, ended - began});
    began = ended;
  }
  projection_->add_window(jobs);
  projection_->add_own_cost(thread_cpu_time() - began);
}

}  // namespace warpline
