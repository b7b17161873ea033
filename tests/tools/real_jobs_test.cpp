// The samples that were captured on an H100 with stand-ins for its peers.

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "tests/support/run_warpline.hpp"

namespace warpline::testing {
namespace {

nlohmann::json replay_job(const std::string& sample) {
  const ProgramResult result = run_warpline({"run", "dgx-h100", sample, "--sample", "--no-cache", "--json", "-"});
  EXPECT_EQ(result.exit_code, 0) << result;
  return nlohmann::json::parse(result.out);
}

TEST(RealJobs, AnFftSendsEachOtherGpuItsSlabAndIsFasterByGraph) {
  const nlohmann::json graph = replay_job("fft-128-graph");
  const nlohmann::json stream = replay_job("fft-128-stream");
  // Three quarters of 128³ complex numbers.
  for (const nlohmann::json* each : {&graph, &stream}) EXPECT_NEAR(each->at("remote_bytes"), 12 << 20, 1 << 16);
  EXPECT_LT(graph["time_ns"].get<double>() * 2, stream["time_ns"].get<double>());
}

TEST(RealJobs, EveryStageOfAPipelineComputes) {
  const nlohmann::json ranks = replay_job("llama-tiny-pipeline")["jobs"][0]["ranks"];
  ASSERT_EQ(ranks.size(), 8U);
  for (const nlohmann::json& rank : ranks) EXPECT_GT(rank["compute_ns"], 100'000) << rank;
}

}  // namespace
}  // namespace warpline::testing
