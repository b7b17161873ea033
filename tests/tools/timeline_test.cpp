#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/run_warpline.hpp"
#include "tests/support/trace_builder.hpp"
#include "tests/tools/vector_add_trace.hpp"
#include "tools/reports/timeline/overview.hpp"

namespace warpline::testing {
namespace {

using ::testing::HasSubstr;

/// A timeline file as Perfetto reads it, in nanoseconds.
struct ReadTimeline {
  struct Slice {
    std::string name;
    std::int64_t start = 0;
    std::int64_t end = 0;
    nlohmann::json arguments;
  };

  explicit ReadTimeline(const std::filesystem::path& file) {
    const nlohmann::json document = nlohmann::json::parse(read_file(file));
    std::map<int, std::string> names;
    for (const nlohmann::json& event : document["traceEvents"]) {
      const std::int64_t start = std::llround(event.value("ts", 0.0) * 1000);
      if (event["ph"] == "M") {
        if (event["args"].contains("name")) names[event.value("tid", event["pid"])] = event["args"]["name"];
      } else if (event["ph"] == "C") {
        counters[event["name"]].emplace_back(start, event["args"].front());
      } else {
        tracks[event.contains("tid") ? names.at(event["pid"]) + "/" + names.at(event["tid"]) : "marks"].push_back(
            {event["name"], start, start + std::llround(event.value("dur", 0.0) * 1000),
             event.value("args", nlohmann::json())});
      }
    }
  }

  double bytes_under(const std::string& counter) const {
    const auto& steps = counters.at(counter);
    double bytes = 0;
    for (std::size_t i = 1; i < steps.size(); ++i)
      bytes += steps[i - 1].second * static_cast<double>(steps[i].first - steps[i - 1].first);
    return bytes;
  }

  std::map<std::string, std::vector<Slice>> tracks;
  std::map<std::string, std::vector<std::pair<std::int64_t, double>>> counters;
};

class TimelineFile : public ::testing::Test {
 protected:
  ProgramResult run(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), "run");
    arguments.insert(arguments.end(), {"--timeline", "out.json", "--json", "-"});
    return run_warpline(arguments, folder_.path());
  }

  const TempDir folder_;
};

TEST_F(TimelineFile, AgreesWithTheResultAndKeepsNamesAsText) {
  const TestKernel loads{.name = "a\"b\\\xff\n", .blocks = 3, .body = [](WarpScript& warp) {
                           warp << Sass("LDG.E").to(0).at(global(warp.block * 4096)) << Sass("FADD").to(1).from(0);
                         }};
  TestTrace()
      .add({traces::Annotation{traces::Annotation::Kind::kBegin, "step"}})
      .add({traces::Copy{.destination = VirtualAddress(4096), .size = kibibytes(64)}})
      .launch(loads, 1)
      .again(2)
      .add({traces::Synchronize{}})
      .add({traces::Annotation{traces::Annotation::Kind::kEnd}})
      .write(folder_ / "in.wlt");
  const ProgramResult result = run({"h100", "in.wlt"});
  ASSERT_EQ(result.exit_code, 0) << result;
  const nlohmann::json json = nlohmann::json::parse(result.out);
  const ReadTimeline timeline(folder_ / "out.json");

  const ReadTimeline::Slice& second = timeline.tracks.at("Program/Stream 2").at(0);
  EXPECT_EQ(second.name, R"(a"b\\xff\x0a)");
  EXPECT_EQ(second.arguments["launch"], 1);
  EXPECT_NEAR(second.start, json["kernels"][1]["start_ns"], 1);
  EXPECT_NEAR(second.end - second.start, json["kernels"][1]["duration_ns"], 1);
  const ReadTimeline::Slice& copy = timeline.tracks.at("Copy engines/Copy engine 0").at(0);
  EXPECT_EQ(copy.arguments["bytes"], 65536);
  EXPECT_EQ(timeline.tracks.at("Program/Host").front().end, copy.end);
  EXPECT_EQ(timeline.tracks.at("Program/Host").back().name, "Synchronize");
  EXPECT_NEAR(timeline.tracks.at("Program/Ranges").at(0).end, json["time_ns"], 1);

  int blocks = 0;
  for (const auto& [track, slices] : timeline.tracks) {
    for (const ReadTimeline::Slice& slice : slices)
      blocks += track.starts_with("SMs/") ? slice.arguments.value("blocks", 0) : 0;
  }
  EXPECT_EQ(blocks, 6);
  const double dram = json["counters"]["dram"]["read_bytes"];
  EXPECT_GT(dram, 0);
  EXPECT_NEAR(timeline.bytes_under("DRAM read"), dram, dram / 50);
  EXPECT_NEAR(timeline.counters.at("GPU 0 power").at(0).second, json["average_power_w"], 2);
  EXPECT_EQ(timeline.counters.at("GPU 0 clock ceiling").at(0).second, 1980);
}

