#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "models/machine/interconnect_spec.hpp"
#include "sim/units.hpp"

// A machine as its YAML describes it. config/machine_keys.cpp gives each field its key and meaning.
namespace warpline::models {

inline constexpr Bytes kLineSize{128};
inline constexpr Bytes kSectorSize{32};

/// The arithmetic pipes of a sub-core.
enum class Pipe : std::uint8_t { kFp32, kFp16, kFp64, kInteger, kMultiply, kSfu, kConvert, kUniform, kBranch, kTensor };
inline constexpr std::array<std::string_view, 9> kPipeNames = {"fp32", "fp16",    "fp64",    "integer", "multiply",
                                                               "sfu",  "convert", "uniform", "branch"};

struct PipeSpec {
  Cycles interval;
  Cycles latency;
  std::string shares = "none";
};

/// Tensor memory, and the products that go to it (tcgen05).
struct TensorMemorySpec {
  unsigned columns = 0;
  Cycles product_latency{22};
  Cycles pair_latency{34};
  Cycles min_interval{18};
  Cycles access_latency{20};
  Bytes bytes_per_cycle{64};
};

struct TensorSpec {
  unsigned fp16_flops = 0;
  unsigned tf32_flops = 0;
  unsigned int8_flops = 0;
  unsigned fp64_flops = 0;
  unsigned fp4_flops = 0;
  double synchronous_share = 1;
  double fp32_sum_share = 1;
  Cycles latency;
  Cycles fp64_min_interval;
  bool warpgroup = false;
  Cycles warpgroup_latency;
  Cycles warpgroup_min_interval;
  unsigned warpgroup_queue = 1;
  double warpgroup_slowdown = 0;
  Frequency clock_drop;
  Frequency clock_load_drop;
  Cycles clock_recovery;
  Cycles clock_period{1024};
  Bytes operand_bytes_per_cycle{128};
};

/// A read-only cache of instructions or constants.
struct FetchCacheSpec {
  Bytes size;
  Cycles latency;
};

struct SmSpec {
  unsigned architecture = 90;
  unsigned count = 0;
  Frequency clock;
  unsigned sub_cores = 0;
  unsigned max_warps = 0;
  unsigned max_blocks = 0;
  unsigned registers = 0;
  unsigned register_banks = 0;
  unsigned register_bank_reads = 0;
  std::string dependencies;
  Cycles assumed_latency;
  Cycles source_read_latency{9};  // Huerta et al., 2025.
  Cycles operand_slack{2};
  Cycles branch_stall{5};
  std::array<PipeSpec, kPipeNames.size()> pipes;
  TensorSpec tensor;
  TensorMemorySpec tensor_memory;
  bool uniform_datapath = false;
  bool async_copy = false;
  Cycles special_register_latency;
  Cycles special_register_interval;
  Cycles divergence_latency;
  Cycles jump_interval;
  Cycles indirect_jump_delay;
  Cycles reconvergence_delay;
  Cycles convergence_restore_delay;
  Cycles barrier_latency;
  Cycles barrier_interval;
  Cycles mbarrier_latency;
  Cycles fence_latency;
  Cycles fence_round;
  Cycles block_fence_latency{9};
  Bytes l0_instruction_size;
  FetchCacheSpec instruction_cache;
  unsigned instruction_prefetch = 0;
  Cycles instruction_fill_interval;
  FetchCacheSpec constant_cache;
  Cycles constant_interval;
  Cycles constant_replay_latency;
  Bytes constant_fill_size{256};  // It fits an H100's first pass over 1 KiB and 16 KiB.
};

struct LoadStoreSpec {
  unsigned queue = 0;
  Cycles issue_interval;
  Cycles shuffle_latency;
  Cycles shuffle_interval;
  Cycles collective_latency;
  Cycles wavefront_latency;
  Cycles async_copy_latency;
};

struct SharedSpec {
  std::vector<unsigned> carveouts_kib;
  unsigned carveout_headroom = 1;
  Bytes reserved_per_block;
  unsigned banks = 0;
  Cycles latency;
  Cycles atomic_interval;
};

struct L1Spec {
  Bytes size;
  Bytes reserved;
  unsigned ways = 0;
  Cycles hit_latency;
  unsigned lines_per_cycle = 0;
  unsigned outstanding_reads = 0;
  unsigned outstanding_writes = 0;
  unsigned write_buffer = 0;
  Cycles write_buffer_wait{16};
};

struct TmaSpec {
  bool present = false;
  Cycles latency;
  Cycles copy_interval;
  unsigned queue = 0;
  unsigned outstanding_requests = 0;
};

struct GpcSpec {
  std::vector<unsigned> sizes;
  FetchCacheSpec fetch_cache;
  unsigned max_cluster = 0;
  unsigned blocks_per_turn = 0;
  unsigned first_served_sms = 0;
  Time cluster_latency;
  Bytes cluster_bytes_per_cycle;
  Cycles cluster_barrier_latency;
};

struct TlbSpec {
  Bytes page_size;
  unsigned entries = 0;
  Time miss_latency;
};

struct CrossbarSpec {
  static constexpr unsigned kMostReadSharers = 4;

