#include "tools/advice/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>
#include <limits>
#include <mutex>

#include "tools/common/table.hpp"

namespace warpline::advice {
namespace {

/// Calls `work` with each index below `count`, starting them in order.
void on_threads(unsigned jobs, std::size_t count, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> threads;
  while (threads.size() < std::min<std::size_t>(jobs, count)) {
    threads.push_back(std::async(std::launch::async, [&] {
      for (std::size_t index = next++; index < count; index = next++) work(index);
    }));
  }
  for (std::future<void>& thread : threads) thread.get();
}

std::string shares_text(const Layout& layout) {
  std::vector<std::string> shares;
  for (const Share& share : layout.shares) shares.push_back(share.text());
  return fmt::format("{}", fmt::join(shares, " + "));
}

/// Only such a miss rules other layouts out, since a latency also moves a little with where and when a tenant runs.
bool misses_clearly(const models::TenantSpec& tenant, std::optional<Time> latency) {
  return has_target(tenant) && latency && *latency > tenant.latency_target + tenant.latency_target / 10;
}

/// The pruning rests on two assumptions: a tenant gets no faster on a smaller share, nor beside larger neighbours.
class Search {
 public:
  Search(const models::Scenario& scenario, const models::TraceSource& traces, models::RunOptions options,
         const Space& space, const Monitor& monitor)
      : scenario_(scenario),
        traces_(traces),
        options_(std::move(options)),
        prunes_(!space.exhaustive),
        ranks_by_energy_(space.ranks_by_energy),
        seeks_least_(prunes_ && !ranks_by_energy_ && all_have_targets(scenario)),
        monitor_(monitor) {
    options_.progress = [this](const models::Progress&) { return go_on(); };
    if (options_.warn) {
      options_.warn = [this, warn = options_.warn](const std::string& warning) {
        const std::scoped_lock lock(mutex_);
        warn(warning);
      };
    }
    for (Layout& layout : list_layouts(scenario, space)) advice_.trials.push_back(checked(std::move(layout)));
    if (advice_.count(Verdict::kPending) == 0)
      throw InputError("no layout can hold the tenants; " + advice_.trials.back().reason);
    // The list has the largest shares first, whose misses rule out most.
    if (seeks_least_) std::ranges::reverse(advice_.trials);
  }

  Advice run(unsigned jobs) {
    const std::size_t tenants = scenario_.tenants.size();
    if (prunes_) {
      on_threads(jobs, tenants * 2, [&](std::size_t index) {
        screen(index / 2, index % 2 == 0 ? models::Sharing::kMps : models::Sharing::kMig);
      });
      for (const auto& [tenant, shares] : too_small_) rule_out_small(tenant.first, tenant.second, shares);
    }
    if (advice_.count(Verdict::kPending) > 0) run_baselines();
    outcomes_.resize(advice_.trials.size());
    on_threads(jobs, advice_.trials.size(), [&](std::size_t index) { try_layout(index); });
    std::ranges::stable_sort(advice_.trials, {}, [&](const Trial& trial) { return standing_of(trial); });
    return std::move(advice_);
  }

 private:
  struct SmallShare {
    Share share;
    Time latency;
  };

  bool go_on() {
    const std::scoped_lock lock(mutex_);
    const std::size_t all = advice_.trials.size();
    const std::size_t done = all - advice_.count(Verdict::kPending);
    return monitor_.go_on("Searching", static_cast<double>(done) / static_cast<double>(all),
                          fmt::format("({} of {} layouts)", done, all));
  }

  Trial checked(Layout layout) const {
    models::RunOptions quiet = options_;
    quiet.warn = {};
    try {
      models::check_scenario(laid_out(scenario_, layout), traces_, quiet);
    } catch (const InputError& error) {
      return {std::move(layout), Verdict::kRefused, error.what()};
    }
    return {std::move(layout)};
  }

  /// The faster of a cold and a warm repetition with nothing else on the GPU; nothing if that could not be simulated.
  std::optional<Time> least_latency(std::size_t id, models::Sharing sharing, const Share& share) const {
    models::Scenario alone = scenario_;
    alone.baseline = false;
    alone.tenants = {scenario_.tenants[id]};
    alone.tenants.front().jitter = false;
    models::Pace& pace = alone.tenants.front().pace;
    pace = {.repeat = std::min<std::uint64_t>(pace.repeat.value_or(2), 2)};
    models::RunOptions quiet = options_;
    quiet.warn = {};
    try {
      const models::ScenarioResult result = models::run_scenario(laid_out(alone, {sharing, {share}}), traces_, {quiet});
      if (!result.run.partial) return result.tenants.front().shared->latency.p50;
    } catch (const SimulationError&) {
      // The layouts with this share will report it.
    }
    return std::nullopt;
  }

