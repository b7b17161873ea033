#include <random>
#include <set>

#include "models/sm/bulk_copy_engine.hpp"
#include "models/sm/load_store_unit.hpp"
#include "tests/models/parts/sm_bench.hpp"

namespace warpline::models {
namespace {

using testing::global;
using testing::Lanes;
using testing::Sass;
using testing::shared;
using Outcome = L1Cache::Outcome;
using CycleList = std::vector<Cycles>;

Sass access_of(const Lanes& lanes) { return Sass("LD").at(lanes); }

LineAccesses coalesce(SmBench& bench, std::size_t index, bool atomic = false) {
  LineAccesses lines;
  bench.block.patterns.global_lines(bench.access(index), bench.block.launch(), atomic, lines);
  return lines;
}

TEST(Coalescer, FindsExactlyTheWordsThatTheLanesTouch) {
  std::mt19937 random(3);
  std::vector<Sass> accesses;
  for (int trial = 0; trial < 300; ++trial) {
    const auto width = static_cast<std::uint8_t>(1 << random() % 6);
    const auto stride = (static_cast<std::int64_t>(random() % 5) - 1) * width;
    Lanes lanes = global(4096 + static_cast<std::int64_t>(random() % 300), stride, width);
    if (trial % 3 == 0) std::ranges::generate(lanes.addresses, [&] { return traces::TraceAddress(random() % 3000); });
    accesses.push_back(access_of(lanes).only(trial % 2 == 0 ? traces::kAllLanes : random()));
  }
  SmBench bench({}, accesses);
  for (std::size_t i = 0; i < accesses.size(); ++i) {
    const Lanes& lanes = accesses[i].accesses[0];
    std::map<LineNumber, WordMask> expected;
    for (unsigned lane = 0; lane < traces::kWarpSize; ++lane) {
      for (unsigned byte = 0; byte < lanes.width && (accesses[i].mask >> lane & 1) != 0; ++byte) {
        const PhysicalAddress address = bench.block.launch().resolve(lanes.addresses[lane] + Bytes(byte));
        expected[line_of(address)] |= 1U << address.value() % 128 / 4;
      }
    }
    const LineAccesses lines = coalesce(bench, i);
    ASSERT_EQ(lines.size(), expected.size()) << i;
    for (const LineAccess& line : lines) ASSERT_EQ(line.words, expected[line.line]) << i;
  }
}

TEST(Coalescer, GivesAnAtomicAPassForEachSectorAndEachLaneThatMeetsAnother) {
  SmBench bench({}, {access_of(global(0)), access_of(global(0, 0)).only(0x7f)});
  EXPECT_EQ(coalesce(bench, 0, true)[0].passes, 4);
  EXPECT_EQ(coalesce(bench, 1, true)[0].passes, 7);
}

TEST(SharedWavefronts, FollowWidthBroadcastAndConflicts) {
  const auto cost = [](const Sass& sass, SharedAccess kind = SharedAccess::kLoad, unsigned banks = 32) {
    SmBench bench({}, {sass});
    const SharedCost found = bench.block.patterns.shared_cost(bench.access(), kind, banks);
    return std::pair<int, int>(found.wavefronts, found.ideal);
  };
  EXPECT_EQ(cost(access_of(shared(0, 1, 1))), std::pair(1, 1)) << "bytes of one word";
  EXPECT_EQ(cost(access_of(shared(0, 0))), std::pair(1, 1)) << "broadcast";
  EXPECT_EQ(cost(access_of(shared(0, 0)), SharedAccess::kAtomic), std::pair(32, 1));
  EXPECT_EQ(cost(access_of(shared(0, 128)).only(0x1f)), std::pair(5, 1));
  EXPECT_EQ(cost(access_of(shared(0)), SharedAccess::kLoad, 8), std::pair(4, 1));
  EXPECT_EQ(cost(access_of(shared(0, 8, 8))), std::pair(2, 2));
  EXPECT_EQ(cost(access_of(shared(0, 16, 16))), std::pair(4, 4));
  EXPECT_EQ(cost(access_of(shared(0, 32, 16))), std::pair(8, 4));
  EXPECT_EQ(cost(access_of(shared(0, 0, 16))), std::pair(2, 2)) << "neighbours that share an address load together";
  EXPECT_EQ(cost(access_of(shared(0, 0, 16)), SharedAccess::kStore), std::pair(4, 4));
  EXPECT_EQ(cost(access_of(shared(0, 128, 16)), SharedAccess::kMatrix), std::pair(32, 4));
  EXPECT_EQ(cost(access_of(shared(0, 128 + 16, 16)), SharedAccess::kMatrix), std::pair(4, 4)) << "padded rows";
}

struct L1Bench : SmBench {
  using SmBench::SmBench;

