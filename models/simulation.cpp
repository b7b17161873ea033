#include "models/simulation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "models/rehearsal/rehearsal_pool.hpp"
#include "models/runtime/front_end.hpp"
#include "models/system.hpp"
#include "traces/model/timing_notes.hpp"

namespace warpline::models {
namespace {

constexpr unsigned kWindowsPerProgressReport = 16;
// A launch that executes nothing for so long is taken to be stuck.
constexpr Time kStuckAfter = microseconds(10);
// Two looks may lie on either side of another context's time slice, with next to no time of its own between them.
constexpr unsigned kLooksAtAStuckLaunch = 3;

/// A launch that could get stuck, and how many looks have found it at the same count of instructions.
struct Watched {
  std::uint64_t sequence = 0;
  std::int64_t executed = 0;
  unsigned looks = 0;
};

void warn_about_trace(const TenantPlan& plan, const WarningSink& warn) {
  std::set<std::string> warnings;
  for (const traces::Command& command : plan.trace->commands()) {
    if (const auto* skipped = std::get_if<traces::Unsupported>(&command.what))
      warnings.insert("not replayed: " + skipped->what);
  }
  if (const TraceDevices devices(*plan.trace, plan.devices()); devices.named() > devices.taken())
    warn(fmt::format("the trace uses {} GPUs, whose work all runs on the {} simulated", devices.named(),
                     devices.taken()));
  for (const std::string& note : plan.trace->info().notes) {
    if (!traces::is_about_measured_times(note)) warn(note);
  }
  for (const std::string& warning : warnings) warn(warning);
}

bool needs_links(const Workload& workload) {
  return std::ranges::any_of(workload.tenants,
                             [](const TenantPlan& plan) { return TraceDevices(*plan.trace, 1).needs_links(); });
}

void warn_about_idle_keys(const MachineSpec& spec, const Topology& topology, bool has_pages, const WarningSink& warn) {
  if (spec.copy.pinned_bandwidth > spec.interconnect.pcie.payload_bandwidth())
    warn("copy.pinned_bandwidth is more than the link to the host carries; raise pcie.lanes or pcie.lane_bandwidth");
  if (topology.modules_per_device() == 1 && spec.policies.pages != "interleave")
    warn("policies.pages has no effect on a GPU of one module; try mcm-4, or system.span");
  if (!has_pages && spec.policies.remote_cache != "none")
    warn("policies.remote_cache has no effect, since nothing is remote; try mcm-4, or system.span");
}

// An endless tenant counts with one repetition.
void warn_about_length(const RunState& run, const RunOptions& options, const WarningSink& warn) {
  constexpr double kInstructionsPerMinute = 60 * 2.5e6;
  double minutes = 0;
  for (const Tenant& tenant : run.tenants) {
    std::uint64_t instructions = tenant.progress().total_warp_instructions;
    // The driver's kernels do nothing but move lines, which takes five times as long to simulate.
    for (WorkId id = 0; id < tenant.works().size(); ++id) {
      if (tenant.launch(id).is_drivers) instructions += 4 * tenant.launch(id).kernel->totals.warp_instructions;
    }
    minutes += static_cast<double>(instructions) * static_cast<double>(tenant.plan().pace.repeat.value_or(1)) /
               kInstructionsPerMinute;
  }
  if (run.detached || minutes < 2 || !warn) return;
  const std::string length = minutes < 120       ? fmt::format("{:.0f} minutes", minutes)
                             : minutes < 48 * 60 ? fmt::format("{:.0f} hours", minutes / 60)
                                                 : fmt::format("{:.0f} days", minutes / 60 / 24);
  const bool could_sample = !options.sample && !run.workload.reuse_steady_state;
  warn(fmt::format("simulating every launch will take about {} of one core{}", length,
                   minutes > 10 && could_sample ? "; --sample simulates each distinct launch once" : ""));
}

void warn_about_shortcuts(const RunResult& result, const WarningSink& warn) {
  if (const std::int64_t relaxed = result.counters[Counter::kRelaxedWaits]; relaxed > 0) {
    warn(
        fmt::format("{} waits were given up, because this machine cannot hold the waiting and the awaited blocks "
                    "at once; the real kernel would hang on it",
                    relaxed));
  }
}

class Simulation {
 public:
  Simulation(const Machine& machine, const Workload& workload, const RunOptions& options)
      : options_(options),
        run_(machine, workload, options),
        engine_(StageDelays(machine.spec).lookahead, options.shuffle_seed, run_.detached ? 1 : options.threads,
                options.projection),
        system_(machine, run_.topology, needs_links(workload), engine_, !run_.detached),
        rehearsals_(machine, options),
        front_end_(run_, *machine.policies, system_.dispatches(), system_.pages(), rehearsals_) {
    engine_.add(front_end_);
    warn_about_length(run_, options, options.warn);
    for (const Instance& instance : workload.instances) system_.limit_l2(instance);
    warn_about_idle_keys(machine.spec, run_.topology, system_.fabric() != nullptr, options.warn);
  }

