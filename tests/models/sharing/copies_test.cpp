#include "tests/models/sharing/scenario_bench.hpp"

namespace warpline::models {
namespace {

using Direction = traces::Copy::Direction;

constexpr VirtualAddress kFar(1ULL << 40);

traces::Command copy_of(Bytes size, Direction direction = Direction::kDeviceToDevice) {
  return {traces::Copy{.direction = direction, .destination = kFar + size, .source = kFar, .size = size}};
}

/// With and without `reuse`.
class CopyBesideKernel : public ::testing::TestWithParam<bool> {
 protected:
  /// The kernel starts first, by a microsecond.
  static ScenarioResult run(const traces::Command& move, const TestKernel& kernel, Settings settings,
                            const std::string& copy_start = "1 us") {
    ScenarioBench bench;
    bench.trace("copy", TestTrace().add(move)).trace("kernel", TestTrace().launch(kernel));
    settings.insert(settings.end(), {"baseline=false", "ideal.host=true", GetParam() ? "reuse=true" : "reuse=false"});
    return bench.run("tenants: [{trace: copy.wlt, start: " + copy_start + "}, {trace: kernel.wlt}]", settings);
  }

  /// The times of the copy and of the kernel, each over its time alone.
  static std::pair<double, double> slowdowns(const traces::Command& move, const TestKernel& kernel,
                                             const Settings& settings) {
    const ScenarioResult together = run(move, kernel, settings);
    const ScenarioResult apart = run(move, kernel, settings, "1 s");
    return {mean_us(together.tenants[0]) / mean_us(apart.tenants[0]),
            mean_us(together.tenants[1]) / mean_us(apart.tenants[1])};
  }

  const Settings halves_{"sharing=green", "contexts.green_sm_step=2", "contexts.green_min_sms=2", "tenants.copy.sms=2",
                         "tenants.kernel.sms=2"};
};

TEST_P(CopyBesideKernel, SharesDramWithAKernelThatStreams) {
  const auto [copy, kernel] = slowdowns(copy_of(mebibytes(2)), reading(mebibytes(4)), halves_);
  EXPECT_GT(copy, 1.3);
  EXPECT_GT(kernel, 1.3);
}

TEST_P(CopyBesideKernel, SharesL2WithAKernelThatStreams) {
  Settings settings = halves_;
  settings.insert(settings.end(), {"ideal.dram=true", "l2.clock=500 MHz"});
  const auto [copy, kernel] = slowdowns(copy_of(mebibytes(2)), reading(mebibytes(4)), settings);
  EXPECT_GT(copy, 1.2);
  EXPECT_GT(kernel, 1.2);
}

TEST_P(CopyBesideKernel, LeavesAloneAKernelThatUsesNoMemory) {
  const auto [copy, kernel] = slowdowns(copy_of(mebibytes(2)), napping(100), {"sharing=mps"});
  EXPECT_NEAR(copy, 1, 0.03);
  EXPECT_NEAR(kernel, 1, 0.02);
}

TEST_P(CopyBesideKernel, WaitsForTheSmsThatAKernelHolds) {
  TestKernel full = napping(100, 8);
  full.warps = 32;
  for (const traces::Command& move : {copy_of(mebibytes(2)), {traces::Memset{kFar, mebibytes(2)}}})
    EXPECT_NEAR(spent_us(run(move, full, {"sharing=mps"}).tenants[0], Activity::kWaitingForSms), 100, 2);
  const ScenarioResult upload = run(copy_of(mebibytes(2), Direction::kHostToDevice), full, {"sharing=mps"});
  EXPECT_EQ(spent_us(upload.tenants[0], Activity::kWaitingForSms), 0);
}

TEST_P(CopyBesideKernel, IsStoppedAtTheEndOfItsTimeSlice) {
  const ScenarioResult result =
      run(copy_of(mebibytes(8)), napping(10), {"sharing=time-slice", "tenants.kernel.start=20 us"});
  EXPECT_LT(result.tenants[1].finish, result.tenants[0].finish);
}

TEST_P(CopyBesideKernel, FromTheHostTakesOnlyWhatItsLinkCarries) {
  const auto [copy, kernel] =
      slowdowns(copy_of(mebibytes(2), Direction::kHostToDevice), reading(mebibytes(4)), {"sharing=mps"});
  EXPECT_NEAR(copy, 1, 0.01);
  EXPECT_GT(kernel, 1.03);
  EXPECT_LT(kernel, 1.5);
}

TEST_P(CopyBesideKernel, StaysWithinItsMigInstance) {
  const auto [copy, kernel] = slowdowns(copy_of(mebibytes(2)), reading(mebibytes(4)), {"sharing=mig"});
  EXPECT_NEAR(copy, 1, 0.01);
  EXPECT_NEAR(kernel, 1, 0.01);
}
INSTANTIATE_TEST_SUITE_P(Grains, CopyBesideKernel, ::testing::Bool());

TEST(DriverKernels, AreNotAmongTheProgramsKernelsButUseEnergy) {
  const Bytes ragged = mebibytes(2) + kibibytes(1);
  for (const bool sample : {false, true}) {
    const RunResult result = replay(TestTrace().add(copy_of(ragged)).launch(napping(1)),
                                    {"power.picojoules.dram_read=1000"}, {.sample = sample});
    ASSERT_EQ(result.kernels.size(), 1U);
    EXPECT_EQ(result.counters, result.kernels[0].counters);
    EXPECT_GT(result.tenants[0].joules.value_or(0) - result.kernels[0].joules, 1e-9 * (2 << 20));
  }
}

TEST(DriverKernels, LeaveHugeMovesToTheCopyEnginesAndFitASmallSm) {
  const TestTrace huge = TestTrace().add({traces::Memset{kFar, mebibytes(8192)}});
  EXPECT_EQ(replay(huge, {"dram.size=16 GiB"}).of_copies[Counter::kBlocks], 0);
  const TestTrace small = TestTrace().add({traces::Memset{kFar, mebibytes(2)}});
  EXPECT_EQ(replay(small, {"sm.registers=4096"}).of_copies[Counter::kStoreSectors], mebibytes(2) / kibibytes(1) * 32);
}

TEST(Memsets, PayForEachWriteToDramOnceWhateverRunsThem) {
  for (const Bytes size : {kibibytes(256), mebibytes(1), mebibytes(2)}) {
    const RunResult result = replay(TestTrace().add({traces::Memset{kFar, size}}),
                                    {"power.picojoules.dram_read=0", "power.picojoules.dram_write=100"});
    const double expected = 100e-12 * static_cast<double>(size.count());
    EXPECT_NEAR(result.power.value_or(PowerResult()).energy[Consumer::kDram], expected, expected / 50);
  }
}

TEST(DriverKernels, LeaveMemoryThatIsNotTheGpusOwnToTheCopyEngines) {
  const auto copying_us = [](traces::MemoryKind kind) {
    const TestTrace trace =
        TestTrace().add({traces::Allocate{kFar, mebibytes(2), kind}}).add({traces::Memset{kFar, mebibytes(2)}});
    return in_us(replay(trace).tenants[0].repetitions[0].spent[Activity::kCopy]);
  };
  EXPECT_EQ(copying_us(traces::MemoryKind::kDevice), 0);
  EXPECT_GT(copying_us(traces::MemoryKind::kManaged), 30);
}

}  // namespace
}  // namespace warpline::models
