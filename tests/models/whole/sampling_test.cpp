#include <algorithm>
#include <fstream>

#include "models/sampling/outcome_cache.hpp"
#include "tests/models/whole/replay.hpp"
#include "tests/support/temp_dir.hpp"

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

// Blocks that have an SM each, and do a chain of slow instructions for as many trips as `trips_of` says.
TestKernel chains(unsigned blocks, const std::function<unsigned(unsigned)>& trips_of) {
  return {.blocks = blocks, .shared = kibibytes(64), .body = [=](WarpScript& warp) {
            warp.loop(trips_of(warp.block), [&](unsigned) { warp << Sass("MUFU").to(0).from(0) << Sass("BRA"); });
          }};
}

traces::Command launch_with_buffer(traces::KernelId kernel, unsigned buffer, bool programmatic = false) {
  return {traces::Launch{kernel, {TestTrace::kBuffer + kBufferSpacing * buffer}, programmatic}};
}

TestTrace layers(unsigned count, const TestKernel& kernel) {
  TestTrace trace = TestTrace().launch(kernel);
  for (unsigned layer = 1; layer < count; ++layer) trace.add(launch_with_buffer(0, layer));
  return trace;
}

std::ptrdiff_t extrapolated_in(const RunResult& result) {
  return std::ranges::count_if(result.kernels, &KernelResult::extrapolated);
}

double simulated_share(const RunResult& result) {
  return to_nanoseconds(result.sources.simulated) / to_nanoseconds(result.sources.simulated + result.sources.reused);
}

// Runs the trace both ways, and expects each launch to take the same time within `tolerance`.
RunResult expect_sample_agrees(const TestTrace& trace, double tolerance = 0.02, const Settings& settings = {}) {
  const RunResult full = replay(trace, settings);
  RunResult sampled = replay(trace, settings, {.sample = true});
  EXPECT_EQ(simulated_share(full), 1);
  EXPECT_FALSE(full.uncertainty);
  EXPECT_TRUE(sampled.uncertainty);
  EXPECT_EQ(sampled.counters[Counter::kWarpInstructions], full.counters[Counter::kWarpInstructions]);
  const auto running = [](const RunResult& run) {
    return to_nanoseconds(run.tenants[0].repetitions[0].spent[Activity::kRunning]);
  };
  EXPECT_NEAR(running(sampled), running(full), running(full) * std::max(0.05, tolerance));
  EXPECT_EQ(sampled.kernels.size(), full.kernels.size());
  for (std::size_t i = 0; i < std::min(full.kernels.size(), sampled.kernels.size()); ++i) {
    const double expected = to_nanoseconds(full.kernels[i].duration);
    EXPECT_NEAR(to_nanoseconds(sampled.kernels[i].duration), expected, expected * tolerance) << "launch " << i;
  }
  return sampled;
}

TEST(Sampling, SimulatesEqualLaunchesOnceColdAndOnceWarm) {
  TestTrace trace = TestTrace().launch(sweep_over("read", kibibytes(32)));
  for (int i = 1; i < 50; ++i) trace.again();
  EXPECT_EQ(extrapolated_in(expect_sample_agrees(trace)), 48);
}

TEST(Sampling, TellsALaunchOnFreshDataFromOneOnCachedData) {
  TestTrace trace = TestTrace().launch(sweep_over("read", kibibytes(32)));
  for (unsigned layer = 1; layer <= 12; ++layer)
    trace.add(launch_with_buffer(0, layer)).add(launch_with_buffer(0, layer));
  const RunResult sampled = expect_sample_agrees(trace, 0.05);
  const KernelResult& fresh = sampled.kernels[23];
  const KernelResult& cached = sampled.kernels[24];
  EXPECT_TRUE(fresh.extrapolated && cached.extrapolated);
  EXPECT_EQ(fresh.counters[Counter::kDramReadBytes], kibibytes(32).count());
  EXPECT_EQ(cached.counters[Counter::kDramReadBytes], 0);
}

TEST(Sampling, ANewKernelFindsInL2WhatExtrapolatedOnesLeftThere) {
  for (const char* opcode : {"LDG.E", "STG.E"}) {
    TestTrace trace = layers(9, sweep_over("layer", kibibytes(32), opcode));
    trace.launch(sweep_over("first", kibibytes(32))).add(launch_with_buffer(1, 8));
    const RunResult sampled = expect_sample_agrees(trace, 0.05);
    EXPECT_TRUE(sampled.kernels[8].extrapolated);
    EXPECT_EQ(sampled.kernels.back().counters[Counter::kDramReadBytes], 0) << opcode;
  }
}

