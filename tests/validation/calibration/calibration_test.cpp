#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "sim/error.hpp"
#include "tests/support/temp_dir.hpp"
#include "validation/calibration/machine_file.hpp"

namespace warpline::calibration {
namespace {

using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;

using Values = std::map<std::string, std::vector<double>>;

/// An invented GPU at 2 GHz, with only these measurements.
Calibration calibrate_from(const Values& values, double capability = 90) {
  Measurements measurements{"test.json", "Test GPU"};
  measurements.results["device/compute_capability"] = {{capability}};
  measurements.results["clock/light_load"] = {{2}, "GHz"};
  for (const auto& [name, series] : values) measurements.results[name] = {series, "units"};
  return calibrate(measurements);
}

std::string json_with(std::string_view results) {
  return fmt::format(R"({{"format": "warpline-microbench 1", "device": {{"name": "Test GPU", "compute_capability": 90}},
                         "failures": {{"pipes/dfma/latency": "timed out"}}, "results": {{{}}}}})",
                     results);
}

TEST(Calibration, WritesNestedKeysWithTheirMeasurements) {
  const std::string yaml = calibrate_from({{"pipes/imad/latency", {5.04}}, {"pipes/imad/throughput", {63.2}}}).yaml;
  EXPECT_THAT(yaml, HasSubstr("extends: common/hopper\n"
                              "\n"
                              "sm:\n"
                              "  clock: 1995 MHz                       # clock/light_load 2 GHz\n"
                              "  pipes:\n"
                              "    multiply:\n"
                              "      interval: 2 cycles                # pipes/imad/throughput 63.2 units\n"
                              "      latency: 5 cycles                 # pipes/imad/latency 5.04 units\n"));
}

TEST(Calibration, ExtendsTheNearestGenerationAndAsksOnlyForItsUnits) {
  const auto asks_for_tma = Contains(StartsWith("tma.latency"));
  EXPECT_EQ(calibrate_from({}, 75).base, "v100");
  EXPECT_EQ(calibrate_from({}, 86).base, "a100");
  EXPECT_EQ(calibrate_from({}, 89).base, "l40s");
  EXPECT_EQ(calibrate_from({}, 90).base, "common/hopper");
  EXPECT_EQ(calibrate_from({}, 100).base, "b200");
  EXPECT_EQ(calibrate_from({}, 120).base, "rtx-5090");
  EXPECT_THAT(calibrate_from({}, 89).undetermined, Not(asks_for_tma));
  EXPECT_THAT(calibrate_from({}, 90).undetermined, asks_for_tma);
}

TEST(Calibration, DerivesMemoryFromTheDevicesOwnFigures) {
  const std::string yaml = calibrate_from({{"device/memory_ghz", {2.5}},
                                           {"device/memory_bus_bits", {3000}},
                                           {"device/shared_bytes_per_sm", {100 * 1024}}})
                               .yaml;
  EXPECT_THAT(yaml, HasSubstr("  bandwidth: 1875 GB/s "));
  EXPECT_THAT(yaml, HasSubstr("  stacks: 3 "));
  EXPECT_THAT(yaml, HasSubstr("  unused_channels: 2 "));
  EXPECT_THAT(yaml, HasSubstr("  slices: 46 "));
  EXPECT_THAT(yaml, HasSubstr("  carveouts_kib: [0, 8, 16, 32, 64, 100] "));
  EXPECT_THAT(yaml, HasSubstr("l1:\n  size: 128 KiB "));
}

TEST(Calibration, CountsTheSmsOfEachGpcAndGivesLonePairsToTheEmptiest) {
  const Values groups = {{"topology/gpc_of_sm", {0, 0, 1, 1, 0, 0, 1, 1, 1, 1, 1, 1, 2, 2}}};
  EXPECT_THAT(calibrate_from(groups).yaml, HasSubstr("sizes: [8, 6] "));
}

TEST(Calibration, CountsTensorCyclesAtTheTensorClock) {
  const Values slowed = {{"clock/mma/zeros/long", {1000, 700, 1.6}}, {"wgmma/f16_rs/n/8/interval/warpgroups/2", {20}}};
  EXPECT_THAT(calibrate_from(slowed).yaml, HasSubstr("warpgroup_min_interval: 16 cycles "));
}

TEST(Calibration, CorrectsL1LatencyForADriftingClock) {
  const Values drifted = {{"latency/l1/kib/16", {39.2}}, {"l1/interval/coalesced32", {0.98}}};
  EXPECT_THAT(calibrate_from(drifted).yaml, HasSubstr("hit_latency: 40 cycles "));
}

TEST(Calibration, FindsACachesCapacityAtTheStepInASweep) {
  Values sweep = {{"icache/loop/one_warp/kib/4", {1}}, {"icache/loop/one_warp/kib/14", {1.1}}};
  EXPECT_THAT(calibrate_from(sweep).undetermined,
              Contains("sm.instruction_cache.size: icache/loop/one_warp/kib shows no step"));
  sweep["icache/loop/one_warp/kib/112"] = {3};
  EXPECT_THAT(calibrate_from(sweep).yaml, HasSubstr("instruction_cache:\n    size: 16 KiB "));
}

