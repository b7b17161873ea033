#include "models/scenario/host_settings.hpp"
#include "tests/models/sharing/scenario_bench.hpp"

namespace warpline::models {
namespace {

using Direction = traces::Copy::Direction;

class HostTime : public ::testing::Test, public ScenarioBench {
 protected:
  static traces::Command launch_after(std::int64_t us) {
    return {.what = traces::Launch{0, {TestTrace::kBuffer}}, .host_gap = microseconds(us)};
  }
  static traces::Command copy(Direction direction, Bytes size, bool pageable) {
    return {traces::Copy{direction, TestTrace::kBuffer, TestTrace::kBuffer, size, true, pageable}};
  }
  static Time in_kernels(const RunResult& result) {
    Time sum;
    for (const KernelResult& kernel : result.kernels) sum += kernel.duration;
    return sum;
  }
};

TEST_F(HostTime, ATraceTakesTheSameTimeByItselfAndAsALoneTenant) {
  trace("a", TestTrace().launch({}).again().again().add({.what = traces::Synchronize{}, .host_gap = microseconds(9)}));
  const std::string text = "tenants: [{trace: a.wlt}]";
  const ScenarioResult tenant = run(text);
  EXPECT_EQ(simulate(load(text).machine, source()(folder() / "a.wlt")), tenant.run);
  EXPECT_EQ(tenant.run.time, microseconds(3 * 2 + 9));
  EXPECT_EQ(mean_us(tenant.tenants[0]), 3 * 2 + 9);
}

TEST_F(HostTime, GpuTimeIsThatOfTheKernelsHoweverSlowTheHost) {
  const TestTrace slow = TestTrace().launch(napping(10)).add(launch_after(500));
  const RunResult result = replay(TestTrace(slow).add(copy(Direction::kDeviceToHost, mebibytes(1), false)));
  EXPECT_EQ(result.busy.gpu, in_kernels(result));
  EXPECT_NEAR(in_us(result.busy.gpu + result.busy.host), in_us(result.time), 1.5) << "all but a gap before the copy";
  EXPECT_TRUE(result.busy.is_host_bound());

  const RunResult ideal = replay(slow, {"ideal.host=true", "host.launch_cost=20us"});
  EXPECT_EQ(ideal.busy.host, Time());
  EXPECT_EQ(ideal.time, in_kernels(ideal) + microseconds(1));
}

TEST_F(HostTime, AHostWakesSlowlyAfterARestBesideABusyTenant) {
  trace("busy", TestTrace().launch(napping(900))).trace("a", TestTrace().launch(napping(10)));
  const auto added_us = [&](const std::string& pause, const std::string& neighbour) {
    const std::string text =
        "sharing: mps\nbaseline: false\ntenants: [{trace: a.wlt, repeat: 2, pause: " + pause + "}" + neighbour + "]";
    const auto second = [&](const char* cost) { return run(text, {cost}).run.tenants[0].repetitions[1].latency(); };
    return in_us(second("host.wake_cost=12 us") - second("host.wake_cost=0 us"));
  };
  EXPECT_NEAR(added_us("5 ms", ", {trace: busy.wlt, repeat: forever}"), 12, 0.1);
  EXPECT_NEAR(added_us("500 us", ", {trace: busy.wlt, repeat: forever}"), 4, 0.1);
  EXPECT_EQ(added_us("5 ms", ""), 0);
  const ScenarioResult in_step =
      run("sharing: mps\ntenants: [{name: a, trace: a.wlt, repeat: 3, period: 5 ms}, "
          "{name: b, trace: a.wlt, repeat: 3, period: 5 ms}]",
          {"host.wake_cost=12 us"});
  EXPECT_NEAR(mean_us(in_step.tenants[0]), mean_us(in_step.tenants[1]), 1);
}

TEST_F(HostTime, OverlappingKernelsCountOnce) {
  const RunResult result = replay(TestTrace().launch(napping(50), 1).again(2));
  EXPECT_NEAR(in_us(result.busy.gpu), 50, 3);
  EXPECT_FALSE(result.busy.is_host_bound());
}

TEST_F(HostTime, ASlowHostHidesNoSlowdownOfTheGpu) {
  trace("a", TestTrace().launch(napping(20, 4, true)).add(launch_after(2000)));
  const TenantResult tenant = run("sharing: green\ntenants: [{trace: a.wlt, sms: 1}]").tenants[0];
  EXPECT_LT(tenant.slowdown().value_or(9), 1.1);
  EXPECT_NEAR(tenant.gpu_slowdown().value_or(0), 4, 0.3);
}

TEST_F(HostTime, TheWaitForAnArrivalIsNobodysAndCopiedRepetitionsKeepTheirShare) {
  trace("a", TestTrace().launch(napping(40)));
  const std::string text = "tenants: [{trace: a.wlt, repeat: 60, period: 1 ms, jitter: false}]";
  const RunResult full = run(text).run;
  EXPECT_EQ(full.busy.host, microseconds(2 + 3) * 60);
  const ScenarioResult fast = run(text, {"reuse=true"});
  ASSERT_TRUE(fast.reused());
  EXPECT_NEAR(in_us(fast.run.busy.gpu) / in_us(full.busy.gpu), 1, 0.01);
}

TEST_F(HostTime, LinkLoadIsOverTheTimeThatLinksWereInUse) {
  const traces::Copy peer{
      .direction = Direction::kDeviceToDevice, .size = mebibytes(1), .source_device = 0, .destination_device = 1};
  const TestTrace late = TestTrace().add({traces::Annotation{}}).add({.what = peer, .host_gap = microseconds(50'000)});
  const RunResult result = replay(late, {"node.gpus=2"});
  EXPECT_GT(std::ranges::max(result.fabric.links, {}, &LinkResult::load).load, 0.85);
}

TEST_F(HostTime, OneMachinesHostCanBeGivenToAnother) {
  const auto preset = [](const std::string& name, const Settings& settings = {}) {
    return load_machine(name, WARPLINE_SOURCE_DIR "/configs", settings);
  };
  const TestTrace trace = TestTrace().add(copy(Direction::kDeviceToHost, mebibytes(1), true));
  const auto host_us = [&](const Machine& machine) { return in_us(simulate(machine, open_test_trace(trace)).time); };
  const Settings host = host_settings(preset("h100"));
  EXPECT_LT(host_us(preset("v100")), host_us(preset("h100")) * 0.7);
  EXPECT_NEAR(host_us(preset("v100", host)), host_us(preset("h100")), 0.1);
  EXPECT_EQ(host_settings(preset("v100", host)), host);
}

TEST_F(HostTime, ASelectionDropsTheTimeOfAllThatItLeavesOut) {
  TestTrace trace = TestTrace().launch(napping(10));
  for (int i = 0; i < 5; ++i) {
    trace.add({.what = traces::Annotation{}, .host_gap = microseconds(300)});
    trace.add(copy(Direction::kHostToDevice, kibibytes(100), false)).add(launch_after(100));
  }
  const auto select = [&](std::uint64_t first, std::uint64_t last) {
    return replay(trace, {},
                  {.select = [=](std::uint64_t launch, auto&) { return launch >= first && launch <= last; }});
  };
  const RunResult one = select(3, 3);
  EXPECT_EQ(one.time, microseconds(3) + one.kernels.at(0).duration);
  const RunResult all = replay(trace);
  const RunResult two = select(3, 4);
  EXPECT_EQ(two.kernels.at(1).start - two.kernels[0].start, all.kernels[4].start - all.kernels[3].start);
  EXPECT_EQ(select(0, 5), all);
}

TEST_F(HostTime, ACopyThatIsLeftOutStillBringsItsData) {
  const TestTrace trace =
      TestTrace().launch({}).add(copy(Direction::kHostToDevice, kibibytes(64), false)).launch(reading(kibibytes(64)));
  const RunResult result = replay(trace, {}, {.select = [](std::uint64_t launch, auto&) { return launch == 1; }});
  EXPECT_LT(result.counters[Counter::kDramReadBytes], 4096);
}

TEST_F(HostTime, ASmallPageableCopyToTheDeviceDoesNotWaitForTheGpu) {
  const auto overlaps = [](Direction direction, Bytes size, bool pageable, const Settings& settings = {}) {
    traces::Command between = copy(direction, size, pageable);
    between.stream = 1;
    const RunResult result = replay(TestTrace().launch(napping(100), 1).add(between).again(2), settings);
    return result.kernels[1].start < result.kernels[0].start + result.kernels[0].duration;
  };
  EXPECT_TRUE(overlaps(Direction::kHostToDevice, kibibytes(64), true));
  EXPECT_FALSE(overlaps(Direction::kHostToDevice, kibibytes(64) + Bytes(1), true));
  EXPECT_FALSE(overlaps(Direction::kHostToDevice, kibibytes(64), true, {"copy.staged_size=0 B"}));
  EXPECT_FALSE(overlaps(Direction::kHostToDevice, Bytes(4), false));
  EXPECT_FALSE(overlaps(Direction::kDeviceToHost, Bytes(4), true));
}

TEST_F(HostTime, ThePcieLinkGovernsCopiesToAndFromTheHost) {
  const auto copy_us = [](bool pageable, const Settings& settings) {
    const TestTrace trace = TestTrace().add(copy(Direction::kHostToDevice, Bytes(1'000'000), pageable));
    return in_us(replay(trace, settings).time) - 3 - 2;
  };
  EXPECT_NEAR(copy_us(false, {}), 100, 0.01);
  EXPECT_NEAR(copy_us(false, {"pcie.lanes=8"}), 200, 0.01);
  EXPECT_NEAR(copy_us(false, {"pcie.lane_bandwidth=1970 MB/s"}), 50, 0.01);
  EXPECT_NEAR(copy_us(false, {"copy.pinned_bandwidth=4 GB/s", "pcie.lanes=32"}), 250, 0.01) << "it is for that link";
  EXPECT_NEAR(copy_us(false, {"copy.pinned_bandwidth=400 GB/s"}), 1000 / (16 * 0.985) * 280 / 256, 0.01);
  EXPECT_NEAR(copy_us(true, {"pcie.lanes=32"}), 200, 0.01) << "the host stages no faster";
  EXPECT_NEAR(copy_us(true, {"pcie.lanes=4"}), 400, 0.01);
}

}  // namespace
}  // namespace warpline::models