TEST(Sampling, ExtrapolatedLaunchesEvictToo) {
  TestTrace trace = layers(15, sweep_over("layer", kibibytes(128)));
  trace.launch(sweep_over("last", kibibytes(128)));
  // Each buffer meets DRAM's banks in another way, so the launches differ by a few percent.
  EXPECT_GE(expect_sample_agrees(trace, 0.05).kernels.back().counters[Counter::kDramReadBytes], kibibytes(128).count());
}

TEST(Sampling, LongStreamsOfOneCodeShareAnOutcomeIfTheirWorkIsAlmostEqual) {
  const auto durations = [](Bytes second) {
    const TestTrace trace = TestTrace().launch(sweep_over("step", kibibytes(512))).launch(sweep_over("step", second));
    const RunResult sampled = expect_sample_agrees(trace, 0.1, {"l2.size=64 KiB"});
    return std::pair(sampled.kernels[0].duration, sampled.kernels[1].duration);
  };
  const auto [first, alike] = durations(kibibytes(514));
  EXPECT_EQ(alike, first);
  EXPECT_GT(durations(kibibytes(560)).second, first);
}

TEST(Sampling, TheFirstWarpToTriggerReleasesADependentLaunch) {
  const auto time_with = [](const char* first_warp) {
    TestTrace trace = TestTrace().launch({.warps = 2, .body = [=](WarpScript& warp) {
                                            warp << Sass(warp.warp == 0 ? first_warp : "NOP")
                                                 << Sass("NANOSLEEP").does(traces::Sleep{microseconds(100)});
                                          }});
    return replay(trace.add(launch_with_buffer(0, 0, true))).time;
  };
  EXPECT_LT(time_with("PREEXIT") + microseconds(50), time_with("NOP"));
}

TEST(Sampling, ALaunchWritesBackWhatEarlierOnesLeftDirty) {
  const TestTrace trace = layers(8, sweep_over("fill", kibibytes(256), "STG.E"));
  const auto written = [](const RunResult& run) { return run.kernels.back().counters[Counter::kDramWriteBytes]; };
  EXPECT_NEAR(written(replay(trace, {}, {.sample = true})), written(replay(trace)), kibibytes(48).count());
  EXPECT_GT(written(replay(trace)), kibibytes(200).count());
}

TEST(Sampling, ALaunchWritesBackTheLinesThatL2HasSpared) {
  TestKernel triad = sweep_over("triad", kibibytes(256));
  triad.body = [](WarpScript& warp) {
    warp << Sass("NANOSLEEP").does(traces::Sleep{nanoseconds(1)});  // So that nothing of it is forecast.
    warp.loop(256, [&](unsigned trip) {
      const Bytes place = kLineSize * (warp.block * 256 + trip);
      warp << Sass("LDG.E").to(0).at(global(place.count()))
           << Sass("LDG.E").to(1).at(global((place + mebibytes(2)).count()))
           << Sass("STG.E").from(0).from(1).at(global((place + mebibytes(4)).count()));
    });
  };
  const Settings settings{"l2.size=512 KiB", "l2.ways=16", "l2.dirty_ways=12", "l2.dirty_lifetime=4"};
  const auto written = [&](bool sample) {
    return replay(layers(8, triad), settings, {.sample = sample}).kernels.back().counters[Counter::kDramWriteBytes];
  };
  EXPECT_NEAR(written(true), written(false), kibibytes(48).count());
}

TEST(Sampling, WhatWasWrittenLastStaysBesideWhatWasReadAgainAndAgain) {
  TestKernel softmax = sweep_over("softmax", mebibytes(1));
  softmax.body = [](WarpScript& warp) {
    warp << Sass("NANOSLEEP").does(traces::Sleep{nanoseconds(1)});
    const auto line = [&](unsigned trip) { return (kLineSize * (warp.block * 1024 + trip % 1024)).count(); };
    warp.loop(2048, [&](unsigned trip) { warp << Sass("LDG.E.CG").to(0).at(global(line(trip))); });
    warp.loop(1024, [&](unsigned trip) {
      warp << Sass("LDG.E.CG").to(0).at(global(line(trip))) << Sass("STG.E").from(0).at(global(line(trip) + (4 << 20)));
    });
  };
  const TestTrace trace = TestTrace().launch(softmax);
  EXPECT_NEAR(replay(trace, {}, {.sample = true}).dirty_at_end.count(), replay(trace).dirty_at_end.count(),
              kibibytes(64).count());
}

