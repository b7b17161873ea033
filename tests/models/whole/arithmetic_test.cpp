#include "tests/models/whole/replay.hpp"

namespace warpline::models {
namespace {

TestKernel compiled(const Sass& instruction) {
  return {.control_bits = true, .body = [=](WarpScript& warp) { warp << instruction; }};
}

/// The cycles between two instructions of one sub-core, when four warps on each have nothing to wait for.
double issue_interval(const std::vector<Sass>& instructions, const Settings& settings = {}) {
  const auto body = [&](WarpScript& warp) {
    for (const Sass& instruction : instructions) warp << instruction;
  };
  return cycles_per_repeat({.warps = 16, .body = body}, settings) / 4;
}

TEST(DependentChain, TakesEachUnitsLatencyUnderTheScoreboard) {
  const std::vector<std::pair<const char*, double>> latencies{
      {"FFMA", 4},     {"HFMA2", 6}, {"DFMA", 8},       {"IADD3", 4},  {"IMAD", 4}, {"MUFU.RCP", 18},
      {"I2F.F64", 16}, {"UMOV", 7},  {"SHFL.BFLY", 24}, {"REDUX", 40}, {"S2R", 25}, {"HMMA.16816.F32", 8 + 10}};
  for (const auto& [opcode, latency] : latencies) EXPECT_EQ(cycles_per_repeat(chained(opcode)), latency) << opcode;
}

TEST(DependentChain, FollowsStallCountsAndCountersWhereThereAreControlBits) {
  EXPECT_EQ(cycles_per_repeat(compiled(chained("FFMA").stall(4))), 4);
  EXPECT_EQ(cycles_per_repeat(compiled(chained("FFMA").stall(11))), 11);
  EXPECT_EQ(cycles_per_repeat(compiled(chained("MUFU.RCP").signals(3).waits(3))), 18);
  EXPECT_EQ(cycles_per_repeat(compiled(chained("MUFU.RCP").signals(3).waits(2))), 8) << "only the pipe limits it";
}

TEST(DependentChain, MovesFromItsStallCountByAsMuchAsALatencyDiffersFromTheCompilers) {
  for (const int stall : {4, 6}) {
    for (const int latency : {2, 3, 4, 5, 9, 40}) {
      const std::string setting = "sm.pipes.fp32.latency=" + std::to_string(latency) + " cycles";
      EXPECT_EQ(cycles_per_repeat(compiled(chained("FFMA").stall(stall)), {setting}),
                latency < 4 ? stall - 4 + latency : std::max(stall, latency))
          << setting;
    }
  }
  EXPECT_EQ(cycles_per_repeat(compiled(chained("DFMA").stall(6)), {"sm.pipes.fp64.latency=9 cycles"}), 7)
      << "the compiler knew of a shorter way";
  EXPECT_EQ(cycles_per_repeat(compiled(Sass("FFMA").stall(11)), {"sm.pipes.fp32.latency=2 cycles"}), 11)
      << "that stall waits for no result";
}

TEST(DependentChain, KeepsOrDropsItsStallCountsOnRequest) {
  EXPECT_EQ(cycles_per_repeat(compiled(chained("FFMA").stall(4)),
                              {"sm.pipes.fp32.latency=9 cycles", "sm.dependencies=control-bits"}),
            4);
  EXPECT_EQ(cycles_per_repeat(compiled(chained("FFMA").stall(11)), {"sm.dependencies=scoreboard"}), 4);
}

TEST(Blocks, KeepTheirSmUntilItsUnitsHaveDoneWhatNoWarpWaitsFor) {
  const auto cycles = [](const Sass& last, const Settings& settings = {}) {
    return warm_run({.warps = 8, .body = [&](WarpScript& warp) { warp << last; }}, settings).cycles.count();
  };
  const std::int64_t nothing = cycles(Sass("NOP"));
  EXPECT_NEAR(cycles(Sass("STS").at(shared(0, 128))) - nothing, 8 * 32, 20);
  EXPECT_NEAR(cycles(Sass("HGMMA.64x256x16.F32")) - nothing, 2 * 256, 20);
  EXPECT_NEAR(cycles(Sass("DFMA"), {"sm.pipes.fp64.interval=1000 cycles"}) - nothing, 2 * 1000, 20);
}

TEST(Conservation, NamesAUnitThatWasBusyForLongerThanItsKernel) {
  KernelResult kernel{.cycles = Cycles(821)};
  kernel.counters[Counter::kBlocks] = 1;
  kernel.counters[Counter::kL1DataCycles] = 821;
  EXPECT_EQ(overloaded_unit(kernel, test_machine().spec), std::nullopt);
  kernel.counters[Counter::kL1DataCycles] = 1024;
  EXPECT_EQ(overloaded_unit(kernel, test_machine().spec), "L1/shared");
}

TEST(DependentChain, IsHiddenByAsManyWarpsAsItsLatencyUnderEveryPolicy) {
  for (const std::string policy : {"loose-round-robin", "greedy-then-oldest", "greedy-then-youngest", "two-level"}) {
    const TestKernel kernel{.warps = 16, .body = [](WarpScript& warp) { warp << chained("FFMA"); }};
    EXPECT_EQ(cycles_per_repeat(kernel, {"policies.warps=" + policy, "sm.two_level_active_warps=4"}), 4) << policy;
  }
}

TEST(Throughput, IsEachPipesInterval) {
  const std::vector<std::pair<const char*, double>> intervals{{"FFMA", 1},     {"HFMA2", 2},   {"DFMA", 4},
                                                              {"IADD3", 2},    {"IMAD", 3},    {"IMAD.WIDE", 6},
                                                              {"MUFU.RCP", 8}, {"I2F.F64", 6}, {"UMOV", 5}};
  for (const auto& [opcode, interval] : intervals) EXPECT_EQ(issue_interval({Sass(opcode)}), interval) << opcode;
}

TEST(Throughput, AddsUpOverPipesUnlessTheyShareHardware) {
  EXPECT_NEAR(issue_interval({Sass("MUFU.RCP"), Sass("DFMA")}), 8, 0.1);
  EXPECT_NEAR(issue_interval({Sass("MUFU.RCP"), Sass("I2F.F64")}), 8 + 6, 0.1);
}

TEST(Throughput, ReachesThePeaksThatTheMachineStates) {
  const auto peak = [](const std::string& name) {
    const std::vector<DerivedValue> values = derived_values(test_machine().spec);
    return std::ranges::find(values, name, &DerivedValue::name)->value;
  };
  const auto reached = [](const Sass& instruction, double flops) {
    const TestKernel kernel{.blocks = 4, .warps = 8, .body = [&](WarpScript& warp) { warp << instruction; }};
    return 4 * 8 * flops / cycles_per_repeat(kernel) * 1e9;
  };
  EXPECT_DOUBLE_EQ(peak("peak_fp32"), 4 * 128 * 2 * 1e9);
  EXPECT_DOUBLE_EQ(reached(Sass("FFMA"), 64), peak("peak_fp32"));
  EXPECT_DOUBLE_EQ(reached(Sass("DFMA"), 64), peak("peak_fp64"));
  EXPECT_DOUBLE_EQ(reached(Sass("HMMA.16816.F32"), 2 * 16 * 8 * 16), peak("peak_tensor_fp16"));
  EXPECT_DOUBLE_EQ(reached(Sass("HMMA.1688.F32.TF32"), 2 * 16 * 8 * 8), peak("peak_tensor_tf32"));
  EXPECT_DOUBLE_EQ(reached(Sass("HGMMA.64x128x16.F32"), 2 * 16 * 128 * 16), peak("peak_tensor_fp16"));
}

TEST(WarpgroupMma, ShowsItsLatencyOnlyWhenEveryGroupIsAwaited) {
  const auto cycles = [](std::uint8_t pending) {
    return cycles_per_repeat({.warps = 4, .body = [=](WarpScript& warp) {
                                warp << Sass("HGMMA.64x128x16.F32").commits()
                                     << Sass("WARPGROUP.DEPBAR.LE").leaves_pending(0, pending);
                              }});
  };
  const int interval = 2 * 16 * 128 * 16 / (2048 / 4);
  EXPECT_EQ(cycles(0), interval + 60 + 1);
  EXPECT_EQ(cycles(1), interval);
}

TEST(WarpgroupMma, LetsItsWarpGoOnOnceItIsQueuedButSlowsTheSfu) {
  const TestKernel kernel{.body = [](WarpScript& warp) {
    for (int i = 0; i < 8; ++i) warp << Sass("HGMMA.64x128x16.F32");
    for (int i = 0; i < 160; ++i) warp << Sass("MUFU");
  }};
  const auto cycles = [&](const char* queue, const char* slowdown) {
    return static_cast<double>(warm_run(kernel, {queue, slowdown}).cycles.count());
  };
  const double queued = cycles("sm.tensor.warpgroup_queue=8", "sm.tensor.warpgroup_slowdown=0");
  EXPECT_NEAR(cycles("sm.tensor.warpgroup_queue=1", "sm.tensor.warpgroup_slowdown=0") - queued, 6 * 128, 16);
  EXPECT_NEAR(cycles("sm.tensor.warpgroup_queue=8", "sm.tensor.warpgroup_slowdown=1") - queued, 8 * 128 / 2.0, 16);
}

TEST(WarpgroupMma, LeavesLoadsWhatItsOperandsDoNotTakeOfSharedMemory) {
  const auto cycles = [](unsigned products) {
    const auto body = [=](WarpScript& warp) {
      warp.loop(products, [&](unsigned) { warp << Sass("HGMMA.64x128x16.F32"); });
      warp.loop(60, [&](unsigned) { warp << Sass("LDS").at(shared(0, 128)); });
    };
    return static_cast<double>(warm_run({.body = body}, {"sm.tensor.warpgroup_queue=16"}).cycles.count());
  };
  EXPECT_NEAR(cycles(10) - cycles(1), 9 * 48, 100);
}

TEST(TensorLoad, SlowsTheClockByItsFixedAndItsLoadDependentDrop) {
  const auto duration = [](unsigned trips) {
    const auto body = [=](WarpScript& warp) {
      warp.loop(trips, [&](unsigned) { warp << Sass("HGMMA.64x256x16.F32"); });
    };
    return warm_run({.blocks = 4, .warps = 4, .body = body},
                    {"sm.tensor.clock_drop=100 MHz", "sm.tensor.clock_load_drop=100 MHz", "power.picojoules.l1=0",
                     "power.picojoules.crossbar=0", "power.picojoules.l2=0"})
        .duration;
  };
  const double expected = 200 * 256 / 0.8;
  EXPECT_NEAR(to_nanoseconds(duration(400) - duration(200)), expected, expected / 100);
}

TEST(RegisterBanks, LimitIssueToOneOperandFromEachBankPerCycle) {
  const auto fma = [](std::uint8_t a, std::uint8_t b, std::uint8_t c, bool reuse) {
    return cycles_per_repeat(compiled(Sass("FFMA").from(a, reuse).from(b, reuse).from(c)));
  };
  EXPECT_EQ(fma(2, 4, 6, false), 3);
  EXPECT_EQ(fma(2, 4, 7, false), 2);
  EXPECT_EQ(fma(2, 4, 6, true), 1);
}

TEST(Branches, CostTheirLatencyWhenTakenAndDivergenceItsOwn) {
  const auto trip = [](const char* last) {
    const auto cycles = [&](unsigned trips) {
      const auto body = [&](WarpScript& warp) {
        warp.loop(trips, [&](unsigned) { warp << Sass("NOP") << Sass(last); });
      };
      return warm_run({.body = body}).cycles;
    };
    return (cycles(20) - cycles(10)) / 10;
  };
  EXPECT_EQ(trip("BRA"), Cycles(1 + 12));
  EXPECT_EQ(trip("NOP"), Cycles(1 + 15));
}

TEST(StallCounters, NameWhatAChainWaitsFor) {
  const auto ten = [](const Sass& instruction) {
    return warm_run({.body =
                         [&](WarpScript& warp) {
                           for (int i = 0; i < 10; ++i) warp << instruction;
                         }})
        .counters;
  };
  EXPECT_EQ(ten(chained("DFMA"))[Counter::kStallWait], 9 * (8 - 1));
  EXPECT_EQ(ten(chained("MUFU.RCP"))[Counter::kStallShort], 9 * (18 - 1));
  const Counters independent = ten(Sass("DFMA").only(0xff));
  EXPECT_EQ(independent[Counter::kStallPipe], 9 * (4 - 1));
  EXPECT_EQ(independent[Counter::kFp64Cycles], 10 * 4);
  EXPECT_EQ(independent[Counter::kWarpInstructions], 10 + 1);
  EXPECT_EQ(independent[Counter::kThreadInstructions], 10 * 8 + 32);
}

TEST(InstructionCache, FetchesEachLineOnceAndKeepsItForTheNextLaunch) {
  const RunResult result = replay(TestTrace()
                                      .launch({.warps = 8,
                                               .body =
                                                   [](WarpScript& warp) {
                                                     for (int i = 0; i < 20 * 8 - 1; ++i) warp << Sass("FFMA");
                                                   }})
                                      .again());
  EXPECT_EQ(result.kernels[0].counters[Counter::kInstructionMisses], 20);
  EXPECT_GT(result.kernels[0].counters[Counter::kStallFetch], 8 * 300) << "each warp waits for DRAM";
  EXPECT_EQ(result.kernels[1].counters[Counter::kInstructionMisses], 0);
  EXPECT_LE(result.kernels[1].counters[Counter::kStallFetch], 8 * 20) << "at most for the SM's cache";
}

TEST(ConstantCache, ServesOneAddressAtATime) {
  const auto load = [](std::int64_t stride) {
    return cycles_per_repeat(chained("LDC").at(testing::strided(traces::MemorySpace::kConstant, 3 << 16, stride, 4)));
  };
  EXPECT_EQ(load(0), 27);
  EXPECT_EQ(load(4), 27 + 31 * 3);
}

TEST(ConstantCache, FetchesAnyBankButTheArgumentsFromL2AtEachLaunch) {
  const auto misses = [](std::uint32_t bank) {
    const TestKernel kernel{.body = [&](WarpScript& warp) {
      for (std::uint32_t offset = 0; offset < 1024; offset += 64) warp << chained("LDC").constant(bank << 16 | offset);
    }};
    return warm_run(kernel).counters[Counter::kGpcFetchMisses];
  };
  EXPECT_EQ(misses(0), 0);
  EXPECT_EQ(misses(3), 4);
}

TEST(SpecialRegisters, AreReadOneAfterAnother) {
  const TestKernel kernel{.warps = 32, .body = [](WarpScript& warp) { warp << chained("S2R"); }};
  EXPECT_NEAR(cycles_per_repeat(kernel, {"sm.special_register_interval=10 cycles"}), 8 * 10, 1);
}

}  // namespace
}  // namespace warpline::models
