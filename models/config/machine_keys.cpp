#include <fmt/core.h>

#include <algorithm>

#include "models/collectives/collective_keys.hpp"
#include "models/config/load_machine.hpp"
#include "models/config/power_keys.hpp"
#include "models/interconnect/interconnect_keys.hpp"
#include "models/policies/policies.hpp"

namespace warpline::models {
namespace {

using config::Schema;

// Upper limits lie far above any real GPU. They keep every number within the fields that the models hold it in.
constexpr Cycles kMostCycles{10'000};
constexpr unsigned kMostCredits = 8192;

void add_cycles(Schema& schema, std::string key, Cycles& field, std::string meaning, std::int64_t least = 1) {
  schema.add(std::move(key), field, std::move(meaning)).range(Cycles(least), kMostCycles);
}

// A figure with a default, which few machines set.
void add_detail(Schema& schema, std::string key, Cycles& field, std::string meaning, std::int64_t least = 1) {
  schema.add(std::move(key), field, std::move(meaning)).range(Cycles(least), kMostCycles).optional();
}

void add_time(Schema& schema, std::string key, Time& field, std::string meaning, Time least = Time()) {
  schema.add(std::move(key), field, std::move(meaning)).range(least, microseconds(1000));
}

void add_clock(Schema& schema, std::string key, Frequency& field, std::string meaning) {
  schema.add(std::move(key), field, std::move(meaning)).range(megahertz(10), megahertz(16'000));
}

void add_width(Schema& schema, std::string key, Bytes& field, std::string meaning) {
  schema.add(std::move(key), field, std::move(meaning)).range(Bytes(1), kibibytes(16));
}

void add_bandwidth(Schema& schema, std::string key, Bandwidth& field, std::string meaning) {
  schema.add(std::move(key), field, std::move(meaning)).range(Bandwidth(100'000'000), Bandwidth(1'000'000'000'000'000));
}

void add_fetch_cache(Schema& schema, const std::string& key, FetchCacheSpec& cache, const std::string& what,
                     std::string latency) {
  schema.add(key + ".size", cache.size, "Capacity of " + what).range(Bytes(512), mebibytes(4));
  add_cycles(schema, key + ".latency", cache.latency, std::move(latency));
}

void declare_pipes(Schema& schema, SmSpec& sm) {
  std::vector<std::string> sharable(kPipeNames.begin(), kPipeNames.end());
  sharable.emplace_back("none");
  for (std::size_t i = 0; i < kPipeNames.size(); ++i) {
    const std::string key = fmt::format("sm.pipes.{}.", kPipeNames[i]);
    const bool branch = static_cast<Pipe>(i) == Pipe::kBranch;
    add_cycles(schema, key + "interval", sm.pipes[i].interval,
               "Cycles that one warp instruction holds the pipe of a sub-core");
    add_cycles(schema, key + "latency", sm.pipes[i].latency,
               branch ? "From a taken branch to the issue of its target"
                      : "From issue to the issue of a dependent instruction");
    schema.add(key + "shares", sm.pipes[i].shares, "Another pipe whose hardware these instructions use")
        .one_of(sharable)
        .optional();
  }

  TensorSpec& tensor = sm.tensor;
  const auto add_rate = [&](const std::string& type, unsigned& field, const std::string& types) {
    schema
        .add("sm.tensor." + type + "_flops", field,
             "Dense " + types + " operations per cycle and SM; 0 if there are none")
        .range(0, 1 << 20);
  };
  add_rate("fp16", tensor.fp16_flops, "FP16 and BF16");
  add_rate("tf32", tensor.tf32_flops, "TF32");
  add_rate("int8", tensor.int8_flops, "INT8 and FP8");
  add_rate("fp64", tensor.fp64_flops, "FP64");
  schema.add("sm.tensor.fp4_flops", tensor.fp4_flops, "The same for FP4 with two elements to a byte")
      .range(0, 1 << 20)
      .optional();
  schema
      .add("sm.tensor.fp32_sum_share", tensor.fp32_sum_share,
           "The share of its rate that an mma.sync with FP32 sums and no block scaling keeps; half on a GeForce")
      .range(0.01, 1)
      .optional();
  schema
      .add("sm.tensor.synchronous_share", tensor.synchronous_share,
           "The share of those rates, FP64 aside, that mma.sync reaches")
      .range(0.01, 1);
  add_cycles(schema, "sm.tensor.latency", tensor.latency, "What an mma.sync's latency exceeds its interval by", 0);
  add_cycles(schema, "sm.tensor.fp64_min_interval", tensor.fp64_min_interval,
             "The interval of the smallest FP64 mma.sync");
  schema.add("sm.tensor.warpgroup", tensor.warpgroup, "Whether there are warpgroup instructions (wgmma)");
  add_cycles(schema, "sm.tensor.warpgroup_latency", tensor.warpgroup_latency,
             "What a wgmma's latency exceeds its interval by", 0);
  add_cycles(schema, "sm.tensor.warpgroup_min_interval", tensor.warpgroup_min_interval,
             "The interval of the smallest wgmma");
  schema.add("sm.tensor.warpgroup_queue", tensor.warpgroup_queue, "The wgmmas that can wait at a tensor core")
      .range(1, 64)
      .optional();
  schema
      .add("sm.tensor.warpgroup_slowdown", tensor.warpgroup_slowdown,
           "By how much a running wgmma lengthens the intervals of its sub-core's FP32 and SFU pipes")
      .range(0.0, 16.0)
      .optional();
  schema
      .add("sm.tensor.clock_drop", tensor.clock_drop,
           "How far a GPC's clock falls when it uses its tensor cores at all")
      .range(Frequency(0), megahertz(16'000));
  schema
      .add("sm.tensor.clock_load_drop", tensor.clock_load_drop,
           "How much further it falls in the main loop of a large product")
      .range(Frequency(0), megahertz(16'000));
  schema
      .add("sm.tensor.clock_recovery", tensor.clock_recovery,
           "From the last matrix instruction until the clock is back")
      .range(Cycles(0), Cycles(1'000'000));
  add_detail(schema, "sm.tensor.clock_period", tensor.clock_period, "Between two adjustments of the clock to the load");
  schema
      .add("sm.tensor.operand_bytes_per_cycle", tensor.operand_bytes_per_cycle,
           "What an SM's wgmma and tcgen05 instructions read from shared memory per cycle")
      .range(Bytes(1), kibibytes(16))
      .optional();
}

void declare_tensor_memory(Schema& schema, TensorMemorySpec& memory) {
  schema
      .add("sm.tensor_memory.columns", memory.columns,
           "Columns of 128 words that an SM's blocks share. With none, tcgen05 instructions still run and are marked")
      .range(0, 1 << 16)
      .optional();
  add_detail(schema, "sm.tensor_memory.product_latency", memory.product_latency,
             "From the end of a tcgen05 product's arithmetic until a commit can signal it", 0);
  add_detail(schema, "sm.tensor_memory.pair_latency", memory.pair_latency, "What a pair of blocks adds to that", 0);
  add_detail(schema, "sm.tensor_memory.min_interval", memory.min_interval, "The interval of the smallest such product");
  add_detail(schema, "sm.tensor_memory.access_latency", memory.access_latency,
             "What a load or store of tensor memory takes beyond moving its data");
  schema
      .add("sm.tensor_memory.bytes_per_cycle", memory.bytes_per_cycle,
           "What a sub-core moves between its registers and tensor memory per cycle")
      .range(Bytes(1), kibibytes(16))
      .optional();
}

void declare_sm(Schema& schema, SmSpec& sm) {
  schema
      .add("sm.architecture", sm.architecture,
           "The sm_ number that `capture --no-gpu` shows a program; it changes no time")
      .range(70, 129)
      .optional();
  schema.add("sm.count", sm.count, "Streaming multiprocessors").range(1, 2048);
  add_clock(schema, "sm.clock", sm.clock, "The clock of the SMs, in which all cycles but L2's are counted");
  schema.add("sm.sub_cores", sm.sub_cores, "Warp schedulers per SM, each issuing one instruction a cycle").range(1, 8);
  schema.add("sm.max_warps", sm.max_warps, "Resident warps per SM").range(1, 256);
  schema.add("sm.max_blocks", sm.max_blocks, "Resident blocks per SM").range(1, 256);
  schema.add("sm.registers", sm.registers, "32-bit registers per SM").range(1024, 1 << 22);
  schema.add("sm.register_banks", sm.register_banks, "Register banks per sub-core").range(1, 4);
  schema.add("sm.register_bank_reads", sm.register_bank_reads, "Operands that a bank delivers per cycle").range(1, 8);
  schema
      .add("sm.dependencies", sm.dependencies,
           "What orders a warp's instructions: the compiler's control bits fitted to this machine's pipes (auto) or "
           "as they are, or a scoreboard, which a trace without control bits always uses")
      .one_of({"auto", "control-bits", "scoreboard"});
  add_cycles(schema, "sm.assumed_latency", sm.assumed_latency,
             "The FP32 and integer latency that the compiler's stall counts assume");
  add_detail(schema, "sm.source_read_latency", sm.source_read_latency,
             "From the start of a variable-latency instruction until its source registers may be written again");
  add_detail(schema, "sm.operand_slack", sm.operand_slack, "How far a register bank may run behind before issue waits",
             0);
  schema.add("sm.branch_stall", sm.branch_stall, "What a branch that falls through takes under the scoreboard")
      .range(Cycles(1), Cycles(255))
      .optional();
  declare_pipes(schema, sm);
  declare_tensor_memory(schema, sm.tensor_memory);
  schema.add("sm.uniform_datapath", sm.uniform_datapath, "Whether there is a uniform datapath");
  schema.add("sm.async_copy", sm.async_copy, "Whether there are asynchronous copies to shared memory (cp.async)");
  add_cycles(schema, "sm.special_register_latency", sm.special_register_latency,
             "Reading a special register such as the thread index");
  schema.add("sm.special_register_interval", sm.special_register_interval, "Between two such reads of a sub-core")
      .range(Cycles(0), Cycles(1000))
      .optional();
  add_cycles(schema, "sm.divergence_latency", sm.divergence_latency, "Switching to other lanes' path without a branch");
  add_cycles(schema, "sm.jump_interval", sm.jump_interval, "From a taken branch to the sub-core's next branch");
  schema
      .add("sm.indirect_jump_delay", sm.indirect_jump_delay,
           "What a return, or another jump to an address in a register, takes longer")
      .range(Cycles(0), Cycles(10'000))
      .optional();
  schema
      .add("sm.reconvergence_delay", sm.reconvergence_delay,
           "What a convergence barrier (BSYNC) holds a warp beyond its stall count")
      .range(Cycles(0), Cycles(200))
      .optional();
  schema
      .add("sm.convergence_restore_delay", sm.convergence_restore_delay,
           "The same for restoring such a barrier (BMOV), as a recursion does")
      .range(Cycles(0), Cycles(200))
      .optional();
  add_cycles(schema, "sm.barrier_latency", sm.barrier_latency,
             "From a barrier's last arrival to its warps' next issue");
  add_cycles(schema, "sm.barrier_interval", sm.barrier_interval, "Between two arrivals at a barrier", 0);
  add_cycles(schema, "sm.mbarrier_latency", sm.mbarrier_latency, "An mbarrier instruction that does not have to wait");
  add_cycles(schema, "sm.fence_latency", sm.fence_latency, "A GPU-wide fence with no write to wait for");
  schema
      .add("sm.fence_round", sm.fence_round,
           "The part of that in which an SM begins no other; those that wait go together")
      .range(Cycles(0), Cycles(10'000))
      .optional();
  add_detail(schema, "sm.block_fence_latency", sm.block_fence_latency, "A fence within a block");
  schema.add("sm.l0_instruction_size", sm.l0_instruction_size, "Capacity of a sub-core's instruction cache")
      .range(kLineSize, mebibytes(1));
  add_fetch_cache(schema, "sm.instruction_cache", sm.instruction_cache, "the SM's instruction cache",
                  "A jump that misses the sub-core's cache and hits this one");
  schema.add("sm.instruction_prefetch", sm.instruction_prefetch, "128-byte lines of code requested ahead of a warp")
      .range(0, 64);
  add_cycles(schema, "sm.instruction_fill_interval", sm.instruction_fill_interval,
             "Between the lines that the SM's instruction cache takes in");
  add_fetch_cache(schema, "sm.constant_cache", sm.constant_cache, "the SM's constant cache",
                  "A constant load that hits");
  add_cycles(schema, "sm.constant_interval", sm.constant_interval,
             "Cycles of the constant cache for each distinct address of a load");
  add_cycles(schema, "sm.constant_replay_latency", sm.constant_replay_latency,
             "What each further address adds to the load's latency");
  schema.add("sm.constant_fill_size", sm.constant_fill_size, "What one trip to L2 brings of a constant bank")
      .range(Bytes(64), kibibytes(64))
      .optional();
}

void declare_sm_memory(Schema& schema, MachineSpec& spec) {
  LoadStoreSpec& unit = spec.load_store;
  schema.add("load_store.queue", unit.queue, "Instructions that a sub-core can queue, to shared memory and to L1 each")
      .range(1, 256);
  add_cycles(schema, "load_store.issue_interval", unit.issue_interval,
             "Between the memory instructions of one sub-core");
  add_cycles(schema, "load_store.shuffle_latency", unit.shuffle_latency, "A warp shuffle");
  add_cycles(schema, "load_store.shuffle_interval", unit.shuffle_interval, "Between the shuffles of one SM");
  add_cycles(schema, "load_store.collective_latency", unit.collective_latency,
             "A warp-wide reduction or match, which takes two shuffles' time of the SM");
  add_cycles(schema, "load_store.wavefront_latency", unit.wavefront_latency,
             "What each further pass through the banks adds to an access's latency");
  add_cycles(schema, "load_store.async_copy_latency", unit.async_copy_latency, "What a cp.async takes beyond a load",
             0);

  SharedSpec& shared = spec.shared;
  schema
      .add("shared.carveouts_kib", shared.carveouts_kib,
           "The sizes, in KiB and ascending, that shared memory can take out of l1.size")
      .range(0, 16'384);
  schema
      .add("shared.carveout_headroom", shared.carveout_headroom,
           "The driver carves out room for so many times the blocks that fit, up to half of l1.size")
      .range(1, 32)
      .optional();
  schema.add("shared.reserved_per_block", shared.reserved_per_block, "Shared memory that the driver adds to each block")
      .range(Bytes(0), mebibytes(1));
  schema.add("shared.banks", shared.banks, "Banks of 4 bytes; a power of two").range(1, 64);
  add_cycles(schema, "shared.latency", shared.latency, "A load without conflicts, from issue to use");
  add_cycles(schema, "shared.atomic_interval", shared.atomic_interval, "Cycles for each wavefront of an atomic");

  L1Spec& l1 = spec.l1;
  schema.add("l1.size", l1.size, "L1 data cache and shared memory together, per SM").range(kibibytes(1), mebibytes(16));
  schema.add("l1.reserved", l1.reserved, "Of what shared memory leaves of that, the part that caches nothing")
      .range(Bytes(0), mebibytes(16))
      .optional();
  schema.add("l1.ways", l1.ways, "Associativity").range(1, 64);
  add_cycles(schema, "l1.hit_latency", l1.hit_latency, "A global load that hits, from issue to use", 4);
  schema.add("l1.lines_per_cycle", l1.lines_per_cycle, "128-byte lines of one access that are looked up per cycle")
      .range(1, 32);
  schema
      .add("l1.outstanding_reads", l1.outstanding_reads,
           "Read requests, each of up to a line, that an SM can have in flight")
      .range(1, kMostCredits);
  schema.add("l1.outstanding_writes", l1.outstanding_writes, "The same for writes and atomics").range(1, kMostCredits);
  schema.add("l1.write_buffer", l1.write_buffer, "Partly written lines that wait for more stores to merge with them")
      .range(0, 64)
      .optional();
  add_detail(schema, "l1.write_buffer_wait", l1.write_buffer_wait,
             "How long they wait after the last of them has come");

  TmaSpec& tma = spec.tma;
  schema.add("tma.present", tma.present,
             "Whether there is a tensor memory accelerator. Without one, bulk copies still run with these figures and "
             "are marked");
  add_cycles(schema, "tma.latency", tma.latency, "From a bulk copy's issue to its first request", 0);
  add_cycles(schema, "tma.copy_interval", tma.copy_interval, "Between the bulk copies of one SM");
  schema.add("tma.queue", tma.queue, "Bulk copies that can wait to be sent").range(1, 1024);
  schema
      .add("tma.outstanding_requests", tma.outstanding_requests,
           "Line requests that bulk copies can have in flight, per SM")
      .range(1, kMostCredits);
}

void declare_fabric(Schema& schema, MachineSpec& spec) {
  GpcSpec& gpc = spec.gpc;
  schema
      .add("gpc.sizes", gpc.sizes,
           "SMs in each GPC. Set alone, it sets sm.count too. Otherwise the largest GPCs lose pairs of SMs, or the "
           "smallest gain them, until they add up to sm.count")
      .range(1, 2048);
  add_fetch_cache(schema, "gpc.fetch_cache", gpc.fetch_cache, "the GPC's cache of instructions and constants",
                  "What a hit here adds to a miss in the SM");
  schema.add("gpc.max_cluster", gpc.max_cluster, "Blocks in the largest cluster; 1 if there are no clusters")
      .range(1, 16);
  schema
      .add("gpc.blocks_per_turn", gpc.blocks_per_turn,
           "Consecutive blocks that go to one GPC before the next has its turn")
      .range(1, 2048);
  schema.add("gpc.first_served_sms", gpc.first_served_sms, "SMs of the last GPC that get blocks before all others")
      .range(0, 2048);
  add_time(schema, "gpc.cluster_latency", gpc.cluster_latency,
           "A load from another SM's shared memory, from issue to use");
  add_width(schema, "gpc.cluster_bytes_per_cycle", gpc.cluster_bytes_per_cycle,
            "What an SM moves to or from other SMs' shared memory per cycle");
  add_cycles(schema, "gpc.cluster_barrier_latency", gpc.cluster_barrier_latency,
             "From a block's arrival at the cluster barrier until the others know");

  schema.add("tlb.page_size", spec.tlb.page_size, "What one entry maps; a power of two")
      .range(kibibytes(4), mebibytes(16'384));
  schema.add("tlb.entries", spec.tlb.entries, "Entries per GPC").range(1, 1 << 16);
  add_time(schema, "tlb.miss_latency", spec.tlb.miss_latency, "What a miss adds to a request");

  CrossbarSpec& crossbar = spec.crossbar;
  add_time(schema, "crossbar.latency", crossbar.latency, "One way between a GPC and a slice; part of l2.hit_latency",
           nanoseconds(1));
  add_width(schema, "crossbar.sm_read_bytes_per_cycle", crossbar.sm_read_bytes_per_cycle, "Into an SM, per SM cycle");
  add_width(schema, "crossbar.sm_write_bytes_per_cycle", crossbar.sm_write_bytes_per_cycle,
            "Out of an SM, per SM cycle");
  add_width(schema, "crossbar.gpc_read_bytes_per_cycle", crossbar.gpc_read_bytes_per_cycle, "Into a GPC, per L2 cycle");
  add_width(schema, "crossbar.gpc_write_bytes_per_cycle", crossbar.gpc_write_bytes_per_cycle,
            "Out of a GPC, per L2 cycle");
  schema
      .add("crossbar.read_sharers", crossbar.read_sharers,
           "Reads of one line from a GPC's SMs that can share a request")
      .range(1, CrossbarSpec::kMostReadSharers);
  add_detail(schema, "crossbar.sm_queue", crossbar.sm_queue, "How far an SM's requests may run ahead of its port");
  schema
      .add("crossbar.write_backlog", crossbar.write_backlog,
           "The data that an SM may have on its way to its own module's L2, and not yet acknowledged")
      .range(kSectorSize, mebibytes(1))
      .optional();
}

void declare_l2(Schema& schema, L2Spec& l2) {
  schema.add("l2.size", l2.size, "Capacity of all slices together").range(kibibytes(16), mebibytes(4096));
  add_clock(schema, "l2.clock", l2.clock, "The clock of L2 and the crossbar");
  schema.add("l2.slices", l2.slices, "Slices in all; a multiple of l2.partitions").range(1, 2048);
  schema
      .add("l2.partitions", l2.partitions,
           "Partitions of each module, each with its own GPCs and copies of the others' lines")
      .range(1, 8);
  schema.add("l2.ways", l2.ways, "Associativity").range(1, 64);
  schema.add("l2.dirty_ways", l2.dirty_ways, "Written lines at which a set writes its oldest back, on its next access")
      .range(1, 64);
  schema
      .add("l2.dirty_lifetime", l2.dirty_lifetime,
           "Where LRU would evict a written line, one miss in so many does. The others take the oldest clean line.")
      .range(1, 64)
      .optional();
  schema
      .add("l2.persisting_ways", l2.persisting_ways,
           "Lines of a set that may persist, unless the program sets aside another share of L2")
      .range(0, 63)
      .optional();
  add_detail(schema, "l2.data_queue", l2.data_queue, "How far a slice's look-ups may run ahead of its data array");
  schema.add("l2.interleave", l2.interleave, "Consecutive bytes that share a slice; a power of two")
      .range(kLineSize, mebibytes(2));
  schema
      .add("l2.partition_interleave", l2.partition_interleave,
           "Consecutive bytes that share a home partition; a power of two")
      .range(kLineSize, mebibytes(2));
  add_width(schema, "l2.bytes_per_cycle", l2.bytes_per_cycle, "What a slice reads per cycle");
  add_width(schema, "l2.write_bytes_per_cycle", l2.write_bytes_per_cycle, "What a slice writes per cycle");
  schema
      .add("l2.fill_size", l2.fill_size, "The least that a miss reads, from DRAM or another partition: 32, 64 or 128 B")
      .range(kSectorSize, kLineSize);
  schema
      .add("l2.outstanding_misses", l2.outstanding_misses,
           "Reads that a slice can have in flight, to DRAM and to other partitions each")
      .range(1, kMostCredits);
  add_time(schema, "l2.hit_latency", l2.hit_latency, "A load that hits in the SM's own partition, from issue to use");
  add_time(schema, "l2.far_latency", l2.far_latency, "What going on to another partition adds, there and back");
  add_time(schema, "l2.latency_spread", l2.latency_spread,
           "From the nearest slice of a partition to the furthest, around l2.hit_latency");
  add_bandwidth(schema, "l2.partition_link_bandwidth", l2.partition_link_bandwidth,
                "Out of each partition to the others");
  add_time(schema, "l2.atomic_sector_interval", l2.atomic_sector_interval,
           "A slice's time for each sector of an atomic", Time(1));
  add_time(schema, "l2.atomic_conflict_interval", l2.atomic_conflict_interval, "Between atomics on one address",
           Time(1));
  add_time(schema, "l2.float_atomic_conflict_interval", l2.float_atomic_conflict_interval,
           "The same for floating-point atomics", Time(1));
}

void declare_dram(Schema& schema, DramSpec& dram) {
  add_bandwidth(schema, "dram.bandwidth", dram.bandwidth, "Peak of all channels together");
  schema.add("dram.size", dram.size, "Capacity. A trace that needs more is refused");
  schema
      .add("dram.stacks", dram.stacks, "HBM stacks or GDDR chips. They share dram.bandwidth, so change that with them")
      .range(1, 64);
  schema.add("dram.channels_per_stack", dram.channels_per_stack, "Pseudo-channels per stack").range(1, 128);
  schema.add("dram.refresh_share", dram.refresh_share, "The share of time in which refreshes keep a channel's bus idle")
      .range(0, 0.5)
      .optional();
  schema.add("dram.unused_channels", dram.unused_channels, "Pseudo-channels that are switched off, over all stacks")
      .range(0, 8191)
      .optional();
  schema.add("dram.bank_groups", dram.bank_groups, "Bank groups per channel").range(1, 32);
  schema.add("dram.banks_per_group", dram.banks_per_group, "Banks per group").range(1, 32);
  schema.add("dram.row_size", dram.row_size, "Row buffer of a bank; a power of two").range(kLineSize, kibibytes(64));
  schema.add("dram.read_queue", dram.read_queue, "Reads that a channel's controller chooses among").range(1, 1024);
  schema.add("dram.write_queue", dram.write_queue, "Writes that it holds").range(1, 1024);
  schema
      .add("dram.write_batch_start", dram.write_batch_start,
           "The share of the write queue above which reads give way to writes")
      .range(0, 0.99)
      .optional();
  schema
      .add("dram.write_delay", dram.write_delay,
           "How long fewer writes than that wait for more while there is nothing to read")
      .range(Time(), microseconds(1000))
      .optional();
  schema.add("dram.write_batch_end", dram.write_batch_end, "The share at which the writes give way again")
      .range(0, 0.99)
      .optional();
  schema.add("dram.most_overtakes", dram.most_overtakes, "Requests in a row that may pass the oldest one")
      .range(0, 1 << 20)
      .optional();
  add_time(schema, "dram.latency", dram.latency, "A load from idle DRAM in the SM's own partition, from issue to use");

  DramTimings& timing = dram.timing;
  add_time(schema, "dram.timing.rcd", timing.rcd, "From opening a row to reading it");
  add_time(schema, "dram.timing.rp", timing.rp, "Closing a row");
  add_time(schema, "dram.timing.ras", timing.ras, "The least that a row stays open");
  add_time(schema, "dram.timing.cl", timing.cl, "From a read command to its data");
  add_time(schema, "dram.timing.wr", timing.wr, "From a write's data to closing its row");
  add_time(schema, "dram.timing.rrd", timing.rrd, "Between opening two rows");
  add_time(schema, "dram.timing.faw", timing.faw, "The window in which at most four rows open");
  add_time(schema, "dram.timing.wtr", timing.wtr, "Idle bus from a write to a read");
  add_time(schema, "dram.timing.rtw", timing.rtw, "Idle bus from a read to a write");
  add_time(schema, "dram.timing.refi", timing.refi, "Between refreshes of a bank", nanoseconds(100));
  add_time(schema, "dram.timing.rfc", timing.rfc, "A refresh, which holds one bank");
}

void declare_runtime(Schema& schema, MachineSpec& spec) {
  LaunchSpec& launch = spec.launch;
  add_time(schema, "launch.submit_latency", launch.submit_latency,
           "From the return of the host's call to the start of work on an idle GPU");
  add_time(schema, "launch.gap", launch.gap, "From the end of one kernel to the start of the next in its stream");
  add_time(schema, "launch.graph_gap", launch.graph_gap, "The same along an edge of a graph");
  add_time(schema, "launch.start_latency", launch.start_latency,
           "From a kernel's start until its first block is placed");
  add_time(schema, "launch.end_latency", launch.end_latency,
           "From the report of its last block's exit to its end, unless its writes take longer");
  add_time(schema, "launch.block_interval", launch.block_interval, "Between placing two blocks, over the whole GPU");
  add_time(schema, "launch.block_latency", launch.block_latency,
           "From a block's exit to the start of the one that takes its place", nanoseconds(2));
  add_cycles(schema, "launch.warp_interval", launch.warp_interval, "Between starting two warps on one SM", 0);
  schema
      .add("launch.code_preload", launch.code_preload,
           "The first part of a kernel's code, which its launch brings into the GPCs' caches")
      .range(Bytes(0), mebibytes(16));

  add_bandwidth(
      schema, "copy.pinned_bandwidth", spec.copy.pinned_bandwidth,
      "Copies to or from pinned host memory. It follows later changes of pcie.*, and never exceeds that link");
  add_bandwidth(schema, "copy.pageable_bandwidth", spec.copy.pageable_bandwidth, "Copies to or from other host memory");
  schema
      .add("copy.staged_size", spec.copy.staged_size,
           "The largest copy from pageable memory to the GPU that the driver stages, so that the host need not wait "
           "for it")
      .range(Bytes(0), mebibytes(4096))
      .optional();
  schema.add("copy.kept_in_l2", spec.copy.kept_in_l2, "The end of a copy from the host that stays in L2")
      .range(Bytes(0), mebibytes(4096));
  add_time(schema, "copy.latency", spec.copy.latency, "The smallest copy or memset");
}

void declare_sharing(Schema& schema, HostSpec& host, ContextSpec& contexts) {
  add_time(schema, "host.launch_cost", host.launch_cost, "The least host time for one launch, copy or memset");
  add_time(schema, "host.graph_launch_cost", host.graph_launch_cost, "The same for launching a whole graph");
  schema
      .add("host.jitter_percent", host.jitter_percent,
           "A call's time against its median, at the quantiles 1%, 10%, 25%, 50%, 75%, 90%, 99% and 99.9%")
      .range(1, 100'000)
      .optional();
  schema
      .add("host.wake_cost", host.wake_cost,
           "What a tenant's first call after a rest of 1.5 ms or more takes longer while another tenant of its GPU is "
           "at work")
      .range(Time(), microseconds(1'000'000))
      .optional();

  schema.add("contexts.work_queues", contexts.work_queues, "Hardware queues that a context's streams take turns to use")
      .range(1, 128);
  schema.add("contexts.time_slice", contexts.time_slice, "How long a context keeps the GPU while another waits")
      .range(microseconds(1), microseconds(1'000'000));
  add_time(schema, "contexts.switch_latency", contexts.switch_latency, "From one context to the next", nanoseconds(1));
  add_time(schema, "contexts.preemption_latency", contexts.preemption_latency,
           "What stopping a context's running kernels adds to that");
  schema.add("contexts.mps_work_queues", contexts.mps_work_queues, "Work queues of one MPS client").range(1, 128);
  schema.add("contexts.mps_clients", contexts.mps_clients, "The most MPS clients").range(1, 128);
  schema.add("contexts.mps_sm_step", contexts.mps_sm_step, "An MPS client's limit is a multiple of so many SMs")
      .range(1, 64);
  schema.add("contexts.green_sm_step", contexts.green_sm_step, "A green context has a multiple of so many SMs")
      .range(1, 64);
  schema.add("contexts.green_min_sms", contexts.green_min_sms, "The SMs of the smallest green context").range(1, 64);
  schema.add("contexts.mig_profiles", contexts.mig_profiles,
             "The table of MIG profiles: a name in configs/mig, the path of such a file, or none");
}

void declare_numa(Schema& schema, MachineSpec& spec) {
  const auto add_wait = [&](const std::string& key, Time& field, const std::string& meaning) {
    schema.add(key, field, meaning).range(Time(), microseconds(10'000)).optional();
  };
  schema.add("system.span", spec.span, "GPUs that work as one NUMA device; --span sets it").range(1, 64).optional();
  add_wait("launch.peer_latency", spec.launch.peer_latency,
           "From work on one GPU to work on another that waits for it, in a graph too");

  PageSpec& pages = spec.pages;
  schema.add("pages.size", pages.size, "The unit that page policies place")
      .range(kibibytes(4), mebibytes(1024))
      .optional();
  schema.add("pages.interleave", pages.interleave, "The pieces in which the interleave policy deals memory to modules")
      .range(kLineSize, mebibytes(1024))
      .optional();
  schema.add("pages.copies_touch", pages.copies_touch, "Whether a copy or memset is a first touch, by the first module")
      .optional();
  add_wait("pages.first_touch_latency", pages.first_touch_latency,
           "How long a page's first accesses wait for it to be placed");
  add_wait("pages.fault_latency", pages.fault_latency,
           "Until the driver starts a page's copy, or drops its copies for a write");
  add_wait("pages.shootdown_latency", pages.shootdown_latency,
           "How long a page cannot be reached while TLBs forget its old home");

  RemoteCacheSpec& cache = spec.remote_cache;
  schema
      .add("remote_cache.size", cache.size,
           "Of a GPU's caches of remote lines together. It is not taken out of l2.size")
      .range(kibibytes(16), mebibytes(1024))
      .optional();
  schema.add("remote_cache.ways", cache.ways, "Lines in a set").range(1, 64).optional();
  add_wait("remote_cache.latency", cache.latency, "What a look-up adds to the crossbar both ways");
  schema.add("remote_cache.bandwidth", cache.bandwidth, "Of a GPU's caches together")
      .range(Bandwidth(1'000'000'000), Bandwidth(1'000'000'000'000'000))
      .optional();
}

void declare_policies(Schema& schema, PolicySpec& chosen, const Policies& known) {
  schema.add("policies.warps", chosen.warps, "Which ready warp a sub-core issues from").one_of(known.warps.names());
  schema.add("policies.blocks", chosen.blocks, "Which SM a block goes to").one_of(known.blocks.names());
  schema
      .add("policies.block_stealing", chosen.block_stealing,
           "Whether a module that has run out of its own blocks takes another's")
      .optional();
  const auto choose = [&](const std::string& kind, std::string& name, const auto& among, const std::string& meaning) {
    schema.add("policies." + kind, name, meaning).one_of(among.names()).optional();
  };
  choose("pages", chosen.pages, known.pages, "Which module a page lives in");
  choose("remote_cache", chosen.remote_cache, known.remote_cache, "Which remote lines a module keeps");
  choose("l1_replacement", chosen.l1_replacement, known.replacement, "Which lines L1 takes in, and which they replace");
  choose("l2_replacement", chosen.l2_replacement, known.replacement, "The same for L2");
  choose("l1_prefetcher", chosen.l1_prefetcher, known.prefetchers, "Which lines L1 fetches before they are read");
  choose("l2_prefetcher", chosen.l2_prefetcher, known.prefetchers, "The same for each L2 slice");
  choose("slice_hash", chosen.slice_hash, known.slice_hashes, "Which L2 slice an address belongs to");
  choose("dram_scheduler", chosen.dram_scheduler, known.dram_schedulers, "Which request a DRAM channel serves next");
  choose("dram_rows", chosen.dram_rows, known.rows, "When a DRAM bank closes its row");
  choose("l2_arbiter", chosen.l2_arbiter, known.arbiters, "Which tenant an L2 slice serves next");
  choose("dram_arbiter", chosen.dram_arbiter, known.arbiters, "Which tenant a DRAM channel serves next");
}

void declare_keys_of_policies(Schema& schema, PolicySpec& chosen, const Policies& known) {
  const std::vector<config::Entry> taken = schema.entries();
  for (const Policies::Key& key : known.keys) {
    const auto clashes = [&](const config::Entry& entry) {
      return (entry.name + '.').starts_with(key.name + '.') || key.name.starts_with(entry.name + '.');
    };
    if (std::ranges::any_of(taken, clashes))
      throw InputError(fmt::format("a policy declares the key '{}', which the machine has; rename it", key.name));
    std::visit([&](auto& value) { schema.add(key.name, value, key.meaning).range(key.least, key.most).optional(); },
               chosen.values.try_emplace(key.name, key.initial).first->second);
  }
}

void declare_ideal(Schema& schema, IdealSpec& ideal) {
  const auto add = [&](const std::string& part, bool& field, const std::string& meaning) {
    schema.add("ideal." + part, field, meaning).optional();
  };
  add("l1", ideal.l1, "Whether every load that may use L1 hits there");
  add("l2", ideal.l2, "Whether every request hits in the SM's own partition of L2, and nothing is written back");
  add("dram", ideal.dram, "Whether DRAM has unlimited bandwidth and always answers as an idle one does");
  add("tlb", ideal.tlb, "Whether every translation hits");
  add("crossbar", ideal.crossbar, "Whether the crossbar's ports have unlimited width. Its latency stays");
  add("links", ideal.links, "Whether the links between modules, GPUs and nodes have unlimited bandwidth");
  add("host", ideal.host, "Whether the host's calls take no time");
}

}  // namespace

Schema machine_schema(Machine& machine) {
  MachineSpec& spec = machine.spec;
  Schema schema;
  schema.add("name", spec.name, "What results call the machine").optional();
  declare_sm(schema, spec.sm);
  declare_sm_memory(schema, spec);
  declare_fabric(schema, spec);
  declare_l2(schema, spec.l2);
  declare_dram(schema, spec.dram);
  declare_runtime(schema, spec);
  declare_sharing(schema, spec.host, spec.contexts);
  declare_interconnect(schema, spec.interconnect);
  declare_collectives(schema, spec.interconnect.collectives);
  declare_numa(schema, spec);
  declare_policies(schema, spec.policies, *machine.policies);
  declare_power(schema, spec.power);
  declare_ideal(schema, spec.ideal);
  declare_keys_of_policies(schema, spec.policies, *machine.policies);
  return schema;
}

}  // namespace warpline::models
