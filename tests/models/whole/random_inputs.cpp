#include "tests/models/whole/random_inputs.hpp"

#include <span>

#include "tests/models/whole/dice.hpp"

namespace warpline::models {
namespace {

using traces::BulkCopy;
using traces::MemorySpace;

// Each line is a key, then the values that it may take, which "|" separates.
constexpr const char* kChoices[] = {
    "sm.count=1|3|7|13",
    "sm.clock=877 MHz|1980 MHz|5000 MHz",
    "sm.sub_cores=2|3|8",
    "sm.max_warps=7|12|33",
    "sm.max_blocks=1|2|5",
    "sm.registers=16384|50000",
    "sm.register_banks=1|3|4",
    "sm.dependencies=scoreboard|control-bits",
    "sm.two_level_active_warps=1|3",
    "sm.pipes.fp32.latency=1 cycle|70 cycles",
    "sm.pipes.fp64.interval=1 cycle|64 cycles",
    "sm.pipes.branch.latency=1 cycle|300 cycles",
    "sm.pipes.multiply.shares=fp32|integer",
    "sm.tensor.tf32_flops=0",
    "sm.tensor.warpgroup=false",
    "sm.tensor.clock_drop=90 MHz|400 MHz",
    "sm.tensor.clock_load_drop=333 MHz",
    "sm.tensor.clock_recovery=0 cycles",
    "sm.uniform_datapath=false",
    "sm.async_copy=false",
    "sm.barrier_latency=1 cycle",
    "sm.barrier_interval=0 cycles|9 cycles",
    "sm.l0_instruction_size=128 B|384 B",
    "sm.instruction_cache.size=512 B|1536 B",
    "sm.instruction_prefetch=0|1|64",
    "sm.instruction_fill_interval=50 cycles",
    "sm.constant_cache.size=512 B",
    "load_store.queue=1|3",
    "load_store.issue_interval=1 cycle|7 cycles",
    "load_store.shuffle_interval=1 cycle|40 cycles",
    "load_store.wavefront_latency=3 cycles",
    "load_store.async_copy_latency=99 cycles",
    "shared.reserved_per_block=1 KiB",
    "shared.banks=1|16|64",
    "shared.latency=1 cycle",
    "l1.size=64 KiB|67 KiB",
    "l1.ways=1|3|64",
    "l1.hit_latency=4 cycles",
    "l1.lines_per_cycle=3|32",
    "l1.outstanding_reads=1|5",
    "l1.outstanding_writes=1|5",
    "crossbar.write_backlog=32 B|1 KiB",
    "l1.write_buffer=2|16",
    "l2.dirty_lifetime=2|4",
    "dram.write_delay=100 ns|20 us",
    "tma.present=false",
    "tma.latency=0 cycles",
    "tma.queue=1|2",
    "tma.outstanding_requests=1|7",
    "gpc.sizes=[1]|[3, 1]|[2, 5, 1]",
    "gpc.blocks_per_turn=2|3",
    "gpc.first_served_sms=1|9",
    "gpc.fetch_cache.size=512 B",
    "gpc.fetch_cache.latency=1 cycle",
    "gpc.cluster_latency=30 ns|900 ns",
    "gpc.cluster_barrier_latency=1 cycle",
    "tlb.page_size=4 KiB",
    "tlb.entries=1|11",
    "tlb.miss_latency=333 ns",
    "crossbar.latency=1 ns|7.7 ns|80 ns",
    "crossbar.sm_read_bytes_per_cycle=5 B|4 KiB",
    "crossbar.sm_write_bytes_per_cycle=3 B|4 KiB",
    "crossbar.gpc_read_bytes_per_cycle=7 B",
    "crossbar.gpc_write_bytes_per_cycle=7 B",
    "crossbar.read_sharers=2|4",
    "l2.size=16 KiB|37 KiB",
    "l2.clock=333 MHz|1700 MHz",
    "l2.slices=6|12|18|30",
    "l2.partitions=2|2|3",
    "l2.ways=1|2|3",
    "l2.dirty_ways=1|2",
    "l2.latency_spread=7 ns|60 ns",
    "l2.interleave=128 B|4 KiB",
    "l2.partition_interleave=128 B",
    "l2.fill_size=32 B|128 B",
    "l2.outstanding_misses=1|3",
    "l2.far_latency=2 ns|777 ns",
    "l2.partition_link_bandwidth=3 GB/s",
    "dram.bandwidth=23 GB/s|3 TB/s",
    "dram.stacks=3|5",
    "dram.channels_per_stack=1|3",
    "dram.unused_channels=1|2",
    "dram.bank_groups=1|3",
    "dram.banks_per_group=1|5",
    "dram.row_size=128 B|8 KiB",
    "dram.read_queue=1|3",
    "dram.write_queue=1|5",
    "dram.timing.rfc=260 ns|900 ns",
    "dram.timing.faw=0 ns|5 us",
    "dram.timing.wtr=0 ns|5 us",
    "launch.gap=0 ns",
    "launch.start_latency=0 ns",
    "launch.end_latency=0 ns",
    "launch.block_interval=0 ns|90 ns",
    "launch.block_latency=2 ns",
    "launch.warp_interval=0 cycles|30 cycles",
    "launch.code_preload=256 B|64 KiB",
    "policies.warps=loose-round-robin|greedy-then-youngest|greedy-then-oldest-block|two-level|memory-first",
    "policies.l1_replacement=srrip|random|bypass-streams|way-partition",
    "policies.l2_replacement=srrip|random|bypass-streams|way-partition",
    "policies.l1_prefetcher=next-line|stride",
    "policies.l2_prefetcher=next-line|stride",
    "policies.slice_hash=modulo",
    "policies.dram_scheduler=fcfs|bliss",
    "policies.dram_rows=closed",
    "policies.l2_arbiter=round-robin",
    "policies.dram_arbiter=round-robin",
    "ideal.l1=true",
    "ideal.l2=true",
    "ideal.dram=true",
    "ideal.tlb=true",
    "ideal.crossbar=true",
    "policies.blocks=round-robin"};

constexpr const char* kNumaChoices[] = {"pages.interleave=128 B|16 KiB",
                                        "pages.copies_touch=true",
                                        "pages.first_touch_latency=3 us",
                                        "pages.most_moves=1|100",
                                        "pages.shootdown_latency=0 ns",
                                        "dram.size=1 MiB",
                                        "l2.partitions=2",
                                        "crossbar.read_sharers=4",
                                        "remote_cache.size=16 KiB",
                                        "remote_cache.ways=1|3",
                                        "interposer.lane_bandwidth=9 GB/s",
                                        "interposer.credits=16",
                                        "nvlink.credits=32",
                                        "policies.block_stealing=true"};

constexpr std::int64_t kFlagOffset = 1 << 24;
constexpr traces::TraceAddress kRandomFlag(kFlagOffset);

/// Writes one warp of a random kernel. `code_` decides what all warps have in common, and `data_` the rest.
class RandomWarp {
 public:
  RandomWarp(const TestKernel& shape, std::uint64_t seed, WarpScript& script)
      : shape_(shape), script_(script), code_(seed), data_(seed + std::uint64_t{script.block} * 64 + script.warp + 1) {}

