#include "tests/models/policies/workloads.hpp"
#include "tests/models/sharing/scenario_bench.hpp"

namespace warpline::models {
namespace {

// An endless tenant that fills the GPU, and an occasional one that has to wait for it.
class SampledSharing : public ::testing::Test, public ScenarioBench {
 protected:
  SampledSharing() {
    TestTrace busy = TestTrace().launch(napping(30, 4, true));
    for (int i = 0; i < 9; ++i) busy.again();
    trace("busy", busy).trace("served", TestTrace().launch(napping(7, 4, true)));
  }

  /// Returns the sampled run, whose every repetition must take as long as in the full run. The tenants drift
  /// against each other by a tenth of a percent, which is far less than the wait for one kernel.
  RunResult expect_like_the_full_run(const std::string& sharing) {
    const std::string text = "baseline: false\nsharing: " + sharing + R"(
tenants: [{trace: busy.wlt, repeat: forever}, {trace: served.wlt, repeat: 7, start: 450 us, period: 453 us}])";
    const RunResult full = run(text).run;
    RunResult sampled = run(text, {}, {.sample = true}).run;
    for (std::size_t id = 0; id < 2; ++id) {
      const std::vector<Repetition>& exact = full.tenants[id].repetitions;
      const std::vector<Repetition>& ours = sampled.tenants[id].repetitions;
      EXPECT_EQ(ours.size(), exact.size());
      for (std::size_t i = 0; i < std::min(ours.size(), exact.size()); ++i)
        EXPECT_NEAR(in_us(ours[i].latency()), in_us(exact[i].latency()), 3);
    }
    return sampled;
  }

  static double extrapolated_share(const RunResult& result, TenantId tenant) {
    double all = 0;
    double extrapolated = 0;
    for (const KernelResult& kernel : result.kernels) {
      all += kernel.tenant == tenant ? kernel.launches : 0;
      extrapolated += kernel.tenant == tenant && kernel.extrapolated ? kernel.launches : 0;
    }
    return extrapolated / all;
  }
};

TEST_F(SampledSharing, UnderMpsALaunchWaitsForTheSmsOfItsNeighbour) {
  const RunResult sampled = expect_like_the_full_run("mps");
  EXPECT_GT(extrapolated_share(sampled, 0), 0.6);
  EXPECT_GT(extrapolated_share(sampled, 1), 0.4);
}

TEST_F(SampledSharing, AServiceThatSeldomRunsStillFeelsItsNeighboursTraffic) {
  trace("busy", TestTrace().launch(reading(mebibytes(2)))).trace("served", TestTrace().launch(chasing(8, scattered)));
  const auto running_us = [&](const std::string& busy_start, bool sample) {
    const std::string text =
        "baseline: false\nsharing: green\ntenants: [{trace: busy.wlt, repeat: forever, start: " + busy_start +
        "}, {trace: served.wlt, start: 2010 us}]";
    return spent_us(run(text, {"ideal.host=true"}, {.sample = sample}).tenants[1], Activity::kRunning);
  };
  const double exact = running_us("0 s", false);
  EXPECT_GT(exact, 1.5 * running_us("1 s", false));
  EXPECT_NEAR(running_us("0 s", true) / exact, 1, 0.15);
}

TEST_F(SampledSharing, AnExtrapolatedLaunchStandsStillWhileItIsSwitchedOut) {
  const RunResult sampled = expect_like_the_full_run("time-slice");
  EXPECT_TRUE(std::ranges::any_of(sampled.kernels, [](const KernelResult& kernel) {
    const auto launches = static_cast<std::int64_t>(kernel.launches);
    return kernel.extrapolated && kernel.duration * launches > microseconds(31 * launches + 5 + 15 + 7 + 5);
  }));
  EXPECT_GT(extrapolated_share(sampled, 1), 0.4);
}

TEST_F(SampledSharing, MigInstancesDoNotDisturbEachOther) {
  const RunResult sampled = expect_like_the_full_run("mig");
  EXPECT_GT(extrapolated_share(sampled, 0), 0.9);
  EXPECT_GT(extrapolated_share(sampled, 1), 0.4);
}

// Blocks that only sleep do not slow each other, so all that is left to get right is who has the SMs when.
TEST_F(SampledSharing, PrioritiesAndLimitsDecideAsAmongBlocks) {
  trace("waves", TestTrace().launch(napping(10, 38, true))).trace("few", TestTrace().launch(napping(7, 6, true)));
  for (const char* keys : {"priority: -1", "priority: 0", "sms: 2", "priority: -1, sms: 1"}) {
    const std::string text =
        "baseline: false\nsharing: mps\ntenants: [{trace: waves.wlt, sms: 3}, {trace: few.wlt, start: 25 us, " +
        std::string(keys) + "}]";
    const ScenarioResult full = run(text);
    const ScenarioResult sampled = run(text, {}, {.sample = true});
    for (std::size_t id = 0; id < 2; ++id)
      EXPECT_NEAR(mean_us(sampled.tenants[id]), mean_us(full.tenants[id]), 3) << keys;
  }
}

TEST_F(SampledSharing, TenantsOnSmsOfTheirOwnStillShareDram) {
  trace("read", TestTrace().launch(reading(mebibytes(2))));
  const std::string text =
      "sharing: green\ntenants: [{name: a, trace: read.wlt, sms: 2}, {name: b, trace: read.wlt, sms: 2}]";
  const ScenarioResult full = run(text);
  const ScenarioResult sampled = run(text, {}, {.sample = true});
  EXPECT_GT(sampled.tenants[0].slowdown(), 1.5);
  EXPECT_NEAR(in_us(sampled.run.time) / in_us(full.run.time), 1, 0.03);
}

TEST_F(SampledSharing, PoissonArrivalsKeepTheirTailAndTheLogStaysSmall) {
  const std::string text = R"(baseline: false
sharing: mps
tenants:
  - {name: a, trace: served.wlt, repeat: 300, arrivals: poisson, period: 30 us}
  - {name: b, trace: served.wlt, repeat: 300, arrivals: poisson, period: 40 us})";
  const ScenarioResult full = run(text);
  const ScenarioResult sampled = run(text, {"reuse=true"});
  EXPECT_LT(sampled.run.kernels.size(), 12U);
  for (std::size_t id = 0; id < 2; ++id)
    EXPECT_NEAR(
        in_us(sampled.tenants[id].shared.value().latency.p99) / in_us(full.tenants[id].shared.value().latency.p99), 1,
        0.05);
}

TEST_F(SampledSharing, RanksShareOutcomesAndACollectiveTakesItsSms) {
  const std::string text = R"(baseline: false
tenants:
  - name: job
    gpus: 2
    steps:
      sum: {all_reduce: 4 MiB, stream: nccl}
      work: {trace: wide.wlt})";
  const Settings two_gpus{"node.gpus=2", "sm.count=24"};
  trace("wide", TestTrace().launch(napping(10, 48, true)));
  const RunResult full = run(text, two_gpus).run;
  const RunResult sampled = run(text, two_gpus, {.sample = true}).run;
  EXPECT_GT(in_us(full.kernels[0].duration), 29);
  EXPECT_NEAR(in_us(sampled.kernels[0].duration), in_us(full.kernels[0].duration), 2);
  EXPECT_EQ(std::ranges::count(sampled.kernels, true, &KernelResult::extrapolated), 1);
}

}  // namespace
}  // namespace warpline::models