TEST(Sampling, AStreamThatAsksToBeEvictedFirstSparesWhatL2Holds) {
  const TestTrace trace = TestTrace()
                              .launch(sweep_over("table", kibibytes(64)))
                              .add(launch_with_buffer(0, 1))
                              .launch(sweep_over("stream", mebibytes(2), "LDG.E.EF"))
                              .add(launch_with_buffer(0, 1));
  EXPECT_LT(expect_sample_agrees(trace, 0.05).kernels.back().counters[Counter::kDramReadBytes], kibibytes(8).count());
}

TEST(Sampling, SimulatesInFullWhereAWindowKeepsLinesInL2) {
  const auto bytes_read_again = [](std::uint8_t hit_percent) {
    traces::Command first = launch_with_buffer(0, 1);
    std::get<traces::Launch>(first.what).persistence = {.window = TestTrace::kBuffer + kBufferSpacing,
                                                        .size = kibibytes(32),
                                                        .hit_percent = hit_percent,
                                                        .hit = traces::Retention::kEvictLast,
                                                        .set_aside = kibibytes(64)};
    const TestTrace trace = TestTrace()
                                .launch(sweep_over("table", kibibytes(32)))
                                .add(first)
                                .launch(sweep_over("stream", mebibytes(1)))
                                .add(launch_with_buffer(0, 1));
    const RunResult result = replay(trace, {"l2.size=128 KiB"}, {.sample = true});
    EXPECT_EQ(extrapolated_in(result), 0);
    return Bytes(result.kernels.back().counters[Counter::kDramReadBytes]);
  };
  EXPECT_LT(bytes_read_again(100), kibibytes(2));
  EXPECT_NEAR(bytes_read_again(50).count(), kibibytes(16).count(), kibibytes(3).count());
  EXPECT_GE(bytes_read_again(0), kibibytes(32));
}

TEST(Sampling, KeepsTheOverlapOfProgrammaticLaunches) {
  const auto sleep = [](std::int64_t us) { return Sass("NANOSLEEP").does(traces::Sleep{microseconds(us)}); };
  TestTrace trace = TestTrace().launch({.body = [&](WarpScript& warp) {
    warp << sleep(5) << Sass("ACQBULK") << sleep(20) << Sass("PREEXIT") << sleep(10);
  }});
  for (int i = 0; i < 12; ++i) trace.add(launch_with_buffer(0, 0, true));
  const RunResult sampled = expect_sample_agrees(trace);
  EXPECT_GE(extrapolated_in(sampled), 6);
  EXPECT_NEAR(to_nanoseconds(sampled.time), to_nanoseconds(replay(trace).time), 3000);
}

TEST(Sampling, LaunchesOfTwoStreamsSlowEachOther) {
  TestTrace trace;
  trace.add({traces::CreateStream{0, true}, 1}).add({traces::CreateStream{0, true}, 2});
  trace.launch({.blocks = 4,
                .warps = 8,
                .body =
                    [](WarpScript& warp) {
                      warp.loop(400, [&](unsigned) { warp << Sass("MUFU").to(0) << Sass("MUFU").to(1); });
                    }},
               1);
  const Time alone = replay(trace).kernels.front().duration;
  for (int i = 0; i < 3; ++i) trace.again(2).again(1);
  const RunResult sampled = replay(trace, {}, {.sample = true});
  EXPECT_GT(sampled.kernels[2].duration, alone * 3 / 2);
  EXPECT_NEAR(to_nanoseconds(sampled.time) / to_nanoseconds(replay(trace).time), 1, 0.03);
}

TEST(Sampling, FollowsPagesToWhereTheyWereFirstTouched) {
  const Settings modules{"modules.count=2", "policies.pages=first-touch", "policies.blocks=distributed",
                         "pages.size=4KiB"};
  // Block 0 writes it all, so half of the readers find their part in the other module.
  TestTrace trace =
      TestTrace().launch({.name = "fill", .body = [](WarpScript& warp) {
                            warp.loop(512, [&](unsigned line) { warp << Sass("STG.E").at(global(line * 128L)); });
                          }});
  trace.launch(sweep_over("read", kibibytes(64))).again().add(launch_with_buffer(1, 1));
  const RunResult sampled = expect_sample_agrees(trace, 0.05, modules);
  EXPECT_EQ(sampled.kernels[2].remote_bytes(), kibibytes(32));
  EXPECT_EQ(sampled.kernels[3].remote_bytes(), Bytes(0));
  const auto carried = [](const RunResult& run) {
    Bytes sum;
    for (const LinkResult& link : run.fabric.links) sum += link.payload;
    return sum;
  };
  EXPECT_GE(carried(sampled), kibibytes(64));
  EXPECT_EQ(carried(sampled), carried(replay(trace, modules)));
}

