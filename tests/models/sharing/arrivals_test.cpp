#include <cmath>

#include "models/runtime/repetition_log.hpp"
#include "tests/models/sharing/scenario_bench.hpp"

namespace warpline::models {
namespace {

class Arrival : public ::testing::Test, public ScenarioBench {
 protected:
  Arrival() { trace("a", TestTrace().launch(napping(10))).trace("b", TestTrace().launch(napping(40))); }

  std::vector<Repetition> repetitions(const std::string& keys, const Settings& settings = {}) {
    return run("tenants: [{trace: a.wlt, " + keys + "}]", settings).run.tenants[0].repetitions;
  }
};

TEST_F(Arrival, BackToBackFollowsEachEndAfterThePause) {
  const std::vector<Repetition> done = repetitions("repeat: 3, start: 7 us, pause: 5 us");
  ASSERT_EQ(done.size(), 3U);
  EXPECT_EQ(done[0].arrival, microseconds(7));
  EXPECT_EQ(done[2].arrival, done[1].end + microseconds(5));
}

TEST_F(Arrival, APeriodShorterThanTheWorkBuildsAQueueThatIsNoSlowdown) {
  const ScenarioResult result = run("tenants: [{trace: a.wlt, repeat: 100, period: 5 us}]");
  const std::vector<Repetition>& done = result.run.tenants[0].repetitions;
  EXPECT_EQ(done[99].arrival, microseconds(495));
  EXPECT_EQ(done[99].spent[Activity::kQueue], done[98].end - done[99].arrival);
  EXPECT_NEAR(result.tenants[0].slowdown().value_or(0), 1, 0.01);
  const LatencySummary latency = result.tenants[0].shared.value_or(TenantFigures()).latency;
  EXPECT_EQ(latency.p50, done[49].latency());
  EXPECT_EQ(latency.p90, done[89].latency());
  EXPECT_EQ(latency.p99, done[98].latency());
  EXPECT_EQ(latency.max, done[99].latency());
  EXPECT_NEAR(latency.variation, 0.57, 0.02) << "that of a uniform spread from near zero";
}

TEST_F(Arrival, IdleGapsTakeNoWindows) {
  const auto reports = [&](const std::string& period) {
    unsigned count = 0;
    run("tenants: [{trace: a.wlt, repeat: 50, period: " + period + "}]", {},
        {.progress = [&](const Progress&) { return ++count > 0; }});
    return count;
  };
  EXPECT_EQ(reports("60 s"), reports("1 s"));
}

TEST_F(Arrival, PoissonGapsHaveTheirMeanAndFollowTheSeed) {
  const std::string keys = "repeat: 1000, arrivals: poisson, period: 1 ms";
  const std::vector<Repetition> done = repetitions(keys);
  unsigned longer = 0;
  for (std::size_t next = 1; next < done.size(); ++next)
    longer += done[next].arrival - done[next - 1].arrival > microseconds(1000) ? 1 : 0;
  EXPECT_NEAR(in_us(done.back().arrival) / 999, 1000, 100);
  EXPECT_NEAR(longer, 368, 50);
  EXPECT_EQ(done, repetitions(keys));
  EXPECT_NE(done, repetitions(keys, {"seed=1"}));
}

TEST_F(Arrival, ALockStepRoundWaitsForItsSlowestTenant) {
  const RunResult result = run("sharing: mps\ntenants: [{trace: a.wlt, repeat: 4}, {trace: b.wlt, repeat: 2}]",
                               {"tenants.*.arrivals=lock-step"})
                               .run;
  const std::vector<Repetition>& fast = result.tenants[0].repetitions;
  const std::vector<Repetition>& slow = result.tenants[1].repetitions;
  ASSERT_EQ(fast.size(), 4U);
  EXPECT_EQ(fast[1].arrival, slow[0].end);
  EXPECT_EQ(fast[2].arrival, slow[1].end);
  EXPECT_EQ(fast[3].arrival, fast[2].end);
}

TEST_F(Arrival, TheRunEndsWithTheLastFiniteTenant) {
  const ScenarioResult result =
      run("sharing: mps\ntenants: [{trace: a.wlt, repeat: forever}, {trace: b.wlt, repeat: 4}]");
  EXPECT_EQ(result.run.time, result.tenants[1].finish);
  EXPECT_EQ(result.tenants[0].repetitions,
            static_cast<std::uint64_t>(in_us(result.run.time) / mean_us(result.tenants[0])));
  EXPECT_NEAR(result.tenants[0].throughput * mean_us(result.tenants[0]), 1e6, 1);
  EXPECT_NEAR(result.system_throughput.value_or(0), 2, 0.1);
  EXPECT_NEAR(result.fairness.value_or(0), 1, 0.02);

  const TenantResult cut = run("sharing: mps\ntenants: [{trace: a.wlt}, {trace: b.wlt, repeat: forever}]").tenants[1];
  EXPECT_FALSE(cut.shared || cut.slowdown());
}

TEST_F(Arrival, JitterSpreadsTheHostsTimesAsTheMachineSaysAndKeepsTheirMean) {
  const traces::Launch launch{0, {TestTrace::kBuffer}};
  trace("a", TestTrace().launch({}).add({.what = launch, .host_gap = microseconds(1000)}));
  const auto latency = [&](const std::string& keys, const Settings& settings) {
    const TenantResult tenant = run("tenants: [{trace: a.wlt, repeat: 1000" + keys + "}]", settings).tenants[0];
    return tenant.shared.value_or(TenantFigures()).latency;
  };
  // Half of the calls take 50, and the upper quarter 150. Their mean is 87.5.
  const Settings spread{"host.jitter_percent=[50, 50, 50, 50, 150, 150, 150, 150]"};
  const auto steady = latency(", jitter: false", spread);
  const auto jittered = latency("", spread);
  EXPECT_NEAR(in_us(steady.max), 1000, 10);
  EXPECT_NEAR(in_us(jittered.mean), 1000, 50);
  EXPECT_NEAR(in_us(jittered.p90), 1000 * 150 / 87.5, 15);
  EXPECT_EQ(latency(", jitter: true", spread).mean, jittered.mean);
  EXPECT_NE(latency(", jitter: true", {spread[0], "seed=1"}).mean, jittered.mean);
  EXPECT_TRUE(mentions(refusal("tenants: [{trace: a.wlt}]", {"host.jitter_percent=[1, 2]"}), "eight numbers"));
}

TEST_F(Arrival, PercentilesHaveATailOrElseTooFewSamples) {
  const auto latency = [&](unsigned repeat, const Settings& settings = {}) {
    const std::string text = "tenants: [{trace: a.wlt, repeat: " + std::to_string(repeat) + "}]";
    return run(text, settings).tenants[0].shared.value_or(TenantFigures()).latency;
  };
  EXPECT_FALSE(latency(9).resolves(LatencyStatistic::kP50));
  EXPECT_EQ(latency(9).mean, latency(9, {"seed=1"}).mean) << "so few are not blurred by draws";
  EXPECT_TRUE(latency(10).resolves(LatencyStatistic::kP90));
  EXPECT_FALSE(latency(99).resolves(LatencyStatistic::kP99));
  const LatencySummary copied = latency(5000, {"reuse=true"});
  EXPECT_TRUE(copied.resolves(LatencyStatistic::kP99));
  EXPECT_LT(copied.samples, 500U);
  EXPECT_GT(copied.p99, copied.p50 + nanoseconds(400));
}

TEST_F(Arrival, ResultsDoNotGrowWithWhatWasOnlyExtrapolatedOrCopied) {
  const ScenarioResult result =
      run("sharing: mps\nreuse: true\ntenants: [{trace: a.wlt, repeat: forever}, "
          "{trace: b.wlt, repeat: 200, period: 5 ms, jitter: false}]");
  const TenantResult& endless = result.tenants[0];
  EXPECT_NEAR(static_cast<double>(endless.repetitions) * mean_us(endless), 995'000, 5000);
  EXPECT_EQ(result.run.tenants[0].repetitions.size(), RepetitionLog::kMostKept);
  EXPECT_LT(result.run.kernels.size(), 100U);
  std::uint64_t launches = 0;
  for (const KernelResult& kernel : result.run.kernels) launches += kernel.tenant == 0 ? kernel.launches : 0;
  EXPECT_EQ(launches, endless.repetitions - endless.reused);
}

TEST_F(Arrival, ReuseSkipsSteadyIntervalsAndAgreesWithTheFullRun) {
  trace("a", TestTrace().launch(napping(10, 6, true)));
  const std::string text =
      "sharing: mps\ntenants: [{trace: a.wlt, repeat: 500}, {trace: b.wlt, repeat: 80, period: 90 us}]";
  const ScenarioResult full = run(text);
  const ScenarioResult fast = run(text, {"reuse=true"});
  EXPECT_FALSE(full.reused());
  EXPECT_LT(std::ranges::count(fast.run.kernels, false, &KernelResult::extrapolated), std::ssize(full.run.kernels) / 2);
  for (std::size_t id = 0; id < 2; ++id) {
    EXPECT_EQ(fast.tenants[id].repetitions, full.tenants[id].repetitions);
    EXPECT_GT(fast.tenants[id].reused, 0U);
    EXPECT_NEAR(mean_us(fast.tenants[id]) / mean_us(full.tenants[id]), 1, 0.03);
    EXPECT_NEAR(in_us(fast.tenants[id].finish) / in_us(full.tenants[id].finish), 1, 0.03);
  }
}

// No whole number of its repetitions fits into a period, so no few intervals hold its true share.
TEST_F(Arrival, ReuseKeepsTheRateOfATenantThatRunsBackToBack) {
  const std::string text =
      "sharing: mig\ntenants: [{trace: b.wlt, repeat: forever}, {trace: a.wlt, repeat: 200, period: 107 us, jitter: "
      "false}]";
  const ScenarioResult fast = run(text, {"reuse=true"});
  EXPECT_GT(fast.tenants[0].reused, fast.tenants[0].repetitions / 2);
  EXPECT_NEAR(fast.tenants[0].throughput / run(text).tenants[0].throughput, 1, 0.005);
}

TEST_F(Arrival, ReuseKeepsThePeriodOfATenantThatIsFasterThanItsNeighbour) {
  const ScenarioResult fast =
      run("sharing: mig\nreuse: true\ntenants: [{trace: b.wlt, repeat: forever}, {trace: a.wlt, repeat: 60, period: 34 "
          "us}]");
  EXPECT_GT(fast.tenants[1].reused, 30U);
  EXPECT_EQ(fast.run.tenants[1].repetitions.back().arrival, microseconds(34) * 59);
}

TEST_F(Arrival, ReuseNoticesAQueueThatGrowsSlowly) {
  const Time each = repetitions("repeat: 3")[2].latency();
  const std::string period = std::to_string(std::llround(to_nanoseconds(each) * 0.997)) + " ns";
  const std::string text = "tenants: [{trace: a.wlt, repeat: 300, period: " + period + "}]";
  EXPECT_FALSE(run(text, {"reuse=true"}).reused()) << "though jitter lets it catch up now and then";
  const ScenarioResult fast = run(text, {"reuse=true", "tenants.a.jitter=false"});
  EXPECT_FALSE(fast.reused());
  EXPECT_GT(mean_us(fast.tenants[0]), in_us(each) * 1.4) << "on average behind 150 requests' excess of 0.3%";
}

TEST_F(Arrival, ReuseCopiesNoIntervalOfAGrowingQueueOrOfPoissonArrivals) {
  EXPECT_FALSE(run("reuse: true\ntenants: [{trace: a.wlt, repeat: 200, period: 5 us}]").reused());
  EXPECT_FALSE(run("reuse: true\ntenants: [{trace: a.wlt, repeat: 200, arrivals: poisson, period: 1 ms}]").reused());
}

}  // namespace
}  // namespace warpline::models
