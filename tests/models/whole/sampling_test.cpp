#include <algorithm>

#include "models/sampling/launch_sampler.hpp"
#include "tests/models/whole/replay.hpp"
#include "tests/support/input_error.hpp"

namespace warpline::models {
namespace {

constexpr Bytes kBufferSpacing = mebibytes(16);

TestKernel sweep_over(std::string name, Bytes size, const char* opcode = "LDG.E") {
  constexpr unsigned kBlocks = 8;
  const auto trips = static_cast<unsigned>(size / kLineSize / kBlocks);
  return {.name = std::move(name), .blocks = kBlocks, .body = [=](WarpScript& warp) {
            warp.loop(trips, [&](unsigned trip) {
              warp << Sass(opcode).to(0).at(global((kLineSize * (warp.block * trips + trip)).count()));
              warp << Sass("FADD").to(1).from(0);
            });
          }};
}

traces::Command launch_with_buffer(traces::KernelId kernel, unsigned buffer, bool programmatic = false) {
  return {traces::Launch{kernel, {TestTrace::kBuffer + kBufferSpacing * buffer}, programmatic}};
}

std::ptrdiff_t extrapolated_in(const RunResult& result) {
  return std::ranges::count_if(result.kernels, &KernelResult::extrapolated);
}

// Runs the trace both ways, and expects each launch to take the same time within `tolerance`.
RunResult expect_sample_agrees(const TestTrace& trace, double tolerance = 0.02) {
  const RunResult full = replay(trace);
  RunResult sampled = replay(trace, {}, {.sample = true});
  EXPECT_EQ(extrapolated_in(full), 0);
  EXPECT_FALSE(full.uncertainty);
  EXPECT_TRUE(sampled.uncertainty);
  EXPECT_EQ(sampled.counters[Counter::kWarpInstructions], full.counters[Counter::kWarpInstructions]);
  const auto running = [](const RunResult& run) {
    return to_nanoseconds(run.tenants[0].repetitions[0].spent[Activity::kRunning]);
  };
  EXPECT_NEAR(running(sampled), running(full), running(full) * 0.05);
  EXPECT_EQ(sampled.kernels.size(), full.kernels.size());
  for (std::size_t i = 0; i < std::min(full.kernels.size(), sampled.kernels.size()); ++i) {
    const double expected = to_nanoseconds(full.kernels[i].duration);
    EXPECT_NEAR(to_nanoseconds(sampled.kernels[i].duration), expected, expected * tolerance) << "launch " << i;
  }
  return sampled;
}

TEST(Sampling, SimulatesFewOfManyEqualLaunches) {
  TestTrace trace = TestTrace().launch(sweep_over("read", kibibytes(32)));
  for (int i = 1; i < 100; ++i) trace.again();
  // The first has no predecessor. Of the others, two are simulated at once and one more at the 16th.
  EXPECT_EQ(extrapolated_in(expect_sample_agrees(trace)), 96);
}

TEST(Sampling, TellsALaunchOnFreshDataFromOneOnCachedData) {
  TestTrace trace = TestTrace().launch(sweep_over("read", kibibytes(32)));
  for (unsigned layer = 1; layer <= 12; ++layer)
    trace.add(launch_with_buffer(0, layer)).add(launch_with_buffer(0, layer));
  const RunResult sampled = expect_sample_agrees(trace);
  const KernelResult& fresh = sampled.kernels[23];
  const KernelResult& cached = sampled.kernels[24];
  EXPECT_TRUE(fresh.extrapolated && cached.extrapolated);
  EXPECT_EQ(fresh.counters[Counter::kDramReadBytes], kibibytes(32).count());
  EXPECT_EQ(cached.counters[Counter::kDramReadBytes], 0);
}

TEST(Sampling, ANewKernelFindsInL2WhatExtrapolatedOnesLeftThere) {
  for (const char* opcode : {"LDG.E", "STG.E"}) {
    TestTrace trace = TestTrace().launch(sweep_over("layer", kibibytes(32), opcode));
    for (unsigned layer = 1; layer <= 8; ++layer) trace.add(launch_with_buffer(0, layer));
    trace.launch(sweep_over("first", kibibytes(32))).add(launch_with_buffer(1, 8));
    const RunResult sampled = expect_sample_agrees(trace);
    EXPECT_TRUE(sampled.kernels[8].extrapolated);
    EXPECT_FALSE(sampled.kernels.back().extrapolated);
    EXPECT_EQ(sampled.kernels.back().counters[Counter::kDramReadBytes], 0) << opcode;
  }
}

TEST(Sampling, ExtrapolatedLaunchesEvictToo) {
  TestTrace trace = TestTrace().launch(sweep_over("layer", kibibytes(128)));
  for (unsigned layer = 1; layer <= 14; ++layer) trace.add(launch_with_buffer(0, layer));
  trace.launch(sweep_over("last", kibibytes(128)));
  // Each buffer meets DRAM's banks in another way, so the launches differ by a few percent.
  EXPECT_GE(expect_sample_agrees(trace, 0.05).kernels.back().counters[Counter::kDramReadBytes], kibibytes(128).count());
}

TEST(Sampling, KeepsTheOverlapOfProgrammaticLaunches) {
  const auto sleep = [](std::int64_t us) { return Sass("NANOSLEEP").does(traces::Sleep{microseconds(us)}); };
  TestTrace trace = TestTrace().launch({.body = [&](WarpScript& warp) {
    warp << sleep(5) << Sass("ACQBULK") << sleep(20) << Sass("PREEXIT") << sleep(10);
  }});
  for (int i = 0; i < 12; ++i) trace.add(launch_with_buffer(0, 0, true));
  const RunResult sampled = expect_sample_agrees(trace);
  EXPECT_GE(extrapolated_in(sampled), 6);
  EXPECT_NEAR(to_nanoseconds(sampled.time), to_nanoseconds(replay(trace).time), 1000);
}

TEST(Sampling, SimulatesEveryLaunchThatSharesTheGpu) {
  TestTrace trace;
  trace.add({traces::CreateStream{0, true}, 1}).add({traces::CreateStream{0, true}, 2});
  trace.launch(sweep_over("read", kibibytes(256)), 1).again(2);
  for (int i = 0; i < 6; ++i) trace.again(1).again(2);
  EXPECT_EQ(extrapolated_in(expect_sample_agrees(trace, 0)), 0);
}

TEST(Sampling, TheUncertaintyFollowsFromTheSpreadOfTheSamples) {
  LaunchSampler sampler(mebibytes(1));
  const LaunchContext launch{.memory = AddressMap(test_machine().spec.l2)};
  sampler.classify({}, launch);
  const auto simulate_one = [&](std::int64_t ns) {
    const LaunchSampler::KindId kind = sampler.classify({}, launch);
    EXPECT_FALSE(sampler.estimate(kind));
    KernelResult result;
    sampler.finish({kind, {nanoseconds(ns)}}, result);
    return kind;
  };
  simulate_one(9'850);
  simulate_one(10'150);  // A standard error of 1.5% calls for a third.
  const LaunchSampler::KindId kind = simulate_one(10'000);
  EXPECT_EQ(sampler.estimate(kind).value_or(LaunchSampler::Timing{}).own, nanoseconds(10'000));
  for (int i = 0; i < 6; ++i) sampler.leave_out(kind, {});
  EXPECT_EQ(sampler.uncertainty(), nanoseconds(1'273));  // 2 × 150 ns × √(36 / 3 + 6)
}

TEST(Sampling, IsRefusedWherePagesHaveHomes) {
  const TestTrace trace = TestTrace().launch({});
  EXPECT_TRUE(
      mentions(testing::input_error_of([&] { replay(trace, {"modules.count=2"}, {.sample = true}); }), "--sample"));
}

}  // namespace
}  // namespace warpline::models
