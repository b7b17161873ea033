#include <gtest/gtest.h>

#include "models/runtime/block_scheduler.hpp"
#include "models/runtime/work_graph.hpp"
#include "tests/models/whole/replay.hpp"
#include "tests/support/input_error.hpp"

namespace warpline::models {
namespace {

using Numbers = std::vector<unsigned>;

TEST(Topology, DealsSmsInTheProportionsOfTheGpcSizes) {
  const auto sizes = [](const Settings& settings) {
    const Topology topology(test_machine(settings).spec);
    Numbers result;
    for (unsigned gpc = 0; gpc < topology.gpc_count(); ++gpc) result.push_back(topology.sms_in(gpc));
    return result;
  };
  EXPECT_EQ(sizes({"sm.count=50", "gpc.sizes=[18, 16, 16]"}), (Numbers{18, 16, 16}));
  EXPECT_EQ(sizes({"sm.count=25", "gpc.sizes=[18, 16, 16]"}), (Numbers{9, 8, 8}));
  EXPECT_EQ(sizes({"sm.count=2", "gpc.sizes=[18, 16, 16]"}), (Numbers{1, 1}));
}

Occupancy occupancy(unsigned threads, unsigned registers, std::int64_t shared_size, int carveout = -1,
                    const Settings& settings = {}) {
  return occupancy_of({.name = "k",
                       .block = {threads},
                       .registers_per_thread = registers,
                       .shared_per_block = Bytes(shared_size),
                       .preferred_carveout = carveout},
                      test_machine(settings).spec);
}

TEST(Occupancy, IsTheTightestLimitAfterRoundingToAllocationUnits) {
  const auto limit = [](const Occupancy& found) {
    return std::to_string(found.blocks_per_sm) + " " + std::string(found.limit);
  };
  EXPECT_EQ(limit(occupancy(32, 16, 0)), "32 blocks");
  EXPECT_EQ(limit(occupancy(65, 16, 0)), "21 warps");
  EXPECT_EQ(limit(occupancy(256, 33, 0)), "6 registers") << "40 each: 12 warps in each sub-core";
  EXPECT_EQ(limit(occupancy(32, 168, 0)), "12 registers");
  EXPECT_EQ(limit(occupancy(32, 176, 0)), "8 registers") << "11 fit the SM, but only two a sub-core";
  EXPECT_EQ(limit(occupancy(32, 16, 21'761)), "2 shared memory") << "three would fit if not rounded to 128 B";
  EXPECT_EQ(limit(occupancy(32, 16, 16'384, -1, {"shared.reserved_per_block=1 KiB"})), "3 shared memory");
}

TEST(Occupancy, TakesTheSmallestCarveOutThatServes) {
  EXPECT_EQ(occupancy(1024, 16, 0).carveout, Bytes(0));
  EXPECT_EQ(occupancy(1024, 16, 5000).carveout, kibibytes(16));
  EXPECT_EQ(occupancy(1024, 16, 5000, 100).carveout, kibibytes(64));
  EXPECT_EQ(occupancy(1024, 16, 5000, 0).blocks_per_sm, 1U) << "the program asked for as little as possible";
}

// As latency/l1_capacity finds them on an H200.
TEST(Occupancy, LeavesTheHeadroomThatHoppersDriverDoes) {
  const Machine machine = load_machine("h200", WARPLINE_SOURCE_DIR "/configs");
  for (const auto [threads, shared_kib, carveout_kib] : std::vector<std::array<unsigned, 3>>{
           {32, 0, 32}, {32, 2, 100}, {128, 1, 64}, {128, 4, 132}, {256, 16, 164}, {512, 4, 64}, {1024, 4, 16}}) {
    const traces::Kernel kernel{.block = {threads}, .shared_per_block = kibibytes(shared_kib)};
    EXPECT_EQ(occupancy_of(kernel, machine.spec).carveout, kibibytes(carveout_kib)) << threads << " " << shared_kib;
  }
  const traces::Kernel two_fit{.block = {128}, .shared_per_block = kibibytes(96)};
  EXPECT_EQ(occupancy_of(two_fit, machine.spec).carveout, kibibytes(196));
}

TEST(Occupancy, NamesTheKeyToRaiseWhenNothingFits) {
  using testing::input_error_of;
  EXPECT_TRUE(mentions(input_error_of([] { occupancy(1024, 72, 0); }), "raise sm.registers"));
  EXPECT_TRUE(mentions(input_error_of([] { occupancy(32, 16, 65'537); }), "raise shared.carveouts_kib"));
  EXPECT_TRUE(mentions(input_error_of([] { occupancy(1024, 16, 0, -1, {"sm.max_warps=16"}); }), "raise sm.max_warps"));
}

TEST(BlockPolicies, TakeTheMostRoomOrGoRound) {
  const auto picks = [machine = test_machine()](const std::string& name) {
    const auto policy = machine.policies->blocks.make(name, machine.spec);
    std::vector<std::uint16_t> room{1, 0, 3, 2};
    Numbers places;
    for (std::uint64_t block = 0; block < 6; ++block) --room[places.emplace_back(policy->pick({room, block}))];
    return places;
  };
  EXPECT_EQ(picks("most-room"), (Numbers{2, 2, 3, 0, 2, 3}));
  EXPECT_EQ(picks("round-robin"), (Numbers{0, 2, 3, 2, 3, 2}));
}

/// A block scheduler whose SMs are the test. SMs 0 and 1 form one GPC, and 2 and 3 the other.
struct SchedulerBench {
  SchedulerBench(const TestTrace& kernels, const Settings& settings)
      : machine(test_machine(settings)), trace(open_test_trace(kernels)) {}

  /// Kernel i takes slot i.
  void launch(traces::KernelId id) {
    const LaunchContext context{.slot = static_cast<LaunchSlot>(id), .memory = topology.address_map()};
    scheduler.add(std::make_shared<LaunchContext>(context), library.load(trace, id), trace.blocks(id), 0, 0, Time());
  }

  /// Places what fits, and returns the SMs in the order of the blocks.
  Numbers place() {
    Numbers sms;
    while (scheduler.next_time() < Time::never()) {
      scheduler.step();
      outbox.drain(Time(), [&](const Batch<Dispatch>& batch) {
        for (const Dispatch& dispatch : batch.messages) sms.push_back(std::get<StartBlock>(dispatch.what).sm);
        last_arrival = batch.messages.back().time;
      });
    }
    return sms;
  }

  Machine machine;
  traces::TraceReader trace;
  Topology topology{machine.spec};
  Workload workload{.sm_groups = whole_gpu(machine.spec).sm_groups, .tenants = {{&trace}}};
  KernelLibrary library{machine, workload.sm_groups[0], 0, false, {}};
  Outbox<Dispatch> outbox{topology.partition_count()};
  BlockScheduler scheduler{machine.spec, topology, *machine.policies, outbox, workload, 0};
  Time last_arrival;
};

TEST(BlockScheduler, SpreadsOverGpcsAtItsRateAndRefillsTheSmThatFrees) {
  SchedulerBench bench(TestTrace().launch({.blocks = 6}), {"sm.max_blocks=1", "launch.block_interval=5 ns"});
  bench.launch(0);
  EXPECT_EQ(bench.place(), (Numbers{0, 2, 1, 3}));
  EXPECT_EQ(bench.last_arrival, nanoseconds(3 * 5 + 200 / 2));
  bench.scheduler.block_exited(1, 0, nanoseconds(900));
  EXPECT_EQ(bench.place(), Numbers{1});
  EXPECT_EQ(bench.last_arrival, nanoseconds(900 + 200 / 2));
}

TEST(BlockScheduler, BeginsWithTheFirstServedSmsAndGivesEachGpcItsBlocksPerTurn) {
  const auto order = [](const char* setting) {
    SchedulerBench bench(TestTrace().launch({.blocks = 4}), {setting});
    bench.launch(0);
    return bench.place();
  };
  EXPECT_EQ(order("gpc.first_served_sms=1"), (Numbers{2, 3, 0, 1}));
  EXPECT_EQ(order("gpc.blocks_per_turn=2"), (Numbers{0, 1, 2, 3}));
}

TEST(BlockScheduler, PlacesAClusterWholeInOneGpcOrNotAtAll) {
  SchedulerBench bench(TestTrace().launch({.blocks = 9, .cluster = 3}), {"sm.max_blocks=2"});
  bench.launch(0);
  EXPECT_EQ(bench.place(), (Numbers{0, 1, 0, 2, 3, 2}));
  bench.scheduler.block_exited(0, 0, nanoseconds(900));
  bench.scheduler.block_exited(2, 0, nanoseconds(900));
  EXPECT_EQ(bench.place(), Numbers{}) << "four places are free, but two in each GPC";
  bench.scheduler.block_exited(3, 0, nanoseconds(900));
  EXPECT_EQ(bench.place(), (Numbers{3, 2, 3}));
}

TEST(BlockScheduler, ChangesAnSmsCarveOutOnlyWhenItIsEmpty) {
  SchedulerBench bench(TestTrace().launch({}).launch({.shared = kibibytes(1)}), {"sm.count=1"});
  bench.launch(0);
  bench.launch(1);
  EXPECT_EQ(bench.place(), Numbers{0});
  bench.scheduler.block_exited(0, 0, nanoseconds(900));
  EXPECT_EQ(bench.place(), Numbers{0});
}

/// For each command, the commands that it directly waits for.
std::vector<Numbers> waits_among(const std::vector<traces::Command>& commands) {
  const std::vector<Work> works = build_work_graph(commands, false);
  std::vector<Numbers> waits(works.size());
  for (WorkId id = 0; id < works.size(); ++id) {
    for (const WorkId next : works[id].successors) waits[next].push_back(id);
  }
  for (WorkId id = 0; id < works.size(); ++id) EXPECT_EQ(works[id].predecessors, waits[id].size());
  return waits;
}

traces::Command launch_in(traces::StreamId stream, std::uint32_t process = 0) {
  return {.what = traces::Launch{}, .stream = stream, .process = process};
}

TEST(WorkGraph, TiesTheDefaultStreamToTheBlockingStreamsOfItsProcess) {
  EXPECT_EQ(waits_among({{traces::CreateStream{0, true}, 2},
                         launch_in(1),
                         launch_in(2),
                         launch_in(0),
                         launch_in(2),
                         launch_in(3),
                         launch_in(0, 1)}),
            (std::vector<Numbers>{{}, {}, {}, {1}, {2}, {3}, {}}));
}

TEST(WorkGraph, WaitsForTheLatestRecordOfAnEventIfThereIsOne) {
  EXPECT_EQ(waits_among({{traces::WaitEvent{1}, 4},
                         {traces::RecordEvent{1}, 1},
                         {traces::RecordEvent{1}, 2},
                         {traces::WaitEvent{1}, 3}}),
            (std::vector<Numbers>{{}, {}, {}, {2}}));
}

TEST(WorkGraph, SynchronisesWithTheScopeAskedFor) {
  using Scope = traces::Synchronize::Scope;
  EXPECT_EQ(waits_among({{traces::RecordEvent{}, 1},
                         launch_in(1),
                         launch_in(2),
                         {traces::Synchronize{Scope::kEvent}},
                         {traces::Synchronize{Scope::kStream}, 2},
                         {traces::Synchronize{Scope::kDevice}}}),
            (std::vector<Numbers>{{}, {0}, {}, {0}, {2}, {1, 2}}));
}

TEST(WorkGraph, OrdersAGraphsNodesByTheirEdgesAlone) {
  const std::vector<Numbers> waits =
      waits_among({{traces::LaunchGraph{{{}, {}, {0}}}, 1}, launch_in(1), launch_in(1), launch_in(1), launch_in(1)});
  EXPECT_EQ(waits, (std::vector<Numbers>{{}, {0}, {0}, {1}, {0, 2, 3}}));
}

}  // namespace
}  // namespace warpline::models