  Outcome ask(L1Cache::Request request) { return l1.access(request, Cycles(10), counters); }
  Outcome read(std::uint64_t line, WordMask words, L1Cache::Requester id = 0) {
    return ask({LineNumber(line), words, id});
  }
  Outcome write(std::uint64_t line, WordMask words) { return ask({LineNumber(line), words, 0, Operation::kWrite}); }
  std::vector<L1Cache::Requester> answer(const Packet& packet) {
    std::vector<L1Cache::Requester> served;
    l1.answer(Answer::in(packet), [&](L1Cache::Requester id) { served.push_back(id); });
    return served;
  }

  L1Cache l1{spec, *machine.policies, port, launches};
};

TEST(L1Cache, AsksOnceForEachMissingSectorAndServesWhoeverIsComplete) {
  L1Bench bench;
  bench.read(1, 0x00ff, 1);
  bench.read(1, 0x0001, 2);
  bench.read(1, 0xffff, 3);
  const std::vector<Packet> sent = bench.sent();
  ASSERT_EQ(sent.size(), 2U);
  EXPECT_EQ(sent[1].sectors, 0b0010);
  EXPECT_EQ(sent[1].time, nanoseconds(11)) << "one request a cycle";
  EXPECT_TRUE(bench.answer(sent[1]).empty());
  EXPECT_EQ(bench.answer(sent[0]), (std::vector<L1Cache::Requester>{1, 2, 3}));
  EXPECT_EQ(bench.read(1, 0xffff), Outcome::kHit);
  EXPECT_EQ(bench.read(1, 0x10000), Outcome::kAnsweredLater);
}

TEST(L1Cache, WritesThroughAndKeepsOnlyTheWordsWritten) {
  L1Bench bench;
  bench.write(1, 0x01ff);
  EXPECT_EQ(bench.sent().at(0).words, 0x01ffU);
  EXPECT_EQ(bench.read(1, 0x0001), Outcome::kHit);
  EXPECT_EQ(bench.read(1, 0x0100), Outcome::kHit);
  EXPECT_EQ(bench.read(1, 0x0200), Outcome::kAnsweredLater);
  EXPECT_EQ(bench.ask({.line = LineNumber(1), .words = 1, .uncached = true}), Outcome::kAnsweredLater);
}

TEST(L1Cache, MergesStoresToPartsOfALineAndAnswersEach) {
  L1Bench bench({"l1.write_buffer=2"});
  bench.ask({LineNumber(1), 0x0f0f, 1, Operation::kWrite});
  bench.ask({LineNumber(2), 0x0001, 2, Operation::kWrite});
  bench.ask({LineNumber(1), 0xf0f0, 3, Operation::kWrite});
  EXPECT_TRUE(bench.sent().empty());
  bench.write(3, 1);
  const Packet oldest = bench.sent().at(0);
  EXPECT_EQ(oldest.words, 0xffffU);
  EXPECT_EQ(bench.answer(oldest), (std::vector<L1Cache::Requester>{3, 1}));
  bench.l1.drain_write_buffer(Cycles(50));
  EXPECT_EQ(bench.sent().size(), 2U);
}

TEST(L1Cache, ForgetsEvenWhatWasOnItsWayWhenInvalidated) {
  L1Bench bench;
  bench.read(1, 1);
  bench.l1.invalidate();
  EXPECT_EQ(bench.answer(bench.sent().at(0)).size(), 1U);
  EXPECT_EQ(bench.read(1, 1), Outcome::kAnsweredLater);
}

TEST(L1Cache, RefusesNewRequestsUntilAnAnswerReturnsACredit) {
  L1Bench bench({"l1.outstanding_reads=1", "l1.outstanding_writes=1"});
  bench.read(1, 1);
  bench.write(2, 1);
  EXPECT_EQ(bench.read(3, 1), Outcome::kNoCredit);
  EXPECT_EQ(bench.write(3, 1), Outcome::kNoCredit);
  EXPECT_EQ(bench.read(1, 1), Outcome::kAnsweredLater) << "joining a miss needs none";
  for (const Packet& packet : bench.sent()) bench.answer(packet);
  EXPECT_EQ(bench.l1.outstanding(), 0U);
  EXPECT_EQ(bench.read(3, 1), Outcome::kAnsweredLater);
  EXPECT_EQ(bench.write(3, 1), Outcome::kAnsweredLater);
}

TEST(L1Cache, BoundsTheDataOfItsWritesInFlight) {
  L1Bench bench({"crossbar.write_backlog=256 B"});
  for (int round = 0; round < 2; ++round) {
    bench.write(1, kAllWords);
    for (std::uint64_t line = 2; line < 6; ++line) EXPECT_EQ(bench.write(line, 0x1), Outcome::kAnsweredLater);
    EXPECT_EQ(bench.write(6, 0x1), Outcome::kNoCredit);
    for (const Packet& packet : bench.sent()) bench.answer(packet);
  }
}

struct LoadStoreBench : SmBench, LoadStoreListener {
  using SmBench::SmBench;

