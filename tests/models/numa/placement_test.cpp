#include "tests/models/numa/numa_bench.hpp"
#include "tests/support/input_error.hpp"

namespace warpline::models {
namespace {

constexpr const char* kUncached = "LDG.E.STRONG.GPU";

/// The second kernel's blocks each read the page that the other module touched first.
TestTrace crossed(unsigned passes = 1) {
  return TestTrace().launch(over_pages({0, 1})).launch(over_pages({1, 0}, kUncached, passes));
}

TEST(FirstTouch, MakesFarAccessesOfABlockAwayFromItsPageAndLocalityRemovesThem) {
  const RunResult far = replay(crossed(), two_modules());
  EXPECT_EQ(far.kernels[0].remote_bytes(), Bytes(0));
  EXPECT_EQ(far.kernels[1].remote_bytes(), kTestPage * 2);
  EXPECT_EQ(far.fabric.remote_bytes, kTestPage * 2);
  EXPECT_EQ(far.fabric.traffic, (std::vector<std::vector<Bytes>>{{Bytes(0), kTestPage}, {kTestPage, Bytes(0)}}));
  EXPECT_EQ(far.fabric.homes[0].pages, 1U);
  EXPECT_EQ(far.fabric.homes[1].pages, 1U);

  const RunResult near = replay(crossed(), two_modules() + Settings{"policies.blocks=locality"});
  EXPECT_EQ(near.fabric.remote_bytes, Bytes(0));
  // Each of the 32 dependent hits crosses one more crossbar and the link both ways, with one flit there and four back.
  // The kernel's end latency outlasts the last near hit by 101 ns.
  EXPECT_EQ(far.kernels[1].duration - near.kernels[1].duration, nanoseconds(32 * (2 * (40 + 50) + 5) - 101));
}

TEST(Locality, FollowsAnEarlierBlockOfTheSameKernel) {
  const TestTrace trace = TestTrace().launch(over_pages({0, 0, 1, 1, 1, 1, 0, 0}));
  EXPECT_EQ(replay(trace, two_modules()).fabric.remote_bytes, kTestPage * 4);
  EXPECT_EQ(replay(trace, two_modules() + Settings{"policies.blocks=locality"}).fabric.remote_bytes, Bytes(0));
}

TEST(Migration, EndsFarAccessesAfterItsThresholdAndCostsTheFaultAndTheCopy) {
  const auto run = [](const std::string& threshold, const std::string& fault) {
    return replay(crossed(8), two_modules() + Settings{"policies.pages=migrate", "pages.threshold=" + threshold,
                                                       "pages.fault_latency=" + fault});
  };
  EXPECT_EQ(run("257", "0 ns").kernels[1].remote_bytes(), kTestPage * 16);
  const RunResult moved = run("32", "0 ns");
  EXPECT_GE(moved.kernels[1].remote_bytes(), kTestPage * 2);
  EXPECT_LE(moved.kernels[1].remote_bytes(), kTestPage * 2 + kLineSize * 8);
  EXPECT_EQ(moved.fabric.remote_bytes - moved.kernels[1].remote_bytes(), kTestPage * 2);
  EXPECT_EQ(moved.fabric.transfer_dram_bytes, kTestPage * 4);
  EXPECT_EQ(moved.fabric.homes[0].migrations_in, 1U);
  EXPECT_EQ(moved.fabric.homes[0].migrations_out, 1U);
  // A far hit takes 385 ns, and each of two blocks goes on making them.
  const Bytes later = run("32", "38500 ns").kernels[1].remote_bytes() - moved.kernels[1].remote_bytes();
  EXPECT_NEAR(static_cast<double>(later / kLineSize), 200, 6);
  const RunResult too_late = run("32", "10 ms");
  EXPECT_EQ(too_late.fabric.homes[0].migrations_in, 0U);
  EXPECT_EQ(too_late.fabric.remote_bytes, too_late.kernels[1].remote_bytes());
}

TEST(Migration, BlocksThePageWhileItIsCopied) {
  const auto run = [](const std::string& shootdown) {
    return replay(crossed(8),
                  two_modules() + Settings{"policies.pages=migrate", "pages.threshold=32", "pages.fault_latency=0 ns",
                                           "pages.shootdown_latency=" + shootdown});
  };
  const RunResult copied = run("0 ns");
  const Time copy = copied.fabric.homes[0].migration_time;
  EXPECT_GT(copy, nanoseconds(300));
  // Each of two blocks has one request at a time, which may have left just before the copy began.
  const Time waited(copied.kernels[1].counters[Counter::kPageWaitTime]);
  EXPECT_GT(waited, copy);
  EXPECT_LT(waited, (copy + nanoseconds(100)) * 2);

  const RunResult slow = run("20 us");
  EXPECT_EQ(slow.fabric.homes[0].migration_time, copy + microseconds(20));
  EXPECT_NEAR(to_nanoseconds(slow.kernels[1].duration - copied.kernels[1].duration), 20'000, 100);
}

TEST(Replication, CopiesAPageThatIsOnlyReadAndAWriteTakesTheCopyAway) {
  const Settings settings = two_modules() + Settings{"policies.pages=replicate", "pages.threshold=8",
                                                     "pages.fault_latency=1 us", "pages.shootdown_latency=30 us"};
  TestTrace trace = TestTrace().launch(over_pages({0, -1}, "STG.E")).launch(over_pages({0, 0})).again();
  const RunResult copied = replay(trace, settings);
  EXPECT_GT(copied.kernels[1].remote_bytes(), Bytes(0));
  EXPECT_EQ(copied.kernels[2].remote_bytes(), Bytes(0));
  EXPECT_EQ(copied.fabric.homes[1].replicas, 1U);

  const RunResult written = replay(trace.launch(over_pages({0, -1}, "STG.E")), settings);
  EXPECT_EQ(written.fabric.homes[1].replicas, 0U);
  EXPECT_GT(written.kernels[3].duration, microseconds(31));
}

TEST(StaticPagePolicies, LeaveHalfOfAllLinesOrOfAllPagesFarAway) {
  const TestTrace one_page = TestTrace().launch(over_pages({0, -1}));
  EXPECT_EQ(replay(one_page, two_modules() + Settings{"policies.pages=interleave"}).fabric.remote_bytes, kTestPage / 2);
  const Settings in_turn = two_modules() + Settings{"policies.pages=round-robin"};
  EXPECT_EQ(replay(one_page, in_turn).fabric.remote_bytes, Bytes(0));
  EXPECT_EQ(replay(TestTrace().launch(over_pages({1, -1})), in_turn).fabric.remote_bytes, kTestPage);
}

TEST(FirstTouch, CountsAMemsetOnlyWhenAskedTo) {
  const TestTrace trace =
      TestTrace().add({traces::Memset{TestTrace::kBuffer, kTestPage * 2}}).launch(over_pages({0, 1}));
  EXPECT_EQ(replay(trace, two_modules()).fabric.remote_bytes, Bytes(0));
  EXPECT_EQ(replay(trace, two_modules() + Settings{"pages.copies_touch=true"}).fabric.remote_bytes, kTestPage);
}

TEST(FullMemory, SpillsToTheNextModuleAndThenToTheHostAndUsesFreedRoomAgain) {
  const Settings settings = two_modules() + Settings{"dram.size=2 MiB", "pages.size=1 MiB"};
  const int apart = static_cast<int>(mebibytes(1) / kTestPage);
  TestTrace trace;
  trace.add({traces::Allocate{TestTrace::kBuffer, mebibytes(1)}});
  for (int page = 0; page < 3; ++page) trace.launch(over_pages({page * apart, -1}));
  const RunResult result = replay(trace, settings);
  EXPECT_EQ(result.kernels[0].remote_bytes(), Bytes(0));
  EXPECT_EQ(result.kernels[1].remote_bytes(), kTestPage);
  EXPECT_EQ(result.kernels[2].counters[Counter::kHostReadBytes], kTestPage.count());
  EXPECT_EQ(result.fabric.remote_bytes, kTestPage);
  EXPECT_EQ(result.fabric.homes[1].spilled_in + result.fabric.homes[2].spilled_in, 2U);

  trace.add({traces::Synchronize{}}).add({traces::Free{TestTrace::kBuffer}}).launch(over_pages({3 * apart, -1}));
  EXPECT_EQ(replay(trace, settings).fabric.homes[2].pages, 1U);
}

TEST(RemoteCache, FetchesALineOncePerKernel) {
  const RunResult result = replay(crossed(4).again(), two_modules() + Settings{"policies.remote_cache=l1.5"});
  EXPECT_EQ(result.kernels[0].counters[Counter::kRemoteCacheSectors], 0);
  for (const KernelResult& kernel : {result.kernels[1], result.kernels[2]}) {
    EXPECT_EQ(kernel.remote_bytes(), kTestPage * 2);
    EXPECT_EQ(kernel.counters[Counter::kRemoteCacheHits], 3 * (kTestPage * 2 / kSectorSize));
  }
}

TEST(Links, BoundAKernelWhoseDataIsAllFarAway) {
  const Bytes size = kibibytes(128);
  const auto stream = [&](unsigned from) {
    return TestKernel{
        .blocks = 2, .warps = 32, .body = [=](WarpScript& warp) {
          if (warp.block != from) return;
          warp.loop(8, [&](unsigned i) { warp << Sass("LDG.E").at(global(512 * (i * 32 + warp.warp), 16, 16)); });
        }};
  };
  const Settings settings = two_modules() + Settings{"interposer.lane_bandwidth=4 GB/s"};
  const KernelResult far = replay(TestTrace().launch(stream(0)).launch(stream(1)), settings).kernels[1];
  EXPECT_NEAR(to_nanoseconds(far.duration), static_cast<double>(size.count()) / 4, 2000);
  EXPECT_EQ(summarise(far, test_machine(settings).spec).bound, "links");
}

TEST(BlockStealing, LetsAnIdleModuleShareTheWork) {
  const TestTrace lopsided = TestTrace().launch(over_pages({0, 1, 2, 3, -1, -1, -1, -1}));
  const Time bound = replay(lopsided, two_modules()).kernels[0].duration;
  const Time shared = replay(lopsided, two_modules() + Settings{"policies.block_stealing=true"}).kernels[0].duration;
  EXPECT_LT(shared * 10, bound * 6);
}

TEST(Span, SpreadsOneTraceOverSeveralGpus) {
  const Settings settings =
      several_gpus(4) + Settings{"system.span=2", "policies.pages=first-touch", "policies.blocks=distributed"};
  const RunResult result = replay(crossed(), settings);
  EXPECT_EQ(result.fabric.ends, (std::vector<std::string>{"gpu0", "gpu1"}));
  EXPECT_EQ(result.fabric.remote_bytes, kTestPage * 2);
  EXPECT_TRUE(mentions(testing::input_error_of([] { test_machine({"system.span=2"}); }), "cannot span 2 GPUs"));
  EXPECT_TRUE(
      mentions(testing::input_error_of([] { test_machine({"modules.count=3"}); }), "do not divide among 3 modules"));
}

TEST(PinnedMemory, IsReadOverTheHostsLink) {
  const auto run = [](traces::MemoryKind kind) {
    return replay(TestTrace().add({traces::Allocate{TestTrace::kBuffer, kTestPage, kind}}).launch(over_pages({0})),
                  {"pcie.latency=500 ns", "host.memory_latency=100 ns"});
  };
  const RunResult pinned = run(traces::MemoryKind::kPinned);
  EXPECT_EQ(pinned.counters[Counter::kHostReadBytes], kTestPage.count());
  EXPECT_EQ(pinned.counters[Counter::kL1LoadHits], 0);
  EXPECT_EQ(pinned.fabric.remote_bytes, Bytes(0));
  EXPECT_GT(pinned.kernels[0].duration, nanoseconds(2 * 500 + 100) * 32);
  EXPECT_TRUE(run(traces::MemoryKind::kDevice).fabric == FabricResult{});
}

TEST(PinnedMemory, IsServedInTheHostsLinesAndAtItsRateOfRequests) {
  constexpr unsigned kRequests = 256;
  // Each request covers the start of a line, with so many bytes from each lane.
  const auto ns_per_request = [](const char* opcode, std::uint8_t width, const std::string& interval) {
    const TestKernel kernel{
        .warps = 32, .body = [=](WarpScript& warp) {
          warp.loop(kRequests / 32, [&](unsigned i) {
            warp << Sass(opcode).to(0).from(0).at(global((kLineSize * (i * 32 + warp.warp)).count(), width, width));
          });
        }};
    const traces::Allocate pinned{TestTrace::kBuffer, kLineSize * kRequests, traces::MemoryKind::kPinned};
    const RunResult result = replay(TestTrace().add({pinned}).launch(kernel),
                                    {"host.port_bandwidth=64 MB/s", "host.port_interval=" + interval});
    return to_nanoseconds(result.kernels[0].duration) / kRequests;
  };
  EXPECT_NEAR(ns_per_request("LDG.E", 4, "0 ns"), 2000, 20);
  EXPECT_NEAR(ns_per_request("LDG.E.U8", 1, "0 ns"), 1000, 20);
  EXPECT_NEAR(ns_per_request("LDG.E.U8", 1, "1500 ns"), 1500, 20);
  EXPECT_NEAR(ns_per_request("STG.E.U16", 2, "0 ns"), 1000, 20);
  EXPECT_NEAR(ns_per_request("STG.E.U8", 1, "0 ns"), 2000, 20);
}

}  // namespace
}  // namespace warpline::models