  RunResult run() && {
    try {
      front_end_.prepare();
      rehearsals_.hold_progress([this] { return front_end_.progress(); });
      do {
        run_until_still();
      } while (!is_cut_short() && system_.relax_flag_waits(engine_.now()));
    } catch (const Cancelled&) {
      interrupted_ = true;
    }
    if (!is_cut_short()) refuse_to_wait_for(engine_.describe_waits(), engine_.now());
    run_.observer.run_ended(engine_.now());

    if (front_end_.launches().ran_out_of_slots())
      options_.warn(
          fmt::format("some kernels started late, because at most {} can be simulated at once", kLaunchSlots));
    RunResult result{.partial = interrupted_,
                     .fabric = system_.fabric_result(),
                     .dirty_at_end = run_.cold ? Bytes() : system_.dirty_in_l2()};
    std::move(front_end_).report(result);
    warn_about_shortcuts(result, options_.warn);
    return result;
  }

 private:
  // Endless tenants are left in the middle of their work.
  bool is_cut_short() const {
    const auto is_endless = [](const TenantPlan& tenant) { return !tenant.pace.repeat; };
    return interrupted_ || (run_.arrivals.done() && std::ranges::any_of(run_.workload.tenants, is_endless));
  }

  void run_until_still() {
    for (std::uint64_t window = 0; !is_cut_short() && engine_.run_window(); ++window) {
      for (const auto& action : run_.deferred) action(system_);
      for (const FinishedTransfer& ended : system_.end_window(engine_.now())) front_end_.finish_transfer(ended);
      // Only page moves can be left by then, and nobody needs those pages any more.
      if (run_.arrivals.done() && system_.fabric() != nullptr)
        system_.fabric()->drop_unstarted_transfers(engine_.now());
      if (options_.observer != nullptr) sample(*options_.observer);
      run_.deferred.clear();
      refuse_to_wait_for(front_end_.deadlock(), engine_.now());
      if (run_.tenants.size() > 1 && !run_.detached) watch();
      if (window % kWindowsPerProgressReport == 0 && options_.progress)
        interrupted_ = !options_.progress(front_end_.progress());
    }
  }

  void sample(Observer& observer) {
    if (run_.deferred.empty() && engine_.now() < observer.next_sample()) return;
    Observer::Sample sample{engine_.now(), front_end_.launches().log().counters()};
    if (!run_.detached) {
      for (const LaunchTable::Slot slot : front_end_.launches().table().in_use())
        sample.counters += system_.peek(static_cast<LaunchSlot>(slot));
    }
    sample.link_bytes = system_.link_bytes();
    observer.sampled(sample);
  }

  // Beside a neighbour the machine may never come to rest, so stuck launches have to be looked for. Any activity is
  // followed by a look, and that by another only while there is something to see.
  void watch() {
    if (engine_.now() >= next_watch_) {
      next_watch_ = relax_stuck_launches() ? engine_.now() + kStuckAfter : Time::never();
    } else {
      next_watch_ = std::min(next_watch_, engine_.now() + kStuckAfter);
    }
    front_end_.wake_at(next_watch_);
  }

  // Returns whether any launch that could get stuck is still moving.
  bool relax_stuck_launches() {
    bool moving = false;
    for (const LaunchTable::Slot place : front_end_.launches().oversized()) {
      const auto slot = static_cast<LaunchSlot>(place);
      const std::uint64_t sequence = front_end_.launches().table()[slot].sequence;
      const std::int64_t executed = system_.peek(slot)[Counter::kThreadInstructions];
      Watched& seen = watched_[slot];
      if (seen.sequence != sequence || seen.executed != executed) seen = {sequence, executed};
      if (++seen.looks < kLooksAtAStuckLaunch || system_.relax_flag_waits(engine_.now(), slot)) moving = true;
    }
    return moving;
  }

  const RunOptions& options_;
  RunState run_;
  Engine engine_;
  System system_;
  RehearsalPool rehearsals_;
  FrontEnd front_end_;
  bool interrupted_ = false;
  Time next_watch_ = Time::never();
  std::map<LaunchSlot, Watched> watched_;
};

}  // namespace

RunResult run_workload(const Machine& machine, const Workload& workload, const RunOptions& options) {
  std::set<std::string> warned;
  RunOptions once = options;
  once.warn = [&](const std::string& warning) {
    if (options.warn && warned.insert(warning).second) options.warn(warning);
  };
  for (const TenantPlan& tenant : workload.tenants) warn_about_trace(tenant, once.warn);
  if (options.observer != nullptr) options.observer->run_began(machine.spec, workload);
  return Simulation(machine, workload, once).run();
}

void check_workload(const Machine& machine, const Workload& workload, RunOptions options) {
  const WarningSink warn = std::exchange(options.warn, {});
  const RunState run(machine, workload, options);
  for (const Tenant& tenant : run.tenants) plan_collectives(run, tenant);
  warn_about_length(run, options, warn);
}

}  // namespace warpline::models