  void left_queue(const PendingOp&, Cycles when) override { departures.push_back(when); }
  void completed(const PendingOp&, Cycles when) override { completions.push_back(when); }
  void load(std::size_t index, std::int64_t cycle) {
    unit.access_global({&warp(), &op}, access(index), nullptr, Cycles(cycle));
  }
  void run() {
    while (unit.next_cycle() < Cycles::never()) unit.step(unit.next_cycle());
  }

  Op op{.kind = OpClass::kLoad};
  LoadStoreUnit unit{spec, *machine.policies, port, launches, *this};
  CycleList departures;
  CycleList completions;
};

TEST(LoadStoreUnit, SpacesSharedAccessesByIssueIntervalAndWavefronts) {
  LoadStoreBench bench({"load_store.queue=2"}, {access_of(shared(0)), access_of(shared(0, 128))});
  const auto done = [&](std::size_t index, std::int64_t cycle) {
    return bench.unit.access_shared(bench.warp(), bench.op, bench.access(index), Cycles(cycle)).done;
  };
  EXPECT_EQ(done(0, 100), Cycles(100 + 20));
  EXPECT_EQ(done(0, 101), Cycles(104 + 20));
  EXPECT_EQ(done(1, 200), Cycles(200 + 31 + 20));
  EXPECT_EQ(done(0, 201), Cycles(232 + 20));
  done(0, 202);
  EXPECT_EQ(bench.unit.shared_room_at(0), Cycles(232)) << "two wait until then";
}

TEST(LoadStoreUnit, LooksUpALineACycleAndCompletesWithTheLastAnswer) {
  LoadStoreBench bench({}, {access_of(global(0, 128)).only(0b111)});
  bench.load(0, 100);
  bench.run();
  const std::vector<Packet> sent = bench.sent();
  ASSERT_EQ(sent.size(), 3U);
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(sent[i].time, nanoseconds(101 + i));
    EXPECT_TRUE(bench.completions.empty());
    bench.unit.answer(Answer::in(sent[i]), Cycles(300 + 10 * i));
  }
  bench.load(0, 400);
  bench.run();
  EXPECT_EQ(bench.departures, (CycleList{Cycles(104), Cycles(404)}));
  // A miss has spent one cycle of the hit latency on its way out.
  EXPECT_EQ(bench.completions, (CycleList{Cycles(320 + 30 - 1), Cycles(400 + 2 + 30)}));
}

TEST(LoadStoreUnit, FillsItsQueueWhileItHasNoCredit) {
  LoadStoreBench bench({"l1.outstanding_reads=1", "load_store.queue=1"}, {access_of(global(0, 8))});
  bench.load(0, 100);
  bench.run();
  EXPECT_TRUE(bench.unit.global_queue_full(0));
  bench.unit.answer(Answer::in(bench.sent().at(0)), Cycles(300));
  bench.run();
  EXPECT_EQ(bench.sent().at(0).time, nanoseconds(300));
  EXPECT_FALSE(bench.unit.global_queue_full(0));
}

struct BulkBench : SmBench, BulkCopyListener {
  using SmBench::SmBench;

