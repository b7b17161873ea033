#include "models/sm/sub_core.hpp"

#include <gtest/gtest.h>

#include "models/policies/policies.hpp"
#include "tests/models/test_machine.hpp"

namespace warpline::models {
namespace {

/// A sub-core with four warps, named a to d from the oldest, whose instructions never end.
struct SubCoreBench {
  explicit SubCoreBench(const std::string& policy = "greedy-then-oldest")
      : machine(test_machine({"policies.warps=" + policy})), core(machine.spec, *machine.policies) {
    for (std::size_t i = 0; i < warps.size(); ++i) {
      warps[i].op = &ops[i];
      core.admit(warps[i]);
    }
  }

  void ready(char name, std::int64_t cycle) {
    Warp& warp = warps[name - 'a'];
    warp.ready_at = Cycles(cycle);
    core.schedule(warp, now);
  }
  SubCoreBench& all_ready() {
    for (const char name : {'a', 'b', 'c', 'd'}) ready(name, 1);
    return *this;
  }

  /// Who issues in each of the next cycles, with a dot for nobody. A warp is ready again after its op's stall count.
  std::string issues(int cycles) {
    std::string names;
    for (; cycles > 0; --cycles) {
      now += Cycles(1);
      const Warp* warp = core.next_cycle() <= now ? core.pick(now) : nullptr;
      names += warp == nullptr ? '.' : static_cast<char>('a' + (warp - warps.data()));
      if (warp == nullptr) continue;
      if (warp->op->interval > 1) core.hold_port(warp->op->port, now + Cycles(warp->op->interval));
      core.read_operands(*warp->op, now);
      ready(names.back(), now.count() + warp->op->stall);
    }
    return names;
  }