  /// Finds by bisection the shares on which a tenant misses its target even alone.
  void screen(std::size_t id, models::Sharing sharing) {
    const models::TenantSpec& tenant = scenario_.tenants[id];
    if (!has_target(tenant)) return;
    std::vector<Share> open;
    for (const Trial& trial : advice_.trials) {
      const Share& share = trial.layout.shares[id];
      if (trial.verdict == Verdict::kPending && trial.layout.sharing == sharing &&
          std::ranges::count(open, share.text(), &Share::text) == 0)
        open.push_back(share);
    }
    std::ranges::stable_sort(open, {}, &Share::size);
    while (!open.empty()) {
      const Share share = open[(open.size() - 1) / 2];
      const std::optional<Time> latency = least_latency(id, sharing, share);
      if (!latency) return;
      const bool misses = misses_clearly(tenant, latency);
      std::erase_if(open, [&](const Share& other) { return misses ? other.fits_in(share) : share.fits_in(other); });
      const std::scoped_lock lock(mutex_);
      if (misses) too_small_[{id, sharing}].push_back({share, *latency});
    }
  }

  void rule_out_small(std::size_t id, models::Sharing sharing, const std::vector<SmallShare>& shares) {
    const models::TenantSpec& tenant = scenario_.tenants[id];
    for (const SmallShare& small : shares) {
      const std::string takes = fmt::format("{} takes {} even alone", tenant.name, format_time(small.latency));
      if (sharing == models::Sharing::kMps && small.share.percent == kUnlimited) {
        advice_.hopeless.push_back(
            fmt::format("{} on the whole GPU, and its target is {}", takes, format_time(tenant.latency_target)));
      }
      rule_out(fmt::format("{} on {}", takes, small.share.text()), [&](const Layout& layout) {
        return layout.sharing == sharing && layout.shares[id].fits_in(small.share);
      });
    }
  }

  void rule_out(const std::string& reason, const std::function<bool(const Layout&)>& is_meant,
                Verdict verdict = Verdict::kRuledOut) {
    for (Trial& trial : advice_.trials) {
      if (trial.verdict != Verdict::kPending || !is_meant(trial.layout)) continue;
      trial.verdict = verdict;
      trial.reason = reason;
    }
  }

  // Under MIG, the neighbours' shares do not matter.
  void rule_out_worse_than(const Trial& missed, std::size_t id) {
    const Layout& known = missed.layout;
    const auto is_no_better = [&](const Layout& layout) {
      if (layout.sharing != known.sharing || !layout.shares[id].fits_in(known.shares[id])) return false;
      for (std::size_t other = 0; known.sharing == models::Sharing::kMps && other < known.shares.size(); ++other) {
        if (other != id && !known.shares[other].fits_in(layout.shares[other])) return false;
      }
      return true;
    };
    rule_out(fmt::format("{} misses its target under {}", scenario_.tenants[id].name, shares_text(known)),
             is_no_better);
  }

  void pass_over_larger_than(const Layout& enough) {
    const auto is_no_smaller = [&](const Layout& layout) {
      return layout.sharing == enough.sharing &&
             std::ranges::equal(enough.shares, layout.shares,
                                [](const Share& own, const Share& other) { return own.fits_in(other); });
    };
    rule_out(shares_text(enough) + " is enough", is_no_smaller, Verdict::kSurplus);
  }

  /// Runs the scenario as far as its baselines, which every layout then shares.
  void run_baselines() {
    models::Scenario unshared = scenario_;
    unshared.sharing = models::Sharing::kExclusive;
    bool is_alone = true;
    models::ScenarioOptions options{options_, &baselines_,
                                    [&](const std::string& tenant) { is_alone = !tenant.empty(); }};
    options.run.warn = {};
    options.run.progress = [&](const models::Progress&) { return go_on() && is_alone; };
    models::run_scenario(unshared, traces_, options);
  }

  /// The highest of any tenant's latency over its target.
  double worst_ratio(const models::ScenarioResult& result) const {
    double worst = 0;
    for (std::size_t id = 0; id < scenario_.tenants.size(); ++id) {
      const models::TenantSpec& tenant = scenario_.tenants[id];
      if (!has_target(tenant)) continue;
      const std::optional<Time> latency = judged_latency(tenant, result.tenants[id]);
      if (!latency) return std::numeric_limits<double>::infinity();
      worst = std::max(worst, to_nanoseconds(*latency) / to_nanoseconds(tenant.latency_target));
    }
    return worst;
  }