  void copy_sent(const PendingOp&, Cycles) override {}
  void copy_done(const PendingOp&, const traces::BulkCopy&, Cycles when) override { done.push_back(when); }
  void start(const traces::BulkCopy& copy) {
    warp().op = &op;
    engine.start({&warp()}, copy, Cycles(0));
  }
  std::vector<Packet> run() {
    while (engine.next_cycle() < Cycles::never()) engine.step(engine.next_cycle());
    return sent();
  }

  Op op{.kind = OpClass::kBulkCopy};
  BulkCopyEngine engine{spec, port, *this};
  CycleList done;
};

TEST(BulkCopyEngine, CutsEveryRowOfABoxIntoLinesAndEndsWithTheLastAnswer) {
  BulkBench bench;
  const traces::BulkCopy box{
      .first = traces::TraceAddress(96), .row_size = Bytes(64), .outer = {{{20, Bytes(512)}, {3, kibibytes(64)}}}};
  bench.start(box);
  const std::vector<Packet> sent = bench.run();
  ASSERT_EQ(sent.size(), 2U * 20 * 3);
  std::set<std::pair<SliceId, LineNumber>> lines;
  for (int i = 0; i < std::ssize(sent); ++i) {
    EXPECT_EQ(sent[i].time, nanoseconds(100 + 1 + i));
    EXPECT_EQ(sent[i].sectors, i % 2 == 0 ? 0b1000 : 0b0001);
    lines.emplace(sent[i].to, sent[i].line);
    bench.engine.answer(Answer::in(sent[i]), Cycles(1000 + i));
  }
  EXPECT_EQ(lines.size(), sent.size());
  EXPECT_EQ(bench.done, CycleList{Cycles(1000 + 119)});
}

TEST(BulkCopyEngine, KeepsToItsIntervalItsQueueAndItsCredits) {
  BulkBench bench({"tma.outstanding_requests=2", "tma.queue=3"});
  const traces::BulkCopy line{.row_size = kLineSize};
  for (int i = 0; i < 3; ++i) bench.start(line);
  EXPECT_TRUE(bench.engine.full());
  const std::vector<Packet> sent = bench.run();
  ASSERT_EQ(sent.size(), 2U);
  EXPECT_EQ(sent[1].time - sent[0].time, nanoseconds(32));
  bench.engine.answer(Answer::in(sent[0]), Cycles(500));
  EXPECT_EQ(bench.run().at(0).time, nanoseconds(500));
}

TEST(BulkCopyEngine, FinishesABoxOutsideItsTensorWithoutRequests) {
  BulkBench bench;
  const traces::BulkCopy outside{.shared_size = kibibytes(1)};
  bench.start(outside);
  EXPECT_TRUE(bench.run().empty());
  EXPECT_EQ(bench.done, CycleList{Cycles(100 + 1)});
}

}  // namespace
}  // namespace warpline::models
