#include <gmock/gmock.h>

#include <chrono>
#include <nlohmann/json.hpp>
#include <thread>

#include "tests/support/run_warpline.hpp"
#include "tests/tools/vector_add_trace.hpp"

namespace warpline::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class RunCommand : public ::testing::Test {
 protected:
  std::string trace(const std::vector<VectorAdd>& kernels, const std::vector<std::string>& notes = {}) {
    return write_vector_adds(dir_ / "my tr\u00e2ce.wlt", kernels, notes);
  }

  static nlohmann::json json_of(std::vector<std::string> words) {
    words.insert(words.end(), {"--json", "-"});
    const ProgramResult result = run_warpline(words);
    EXPECT_EQ(result.exit_code, 0) << result;
    return nlohmann::json::parse(result.out);
  }

  static std::vector<int> launches_of(const nlohmann::json& result) {
    std::vector<int> launches;
    for (const nlohmann::json& kernel : result.at("kernels")) launches.push_back(kernel.at("launch"));
    return launches;
  }

  /// Runs with --json aimed at an earlier result, which a refusal must leave as it was, and alone.
  static ProgramResult run_over_earlier_result(std::vector<std::string> words) {
    const TempDir output;
    const std::filesystem::path file = output.write("result.json", "earlier");
    words.insert(words.end(), {"--json", file, "--force"});
    ProgramResult result = run_warpline(words);
    EXPECT_EQ(read_file(file), "earlier");
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(output.path()), {}), 1);
    return result;
  }

  TempDir dir_;
};

TEST_F(RunCommand, NamesWhatThePresetWasCheckedAgainst) {
  const std::string file = trace({{}});
  const auto checked = [&](const std::string& machine) { return json_of({"run", machine, file}).at("checked").dump(); };
  EXPECT_EQ(checked("mcm-4"), R"({"against":"nothing","preset":"mcm-4"})");
  EXPECT_EQ(checked("b200"), R"({"against":"published figures","preset":"b200"})") << "though it extends h200";
  EXPECT_EQ(checked(dir_.write("h100.yaml", "extends: rtx-5090\n")),
            R"({"against":"published figures","preset":"rtx-5090"})");
  EXPECT_EQ(checked(dir_.write("own.yaml", run_warpline({"config", "h100"}).out)),
            R"({"against":"nothing","preset":null})");
  EXPECT_THAT(run_warpline({"run", "h100", file}).out,
              HasSubstr("\nThe preset h100 was checked against our measurement.\n"));
}

TEST_F(RunCommand, PrintsARowForEachKernel) {
  const ProgramResult result = run_warpline({"run", "h100", trace({{}, {.name = "other"}})});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_EQ(result.err, "");
  EXPECT_THAT(result.out, AllOf(HasSubstr("0  vector_add "), HasSubstr("1  other "), HasSubstr("Bound by"),
                                HasSubstr("2 kernels, 320 warp instructions"), Not(HasSubstr("~"))));
}