  std::tuple<Verdict, std::array<double, 4>> standing_of(const Trial& trial) const {
    if (trial.verdict != Verdict::kMeets) return {trial.verdict, {trial.result ? worst_ratio(*trial.result) : 0}};
    if (const auto& power = trial.result->run.power; ranks_by_energy_ && power)
      return {trial.verdict, {power->energy.total()}};
    double taken = 0;  // By the tenants with targets.
    double rates = 1;  // Of the others.
    for (std::size_t id = 0; id < scenario_.tenants.size(); ++id) {
      if (has_target(scenario_.tenants[id])) {
        taken += fraction_of(trial.layout.shares[id], scenario_);
      } else {
        rates *= trial.result->tenants[id].throughput;
      }
    }
    // To the digits that are shown, so that noise does not outweigh a smaller share.
    const double throughput = std::round(trial.result->system_throughput.value_or(0) * 1000);
    // In a short run, layouts can finish the same work in the same time; the tenants' own rates then decide.
    if (!all_have_targets(scenario_)) return {trial.verdict, {-throughput, taken, -rates}};
    // Only MIG leaves something that others can use without a change to these latencies.
    const bool frees_some = !trial.layout.free.empty();
    return {trial.verdict, {frees_some ? 0.0 : 1.0, std::round(taken * 1000), -throughput}};
  }

  bool is_pending(std::size_t index) {
    const std::scoped_lock lock(mutex_);
    return advice_.trials[index].verdict == Verdict::kPending;
  }

  Trial simulated(std::size_t index) {
    // Only verdicts change while the threads run.
    const Layout& layout = advice_.trials[index].layout;
    models::Baselines baselines = baselines_;
    models::ScenarioOptions options{options_, &baselines};
    options.run.progress = [&](const models::Progress&) { return go_on() && is_pending(index); };
    try {
      models::ScenarioResult result = models::run_scenario(laid_out(scenario_, layout), traces_, options);
      if (result.run.partial) return {};
      result.run.kernels = std::vector<models::KernelResult>();
      return {.verdict = worst_ratio(result) <= 1 ? Verdict::kMeets : Verdict::kMisses, .result = std::move(result)};
    } catch (const SimulationError& error) {
      if (options_.warn) options_.warn(fmt::format("{} failed: {}", shares_text(layout), error.what()));
      return {.verdict = Verdict::kFailed, .reason = error.what()};
    }
  }

  // Outcomes count in the order of the layouts, whichever thread ends first. So a layout that one thread would have
  // ruled out is ruled out even if another has already simulated it.
  void try_layout(std::size_t index) {
    Trial outcome = is_pending(index) && go_on() ? simulated(index) : Trial();
    const std::scoped_lock lock(mutex_);
    outcomes_[index] = std::move(outcome);
    for (; counted_ < outcomes_.size() && outcomes_[counted_]; ++counted_)
      count(advice_.trials[counted_], *outcomes_[counted_]);
  }

  void count(Trial& trial, Trial& outcome) {
    if (trial.verdict != Verdict::kPending) return;
    trial.verdict = outcome.verdict;
    trial.reason = std::move(outcome.reason);
    trial.result = std::move(outcome.result);
    if (seeks_least_ && trial.verdict == Verdict::kMeets) pass_over_larger_than(trial.layout);
    for (std::size_t id = 0; prunes_ && trial.result && id < scenario_.tenants.size(); ++id) {
      const models::TenantSpec& tenant = scenario_.tenants[id];
      if (misses_clearly(tenant, judged_latency(tenant, trial.result->tenants[id]))) rule_out_worse_than(trial, id);
    }
  }

  const models::Scenario& scenario_;
  const models::TraceSource& traces_;
  models::RunOptions options_;
  bool prunes_;
  bool ranks_by_energy_;
  bool seeks_least_;
  models::Baselines baselines_;

  std::mutex mutex_;  // Guards the rest.
  const Monitor& monitor_;
  Advice advice_;
  std::map<std::pair<std::size_t, models::Sharing>, std::vector<SmallShare>> too_small_;
  std::vector<std::optional<Trial>> outcomes_;
  std::size_t counted_ = 0;
};

}  // namespace

std::size_t Advice::count(Verdict verdict) const {
  return static_cast<std::size_t>(std::ranges::count(trials, verdict, &Trial::verdict));
}

std::optional<Time> judged_latency(const models::TenantSpec& tenant, const models::TenantResult& result) {
  if (!result.shared) return std::nullopt;
  const models::LatencySummary& latency = result.shared->latency;
  const std::array figures{latency.mean, latency.p50, latency.p90, latency.p99, latency.max};
  return figures[static_cast<std::size_t>(tenant.latency_statistic)];
}

Advice search_layouts(const models::Scenario& scenario, const models::TraceSource& traces,
                      const models::RunOptions& options, const Space& space, unsigned jobs, const Monitor& monitor) {
  return Search(scenario, traces, options, space, monitor).run(jobs);
}

}  // namespace warpline::advice
