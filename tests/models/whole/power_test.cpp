#include <gmock/gmock.h>

#include "models/results/idle_keys.hpp"
#include "models/runtime/power_governor.hpp"
#include "tests/models/sharing/scenario_bench.hpp"

namespace warpline::models {
namespace {

constexpr double kPicojoule = 1e-12;

/// Keeps the FP32 pipes of its SMs nearly full, for about `us` microseconds.
TestKernel hot(unsigned us, unsigned blocks = 4) {
  return {.blocks = blocks, .warps = 4, .body = [=](WarpScript& warp) {
            const Sass fma("FFMA");
            warp.loop(us * 10, [&](unsigned) {
              for (int i = 0; i < 80; ++i) warp << fma;
            });
          }};
}

/// A hot kernel on all SMs then draws about 8 W, of which the limit allows 4.
Settings capped(const Settings& more = {}) {
  Settings settings{"power.limit=4 W", "power.idle=1 W", "power.interval=1 us", "power.window=10 us",
                    "power.peak_share=10"};
  settings.insert(settings.end(), more.begin(), more.end());
  return settings;
}

PowerResult power_of(const RunResult& result) { return result.power.value_or(PowerResult()); }

TEST(Energy, IsTheSumOfItsEventsAndOfTheIdlePower) {
  const RunResult result = replay(
      TestTrace().launch(hot(1)),
      {"power.picojoules.issue=100", "power.picojoules.registers=5", "power.picojoules.fp32=7", "power.idle=50 W"});
  const Energy energy = power_of(result).energy;
  const auto instructions = static_cast<double>(result.counters[Counter::kWarpInstructions]);
  EXPECT_NEAR(energy[Consumer::kIssue] / kPicojoule, 100 * instructions, 1);
  EXPECT_NEAR(energy[Consumer::kRegisters] / kPicojoule, 5 * 32 * instructions, 1);
  EXPECT_NEAR(energy[Consumer::kArithmetic] / kPicojoule, 7 * 32 * 16 * 800, 1);
  EXPECT_EQ(energy[Consumer::kTensor], 0);
  EXPECT_DOUBLE_EQ(energy[Consumer::kIdle], 50 * to_seconds(result.time));
  EXPECT_NEAR(result.kernels[0].joules, energy.total() - energy[Consumer::kIdle], kPicojoule);
  EXPECT_NEAR(result.tenants[0].joules.value_or(0), result.kernels[0].joules, kPicojoule);
}

TEST(Energy, OfTensorCoresOnFp64HasAKeyOfItsOwn) {
  const Machine machine = test_machine({"power.picojoules.tensor=0", "power.picojoules.tensor_fp64=8"});
  const auto joules = [&](const char* opcode) {
    const RunResult run = replay(TestTrace().launch({.body = [=](WarpScript& warp) { warp << Sass(opcode); }}));
    return energy_of(run.counters, machine.spec)[Consumer::kTensor];
  };
  EXPECT_NEAR(joules("DMMA.884"), 2 * 8 * 8 * 4 * 8e-12, 1e-13);
  EXPECT_EQ(joules("HMMA.16816.F32"), 0);
}

TEST(Energy, IsSaidToBeMeasuredOnlyOnTheGpusThatWeHad) {
  for (const auto& [preset, measured] : {std::pair{"dgx-h100", true}, {"h200", true}, {"b200", false}, {"a100", false}})
    EXPECT_EQ(load_machine(preset, WARPLINE_SOURCE_DIR "/configs").spec.power.measured, measured) << preset;
}

TEST(Energy, OfReadingFollowsTheBytesFromDram) {
  const auto dram_joules = [](Bytes size) {
    return power_of(replay(TestTrace().launch(reading(size)), {"power.picojoules.dram_read=80"}))
        .energy[Consumer::kDram];
  };
  EXPECT_NEAR((dram_joules(kibibytes(256)) - dram_joules(kibibytes(128))) / kPicojoule / (128 << 10), 80, 1);
}

TEST(Energy, IncludesTheWriteBackOfWhatL2StillHolds) {
  const TestTrace trace = TestTrace().launch({.body = [](WarpScript& warp) {
    warp.loop(256, [&](unsigned line) { warp << Sass("STG.E").at(global(line * 128L)); });
  }});
  for (const bool sample : {false, true}) {
    const RunResult result =
        replay(trace, {"power.picojoules.dram_read=0", "power.picojoules.dram_write=80"}, {.sample = sample});
    EXPECT_EQ(result.counters[Counter::kDramWriteBytes], 0);
    EXPECT_EQ(result.dirty_at_end, kibibytes(32));
    EXPECT_NEAR(power_of(result).energy[Consumer::kDram] / kPicojoule, 80 * (32 << 10), 1);
  }
}

TEST(Governor, SettlesWhereTheWorkDrawsTheLimit) {
  const Machine machine = test_machine(capped({"power.voltage_slope=10", "power.least_voltage=0.5"}));
  PowerGovernor governor(machine.spec);
  const Time interval = machine.spec.power.interval;
  for (std::int64_t i = 0; i < 100; ++i) {
    Energy work;
    work[Consumer::kTensor] = 24 * to_seconds(interval) * static_cast<double>(governor.ceiling().count()) / 1e9;
    governor.charge(work);
    governor.govern(interval * i, interval * (i + 1));
  }
  // 24 W follow the clock and the square of the voltage, and the limit leaves 3 W for them.
  EXPECT_NEAR(static_cast<double>(governor.ceiling() / megahertz(1)), 500, 10);
}

TEST(Voltage, FallsAtItsSlopeFirstAndThenLevelsOff) {
  const Machine machine = test_machine({"power.voltage_slope=2", "power.least_voltage=0.75"});
  EXPECT_EQ(voltage_at(megahertz(1000), machine.spec), 1);
  EXPECT_NEAR(voltage_at(megahertz(995), machine.spec), 0.99, 0.001);
  EXPECT_NEAR(voltage_at(megahertz(250), machine.spec), 0.75, 0.001);
  EXPECT_EQ(voltage_at(megahertz(500), test_machine({"power.least_voltage=1"}).spec), 1);
}

TEST(Governor, LetsABurstRunAtTheFullClockButNotALongJob) {
  const auto slowdown = [](unsigned us) {
    const TestTrace trace = TestTrace().launch(hot(us));
    return to_nanoseconds(replay(trace, capped()).time) / to_nanoseconds(replay(trace, {"power.limit=0 W"}).time);
  };
  EXPECT_EQ(slowdown(2), 1);
  EXPECT_GT(slowdown(40), 1.15);

  const RunResult result = replay(TestTrace().launch(hot(40)).again().again(), capped());
  EXPECT_NEAR(power_of(result).watts_over(result.time), 4, 0.3);
  EXPECT_TRUE(result.was_throttled(test_machine().spec));
}

TEST(Governor, WatchesALaunchThatBeginsWithAnIntervalOfNoWork) {
  const TestTrace trace = TestTrace().launch(hot(40));
  for (const bool sample : {false, true}) {
    const RunResult result = replay(trace, capped({"launch.start_latency=1500 ns"}), {.sample = sample});
    EXPECT_NEAR(power_of(result).watts_over(result.time), 4, 0.4) << sample;
  }
}

TEST(Governor, SlowsASampledRunAsMuchAsAnExactOne) {
  TestTrace trace = TestTrace().launch(hot(3));
  for (int i = 0; i < 40; ++i) trace.again();
  const RunResult exact = replay(trace, capped());
  const RunResult sampled = replay(trace, capped(), {.sample = true});
  EXPECT_NEAR(to_nanoseconds(sampled.time) / to_nanoseconds(exact.time), 1, 0.02);
  EXPECT_NEAR(power_of(sampled).energy.total() / power_of(exact).energy.total(), 1, 0.02);
}

TEST(Governor, SlowsSampledTensorWorkAsMuchAsExact) {
  TestTrace trace = TestTrace().launch({.blocks = 4, .warps = 4, .body = [](WarpScript& warp) {
                                          warp.loop(40, [&](unsigned) { warp << Sass("HGMMA.64x256x16.F32"); });
                                        }});
  for (int i = 0; i < 20; ++i) trace.again();
  const Settings settings = capped({"sm.tensor.clock_drop=200 MHz"});
  const RunResult exact = replay(trace, settings);
  EXPECT_TRUE(exact.was_throttled(test_machine().spec));
  const RunResult sampled = replay(trace, settings, {.sample = true});
  EXPECT_NEAR(to_nanoseconds(sampled.time) / to_nanoseconds(exact.time), 1, 0.03);
  EXPECT_NEAR(power_of(sampled).energy.total() / power_of(exact).energy.total(), 1, 0.03);
}

TEST(Governor, CouplesMigInstances) {
  ScenarioBench bench;
  bench.trace("hot", TestTrace().launch(hot(15, 2)));
  const std::string two =
      "sharing: mig\ntenants: [{name: a, trace: hot.wlt, repeat: 6}, {name: b, trace: hot.wlt, repeat: 6}]";
  EXPECT_LT(bench.run(two, {"power.limit=0 W"}).tenants[0].slowdown().value_or(9), 1.03);
  EXPECT_GT(bench.run(two, capped()).tenants[0].slowdown().value_or(0), 1.1);
}

TEST(Governor, SlowsTheBaselineOfALoneTenantToo) {
  ScenarioBench bench;
  bench.trace("hot", TestTrace().launch(hot(3)));
  const ScenarioResult result = bench.run("tenants: [{trace: hot.wlt, repeat: 40, jitter: false}]", capped());
  EXPECT_TRUE(result.run.was_throttled(test_machine().spec));
  EXPECT_NEAR(result.tenants[0].slowdown().value_or(0), 1, 0.01);
  EXPECT_NEAR(result.system_throughput.value_or(0), 1, 0.01);
}

TEST(Governor, SlowsASampledKernelThatStreamsOnceItsSmsCannotKeepUp) {
  TestTrace trace = TestTrace().launch(reading(kibibytes(256)));
  for (int i = 0; i < 20; ++i) trace.again();
  const Settings starved = capped({"power.limit=2 W", "l2.size=64 KiB", "power.least_clock=0.03"});
  const RunResult exact = replay(trace, starved);
  EXPECT_FALSE(power_of(exact).holds_limit);
  EXPECT_GT(exact.kernels.back().duration, replay(trace, {"l2.size=64 KiB"}).kernels.back().duration * 2);
  EXPECT_NEAR(to_nanoseconds(replay(trace, starved, {.sample = true}).kernels.back().duration) /
                  to_nanoseconds(exact.kernels.back().duration),
              1, 0.15);
  EXPECT_EQ(summarise(exact.kernels.back(), test_machine().spec).bound, "power limit");
}

TEST(Governor, SettlesAnewBeforeRepetitionsAreCopiedWhenATenantBeginsOrEnds) {
  ScenarioBench bench;
  bench.trace("hot", TestTrace().launch(hot(3, 2)));
  const std::string text =
      "sharing: green\nbaseline: false\ntenants: [{name: a, trace: hot.wlt, repeat: 900, jitter: false}, "
      "{name: b, trace: hot.wlt, repeat: 300, start: 2 ms, jitter: false}]";
  const Settings settings = capped({"power.limit=3 W", "power.interval=20 us", "power.window=100 us"});
  const ScenarioResult sampled = bench.run(text, settings, {.sample = true});
  const ScenarioResult copied = bench.run("reuse: true\n" + text, settings);
  EXPECT_TRUE(copied.reused());
  for (const std::size_t id : {0, 1}) EXPECT_NEAR(mean_us(copied.tenants[id]) / mean_us(sampled.tenants[id]), 1, 0.03);
}

TEST(Governor, ReadsTheProgressOfCohortsWithoutChangingIt) {
  ScenarioBench bench;
  bench.trace("waves", TestTrace().launch(napping(7, 41, true))).trace("long", TestTrace().launch(napping(300)));
  const auto finish_us = [&](const std::string& interval) {
    unsigned reports = 0;
    const ScenarioResult result =
        bench.run("sharing: mps\nbaseline: false\ntenants: [{trace: long.wlt}, {trace: waves.wlt, start: 10 us}]",
                  {"power.limit=0 W", "power.interval=" + interval},
                  {.sample = true, .progress = [&](const Progress&) { return ++reports < 10'000; }});
    return in_us(result.tenants[1].finish);
  };
  for (const char* interval : {"3 us", "20 us", "31 us", "50 us"})
    EXPECT_NEAR(finish_us(interval), finish_us("1 s"), 0.01) << interval;
}

TEST(Governor, SaysWhenItsKeysHadNoEffect) {
  const RunResult result = replay(TestTrace().launch(hot(1)));
  EXPECT_THAT(remark_on_key("power.window", test_machine().spec, result).value_or(""),
              ::testing::HasSubstr("never had to lower the clock"));
  const Settings low{"power.limit=2 W", "power.idle=1 W", "ideal.host=true"};
  EXPECT_THAT(
      remark_on_key("power.limit", test_machine(low).spec, replay(TestTrace().launch(hot(9)), low)).value_or(""),
      ::testing::HasSubstr("ended before the governor acted"));
  EXPECT_EQ(remark_on_key("power.picojoules.fp32", test_machine().spec, result), std::nullopt);
}

}  // namespace
}  // namespace warpline::models