  void write() {
    const bool ragged = code_.one_in(3);
    for (unsigned loops = 1 + code_.below(4); loops > 0; --loops) {
      const unsigned trips = 1 + code_.below(3);
      const Dice top = code_;
      script_.loop(trips, [&](unsigned) {
        code_ = top;
        for (unsigned count = 1 + code_.below(10); count > 0; --count) step(ragged);
      });
      // The first warp stays, since it gives the signals that others wait for.
      if (ragged && script_.warp != 0 && data_.one_in(3)) return;
    }
  }

 private:
  void step(bool ragged) {
    switch (code_.below(16)) {
      case 0: return copy_asynchronously();
      case 1: return copy_in_bulk();
      case 2: return synchronise(ragged);
      case 3: return multiply_matrices();
      case 4:
      case 5:
      case 6:
      case 7:
      case 8: return access_memory();
      default: return compute();
    }
  }

  Sass any(const char* opcode) {
    Sass sass(opcode);
    sass.to(code_.small(8)).stall(code_.small(8)).waits(code_.small(6));
    for (unsigned count = code_.below(4); count > 0; --count) {
      const bool reuse = code_.one_in(2);
      sass.from(code_.small(8), reuse);
    }
    if (code_.one_in(2)) sass.signals(code_.small(6));
    if (code_.one_in(4)) sass.frees(code_.small(6));
    if (code_.one_in(8)) sass.constant(code_.below(4 << 16));
    return sass;
  }
  Sass masked(const char* opcode) {
    return any(opcode).only(data_.among({traces::kAllLanes, traces::kAllLanes, 0U, 1U, data_.below(~0U)}));
  }
  Sass by_leader(const char* opcode, bool leads = true) { return any(opcode).only(leads && script_.warp == 0 ? 1 : 0); }

