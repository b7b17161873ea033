#include "tests/models/sharing/scenario_bench.hpp"

namespace warpline::models {
namespace {

class Mechanism : public ::testing::Test, public ScenarioBench {
 protected:
  /// Tenants a and b on a.wlt and b.wlt.
  ScenarioResult run_pair(const std::string& sharing, const Settings& settings = {}, const RunOptions& options = {}) {
    return run("sharing: " + sharing + "\ntenants: [{trace: a.wlt}, {trace: b.wlt}]", settings, options);
  }
};

constexpr double kLaunchUs = 8;  // More than the host call, submission, start and end of one launch.

TEST_F(Mechanism, ExclusiveRunsWholeRepetitionsInOrderOfArrival) {
  trace("a", TestTrace().launch(napping(50)).again()).trace("b", TestTrace().launch(napping(10)));
  const ScenarioResult result = run_pair("exclusive", {"tenants.b.start=1us"});
  EXPECT_DOUBLE_EQ(spent_us(result.tenants[1], Activity::kQueue), in_us(result.tenants[0].finish) - 1);
  EXPECT_NEAR(result.tenants[0].slowdown().value_or(0), 1, 1e-9);
  EXPECT_NEAR(result.system_throughput.value_or(0), 1, 0.01);
}

TEST_F(Mechanism, AStuckWaitIsGivenUpBesideAnEndlessTenantHoweverShortTheSlices) {
  const auto grid_barrier = [](WarpScript& warp) {
    warp << Sass("RED.E.ADD").at(global(0)).only(1)
         << Sass("LDG.E.STRONG.GPU").at(global(0, 0)).does(traces::FlagWait{traces::TraceAddress(0), 6});
  };
  trace("a", TestTrace().launch(
                 {.blocks = 6, .shared = kibibytes(64), .flags = {traces::TraceAddress(0)}, .body = grid_barrier}));
  trace("b", TestTrace().launch(napping(100)));
  const Settings settings{"tenants.b.repeat=forever", "baseline=false", "contexts.time_slice=9us",
                          "contexts.switch_latency=20ns", "contexts.preemption_latency=2us"};
  const RunResult result =
      run_pair("time-slice", settings, {.progress = [](const Progress& done) { return done.kernels < 50; }}).run;
  EXPECT_FALSE(result.partial);
  EXPECT_EQ(result.counters[Counter::kRelaxedWaits], 4);
}

TEST_F(Mechanism, TimeSlicingPreemptsAtTheEndOfASliceAndResumesWhereItStopped) {
  trace("a", TestTrace().launch(napping(250, 4, true))).trace("b", TestTrace().launch(napping(10, 4, true)));
  const ScenarioResult result = run_pair("time-slice", {"tenants.b.start=30us"});
  // b waits for the other 70 us of the slice and a preemption; a for that, b's kernel, a gap and a plain switch.
  EXPECT_DOUBLE_EQ(spent_us(result.tenants[1], Activity::kSwitchedOut), 70 + 5 + 15);
  const double away = 5 + 15 + in_us(result.run.kernels[1].duration) + 1 + 5;
  EXPECT_DOUBLE_EQ(spent_us(result.tenants[0], Activity::kSwitchedOut), away);
  const KernelResult& alone = result.tenants[0].kernels_alone[0];
  EXPECT_NEAR(in_us(result.run.kernels[0].duration - alone.duration), away, 0.01);
  EXPECT_EQ(result.run.kernels[0].counters[Counter::kWarpCycles], alone.counters[Counter::kWarpCycles]);
  EXPECT_EQ(result.run.kernels[0].counters[Counter::kActiveCycles], alone.counters[Counter::kActiveCycles]);
}

TEST_F(Mechanism, TimeSlicingKeepsTheGpuBetweenQueuedKernels) {
  trace("a", TestTrace().launch(napping(10)).again().again()).trace("b", TestTrace().launch(napping(10)));
  const ScenarioResult result = run_pair("time-slice");
  EXPECT_EQ(spent_us(result.tenants[0], Activity::kSwitchedOut), 0);
  EXPECT_EQ(result.run.kernels[3].start, result.tenants[0].finish + microseconds(1 + 5));
}

TEST_F(Mechanism, OnlyACopyWithinTheGpuWaitsForItsTimeSlice) {
  traces::Copy copy;
  copy.destination = copy.source = TestTrace::kBuffer;
  copy.size = kibibytes(4);
  copy.direction = traces::Copy::Direction::kDeviceToDevice;
  trace("a", TestTrace().launch(napping(250))).trace("b", TestTrace().add({copy}));
  copy.direction = traces::Copy::Direction::kHostToDevice;
  trace("c", TestTrace().add({copy}));
  const ScenarioResult result =
      run("sharing: time-slice\ntenants: [{trace: a.wlt}, {trace: b.wlt, start: 30us}, {trace: c.wlt, start: 30us}]");
  EXPECT_DOUBLE_EQ(spent_us(result.tenants[1], Activity::kSwitchedOut), 70 + 5 + 15);
  EXPECT_EQ(spent_us(result.tenants[2], Activity::kSwitchedOut), 0);
}

TEST_F(Mechanism, TimeSlicingKeepsTheGpuThroughAMemset) {
  const traces::Memset fill{.destination = TestTrace::kBuffer, .size = kibibytes(64)};
  trace("a", TestTrace().launch(napping(10)).add({fill}).again()).trace("b", TestTrace().launch(napping(10)));
  EXPECT_EQ(spent_us(run_pair("time-slice").tenants[0], Activity::kSwitchedOut), 0);
}

TEST_F(Mechanism, TheLastGreenContextMayHaveWhatIsLeftOver) {
  trace("a", TestTrace().launch(napping(10))).trace("b", TestTrace().launch(napping(10)));
  const Settings sizes{"contexts.green_sm_step=3", "tenants.a.sms=3", "tenants.b.sms=1"};
  EXPECT_EQ(run_pair("green", sizes).tenants[1].sms, 1U);
}

TEST_F(Mechanism, AnMpsLimitCapsItsTenantAndReservesNothing) {
  trace("a", TestTrace().launch(napping(100, 8, true))).trace("b", TestTrace().launch(napping(10, 1, true)));
  const ScenarioResult open = run_pair("mps", {"tenants.b.sms=2"});
  EXPECT_NEAR(spent_us(open.tenants[1], Activity::kWaitingForSms), 200, 3) << "behind both waves of a";

  const ScenarioResult capped = run_pair("mps", {"tenants.a.sms=3"});
  EXPECT_NEAR(mean_us(capped.tenants[0]), 300, kLaunchUs + 1) << "three waves, though b leaves early";
  EXPECT_LT(spent_us(capped.tenants[1], Activity::kWaitingForSms), 0.1);
}

TEST_F(Mechanism, PriorityPutsWaitingBlocksFirstButPreemptsNone) {
  trace("a", TestTrace().launch(napping(100, 12, true))).trace("b", TestTrace().launch(napping(10, 1, true)));
  const auto wait = [&](const std::string& priority) {
    return spent_us(run_pair("streams", {"tenants.b.start=20us", "tenants.b.priority=" + priority}).tenants[1],
                    Activity::kWaitingForSms);
  };
  EXPECT_NEAR(wait("high"), 80, 2);
  EXPECT_NEAR(wait("normal"), 280, 3);
}

TEST_F(Mechanism, AGreenContextKeepsToItsSmsEvenWhenOthersIdle) {
  trace("a", TestTrace().launch(napping(100, 4, true))).trace("b", TestTrace().launch(napping(10, 3, true)));
  const ScenarioResult result = run_pair("green", {"tenants.a.sms=1"});
  EXPECT_NEAR(mean_us(result.tenants[0]), 400, kLaunchUs + 1);
  EXPECT_NEAR(mean_us(result.tenants[1]), 10, kLaunchUs);
}

TEST_F(Mechanism, ANeighbourSlowsATenantThroughSharedMemoryButNotAcrossMigInstances) {
  trace("a", TestTrace().launch(reading(mebibytes(1)))).trace("b", TestTrace().launch(reading(mebibytes(2))));
  for (const std::string partitions : {"l2.partitions=1", "l2.partitions=2"}) {
    const auto kernel_us = [&](const std::string& sharing, const std::string& neighbour_start) {
      const Settings settings{partitions, "baseline=false", "tenants.b.start=" + neighbour_start};
      return in_us(run_pair(sharing, settings).run.kernels[0].duration);
    };
    EXPECT_GT(kernel_us("mps", "0us"), kernel_us("mps", "1ms") * 1.5);
    EXPECT_GT(kernel_us("green", "0us"), kernel_us("green", "1ms") * 1.5);
    EXPECT_EQ(kernel_us("mig", "0us"), kernel_us("mig", "1ms"));
    EXPECT_NEAR(kernel_us("mig", "0us") / kernel_us("mps", "1ms"), 2, 0.25) << "half of the channels";
  }
  const TenantResult tenant = run_pair("mps").tenants[0];
  ASSERT_TRUE(tenant.shared && tenant.alone);
  EXPECT_GT(tenant.shared->l2_wait() + tenant.shared->dram_wait(), tenant.alone->l2_wait() + tenant.alone->dram_wait());
}

TEST_F(Mechanism, AMigProfileMayHaveLessOfL2ThanOfDram) {
  trace("a", TestTrace().launch(reading(kibibytes(704))).again());
  const auto reread = [&](const std::string& l2) {
    const auto table = folder().write(
        "table.yaml",
        "slots: 2\nprofiles: [{name: All, sms: 4, memory: 2 MiB, slots: 2, starts: [0], copy_engines: 1, most: 1" + l2 +
            "}]");
    const Settings settings{"baseline=false", "l2.size=1 MiB", "contexts.mig_profiles=" + table.string()};
    return run("sharing: mig\ntenants: [{trace: a.wlt, mig: all}]", settings)
        .run.kernels[1]
        .counters[Counter::kDramReadBytes];
  };
  EXPECT_LT(reread(""), 704 * 1024 / 4);
  EXPECT_GT(reread(", l2_slots: 1"), 704 * 1024 / 2);
}

TEST_F(Mechanism, TenantsOnOneTraceShareNoLines) {
  trace("a", TestTrace().launch(reading(kibibytes(64))));
  const ScenarioResult result =
      run("sharing: exclusive\ntenants: [{trace: a.wlt, repeat: 2}, {name: b, trace: a.wlt}]");
  EXPECT_EQ(result.run.kernels[1].counters[Counter::kDramReadBytes], 0) << "a's second repetition";
  EXPECT_GE(result.run.kernels[2].counters[Counter::kDramReadBytes], 64 * 1024);
}

TEST_F(Mechanism, ACopyFillsTheL2OfItsOwnInstanceAtThatInstancesRate) {
  const TestTrace fill =
      TestTrace().add({traces::Memset{TestTrace::kBuffer, kibibytes(64)}}).launch(reading(kibibytes(64)));
  trace("a", fill).trace("b", fill);
  const ScenarioResult result = run_pair("mig");
  for (const KernelResult& kernel : result.run.kernels) EXPECT_LT(kernel.counters[Counter::kDramReadBytes], 4096);
  for (const TenantResult& tenant : result.tenants) EXPECT_DOUBLE_EQ(spent_us(tenant, Activity::kCopy), 2 + 2.048);
}

TEST_F(Mechanism, AThirdStreamOnTwoQueuesWaitsBehindTheFirst) {
  TestTrace streams;
  for (traces::StreamId stream = 1; stream <= 3; ++stream) streams.launch(napping(100), stream).again(stream);
  trace("a", streams);
  const auto time_us = [&](const std::string& sharing, const Settings& settings) {
    return in_us(run("tenants: [{trace: a.wlt}]\nsharing: " + sharing, settings).run.time);
  };
  EXPECT_NEAR(time_us("time-slice", {}), 200, 20);
  EXPECT_NEAR(time_us("mps", {}), 300, 20);
  EXPECT_NEAR(time_us("mps", {"tenants.a.queues=3"}), 200, 20);
}

TEST_F(Mechanism, AGraphRemovesHostTimeAndKeepsTheOrder) {
  TestTrace chain = TestTrace().launch(napping(1));
  const traces::Launch launch{0, {TestTrace::kBuffer}};
  for (int link = 0; link < 9; ++link) chain.add({.what = launch, .host_gap = microseconds(10)});
  trace("a", chain.add({traces::Synchronize{}}).add({.what = launch, .stream = 1}));
  const TenantResult stream = run("tenants: [{trace: a.wlt}]").tenants[0];
  EXPECT_GT(spent_us(stream, Activity::kHost), 9 * 7);

  const ScenarioResult graph = run("tenants: [{trace: a.wlt, launch: graph}]");
  EXPECT_EQ(spent_us(graph.tenants[0], Activity::kHost), 3 + 3);
  const std::vector<KernelResult>& kernels = graph.run.kernels;
  EXPECT_EQ(kernels[0].start, microseconds(3 + 3));
  for (std::size_t next = 1; next < kernels.size(); ++next)
    EXPECT_EQ(kernels[next].start, kernels[next - 1].start + kernels[next - 1].duration + nanoseconds(200)) << next;
}

TEST_F(Mechanism, TheNodesOfARecordedGraphCanBeLaunchedOneByOne) {
  trace("a", TestTrace().add({traces::LaunchGraph{{{}, {0}, {1}}}}).launch({}).again().again());
  const auto period = [&](const std::string& launch) {
    const RunResult result = run("tenants: [{trace: a.wlt, repeat: 2, launch: " + launch + "}]").run;
    return result.kernels[5].start - result.kernels[4].start;
  };
  EXPECT_EQ(period("stream"), microseconds(2));
  EXPECT_LT(period("recorded"), nanoseconds(1200));
}

TEST_F(Mechanism, AProgrammaticLaunchOverlapsItsPredecessorUpToItsWait) {
  const auto sleep = [](std::int64_t us) { return Sass("NANOSLEEP").does(traces::Sleep{microseconds(us)}); };
  const auto time_us = [&](bool programmatic, const std::string& wait) {
    TestTrace pair;
    pair.launch({.blocks = 2, .warps = 2, .body = [&](WarpScript& warp) {
                   warp << sleep(20) << Sass("PREEXIT") << sleep(100);
                 }});
    // The kernel is first launched on a stream of its own, only to give it a number.
    pair.add({traces::CreateStream{0, true}, 1});
    pair.launch({.body = [&](WarpScript& warp) { warp << sleep(30) << Sass(wait) << sleep(10); }}, 1);
    pair.add({traces::Launch{1, {TestTrace::kBuffer}, programmatic}});
    const KernelResult last = replay(pair).kernels.back();
    return std::pair(in_us(last.start), in_us(last.start + last.duration));
  };
  EXPECT_NEAR(time_us(false, "ACQBULK").second, 160, kLaunchUs);
  EXPECT_NEAR(time_us(true, "ACQBULK").first, 20, kLaunchUs);
  EXPECT_NEAR(time_us(true, "ACQBULK").second, 135, 2);
  EXPECT_NEAR(time_us(true, "NOP").second, 125, 2) << "it may not end before its predecessor";
}

TEST_F(Mechanism, ALaunchTakesTheVariantNearestToItsTenantsSms) {
  TestTrace variants = TestTrace().launch({.name = "for_four"}).launch({.name = "for_one"});
  const std::vector buffers{TestTrace::kBuffer};
  trace("a", variants.add({traces::Launch{0, buffers, false, {{4, 0, buffers}, {1, 1, buffers}}}}));
  const auto chosen = [&](const std::string& sms, const std::string& sharing = "mps") {
    warnings.clear();
    return run("sharing: " + sharing + "\ntenants: [{trace: a.wlt, sms: " + sms + "}]").run.kernels[2].name;
  };
  EXPECT_EQ(chosen("1"), "for_one");
  EXPECT_TRUE(warnings.empty());
  EXPECT_EQ(chosen("1", "green"), "for_four") << "a green context hides no SM from the program";
  EXPECT_TRUE(warnings.empty());
  EXPECT_EQ(chosen("3"), "for_four");
  ASSERT_EQ(warnings.size(), 1U);
  EXPECT_TRUE(mentions(warnings[0], "captured for another number of SMs"));
}

TEST_F(Mechanism, AGridThatCannotBeResidentFinishesBesideAnEndlessNeighbour) {
  const traces::TraceAddress flag;
  TestKernel barrier{.blocks = 4, .shared = kibibytes(64), .flags = {flag}, .body = [&](WarpScript& warp) {
                       warp << Sass("RED.E.ADD").only(1).at(global(0))
                            << Sass("LDG.E.STRONG.GPU").to(0).only(1).at(global(0)).does(traces::FlagWait{flag, 4});
                     }};
  trace("a", TestTrace().launch(barrier)).trace("b", TestTrace().launch(napping(5)));
  const ScenarioResult result = run_pair("green", {"tenants.b.repeat=forever"});
  EXPECT_EQ(result.tenants[0].repetitions, 1U);
  EXPECT_EQ(result.run.counters[Counter::kRelaxedWaits], 2);
  EXPECT_LT(mean_us(run_pair("green", {"tenants.b.start=1s"}).tenants[0]), 50) << "nor does it wait for an idle one";
}

// Slices of a microsecond cut into loads, barriers and clusters. The run itself checks that nothing is lost.
TEST_F(Mechanism, EveryMechanismAccountsForAllTimeAndIgnoresTheOrderOfPartitions) {
  const TestKernel mixed{.blocks = 12, .warps = 6, .cluster = 2, .shared = kibibytes(20), .body = [](WarpScript& warp) {
                           warp.loop(4, [&](unsigned trip) {
                             const std::int64_t place = std::int64_t{(warp.block * 6 + warp.warp) * 4 + trip} * 4096;
                             warp << Sass("LDG.E").to(0).at(global(place, 64)) << Sass("STS").from(0).at(shared(0))
                                  << Sass("BAR.SYNC") << Sass("UCGABAR_ARV") << Sass("UCGABAR_WAIT")
                                  << Sass("STG.E").from(0).at(global(place));
                           });
                         }};
  trace("a", TestTrace().launch(mixed, 1).again(2).add({traces::Memset{TestTrace::kBuffer, kibibytes(8)}}));
  trace("b", TestTrace().launch(reading(kibibytes(128))).launch(mixed));
  const Settings settings{"contexts.time_slice=1us",  "contexts.switch_latency=20ns",
                          "tenants.a.repeat=forever", "contexts.preemption_latency=0s",
                          "tenants.b.repeat=2",       "baseline=false",
                          "tenants.a.sms=2"};
  for (const std::string_view sharing : kSharingNames) {
    const RunResult result = run_pair(std::string(sharing), settings).run;
    EXPECT_EQ(result, run_pair(std::string(sharing), settings, {.shuffle_seed = 5}).run) << sharing;
    ASSERT_EQ(result.tenants[1].repetitions.size(), 2U);
    for (const Repetition& repetition : result.tenants[1].repetitions) {
      Time sum;
      for (std::size_t activity = 0; activity < kActivityNames.size(); ++activity)
        sum += repetition.spent[static_cast<Activity>(activity)];
      EXPECT_EQ(sum, repetition.latency()) << sharing;
    }
  }
}

TEST(TenantFigures, DramWaitIsTheMeanOfTheFillsAlone) {
  TenantFigures figures;
  figures.counters[Counter::kDramQueueTime] = (nanoseconds(246) * 3).count();
  figures.counters[Counter::kDramFills] = 3;
  figures.counters[Counter::kDramRequests] = 4;
  EXPECT_EQ(figures.dram_wait(), nanoseconds(246));
}

}  // namespace
}  // namespace warpline::models
