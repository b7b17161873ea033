#include <gmock/gmock.h>

#include <map>
#include <set>

#include "tests/traces/recorder/capture_fixture.hpp"

namespace warpline::testing {
namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::UnorderedElementsAre;

class StandIns : public Capture {
 protected:
  ProgramResult capture_job(const std::string& job, int ranks, const std::string& launcher, Words options = {},
                            int exit_code = 0) const {
    const std::string count = std::to_string(ranks);
    options.insert(options.begin(), {"capture", "-o", file_, "--gpus", count});
    options.insert(options.end(), {"--", fake_gpu_ / "capture_jobs", job, count, launcher});
    ProgramResult result = run(warpline(options));
    EXPECT_EQ(result.exit_code, exit_code) << result;
    return result;
  }

  /// For each GPU, what its kernels read.
  std::vector<std::vector<std::size_t>> counts_by_gpu() const {
    std::vector<std::vector<std::size_t>> counts;
    const std::vector<Command> launches = commands<Launch>();
    for (std::size_t index = 0; const std::size_t count : stored_words()) {
      const std::uint32_t device = launches.at(index++).device;
      counts.resize(std::max<std::size_t>(counts.size(), device + 1));
      counts[device].push_back(count);
    }
    return counts;
  }

  std::set<std::set<std::uint32_t>> communicators() const {
    std::map<std::uint64_t, std::set<std::uint32_t>> devices;
    for (const Command& command : commands<Collective>())
      devices[std::get<Collective>(command.what).communicator].insert(command.device);
    std::set<std::set<std::uint32_t>> groups;
    for (const auto& [communicator, group] : devices) groups.insert(group);
    return groups;
  }