  testing::Lanes lanes(MemorySpace space) {
    const std::int64_t width = data_.among({1, 2, 4, 4, 8, 16, 32});
    const unsigned reach = space == MemorySpace::kGlobal ? data_.among({16, 4096, 65'536}) : 256;
    const std::int64_t base = space == MemorySpace::kClusterShared ? data_.below(shape_.cluster) << 24 : 0;
    const std::int64_t first = base + width * data_.below(reach) + (space == MemorySpace::kConstant ? 3 << 16 : 0);
    testing::Lanes result =
        testing::strided(space, first, width * data_.among({0, 1, 1, 2, 32}), static_cast<std::uint8_t>(width));
    if (data_.one_in(5)) {
      for (auto& address : result.addresses)
        address = traces::TraceAddress() + Bytes(base + width * data_.below(reach));
    }
    return result;
  }

  void compute() {
    const char* opcode =
        code_.among({"FFMA", "FFMA", "HADD2", "DFMA", "IADD3", "IMAD", "IMAD.WIDE", "MUFU.EX2", "F2I", "ULDC", "BRA",
                     "NOP", "S2R", "SHFL.UP", "LDC", "MEMBAR.SC.GPU", "MEMBAR.SC.CTA", "CCTL.IVALL", "NOVEL"});
    script_ << masked(opcode);
    if (code_.one_in(20)) script_ << masked("NANOSLEEP").does(traces::Sleep{nanoseconds(data_.below(300))});
  }

  void access_memory() {
    const auto access = [&](MemorySpace space, std::initializer_list<const char*> opcodes) {
      script_ << masked(code_.among(opcodes)).at(lanes(space));
    };
    switch (code_.below(8)) {
      case 0: return access(MemorySpace::kShared, {"LDS", "STS", "ATOMS.ADD", "LDSM.16.M88.4", "STSM"});
      case 1: return access(MemorySpace::kLocal, {"LDL", "STL"});
      case 2: return access(MemorySpace::kConstant, {"LDC"});
      case 3:
        return access(data_.among({MemorySpace::kShared, MemorySpace::kClusterShared, MemorySpace::kGlobal}),
                      {"LD.E", "ST.E", "ATOM.E.ADD"});
      default:
        return access(MemorySpace::kGlobal, {"LDG.E", "LDG.E", "LDG.E.STRONG.GPU", "STG.E", "STG.E.STRONG.GPU",
                                             "ATOMG.E.ADD", "RED.E.ADD", "TEXS"});
    }
  }

  void copy_asynchronously() {
    script_ << masked(code_.among({"LDGSTS.E", "LDGSTS.E.BYPASS.128"})).at(shared(0)).at(lanes(MemorySpace::kGlobal));
    if (code_.one_in(3)) {
      script_ << by_leader("ARRIVES.LDGSTSBAR.64").does(traces::MbarrierSignal{0, rank()});
      await_mbarrier(0);
    } else {
      script_ << Sass("LDGDEPBAR").signals(0) << masked("DEPBAR.LE").leaves_pending(0, code_.small(3));
    }
  }

  void copy_in_bulk() {
    BulkCopy copy{.kind = static_cast<BulkCopy::Kind>(code_.below(5)),
                  .first = traces::TraceAddress() + Bytes(16) * data_.below(4096),
                  .row_size = Bytes(data_.among({0, 16, 128, 400})),
                  .outer = {{{1 + data_.below(6), kibibytes(2)}, {1 + data_.below(2), kibibytes(40)}}},
                  .shared_size = kibibytes(1)};
    if (copy.kind != BulkCopy::Kind::kLoad && copy.kind != BulkCopy::Kind::kSharedToShared) {
      script_ << masked("UTMASTG").does(copy) << Sass("UTMACMDFLUSH").signals(1)
              << masked("DEPBAR.LE").leaves_pending(1, code_.small(2));
      return;
    }
    const bool multicast = code_.one_in(2);
    copy.barrier = 8;
    copy.targets = static_cast<std::uint16_t>(multicast ? (1 << shape_.cluster) - 1 : 1 << rank());
    script_ << by_leader("UTMALDG", !multicast || rank() == 0).does(copy);
    await_mbarrier(1);
  }

  void synchronise(bool ragged) {
    switch (code_.below(ragged ? 4 : 5)) {
      case 0: script_ << any("BAR.SYNC"); break;
      case 1: script_ << any("UCGABAR_ARV") << masked("FFMA") << any("UCGABAR_WAIT"); break;
      case 2:
        script_ << by_leader("SYNCS.ARRIVE")
                       .does(traces::MbarrierSignal{16, static_cast<std::uint8_t>((rank() + 1) % shape_.cluster)});
        await_mbarrier(2);
        break;
      case 3:
        script_ << by_leader("RED.E.ADD").at(global(kFlagOffset));
        script_ << any("LDG.E.STRONG.GPU")
                       .at(global(kFlagOffset, 0))
                       .does(traces::FlagWait{kRandomFlag, ++flag_rounds_ * shape_.blocks});
        break;
      default:
        const traces::BarrierOperands named{3, static_cast<std::uint16_t>(shape_.warps * traces::kWarpSize)};
        script_ << any(script_.warp % 2 == 0 ? "BAR.SYNC" : "BAR.ARV").does(named) << any("BAR.SYNC");
    }
  }

  void multiply_matrices() {
    if (code_.one_in(2)) {
      script_ << masked(code_.among({"HMMA.16816.F32", "HMMA.1688.F32.TF32", "IMMA.16832.S8.S8", "DMMA.884"}));
      return;
    }
    // PTX requires that the warps of a warpgroup all wait, or none.
    const traces::LaneMask waiting = code_.one_in(4) ? 0 : traces::kAllLanes;
    script_ << masked("HGMMA.64x64x16.F32") << masked("HGMMA.64x8x16.F32").commits()
            << any("WARPGROUP.DEPBAR.LE").only(waiting).leaves_pending(0, code_.small(2));
  }

  void await_mbarrier(unsigned which) {
    script_ << any("SYNCS.PHASECHK").does(traces::MbarrierWait{which * 8, ++signals_[which]});
  }
  std::uint8_t rank() const { return static_cast<std::uint8_t>(script_.block % shape_.cluster); }

  const TestKernel& shape_;
  WarpScript& script_;
  Dice code_;
  Dice data_;
  std::array<std::uint32_t, 3> signals_{};
  std::uint32_t flag_rounds_ = 0;
};

TestKernel random_kernel(Dice& dice) {
  TestKernel kernel{.name = dice.among({"one", "two", "three"}),
                    .warps = dice.among({1U, 2U, 3U, 4U, 7U}),
                    .cluster = dice.among({1U, 1U, 2U, 3U}),
                    .registers = dice.among({16U, 40U, 128U}),
                    .shared = Bytes(dice.among({0, 1000, 9000, 40'000})),
                    .control_bits = dice.one_in(2),
                    .flags = {kRandomFlag}};
  kernel.blocks = kernel.cluster * (1 + dice.below(5));
  kernel.body = [shape = kernel, seed = dice.seed()](WarpScript& warp) { RandomWarp(shape, seed, warp).write(); };
  return kernel;
}

}  // namespace

static Settings draw_settings(Dice& dice, std::span<const char* const> choices) {
  const unsigned rarity = dice.among({2U, 3U, 8U});
  Settings settings;
  for (const std::string line : choices) {
    if (!dice.one_in(rarity)) continue;
    const std::size_t values = line.find('=') + 1;
    std::size_t begin = values;
    for (unsigned skip = dice.below(std::ranges::count(line, '|') + 1); skip > 0; --skip) {
      begin = line.find('|', begin) + 1;
    }
    settings.push_back(line.substr(0, values) + line.substr(begin, line.find('|', begin) - begin));
  }
  return settings;
}

Settings random_settings(std::uint64_t seed) {
  Dice dice(seed);
  return draw_settings(dice, kChoices);
}

// Any 70 seeds in a row meet each page policy on each topology, with and without a cache of remote lines.
Settings random_numa_settings(std::uint64_t seed) {
  const std::vector<Settings> topologies = {{"modules.count=4", "modules.topology=ring"},
                                            {"modules.count=6", "modules.topology=mesh"},
                                            {"modules.count=3", "modules.topology=full"},
                                            {"node.gpus=3", "node.topology=direct", "system.span=3"},
                                            {"node.gpus=2", "node.topology=switch", "system.span=2", "modules.count=2"},
                                            {"node.gpus=2", "node.topology=pcie", "system.span=2"},
                                            {"node.gpus=2", "node.topology=switch", "system.nodes=2", "system.span=4"}};
  const std::vector<std::string> pages = {"interleave", "round-robin", "first-touch", "migrate", "replicate"};
  Dice dice(seed);
  Settings settings = draw_settings(dice, kNumaChoices);
  settings.insert(
      settings.end(),
      {"sm.count=12", "gpc.sizes=[1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]", "l2.slices=24", "dram.stacks=3",
       "policies.pages=" + pages[seed % 5], seed % 2 == 0 ? "policies.remote_cache=none" : "policies.remote_cache=l1.5",
       std::string("policies.blocks=") + dice.among({"round-robin", "most-room", "distributed", "locality"}),
       dice.among({"pages.size=4 KiB", "pages.size=64 KiB"}), dice.among({"pages.threshold=1", "pages.threshold=9"}),
       dice.among({"pages.fault_latency=0 ns", "pages.fault_latency=2 us"})});
  settings.insert(settings.end(), topologies[seed % 7].begin(), topologies[seed % 7].end());
  return settings;
}

TestTrace random_trace(std::uint64_t seed) {
  Dice dice(~seed);
  TestTrace trace;
  trace.add({traces::CreateStream{-1, true}, 1}).add({traces::CreateStream{}, 2}).launch(random_kernel(dice), 1);
  for (unsigned count = dice.below(8); count > 0; --count) {
    const traces::StreamId stream = dice.below(3);
    const Bytes size(dice.below(100'000));
    switch (dice.below(9)) {
      case 0: trace.add({traces::Memset{TestTrace::kBuffer + Bytes(3), size}, stream}); break;
      case 1:
        trace.add({traces::Copy{static_cast<traces::Copy::Direction>(dice.below(4)), TestTrace::kBuffer,
                                TestTrace::kBuffer + mebibytes(1), size, dice.one_in(2)},
                   stream});
        break;
      case 2: trace.add({traces::RecordEvent{}, stream}); break;
      case 3: trace.add({traces::WaitEvent{}, stream}); break;
      case 4: trace.add({traces::Synchronize{static_cast<traces::Synchronize::Scope>(dice.below(3))}, stream}); break;
      case 5:
        trace.add({traces::LaunchGraph{{{}, {}, {0, 1}}}, stream}).again(stream).again(stream).again(stream);
        break;
      default: trace.launch(random_kernel(dice), stream);
    }
  }
  return trace;
}

}  // namespace warpline::models
