// Every numeric key of a machine is halved and doubled on a workload that should feel it.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <regex>

#include "models/results/idle_keys.hpp"
#include "tests/models/what_if/probes.hpp"

namespace warpline::models {
namespace {

// Arbitration and hashes move any result a little.
constexpr double kNoise = 0.01;
constexpr double kFelt = 0.002;

bool is_numeric(const config::Entry& key) {
  return std::holds_alternative<std::int64_t>(key.value) || std::holds_alternative<double>(key.value);
}

std::vector<config::Entry> numeric_keys(Machine machine) {
  std::vector<config::Entry> keys = machine_schema(machine).entries();
  std::erase_if(keys, [](const config::Entry& key) { return !is_numeric(key); });
  return keys;
}

std::string scaled(const config::Entry& key, double factor) {
  const auto* whole = std::get_if<std::int64_t>(&key.value);
  const std::string number = whole != nullptr
                                 ? std::to_string(std::llround(static_cast<double>(*whole) * factor - 0.25))
                                 : fmt::format("{:.3f}", std::get<double>(key.value) * factor);
  return fmt::format("{}={} {}", key.name, number, key.unit);
}

TEST(Probes, CoverEveryNumericKey) {
  std::string listed = std::string(kKeysThatTimeNothing);
  for (const Probe& probe : probes()) listed += '|' + probe.slower + '|' + probe.faster + '|' + probe.either;
  const std::regex any(listed);
  for (const config::Entry& key : numeric_keys(test_machine()))
    EXPECT_TRUE(std::regex_match(key.name, any)) << key.name << " needs a workload in probes.cpp";
}

class Sensitivity : public ::testing::TestWithParam<unsigned> {};
constexpr unsigned kShards = 4;

void check(const Probe& probe) {
  ScenarioBench bench;
  bench.trace("a", probe.trace);
  const auto scenario = [&](const Settings& change) {
    Settings settings{"launch.code_preload=64 KiB", "baseline=false"};
    for (const Settings* more : {&probe.settings, &change}) settings.insert(settings.end(), more->begin(), more->end());
    return bench.load(probe.scenario, settings);
  };
  const auto time_of = [&](const Scenario& run) {
    return to_nanoseconds(run_scenario(run, bench.source(), {}).run.time);
  };
  const double base = time_of(scenario({}));
  const std::regex slower(probe.slower), faster(probe.faster), either(probe.either);
  for (const config::Entry& key : numeric_keys(scenario({}).machine)) {
    const int direction = std::regex_match(key.name, slower) ? 1 : std::regex_match(key.name, faster) ? -1 : 0;
    if (direction == 0 && !std::regex_match(key.name, either)) continue;
    bool felt = false;
    std::string changes;
    for (const double factor : {0.5, 2.0}) {
      try {
        const double change = time_of(scenario({scaled(key, factor)})) / base - 1;
        const double right_way = direction == 0 ? std::abs(change) : change * direction * (factor > 1 ? 1 : -1);
        EXPECT_GT(right_way, -kNoise) << scaled(key, factor) << " moves the time the wrong way";
        felt = felt || right_way > kFelt;
        changes += fmt::format(" {:+.2f}%", change * 100);
      } catch (const InputError& refusal) {
        changes += fmt::format(" ({})", refusal.what());
      }
    }
    EXPECT_TRUE(felt) << key.name << " has no effect on " << base << " ns:" << changes;
  }
}

TEST_P(Sensitivity, EachKeyMovesItsWorkloadTheRightWay) {
  const std::vector<Probe> all = probes();
  for (std::size_t i = GetParam(); i < all.size(); i += kShards) check(all[i]);
}
INSTANTIATE_TEST_SUITE_P(Shards, Sensitivity, ::testing::Range(0U, kShards));

std::string remark(const std::string& setting, const Sass& instruction) {
  const TestKernel kernel{.blocks = 4, .warps = 4, .body = [&](WarpScript& warp) {
                            warp.loop(400, [&](unsigned) { warp << instruction; });
                          }};
  const RunResult result = replay(TestTrace().launch(kernel), {setting});
  return remark_on_key(setting.substr(0, setting.find('=')), test_machine({setting}).spec, result).value_or("none");
}

TEST(IdleKeys, AreNotThoseThatALargeMemsetFeels) {
  const RunResult result = replay(TestTrace().add({traces::Memset{TestTrace::kBuffer, mebibytes(2)}}).launch({}));
  EXPECT_FALSE(remark_on_key("dram.bandwidth", test_machine().spec, result));
}

TEST(IdleKeys, SayWhyTheyDidNotCountAndWhatLimitsInstead) {
  const Sass wgmma("HGMMA.64x128x16.F32");
  EXPECT_EQ(remark("sm.pipes.fp64.latency=20 cycles", wgmma),
            "sm.pipes.fp64.latency had no effect, since no instruction used that pipe; the kernels are bound by tensor "
            "(sm.tensor.fp16_flops)");
  EXPECT_THAT(remark("sm.tensor.latency=99 cycles", wgmma), ::testing::HasSubstr("these kernels use wgmma"));
  EXPECT_THAT(remark("dram.timing.cl=20 ns", wgmma), ::testing::HasSubstr("dram.latency includes it"));
  EXPECT_EQ(remark("sm.tensor.fp16_flops=4096", wgmma), "none");
  EXPECT_THAT(remark("sm.tensor.fp16_flops=65536", wgmma),
              ::testing::EndsWith("bound by tensor operands (sm.tensor.operand_bytes_per_cycle)"));
  EXPECT_THAT(remark("dram.bandwidth=1 TB/s", wgmma), ::testing::StartsWith("dram.bandwidth does not limit this run"));
}

TEST(SmCount, AndTheGpcsSizesFollowOneAnother) {
  const auto h100 = [](const Settings& settings) {
    const MachineSpec spec = load_machine("h100", WARPLINE_SOURCE_DIR "/configs", settings).spec;
    return std::pair(spec.sm.count, spec.gpc.sizes);
  };
  using Sizes = std::vector<unsigned>;
  EXPECT_EQ(h100({"sm.count=128"}), std::pair(128U, Sizes(8, 16)));
  EXPECT_EQ(h100({"sm.count=144"}), std::pair(144U, Sizes(8, 18)));
  EXPECT_EQ(h100({"sm.count=66"}), std::pair(66U, Sizes{10, 8, 8, 8, 8, 8, 8, 8}));
  EXPECT_EQ(h100({"sm.count=3"}), std::pair(3U, Sizes{1, 1, 1}));
  EXPECT_EQ(h100({"gpc.sizes=16,16,18"}), std::pair(50U, Sizes{16, 16, 18}));
  EXPECT_EQ(h100({"sm.count=8", "gpc.sizes=1,3"}), std::pair(8U, Sizes{2, 6}));
}

}  // namespace
}  // namespace warpline::models
