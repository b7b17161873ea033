#include <deque>

#include "traces/sass/execute/interpreter.hpp"
#include "traces/sass/execute/schedule.hpp"

namespace warpline::sass {
namespace {

/// Resident clusters take turns, oldest first, and one that ends makes room for the next.
class InterleavedRun {
 public:
  InterleavedRun(const Launch& launch, const Slice& slice, std::uint64_t first, const ClusterSink& sink)
      : launch_(launch),
        slice_(slice),
        sink_(sink),
        interpreter_(launch, slice, Sharing::kInterleaved),
        attempt_{.emitted = first} {}

  Attempt run() {
    const std::uint64_t capacity = launch_.resident_clusters();
    Discovery discovery;
    for (admit(capacity); !resident_.empty(); admit(capacity)) {
      attempt_.cancelled = launch_.options.cancelled && launch_.options.cancelled();
      if (attempt_.cancelled || discovery.is_over(interpreter_.findings(), interpreter_.executed())) break;
      bool moved = false;
      for (Cluster* cluster : resident_) moved |= interpreter_.run(*cluster);
      if (!moved) interpreter_.relax(resident_);
      retire_finished();
    }
    if (!interpreter_.findings().spoiled()) attempt_.findings.guesses = interpreter_.findings().guesses;
    attempt_.findings.demands = interpreter_.findings().demands;
    return std::move(attempt_);
  }

 private:
  void admit(std::uint64_t capacity) {
    while (resident_.size() < capacity && next_ < launch_.cluster_count()) {
      if (idle_.empty()) idle_.push_back(&storage_.emplace_back(launch_, slice_));
      resident_.push_back(idle_.back());
      idle_.pop_back();
      resident_.back()->start(launch_, next_++);
    }
  }

  void retire_finished() {
    const bool sound = !interpreter_.findings().spoiled();
    std::erase_if(resident_, [&](Cluster* cluster) {
      if (!cluster->finished()) return false;
      if (sound && cluster->number >= attempt_.emitted) finished_[cluster->number] = cluster->take_traces();
      idle_.push_back(cluster);
      return true;
    });
    for (; !finished_.empty() && finished_.begin()->first == attempt_.emitted; ++attempt_.emitted) {
      sink_(finished_.begin()->second);
      finished_.erase(finished_.begin());
    }
  }

  const Launch& launch_;
  const Slice& slice_;
  const ClusterSink& sink_;
  Interpreter interpreter_;
  Attempt attempt_;
  std::uint64_t next_ = 0;
  std::deque<Cluster> storage_;
  std::vector<Cluster*> resident_;
  std::vector<Cluster*> idle_;
  std::map<std::uint64_t, std::vector<traces::BlockTrace>> finished_;
};

}  // namespace

Attempt run_interleaved(const Launch& launch, const Slice& slice, std::uint64_t first, const ClusterSink& sink) {
  return InterleavedRun(launch, slice, first, sink).run();
}

}  // namespace warpline::sass
