#include <gmock/gmock.h>

#include <chrono>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>
#include <thread>

#include "tests/support/run_warpline.hpp"
#include "tests/tools/vector_add_trace.hpp"

namespace warpline::testing {
namespace {

using ::testing::HasSubstr;

class SweepCommand : public ::testing::Test {
 protected:
  SweepCommand() {
    dir_.write("small.yaml", "extends: h100\nsm.count: 4\ngpc.sizes: [4]\nl2.size: 5 MiB\n");
    write_vector_adds(dir_ / "a.wlt", {{.blocks = 8}});
    write_vector_adds(dir_ / "b.wlt", {{.blocks = 96}});
  }

  static std::vector<std::string> words_of(std::vector<std::string> words) {
    words.insert(words.begin(), {WARPLINE_PROGRAM, "sweep", "-o", "out"});
    return words;
  }

  ProgramResult sweep(const std::vector<std::string>& words) { return Program(words_of(words), dir_.path()).wait(); }

  nlohmann::json points() { return nlohmann::json::parse(read_file(dir_ / "out/results.json"))["points"]; }

  std::vector<std::filesystem::path> stored() {
    std::vector<std::filesystem::path> files;
    std::error_code missing;
    for (const auto& entry : std::filesystem::directory_iterator(dir_ / "out/runs", missing)) {
      if (entry.path().extension() == ".json") files.push_back(entry.path());
    }
    return files;
  }

  double time_of_run(const std::string& trace, const std::string& setting) {
    const ProgramResult run = run_warpline({"run", "small.yaml", trace, "--set", setting, "--json", "-"}, dir_.path());
    return nlohmann::json::parse(run.out)["gpu_time_ns"];
  }