  Time latency;
  Bytes sm_read_bytes_per_cycle;
  Bytes sm_write_bytes_per_cycle;
  Bytes gpc_read_bytes_per_cycle;
  Bytes gpc_write_bytes_per_cycle;
  unsigned read_sharers = 0;
  Cycles sm_queue{32};
  Bytes write_backlog = mebibytes(1);  // As good as no bound.
};

struct L2Spec {
  Bytes size;
  Frequency clock;
  unsigned slices = 0;
  unsigned partitions = 0;
  unsigned ways = 0;
  Bytes interleave;
  Bytes partition_interleave;
  Bytes bytes_per_cycle;
  Bytes write_bytes_per_cycle;
  Bytes fill_size;
  unsigned outstanding_misses = 0;
  Time hit_latency;
  Time far_latency;
  Time latency_spread;
  unsigned dirty_ways = 0;
  unsigned dirty_lifetime = 1;
  unsigned persisting_ways = 0;
  Cycles data_queue{8};
  Bandwidth partition_link_bandwidth;
  Time atomic_sector_interval;
  Time atomic_conflict_interval;
  Time float_atomic_conflict_interval;
};

struct DramTimings {
  Time rcd, rp, ras, cl, wr, rrd, faw, wtr, rtw, refi, rfc;
};

struct DramSpec {
  Bytes size;
  Bandwidth bandwidth;
  unsigned stacks = 0;
  unsigned channels_per_stack = 0;
  unsigned unused_channels = 0;
  unsigned bank_groups = 0;
  unsigned banks_per_group = 0;
  Bytes row_size;
  unsigned read_queue = 0;
  unsigned write_queue = 0;
  double write_batch_start = 0.75;
  double write_batch_end = 0.25;
  Time write_delay;
  unsigned most_overtakes = 32;
  Time latency;
  double refresh_share = 0;
  DramTimings timing;

  unsigned channels() const { return stacks * channels_per_stack - unused_channels; }
};

struct LaunchSpec {
  Time start_latency;
  Time end_latency;
  Time gap;
  Time graph_gap;
  Time submit_latency;
  Time block_interval;
  Time block_latency;
  Cycles warp_interval;
  Bytes code_preload;
  Time peer_latency = microseconds(2);
};

struct CopySpec {
  Bandwidth pinned_bandwidth;
  Bandwidth pageable_bandwidth;
  Bytes staged_size = kibibytes(64);  // From the CUDA programming guide.
  Bytes kept_in_l2;
  Time latency;
};

struct HostSpec {
  static constexpr std::array kJitterQuantiles{0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99, 0.999};

