#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "models/policies/common.hpp"

namespace warpline::models {

// Every counter, defined once: X(enumerator, path in the counter tree, unit, Nsight Compute counterpart, meaning).
// clang-format off
#define WARPLINE_COUNTERS(X) \
  X(kBlocks, "sm.blocks", "blocks", "sm__ctas_launched.sum", "Thread blocks run") \
  X(kWarpInstructions, "sm.warp_instructions", "instructions", "smsp__inst_executed.sum", "Warp instructions issued, predicated-off ones included") \
  X(kThreadInstructions, "sm.thread_instructions", "instructions", "smsp__thread_inst_executed_pred_on.sum", "Lanes that were active with a true guard, summed over warp instructions") \
  X(kUnknownInstructions, "sm.unknown_instructions", "instructions", "", "Warp instructions whose opcode the table lacks, run as integer instructions") \
  X(kSubstitutedInstructions, "sm.substituted_instructions", "instructions", "", "Warp instructions whose unit the machine lacks, run on a substitute") \
  X(kWarpCycles, "sm.warp_cycles", "warp cycles", "sm__warps_active.sum", "Cycles from start to exit, summed over warps") \
  X(kActiveCycles, "sm.active_cycles", "cycles", "sm__cycles_active.sum", "Cycles with a block of the kernel resident, summed over SMs") \
  X(kRegisterBankCycles, "sm.register_bank_stall_cycles", "cycles", "", "Issue cycles lost to register bank conflicts") \
  X(kRelaxedWaits, "sm.relaxed_waits", "waits", "", "Waits given up because the awaited block could not become resident") \
  X(kFp32Cycles, "sm.pipe_cycles.fp32", "cycles", "smsp__pipe_fma_cycles_active.sum", "Busy cycles of the FP32 pipes") \
  X(kFp16Cycles, "sm.pipe_cycles.fp16", "cycles", "", "Busy cycles of the half-precision pipes") \
  X(kFp64Cycles, "sm.pipe_cycles.fp64", "cycles", "smsp__pipe_fp64_cycles_active.sum", "Busy cycles of the FP64 pipes") \
  X(kIntegerCycles, "sm.pipe_cycles.integer", "cycles", "smsp__pipe_alu_cycles_active.sum", "Busy cycles of the integer and logic pipes") \
  X(kMultiplyCycles, "sm.pipe_cycles.multiply", "cycles", "smsp__pipe_fmaheavy_cycles_active.sum", "Busy cycles of the integer multipliers") \
  X(kSfuCycles, "sm.pipe_cycles.sfu", "cycles", "", "Busy cycles of the special function pipes") \
  X(kConvertCycles, "sm.pipe_cycles.convert", "cycles", "", "Busy cycles of the conversion pipes") \
  X(kUniformCycles, "sm.pipe_cycles.uniform", "cycles", "", "Busy cycles of the uniform datapaths") \
  X(kBranchCycles, "sm.pipe_cycles.branch", "cycles", "", "Busy cycles of the branch units") \
  X(kTensorCycles, "sm.pipe_cycles.tensor", "cycles", "smsp__pipe_tensor_cycles_active.sum", "Busy cycles of the tensor cores") \
  X(kTensorOperandCycles, "sm.tensor_operand_cycles", "cycles", "", "Cycles in which wgmma and tcgen05 instructions read operands from shared memory, summed over sub-cores") \
  X(kFp64TensorCycles, "sm.fp64_tensor_cycles", "cycles", "", "The tensor cores' busy cycles on FP64") \
  X(kStallWait, "sm.stalls.wait", "warp cycles", "smsp__warps_issue_stalled_wait.sum", "Waiting for a fixed-latency result") \
  X(kStallShort, "sm.stalls.short_scoreboard", "warp cycles", "smsp__warps_issue_stalled_short_scoreboard.sum", "Waiting for shared memory, a special function or another variable-latency unit in the SM") \
  X(kStallLong, "sm.stalls.long_scoreboard", "warp cycles", "smsp__warps_issue_stalled_long_scoreboard.sum", "Waiting for global or local memory, or for an mbarrier") \
  X(kStallBarrier, "sm.stalls.barrier", "warp cycles", "smsp__warps_issue_stalled_barrier.sum", "Waiting for other warps or blocks") \
  X(kStallFence, "sm.stalls.fence", "warp cycles", "smsp__warps_issue_stalled_membar.sum", "Waiting at a memory fence") \
  X(kStallBranch, "sm.stalls.branch", "warp cycles", "smsp__warps_issue_stalled_branch_resolving.sum", "Waiting for a branch to resolve") \
  X(kStallFetch, "sm.stalls.instruction_fetch", "warp cycles", "smsp__warps_issue_stalled_no_instruction.sum", "Waiting for the instruction cache") \
  X(kStallConstant, "sm.stalls.constant_miss", "warp cycles", "smsp__warps_issue_stalled_imc_miss.sum", "Waiting for the constant cache") \
  X(kStallTensor, "sm.stalls.warpgroup_mma", "warp cycles", "smsp__warps_issue_stalled_gmma.sum", "Waiting for warpgroup matrix instructions or tensor memory") \
  X(kStallSleep, "sm.stalls.sleep", "warp cycles", "smsp__warps_issue_stalled_sleeping.sum", "Sleeping") \
  X(kStallPipe, "sm.stalls.pipe_busy", "warp cycles", "smsp__warps_issue_stalled_math_pipe_throttle.sum", "Ready, but its arithmetic pipe was busy") \
  X(kStallSharedQueue, "sm.stalls.shared_queue", "warp cycles", "smsp__warps_issue_stalled_mio_throttle.sum", "Ready, but the shared-memory queue was full") \
  X(kStallGlobalQueue, "sm.stalls.global_queue", "warp cycles", "smsp__warps_issue_stalled_lg_throttle.sum", "Ready, but the queue to L1 or to the bulk copy engine was full") \
  X(kStallNotSelected, "sm.stalls.not_selected", "warp cycles", "smsp__warps_issue_stalled_not_selected.sum", "Ready, but another warp issued") \
  X(kInstructionMisses, "fetch.instruction_misses", "lines", "sm__icc_requests_lookup_miss.sum", "Lines that an SM's instruction cache fetched, prefetches included") \
  X(kConstantMisses, "fetch.constant_misses", "lines", "idc__requests_lookup_miss.sum", "Lines that an SM's constant cache fetched") \
  X(kGpcFetchMisses, "fetch.gpc_misses", "lines", "gcc__cache_requests_lookup_miss.sum", "Instruction and constant lines that a GPC fetched from L2") \
  X(kSharedInstructions, "shared.instructions", "instructions", "smsp__inst_executed_op_shared_ld.sum + smsp__inst_executed_op_shared_st.sum + smsp__inst_executed_op_shared_atom.sum + smsp__inst_executed_op_ldsm.sum + smsp__inst_executed_op_shared_stsm.sum", "Shared-memory loads, stores and atomics") \
  X(kSharedWavefronts, "shared.wavefronts", "wavefronts", "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum", "Passes through the banks") \
  X(kSharedConflicts, "shared.bank_conflicts", "wavefronts", "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum", "Passes beyond the fewest that the access's width needs") \
  X(kLoadSectors, "l1.load_sectors", "sectors", "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum", "32-byte sectors of global loads and asynchronous copies") \
  X(kStoreSectors, "l1.store_sectors", "sectors", "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum", "Sectors of global stores") \
  X(kAtomicSectors, "l1.atomic_sectors", "sectors", "l1tex__t_sectors_pipe_lsu_mem_global_op_atom.sum + l1tex__t_sectors_pipe_lsu_mem_global_op_red.sum", "Sectors of global atomics and reductions") \
  X(kLocalLoadSectors, "l1.local_load_sectors", "sectors", "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum", "Sectors of local loads") \
  X(kLocalStoreSectors, "l1.local_store_sectors", "sectors", "l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum", "Sectors of local stores") \
  X(kL1LoadHits, "l1.load_hit_sectors", "sectors", "l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_hit.sum + l1tex__t_sectors_pipe_lsu_mem_local_op_ld_lookup_hit.sum", "Sectors of global and local loads that were present or already on their way") \
  X(kL1DataCycles, "l1.data_cycles", "cycles", "l1tex__data_pipe_lsu_wavefronts.sum", "Busy cycles of the data array that L1 and shared memory share") \
  X(kL1Prefetches, "l1.prefetches", "lines", "", "Lines that L1's prefetcher fetched") \
  X(kL1UsedPrefetches, "l1.used_prefetches", "lines", "", "Those of them that were then read") \
  X(kBulkReadBytes, "tma.read_bytes", "bytes", "l1tex__m_xbar2l1tex_read_bytes_mem_global_op_tma_ld.sum", "Bytes that bulk copies requested") \
  X(kBulkWriteBytes, "tma.write_bytes", "bytes", "l1tex__m_l1tex2xbar_write_bytes_mem_global_op_tma_st.sum", "Bytes that bulk copies wrote or reduced") \
  X(kTlbMisses, "tlb.misses", "pages", "", "Translations that a GPC's TLB did not hold") \
  X(kCrossbarRequests, "crossbar.requests", "packets", "", "Requests that SMs sent towards L2") \
  X(kCrossbarResponses, "crossbar.responses", "packets", "", "Answers that SMs received") \
  X(kCrossbarReadBytes, "crossbar.read_bytes", "bytes", "l1tex__m_xbar2l1tex_read_bytes.sum", "Data delivered to SMs") \
  X(kCrossbarWriteBytes, "crossbar.write_bytes", "bytes", "l1tex__m_l1tex2xbar_write_bytes.sum", "Data sent by SMs") \
  X(kMergedSectors, "crossbar.merged_sectors", "sectors", "", "Sectors that rode on another SM's request") \
  X(kL2ReadSectors, "l2.read_sectors", "sectors", "lts__t_sectors_srcnode_gpc_op_read.sum", "Sectors read by GPCs") \
  X(kL2ReadHits, "l2.read_hit_sectors", "sectors", "lts__t_sectors_srcnode_gpc_op_read_lookup_hit.sum", "Those of them that started no DRAM read in either partition") \
  X(kL2WriteSectors, "l2.write_sectors", "sectors", "lts__t_sectors_srcnode_gpc_op_write.sum", "Sectors written by GPCs") \
  X(kL2AtomicSectors, "l2.atomic_sectors", "sectors", "lts__t_sectors_op_atom.sum + lts__t_sectors_op_red.sum", "Sectors of atomics and reductions") \
  X(kL2FarSectors, "l2.far_sectors", "sectors", "lts__t_sectors_srcunit_ltcfabric.sum", "Sectors that crossed between partitions") \
  X(kL2BusyTime, "l2.busy_time", "ps", "", "Busy time of the data arrays, summed over slices") \
  X(kL2LinkTime, "l2.link_time", "ps", "", "Busy time of the links between partitions, summed over slices") \
  X(kL2QueueTime, "l2.queue_time", "ps", "", "Time that requests waited for their slice, summed") \
  X(kL2Prefetches, "l2.prefetches", "lines", "", "Lines that L2's prefetchers fetched") \
  X(kL2UsedPrefetches, "l2.used_prefetches", "lines", "", "Prefetched lines that were then read") \
  X(kDramReadBytes, "dram.read_bytes", "bytes", "dram__bytes_read.sum", "Bytes read") \
  X(kDramWriteBytes, "dram.write_bytes", "bytes", "dram__bytes_write.sum", "Bytes written back, counted for the kernel that evicted them") \
  X(kDramRequests, "dram.requests", "requests", "", "Reads and writes of up to a line") \
  X(kDramFills, "dram.fills", "requests", "", "Those of them that are reads for which a request waits") \
  X(kDramQueueTime, "dram.queue_time", "ps", "", "Time from a fill's request to its data, summed") \
  X(kDramActivates, "dram.read_activates", "rows", "", "Fills that had to open their row") \
  X(kPageWaitTime, "pages.wait_time", "ps", "", "Time that requests waited for their page to be placed or to move, summed") \
  X(kRemoteReadBytes, "fabric.read_bytes", "bytes", "", "Data that came to SMs from another module or GPU") \
  X(kRemoteWriteBytes, "fabric.write_bytes", "bytes", "", "Data that SMs sent to another module or GPU") \
  X(kHostReadBytes, "fabric.host_read_bytes", "bytes", "", "Data that came to SMs from the host's memory") \
  X(kHostWriteBytes, "fabric.host_write_bytes", "bytes", "", "Data that SMs sent to the host's memory") \
  X(kRemoteCacheSectors, "remote_cache.read_sectors", "sectors", "", "Sectors looked up in a module's cache of remote lines") \
  X(kRemoteCacheHits, "remote_cache.read_hit_sectors", "sectors", "", "Those of them that were present or already on their way")
// clang-format on

enum class Counter : std::uint8_t {
#define WARPLINE_ENUMERATOR(name, ...) name,
  WARPLINE_COUNTERS(WARPLINE_ENUMERATOR)
#undef WARPLINE_ENUMERATOR
};

struct CounterDefinition {
  Counter counter;
  std::string_view path;
  std::string_view unit;
  std::string_view nsight;  ///< Empty where Nsight Compute has none.
  std::string_view meaning;
};

inline constexpr std::array kCounterDefinitions = {
#define WARPLINE_DEFINITION(name, ...) CounterDefinition{Counter::name, __VA_ARGS__},
    WARPLINE_COUNTERS(WARPLINE_DEFINITION)
#undef WARPLINE_DEFINITION
};

struct MachineSpec;

/// Those above, and then the ones that the machine's policies declare, whose texts lie in `spec`.
std::vector<CounterDefinition> counter_definitions(const MachineSpec& spec);

class Counters;

/// Those of the prefetchers and of the policies that are not zero.
std::vector<CounterDefinition> counted_by_policies(const Counters& counters, const MachineSpec& spec);

/// The counter `steps` after `first`, for the runs of counters that follow an enumeration.
constexpr Counter counter_after(Counter first, unsigned steps) {
  return static_cast<Counter>(static_cast<unsigned>(first) + steps);
}

constexpr Counter counter_of(Stall stall) { return counter_after(Counter::kStallWait, static_cast<unsigned>(stall)); }
static_assert(counter_of(Stall::kNotSelected) == Counter::kStallNotSelected);

/// A value for every counter.
class Counters {
 public:
  std::int64_t& operator[](Counter counter) { return values_[static_cast<std::size_t>(counter)]; }
  std::int64_t operator[](Counter counter) const { return values_[static_cast<std::size_t>(counter)]; }

  Counters& operator+=(const Counters& other) {
    for (std::size_t i = 0; i < values_.size(); ++i) values_[i] += other.values_[i];
    return *this;
  }
  Counts of_policies() { return Counts(&values_[kCounterDefinitions.size()]); }
  bool operator==(const Counters&) const = default;

 private:
  std::array<std::int64_t, kCounterDefinitions.size() + PolicyCounter::kMost> values_{};
};

}  // namespace warpline::models
