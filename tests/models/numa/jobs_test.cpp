#include <numeric>

#include "tests/models/numa/numa_bench.hpp"
#include "tests/models/sharing/scenario_bench.hpp"

namespace warpline::models {
namespace {

class Jobs : public ::testing::Test, public ScenarioBench {
 protected:
  Jobs() { trace("short", TestTrace().launch(napping(20))).trace("long", TestTrace().launch(napping(100))); }

  static Settings nodes_of(unsigned gpus, const Settings& more = {}) {
    return several_gpus(gpus) + Settings{"baseline=false", "collectives.channels=2", "nic.count=2"} + more;
  }
  static std::string job(unsigned gpus, const std::string& steps) {
    return "tenants: [{name: job, gpus: " + std::to_string(gpus) + ", steps: {" + steps + "}}]";
  }
  static Time on_path(const JobResult& result, PathPart::Kind kind) {
    Time sum;
    for (const PathPart& part : result.critical_path) sum += part.kind == kind ? part.time : Time();
    return sum;
  }
};

TEST_F(Jobs, ARankThatIsEarlyWaitsAndTheCriticalPathRunsThroughTheLateOne) {
  const RunResult result =
      run(job(2, "a: {trace: short.wlt, ranks: 0}, b: {trace: long.wlt, ranks: 1}, sum: {all_reduce: 1 MiB}"),
          nodes_of(2))
          .run;
  const JobResult& whole = result.jobs.at(0);
  const TransferResult& sum = result.fabric.transfers.at(0);
  EXPECT_EQ(whole.step_time, result.time);
  for (const RankResult& rank : whole.ranks) {
    EXPECT_EQ(std::reduce(rank.phases.begin(), rank.phases.end()), whole.step_time);
    EXPECT_EQ(rank[Phase::kExposed], sum.duration);
    EXPECT_EQ(rank[Phase::kOverlapped], Time());
  }
  EXPECT_NEAR(in_us(whole.ranks[0][Phase::kWaiting]), 80, 3);
  EXPECT_NEAR(in_us(sum.wait), 80, 3);
  EXPECT_NEAR(in_us(whole.ranks[1][Phase::kCompute] - whole.ranks[0][Phase::kCompute]), 80, 1);
  EXPECT_EQ(on_path(whole, PathPart::Kind::kKernel), result.kernels.at(1).duration);
  EXPECT_EQ(on_path(whole, PathPart::Kind::kCommunication), sum.duration);
  EXPECT_EQ(whole.critical_time[0] + whole.critical_time[1], whole.step_time);
}

TEST_F(Jobs, CommunicationBesideALongerKernelIsOverlappedAndOffTheCriticalPath) {
  const RunResult result =
      run(job(2, "a: {trace: long.wlt}, sum: {all_reduce: 64 KiB, stream: nccl}"), nodes_of(2)).run;
  const JobResult& whole = result.jobs.at(0);
  EXPECT_EQ(whole.ranks[0][Phase::kOverlapped], result.fabric.transfers.at(0).duration);
  EXPECT_EQ(whole.ranks[0][Phase::kExposed], Time());
  EXPECT_EQ(on_path(whole, PathPart::Kind::kCommunication), Time());
}

TEST_F(Jobs, AWidenedOneTakesAsLongAsOneWithAllItsRanks) {
  const std::string steps = "a: {trace: short.wlt}, sum: {all_reduce: 1 MiB}, gather: {all_gather: 2 MiB}";
  const Settings quick{"ideal.host=true", "dram.bandwidth=1 TB/s"};
  const RunResult wide = run(job(2, steps), nodes_of(2, quick + Settings{"system.widen=8"})).run;
  const RunResult all = run(job(8, steps), nodes_of(2, quick + Settings{"system.nodes=4"})).run;
  EXPECT_NEAR(in_us(wide.time) / in_us(all.time), 1, 0.03);
  EXPECT_NEAR(wide.fabric.joules / all.fabric.joules, 1, 0.01);
  for (const Consumer part : {Consumer::kIssue, Consumer::kDram, Consumer::kLinks, Consumer::kIdle}) {
    EXPECT_NEAR(wide.power.value_or(PowerResult()).energy[part] / all.power.value_or(PowerResult()).energy[part], 1,
                0.1)
        << kConsumerNames[static_cast<std::size_t>(part)];
  }
  EXPECT_EQ(wide.jobs.at(0).gpus, 8U);
  EXPECT_EQ(wide.jobs.at(0).ranks.size(), 2U);
  EXPECT_EQ(wide.fabric.transfers.at(1).ranks, 8U);
}

TEST_F(Jobs, CopiedRepetitionsKeepTheEnergyOfTheirCollectives) {
  const auto links_joules = [&](const std::string& repeat) {
    const ScenarioResult result =
        run(job(2, "sum: {all_reduce: 1 MiB}"),
            nodes_of(2, {"reuse=true", "tenants.0.jitter=false", "tenants.0.repeat=" + repeat}));
    EXPECT_EQ(result.reused(), repeat != "1");
    return result.run.power.value_or(PowerResult()).energy[Consumer::kLinks];
  };
  EXPECT_NEAR(links_joules("500") / links_joules("1"), 500, 5);
}

TEST_F(Jobs, OnlyTheOutermostGroupsGrowUnlessOthersAreNamed) {
  const std::string text = job(4,
                               "t0: {all_reduce: 1 KiB, ranks: [0, 1]}, t1: {all_reduce: 1 KiB, ranks: [2, 3]}, "
                               "d0: {all_reduce: 2 KiB, ranks: [0, 2]}, d1: {all_reduce: 2 KiB, ranks: [1, 3]}, "
                               "experts: {alltoall: 4 KiB}, loss: {all_reduce: 8 KiB}");
  const auto ranks_by_size = [&](const Settings& settings) {
    std::map<std::int64_t, unsigned> ranks;
    const ScenarioResult result = run(text, nodes_of(4, settings));
    for (const TransferResult& transfer : result.run.fabric.transfers)
      ranks[transfer.size / kibibytes(1)] = transfer.ranks;
    return ranks;
  };
  using Ranks = std::map<std::int64_t, unsigned>;
  EXPECT_EQ(ranks_by_size({"system.widen=12"}), (Ranks{{1, 2}, {2, 6}, {4, 4}, {8, 12}}));
  EXPECT_EQ(ranks_by_size({"system.widen=12", "system.widen_stride=1"}), (Ranks{{1, 6}, {2, 2}, {4, 4}, {8, 12}}));
  EXPECT_EQ(ranks_by_size({"system.widen=12", "system.widen_stride=4"}), (Ranks{{1, 2}, {2, 2}, {4, 4}, {8, 4}}));
}

TEST_F(Jobs, WhatCannotBeWidenedIsRefused) {
  const std::string inner = job(4, "a: {all_reduce: 1 KiB, ranks: [0, 1]}, b: {all_reduce: 1 KiB, ranks: [2, 3]}");
  const auto refusal_of = [&](const std::string& text, const std::string& gpus) {
    return testing::input_error_of([&] { run(text, nodes_of(4, {"system.widen=" + gpus})); });
  };
  EXPECT_TRUE(mentions(refusal_of(inner, "8"), "its groups have 2 ranks 1 apart; set system.widen_stride"));
  EXPECT_TRUE(mentions(refusal_of(inner, "10"), "such as 12"));
  EXPECT_TRUE(mentions(refusal_of(job(4, "a: {trace: short.wlt}"), "8"), "nothing to widen"));
}

TEST_F(Jobs, TheFlowsOfTwoTenantsShareTheSpine) {
  const std::string first = "{name: a, gpus: 3, steps: {sum: {all_gather: 2 MiB, ranks: [0, 2]}}}";
  const std::string second = "{name: b, gpu: 1, gpus: 3, steps: {sum: {all_gather: 2 MiB, ranks: [0, 2]}}}";
  const Settings cluster{"baseline=false", "system.nodes=4", "network.leaf_nics=2", "network.oversubscription=16"};
  const auto time_of = [&](const std::string& tenants, const std::string& reuse) {
    return in_us(run("sharing: mps\ntenants: [" + tenants + "]", cluster + Settings{"reuse=" + reuse}).run.time);
  };
  const double together = time_of(first + ", " + second, "true");
  EXPECT_GT(together, 1.6 * time_of(first, "true"));
  EXPECT_NEAR(together / time_of(first + ", " + second, "false"), 1, 0.1);
}

}  // namespace
}  // namespace warpline::models
