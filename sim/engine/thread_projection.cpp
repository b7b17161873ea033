#include "sim/engine/thread_projection.hpp"

#include <algorithm>
#include <vector>

#include "sim/engine/worker_team.hpp"

namespace warpline {

void ThreadProjection::add_window(std::span<const Job> jobs) {
  HostTime work{};
  for (const Job& job : jobs) work += job.took;
  ++windows_;
  in_partitions_ += work;
  if (threads_ == 1 || jobs.size() == 1 || work < WorkerTeam::kShortestRound) {
    parallel_ += work;
    return;
  }
  parallel_ += time_on_team(jobs);
  barriers_ += kBarrier;
}

// A thread that comes free takes the first of its own jobs, or else the last of all.
HostTime ThreadProjection::time_on_team(std::span<const Job> jobs) const {
  std::vector<Job> left(jobs.begin(), jobs.end());
  std::ranges::sort(left, {}, &Job::partition);
  std::vector<HostTime> free_at(std::min<std::size_t>(threads_, left.back().partition + 1));
  std::vector<bool> steals(free_at.size());
  while (!left.empty()) {
    // Among threads that are free at once, those with jobs of their own get there first.
    std::size_t thread = 0;
    for (std::size_t other = 1; other < free_at.size(); ++other) {
      if (free_at[other] < free_at[thread] || (free_at[other] == free_at[thread] && steals[thread])) thread = other;
    }
    const auto is_own = [&](const Job& job) { return job.partition % free_at.size() == thread; };
    const auto job = steals[thread] ? left.end() - 1 : std::ranges::find_if(left, is_own);
    if (job == left.end()) {
      steals[thread] = true;
      continue;
    }
    free_at[thread] += job->took;
    left.erase(job);
  }
  return std::ranges::max(free_at);
}

ThreadProjection::Estimate ThreadProjection::estimate(HostTime whole_run) const {
  const HostTime one_thread = std::max(whole_run - own_cost_, in_partitions_);
  return {one_thread, one_thread - in_partitions_, parallel_, barriers_};
}

}  // namespace warpline