  Time launch_cost;
  Time graph_launch_cost;
  std::vector<unsigned> jitter_percent{80, 86, 92, 100, 107, 114, 186, 371};  // As measured on the host of an H100.
  Time wake_cost;
};

/// What the driver and the hardware allow contexts that share the GPU.
struct ContextSpec {
  unsigned work_queues = 0;
  Time time_slice;
  Time switch_latency;
  Time preemption_latency;
  unsigned mps_work_queues = 0;
  unsigned mps_clients = 0;
  unsigned mps_sm_step = 0;
  unsigned green_sm_step = 0;
  unsigned green_min_sms = 0;
  std::string mig_profiles;
};

/// The fault's latency is the figure that papers quote for Pascal. The rest is assumed.
struct PageSpec {
  Bytes size = mebibytes(2);
  Bytes interleave{4096};
  bool copies_touch = false;
  Time first_touch_latency;
  Time fault_latency = microseconds(45);
  Time shootdown_latency = microseconds(1);
};

struct RemoteCacheSpec {
  Bytes size = mebibytes(8);
  unsigned ways = 16;
  Time latency = nanoseconds(20);
  Bandwidth bandwidth{8'000'000'000'000};
};

struct PolicySpec {
  struct DeclaredCounter {
    std::string path;
    std::string unit;
    std::string meaning;
  };

  std::string warps;
  std::string blocks;
  bool block_stealing = false;
  std::string pages = "interleave";
  std::string remote_cache = "none";
  std::string l1_replacement = "lru";
  std::string l2_replacement = "lru";
  std::string l1_prefetcher = "none";
  std::string l2_prefetcher = "none";
  std::string slice_hash = "scrambled";
  std::string dram_scheduler = "fr-fcfs";
  std::string dram_rows = "open";
  std::string l2_arbiter = "none";
  std::string dram_arbiter = "none";
  std::map<std::string, std::variant<unsigned, double>> values;  ///< Of the keys that policies declare.
  std::vector<DeclaredCounter> counters;
};

/// In picojoules at the full voltage. The defaults are close to an H100's.
struct EventEnergies {
  double issue = 115;
  double registers = 6;
  double multiply = 2;
  double fp32 = 7;
  double fp16 = 14;
  double fp64 = 35;
  double sfu = 4;
  double tensor = 0.92;
  double tensor_fp64 = 8.47;
  double l1 = 3.4;
  double crossbar = 17;
  double l2 = 17;
  double l2_link = 26;
  double dram_read = 74;
  double dram_write = 62;
};

struct PowerSpec {
  Power limit;
  Time window = microseconds(1'000'000);
  double peak_share = 1.08;
  Time interval = microseconds(70'000);
  double voltage_slope = 2.6;
  double least_voltage = 0.72;
  double least_clock = 0.125;  // Assumed.
  Power idle{114};
  bool measured = false;
  EventEnergies picojoules;
};

/// Parts that a limit study makes perfect.
struct IdealSpec {
  bool l1 = false;
  bool l2 = false;
  bool dram = false;
  bool tlb = false;
  bool crossbar = false;
  bool links = false;
  bool host = false;
};

/// What the preset that a machine is, or extends, was compared with.
struct PresetCheck {
  std::string preset;  ///< Empty when there is none.
  std::string against = "nothing";
};

struct MachineSpec {
  std::string name;
  PresetCheck checked;
  SmSpec sm;
  LoadStoreSpec load_store;
  SharedSpec shared;
  L1Spec l1;
  TmaSpec tma;
  GpcSpec gpc;
  TlbSpec tlb;
  CrossbarSpec crossbar;
  L2Spec l2;
  DramSpec dram;
  LaunchSpec launch;
  CopySpec copy;
  HostSpec host;
  ContextSpec contexts;
  InterconnectSpec interconnect;
  unsigned span = 1;
  PageSpec pages;
  RemoteCacheSpec remote_cache;
  PolicySpec policies;
  PowerSpec power;
  IdealSpec ideal;
};

}  // namespace warpline::models
