#include "tools/api/api.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>

#include "tests/support/temp_dir.hpp"
#include "tests/tools/vector_add_trace.hpp"

namespace warpline {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

class Library : public ::testing::Test {
 protected:
  static InputError error_of(const std::function<void()>& call) {
    try {
      call();
    } catch (const InputError& error) {
      return error;
    }
    ADD_FAILURE() << "nothing was thrown";
    return InputError("");
  }

  /// Repeats the trace on a small GPU whose host takes `launch_cost` for each launch.
  api::Run repeated(unsigned times, const std::string& launch_cost) const {
    const std::string scenario = folder_.write("one.yaml", "machine: h100\ntenants:\n  - {name: a, trace: add.wlt}\n");
    return api::run(
        {.scenario = scenario,
         .set = {"sm.count=4", "tenants.a.repeat=" + std::to_string(times), "host.launch_cost=" + launch_cost}});
  }

  const testing::TempDir folder_;
  const std::string trace_ = testing::write_vector_adds(folder_ / "add.wlt", {{.blocks = 1, .launches = 2}});
  const Monitor stop_{.go_on = [](std::string_view, double, std::string_view) { return false; }};
};

TEST_F(Library, GivesTheSameFiguresAsFieldsAndAsJson) {
  const api::Run run = api::run({.machine = "h100", .trace = trace_});
  const auto json = nlohmann::json::parse(run.json());
  ASSERT_EQ(run.kernels.size(), 2U);
  EXPECT_EQ(json["kernels"][1]["cycles"], run.kernels[1].cycles);
  EXPECT_EQ(json["gpu_time_ns"], run.gpu_time_ns);
  EXPECT_EQ(run.counters.at("sm.warp_instructions"), 2 * api::inspect({trace_}).launches[0].warp_instructions);
  EXPECT_EQ(api::load({"h100", {"l2.ways=8"}}).keys.at("l2.ways"), "8");
}

TEST_F(Library, AnErrorHasAKindAPlaceAndACause) {
  const std::string file = folder_.write("gpu.yaml", "extends: h100\nl2.sise: 1 MiB\n");
  const InputError unknown = error_of([&] { api::load({file}); });
  EXPECT_EQ(unknown.kind(), InputError::Kind::kUnknownKey);
  EXPECT_EQ(unknown.place(), (Place{.file = file, .line = 2, .key = "l2.sise"}));
  EXPECT_EQ(unknown.what(), file + ":2: l2.sise: " + unknown.cause());

  const InputError wrong = error_of([] { api::load({"h100", {"l2.size=large"}}); });
  EXPECT_EQ(wrong.place(), (Place{.option = "--set", .key = "l2.size"}));

  const InputError damaged = error_of([&] { api::inspect({folder_.write("bad.wlt", "text")}); });
  EXPECT_EQ(damaged.kind(), InputError::Kind::kMalformed);
  EXPECT_EQ(damaged.place().file, folder_ / "bad.wlt");

  const std::string large = testing::write_vector_adds(folder_ / "large.wlt", {{.shared_per_block = kibibytes(200)}});
  const InputError misfit = error_of([&] { api::run({.machine = "v100", .trace = large}); });
  EXPECT_EQ(misfit.kind(), InputError::Kind::kDoesNotFit);
  EXPECT_EQ(misfit.place().file, large);
}

TEST_F(Library, AStoppedResultSaysSoFirst) {
  const std::string trace = testing::write_vector_adds(folder_ / "long.wlt", {{.launches = 2000}});
  const api::Run run = api::run({.machine = "h100", .trace = trace}, stop_);
  EXPECT_TRUE(run.partial);
  EXPECT_THAT(run.text(), StartsWith("Partial result"));
  EXPECT_THAT(api::compare({.machine = "h100", .traces = {trace, trace}}, stop_).text(), StartsWith("Partial result"));
  EXPECT_THROW(api::inspect({.trace = trace_, .sectors = true}, stop_), Cancelled);
}

TEST_F(Library, ASlowHostIsNamedAndLeavesTheGpuTimeAlone) {
  const api::Run fast = repeated(8, "1ns");
  const api::Run slow = repeated(8, "1ms");
  EXPECT_NEAR(slow.gpu_time_ns, fast.gpu_time_ns, 0.05 * fast.gpu_time_ns);
  EXPECT_TRUE(slow.host_bound);
  EXPECT_THAT(slow.text(), HasSubstr("The host is the bound of a"));
}

TEST_F(Library, APercentileNeedsEnoughRepetitions) {
  const auto latency = [&](unsigned times) {
    return nlohmann::json::parse(repeated(times, "1us").json())["tenants"][0]["latency_ns"];
  };
  const nlohmann::json few = latency(3);
  EXPECT_TRUE(few["p50"].is_null() && few["p99"].is_null() && few["max"].is_number()) << few;
  const nlohmann::json more = latency(10);
  EXPECT_TRUE(more["p50"].is_number() && more["p99"].is_null()) << more;
  EXPECT_THAT(repeated(3, "1us").text(), HasSubstr("Too few runs for a percentile"));
}

TEST_F(Library, CompareRanksByGpuTimeUnlessAsked) {
  using Mechanism = api::Comparison::Mechanism;
  api::CompareRequest request{.machine = "h100", .traces = {trace_, trace_}, .repeat = 1};
  EXPECT_TRUE(std::ranges::is_sorted(api::compare(request).ranking, {}, &Mechanism::gpu_time_ns));
  request.rank = "time";
  const std::vector<Mechanism> ranking = api::compare(request).ranking;
  EXPECT_TRUE(std::ranges::is_sorted(ranking, {}, &Mechanism::time_ns));
  EXPECT_EQ(ranking.back().sharing, "time-slice");
}

}  // namespace
}  // namespace warpline