  Machine machine;
  SubCore core;
  std::array<Op, 4> ops;
  std::array<Warp, 4> warps;
  Cycles now;
};

std::string issue_order(const std::string& policy, std::uint8_t stall) {
  SubCoreBench bench(policy);
  for (Op& op : bench.ops) op.stall = stall;
  return bench.all_ready().issues(8);
}

TEST(WarpPolicies, ChooseAmongReadyWarpsAsTheirNamesSay) {
  EXPECT_EQ(issue_order("loose-round-robin", 1), "abcdabcd");
  EXPECT_EQ(issue_order("greedy-then-oldest", 1), "aaaaaaaa");
  EXPECT_EQ(issue_order("greedy-then-oldest", 3), "abcabcab");
  EXPECT_EQ(issue_order("greedy-then-youngest", 3), "dcbdcbdc");
  EXPECT_EQ(issue_order("greedy-then-round-robin", 1), "aaaaaaaa");
  EXPECT_EQ(issue_order("greedy-then-round-robin", 3), "abcdabcd");
  EXPECT_EQ(issue_order("two-level", 3), "ab.ab.ab") << "two are active, and a short wait does not swap them";
  EXPECT_EQ(issue_order("two-level", 200), "abcd....");
}

TEST(WarpPolicies, OfTheOldestBlockLetItsWarpsTakeTurns) {
  const std::array<std::uint64_t, kMaxWarpsPerSubCore> arrival{3, 4, 1, 2};
  const std::array<std::uint64_t, kMaxWarpsPerSubCore> blocks{2, 2, 1, 1};
  const Machine machine = test_machine();
  const auto policy = machine.policies->warps.make("greedy-then-oldest-block", machine.spec);
  const auto pick = [&](WarpMask eligible, WarpMask last) {
    return policy->pick({.eligible = eligible, .last = last, .arrival = arrival, .block_arrival = blocks});
  };
  for (const unsigned expected : {2, 3, 2, 3}) EXPECT_EQ(pick(0b1111, 0), expected);
  EXPECT_EQ(pick(0b1111, 0b0001), 0U);
  EXPECT_EQ(pick(0b0010, 0b1000), 1U);
}

TEST(WarpPolicies, ThatAreGreedyStayWithAWarpWhenAnOlderOneWakes) {
  SubCoreBench bench;
  bench.ready('c', 1);
  bench.ready('a', 3);
  EXPECT_EQ(bench.issues(5), "ccccc");
}

TEST(WarpPolicies, TakeAgeFromArrivalAndNotFromTheSlot) {
  SubCoreBench bench;
  bench.core.remove(bench.warps[0]);
  bench.core.admit(bench.warps[0]);
  EXPECT_EQ(bench.warps[0].slot, 0);
  EXPECT_EQ(bench.all_ready().issues(2), "bb");
}

TEST(SubCore, SleepsUntilTheExactCycleHoweverFarItIs) {
  for (const int delay : {1, 2, 63, 64, 65, 128, 255}) {
    SubCoreBench bench;
    EXPECT_EQ(bench.core.next_cycle(), Cycles::never());
    bench.ops[1].stall = static_cast<std::uint8_t>(delay);
    bench.ready('b', delay);
    const std::string period = std::string(delay - 1, '.') + "b";
    EXPECT_EQ(bench.issues(3 * delay), period + period + period);
    EXPECT_EQ(bench.core.next_cycle(), Cycles(delay) * 4);
  }
}

TEST(SubCore, FillsTheGapsOfABusyPipeFromAnother) {
  SubCoreBench bench;
  bench.ops[0].port = bench.ops[1].port = port_of(Pipe::kSfu);
  bench.ops[0].interval = bench.ops[1].interval = 4;
  bench.ops[2].stall = 4;
  for (const char name : {'a', 'b', 'c'}) bench.ready(name, 1);
  EXPECT_EQ(bench.issues(9), "ac..ac..a");
}

TEST(SubCore, WaitsAtAClosedPortUntilItReopens) {
  SubCoreBench bench;
  bench.ops[0].port = kGlobalPort;
  bench.core.hold_port(kGlobalPort, Cycles::never());
  bench.ready('a', 1);
  EXPECT_EQ(bench.issues(3), "...");
  EXPECT_EQ(bench.core.next_cycle(), Cycles::never());
  bench.core.reopen_port(kGlobalPort, Cycles(6));
  EXPECT_EQ(bench.issues(4), "..aa");
}

TEST(SubCore, AbsorbsOneBankConflictButNotARunOfThem) {
  SubCoreBench bench;
  bench.ops[0].bank_pressure = true;
  bench.ops[0].bank_cycles = {{{3}, {3}}};
  bench.ready('a', 1);
  EXPECT_EQ(bench.issues(8), "aa..a..a");
}

TEST(Token, IsPendingUntilEveryHolderReleasesAndKeepsTheLatestCause) {
  Token token(Cycles(20), Stall::kWait);
  token.hold();
  token.include(Token::unknown(Stall::kFetch));
  token.delay_to({Cycles(70), Stall::kShort});
  token.release({Cycles(90), Stall::kLong});
  EXPECT_TRUE(token.pending());
  EXPECT_TRUE(later(Token(Cycles(1'000'000'000'000), Stall::kWait), token).pending());
  token.release({Cycles(50), Stall::kFetch});
  EXPECT_FALSE(token.pending());
  EXPECT_EQ(token.ready(), Cycles(90));
  EXPECT_EQ(token.stall(), Stall::kLong);
}

AsyncGroups::Id commit_pending_group(AsyncGroups& groups, GroupQueue queue) {
  const AsyncGroups::Id id = groups.open_group(queue);
  groups[id].hold();
  groups.commit(queue, Cycles(0));
  return id;
}

TEST(AsyncGroups, WaitForAllButTheYoungestClosedGroupsOfOneQueue) {
  AsyncGroups groups;
  const auto first = commit_pending_group(groups, 0);
  const auto second = commit_pending_group(groups, 0);
  commit_pending_group(groups, 1);
  groups.commit(0, Cycles(0));  // An empty group counts.
  groups[groups.open_group(0)].hold();

  groups[second].release({Cycles(40), Stall::kLong});
  EXPECT_FALSE(groups.done_except(0, 3).pending());
  EXPECT_TRUE(groups.done_except(0, 2).pending());
  groups[first].release({Cycles(30), Stall::kLong});
  EXPECT_EQ(groups.done_except(0, 2).ready(), Cycles(30));
  EXPECT_EQ(groups.done_except(0, 0).ready(), Cycles(40));
}

TEST(AsyncGroups, SignalOnceWhatCameBeforeIsDone) {
  AsyncGroups groups;
  const auto before = commit_pending_group(groups, 0);
  groups.signal_after(0, {64});
  commit_pending_group(groups, 0);
  std::vector<Cycles> sent;
  const auto send = [&](traces::MbarrierSignal, Cycles when) { sent.push_back(when); };
  groups.take_signals(send);
  EXPECT_TRUE(sent.empty());
  groups[before].release({Cycles(30), Stall::kLong});
  groups.take_signals(send);
  groups.take_signals(send);
  EXPECT_EQ(sent, std::vector{Cycles(30)});
}

}  // namespace
}  // namespace warpline::models
