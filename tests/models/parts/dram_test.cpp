#include <gtest/gtest.h>

#include "models/memory/dram_channel.hpp"
#include "tests/models/test_machine.hpp"

namespace warpline::models {
namespace {

// The test machine's timings, in nanoseconds.
constexpr int kBurst = 2, kRcd = 14, kRp = 12, kRas = 30, kCl = 10, kWr = 16, kRrd = 3, kFaw = 20, kWtr = 18, kRtw = 6;
constexpr int kRowHit = kBurst + kCl;
constexpr int kRowMiss = kRcd + kRowHit;
constexpr int kFirstRefresh = 10'000;

struct Ask {
  std::uint16_t bank = 0;  // Banks 0 and 4 share a group.
  std::uint32_t row = 0;
  bool write = false;
};
using Ends = std::vector<int>;

struct ChannelBench {
  explicit ChannelBench(const Settings& settings = {})
      : machine(test_machine(settings)),
        channel(machine.spec, *machine.policies, launches, nanoseconds(kBurst), nanoseconds(kFirstRefresh)) {}

  /// Asks for a sector each at `now`, and returns how long after that each is done.
  Ends serve(int now, const std::vector<Ask>& asks) {
    MissId place = 0;
    for (const Ask& ask : asks) {
      channel.push({.arrival = nanoseconds(now),
                    .row = ask.row,
                    .bank = ask.bank,
                    .miss = place++,
                    .sectors = 1,
                    .write = ask.write});
    }
    Ends ends(asks.size());
    while (channel.queued() > 0) {
      if (const auto served = channel.step())
        ends[served->request.miss] = static_cast<int>(served->done / nanoseconds(1)) - now;
    }
    return ends;
  }

  Machine machine;
  LaunchCounters launches;
  DramChannel channel;
};

TEST(DramChannel, TimesAClosedRowAnOpenOneAndAnotherOne) {
  ChannelBench bench;
  EXPECT_EQ(bench.serve(100, {{0, 5}}), Ends{kRowMiss});
  EXPECT_EQ(bench.serve(200, {{0, 5}}), Ends{kRowHit});
  EXPECT_EQ(bench.serve(300, {{0, 6}}), Ends{kRp + kRowMiss});
}

TEST(DramChannel, KeepsARowOpenForItsMinimumAndAfterAWrite) {
  ChannelBench bench;
  EXPECT_EQ(bench.serve(100, {{0, 1}, {0, 2}}), (Ends{kRowMiss, kRas + kRp + kRowMiss}));
  bench.serve(300, {{0, 2, true}});
  EXPECT_EQ(bench.serve(300, {{0, 3}}), Ends{kBurst + kWr + kRp + kRowMiss});
}

TEST(DramChannel, SpacesActivatesAndOpensAtMostFourRowsInAWindow) {
  EXPECT_EQ(ChannelBench().serve(100, {{0}, {1}, {2}, {3}, {4}}),
            (Ends{kRowMiss, kRrd + kRowMiss, 2 * kRrd + kRowMiss, 3 * kRrd + kRowMiss, kFaw + kRowMiss}));
}

TEST(DramChannel, FillsTheBusOnlyFromDifferentBankGroups) {
  ChannelBench bench;
  bench.serve(0, {{0}, {1}, {4}});
  EXPECT_EQ(bench.serve(100, {{0}, {4}, {0}}), (Ends{kRowHit, kRowHit + 2 * kBurst, kRowHit + 4 * kBurst}));
  EXPECT_EQ(bench.serve(200, {{0}, {4}, {1}}), (Ends{kRowHit, kRowHit + 2 * kBurst, kRowHit + kBurst}));
}

TEST(DramChannel, ServesRowHitsFirstButNotForEver) {
  ChannelBench bench;
  bench.serve(0, {{0, 0}});
  std::vector<Ask> asks(60);
  asks[0].row = 1;
  const Ends ends = bench.serve(100, asks);
  EXPECT_EQ(ends[1], kRowHit);
  EXPECT_GT(ends[0], ends[10]);
  EXPECT_LT(ends[0], ends[59]);
}

TEST(DramChannel, IdlesWhileTheBusTurnsRound) {
  ChannelBench bench;
  bench.serve(0, {{0}, {1}});
  EXPECT_EQ(bench.serve(100, {{0, 0, true}, {1}}), (Ends{kBurst + kRtw + kRowHit, kRowHit})) << "the read goes first";
  bench.serve(200, {{0, 0, true}});
  EXPECT_EQ(bench.serve(200, {{1}}), Ends{kBurst + kWtr + kRowHit});
}

TEST(DramChannel, DrainsANearlyFullWriteQueueInOneBatch) {
  ChannelBench bench({"dram.write_queue=8"});
  bench.serve(0, {{0}});
  std::vector<Ask> asks(8, {0, 0, true});
  asks[0].write = false;
  const Ends ends = bench.serve(100, asks);
  EXPECT_GT(ends[0], ends[5]);
  EXPECT_LT(ends[0], ends[7]);
}

TEST(DramChannel, GivesAReadItsTurnThoughWritesNeverLetUp) {
  ChannelBench bench({"dram.write_queue=8"});
  const DramRequest write{.sectors = 1, .write = true};
  while (!bench.channel.full()) bench.channel.push(write);
  bench.channel.push({.sectors = 1});
  int writes_first = 0;
  while (writes_first < 100) {
    const auto served = bench.channel.step();
    if (!served) continue;
    if (!served->request.write) break;
    ++writes_first;
    bench.channel.push(write);
  }
  EXPECT_EQ(writes_first, 8);
}

TEST(DramChannel, KeepsTooFewWritesForABatchUntilTheirDelayIsOver) {
  ChannelBench bench({"dram.write_queue=8", "dram.write_delay=1 us"});
  EXPECT_GT(bench.serve(0, {{0, 0, true}}).at(0), 1000);
  EXPECT_LT(bench.serve(2000, std::vector<Ask>(7, {0, 0, true})).at(6), 100);
}

TEST(DramChannel, ClosesAndHoldsOneBankAtATimeToRefreshIt) {
  ChannelBench bench({"dram.timing.rfc=100 ns"});
  bench.serve(0, {{0}, {1}});
  EXPECT_EQ(bench.serve(kFirstRefresh + 10, {{0}, {1}}), (Ends{100 - 10 + kRowMiss, kRowHit}));
  const int second_bank_much_later = kFirstRefresh + 50 * 4000 + 4000 / 16;
  EXPECT_EQ(bench.serve(second_bank_much_later, {{0}, {1}}), (Ends{kRowMiss, 100 + kRowMiss}));
}

TEST(DramChannel, PausesItsBusForAShareOfEachBanksTurnToRefresh) {
  ChannelBench bench({"dram.refresh_share=0.1"});
  bench.serve(0, {{1}});
  EXPECT_EQ(bench.serve(kFirstRefresh + 5, {{1}}), (Ends{4000 / 16 / 10 - 5 + kRowHit}));
}

TEST(DramChannel, TurnsRoundThoughThatTakesLongerThanFromOneRefreshToTheNext) {
  ChannelBench bench({"dram.refresh_share=0.1", "dram.timing.refi=160 ns", "dram.timing.wtr=100 ns"});
  bench.serve(kFirstRefresh, {{0, 0, true}});
  EXPECT_LT(bench.serve(kFirstRefresh + 30, {{8}}).at(0), 100 + kRowMiss);
}

}  // namespace
}  // namespace warpline::models