TEST(Calibration, TakesCopyBandwidthFromTheTwoLargestSizes) {
  const Values copies = {{"copies/pinned_to_device/bytes/256", {9000}},
                         {"copies/pinned_to_device/bytes/1000000", {30'000}},
                         {"copies/pinned_to_device/bytes/9000000", {230'000}}};
  EXPECT_THAT(calibrate_from(copies).yaml, HasSubstr("pinned_bandwidth: 40.0 GB/s "));
}

TEST(Calibration, FindsTheVoltageCurveThroughTwoSlowedLoads) {
  // A slope of 2 and a least voltage of 0.7, where the clock has lost a tenth and a quarter.
  const auto slowed = [](double lost) {
    const double voltage = 0.7 + 0.3 * std::exp(-2 * lost / 0.3);
    return std::vector<double>{100 + 600 * voltage * voltage, 2, 2 * (1 - lost), 1000};
  };
  Values values{{"clock/mma/zeros/long", {1, 1, 2}},
                {"power/idle", {100}},
                {"power/main_loop/copied_kib/0", {700, 2, 2, 1000}},
                {"power/main_loop/copied_kib/32", {700, 2, 2, 1000}},
                {"power/capped/main_loop/copied_kib/0", slowed(0.1)},
                {"power/capped/main_loop/copied_kib/32", slowed(0.25)}};
  EXPECT_THAT(calibrate_from(values).yaml, ContainsRegex("voltage_slope: 2 .*least_voltage: 0.(7|699) "));
  values["power/capped/main_loop/copied_kib/0"] = slowed(0);
  EXPECT_THAT(calibrate_from(values).undetermined, Contains(StartsWith("power.voltage_slope")));
}

TEST(Calibration, LeavesAKeyToTheBaseAndSaysWhy) {
  const Calibration calibration = calibrate(
      parse_measurements(json_with(R"("pipes/ffma/throughput": {"value": 0, "unit": "lanes/cycle/SM"})"), "test.json"));
  EXPECT_EQ(calibration.keys_set, 0U);
  for (const char* reason : {"sm.pipes.fp64.latency: pipes/dfma/latency failed (timed out)",
                             "sm.pipes.fp32.latency: pipes/ffma/latency was not measured",
                             "sm.pipes.fp32.interval: pipes/ffma/throughput is 0, but must be positive"}) {
    EXPECT_THAT(calibration.undetermined, Contains(reason));
    EXPECT_THAT(calibration.yaml, HasSubstr(std::string("\n#   ") + reason));
  }
}

TEST(Calibration, KeepsTextFromTheMeasurementsInsideComments) {
  Measurements measurements{"test.json", "Test\nname: other"};
  measurements.results["device/compute_capability"] = {{90}};
  measurements.results["device/sms"] = {{4}, "SMs\r\nname: other"};
  measurements.failures["pipes/ffma/latency"] = "bad\nname: other";
  EXPECT_THAT(calibrate(measurements).yaml, Not(ContainsRegex("[\r\n]name")));
}

TEST(Calibration, GivesThePresetsFromTheCommittedMeasurements) {
  const std::filesystem::path root = WARPLINE_SOURCE_DIR;
  unsigned presets = 0;
  for (const auto& entry : std::filesystem::directory_iterator(root / "validation/measurements")) {
    if (entry.path().extension() != ".json") continue;
    const std::string name = entry.path().stem().string();
    const std::string preset = fmt::format("configs/machines/{}.yaml", name);
    EXPECT_EQ(testing::read_file(root / preset), calibrate(read_measurements(entry.path())).yaml)
        << "Run: warpline calibrate --from validation/measurements/" << name << ".json -o " << preset;
    ++presets;
  }
  EXPECT_GT(presets, 0U);
}

TEST(Measurements, ReadsNumbersSeriesAndAByteOrderMark) {
  const testing::TempDir folder;
  const auto file = folder.write("mesurés.json", "\xEF\xBB\xBF" + json_with("\"a\": {\"value\": 1.5},\r\n"
                                                                            "\"b\": {\"value\": [1, 2]}"));
  const Measurements measurements = read_measurements(file);
  EXPECT_EQ(measurements.gpu, "Test GPU");
  EXPECT_EQ(measurements.results.at("a").values, std::vector<double>{1.5});
  EXPECT_EQ(measurements.results.at("b").values, (std::vector<double>{1, 2}));
  EXPECT_EQ(measurements.results.at("device/compute_capability").values, std::vector<double>{90});
}

TEST(Measurements, RefusesAnythingElse) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "test.json:1: this is not valid JSON"},
      {"{\n\"format\":\n", "test.json:3: this is not valid JSON"},
      {"[1e999]", "a number is too large"},
      {"[]", "\"format\" is not"},
      {R"({"format": "warpline-microbench 2"})", "\"format\" is not"},
      {R"({"format": "warpline-microbench 1", "device": 3})", "the section \"device\" is missing"},
      {R"({"format": "warpline-microbench 1", "device": {}})", "the device has no name"},
      {json_with(R"("a": {"value": "fast"})"), "test.json: a: its value is not a number"},
      {json_with(R"("a": {"value": []})"), "test.json: a: it has no value"},
      {json_with(R"("a": 4)"), "test.json: a: it has no value"}};
  for (const auto& [text, message] : cases) {
    EXPECT_THAT([&json = text] { parse_measurements(json, "test.json"); },
                ThrowsMessage<InputError>(HasSubstr(message)))
        << text;
  }
}

TEST(Measurements, NamesAFileThatCannotBeRead) {
  const testing::TempDir folder;
  EXPECT_THAT([&] { read_measurements(folder / "none.json"); },
              ThrowsMessage<InputError>(HasSubstr("none.json: cannot be read: No such file")));
  EXPECT_THAT([&] { read_measurements(folder.path()); }, ThrowsMessage<InputError>(HasSubstr("Is a directory")));
}

}  // namespace
}  // namespace warpline::calibration
