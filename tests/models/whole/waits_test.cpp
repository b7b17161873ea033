#include "tests/models/whole/replay.hpp"

namespace warpline::models {
namespace {

using traces::BulkCopy;
using traces::FlagWait;
using traces::MbarrierSignal;
using traces::MbarrierWait;
using Script = std::function<void(WarpScript&)>;

constexpr traces::TraceAddress kFlag(0);

Sass nap(std::int64_t cycles) { return Sass("NANOSLEEP").does(traces::Sleep{nanoseconds(cycles)}); }
Sass write_flag() { return Sass("RED.E.ADD").at(global(0)).only(1); }
Sass await_flag(std::uint32_t writes) {
  return Sass("LDG.E.STRONG.GPU").at(global(0, 0)).does(FlagWait{kFlag, writes});
}

/// The first warp of the grid sleeps and then runs `first`; the others run `others` and then sleep. Returns by how much
/// the warm kernel outlasts a lone warp that sleeps twice: negative unless the others waited for the first.
std::int64_t handover(TestKernel kernel, const Script& first, const Script& others, const Settings& settings = {}) {
  constexpr std::int64_t kNap = 5000;
  kernel.body = [&](WarpScript& warp) {
    if (warp.block == 0 && warp.warp == 0) {
      first(warp << nap(kNap));
    } else {
      others(warp);
      warp << nap(kNap);
    }
  };
  const TestKernel alone{.body = [](WarpScript& warp) { warp << nap(kNap) << nap(kNap); }};
  return (warm_run(kernel, settings).cycles - warm_run(alone, settings).cycles).count();
}
Script just(const Sass& instruction) {
  return [=](WarpScript& warp) { warp << instruction; };
}

// Where warps run different code, one may pay the instruction cache's latency and another not.
constexpr double kFetchSlack = 25;

std::string hang_of(const TestKernel& kernel) {
  try {
    replay(TestTrace().launch(kernel));
  } catch (const SimulationError& error) {
    return error.what();
  }
  return "no hang";
}

TEST(Barrier, CostsItsLatencyAndAnIntervalForEachFurtherWarp) {
  for (const unsigned warps : {1, 2, 8, 32}) {
    EXPECT_EQ(cycles_per_repeat({.warps = warps, .body = just(Sass("BAR.SYNC"))}), 20 + 2 * (warps - 1));
  }
}

TEST(Barrier, WaitsForTheSlowestWarpOrItsExit) {
  EXPECT_NEAR(handover({.warps = 2}, just(Sass("BAR.SYNC")), just(Sass("BAR.SYNC"))), 20, kFetchSlack);
  EXPECT_NEAR(handover({.warps = 2}, just(Sass("NOP")), just(Sass("BAR.SYNC"))), 20, kFetchSlack);
}

TEST(Barrier, WithANameHoldsOnlyThoseThatSynchronise) {
  const Sass arrive = Sass("BAR.ARV").does(traces::BarrierOperands{5, 64});
  const Sass sync = Sass("BAR.SYNC").does(traces::BarrierOperands{5, 64});
  EXPECT_NEAR(handover({.warps = 2}, just(arrive), just(sync)), 20, kFetchSlack);
  EXPECT_LT(handover({.warps = 2}, just(sync), just(arrive)), -4000);
  EXPECT_LT(handover({.warps = 3}, just(Sass("NOP")), just(sync)), -4000) << "two of three warps are enough";
}

TEST(Barrier, CanBeSharedByTwoWarpgroupsBecauseTheirWaitsKeepEachTogether) {
  const auto hang_after = [](const Sass& wait) {
    const Sass sync = Sass("BAR.SYNC").does(traces::BarrierOperands{0, 128});
    const auto body = [&](WarpScript& warp) { warp << nap(warp.warp == 7 ? 5000 : 0) << wait << sync << sync; };
    return hang_of({.warps = 8, .body = body});
  };
  EXPECT_EQ(hang_after(Sass("WARPGROUP.DEPBAR.LE").leaves_pending(0, 0)), "no hang");
  EXPECT_EQ(hang_after(Sass("WARPGROUP.WAIT")), "no hang");
  EXPECT_TRUE(mentions(hang_after(Sass("NOP")), "barrier 0, which 3 of 4 warps have reached"));
}

TEST(AsyncCopies, OverlapAsManyGroupsAsTheWaitLeavesPending) {
  for (const bool control_bits : {false, true}) {
    const std::uint8_t counter = control_bits ? 2 : 0;
    for (const std::uint8_t pending : {0, 1, 3}) {
      const auto stage = [&](WarpScript& warp) {
        warp << Sass("LDGSTS.E.BYPASS").at(shared(0)).at(global(0)).only(1) << Sass("LDGDEPBAR").signals(counter)
             << Sass("DEPBAR.LE").leaves_pending(counter, pending);
      };
      // The next copy issues a cycle after the wait ends.
      EXPECT_EQ(cycles_per_repeat({.control_bits = control_bits, .body = stage}), (200.0 + 1) / (pending + 1));
    }
  }
}

TEST(AsyncCopies, AreAwaitedThroughAWaitMaskEvenUnderTheScoreboard) {
  const auto stage = [](WarpScript& warp) {
    warp << Sass("LDGSTS.E.BYPASS").at(shared(0)).at(global(0)).only(1) << Sass("LDGDEPBAR").signals(2)
         << Sass("NOP").waits(2);
  };
  for (const std::string mode : {"control-bits", "scoreboard"}) {
    EXPECT_EQ(cycles_per_repeat({.control_bits = true, .body = stage}, {"sm.dependencies=" + mode}), 200 + 1) << mode;
  }
}

TEST(Fence, WaitsForTheWarpsWritesAndThenHalfItsLatency) {
  const auto cycles = [](const char* fence) {
    return cycles_per_repeat(
        {.body = [&](WarpScript& warp) { warp << Sass("STG.E").at(global(0)).only(1) << Sass(fence); }});
  };
  EXPECT_NEAR(cycles("MEMBAR.SC.GPU"), 200 - 30 + 500.0 / 2, 2) << "an acknowledgement skips L1's pipeline";
  EXPECT_EQ(cycles_per_repeat(Sass("MEMBAR.SC.GPU")), 500) << "with no write to follow, it goes both ways";
  EXPECT_LT(cycles("MEMBAR.SC.CTA"), 30) << "within a block, nothing has to leave the SM";
}

// On an H100 a store, a fence and 571 cycles of arithmetic take 1,232, and the first two alone 673.
TEST(Fence, HoldsUpArithmeticThatDoesNotDependOnIt) {
  const auto cycles = [](bool fences, int additions) {
    return cycles_per_repeat({.body = [&](WarpScript& warp) {
      warp << Sass("STG.E").at(global(0)).only(1);
      if (fences) warp << Sass("MEMBAR.SC.GPU");
      for (int i = 0; i < additions; ++i) warp << chained("FADD");
    }});
  };
  EXPECT_NEAR(cycles(true, 50), cycles(true, 0) + cycles(false, 50), 10);
}

TEST(Mbarrier, ReleasesWaitersAtTheAwaitedCountOfSignals) {
  const Sass arrive = Sass("SYNCS.ARRIVE").does(MbarrierSignal{64});
  const auto wait = [](std::uint32_t signals) { return Sass("SYNCS.PHASECHK").does(MbarrierWait{64, signals}); };
  const auto both = [&](std::uint32_t signals) {
    return handover({.warps = 2}, just(arrive), [&](WarpScript& warp) { warp << arrive << wait(signals); });
  };
  EXPECT_NEAR(both(2), 0, kFetchSlack);
  EXPECT_LT(both(1), -4000);
}

TEST(Mbarrier, IsSignalledWhenABulkLoadOrAnAsyncCopyHasArrived) {
  const Script wait = just(Sass("SYNCS.PHASECHK").does(MbarrierWait{64, 1}));
  const auto load = [](Bytes size, std::uint16_t targets) {
    return just(
        Sass("UTMALDG").does(BulkCopy{.row_size = size, .shared_size = size, .barrier = 64, .targets = targets}));
  };
  const int one_line = 100 + 200 - 30;
  EXPECT_NEAR(handover({.warps = 2}, load(kLineSize, 1), wait), one_line, kFetchSlack);
  EXPECT_NEAR(handover({.warps = 2}, load(kibibytes(64), 1), wait), one_line + 65'536.0 / 64, 2 * kFetchSlack);
  const int hop = (120 - 20) / 2;
  EXPECT_NEAR(handover({.blocks = 4, .cluster = 4}, load(kLineSize, 0b1111), wait), one_line + hop, kFetchSlack);

  const auto copy = [](WarpScript& warp) {
    warp << Sass("LDGSTS.E").at(shared(0)).at(global(0)) << Sass("ARRIVES.LDGSTSBAR.64").does(MbarrierSignal{64});
  };
  EXPECT_NEAR(handover({.warps = 2}, copy, wait), 200, kFetchSlack);
}

TEST(Mbarrier, HoldsUpOnlyWhatNeedsTheResultOfItsCheck) {
  const Script signal = just(Sass("SYNCS.ARRIVE").does(MbarrierSignal{64}));
  const Sass check = Sass("SYNCS.PHASECHK").to(0).does(MbarrierWait{64, 1});
  EXPECT_LT(handover({.warps = 2}, signal, just(check)), -4000);
  EXPECT_GT(handover({.warps = 2}, signal, [&](WarpScript& warp) { warp << check << Sass("IADD3").from(0); }), 0);
}

TEST(Mbarrier, IsSignalledByAnAsyncArrivalBehindABulkStore) {
  const auto store = [](WarpScript& warp) {
    warp << Sass("UBLKCP").does(BulkCopy{.kind = BulkCopy::Kind::kStore, .row_size = kLineSize}) << Sass("UTMACMDFLUSH")
         << Sass("ARRIVES.LDGSTSBAR.64").does(MbarrierSignal{64}) << Sass("SYNCS.PHASECHK").does(MbarrierWait{64, 1});
  };
  EXPECT_EQ(hang_of({.body = store}), "no hang");
}

TEST(BulkCopies, ReadAMulticastOnceAndWriteAStoreWhole) {
  const auto counters = [](const BulkCopy& copy) {
    const auto body = [&](WarpScript& warp) { warp << Sass("UBLKCP").does(copy).only(warp.block == 0 ? 1 : 0); };
    return warm_run({.blocks = 4, .cluster = 4, .body = body}).counters;
  };
  BulkCopy box{.row_size = Bytes(256), .outer = {{{8, kibibytes(4)}}}, .shared_size = kibibytes(2), .targets = 0b1111};
  EXPECT_EQ(counters(box)[Counter::kL2ReadSectors], 2048 / 32);
  box.kind = BulkCopy::Kind::kStore;
  EXPECT_EQ(counters(box)[Counter::kL2WriteSectors], 2048 / 32);
}

TEST(ClusterBarrier, HoldsEveryBlockUntilItsLatencyAfterTheLastArrival) {
  const Script meet = [](WarpScript& warp) { warp << Sass("UCGABAR_ARV") << Sass("UCGABAR_WAIT"); };
  EXPECT_NEAR(cycles_per_repeat({.blocks = 2, .warps = 2, .cluster = 2, .body = meet}), 150, 2);
  EXPECT_NEAR(handover({.blocks = 2, .cluster = 2}, meet, meet), 150, kFetchSlack);
  EXPECT_NEAR(handover({.blocks = 2, .cluster = 2}, just(Sass("NOP")), meet), 150, kFetchSlack) << "an exit arrives";
}

TEST(ClusterBarrier, CountsAWarpThatArrivesAndExitsOnce) {
  const Script meet = [](WarpScript& warp) { warp << Sass("UCGABAR_ARV") << Sass("UCGABAR_WAIT"); };
  const Script leave_or_meet = [&](WarpScript& warp) {
    warp << Sass("UCGABAR_ARV");
    if (warp.block == 1) warp << nap(6000) << Sass("UCGABAR_WAIT");
  };
  const auto cycles = [&](std::int64_t late) {
    const auto body = [&](WarpScript& warp) {
      if (warp.block == 0 && warp.warp == 0) return meet(warp << nap(late));
      leave_or_meet(warp);
      if (warp.block == 1) warp << nap(5000);
    };
    return warm_run({.blocks = 2, .warps = 2, .cluster = 2, .body = body}).cycles;
  };
  EXPECT_EQ(cycles(9000) - cycles(8000), Cycles(1000));
}

TEST(FlagWait, ForAnAtomicEndsACrossingAfterThatIsAcknowledged) {
  const int acknowledged = 200 - 30;
  EXPECT_NEAR(handover({.blocks = 4, .flags = {kFlag}}, just(write_flag()), just(await_flag(1))), acknowledged + 40,
              kFetchSlack);
}

TEST(FlagWait, ForAStoreEndsACrossingAfterThatLeavesItsSm) {
  const Sass store = Sass("STG.E").at(global(0)).only(1);
  EXPECT_NEAR(handover({.blocks = 4, .flags = {kFlag}}, just(store), just(await_flag(1))), 40, kFetchSlack);
}

TEST(FlagWait, IsGivenUpAndCountedOnlyWhenTheWriterCannotBecomeResident) {
  const auto grid_barrier = [](WarpScript& warp) {
    warp << write_flag().only(warp.warp == 0 ? 1 : 0) << await_flag(6).only(warp.warp == 0 ? 1 : 0) << Sass("BAR.SYNC")
         << await_flag(1);
  };
  const TestTrace trace = TestTrace().launch({.blocks = 6, .warps = 2, .flags = {kFlag}, .body = grid_barrier});
  std::string warnings;
  const RunOptions options{.warn = [&](const std::string& text) { warnings += text; }};
  EXPECT_EQ(replay(trace, {}, options).counters[Counter::kRelaxedWaits], 0);
  EXPECT_EQ(warnings, "");
  // The first four blocks each give up one wait. The warps at their barriers have not come to theirs.
  EXPECT_EQ(replay(trace, {"sm.max_blocks=1"}, options).counters[Counter::kRelaxedWaits], 4);
  EXPECT_TRUE(mentions(warnings, "4 waits were given up"));
}

TEST(Sleep, LastsAtMostTheMillisecondThatPtxAllows) {
  const auto cycles = [](std::int64_t asked) { return warm_run({.body = just(nap(asked))}).cycles; };
  EXPECT_EQ(cycles(700) - cycles(200), Cycles(500));
  EXPECT_EQ(cycles(100'000'000'000'000), cycles(1'000'000));
}

TEST(Hang, NamesTheKernelTheWarpAndWhatItWaitsFor) {
  const std::string message = hang_of({.name = "stuck", .warps = 2, .body = [](WarpScript& warp) {
                                         if (warp.warp == 0) warp << Sass("BAR.SYNC");
                                         warp << Sass("SYNCS.PHASECHK").does(MbarrierWait{0x40, 3});
                                       }});
  EXPECT_TRUE(mentions(message, "kernel stuck waits for 1 blocks"));
  EXPECT_TRUE(mentions(message, "warp 0 waits after 1 instructions for barrier 0, which 1 of 2 warps have reached"));
  EXPECT_TRUE(mentions(message, "warp 1 waits after 0 instructions for signal 3 of the mbarrier at 0x40"));
}

TEST(Hang, EndsEvenWhenAFlagWaitComesNext) {
  const auto body = [](WarpScript& warp) {
    warp << Sass("BAR.SYNC").does(traces::BarrierOperands{1, 64}) << await_flag(1);
  };
  EXPECT_TRUE(mentions(hang_of({.flags = {kFlag}, .body = body}), "barrier 1, which 1 of 2 warps have reached"));
}

}  // namespace
}  // namespace warpline::models
