#include <cmath>

#include "models/sm/clock_governor.hpp"
#include "models/sm/read_merger.hpp"
#include "tests/models/test_machine.hpp"

namespace warpline::models {
namespace {

/// Its tag is the SM's number plus 100.
Packet read_by(std::uint16_t sm, SectorMask sectors = kAllSectors, std::uint64_t line = 1) {
  return {.line = LineNumber(line), .requester = sm, .tag = static_cast<std::uint16_t>(100 + sm), .sectors = sectors};
}

/// Returns whether the request rides on another.
bool offer(ReadMerger& merger, Packet& request) {
  if (merger.absorb(request)) return true;
  merger.lead(request);
  return false;
}

std::vector<Packet> copies_of(ReadMerger& merger, const Packet& answer) {
  std::vector<Packet> copies;
  merger.share(answer, [&](const Packet& copy) { copies.push_back(copy); });
  return copies;
}

TEST(ReadMerger, AnswersARiderWithItsOwnTagAndSectorsAndThenForgetsTheRead) {
  ReadMerger merger(2);
  std::array reads{read_by(4), read_by(5, 0b0010), read_by(6), read_by(7)};
  EXPECT_FALSE(offer(merger, reads[0]));
  EXPECT_TRUE(offer(merger, reads[1]));
  EXPECT_FALSE(offer(merger, reads[2])) << "a read has room for one rider";
  EXPECT_TRUE(copies_of(merger, reads[2]).empty());

  const std::vector<Packet> copies = copies_of(merger, reads[0]);
  ASSERT_EQ(copies.size(), 1U);
  EXPECT_EQ(copies[0].to, 5);
  EXPECT_EQ(copies[0].tag, 105);
  EXPECT_EQ(copies[0].sectors, 0b0010);
  EXPECT_FALSE(offer(merger, reads[3]));
}

TEST(ReadMerger, TakesOnlyReadsOfTheSameLineThatAskForNothingMore) {
  const auto rides = [](Packet second, unsigned sharers = 2) {
    ReadMerger merger(sharers);
    Packet first = read_by(0, 0b0011);
    offer(merger, first);
    return offer(merger, second);
  };
  Packet write = read_by(1, 0b0011);
  EXPECT_TRUE(rides(write));
  EXPECT_FALSE(rides(write, 1));
  write.operation = Operation::kWrite;
  EXPECT_FALSE(rides(write));
  EXPECT_FALSE(rides(read_by(1, 0b0110)));
  EXPECT_FALSE(rides(read_by(1, 0b0011, 2)));
}

/// Two SMs at 1,000 MHz, in which only tensor cores use energy.
struct GovernorBench {
  static constexpr Cycles kPeriod{1024};

  void multiply(double share_of_period, LaunchSlot slot = 0) {
    for (const Counter counter : {Counter::kWarpInstructions, Counter::kTensorCycles})
      counters[slot][counter] += std::llround(share_of_period * 8 * 1024);
    governor.matrix_instruction_issued();
  }
  std::int64_t megahertz_after_period() {
    governor.update(clock, now += kPeriod);
    return (clock.cycle_at(clock.time_of(now) + microseconds(1)) - now).count();
  }

  Machine machine = test_machine({"sm.tensor.clock_drop=200 MHz", "sm.tensor.clock_load_drop=160 MHz",
                                  "sm.tensor.clock_recovery=2048 cycles", "power.picojoules.issue=0",
                                  "power.picojoules.l1=0", "power.picojoules.crossbar=0", "power.picojoules.l2=0"});
  LaunchCounters counters;
  VariableClock clock{machine.spec.sm.clock};
  ClockGovernor governor{machine.spec, 2, counters};
  Cycles now;
};

TEST(ClockGovernor, DropsAtOnceThenByTheCubeOfTheLoadAndRecoversWhenIdle) {
  GovernorBench bench;
  EXPECT_EQ(bench.megahertz_after_period(), 1000);
  bench.multiply(1);
  EXPECT_EQ(bench.megahertz_after_period(), 1000 - 200);
  bench.multiply(1);
  EXPECT_EQ(bench.megahertz_after_period(), 1000 - 200 - 160);
  bench.multiply(0.5);
  EXPECT_EQ(bench.megahertz_after_period(), 1000 - 200 - 160 / 8);
  EXPECT_EQ(bench.megahertz_after_period(), 1000 - 200);
  EXPECT_EQ(bench.megahertz_after_period(), 1000);
  EXPECT_EQ(bench.governor.next_cycle(), Cycles::never());
}

TEST(ClockGovernor, AddsUpTheLaunchesThoughOneEndsAndAnotherTakesItsSlot) {
  GovernorBench bench;
  bench.multiply(1);
  bench.megahertz_after_period();
  bench.counters.take(0);
  bench.multiply(0.5, 0);
  bench.multiply(0.5, 7);
  EXPECT_EQ(bench.megahertz_after_period(), 1000 - 200 - 160);
}

TEST(ClockGovernor, KeepsTensorWorkAsFarUnderACeilingAsUnderTheFullClock) {
  GovernorBench bench;
  bench.governor.set_ceiling(megahertz(500), bench.clock, bench.now);
  EXPECT_EQ(bench.megahertz_after_period(), 500);
  bench.multiply(1);
  EXPECT_EQ(bench.megahertz_after_period(), 400);
}

}  // namespace
}  // namespace warpline::models