TEST(Sampling, SimulatesInFullWhereAPolicyDecidesWhatL2Keeps) {
  const TestTrace trace = layers(4, sweep_over("layer", kibibytes(32)));
  std::string warning;
  const RunResult asked = replay(trace, {"policies.l2_replacement=srrip"},
                                 {.sample = true, .warn = [&](const std::string& text) { warning = text; }});
  EXPECT_EQ(asked, replay(trace, {"policies.l2_replacement=srrip"}));
  EXPECT_TRUE(mentions(warning, "policies.l2_replacement"));
}

TEST(SteadyWaves, AreSkipped) {
  const RunResult sampled = expect_sample_agrees(TestTrace().launch(chains(801, [](unsigned) { return 40; })), 0.01);
  EXPECT_LT(simulated_share(sampled), 0.2);
}

TEST(SteadyWaves, LongBlocksAreForecastWithinTheirFirstWave) {
  const TestTrace trace = TestTrace().launch(chains(12, [](unsigned) { return 8000; }));
  EXPECT_LT(simulated_share(expect_sample_agrees(trace)), 0.2);
}

TEST(SteadyWaves, MayGrowShorterAsInCausalAttention) {
  const TestTrace trace = TestTrace().launch(chains(400, [](unsigned block) { return 10 + (400 - block) / 3; }));
  EXPECT_LT(simulated_share(expect_sample_agrees(trace, 0.01)), 0.2);
}

TEST(SteadyWaves, ALongLoopOfBlocksThatStayIsSkippedUpToItsLongest) {
  const TestTrace trace = TestTrace().launch(chains(4, [](unsigned block) { return block == 2 ? 9000 : 6000; }));
  EXPECT_LT(simulated_share(expect_sample_agrees(trace, 0.01)), 0.2);
}

TEST(SteadyWaves, CodeThatHasYetToRunIsNotGuessed) {
  const TestTrace trace = TestTrace().launch({.body = [](WarpScript& warp) {
    warp.loop(3000, [&](unsigned) { warp << Sass("FADD").to(0).from(0) << Sass("BRA"); });
    warp.loop(3000, [&](unsigned) { warp << Sass("MUFU").to(0).from(0) << Sass("MUFU").to(0).from(0) << Sass("BRA"); });
  }});
  expect_sample_agrees(trace, 0.01);
}

TEST(SteadyWaves, AFewInstructionsThatWriteMuchAreNotGuessed) {
  const TestTrace trace =
      TestTrace().launch({.blocks = 4, .body = [](WarpScript& warp) {
                            warp.loop(8000, [&](unsigned) { warp << Sass("FADD").to(0).from(0) << Sass("BRA"); });
                            warp.loop(128, [&](unsigned trip) {
                              warp << Sass("STG.E").at(global((warp.block * 128L + trip) * 4096, 128));
                            });
                          }});
  expect_sample_agrees(trace, 0.03);
}

TEST(SteadyWaves, AColdFirstRunDoesNotPriceTheLaterOnes) {
  const TestTrace trace = TestTrace().launch({.body = [](WarpScript& warp) {
    warp.loop(12, [&](unsigned) {
      warp.loop(400, [&](unsigned) { warp << Sass("FADD").to(0).from(0) << Sass("BRA"); });
      for (std::int64_t line = 0; line < 32; ++line) warp << Sass("LDG.E").to(0).from(0).at(global(line * 128));
      warp << Sass("BRA");
    });
  }});
  expect_sample_agrees(trace, 0.03);
}

TEST(SteadyWaves, WarpsThatTakeAFewTurnsAreNotPricedByOneOfThem) {
  for (const unsigned trips : {700, 1000, 1400}) {
    const TestTrace trace = TestTrace().launch({.warps = 2, .body = [=](WarpScript& warp) {
                                                  warp.loop(5, [&](unsigned turn) {
                                                    warp << Sass("BAR.SYNC");
                                                    warp.loop(turn % 2 == warp.warp ? trips : 1, [&](unsigned) {
                                                      warp << Sass("FADD").to(0).from(0) << Sass("BRA");
                                                    });
                                                    warp << Sass("BRA");
                                                  });
                                                }});
    expect_sample_agrees(trace, 0.05);
  }
}

