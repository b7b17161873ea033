#include <gmock/gmock.h>

#include <map>
#include <nlohmann/json.hpp>

#include "tests/support/run_warpline.hpp"
#include "tests/tools/vector_add_trace.hpp"

namespace warpline::testing {
namespace {

using ::testing::HasSubstr;

class AdviseCommand : public ::testing::Test {
 protected:
  AdviseCommand() {
    dir_.write("mig.yaml", R"(slots: 4
profiles:
  - {name: 1g, sms: 2, memory: 1 GiB, slots: 1, starts: [0, 1, 2, 3], copy_engines: 1, most: 4}
  - {name: 2g, sms: 4, memory: 2 GiB, slots: 2, starts: [0, 2], copy_engines: 1, most: 2}
)");
    dir_.write("small.yaml",
               "extends: h100\nsm.count: 8\ngpc.sizes: [2, 2, 2, 2]\nl2.size: 5 MiB\ncontexts.mig_profiles: mig.yaml\n"
               "host.graph_launch_cost: 100 ns\nlaunch.submit_latency: 100 ns\n");
    dir_.write("s.yaml", R"(machine: small.yaml
tenants:
  - {name: batch, trace: batch.wlt, repeat: forever, launch: graph}
  - {name: serve, trace: serve.wlt, repeat: 1, launch: graph, start: 1 us}
)");
    write_vector_adds(dir_ / "batch.wlt", {{.blocks = 512}});
    write_vector_adds(dir_ / "serve.wlt", {{.blocks = 192}});
  }

  ProgramResult advise(const std::string& target, std::vector<std::string> words = {}) {
    words.insert(words.begin(),
                 {"advise", "s.yaml", "--step", "25", "--set", "tenants.serve.latency_target=" + target});
    return run_warpline(words, dir_.path());
  }

  nlohmann::json run_with(const std::string& sharing, const std::string& batch, const std::string& serve) {
    return nlohmann::json::parse(run_warpline({"run", "s.yaml", "--json", "-", "--set", "sharing=" + sharing, "--set",
                                               "tenants.batch." + batch, "--set", "tenants.serve." + serve},
                                              dir_.path())
                                     .out);
  }

