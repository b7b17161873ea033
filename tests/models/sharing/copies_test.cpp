#include "tests/models/sharing/scenario_bench.hpp"

namespace warpline::models {
namespace {

using Direction = traces::Copy::Direction;

/// With and without `reuse`.
class CopyBesideKernel : public ::testing::TestWithParam<bool> {
 protected:
  /// The GPU times of a copy and of a kernel that start together, each over its time alone.
  std::pair<double, double> slowdowns(Direction direction, Bytes size, const TestKernel& kernel,
                                      const std::string& sharing = "mps") {
    ScenarioBench bench;
    const VirtualAddress far(1ULL << 40);
    bench.trace("copy", TestTrace().add({traces::Copy{
                            .direction = direction, .destination = far + size, .source = far, .size = size}}));
    bench.trace("kernel", TestTrace().launch(kernel));
    const auto run = [&](const std::string& copy_start, const std::string& kernel_start) {
      return bench.run(
          "tenants: [{trace: copy.wlt, start: " + copy_start + "}, {trace: kernel.wlt, start: " + kernel_start + "}]",
          {"sharing=" + sharing, "baseline=false", "ideal.host=true", GetParam() ? "reuse=true" : "reuse=false"});
    };
    const ScenarioResult together = run("0 s", "0 s");
    const ScenarioResult apart = run("1 s", "0 s");
    return {spent_us(together.tenants[0], Activity::kCopy) / spent_us(apart.tenants[0], Activity::kCopy),
            spent_us(together.tenants[1], Activity::kRunning) / spent_us(apart.tenants[1], Activity::kRunning)};
  }
};

TEST_P(CopyBesideKernel, SharesDramWithAKernelThatStreams) {
  const auto [copy, kernel] = slowdowns(Direction::kDeviceToDevice, mebibytes(2), reading(mebibytes(4)));
  EXPECT_NEAR(copy, 1.85, 0.2);
  EXPECT_NEAR(kernel, 1.85, 0.2);
}

TEST_P(CopyBesideKernel, LeavesAloneAKernelThatUsesNoMemory) {
  const auto [copy, kernel] = slowdowns(Direction::kDeviceToDevice, mebibytes(2), napping(100));
  EXPECT_NEAR(copy, 1, 0.01);
  EXPECT_NEAR(kernel, 1, 0.01);
}

TEST_P(CopyBesideKernel, FromTheHostTakesOnlyWhatItsLinkCarries) {
  const auto [copy, kernel] = slowdowns(Direction::kHostToDevice, mebibytes(2), reading(mebibytes(4)));
  EXPECT_NEAR(copy, 1, 0.01);
  EXPECT_GT(kernel, 1.03);
  EXPECT_LT(kernel, 1.5);
}

TEST_P(CopyBesideKernel, StaysWithinItsMigInstance) {
  const auto [copy, kernel] = slowdowns(Direction::kDeviceToDevice, mebibytes(2), reading(mebibytes(4)), "mig");
  EXPECT_NEAR(copy, 1, 0.01);
  EXPECT_NEAR(kernel, 1, 0.01);
}
INSTANTIATE_TEST_SUITE_P(Grains, CopyBesideKernel, ::testing::Bool());

}  // namespace
}  // namespace warpline::models
