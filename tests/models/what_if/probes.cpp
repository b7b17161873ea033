#include "tests/models/what_if/probes.hpp"

#include "tests/models/numa/numa_bench.hpp"
#include "tests/models/policies/workloads.hpp"

namespace warpline::models {
namespace {

using Probes = std::vector<Probe>;
using testing::Lanes;
using Code = std::vector<Sass>;

TestTrace once(const TestKernel& kernel) { return TestTrace().launch(kernel); }

/// `shape` with a body of 64 copies of the code.
TestTrace unrolled(const Code& code, TestKernel shape = {}) {
  shape.body = [=](WarpScript& warp) {
    for (int i = 0; i < 64; ++i) {
      for (const Sass& sass : code) warp << sass;
    }
  };
  return once(shape);
}

TestTrace looped(unsigned trips, const Code& code, TestKernel shape = {}) {
  shape.body = [=](WarpScript& warp) {
    warp.loop(trips, [&](unsigned) {
      for (const Sass& sass : code) warp << sass;
    });
  };
  return once(shape);
}

/// Independent accesses to whole lines.
TestKernel streaming(const char* opcode, unsigned trips, const LineOf& line_of, unsigned blocks = 4,
                     unsigned warps = 8) {
  return {.blocks = blocks, .warps = warps, .body = [=](WarpScript& warp) {
            warp.loop(trips, [&](unsigned trip) {
              warp << Sass(opcode).at(global(line_of(trip, warp.block * warps + warp.warp) * 128));
            });
          }};
}
std::int64_t side_by_side(unsigned trip, unsigned warp) { return trip * 32 + warp; }
std::int64_t few_lines(unsigned trip, unsigned warp) { return (trip + warp) % 16; }
LineOf round_of(unsigned lines, unsigned stride = 1) {
  return [=](unsigned trip, unsigned) { return trip % lines * stride; };
}

void add_pipes(Probes& all) {
  const TestKernel compiled{.control_bits = true};
  for (const auto& [pipe, opcode, stall] : {std::tuple{"fp32", "FFMA", 4},
                                            {"fp16", "HFMA2", 8},
                                            {"fp64", "DFMA", 8},
                                            {"integer", "IADD3", 4},
                                            {"multiply", "IMAD", 4},
                                            {"uniform", "UMOV", 6}}) {
    all.push_back(
        {std::string("sm.pipes.") + pipe + ".latency", "", unrolled({chained(opcode).stall(stall)}, compiled)});
    all.push_back({std::string("sm.pipes.") + pipe + ".interval", "", unrolled({Sass(opcode)}, {.warps = 8})});
  }
  const Code matrices{Sass("HMMA.16816.F32"), Sass("HMMA.1688.F32.TF32"), Sass("IMMA.16832.S8.S8"), Sass("DMMA.884")};
  const Settings drop{"sm.tensor.clock_drop=100 MHz", "sm.tensor.clock_load_drop=100 MHz",
                      "sm.tensor.clock_recovery=3000 cycles"};
  const Sass wgmma("HGMMA.64x128x16.F32");
  const TestKernel group_then_chain{.body = [=](WarpScript& warp) {
    warp.loop(12, [&](unsigned) { warp << wgmma; });
    warp.loop(100, [&](unsigned) { warp << chained("MUFU"); });
  }};
  const Sass one_bank = Sass("FFMA").from(2).from(4).from(6);
  all.insert(
      all.end(),
      {{"", "sm.assumed_latency", unrolled({chained("FFMA").stall(4), chained("FFMA").stall(8)}, compiled)},
       {"sm.pipes.(sfu|convert).latency", "", unrolled({chained("MUFU.RCP"), chained("I2F.F64")})},
       {"sm.pipes.(sfu|convert).interval", "", unrolled({Sass("MUFU.RCP"), Sass("I2F.F64")})},
       {"sm.pipes.branch.latency", "sm.clock", looped(64, {Sass("BRA")})},
       {"sm.pipes.branch.interval", "", unrolled({Sass("BRA")}, {.warps = 32})},
       {"sm.branch_stall", "", unrolled({Sass("BRA")})},
       {"sm.jump_interval", "", looped(32, {Sass("BRA")}, {.warps = 32})},
       {"sm.indirect_jump_delay", "", looped(64, {Sass("RET")}), {"sm.indirect_jump_delay=20 cycles"}},
       {"sm.reconvergence_delay", "", looped(64, {Sass("BSYNC")}), {"sm.reconvergence_delay=20 cycles"}},
       {"sm.convergence_restore_delay",
        "",
        looped(64, {Sass("BMOV.32").from(4)}),
        {"sm.convergence_restore_delay=20 cycles"}},
       {"sm.divergence_latency", "", looped(64, {Sass("NOP")})},
       {"", "sm.tensor.(fp16_flops|tf32_flops|int8_flops|fp64_flops|synchronous_share)", unrolled(matrices)},
       {"sm.tensor.latency", "", unrolled({chained("HMMA.16816.F32").stall(15), Sass("NOP").stall(9)}, compiled)},
       {"sm.tensor.fp64_min_interval", "", unrolled({Sass("DMMA.884")}), {"sm.tensor.fp64_min_interval=16 cycles"}},
       {"", "sm.tensor.warpgroup_queue", once(group_then_chain), {"sm.tensor.warpgroup_queue=4"}},
       {"sm.tensor.warpgroup_slowdown",
        "",
        unrolled({wgmma, Sass("MUFU"), Sass("MUFU"), Sass("MUFU"), Sass("MUFU")}),
        {"sm.tensor.warpgroup_slowdown=8"}},
       {"sm.tensor.warpgroup_(latency|min_interval)", "",
        unrolled({Sass("HGMMA.64x8x16.F32").commits(), Sass("WARPGROUP.DEPBAR.LE").leaves_pending(0, 0)})},
       {"", "sm.tensor.operand_bytes_per_cycle", unrolled({wgmma}), {"sm.tensor.fp16_flops=65536"}},
       {"sm.tensor.clock_(drop|load_drop)", "", unrolled({wgmma}, {.blocks = 4, .warps = 4}), drop},
       {"sm.tensor.clock_recovery", "",
        once({.body =
                  [=](WarpScript& warp) { warp << wgmma << Sass("NANOSLEEP").does(traces::Sleep{microseconds(20)}); }}),
        drop, "sm.tensor.clock_period"},
       {"", "sm.register_(banks|bank_reads)", unrolled({one_bank}, compiled)},
       {"", "sm.operand_slack", unrolled({one_bank, Sass("NOP").stall(8)}, compiled)},
       {"sm.special_register_latency", "", unrolled({chained("S2R")})},
       {"sm.special_register_interval",
        "",
        unrolled({chained("S2R")}, {.warps = 16}),
        {"sm.special_register_interval=10 cycles"}},
       {"sm.source_read_latency", "", unrolled({Sass("MUFU.RCP").frees(1), Sass("NOP").waits(1)}, compiled)},
       {"sm.barrier_(latency|interval)", "", unrolled({Sass("BAR.SYNC")}, {.warps = 8})},
       {"sm.mbarrier_latency", "", unrolled({chained("SYNCS.ARRIVE")})},
       {"sm.fence_latency", "", unrolled({Sass("MEMBAR.SC.GPU")})},
       {"sm.fence_round", "", unrolled({Sass("MEMBAR.SC.GPU")}), {"sm.fence_round=2000 cycles"}},
       {"sm.block_fence_latency", "", unrolled({Sass("MEMBAR.SC.CTA")})},
       {"", "sm.two_level_active_warps", unrolled({chained("FFMA")}, {.warps = 16}), {"policies.warps=two-level"}},
       {"", "sm.(sub_cores|count)", unrolled({Sass("DFMA")}, {.blocks = 8, .warps = 8})}});
}

void add_tensor_memory(Probes& all) {
  const Settings present{"sm.tensor_memory.columns=512", "sm.tensor.fp4_flops=8192"};
  const Sass small = Sass("UTCHMMA").does(traces::TensorProduct{128, 8, 8, 16, false, false, true});
  const TestKernel pair{.blocks = 2, .cluster = 2};
  const TestKernel holding{.blocks = 8, .body = [](WarpScript& warp) {
                             warp << Sass("UTCATOMSWS").does(traces::TensorAllocation{256}) << Sass("LDTM")
                                  << Sass("NANOSLEEP").does(traces::Sleep{microseconds(5)});
                           }};
  all.insert(
      all.end(),
      {{"", "sm.tensor.fp4_flops", unrolled({Sass("OMMA.SF.16864.F32")}), present},
       {"", "sm.tensor.fp32_sum_share", unrolled({Sass("HMMA.16816.F32")})},
       {"sm.tensor_memory.(product_latency|pair_latency|min_interval)", "", unrolled({small}, pair), present},
       {"sm.tensor_memory.access_latency", "sm.tensor_memory.bytes_per_cycle", unrolled({chained("LDTM")}), present},
       {"", "sm.tensor_memory.columns", once(holding), present}});
}

void add_fetching(Probes& all) {
  const Code long_loop(512, Sass("FFMA"));  // 8 KiB.
  const Settings cold{"launch.code_preload=0 B", "sm.l0_instruction_size=128 B", "sm.instruction_cache.size=512 B"};
  Code constants;
  for (std::uint32_t offset = 0; offset < 2048; offset += 64)
    constants.push_back(chained("LDC").constant(3 << 16 | offset));
  const Lanes apart = testing::strided(traces::MemorySpace::kConstant, 3 << 16, 4, 4);
  all.insert(
      all.end(),
      {{"sm.instruction_cache.latency", "", looped(32, Code(32, Sass("FFMA"))), {"sm.l0_instruction_size=256 B"}},
       {"", "sm.l0_instruction_size", looped(32, Code(31, Sass("FFMA"))), {"sm.l0_instruction_size=256 B"}},
       {"sm.instruction_fill_interval",
        "sm.instruction_cache.size",
        looped(4, long_loop),
        {"sm.l0_instruction_size=128 B", "sm.instruction_cache.size=6 KiB", "sm.instruction_fill_interval=20 cycles"}},
       {"", "gpc.fetch_cache.size", looped(4, long_loop),
        cold + Settings{"gpc.fetch_cache.size=6 KiB", "sm.instruction_prefetch=1"}},
       {"",
        "sm.instruction_prefetch|launch.code_preload",
        looped(1, long_loop),
        {"launch.code_preload=2 KiB", "sm.instruction_prefetch=4"}},
       {"sm.constant_cache.latency|gpc.fetch_cache.latency", "sm.constant_(cache.size|fill_size)",
        looped(4, constants)},
       {"sm.constant_replay_latency", "", unrolled({chained("LDC").at(apart)})},
       {"sm.constant_interval", "", unrolled({Sass("LDC").at(apart), chained("LDC").at(apart)}, {.warps = 4})}});
}

void add_shared_memory(Probes& all) {
  const Lanes remote = testing::strided(traces::MemorySpace::kClusterShared, 7 << 24, 4, 4);
  const TestKernel pair{.blocks = 2, .cluster = 2};
  const Sass bulk = Sass("UTMALDG").does(traces::BulkCopy{.row_size = kLineSize, .shared_size = kLineSize});
  all.insert(
      all.end(),
      {{"shared.latency|load_store.wavefront_latency", "shared.banks", unrolled({chained("LDS").at(shared(0, 16))})},
       {"shared.atomic_interval", "", unrolled({Sass("ATOMS.ADD").at(shared(0, 0))})},
       {"load_store.issue_interval", "", unrolled({Sass("STS").at(shared(0))})},
       {"", "load_store.queue",
        looped(8,
               [] {
                 Code burst(16, Sass("STS").at(shared(0, 128)));
                 burst.insert(burst.end(), 64, chained("DFMA"));
                 return burst;
               }())},
       {"load_store.(shuffle|collective)_latency", "", unrolled({chained("SHFL.BFLY"), chained("REDUX")})},
       {"load_store.shuffle_interval", "", unrolled({Sass("SHFL.BFLY")}, {.warps = 8})},
       {"load_store.async_copy_latency",
        "",
        unrolled(
            {Sass("LDGSTS.E").at(shared(0)).at(global(0)), Sass("LDGDEPBAR"), Sass("DEPBAR.LE").leaves_pending(0, 0)}),
        {"load_store.async_copy_latency=20 cycles"}},
       {"gpc.cluster_latency", "", unrolled({chained("LD").at(remote)}, pair)},
       {"", "gpc.cluster_bytes_per_cycle", unrolled({Sass("ST").at(remote)}, pair)},
       {"gpc.cluster_barrier_latency", "", unrolled({Sass("UCGABAR_ARV"), Sass("UCGABAR_WAIT")}, pair)},
       {"tma.copy_interval", "", unrolled({bulk}), {"tma.queue=64"}},
       {"tma.latency", "tma.queue", unrolled({bulk}), {"tma.queue=2"}},
       {"", "tma.outstanding_requests", unrolled({bulk}), {"tma.outstanding_requests=2"}}});
}

void add_carveouts(Probes& all) {
  all.push_back({"l1.reserved",
                 "",
                 once(chasing(384, round_of(24))),
                 {"shared.carveouts_kib=0", "l1.size=8 KiB", "l1.reserved=4 KiB"}});
  TestKernel with_shared = chasing(640, round_of(80));
  with_shared.shared = Bytes(512);
  all.push_back(
      {"shared.carveout_headroom",
       "",
       once(with_shared),
       {"l1.size=16 KiB", "shared.carveouts_kib=[0, 2, 4, 8]", "sm.max_warps=4", "shared.carveout_headroom=2"}});
}

void add_caches(Probes& all) {
  const Settings small_l1{"shared.carveouts_kib=0", "l1.size=8 KiB"};
  const TestTrace hits = once(streaming("LDG.E.CG", 32, few_lines));
  const TestTrace writes = once(streaming("STG.E", 16, side_by_side));
  const traces::L2Persistence window{
      .window = TestTrace::kBuffer, .size = kibibytes(8), .hit = traces::Retention::kEvictLast};
  const traces::Command in_window{traces::Launch{.buffers = {TestTrace::kBuffer}, .persistence = window}};
  const TestTrace persisting = once(chasing(256, round_of(256))).add(in_window).add(in_window);
  const Settings wide_l2{"l2.bytes_per_cycle=128 B", "l2.write_bytes_per_cycle=128 B", "l2.slices=8"};
  const Settings halves{"l2.partitions=2"};
  const auto all_alike = [](unsigned trip, unsigned) { return trip; };
  all.insert(
      all.end(),
      {{"l1.hit_latency", "l1.size", once(chasing(384, round_of(48))), small_l1},
       {"", "l1.ways", once(chasing(256, [](unsigned trip, unsigned) { return scattered(trip % 40, 0); })), small_l1},
       {"", "l1.lines_per_cycle", unrolled({Sass("LDG.E").at(global(0, 132))}), {"l1.lines_per_cycle=2"}},
       {"", "l1.outstanding_reads", hits, {"l1.outstanding_reads=8"}},
       {"", "l1.outstanding_writes", writes, {"l1.outstanding_writes=8"}},
       {"",
        "l1.write_buffer",
        unrolled({Sass("STG.E").at(global(0, 16)), Sass("STG.E").at(global(4, 16))}),
        {"l1.write_buffer=3"}},
       {"l1.write_buffer_wait",
        "",
        looped(8, {Sass("STG.E").at(global(0, 16)), Sass("MEMBAR.GPU")}),
        {"l1.write_buffer=8", "l1.write_buffer_wait=200 cycles"}},
       {"tlb.miss_latency",
        "tlb.(entries|page_size)",
        once(chasing(96, round_of(24, 1 << 14), "LDG.E.CG")),
        {"tlb.miss_latency=300 ns"}},
       {"", "crossbar.sm_read_bytes_per_cycle", hits, wide_l2 + Settings{"crossbar.sm_read_bytes_per_cycle=16 B"}},
       {"", "crossbar.gpc_read_bytes_per_cycle", hits, wide_l2 + Settings{"crossbar.gpc_read_bytes_per_cycle=32 B"}},
       {"", "crossbar.sm_write_bytes_per_cycle", writes, wide_l2},
       {"", "crossbar.gpc_write_bytes_per_cycle", writes,
        wide_l2 + Settings{"crossbar.gpc_write_bytes_per_cycle=32 B"}},
       {"",
        "crossbar.read_sharers",
        once(streaming("LDG.E.CG", 64, all_alike)),
        {"crossbar.read_sharers=2", "crossbar.gpc_read_bytes_per_cycle=32 B"}},
       {"", "crossbar.sm_queue",
        looped(8,
               [] {
                 Code burst{Sass("STG.E").at(global(0, 128)).frees(1), Sass("NOP").waits(1)};
                 burst.insert(burst.end(), 4, Sass("NOP").stall(15));
                 return burst;
               }(),
               {.control_bits = true})},
       // A hit's latency holds the crossbar's, so that shows only in how soon a write is acknowledged or a link is
       // reached.
       {"crossbar.latency", "", once(over_pages({0, 0})), two_modules()},
       {"l2.hit_latency", "", once(chasing(64, round_of(1), "LDG.E.CG")), {"dram.latency=600 ns"}},
       {"", "", once(chasing(64, round_of(1), "LDG.E.CG")), {"l2.latency_spread=80 ns"}, "l2.latency_spread"},
       {"", "l2.size", once(chasing(768, round_of(192), "LDG.E.CG")), {"l2.size=32 KiB"}},
       {"",
        "l2.ways",
        once(chasing(
            512, [](unsigned trip, unsigned) { return scattered(trip % 100, 0); }, "LDG.E.CG")),
        {"l2.size=16 KiB", "l2.ways=2"}},
       {"", "l2.(clock|slices|bytes_per_cycle)", hits},
       {"", "l2.write_bytes_per_cycle", writes, {"l2.write_bytes_per_cycle=16 B"}},
       {"",
        "l2.dirty_ways",
        once(streaming("STG.E", 64, [](unsigned trip, unsigned warp) { return trip % 4 * 32 + warp; })),
        {"l2.size=32 KiB", "l2.dirty_ways=8", "dram.bandwidth=16 GB/s"}},
       {"",
        "l2.dirty_lifetime",
        once({.body =
                  [](WarpScript& warp) {
                    warp.loop(512, [&](unsigned trip) {
                      warp << Sass("STG.E").at(global(std::uint64_t{trip} % 80 * 128))
                           << Sass("LDG.E.CG").at(global((std::uint64_t{trip} + 1024) * 128));
                    });
                  }}),
        {"l2.size=16 KiB", "l2.dirty_lifetime=2", "dram.bandwidth=16 GB/s"}},
       {"", "l2.persisting_ways", persisting, {"l2.size=16 KiB", "l2.persisting_ways=8"}},
       {"", "l2.outstanding_misses", once(reading(kibibytes(128))), {"l2.outstanding_misses=8"}},
       {"", "l2.fill_size",
        once({.body =
                  [](WarpScript& warp) {
                    warp.loop(64, [&](std::int64_t trip) { warp << chained("LDG.E").at(global(trip * 32, 0)); });
                  }})},
       {"", "", hits, {}, "l2.interleave"},
       {"",
        "l2.data_queue",
        once({.blocks = 4,
              .warps = 8,
              .body =
                  [](WarpScript& warp) {
                    warp.loop(32, [&](unsigned trip) {
                      warp << Sass("LDG.E.CG")
                                  .at(global(trip % 8 < 4 ? 0 : side_by_side(trip, warp.block * 8 + warp.warp) * 128));
                    });
                  }}),
        {"l2.data_queue=200 cycles"}},
       {"l2.far_latency", "", once(chasing(64, in_order)), halves, "l2.partitions"},
       {"", "", once(chasing(24, in_order)), halves, "l2.partition_interleave"},
       {"", "l2.partition_link_bandwidth", writes, halves + Settings{"l2.partition_link_bandwidth=8 GB/s"}},
       {"l2.atomic_sector_interval", "", unrolled({Sass("RED.E.ADD").at(global(0))}, {.warps = 4})},
       {"l2.(float_)?atomic_conflict_interval", "",
        unrolled({Sass("RED.E.ADD").at(global(0, 0)), Sass("RED.E.ADD.F32").at(global(0, 0))})}});
}

void add_dram(Probes& all) {
  const TestTrace gather = once(streaming("LDG.E.CG", 16, scattered));
  const auto mix = [](WarpScript& warp) {
    warp.loop(16, [&](unsigned trip) {
      const std::int64_t line = scattered(trip, warp.block * 8 + warp.warp);
      warp << Sass("LDG.E").at(global(line * 128)) << Sass("STG.E").at(global((line + (1 << 20)) * 128));
    });
  };
  const TestTrace mixed = once({.blocks = 4, .warps = 8, .body = mix});
  // Its stores wait for its loads, so they never flood a channel.
  const auto copy = [](WarpScript& warp) {
    warp.loop(64, [&](unsigned trip) {
      const std::int64_t line = scattered(trip, warp.block * 8 + warp.warp);
      warp << Sass("LDG.E").to(0).at(global(line * 128)) << Sass("STG.E").from(0).at(global((line + (1 << 20)) * 128));
    });
  };
  const Settings writes_back{"l2.size=16 KiB", "dram.write_queue=8"};
  const Settings fast_bus{"dram.bandwidth=1 TB/s"};
  const Settings few_banks = fast_bus + Settings{"dram.bank_groups=2", "dram.banks_per_group=1"};
  all.insert(
      all.end(),
      {{"dram.latency", "", once(chasing(16, scattered))},
       {"", "crossbar.write_backlog", once(streaming("STG.E", 16, side_by_side)), {"crossbar.write_backlog=1 KiB"}},
       {"dram.refresh_share", "dram.bandwidth", once(reading(kibibytes(256))), {"dram.refresh_share=0.2"}},
       {"dram.timing.(rp|ras)|dram.unused_channels", "dram.(stacks|channels_per_stack|bank_groups|banks_per_group)",
        gather, few_banks + Settings{"dram.unused_channels=1"}},
       {"dram.timing.rcd", "", gather, few_banks + Settings{"dram.timing.rcd=40 ns"}},
       {"dram.timing.faw", "", gather, fast_bus + Settings{"dram.timing.faw=60 ns"}},
       {"dram.timing.rrd", "", gather, fast_bus + Settings{"dram.timing.rrd=12 ns"}},
       {"dram.timing.rfc", "dram.timing.refi", gather,
        few_banks + Settings{"dram.timing.rfc=150 ns", "dram.timing.refi=1 us"}},
       {"dram.timing.wr", "", mixed, few_banks + writes_back},
       {"dram.timing.(wtr|rtw)", "dram.write_(queue|batch_start)", once({.blocks = 4, .warps = 8, .body = copy}),
        writes_back + Settings{"dram.timing.wtr=60 ns", "dram.timing.rtw=60 ns"}, "dram.write_batch_end"},
       {"",
        "",
        once({.warps = 1,
              .body =
                  [](WarpScript& warp) {
                    warp.loop(512, [&](unsigned trip) {
                      warp << Sass("LDG.E").to(0).at(global(std::uint64_t{trip} * 128))
                           << Sass("STG.E").from(0).at(global((std::uint64_t{trip} + (1 << 20)) * 128));
                    });
                  }}),
        {"l2.size=16 KiB", "dram.timing.wtr=200 ns", "dram.write_delay=2 us"},
        "dram.write_delay"},
       {"", "dram.(read_queue|most_overtakes)", gather, {"dram.read_queue=4", "dram.most_overtakes=1"}},
       {"", "dram.row_size", once(reading(kibibytes(64))), few_banks + Settings{"dram.row_size=256 B"}}});
}

void add_launches(Probes& all) {
  const TestKernel many{.blocks = 256};
  const TestKernel naps{.blocks = 32, .warps = 8, .shared = kibibytes(15), .body = napping(2).body};
  TestTrace kernels = once({});
  TestTrace streams;
  for (traces::StreamId stream = 1; stream <= 4; ++stream) {
    kernels.again();
    streams.add({traces::CreateStream{0, true}, stream}).launch(napping(40), stream).again(stream);
  }
  const auto copy = [](Bytes size, bool pinned) {
    return traces::Command{
        traces::Copy{traces::Copy::Direction::kHostToDevice, TestTrace::kBuffer, {}, size, true, !pinned}};
  };
  const std::string limited = "\ntenants: [{trace: a.wlt, sms: 1}]";
  const TestTrace wide = once(napping(5, 4, true));
  all.insert(
      all.end(),
      {{"launch.(submit_latency|gap|start_latency|end_latency)", "", kernels, {"host.launch_cost=0 ns"}},
       {"host.launch_cost", "", kernels},
       {"host.wake_cost",
        "",
        TestTrace().launch(napping(300)),
        {"host.wake_cost=50 us"},
        "",
        "sharing: mps\ntenants: [{name: a, trace: a.wlt, repeat: 2, pause: 1 ms}, {name: b, trace: a.wlt, start: 1200 "
        "us}]"},
       {"launch.graph_gap|host.graph_launch_cost", "", kernels, {}, "", "tenants: [{trace: a.wlt, launch: graph}]"},
       {"launch.block_(interval|latency)", "", once(many), {"launch.block_interval=2 ns"}},
       {"launch.warp_interval", "", once({.warps = 32}), {"launch.warp_interval=5 cycles"}},
       {"shared.reserved_per_block",
        "sm.(max_warps|max_blocks|registers)",
        once(naps),
        {"shared.reserved_per_block=1 KiB", "sm.max_warps=32", "sm.max_blocks=4", "sm.registers=32768"}},
       {"",
        "",
        once(streaming("LDG.E.CG", 64, few_lines, 2)),
        {"crossbar.gpc_read_bytes_per_cycle=32 B"},
        "gpc.blocks_per_turn"},
       {"",
        "",
        once(streaming("LDG.E.CG", 64, few_lines, 2)),
        {"crossbar.gpc_read_bytes_per_cycle=32 B", "gpc.first_served_sms=1"},
        "gpc.first_served_sms"},
       {"copy.latency", "copy.(pinned|pageable)_bandwidth",
        TestTrace().add(copy(kibibytes(64), true)).add(copy(kibibytes(64), false)).launch({})},
       {"", "copy.staged_size", TestTrace().add(copy(kibibytes(48), false)).launch({}), {"copy.staged_size=32 KiB"}},
       {"",
        "copy.kept_in_l2",
        TestTrace().add(copy(kibibytes(64), true)).launch(reading(kibibytes(64))),
        {"copy.kept_in_l2=32 KiB"}},
       {"", "contexts.work_queues", streams, {"contexts.work_queues=2"}},
       {"", "contexts.mps_work_queues", streams, {}, "", "sharing: mps\ntenants: [{trace: a.wlt}]"},
       {"contexts.(switch|preemption)_latency",
        "contexts.time_slice",
        once(napping(200)),
        {},
        "",
        "sharing: time-slice\ntenants: [{trace: a.wlt}, {name: b, trace: a.wlt}]"},
       {"", "", wide, {}, "contexts.mps_sm_step", "sharing: mps" + limited},
       {"", "", wide, {}, "contexts.green_(sm_step|min_sms)", "sharing: green" + limited}});
}

void add_policies(Probes& all) {
  const auto scans = [](unsigned trip, unsigned) { return trip % 640 < 128 ? trip % 64 : trip; };
  const std::string two = "sharing: mps\ntenants: [{trace: a.wlt}, {name: b, trace: a.wlt}]";
  const Settings migrating = two_modules() + Settings{"policies.pages=migrate", "pages.threshold=8",
                                                      "pages.fault_latency=2 us", "pages.most_moves=1"};
  const TestTrace crossed = once(over_pages({0, -1}))
                                .launch(over_pages({-1, 0}, "LDG.E.STRONG.GPU", 2))
                                .launch(over_pages({0, -1}, "LDG.E.STRONG.GPU", 2));
  all.insert(
      all.end(),
      {{"", "next_line.degree", once(chasing(64, in_order)), {"policies.l1_prefetcher=next-line"}},
       {"", "stride.degree", once(chasing(64, in_order)), {"policies.l1_prefetcher=stride"}},
       {"", "srrip.bits", once(chasing(1920, scans, "LDG.E.CG")), {"policies.l2_replacement=srrip", "l2.size=16 KiB"}},
       {"way_partition.shares",
        "",
        once(chasing(576, round_of(192), "LDG.E.CG")),
        {"policies.l2_replacement=way-partition", "l2.size=32 KiB"}},
       {"", "", once(reading(kibibytes(256))), {"policies.dram_scheduler=bliss"}, "bliss..*", two},
       {"pages.(threshold|fault_latency|shootdown_latency)", "pages.most_moves", crossed, migrating},
       {"pages.first_touch_latency", "", once(over_pages({0, 1})),
        two_modules() + Settings{"pages.first_touch_latency=1 us"}, "pages.size"},
       {"", "", once(chasing(3, in_order)), two_modules() + Settings{"policies.pages=interleave"},
        "pages.interleave|modules.count"}});
}

void add_links(Probes& all) {
  const auto remote = [](const TestKernel& kernel) {
    return TestTrace().add({traces::Allocate{TestTrace::kBuffer, mebibytes(1)}, 0, 1}).launch(kernel);
  };
  const TestKernel chase = chasing(16, in_order);
  const TestKernel stream = streaming("LDG.E.CG", 8, side_by_side);
  const Settings modules{"modules.count=2", "pages.interleave=128 B"};
  const Settings cached =
      modules + Settings{"policies.remote_cache=l1.5", "remote_cache.size=32 KiB", "interposer.latency=300 ns"};
  for (const auto& [link, shape] : {std::pair<std::string, Settings>{"interposer", modules},
                                    {"nvlink", several_gpus(2)},
                                    {"pcie", {"node.gpus=2", "node.topology=pcie"}},
                                    {"nic", {"system.nodes=2"}}}) {
    const auto on = [&, is_module = link == "interposer"](const TestKernel& kernel) {
      return is_module ? once(kernel) : remote(kernel);
    };
    const Settings slow = shape + Settings{link + ".lanes=2", link + ".lane_bandwidth=1 GB/s", link + ".header=24 B",
                                           link + ".flit=16 B", link + ".max_payload=64 B"};
    all.insert(all.end(),
               {{link + ".latency", "", on(chase), shape},
                {link + ".(header|flit)", link + ".(lanes|lane_bandwidth|max_payload)", on(stream), slow},
                {"", link + ".credits", on(stream), slow + Settings{link + ".credits=16", link + ".latency=1 us"}}});
  }
  const auto hosted = [](const TestKernel& kernel) {
    return TestTrace()
        .add({traces::Allocate{TestTrace::kBuffer, mebibytes(1), traces::MemoryKind::kPinned}})
        .launch(kernel);
  };
  const TestTrace handed_over = once({})
                                    .add({traces::RecordEvent{}})
                                    .add({traces::WaitEvent{}, 0, 1})
                                    .add({traces::Launch{0, {TestTrace::kBuffer}}, 0, 1});
  all.insert(all.end(),
             {{"", "", remote(stream), several_gpus(2) + Settings{"nvlink.lane_bandwidth=1 GB/s"}, "switch.count"},
              {"switch.latency", "", remote(chase), several_gpus(2)},
              {"launch.peer_latency", "", handed_over, several_gpus(2) + Settings{"launch.peer_latency=20 us"}},
              {"", "system.span", once(napping(10, 8, true)), several_gpus(2)},
              {"", "dram.size", once(reading(mebibytes(1))), two_modules() + Settings{"dram.size=512 KiB"}},
              {"host.memory_latency", "", hosted(chase)},
              {"", "host.memory_bandwidth", hosted(stream), {"host.memory_bandwidth=2 GB/s"}},
              {"", "host.port_bandwidth", hosted(stream), {"host.port_bandwidth=2 GB/s"}},
              {"host.port_interval", "", hosted(stream), {"host.port_interval=50 ns"}},
              {"remote_cache.latency", "remote_cache.size", once(chasing(768, round_of(192), "LDG.E.CG")), cached},
              {"", "remote_cache.ways",
               once(chasing(
                   512, [](unsigned trip, unsigned) { return scattered(trip % 200, 0); }, "LDG.E.CG")),
               cached + Settings{"remote_cache.ways=2"}},
              {"", "remote_cache.bandwidth", once(stream), cached + Settings{"remote_cache.bandwidth=8 GB/s"}}});
}

void add_collectives(Probes& all) {
  using traces::Collective;
  const auto among = [](unsigned ranks, Bytes size, Collective::Algorithm algorithm = Collective::Algorithm::kRing,
                        Collective::Kind kind = Collective::Kind::kAllReduce) {
    TestTrace trace;
    for (unsigned rank = 0; rank < ranks; ++rank) {
      trace.add({Collective{.kind = kind,
                            .size = size,
                            .rank = rank,
                            .ranks = ranks,
                            .algorithm = algorithm,
                            .source = TestTrace::kBuffer,
                            .destination = TestTrace::kBuffer},
                 0, rank});
    }
    return trace;
  };
  const auto protocol = [](const std::string& name, const TestTrace& trace, const Settings& settings) {
    return Probe{"collectives." + name + ".(step_)?latency", "collectives." + name + ".block_bandwidth", trace,
                 settings};
  };
  const Settings fast{"dram.bandwidth=2 TB/s", "sm.count=16"};
  const Settings two = several_gpus(2) + fast;
  const Settings one_lane =
      two + Settings{"nvlink.lanes=1", "nvlink.lane_bandwidth=2 GB/s", "collectives.packets_per_ack=2"};
  const Settings reducing = several_gpus(4) + fast +
                            Settings{"switch.reduction=true", "switch.multicast=true", "collectives.nvls.channels=2"};
  const Settings nodes = fast + Settings{"system.nodes=2", "nic.lane_bandwidth=500 MB/s"};
  const TestTrace sends = among(2, kibibytes(512), Collective::Algorithm::kAutomatic, Collective::Kind::kSendRecv);
  const TestTrace in_switch = among(4, kibibytes(512), Collective::Algorithm::kNvls);
  all.insert(all.end(),
             {protocol("ll", among(2, kibibytes(16)), two),
              protocol("ll128", among(4, kibibytes(256)),
                       several_gpus(4) + fast + Settings{"collectives.ll.expected_bandwidth=1 GB/s"}),
              protocol("simple", among(2, kibibytes(512)),
                       fast + Settings{"node.gpus=2", "node.topology=pcie", "pcie.lane_bandwidth=8 GB/s",
                                       "collectives.ll.expected_bandwidth=1 GB/s"}),
              protocol("p2p", sends, two),
              protocol("nvls", in_switch, reducing),
              {"", "collectives.channels", among(2, mebibytes(1)), two + Settings{"collectives.channels=2"}},
              {"", "", among(2, kibibytes(8)), two + Settings{"collectives.ll.expected_bandwidth=1 GB/s"},
               "collectives.ll.expected_bandwidth"},
              {"", "collectives.nvls.channels", in_switch, reducing},
              {"collectives.nvls.control_packets", "", in_switch, reducing + Settings{"nvlink.lane_bandwidth=1 GB/s"}},
              {"", "collectives.packets_per_ack", sends, one_lane},
              {"collectives.network_latency", "", among(2, kibibytes(4)), nodes},
              {"network.oversubscription", "", among(2, kibibytes(64)),
               nodes + Settings{"network.leaf_nics=1", "network.oversubscription=2"}, "network.leaf_nics"},
              {"", "system.domain_nodes", among(2, kibibytes(64)), nodes + several_gpus(1)},
              {"system.widen", "system.widen_stride", among(2, kibibytes(64)),
               two + Settings{"system.widen=4", "system.widen_stride=1"}},
              {"", "nic.count", among(4, kibibytes(512)), nodes + several_gpus(2)}});
}

void add_power(Probes& all) {
  const auto governed = [](const Settings& more) {
    return Settings{"power.limit=4 W", "power.idle=1 W", "power.interval=2 us", "power.window=4 us"} + more;
  };
  const TestTrace work = looped(400, Code(80, Sass("FFMA")), {.blocks = 4, .warps = 4});
  all.push_back({"power.(idle|least_voltage|picojoules.(issue|registers|fp32))", "power.(limit|voltage_slope)", work,
                 governed({"power.least_voltage=0.5"})});
  all.push_back({"", "power.least_clock", work, governed({"power.least_clock=0.4", "power.limit=2 W"})});
  all.push_back({"", "power.(window|peak_share|interval)", work,
                 governed({"power.limit=5 W", "power.window=16 us", "power.peak_share=1.1"})});
}

}  // namespace

std::vector<Probe> probes() {
  Probes all;
  for (const auto add : {add_pipes, add_tensor_memory, add_fetching, add_shared_memory, add_carveouts, add_caches,
                         add_dram, add_launches, add_policies, add_links, add_collectives, add_power})
    add(all);
  return all;
}

}  // namespace warpline::models