  void expect_replay() const {
    const ProgramResult result = run_warpline({"run", "dgx-h100", file_}, folder_.path());
    EXPECT_EQ(result.exit_code, 0) << result;
  }
};

class StandInLaunchers : public StandIns, public ::testing::WithParamInterface<const char*> {};
INSTANTIATE_TEST_SUITE_P(Each, StandInLaunchers, ::testing::Values("processes", "visible", "threads"));

TEST_P(StandInLaunchers, GiveEveryRankItsGpuAndTheOthersData) {
  EXPECT_THAT(capture_job("sum", 3, GetParam()).err, Not(HasSubstr("warning")));
  EXPECT_THAT(counts_by_gpu(), ElementsAre(ElementsAre(1, 6), ElementsAre(2, 6), ElementsAre(3, 6)));
  EXPECT_TRUE(trace().info().parallel_hosts);
  EXPECT_THAT(trace().measured_runs(), IsEmpty());
  std::set<std::pair<std::uint32_t, std::uint32_t>> hosts;
  for (const Command& command : commands<Launch>()) hosts.emplace(command.process, command.thread);
  EXPECT_EQ(hosts.size(), 3);
}

TEST_P(StandInLaunchers, PassDataWithinAGraph) {
  EXPECT_THAT(capture_job("sum_in_graph", 2, GetParam()).err, Not(HasSubstr("warning")));
  EXPECT_THAT(counts_by_gpu(), ElementsAre(ElementsAre(2, 4), ElementsAre(2, 4)));
  expect_replay();
}

class RandomJobs : public StandIns, public ::testing::WithParamInterface<int> {};
INSTANTIATE_TEST_SUITE_P(Ranks, RandomJobs, ::testing::Range(2, 9));

TEST_P(RandomJobs, GetTheRightDataAndReplayToTheEnd) {
  capture_job("random", GetParam(), GetParam() % 3 == 0 ? "threads" : "processes", {"--no-times"});
  EXPECT_GT(communicators().size(), 1);
  EXPECT_THAT(all<Unsupported>(), IsEmpty());
  expect_replay();
}

TEST_F(StandIns, TellApartTheModulesOfTheirContexts) {
  capture_job("own_modules", 2, "threads");
  EXPECT_THAT(counts_by_gpu(), ElementsAre(ElementsAre(1), ElementsAre(2)));
}

TEST_F(StandIns, DoNotCountTheWaitForOtherRanksAsHostTime) {
  capture_job("straggle", 2, "processes");
  Time host;
  for (const TraceReader reader = trace(); const Command& command : reader.commands()) {
    if (command.device == 1) host += command.host_gap;
  }
  EXPECT_GT(host, Time());
  EXPECT_LT(host, microseconds(500'000));
}

TEST_F(StandIns, LetOneRankStandForAllAndSayWhatTheAbsentDecided) {
  capture_job("sum", 8, "processes", {"--ranks", "0"});
  EXPECT_EQ(counts_by_gpu().size(), 8);
  EXPECT_THAT(counts_by_gpu(), Each(ElementsAre(1, 8)));
  EXPECT_THAT(trace().info().notes,
              Contains(HasSubstr("may have decided the paths or addresses of 1 launch (repeat)")));
  expect_replay();
}

TEST_F(StandIns, CopyAnUnevenAllToAllSoThatItsPartsAgree) {
  EXPECT_THAT(capture_job("route", 7, "processes", {"--ranks", "0"}).err, Not(HasSubstr("cannot be replayed")));
  expect_replay();
}

TEST_F(StandIns, CopyEachStageAlongTheMeshAndPassDataBetweenStages) {
  capture_job("stages", 6, "processes", {"--ranks", "3,0", "--mesh", "2x3"});
  using Group = std::set<std::uint32_t>;
  EXPECT_THAT(communicators(),
              UnorderedElementsAre(Group{0, 1, 2}, Group{3, 4, 5}, Group{0, 3}, Group{1, 4}, Group{2, 5}));
  const auto first = ElementsAre(9);
  const auto second = ElementsAre(27);
  EXPECT_THAT(counts_by_gpu(), ElementsAre(first, first, first, second, second, second));
  expect_replay();
}

TEST_F(StandIns, SayWhenTheRanksThatRunAreNotEnough) {
  EXPECT_THAT(capture_job("stages", 6, "processes", {"--ranks", "0"}, 2).err, HasSubstr("--mesh"));
  EXPECT_THAT(capture_job("stages", 6, "processes", {"--ranks", "0", "--mesh", "2x3"}).err,
              HasSubstr("each stage of a pipeline"));
  EXPECT_THAT(capture_job("sum", 2, "threads", {"--ranks", "0"}, 2).err, HasSubstr("leave out --ranks"));
}

TEST_F(StandIns, EndAJobWhoseRanksDisagree) {
  EXPECT_THAT(capture_job("disagree", 2, "processes", {}, 2).err, HasSubstr("bytes where rank"));
}

TEST_F(StandIns, RefuseOptionsThatContradictEachOther) {
  const auto refuses = [this](const Words& options, const std::string& text) {
    return refused(run(capture_words("streams", options)), {text});
  };
  EXPECT_TRUE(refuses({"--gpus", "0"}, "--gpus must be"));
  EXPECT_TRUE(refuses({"--ranks", "0"}, "needs --gpus"));
  EXPECT_TRUE(refuses({"--gpus", "4", "--ranks", "0,4"}, "ranks below 4"));
  EXPECT_TRUE(refuses({"--gpus", "4", "--ranks", "1"}, "must include 0"));
  EXPECT_TRUE(refuses({"--gpus", "4", "--ranks", "0", "--mesh", "2x3"}, "multiply to 4"));
  EXPECT_TRUE(refuses({"--gpus", "4", "--sms", "2"}, "does not combine"));
}

TEST_F(StandIns, AreNotUsedWhenTheMachineHasEnoughGpus) {
  capture("streams", {"--gpus", "1"});
  EXPECT_THAT(durations(), ElementsAre(3, 1));
}

}  // namespace
}  // namespace warpline::testing
