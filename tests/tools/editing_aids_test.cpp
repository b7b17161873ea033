#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/run_warpline.hpp"

namespace warpline::testing {
namespace {

/// What bash offers at the end of `line`, where it takes `word` for the one to replace.
std::string bash_offers(const std::string& line, const std::string& word) {
  constexpr const char* kScript =
      R"(source "$1"; COMP_LINE=$3 COMP_POINT=${#3}; _warpline "$2" "$4"; echo -n "${COMPREPLY[*]}")";
  const std::string completion = WARPLINE_SOURCE_DIR "/tools/completion/warpline.sh";
  return Program({"bash", "-c", kScript, "bash", completion, WARPLINE_PROGRAM, line, word}).wait().out;
}

TEST(Completion, OffersCommandsOptionsPresetsKeysAndChoices) {
  EXPECT_EQ(bash_offers("warpline swe", "swe"), "sweep");
  EXPECT_EQ(bash_offers("warpline run h100 a.wlt --co", "--co"), "--cold");
  EXPECT_EQ(bash_offers("warpline run --json out.json --cold v1", "v1"), "v100");
  EXPECT_EQ(bash_offers("warpline run h100 --set l2.siz", "l2.siz"), "l2.size=");
  EXPECT_EQ(bash_offers("warpline run h100 --set policies.warps=two", "two"), "two-level");
  EXPECT_EQ(bash_offers("warpline sweep --vary sharing=mps,mi", "mps,mi"), "mps,mig");
  EXPECT_EQ(bash_offers("warpline sweep --rank ", ""), "gpu-time time kernel-time energy p99 throughput fairness");
}

TEST(Completion, LeavesPathsAndOtherProgramsToTheShell) {
  EXPECT_EQ(bash_offers("warpline run h100 ", ""), "");
  EXPECT_EQ(bash_offers("warpline run --json ", ""), "");
  EXPECT_EQ(bash_offers("warpline capture -- ls --h", "--h"), "");
  EXPECT_EQ(bash_offers("warpline nothing --h", "--h"), "");
}

void expect_described(const nlohmann::json& section, const nlohmann::json& values) {
  EXPECT_EQ(section.at("additionalProperties"), false);
  for (const auto& [name, value] : values.items()) {
    const nlohmann::json& member = section.at("properties").at(name);
    if (value.is_object()) {
      expect_described(member, value);
    } else if (member.contains("enum")) {
      EXPECT_THAT(member["enum"].get<std::vector<std::string>>(), ::testing::Contains(value.get<std::string>()))
          << name;
    } else {
      EXPECT_TRUE(member.contains("type") && member.contains("description")) << name;
    }
  }
}

TEST(MachineJsonSchema, DescribesEveryKeyNestedOrDotted) {
  const auto schema = nlohmann::json::parse(run_warpline({"config", "--reference", "schema"}).out);
  expect_described(schema, nlohmann::json::parse(run_warpline({"config", "h100", "--json", "-"}).out).at("machine"));
  const nlohmann::json& keys = schema.at("properties");
  EXPECT_EQ(keys.at("sm.count"), keys.at("sm").at("properties").at("count"));
  EXPECT_EQ(keys.at("sm.count").at("type"), "integer");
  EXPECT_EQ(keys.at("sm.count").at("minimum"), 1);
  EXPECT_EQ(keys.at("gpc.sizes").at("items").at("type"), "integer");
}

}  // namespace
}  // namespace warpline::testing
