#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <span>
#include <thread>
#include <vector>

#include "sim/engine/host_cache.hpp"
#include "sim/engine/host_time.hpp"

namespace warpline {

/// Threads that run many short rounds of the same numbered jobs. A job goes to the same thread each round, whose cache
/// still holds its state, unless another runs out of work first. The caller is one of the team and waits only for jobs
/// that have begun, so a worker that the system has put aside costs little.
class WorkerTeam {
 public:
  /// Handing out less work than this costs more than it saves.
  static constexpr HostTime kShortestRound = std::chrono::microseconds(10);

  WorkerTeam(unsigned threads, std::size_t jobs, std::function<void(std::size_t)> run_job);
  WorkerTeam(const WorkerTeam&) = delete;
  WorkerTeam& operator=(const WorkerTeam&) = delete;
  ~WorkerTeam();

  /// Runs each of the jobs once. If any throw, the first of them in `jobs` has its exception passed on.
  void run(std::span<const std::size_t> jobs);

 private:
  struct alignas(kHostLine) Job {
    std::atomic<bool> offered{false};
    std::exception_ptr failure;
  };

  void serve(unsigned thread);
  void take_jobs(unsigned thread);
  void try_job(std::size_t number);

  unsigned threads_;
  std::function<void(std::size_t)> run_job_;
  std::vector<Job> jobs_;
  std::atomic<std::uint32_t> round_{0};
  std::atomic<std::size_t> unfinished_{0};
  std::atomic<bool> stopping_{false};
  std::vector<std::jthread> workers_;
};

}  // namespace warpline