  TempDir dir_;
};

TEST_F(SweepCommand, TakesAllOfABooleanAndShowsTheValuesOfABaselineOffTheGrid) {
  const ProgramResult result = sweep(
      {"small.yaml", "a.wlt", "--vary", "tma.present=all", "--vary", "l2.size=10MiB", "--json", "out/results.json"});
  ASSERT_EQ(result.exit_code, 0) << result;
  EXPECT_EQ(points().size(), 3);
  EXPECT_THAT(result.out, ::testing::ContainsRegex("true +5 MiB .* baseline"));
  EXPECT_THAT(read_file(dir_ / "out/results.csv"), HasSubstr(R"(,true,"true","5 MiB",5242880,)"));
}

TEST_F(SweepCommand, RanksByTheGeometricMeanOfWhatRunGives) {
  const ProgramResult result =
      sweep({"small.yaml", "a.wlt", "b.wlt", "--vary", "dram.latency=900ns,700ns", "--baseline", "dram.latency=0.9us"});
  ASSERT_EQ(result.exit_code, 0) << result;
  EXPECT_THAT(result.out, HasSubstr("4 simulated, 0 reused"));
  const auto gain = [&](const std::string& trace) {
    return time_of_run(trace, "dram.latency=900ns") / time_of_run(trace, "dram.latency=700ns");
  };
  const nlohmann::json ranked = points();
  ASSERT_EQ(ranked.size(), 2);
  EXPECT_EQ(ranked[0]["values"]["dram.latency"], "700ns");
  EXPECT_NEAR(ranked[0]["mean_gain"].get<double>(), std::sqrt(gain("a.wlt") * gain("b.wlt")), 1e-12);
  EXPECT_EQ(ranked[1]["is_baseline"], true);
  EXPECT_EQ(ranked[1]["mean_gain"], 1.0);
  EXPECT_THAT(read_file(dir_ / "out/report.html"), HasSubstr(ranked[0]["mean_gain"].dump()));
}

TEST_F(SweepCommand, RunsOnlyWhatIsNewByContent) {
  const auto again = [&](const std::string& trace, const std::string& sizes) {
    return sweep({"small.yaml", trace, "--vary", "l2.size=" + sizes}).out;
  };
  EXPECT_THAT(again("a.wlt", "5MiB,10MiB"), HasSubstr("2 simulated, 0 reused"));
  std::filesystem::rename(dir_ / "a.wlt", dir_ / "moved.wlt");
  EXPECT_THAT(again("moved.wlt", "5120 KiB,10MiB,20MiB"), HasSubstr("1 simulated, 2 reused"));
  std::filesystem::resize_file(stored().front(), 100);
  EXPECT_THAT(again("moved.wlt", "5MiB,10MiB,20MiB"), HasSubstr("1 simulated, 2 reused"));
  write_vector_adds(dir_ / "moved.wlt", {{.blocks = 9}});
  EXPECT_THAT(again("moved.wlt", "5MiB"), HasSubstr("1 simulated, 0 reused"));
  dir_.write("small.yaml", read_file(dir_ / "small.yaml") + "dram.latency: 900 ns\n");
  EXPECT_THAT(again("moved.wlt", "5MiB"), HasSubstr("1 simulated, 0 reused"));
}

TEST_F(SweepCommand, RunsAgainWhenATableThatTheMachineNamesHasChanged) {
  const auto sweep_with = [&](const std::string& sms) {
    dir_.write("mig.yaml", "slots: 2\nprofiles:\n  - {name: 1g, sms: " + sms +
                               ", memory: 1 GiB, slots: 1, starts: [0, 1], copy_engines: 1, most: 2}\n");
    EXPECT_THAT(sweep({"one.yaml", "--vary", "l2.size=5MiB"}).out, HasSubstr("1 simulated, 0 reused"));
    return points()[0]["runs"][0]["gpu_time_ns"].get<double>();
  };
  dir_.write("small.yaml", read_file(dir_ / "small.yaml") + "contexts.mig_profiles: mig.yaml\n");
  dir_.write("one.yaml", "machine: small.yaml\nsharing: mig\ntenants: [{trace: b.wlt, mig: 1g}]\n");
  const double on_two_sms = sweep_with("2");
  EXPECT_GT(sweep_with("1"), on_two_sms);
}

TEST_F(SweepCommand, ComparesMachinesOnOneHostByTheirGpuTime) {
  dir_.write("better.yaml", "extends: small.yaml\ndram.latency: 200 ns\nlaunch.submit_latency: 500 us\n");
  const std::vector<std::string> words{"small.yaml", "b.wlt", "--vary", "machine=small.yaml,better.yaml"};
  const auto best_with = [&](std::vector<std::string> options) {
    options.insert(options.end(), words.begin(), words.end());
    const ProgramResult result = sweep(options);
    EXPECT_EQ(result.exit_code, 0) << result;
    return points()[0]["values"]["machine"];
  };
  EXPECT_EQ(best_with({}), "better.yaml");
  EXPECT_EQ(best_with({"--rank", "time"}), "better.yaml");
  EXPECT_EQ(best_with({"--own-hosts"}), "small.yaml");
}

TEST_F(SweepCommand, RanksByEnergy) {
  dir_.write("hungry.yaml", "extends: small.yaml\ndram.latency: 200 ns\npower: {idle: 290 W}\n");
  const auto best_by = [&](const std::string& metric) {
    EXPECT_EQ(sweep({"small.yaml", "b.wlt", "--vary", "machine=small.yaml,hungry.yaml", "--rank", metric}).exit_code,
              0);
    return points()[0]["values"]["machine"];
  };
  EXPECT_EQ(best_by("gpu-time"), "hungry.yaml");
  EXPECT_EQ(best_by("energy"), "small.yaml");
  const std::string profile = WARPLINE_SOURCE_DIR "/tests/profiles/h100/graph.json.gz";
  EXPECT_THAT(sweep({"h100", profile, "--vary", "host.launch_cost=2us,4us", "--rank", "energy"}).err,
              HasSubstr("no energy"));
}

TEST_F(SweepCommand, RanksTailsByTheTenantsThatHaveATarget) {
  // The batch's own latency is the highest, and is shorter when it goes first.
  write_vector_adds(dir_ / "long.wlt", {{.blocks = 768}});
  dir_.write("pair.yaml",
             "machine: small.yaml\nsharing: mps\ntenants:\n  - {name: batch, trace: long.wlt}\n"
             "  - {name: serve, trace: b.wlt, start: 1 us, latency_target: 1 s}\n");
  const std::vector<std::string> words{"pair.yaml", "--vary", "tenants.serve.priority=low,high", "--rank", "p99"};
  ASSERT_EQ(sweep(words).exit_code, 0);
  const nlohmann::json best = points()[0];
  EXPECT_EQ(best["values"]["tenants.serve.priority"], "high");
  const double p99 = best["runs"][0]["p99_ns"];
  EXPECT_DOUBLE_EQ(best["runs"][0]["latency_over_target"].get<double>(), p99 / 1e9);

  std::vector<std::string> tight = words;
  tight.insert(tight.end(), {"--set", "tenants.serve.latency_target=" + std::to_string(p99 + 1) + "ns"});
  EXPECT_THAT(sweep(tight).out, ::testing::ContainsRegex("low .* misses a target"));
  EXPECT_EQ(points()[0]["misses_target"], false);
}

TEST_F(SweepCommand, WritesNumbersARowForEachKernelAndCharts) {
  write_vector_adds(dir_ / "<two>.wlt", {{.blocks = 8}, {.blocks = 16}});
  ASSERT_EQ(sweep({"small.yaml", "<two>.wlt", "--vary", "dram.latency=0.9us,700ns", "--vary", "sm.max_blocks=4",
                   "--per-kernel"})
                .exit_code,
            0);
  const std::string csv = read_file(dir_ / "out/results.csv");
  EXPECT_THAT(csv, HasSubstr(R"("dram.latency","dram.latency_ns","sm.max_blocks",workload)"));
  EXPECT_THAT(csv, HasSubstr(R"(,"0.9us",900,4,"<two>",done)"));
  const std::string kernels = read_file(dir_ / "out/kernels.csv");
  EXPECT_EQ(std::ranges::count(kernels, '\n'), 1 + 3 * 2);
  EXPECT_THAT(kernels, HasSubstr(R"(workload,gain,"launch","name")"));
  const std::string chart = read_file(dir_ / "out/charts/dram.latency.svg");
  EXPECT_LT(chart.find(">700ns<"), chart.find(">0.9us<"));
  EXPECT_THAT(chart, HasSubstr(">&#60;two&#62;<"));

  // What a later sweep does not write again is stale, unless it is the user's.
  dir_.write("out/charts/mine.svg", chart);
  ASSERT_EQ(sweep({"small.yaml", "a.wlt", "--vary", "l2.size=5MiB,10MiB"}).exit_code, 0);
  EXPECT_FALSE(std::filesystem::exists(dir_ / "out/kernels.csv"));
  EXPECT_FALSE(std::filesystem::exists(dir_ / "out/charts/dram.latency.svg"));
  EXPECT_TRUE(std::filesystem::exists(dir_ / "out/charts/mine.svg"));
}

TEST_F(SweepCommand, ResumesAfterAKill) {
  const std::vector<std::string> words{"small.yaml", "a.wlt", "b.wlt", "--vary", "policies.warps=all", "--jobs", "1"};
  {
    const Program killed(words_of(words), dir_.path());
    while (stored().empty() && killed.err_so_far().empty()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  const std::size_t kept = stored().size();
  ASSERT_GT(kept, 0);
  EXPECT_THAT(sweep(words).out, HasSubstr(" " + std::to_string(kept) + " reused, 0 failed."));
  const std::string resumed = read_file(dir_ / "out/results.csv");
  std::filesystem::remove_all(dir_ / "out");
  ASSERT_EQ(sweep({words.begin(), words.end() - 2}).exit_code, 0);
  EXPECT_EQ(read_file(dir_ / "out/results.csv"), resumed);
}

TEST_F(SweepCommand, ALargerSampleHoldsTheSmallerAndTheSeedChangesIt) {
  const auto draw = [&](const std::string& size, const std::string& seed) {
    sweep({"small.yaml", "a.wlt", "--vary", "dram.latency=701ns,702ns,703ns,704ns,705ns", "--vary",
           "sm.max_blocks=3,4,5,6,7", "--sample", size, "--seed", seed});
    std::set<std::string> drawn;
    for (const nlohmann::json& point : points()) {
      if (point["is_baseline"] == false) drawn.insert(point["values"].dump());
    }
    return drawn;
  };
  const std::set<std::string> three = draw("3", "1");
  EXPECT_EQ(three.size(), 3);
  EXPECT_THAT(draw("4", "1"), ::testing::IsSupersetOf(three));
  EXPECT_NE(draw("3", "2"), three);
}

TEST_F(SweepCommand, ReportsAFailedPointAndGoesOn) {
  const ProgramResult result = sweep({"small.yaml", "a.wlt", "--vary", "sm.max_warps=2,32"});
  EXPECT_EQ(result.exit_code, 1) << result;
  EXPECT_THAT(result.err, HasSubstr("a at sm.max_warps=2 failed: "));
  EXPECT_THAT(result.out, HasSubstr("2 simulated, 0 reused, 1 failed."));
  EXPECT_EQ(points().back()["runs"][0]["status"], "failed");
  EXPECT_TRUE(points().back()["mean_gain"].is_null());
}

TEST_F(SweepCommand, StopsARunThatOutgrowsTheMemoryBudget) {
  write_vector_adds(dir_ / "long.wlt", {{.blocks = 256, .launches = 2000}});
  const ProgramResult result = sweep({"small.yaml", "long.wlt", "--vary", "l2.size=5MiB,10MiB", "--memory", "1MiB"});
  EXPECT_EQ(result.exit_code, 1) << result;
  EXPECT_THAT(result.err, HasSubstr("raise --memory"));
  EXPECT_THAT(result.out, HasSubstr("0 simulated, 0 reused, 2 failed."));
}

TEST_F(SweepCommand, ReadsAFileWithPathsFromItsOwnFolder) {
  dir_.write("my sweeps/s.yaml",
             "\xef\xbb\xbfmachine: ../small.yaml\r\ntraces: [../a.wlt]\r\nvary:\r\n  gpc.sizes: [\"2,2\", 4]\r\n"
             "  l2:\r\n    size: [5 MiB, 10 MiB]\r\nset: {shared.carveouts_kib: [0, 64]}");
  EXPECT_THAT(sweep({"my sweeps/s.yaml"}).out, HasSubstr("4 simulated"));
  EXPECT_THAT(sweep({"my sweeps/s.yaml", "--vary", "gpc.sizes=[2,2],[4]", "--vary", "l2.size=5MiB"}).out,
              HasSubstr("0 simulated, 2 reused"));
  sweep({"my sweeps/s.yaml", "b.wlt", "--vary", "gpc.sizes=4", "--vary", "l2.size=5MiB"});
  ASSERT_EQ(points()[0]["runs"].size(), 1);
  EXPECT_EQ(points()[0]["runs"][0]["workload"], "b");
}

TEST_F(SweepCommand, VariesTheKeysOfAScenario) {
  dir_.write("pair.yaml", "machine: small.yaml\nsharing: mps\ntenants:\n  - {trace: a.wlt}\n  - {trace: b.wlt}\n");
  const ProgramResult result =
      sweep({"pair.yaml", "--vary", "sharing=exclusive,mps", "--vary", "tenants.a.repeat=1,3", "--rank", "throughput"});
  ASSERT_EQ(result.exit_code, 0) << result;
  const nlohmann::json best = points()[0];
  const auto whole = nlohmann::json::parse(read_file(dir_ / "out" / best["runs"][0]["file"].get<std::string>()));
  EXPECT_EQ(whole["sharing"], best["values"]["sharing"]);
  EXPECT_EQ(whole["tenants"][0]["repetitions"].dump(), best["values"]["tenants.a.repeat"].get<std::string>());
  EXPECT_GT(whole["system_throughput"], points().back()["runs"][0]["system_throughput"]);
  EXPECT_TRUE(refused(sweep({"pair.yaml", "--vary", "sharing=mps", "--report", "b.wlt"}), {"would overwrite"}));
}

TEST_F(SweepCommand, KeepsUsersTextAsText) {
  write_vector_adds(dir_ / "=1+1, \"$(x)\".wlt", {{}});
  ASSERT_EQ(sweep({"small.yaml", "=1+1, \"$(x)\".wlt", "--vary", "name=@a,-1"}).exit_code, 0);
  const std::string csv = read_file(dir_ / "out/results.csv");
  EXPECT_THAT(csv, HasSubstr(",\"'@a\",\"'=1+1, \"\"$(x)\"\"\",done,1,1,"));
  EXPECT_THAT(csv, HasSubstr(",\"-1\","));
}

TEST_F(SweepCommand, RefusesAnyWrongPointBeforeItWritesAnything) {
  const auto vary = [&](const std::string& axis, std::vector<std::string> more = {}) {
    more.insert(more.begin(), {"small.yaml", "a.wlt", "--vary", axis});
    return sweep(more);
  };
  EXPECT_TRUE(refused(vary("l2.size=5MiB,7"), {"--vary l2.size: '7' needs a unit"}));
  EXPECT_TRUE(refused(vary("l2.sise=5MiB"), {"did you mean 'l2.size'"}));
  EXPECT_TRUE(refused(vary("tlb.entries=512,1,024"), {"--vary tlb.entries: '1,024' may be one number or two"}));
  EXPECT_TRUE(refused(vary("l2.size=5MiB,"), {"a value is missing"}));
  EXPECT_TRUE(refused(vary("l2.size=5MiB,5MiB"), {"listed twice"}));
  EXPECT_TRUE(refused(vary("l2.size=5MiB", {"--vary", "l2.size=10MiB"}), {"given twice"}));
  EXPECT_TRUE(refused(vary("sm.count=1,2,3", {"--max-points", "2"}), {"3 points", "--sample"}));
  EXPECT_TRUE(refused(vary("sm.count=4", {"gone.wlt"}), {"gone.wlt"}));
  EXPECT_TRUE(refused(vary("sm.count=4", {"--rank", "p99"}), {"only scenarios"}));
  EXPECT_TRUE(refused(vary("sm.count=4", {"--kernels", "nothing"}), {"no point can run", "selects none"}));
  EXPECT_TRUE(refused(sweep({"small.yaml", "a.wlt"}), {"nothing varies"}));
  EXPECT_TRUE(refused(vary("sharing=mps"), {"only a scenario has this key"}));
  EXPECT_TRUE(refused(vary("sm.count=4", {"--slurm", "--memory", "1GiB"}), {"--slurm-option=--mem"}));
  EXPECT_TRUE(refused(sweep({"a.wlt", "b.wlt"}), {"name a machine before it"}));
  EXPECT_TRUE(refused(sweep({"batch-and-serve", "a.wlt"}), {"'a.wlt' is not a scenario"}));
  EXPECT_TRUE(refused(sweep({"h100"}), {"name the traces after it"}));
  dir_.write("s.yaml", "machine: h100\ntraces: [a.wlt]\nvary:\n  l2.size: [5 MiB, 7]\n");
  EXPECT_TRUE(refused(sweep({"s.yaml"}), {"s.yaml:4: l2.size: '7' needs a unit"}));
  dir_.write("s.yaml", "machine: h100\ntrace: a.wlt\n");
  EXPECT_TRUE(refused(sweep({"s.yaml"}), {"s.yaml:2: trace", "did you mean 'traces'"}));
  EXPECT_FALSE(std::filesystem::exists(dir_ / "out"));
}

TEST_F(SweepCommand, ListsWhatCrossedTheLinks) {
  ASSERT_EQ(sweep({"mcm-4", "a.wlt", "--vary", "modules.count=1,4"}).exit_code, 0);
  for (const nlohmann::json& point : points())
    EXPECT_EQ(point["runs"][0]["remote_bytes"] > 0, point["values"]["modules.count"] == "4") << point;
  EXPECT_THAT(read_file(dir_ / "out/results.csv"), HasSubstr("busiest_link_load"));
}

TEST_F(SweepCommand, WritesNoOutputOverOneOfItsOwn) {
  for (const auto& [option, file] :
       {std::pair("--report", "out/results.csv"), {"--report", "out/results.json"}, {"--json", "out/report.html"}})
    EXPECT_THAT(sweep({"small.yaml", "a.wlt", "--vary", "l2.ways=8", option, file}).err, HasSubstr("name one file"));
}

}  // namespace
}  // namespace warpline::testing
