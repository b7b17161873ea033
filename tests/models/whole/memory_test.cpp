#include <numeric>

#include "models/machine/address_map.hpp"
#include "tests/models/whole/replay.hpp"

namespace warpline::models {
namespace {

using Offsets = std::vector<std::int64_t>;

constexpr unsigned kChaseSteps = 16;

Offsets spaced(Bytes stride) {
  Offsets offsets;
  for (unsigned step = 0; step < 2 * kChaseSteps; ++step) offsets.push_back((stride * step).count());
  return offsets;
}

/// Lines whose home is `partition` of two. The first SM belongs to partition 0.
Offsets lines_at_home_in(unsigned partition) {
  const AddressMap map(test_machine({"l2.partitions=2"}).spec.l2);
  Offsets offsets;
  for (Bytes offset; offsets.size() < std::size_t{2} * kChaseSteps; offset += kLineSize) {
    const LineNumber line = line_of(physical_address(0, TestTrace::kBuffer + offset));
    if (map.locate(line).home_partition == partition) offsets.push_back(offset.count());
  }
  return offsets;
}

TestTrace after_memset(Bytes size) { return TestTrace().add({traces::Memset{TestTrace::kBuffer, size}}); }

/// What each further step of one lane's pointer chase costs.
Cycles chase(const char* opcode, const Offsets& offsets, const TestTrace& before, const Settings& settings = {}) {
  const auto cycles = [&](unsigned steps) {
    const auto body = [&](WarpScript& warp) {
      warp.loop(steps, [&](unsigned i) { warp << Sass(opcode).to(0).from(0).at(global(offsets[i])).only(1); });
    };
    return replay(TestTrace(before).launch({.body = body}), settings).kernels.back().cycles;
  };
  return (cycles(2 * kChaseSteps) - cycles(kChaseSteps)) / kChaseSteps;
}

/// Every SM's 16 warps pass over `size` bytes between them, 512 at a time.
TestKernel streaming(const char* opcode, Bytes size, unsigned blocks = 4) {
  const unsigned warps = blocks * 16;
  return {.blocks = blocks, .warps = 16, .body = [=](WarpScript& warp) {
            warp.loop(static_cast<unsigned>(size.count() / 512 / warps), [&](unsigned trip) {
              warp << Sass(opcode).at(global(std::int64_t{512} * (trip * warps + warp.block * 16 + warp.warp), 16, 16));
            });
          }};
}

/// Bytes per cycle over the second half of a stream.
double stream_rate(const char* opcode, Bytes size, unsigned blocks, const TestTrace& before, const Settings& settings) {
  const auto cycles = [&](Bytes part) {
    return replay(TestTrace(before).launch(streaming(opcode, part, blocks)), settings).kernels.back().cycles;
  };
  return static_cast<double>(size.count()) / 2 / static_cast<double>((cycles(size) - cycles(size / 2)).count());
}

TEST(LoadLatency, IsTheMachinesFigureAtEachLevel) {
  EXPECT_EQ(cycles_per_repeat(Sass("LDS").to(0).from(0).at(shared(0))), 20);
  EXPECT_EQ(chase("LDG.E", spaced(Bytes(0)), {}), Cycles(30));
  EXPECT_EQ(chase("LDG.E.STRONG.GPU", spaced(Bytes(0)), {}), Cycles(200));
  EXPECT_EQ(chase("LDG.E", spaced(kLineSize), after_memset(kibibytes(64))), Cycles(200));
  // Refreshes that take no time close every row before the next load, as on idle DRAM.
  EXPECT_EQ(chase("LDG.E", spaced(kLineSize), {}, {"dram.timing.refi=150 ns"}), Cycles(400));
}

TEST(LoadLatency, GrowsByTheFarLatencyUntilTheOwnPartitionHasACopy) {
  const Settings two{"l2.partitions=2"};
  // A copy from the host leaves each line at its home alone.
  const TestTrace filled = TestTrace().add({traces::Copy{.destination = TestTrace::kBuffer, .size = kibibytes(16)}});
  const Offsets far = lines_at_home_in(1);
  const Offsets one_far_line(far.size(), far[0]);
  EXPECT_EQ(chase("LDG.E", lines_at_home_in(0), filled, two), Cycles(200));
  EXPECT_EQ(chase("LDG.E", far, filled, two), Cycles(200 + 100));
  EXPECT_EQ(chase("LDG.E", far, {}, {"l2.partitions=2", "dram.timing.refi=150 ns"}), Cycles(400 + 100));
  EXPECT_EQ(chase("LDG.E.STRONG.GPU", one_far_line, filled, two), Cycles(200));
  EXPECT_EQ(chase("ATOMG.E.ADD", one_far_line, filled, two), Cycles(200 + 100));
}

TEST(LoadLatency, GrowsByATlbMissOnEachNewPage) {
  const Settings small_pages{"tlb.page_size=4 KiB", "tlb.miss_latency=70 ns"};
  EXPECT_EQ(chase("LDG.E", spaced(kibibytes(4)), after_memset(kibibytes(128)), small_pages), Cycles(200 + 70));
  EXPECT_EQ(chase("LDG.E", spaced(kLineSize), after_memset(kibibytes(128)), small_pages), Cycles(200));
}

TEST(LoadLatency, OfAnotherBlocksSharedMemoryIsTheClusterLatency) {
  const auto from_rank = [](std::int64_t rank) {
    const testing::Lanes lanes = testing::strided(traces::MemorySpace::kClusterShared, rank << 24, 4, 4);
    return cycles_per_repeat({.blocks = 2, .cluster = 2, .body = [&](WarpScript& warp) {
                                if (warp.block == 0) warp << Sass("LD.E").to(0).from(0).at(lanes).only(1);
                              }});
  };
  EXPECT_EQ(from_rank(0), 20);
  EXPECT_EQ(from_rank(1), 120);
}

TEST(BankConflicts, CostACycleForEachFurtherWordInOneBank) {
  for (const int words : {1, 2, 3, 8, 32, 33}) {
    const int ways = std::gcd(words, 32);
    const Sass load = Sass("LDS").at(shared(0, std::int64_t{4} * words));
    EXPECT_EQ(cycles_per_repeat(Sass(load).to(0).from(0)), 20 + ways - 1) << words;
    const TestKernel busy{.warps = 8, .body = [&](WarpScript& warp) { warp << load << load; }};
    EXPECT_EQ(cycles_per_repeat(busy), 8 * 2 * ways) << words;
    EXPECT_EQ(warm_run(busy).counters[Counter::kSharedConflicts], 8 * 2 * (ways - 1)) << words;
  }
}

TEST(PredicatedOff, AccessesTakeAWavefrontAndTheLatencyOfSharedMemory) {
  const Sass nothing = Sass("LDS").at(shared(0)).only(0);
  EXPECT_EQ(cycles_per_repeat(Sass(nothing).to(0).from(0)), 20);
  EXPECT_EQ(cycles_per_repeat({.warps = 8, .body = [&](WarpScript& warp) { warp << nothing << nothing; }}), 8 * 2);
}

TEST(AsyncCopies, TakeAWavefrontForEachLineUnlessTheyBypassL1) {
  const auto wavefronts = [](const char* opcode) {
    const Sass copy = Sass(opcode).at(shared(0)).at(global(0, 16));
    return warm_run({.body = [&](WarpScript& warp) { warp << copy; }}).counters[Counter::kL1DataCycles];
  };
  EXPECT_EQ(wavefronts("LDGSTS.E"), 4);
  EXPECT_EQ(wavefronts("LDGSTS.E.BYPASS"), 1);
}

TEST(AsyncCopies, AskTwiceForALineThatStraddlesTwoRowsOfSharedMemory) {
  const auto requests = [](std::int64_t padding) {
    const Sass copy = Sass("LDGSTS.E.BYPASS.128").at(shared(padding, 16, 16)).at(global(0, 16, 16));
    const Counters counters = warm_run({.body = [&](WarpScript& warp) { warp << copy; }}).counters;
    EXPECT_EQ(counters[Counter::kLoadSectors], 16);
    return counters[Counter::kCrossbarRequests];
  };
  EXPECT_EQ(requests(16) - requests(0), 4);
}

TEST(Coalescing, CountsSectorsAndTakesACycleForEachLine) {
  for (const auto& [stride, sectors, lines] : {std::array{4, 4, 1}, {8, 8, 2}, {32, 32, 8}, {128, 32, 32}}) {
    const Sass load = Sass("LDG.E").at(global(0, stride));
    EXPECT_EQ(warm_run({.body = [&](WarpScript& warp) { warp << load; }}).counters[Counter::kLoadSectors], sectors);
    const TestKernel busy{.warps = 8, .body = [&](WarpScript& warp) { warp << load << load; }};
    EXPECT_NEAR(cycles_per_repeat(busy), 8 * 2 * lines, 0.1) << stride;
  }
}

TEST(DramBandwidth, NearsThePeak) {
  const double rate = stream_rate("LDG.E.128", mebibytes(2), 4, {}, {});
  EXPECT_GT(rate, 64 * 0.93);
  EXPECT_LT(rate, 64 * 1.01);
}

TEST(DramBandwidth, OfASingleBankLosesTheShareOfTimeThatItRefreshes) {
  const auto rate = [](const char* refresh) {
    return stream_rate("LDG.E.128", mebibytes(1), 4, {}, {"dram.bank_groups=1", "dram.banks_per_group=1", refresh});
  };
  EXPECT_NEAR(rate("dram.timing.rfc=800 ns") / rate("dram.timing.rfc=0 ns"), 1 - 800.0 / 4000, 0.04);
}

TEST(DramBandwidth, HoldsForWritesAndForCountsThatAreNoPowersOfTwo) {
  EXPECT_NEAR(stream_rate("STG.E.128", mebibytes(2), 4, {}, {}), 64 * 0.96, 64 * 0.05);
  const Settings odd{"l2.slices=6", "l2.partitions=2", "dram.stacks=5", "dram.channels_per_stack=1"};
  EXPECT_NEAR(stream_rate("LDG.E.128", mebibytes(2), 4, {}, odd), 64 * 0.95, 64 * 0.06);
}

TEST(L2Bandwidth, IsThatOfTheNarrowestStage) {
  const auto rate = [](const char* opcode, unsigned blocks, const Settings& settings) {
    return stream_rate(opcode, kibibytes(384), blocks, after_memset(kibibytes(384)), settings);
  };
  EXPECT_NEAR(rate("LDG.E.128", 4, {}), 4 * 32, 4) << "slices";
  EXPECT_NEAR(rate("LDG.E.128", 1, {}), 64, 2) << "the SM's port";
  EXPECT_NEAR(rate("LDG.E.128", 4, {"crossbar.gpc_read_bytes_per_cycle=16 B"}), 2 * 16, 1);
  EXPECT_NEAR(rate("STG.E.128", 1, {}), 32, 1) << "the SM's port";
  EXPECT_NEAR(rate("STG.E.128", 4, {"crossbar.gpc_write_bytes_per_cycle=16 B"}), 2 * 16, 1);
  EXPECT_NEAR(rate("STG.E.128", 4, {"l2.write_bytes_per_cycle=8 B"}), 4 * 8, 1);
  // Little's law. A credit is out for the hit latency, less the part spent inside the SM.
  EXPECT_NEAR(rate("LDG.E.128", 1, {"l1.outstanding_reads=8"}), 8 * 128.0 / (200 - 30), 0.2);
}

TEST(Atomics, OnOneAddressTakeTurns) {
  const auto cycles = [](std::int64_t stride, const char* opcode = "RED.E.ADD") {
    const Sass add = Sass(opcode).at(global(0, stride));
    return cycles_per_repeat({.warps = 4, .body = [&](WarpScript& warp) { warp << add; }}) / 4;
  };
  EXPECT_EQ(cycles(4), 4 * 2) << "four sectors";
  EXPECT_EQ(cycles(0), 32 * 3) << "32 lanes";
  EXPECT_EQ(cycles(0, "RED.E.ADD.F32.FTZ.RN"), 32 * 5);
}

TEST(Reads, OfOneLineFromTheSmsOfAGpcShareARequest) {
  const TestKernel kernel{.blocks = 4, .body = [](WarpScript& warp) { warp << Sass("LDG.E").at(global(0)); }};
  EXPECT_EQ(warm_run(kernel).counters[Counter::kL2ReadSectors], 4 * 4);
  const Counters merged = warm_run(kernel, {"crossbar.read_sharers=2"}).counters;
  EXPECT_EQ(merged[Counter::kL2ReadSectors], 2 * 4);
  EXPECT_EQ(merged[Counter::kMergedSectors], 2 * 4);
  EXPECT_EQ(merged[Counter::kCrossbarReadBytes], 4 * 128);
}

TEST(BetweenKernels, L2KeepsItsDataAndL1DoesNot) {
  const Counters second = warm_run(streaming("LDG.E.128", kibibytes(64))).counters;
  EXPECT_EQ(second[Counter::kLoadSectors], 64 * 1024 / 32);
  EXPECT_EQ(second[Counter::kL1LoadHits], 0);
  EXPECT_EQ(second[Counter::kL2ReadHits], 64 * 1024 / 32);
  EXPECT_EQ(second[Counter::kDramReadBytes], 0);
}

TEST(BetweenKernels, ColdRunsForgetEverything) {
  const TestTrace trace = after_memset(kibibytes(64)).launch(streaming("LDG.E.128", kibibytes(64))).again();
  const RunResult result = replay(trace, {}, {.cold = true});
  for (const KernelResult& kernel : result.kernels) {
    EXPECT_EQ(kernel.counters[Counter::kDramReadBytes], 64 * 1024 + 128) << "the data and one line of code";
  }
}

TEST(WriteBack, HappensOnlyForWhatL2CannotHold) {
  const auto written = [](Bytes size) { return replay(TestTrace().launch(streaming("STG.E.128", size))).counters; };
  EXPECT_EQ(written(kibibytes(256))[Counter::kDramWriteBytes], 0);
  const Counters counters = written(mebibytes(1));
  EXPECT_EQ(counters[Counter::kDramWriteBytes], (1024 - 512) * 1024);
  EXPECT_EQ(counters[Counter::kDramReadBytes], 128) << "whole sectors are written without reading them";
}

TEST(LocalMemory, IsPrivateToEachWarpAndLiesInFewPages) {
  const auto spill = [](WarpScript& warp) {
    for (const std::int64_t offset : {0, 4, 128}) {
      warp << Sass("STL").at(testing::strided(traces::MemorySpace::kLocal, offset, 0, 4));
    }
  };
  const TestTrace trace = TestTrace().launch({.blocks = 4, .warps = 32, .body = spill});
  const Counters counters = replay(trace).counters;
  EXPECT_EQ(counters[Counter::kLocalStoreSectors], 4 * 32 * 3 * 4);
  EXPECT_LE(counters[Counter::kTlbMisses], 4 * 2) << "a page for each SM and chunk";
  EXPECT_GE(replay(trace, {"l2.size=16 KiB"}).counters[Counter::kDramWriteBytes], 4 * 32 * 3 * 128 - 16 * 1024);
}

TEST(SharedMemory, TakesItsRoomOutOfL1) {
  const auto hits = [](Bytes shared_size) {
    const auto body = [](WarpScript& warp) {
      warp.loop(2 * 512,
                [&](unsigned i) { warp << Sass("LDG.E").to(0).from(0).at(global(std::int64_t{i % 512} * 128)); });
    };
    return warm_run({.shared = shared_size, .body = body}).counters[Counter::kL1LoadHits];
  };
  EXPECT_EQ(hits(Bytes(0)), 512 * 4) << "64 KiB fit in 96";
  EXPECT_EQ(hits(kibibytes(64)), 0) << "but not in 32";
}

}  // namespace
}  // namespace warpline::models