TEST_F(TimelineFile, ShowsOneTenantOnTheSmsInEachTimeSlice) {
  const auto sleep = [](WarpScript& warp) { warp << Sass("NANOSLEEP").does(traces::Sleep{microseconds(100)}); };
  TestTrace().launch({.body = sleep}).write(folder_ / "in.wlt");
  folder_.write("two.yaml", R"(machine: h100
sharing: time-slice
tenants: [{name: a, trace: in.wlt}, {name: b, trace: in.wlt, repeat: forever}]
)");
  const ProgramResult result = run({"two.yaml", "--set", "contexts.time_slice=40us"});
  ASSERT_EQ(result.exit_code, 0) << result;
  const ReadTimeline timeline(folder_ / "out.json");
  EXPECT_EQ(timeline.tracks.at("Tenant a/Repetitions").size(), 1U) << "the runs alone are no part of it";
  EXPECT_EQ(timeline.tracks.at("Tenant b/Stream 0").back().arguments["unfinished"], true);

  int stays = 0;
  for (const auto& [track, slices] : timeline.tracks) {
    if (!track.starts_with("SMs/")) continue;
    for (const ReadTimeline::Slice& stay : slices) {
      const auto holds = [&](const auto& slice) { return slice.start <= stay.start && stay.end <= slice.end; };
      const std::string tenant = stay.arguments["tenant"];
      EXPECT_TRUE(std::ranges::any_of(timeline.tracks.at("Tenant " + tenant + "/Time slices"), holds)) << stay.start;
      ++stays;
    }
  }
  EXPECT_GE(stays, 5);
}

TEST_F(TimelineFile, ShowsEachGpuOfASpanAndTheBytesOnEachLink) {
  write_vector_adds(folder_ / "in.wlt", {{.blocks = 300}});
  const ProgramResult result = run({"dgx-h100", "in.wlt", "--span", "2"});
  ASSERT_EQ(result.exit_code, 0) << result;
  const nlohmann::json json = nlohmann::json::parse(result.out);
  const ReadTimeline timeline(folder_ / "out.json");
  EXPECT_TRUE(timeline.tracks.contains("SMs/SM 131, GPU 1"));

  double all = 0;
  for (const nlohmann::json& link : json["links"]) {
    const double bytes = link["wire_bytes"];
    if (bytes == 0) continue;
    const std::string name = "Link " + link["from"].get<std::string>() + " -> " + link["to"].get<std::string>();
    EXPECT_NEAR(timeline.bytes_under(name), bytes, bytes / 50) << name;
    all += bytes;
  }
  EXPECT_GT(all, 0);
  EXPECT_NEAR(timeline.bytes_under("Links"), all, all / 50);
}

TEST_F(TimelineFile, StaysWithinItsLimitAndSaysWhatIsMissing) {
  write_vector_adds(folder_ / "in.wlt", {{.launches = 400}});
  const ProgramResult result = run({"h100", "in.wlt", "--timeline-limit", "64KiB"});
  EXPECT_EQ(result.exit_code, 0) << result;
  EXPECT_THAT(result.err, ::testing::AllOf(HasSubstr("single SMs and links end at"), HasSubstr("all tracks end at")));
  EXPECT_LE(std::filesystem::file_size(folder_ / "out.json"), 65536U);
  EXPECT_EQ(ReadTimeline(folder_ / "out.json").tracks.at("marks").size(), 2U);
}

TEST_F(TimelineFile, RefusesToReplaceAnInputOrAnotherOutput) {
  write_vector_adds(folder_ / "in.wlt", {{}});
  EXPECT_TRUE(refused(run({"h100", "in.wlt", "--report", "in.wlt"}), {"--report would overwrite"}));
  EXPECT_TRUE(refused(run({"h100", "in.wlt", "--report", "./out.json"}), {"--timeline and --report name one file"}));
  EXPECT_TRUE(refused(run({"h100", "in.wlt", "--report", "missing/out.html"}), {"missing/out.html"}));
  EXPECT_TRUE(refused(run({"h100", "in.wlt", "--timeline-limit", "1KiB"}), {"--timeline-limit", "at least"}));
  EXPECT_FALSE(std::filesystem::exists(folder_ / "out.json"));
}

TEST(Overview, StaysSmallAndLosesNoBusyTime) {
  reports::Overview overview(100);
  const reports::Label label{.name = "kernel"};
  for (std::int64_t i = 0; i < 10'000; ++i) overview.add({{}, &label, microseconds(3 * i), microseconds(3 * i + 1)});
  const std::vector<reports::Overview::Piece>& pieces = overview.work().pieces.at({});
  EXPECT_THAT(pieces.size(), ::testing::AllOf(::testing::Ge(40U), ::testing::Le(101U)));
  Time busy;
  for (const reports::Overview::Piece& piece : pieces) busy += piece.busy;
  EXPECT_EQ(busy, microseconds(10'000));
}

}  // namespace
}  // namespace warpline::testing
