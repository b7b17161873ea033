#include <gmock/gmock.h>

#include "traces/capture/assembly/command_log.hpp"
#include "traces/capture/assembly/times.hpp"
#include "traces/capture/assembly/variants.hpp"
#include "traces/recorder/calls/cluster_scaling.hpp"

namespace warpline::capture {
namespace {

using namespace traces;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using What = decltype(Command::what);
constexpr auto kNone = std::nullopt;

Allocate allocation(std::uint64_t address, std::int64_t size = 256) { return {VirtualAddress(address), Bytes(size)}; }

void add(ProcessLog& log, What what, const std::string& name = "", Handle stream = kLegacyStream) {
  const Call call{.command = {std::move(what)}, .stream = stream, .shape = {name}};
  log.add(call, {call.command});
}

/// A letter for each command, in the order of Command::what.
std::string letters(const Recording& recording) {
  std::string text;
  for (const Entry& entry : recording.entries) text += "AFCMPLSRWYGNU"[entry.command.what.index()];
  return text;
}

Entry launch_entry(const std::string& name, std::int64_t issued = 0, std::uint32_t correlation = 0) {
  return {.command = {Launch{}}, .issued = Timestamp(issued), .shape = {name}, .correlation = correlation};
}

TEST(ProcessLog, RestatesOnlyTheMemoryThatARangeCanSee) {
  const Range range{.profiler = true};
  RunLog run(range);
  ProcessLog log(run);
  add(log, allocation(0x1000));
  add(log, allocation(0x2000));
  add(log, Free{VirtualAddress(0x2000)});
  add(log, Memset{});
  log.switch_profiler(true);
  add(log, Launch{});
  log.switch_profiler(false);
  add(log, Free{VirtualAddress(0x1000)});
  add(log, allocation(0x3000));
  log.switch_profiler(true);
  add(log, Launch{});
  const Recording recording = std::move(run).finish();
  EXPECT_EQ(letters(recording), "ALFAL");
  EXPECT_EQ(recording.entries[3].command.what, What(allocation(0x3000)));
  EXPECT_TRUE(recording.entries[4].follows_omission);
}

TEST(ProcessLog, FreesWhatANewAllocationOverlaps) {
  const Range range;
  RunLog run(range);
  ProcessLog log(run);
  add(log, allocation(0x1000));
  add(log, allocation(0x1100));
  add(log, allocation(0x2000));
  add(log, allocation(0x1080, 0x100));
  EXPECT_EQ(letters(std::move(run).finish()), "AAAFFA");
}

TEST(ProcessLog, KeepsOtherCommandsOnlyBetweenTwoChosenLaunches) {
  const Range range{.kernels = [](std::uint64_t, const std::string& name) { return name == "chosen"; }};
  RunLog run(range);
  ProcessLog log(run);
  for (const char* name : {"other", "chosen", "chosen", "other", "chosen"}) {
    add(log, Launch{}, name);
    add(log, Memset{});
  }
  log.close();
  EXPECT_EQ(letters(std::move(run).finish()), "LMLL");
}

TEST(ProcessLog, KeepsAGraphTogetherAndCutsOneThatIsUnfinished) {
  const Range range;
  RunLog run(range);
  ProcessLog first(run);
  ProcessLog second(run);
  add(first, LaunchGraph{{{}, {0}, {1}}});
  add(first, Launch{});
  add(second, Memset{});
  add(first, Launch{});
  first.close();
  const Recording recording = std::move(run).finish();
  EXPECT_EQ(letters(recording), "MGLL");
  EXPECT_EQ(recording.entries[1].command.what, What(LaunchGraph{{{}, {0}}}));
}

TEST(ProcessLog, NumbersAStreamAnewWhenItsHandleIsReused) {
  const Range range;
  RunLog run(range);
  ProcessLog log(run);
  for (const int priority : {0, -2}) {
    add(log, CreateStream{priority}, "", 77);
    add(log, Launch{}, "", 77);
  }
  const Recording recording = std::move(run).finish();
  EXPECT_EQ(letters(recording), "SLSL");
  EXPECT_EQ(recording.entries[3].command.stream, 2);
}

TEST(PairByKey, PairsAcrossALongerWarmUpAndAnotherOrder) {
  EXPECT_THAT(pair_by_key({"a", "tune", "tune", "b", "tune"}, {"a", "tune", "b", "tune"}),
              ElementsAre(0, 1, kNone, 2, 3));
  EXPECT_THAT(pair_by_key({"a", "b", "a", "c"}, {"b", "c", "a", "a"}), ElementsAre(2, 0, 3, 1));
}

TEST(Times, HostGapsLeaveOutStallsThatOverlap) {
  Recording timed{.entries = {launch_entry("a", 100), launch_entry("c", 1000), launch_entry("b", 300)}};
  const auto stall = [](std::int64_t begin, std::int64_t end) { return Stall{Timestamp(begin), Timestamp(end)}; };
  resolve_times(timed, {{.stalls = {stall(250, 600), stall(400, 500), stall(550, 700), stall(900, 2000)}}});
  EXPECT_EQ(timed.entries[0].command.host_gap, Time(0));
  EXPECT_EQ(timed.entries[2].command.host_gap, nanoseconds(150));
  EXPECT_EQ(timed.entries[1].command.host_gap, nanoseconds(200));
}

TEST(Times, EachCommandKeepsTheShorterGapOfTwoRuns) {
  Recording timed{
      .entries = {launch_entry("a", 0), launch_entry("b", 500), launch_entry("c", 600), launch_entry("d", 900)}};
  Recording paced{.entries = {launch_entry("a", 0), launch_entry("b", 200), launch_entry("c", 1200)}};
  resolve_times(timed, {});
  resolve_times(paced, {});
  take_shorter_gaps(timed, paced);
  EXPECT_EQ(timed.entries[1].command.host_gap, nanoseconds(200));
  EXPECT_EQ(timed.entries[2].command.host_gap, nanoseconds(100));
  EXPECT_EQ(timed.entries[3].command.host_gap, nanoseconds(300));
}

TEST(Times, GapsShrinkEvenlyToWhatTheirRangeTookWithoutTheProfiler) {
  const auto mark = [](std::int64_t issued) { return Entry{.command = {Annotation{}}, .issued = Timestamp(issued)}; };
  const auto gaps_with = [&](Recording bare) {
    Recording timed{.entries = {mark(0), launch_entry("a", 600), mark(1000), launch_entry("after", 1100)}};
    resolve_times(timed, {});
    resolve_times(bare, {});
    shorten_gaps_to(timed, bare);
    std::vector<std::int64_t> gaps;
    for (const Entry& entry : timed.entries) gaps.push_back(entry.command.host_gap / nanoseconds(1));
    return gaps;
  };
  EXPECT_THAT(gaps_with({.entries = {mark(50), mark(550)}}), ElementsAre(0, 300, 200, 100));
  EXPECT_THAT(gaps_with({.entries = {mark(0), mark(5000)}}), ElementsAre(0, 600, 400, 100)) << "it waited for the GPU";
  EXPECT_THAT(gaps_with({.entries = {mark(0)}}), ElementsAre(0, 600, 400, 100)) << "it ended early";
}

TEST(Times, APauseSurvivesThreadsThatSwapTheirOrder) {
  Recording timed{.entries = {launch_entry("a", 0), launch_entry("b", 900), launch_entry("c", 910)}};
  Recording paced{.entries = {launch_entry("a", 0), launch_entry("c", 800), launch_entry("b", 810)}};
  resolve_times(timed, {});
  resolve_times(paced, {});
  take_shorter_gaps(timed, paced);
  EXPECT_EQ(timed.entries[1].command.host_gap, nanoseconds(900));
}

TEST(Times, NodesOfAGraphFindTheirRunsAndDifferencesAreNoted) {
  Recording timed{.gpu = {"G"},
                  .entries = {launch_entry("a", 10, 5), launch_entry("b", 10, 5), launch_entry("c", 10, 6)}};
  resolve_times(timed,
                {{.kernels = {{{"b"}, 5, Timestamp(20), Timestamp(27)}, {{"a"}, 5, Timestamp(21), Timestamp(24)}}}});
  Recording traced{.entries = {launch_entry("a"), launch_entry("tuned"), launch_entry("b")}};
  using Interval = MeasuredRun::Interval;
  EXPECT_THAT(pair_times(traced, timed, true).launches,
              ElementsAre(Interval{nanoseconds(11), nanoseconds(3)}, kNone, Interval{nanoseconds(10), nanoseconds(7)}));
  EXPECT_THAT(traced.notes, ElementsAre(HasSubstr("1 launch (tuned)"), HasSubstr("1 launch (c)")));
}

TEST(Variants, FillTheirSmsWithClustersButDoNotOverfillThem) {
  EXPECT_EQ(recorder::clusters_on(16, 132, 15, 8), 2);
  EXPECT_EQ(recorder::clusters_on(22, 132, 15, 8), 2);
  EXPECT_EQ(recorder::clusters_on(96, 132, 15, 8), 11);
  EXPECT_EQ(recorder::clusters_on(16, 132, 132, 2), 16);
  EXPECT_EQ(recorder::clusters_on(4, 132, 15, 8), 1);
}

TEST(Variants, AlignAroundKernelsThatDiffer) {
  EXPECT_THAT(align_launches({"gemm1", "add", "gemm2", "add"}, {"gemm2", "add", "gemm3", "add"}),
              ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(align_launches({"split", "reduce", "add", "x"}, {"whole", "add", "y", "z"}), ElementsAre(0, kNone, 1, 2));
  EXPECT_THAT(align_launches({"whole", "add"}, {"split", "reduce", "add"}), ElementsAre(0, 2));
}

TEST(Variants, MoveBuffersToTheSameAllocationOrToANewOne) {
  Recording ours{.entries = {{{allocation(0x1000)}}, {{allocation(0x2000)}}, launch_entry("a")}};
  Recording theirs{
      .sm_count = 16,
      .entries = {{{allocation(0x9000)}}, {{allocation(0x7000, 4096)}}, {{allocation(0x5000)}}, launch_entry("b")}};
  theirs.entries[3].launch()->buffers = {VirtualAddress(0x5010), VirtualAddress(0x7020)};
  add_variants(ours, theirs);
  ASSERT_EQ(letters(ours), "AAAL");
  const auto workspace = std::get<Allocate>(ours.entries[0].command.what);
  EXPECT_EQ(workspace.size, Bytes(4096));
  EXPECT_THAT(ours.entries[3].launch()->variants,
              ElementsAre(LaunchVariant{16, 0, {VirtualAddress(0x2010), workspace.address + Bytes(0x20)}}));
}

}  // namespace
}  // namespace warpline::capture