  TempDir dir_;
};

TEST_F(AdviseCommand, RulesOutOnlyLayoutsThatMissAndRanksTheRestAsRunWould) {
  // Half of the GPU just meets this target.
  const nlohmann::json halves = run_with("mig", "mig=2g", "mig=2g");
  const double limit = halves["tenants"][1]["latency_ns"]["max"];
  const std::string target = std::to_string(limit) + "ns";
  const ProgramResult result = advise(target, {"--json", "-", "--jobs", "3"});
  ASSERT_EQ(result.exit_code, 0) << result;

  std::map<std::string, std::string> truth;
  const auto everything = nlohmann::json::parse(advise(target, {"--json", "-", "--exhaustive"}).out);
  for (const nlohmann::json& layout : everything["layouts"]) {
    EXPECT_EQ(layout["verdict"], layout["tenants"][1]["latency_ns"]["max"] <= limit ? "meets" : "misses");
    truth[layout["shares"].dump()] = layout["verdict"];
  }
  EXPECT_EQ(truth.size(), 4 * 4 + 2 * 2);

  std::map<std::string, unsigned> counts;
  double throughput = 1e9;
  const auto pruned = nlohmann::json::parse(result.out);
  for (const nlohmann::json& layout : pruned["layouts"]) {
    const std::string verdict = layout["verdict"];
    ++counts[verdict];
    EXPECT_EQ(truth.at(layout["shares"].dump()), verdict == "meets" ? "meets" : "misses") << layout["shares"];
    if (verdict != "meets") continue;
    EXPECT_LE(layout["system_throughput"].get<double>(), throughput + 0.001);
    throughput = layout["system_throughput"];
    if (layout["sharing"] == "mps") continue;
    ++counts["mig"];
    EXPECT_EQ(layout["system_throughput"], halves["system_throughput"]);
    EXPECT_EQ(layout["commands"][1], "sudo nvidia-smi mig -i 0 -cgi 2g:0,2g:2 -C");
  }
  EXPECT_EQ(counts["mig"], 1);
  EXPECT_GT(counts["meets"], 1);
  EXPECT_THAT(result.out, HasSubstr("even alone on 1g"));
  EXPECT_THAT(result.out, HasSubstr("serve misses its target under "));
  EXPECT_EQ(advise(target, {"--json", "-", "--jobs", "1"}).out, result.out);
}

TEST_F(AdviseCommand, PrintsTheEnvironmentOfAnMpsLayout) {
  const ProgramResult result =
      advise("1s", {"--set", "contexts.mig_profiles=none", "--set", "tenants.batch.priority=low"});
  EXPECT_THAT(result.out, ::testing::ContainsRegex("PERCENTAGE=[0-9]+ CUDA_MPS_CLIENT_PRIORITY=1 PROGRAM  # batch"));
  EXPECT_THAT(result.out, HasSubstr("7 meet the targets, 0 miss them"));
  EXPECT_THAT(result.out, HasSubstr("no MIG layout"));
}

TEST_F(AdviseCommand, RecommendsTheLeastThatMeetsTheTargetAndSaysWhatIsLeft) {
  dir_.write("s.yaml", "machine: small.yaml\ntenants:\n  - {name: serve, trace: serve.wlt}\n");
  const std::string text = advise("1s").out;
  EXPECT_THAT(text, HasSubstr("-cgi 1g:"));
  EXPECT_THAT(text, HasSubstr("It leaves room for 2g + 1g."));
  const auto first =
      nlohmann::json::parse(advise("1s", {"--json", "-", "--set", "contexts.mig_profiles=none"}).out)["layouts"][0];
  EXPECT_EQ(first["shares"][0]["sm_percent"], 25);
  EXPECT_EQ(first["free"][0]["sm_percent"], 75);
  EXPECT_THAT(text, HasSubstr("2 meet the targets, 0 miss them, 0 ruled out without a run, 4 not run because less is"));
  EXPECT_THAT(advise("1s", {"--exhaustive"}).out, HasSubstr("6 meet the targets"));
}

TEST_F(AdviseCommand, RanksByEnergyOnRequest) {
  EXPECT_THAT(advise("1s", {"--rank", "energy"}).err, HasSubstr("an endless tenant does more work"));
  dir_.write("s.yaml", "machine: small.yaml\ntenants:\n  - {name: serve, trace: serve.wlt}\n");
  const auto first = nlohmann::json::parse(
      advise("1s", {"--json", "-", "--rank", "energy", "--set", "contexts.mig_profiles=none"}).out)["layouts"][0];
  // The whole GPU idles for the shortest time.
  EXPECT_GT(first["shares"][0]["sm_percent"], 25);
  EXPECT_EQ(advise("1s", {"--rank", "joules"}).exit_code, 2);
}

TEST_F(AdviseCommand, SimulatesOnlyThePrioritiesThatItsCommandsCanSet) {
  dir_.write("s.yaml",
             "machine: small.yaml\ntenants:\n"
             "  - {name: early, trace: serve.wlt, launch: graph}\n  - {name: late, trace: serve.wlt, launch: graph, "
             "start: 1 us}\n"
             "  - {name: serve, trace: serve.wlt, launch: graph, priority: high}\n");
  const auto layouts = [&](const std::string& priority) {
    return nlohmann::json::parse(advise("1s", {"--json", "-", "--set", "contexts.mig_profiles=none", "--set",
                                               "tenants.early.priority=" + priority})
                                     .out)["layouts"];
  };
  const nlohmann::json three_levels = layouts("low");
  EXPECT_EQ(three_levels, layouts("normal"));
  EXPECT_THAT(three_levels[0]["commands"][2].get<std::string>(), HasSubstr("PRIORITY=1 PROGRAM  # late"));
}

TEST_F(AdviseCommand, SaysWhenNothingMeetsTheTargetsAndRefusesBadInput) {
  const ProgramResult result = advise("1us");
  EXPECT_EQ(result.exit_code, 1) << result;
  EXPECT_THAT(result.out, HasSubstr("No layout meets the targets.\nserve takes "));
  EXPECT_TRUE(refused(run_warpline({"advise", "s.yaml"}, dir_.path()), {"no tenant has a target"}));
  EXPECT_TRUE(refused(advise("5"), {"needs a unit"}));
  EXPECT_TRUE(refused(advise("1ms", {"--max-layouts", "3"}), {"more than 3 layouts"}));
  EXPECT_TRUE(refused(advise("1ms", {"--json", "serve.wlt"}), {"serve.wlt"}));
}

}  // namespace
}  // namespace warpline::testing
