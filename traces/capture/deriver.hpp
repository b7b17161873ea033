#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "traces/capture/kernel_cache.hpp"
#include "traces/capture/options.hpp"
#include "traces/wlt/trace_writer.hpp"

namespace warpline::capture {

/// A launch's body, as it was written to the trace.
struct Body {
  traces::KernelId kernel = 0;
  std::vector<VirtualAddress> buffers;
  std::vector<Region> allocations;  ///< Those that the buffers are in.
  bool depends_on_data = false;
};

/// Runs launches through the executor and into a trace, each distinct one once. Several threads may use it.
class Deriver {
 public:
  Deriver(traces::TraceWriter& writer, const Options& options, const Console& console);

  /// Throws LaunchError when the launch could not be derived, and leaves the trace as it was.
  Body derive(KernelInputs inputs, MemorySource& memory);

  bool is_interrupted() const { return console_.interrupted; }
  Progress progress();

 private:
  /// A launch that was derived, in this capture or an earlier one.
  struct Known {
    KernelCache::Entry entry;
    std::optional<traces::KernelId> kernel;  ///< Once it is in the trace.
    bool is_long = false;
    std::set<ContentHash> confirmed{0};  ///< The placements that were seen to give its trace, its own first.
  };
  /// The launches of one code in one shape.
  struct Family {
    std::timed_mutex turn;
    bool is_loaded = false;
    std::vector<std::uint32_t> tables;         ///< The offsets of the parameters that pointed to pointers in the first.
    std::deque<std::shared_ptr<Known>> known;  ///< The last to be used first.
  };
  struct Job;

  Family& family_of(ContentHash key);
  void load(Family& family, ContentHash key, sass::LaunchInputs& launch, MemorySource& memory);
  const sass::Program& program_for(const KernelInputs& inputs);
  std::optional<Body> reuse(Known& known, Job& job);
  bool is_confirmed(Known& known, const ReuseConditions::Match& match, Job& job);
  bool has_same_sample(const Known& known, const ReuseConditions::Match& match, Job& job);
  /// A long kernel that took the same paths on two sets of data is taken to do so on a third, if its sample does.
  /// One whose blocks cannot run alone has no sample, and must have taken them on three.
  std::optional<Body> presume(const Family& family, Job& job);
  Body execute(Job& job, Family& family);
  traces::KernelId add_to_trace(Known& known, const traces::TraceReader& kernel);
  void show_progress(const Job& job, double fraction);

  traces::TraceWriter& writer_;
  const Options& options_;
  const Console& console_;
  KernelCache cache_;
  std::mutex mutex_;  ///< Guards the writer and all below.
  std::map<ContentHash, std::shared_ptr<const sass::Program>> programs_;
  std::map<ContentHash, Family> families_;
  Progress progress_;
  const Job* shown_ = nullptr;
};

}  // namespace warpline::capture