TEST_F(RunCommand, JsonHoldsTheMachineTheCountersAndTheKernels) {
  const nlohmann::json result = json_of({"run", "h100", trace({{.launches = 2}}), "--set", "sm.clock=1 GHz"});
  EXPECT_EQ(result.at("schema"), "warpline.run/1");
  EXPECT_EQ(result.at("partial"), false);
  EXPECT_EQ(result.at("machine").at("sm").at("clock"), 1'000'000'000);
  EXPECT_EQ(result.at("counters").at("sm").at("warp_instructions"), 320);
  ASSERT_EQ(result.at("kernels").size(), 2U);

  const nlohmann::json& first = result.at("kernels").at(0);
  EXPECT_EQ(first.at("name"), VectorAdd().name);
  EXPECT_EQ(first.at("demangled_name"), "vector_add(float const*, float const*, float*)");
  EXPECT_EQ(first.at("warp_instructions"), 160);
  EXPECT_EQ(first.at("thread_instructions"), 160 * 32);
  EXPECT_EQ(first.at("load_sectors"), 256);
  EXPECT_EQ(first.at("store_sectors"), 128);
  EXPECT_GE(first.at("dram_read_bytes"), 256 * 32);
  EXPECT_EQ(first.at("dram_write_bytes"), 0);
  EXPECT_NEAR(first.at("cycles").get<double>(), first.at("duration_ns").get<double>(), 1);

  const nlohmann::json& second = result.at("kernels").at(1);
  EXPECT_GE(second.at("start_ns"), first.at("start_ns").get<double>() + first.at("duration_ns").get<double>());
  EXPECT_NEAR(result.at("time_ns").get<double>(),
              second.at("start_ns").get<double>() + second.at("duration_ns").get<double>(), 1e-3);
}

TEST_F(RunCommand, AJsonFileComesWithTheTableAndNeverVaries) {
  const std::string path = trace({{}});
  EXPECT_THAT(run_warpline({"run", "v100", path, "--json", dir_ / "out.json"}).out, HasSubstr("vector_add"));
  EXPECT_EQ(read_file(dir_ / "out.json"), run_warpline({"run", "v100", path, "--json", "-"}).out);
}

TEST_F(RunCommand, ColdEmptiesTheCachesBeforeEachKernel) {
  const std::string path = trace({{.launches = 2}});
  EXPECT_EQ(json_of({"run", "a100", path}).at("kernels").at(1).at("dram_read_bytes"), 0);
  EXPECT_GE(json_of({"run", "a100", path, "--cold"}).at("kernels").at(1).at("dram_read_bytes"), 256 * 32);
}

TEST_F(RunCommand, SelectsKernelsByRangeOrName) {
  const std::string path = trace({{.launches = 3}, {.name = "gemm_64", .launches = 3}});
  EXPECT_THAT(launches_of(json_of({"run", "v100", path, "--kernels", "0,2-3,5-"})), ElementsAre(0, 2, 3, 5));
  EXPECT_THAT(launches_of(json_of({"run", "v100", path, "--kernels", "^vector_add$"})), ElementsAre(0, 1, 2));
  EXPECT_TRUE(refused(run_warpline({"run", "v100", path, "--kernels", "6"}), {path, "none of its 6 launches"}));
  EXPECT_TRUE(refused(run_warpline({"run", "v100", path, "--kernels", "gemm("}), {"--kernels", "regular expression"}));
}

TEST_F(RunCommand, AnUnknownOpcodeWarnsOnceOrFailsUnderStrict) {
  const std::string path = trace({{.add_opcode = "FROB", .launches = 2}});
  const ProgramResult result = run_warpline({"run", "h100", path, "--json", "-"});
  EXPECT_THAT(result.err, AllOf(HasSubstr("warning"), HasSubstr("FROB")));
  EXPECT_EQ(std::ranges::count(result.err, '\n'), 1);
  const nlohmann::json document = nlohmann::json::parse(result.out);
  EXPECT_EQ(document.at("warnings").size(), 1U);
  EXPECT_EQ(document.at("counters").at("sm").at("unknown_instructions"), 64);
  EXPECT_TRUE(refused(run_over_earlier_result({"run", "h100", path, "--strict"}), {path, "FROB"}));
}

TEST_F(RunCommand, MarksApproximateKernels) {
  const std::string path = trace({{}, {.name = "guessed", .approximations = {"a branch was guessed"}}});
  EXPECT_THAT(run_warpline({"run", "h100", path}).out,
              AllOf(HasSubstr("guessed ~"), Not(HasSubstr("vector_add ~")), HasSubstr("a branch was guessed")));
  const nlohmann::json result = json_of({"run", "h100", path});
  EXPECT_EQ(result.at("approximate"), true);
  EXPECT_EQ(result.at("kernels").at(0).at("approximate"), false);
  EXPECT_THAT(result.at("kernels").at(1).at("approximations"), ElementsAre("a branch was guessed"));
}

TEST_F(RunCommand, AnyBytesInANameStayText) {
  const std::string path = trace({{.name = "a\x1b[2J\"\xff\n"}});
  EXPECT_THAT(run_warpline({"run", "h100", path}).out, HasSubstr("a\\x1b[2J\"\\xff\\x0a"));
  EXPECT_EQ(json_of({"run", "h100", path}).at("kernels").at(0).at("name"), "a\x1b[2J\"\ufffd\n");
}

TEST_F(RunCommand, CtrlCWritesTheFinishedKernelsMarkedPartial) {
  constexpr unsigned kLaunches = 20'000;
  // The trace's note appears once the simulation has begun.
  const std::string path = trace({{.blocks = 2000, .launches = kLaunches}}, {"begun"});
  Program program({WARPLINE_PROGRAM, "run", "h100", path, "--json", dir_ / "out.json"});
  while (program.err_so_far().empty()) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  kill(program.id(), SIGINT);
  const ProgramResult result = program.wait();
  ASSERT_EQ(result.exit_code, 130) << result;
  EXPECT_THAT(result.out, ::testing::StartsWith("Partial result"));

  const nlohmann::json document = nlohmann::json::parse(read_file(dir_ / "out.json"));
  EXPECT_EQ(document.at("partial"), true);
  EXPECT_LT(document.at("kernels").size(), kLaunches);
  EXPECT_EQ(document.at("counters").at("sm").at("blocks"), 2000 * document.at("kernels").size());
}

TEST_F(RunCommand, RepeatsTheNotesOfATraceButNotThoseOnItsMeasuredTimes) {
  const std::string path = trace({{}}, {"no time on the NVIDIA H200 for 1 launch", "a callback was skipped",
                                        "the timed run on the NVIDIA H200 had 1 launch that the trace lacks"});
  EXPECT_EQ(run_warpline({"run", "h100", path}).err, "warpline: warning: a callback was skipped\n");
}

TEST_F(RunCommand, WarnsOfIdleGpusAndOfKeysWithoutEffect) {
  const std::string path = trace({{}});
  EXPECT_THAT(run_warpline({"run", "dgx-h100", path, "--set", "nvlink.latency=1us", "--set", "pages.threshold=3"}).err,
              AllOf(HasSubstr("used 1 of the 8 GPUs"), HasSubstr("nvlink.latency had no effect"),
                    HasSubstr("pages.threshold had no effect")));
  EXPECT_EQ(run_warpline({"run", "dgx-h100", path, "--span", "2", "--set", "nvlink.latency=1us"}).err, "");
}

TEST_F(RunCommand, NamesASubstitutionOnce) {
  const ProgramResult result = run_warpline({"run", "v100", trace({{.add_opcode = "UIADD3"}})});
  EXPECT_THAT(result.err, HasSubstr("UIADD3 runs on the integer pipe"));
  EXPECT_THAT(result.out, AllOf(HasSubstr("* Some instructions ran on a substitute"), Not(HasSubstr("UIADD3"))));
}

TEST_F(RunCommand, NamesTheOptionThatSetTheSpan) {
  const std::string path = trace({{}});
  EXPECT_TRUE(refused(run_warpline({"run", "h100", path, "--span", "3"}), {"error: --span: cannot span 3"}));
  EXPECT_TRUE(refused(run_warpline({"run", "h100", path, "--set", "system.span=3"}), {"error: --set system.span: "}));
}

TEST_F(RunCommand, RefusesAMissingCutOrCorruptTrace) {
  const std::string missing = dir_ / "missing.wlt";
  EXPECT_TRUE(refused(run_over_earlier_result({"run", "h100", missing}), {missing}));
  const std::string whole = read_file(trace({{}}));
  for (const std::size_t size : {std::size_t{0}, whole.size() / 2, whole.size() - 1}) {
    const std::string cut = dir_.write("cut.wlt", whole.substr(0, size));
    EXPECT_TRUE(refused(run_over_earlier_result({"run", "h100", cut}), {cut})) << size;
  }
  for (std::size_t at = 0; at < whole.size(); at += whole.size() / 8) {
    std::string bytes = whole;
    bytes[at] = static_cast<char>(~bytes[at]);
    const std::string corrupt = dir_.write("corrupt.wlt", bytes);
    EXPECT_TRUE(refused(run_over_earlier_result({"run", "h100", corrupt}), {corrupt})) << at;
  }
}

TEST_F(RunCommand, AcceptsAClockAtWhichL1AloneOutgrowsTheL2Latency) {
  const nlohmann::json result = json_of({"run", "a100", trace({{}}), "--set", "sm.clock=500 MHz"});
  EXPECT_EQ(result["kernels"].size(), 1U);
}

TEST_F(RunCommand, RefusesAWrongMachine) {
  const std::string path = trace({{}});
  const auto run_on = [&](std::string_view text) {
    return run_over_earlier_result({"run", dir_.write("gpu.yaml", text), path});
  };
  EXPECT_TRUE(refused(run_on("extends: h100\nl2:\n  szie: 25 MiB\n"), {"gpu.yaml:3", "l2.szie", "'l2.size'"}));
  EXPECT_TRUE(refused(run_on("extends: h100\nl2:\n  size: 25 MHz\n"), {"gpu.yaml:3", "l2.size", "wrong unit", "MiB"}));
  EXPECT_TRUE(refused(run_on("extends: h100\nl2:\n  size: 0 MiB\n"), {"gpu.yaml:3", "l2.size"}));
  EXPECT_TRUE(refused(run_on("extends: h100\nl1:\n  size: 16 KiB\n"), {"l1.size"}));
  EXPECT_TRUE(refused(run_on("extends: a100\nl2:\n  hit_latency: 50 ns\n"), {"l2.hit_latency", "at least"}));
  EXPECT_TRUE(refused(run_on("extends: gpu.yaml\n"), {"gpu.yaml:1", "cycle"}));
  EXPECT_TRUE(refused(run_over_earlier_result({"run", "h1000", path}), {"did you mean 'h100'"}));
  EXPECT_TRUE(refused(run_over_earlier_result({"run", "h100", path, "--set", "sm.count=0"}), {"--set sm.count"}));
  EXPECT_TRUE(refused(run_over_earlier_result({"run", path, "h100"}), {path, "a YAML file is expected"}));
}

TEST_F(RunCommand, RefusesAKernelThatCannotFitAnSm) {
  const std::string path = trace({{}, {.name = "greedy", .shared_per_block = kibibytes(200)}});
  EXPECT_TRUE(refused(run_over_earlier_result({"run", "v100", path}), {path, "greedy", "shared memory"}));
}

TEST_F(RunCommand, RefusesAnOutputThatItCannotOrMustNotWrite) {
  const std::string path = trace({{}});
  const std::string before = read_file(path);
  EXPECT_TRUE(refused(run_warpline({"run", "h100", path, "--json", path}), {"would overwrite"}));
  EXPECT_EQ(read_file(path), before);
  EXPECT_TRUE(refused(run_warpline({"run", "h100", path, "--json", dir_ / "no/such.json"}), {"no/such.json"}));
  EXPECT_TRUE(refused(run_warpline({"run", "h100", path, "--json", "/dev/full"}), {"/dev/full", "space"}));
}

TEST_F(RunCommand, AHangEndsWithWhoWaitsForWhat) {
  const VectorAdd stuck{.name = "stuck",
                        .add_opcode = "SYNCS.PHASECHK.TRANS64.TRYWAIT",
                        .shared_per_block = Bytes(64),
                        .add_events = {{.what = traces::MbarrierWait{.barrier = 8, .signals = 1}}}};
  const ProgramResult result = run_over_earlier_result({"run", "h100", trace({stuck})});
  EXPECT_EQ(result.exit_code, 3);
  EXPECT_THAT(result.err, AllOf(HasSubstr("stuck"), HasSubstr("warp"), HasSubstr("mbarrier")));
}

TEST_F(RunCommand, BenchmarkReportsSpeedAndMemory) {
  const std::string path = trace({{}});
  const nlohmann::json result = json_of({"benchmark", "v100", path, "--repeat", "3"});
  EXPECT_EQ(result.at("runs"), 3);
  EXPECT_EQ(result.at("warp_instructions"), 160);
  EXPECT_EQ(result.at("time_ns"), json_of({"run", "v100", path}).at("time_ns"));
  EXPECT_DOUBLE_EQ(result.at("warp_instructions_per_second").get<double>(),
                   160 / result.at("wall_seconds").get<double>());
  EXPECT_GT(result.at("peak_memory_bytes"), 1 << 20);
  EXPECT_THAT(run_warpline({"benchmark", "v100", path}).out, HasSubstr("Warp instructions per second"));
  EXPECT_TRUE(refused(run_warpline({"benchmark", "v100", path, "--repeat", "0"}), {"--repeat"}));
}

TEST_F(RunCommand, BenchmarkProjectsMoreThreadsFromItsOwnParts) {
  const std::string path = trace({{}});
  const nlohmann::json projection = json_of({"benchmark", "v100", path, "--project", "16"}).at("projection");
  const auto seconds = [&](const std::string& part) { return projection.at(part + "_seconds").get<double>(); };
  EXPECT_EQ(projection.at("threads"), 16);
  EXPECT_GT(projection.at("windows"), 1);
  EXPECT_NEAR(projection.at("speedup").get<double>(),
              seconds("one_thread") / (seconds("serial") + seconds("parallel") + seconds("barrier")), 1e-6);
  EXPECT_TRUE(refused(run_warpline({"benchmark", "v100", path, "--project", "0"}), {"--project"}));
}

}  // namespace
}  // namespace warpline::testing
