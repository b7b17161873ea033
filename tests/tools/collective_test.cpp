#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/run_warpline.hpp"

namespace warpline::testing {
namespace {

TEST(CollectiveCommand, ReportsEachSizeAsNcclTestsDo) {
  const ProgramResult result =
      run_warpline({"collective", "dgx-h100", "all_reduce", "--bytes", "4M..16MiB", "--gpus", "4", "--json", "-"});
  ASSERT_EQ(result.exit_code, 0) << result;
  const nlohmann::json rows = nlohmann::json::parse(result.out).at("results");
  ASSERT_EQ(rows.size(), 3U);
  const double time = rows[2].at("time_ns");
  EXPECT_EQ(rows[2].at("bytes"), 16 << 20);
  EXPECT_NEAR(rows[2].at("bus_gbps"), 1.5 * (16 << 20) / time, 1e-6);
  // As published by ai-dynamo/aiconfigurator.
  EXPECT_NEAR(time, 99'010, 12'000);
  EXPECT_THAT(run_warpline({"collective", "dgx-a100", "sendrecv", "--bytes", "8"}).out,
              ::testing::HasSubstr("busbw (GB/s)"));
}

TEST(CollectiveCommand, CtrlCWritesTheFinishedSizesMarkedPartial) {
  Program program({WARPLINE_PROGRAM, "collective", "dgx-h100", "all_reduce", "--bytes", "1K..256G", "--json", "-"});
  program.interrupt_when_handled();
  const ProgramResult result = program.wait();
  ASSERT_EQ(result.exit_code, 130) << result;
  const nlohmann::json document = nlohmann::json::parse(result.out);
  EXPECT_EQ(document.at("partial"), true);
  EXPECT_LT(document.at("results").size(), 29U);
}

TEST(CollectiveCommand, RefusesWhatCannotRun) {
  EXPECT_TRUE(refused(run_warpline({"collective", "h100", "all_reduce", "--bytes", "8"}), {"one GPU"}));
  EXPECT_TRUE(refused(run_warpline({"collective", "dgx-h100", "allreduce", "--bytes", "8"}), {"'all_reduce'"}));
  EXPECT_TRUE(refused(run_warpline({"collective", "dgx-h100", "alltoall", "--bytes", "2K..1K"}), {"backwards"}));
  EXPECT_TRUE(refused(run_warpline({"collective", "dgx-h100", "alltoall", "--bytes", "0"}), {"--bytes"}));
  EXPECT_TRUE(refused(run_warpline({"collective", "dgx-h100", "copy", "--bytes", "8", "--gpus", "9"}), {"--gpus"}));
  EXPECT_TRUE(refused(run_warpline({"collective", "dgx-a100", "all_reduce", "--bytes", "8", "--algorithm", "nvls"}),
                      {"switch.reduction"}));
}

}  // namespace
}  // namespace warpline::testing
