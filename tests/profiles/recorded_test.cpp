// The profiles in h100/ are real: validation/profiles/record.py wrote them with PyTorch 2.11 on an H100.

#include "tests/profiles/profile_builder.hpp"

namespace warpline::testing {
namespace {

class RecordedProfile : public ::testing::TestWithParam<const char*> {};

TEST_P(RecordedProfile, ReplaysWithinThreePercentOfItsSpan) {
  const std::filesystem::path file =
      std::filesystem::path(WARPLINE_SOURCE_DIR) / "tests/profiles/h100" / (std::string(GetParam()) + ".json.gz");
  const api::Validation result = api::validate({.machine = "h100", .traces = {file}});
  EXPECT_LT(result.mean_error, 0.03);
  // The span is not merely copied: a slower launch lengthens it.
  EXPECT_GT(api::validate({.machine = "h100", .traces = {file}, .set = {"launch.submit_latency=1ms"}}).mean_error,
            0.03);
}
INSTANTIATE_TEST_SUITE_P(H100, RecordedProfile,
                         ::testing::Values("copies", "graph", "launches", "streams", "streams-with-syncs", "unmarked"));

}  // namespace
}  // namespace warpline::testing