TEST(SteadyWaves, BlocksThatTurnFromCachedToFreshDataAreNotTakenForTheFirst) {
  const TestTrace trace =
      TestTrace().launch({.blocks = 600, .warps = 4, .shared = kibibytes(64), .body = [](WarpScript& warp) {
                            const std::int64_t first = warp.block < 450 ? 0 : (warp.block * 4L + warp.warp) * 8;
                            warp.loop(8, [&](unsigned trip) {
                              warp << Sass("LDG.E").to(0).at(global((first + trip) * 128))
                                   << Sass("FADD").to(1).from(0);
                            });
                          }});
  expect_sample_agrees(trace, 0.03);
}

class CachedOutcomes : public ::testing::Test {
 protected:
  RunResult run(const TestTrace& trace, const Settings& settings = {}, unsigned threads = 1) {
    return replay(trace, settings,
                  {.sample = true, .threads = threads, .outcomes = std::make_shared<OutcomeCache>(folder_.path())});
  }

  std::vector<std::filesystem::path> files() const {
    std::vector<std::filesystem::path> found;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder_.path())) {
      if (entry.is_regular_file() && entry.path().filename() != "claims") found.push_back(entry.path());
    }
    return found;
  }

  testing::TempDir folder_;
  TestTrace trace_ = layers(4, sweep_over("layer", kibibytes(32))).launch(sweep_over("last", kibibytes(16)));
};

TEST_F(CachedOutcomes, GiveTheSameResultColdWarmAndOnAnyThreads) {
  const RunResult uncached = replay(trace_, {}, {.sample = true});
  EXPECT_EQ(run(trace_, {}, 3), uncached);
  const std::size_t kept = files().size();
  EXPECT_GE(kept, 4U);
  EXPECT_EQ(run(trace_), uncached);
  EXPECT_EQ(files().size(), kept);
}

TEST_F(CachedOutcomes, ServeOtherLinksAndHostsButNoOtherGpuOrKernel) {
  run(trace_);
  const std::size_t kept = files().size();
  run(trace_, {"nvlink.lanes=2", "host.launch_cost=9us"});
  EXPECT_EQ(files().size(), kept);
  const Settings slower{"dram.latency=900ns"};
  EXPECT_EQ(run(trace_, slower), replay(trace_, slower, {.sample = true}));
  const TestTrace other = layers(4, sweep_over("layer", kibibytes(48)));
  EXPECT_EQ(run(other), replay(other, {}, {.sample = true}));
}

TEST_F(CachedOutcomes, ServeOtherPowerLimitsButNoOtherEnergies) {
  run(trace_);
  const std::size_t kept = files().size();
  run(trace_, {"power.limit=9000 W"});
  EXPECT_EQ(files().size(), kept);
  run(trace_, {"power.picojoules.tensor=2"});
  EXPECT_GT(files().size(), kept);
}

TEST_F(CachedOutcomes, ThatWereCutShortOrDamagedAreMadeAgain) {
  const RunResult first = run(trace_);
  bool cuts = false;
  for (const std::filesystem::path& file : files()) {
    if ((cuts = !cuts)) {
      std::filesystem::resize_file(file, 40);
    } else {
      std::fstream(file, std::ios::in | std::ios::out | std::ios::binary).seekp(34) << "damage";
    }
  }
  EXPECT_EQ(run(trace_), first);
}

TEST_F(CachedOutcomes, StayWithinTheirLimit) {
  OutcomeCache cache(folder_.path(), mebibytes(2));
  for (int i = 0; i < 1000; ++i) cache.add(OutcomeCache::key_of(std::to_string(i)), "outcome", true);
  EXPECT_LE(files().size(), 512U);
  EXPECT_GT(files().size(), 400U);
}

TEST_F(CachedOutcomes, AreClaimedByOneRunAtATimeAndNeverWaitedFor) {
  const OutcomeCache::Key key = OutcomeCache::key_of("kernel");
  OutcomeCache one(folder_.path());
  OutcomeCache other(folder_.path());
  {
    const OutcomeCache::Claim first(one, key);
    EXPECT_TRUE(first.is_granted());
    EXPECT_FALSE(OutcomeCache::Claim(other, key).is_granted());
  }
  EXPECT_TRUE(OutcomeCache::Claim(other, key).is_granted());
}

}  // namespace
}  // namespace warpline::models
