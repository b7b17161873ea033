# What the presets inherit unless they say otherwise: the Volta generation.
#
# Sources, as the comments in every preset name them:
#   toolkit     the occupancy calculator of the CUDA Toolkit, cuda_occupancy.h
#   whitepaper  NVIDIA A100 Tensor Core GPU Architecture, which also gives the V100's figures
#   mt4g        github.com/caps-tum/mt4g, sample_results for the Tesla V100-PCIE-16GB and the A100-PCIE-40GB
#   RRZE        github.com/RRZE-HPC/gpu-benches
#   Accel-Sim   the SM7_QV100 configuration of github.com/accel-sim
#   Huerta      Huerta et al., MICRO 2025, doi 10.1145/3725843.3756041 (Turing and Ampere)
#   Gilman      Gilman et al., Demystifying the Placement Policies of the NVIDIA GPU Thread Block Scheduler, 2020
#   H200        our microbenchmarks on an H200 (validation/measurements), where older GPUs have no figure known to us
#   assumed     no figure is known to us; this is our choice

sm:
  architecture: 70                  # toolkit
  sub_cores: 4                      # Huerta
  max_warps: 64                     # mt4g
  max_blocks: 32                    # mt4g
  registers: 65536                  # mt4g
  register_banks: 2                 # Huerta
  register_bank_reads: 1            # Huerta
  dependencies: auto
  assumed_latency: 4 cycles         # Huerta
  pipes:                            # intervals: Accel-Sim; latencies: H200
    fp32: {interval: 2 cycles, latency: 4 cycles}
    fp16: {interval: 2 cycles, latency: 5 cycles}       # interval: assumed; latency: Huerta
    fp64: {interval: 4 cycles, latency: 8 cycles}
    integer: {interval: 2 cycles, latency: 4 cycles}
    multiply: {interval: 2 cycles, latency: 4 cycles, shares: fp32}
    sfu: {interval: 8 cycles, latency: 17 cycles}
    convert: {interval: 8 cycles, latency: 17 cycles, shares: sfu}
    uniform: {interval: 2 cycles, latency: 6 cycles}    # assumed
    branch: {interval: 2 cycles, latency: 10 cycles}    # interval: assumed
  tensor:
    fp16_flops: 1024                # whitepaper
    tf32_flops: 0                   # whitepaper
    int8_flops: 0                   # whitepaper
    fp64_flops: 0                   # whitepaper
    synchronous_share: 1            # there is no other way to the peak
    latency: 18 cycles              # H200
    fp64_min_interval: 16 cycles    # H200
    warpgroup: false                # came with Hopper
    warpgroup_latency: 38 cycles    # H200
    warpgroup_min_interval: 13 cycles   # H200
    clock_drop: 0 MHz               # assumed
    clock_load_drop: 0 MHz          # assumed
    clock_recovery: 8000 cycles     # H200
  uniform_datapath: false           # came with Turing
  async_copy: false                 # came with Ampere
  special_register_latency: 23 cycles   # H200
  special_register_interval: 10 cycles  # H100
  divergence_latency: 10 cycles     # assumed: as a taken branch
  jump_interval: 4 cycles           # assumed
  barrier_latency: 14 cycles        # H200
  barrier_interval: 2 cycles        # H200
  mbarrier_latency: 23 cycles       # assumed: as a shared-memory load
  fence_latency: 266 cycles         # H200
  l0_instruction_size: 16 KiB       # assumed
  instruction_cache: {size: 32 KiB, latency: 4 cycles}   # H200
  instruction_prefetch: 8           # Huerta
  instruction_fill_interval: 20 cycles  # H200: 18 for one SM, 22 when all fetch
  constant_cache: {size: 2 KiB, latency: 28 cycles}      # size: mt4g; latency: H200
  constant_interval: 2 cycles       # H200
  constant_replay_latency: 11 cycles    # H200

load_store:
  queue: 8                          # assumed
  issue_interval: 4 cycles          # Huerta
  shuffle_latency: 24 cycles        # H200
  shuffle_interval: 1 cycle         # H200
  collective_latency: 38 cycles     # H200
  wavefront_latency: 2 cycles       # H200
  async_copy_latency: 20 cycles     # H200

shared:
  carveouts_kib: [0, 8, 16, 32, 64, 96]   # toolkit
  reserved_per_block: 0 B           # mt4g
  banks: 32                         # H200
  latency: 23 cycles                # mt4g
  atomic_interval: 1 cycle          # H200

l1:
  size: 128 KiB                     # whitepaper
  ways: 4                           # assumed, as on Hopper
  hit_latency: 30 cycles            # mt4g
  lines_per_cycle: 4                # H200
  outstanding_reads: 2048           # H200: the free lines of L1 are the limit
  outstanding_writes: 512           # H200: one SM sustains a write a cycle

tma:                                # only for traces from later GPUs
  present: false
  latency: 30 cycles                # H200
  copy_interval: 32 cycles          # the H100 configuration of github.com/FlashGPU-Sim/FlashGPU-Sim
  queue: 16                         # assumed
  outstanding_requests: 1024        # H200: at least 560

gpc:
  fetch_cache: {size: 128 KiB, latency: 70 cycles}   # H200; mt4g has 71 cycles on a V100
  blocks_per_turn: 1                # assumed
  first_served_sms: 0               # assumed
  max_cluster: 1                    # clusters came with Hopper; the next three are for its traces
  cluster_latency: 100 ns           # H200
  cluster_bytes_per_cycle: 18 B     # H200
  cluster_barrier_latency: 80 cycles    # H200

tlb:                                # H200: misses show only at the first touch, up to 64 GiB
  page_size: 32 MiB                 # assumed: what one walk of the page table brings in
  entries: 4096
  miss_latency: 300 ns              # assumed

crossbar:
  latency: 45 ns                    # assumed; only its sum with the slice's time can be measured
  sm_read_bytes_per_cycle: 64 B     # assumed
  sm_write_bytes_per_cycle: 32 B    # H200
  gpc_read_bytes_per_cycle: 384 B   # assumed
  gpc_write_bytes_per_cycle: 256 B  # assumed
  read_sharers: 1                   # assumed

l2:
  partitions: 1                     # whitepaper
  ways: 16                          # assumed, as on Hopper
  dirty_ways: 16                    # assumed
  latency_spread: 20 ns             # mt4g: a standard deviation of 10 cycles
  interleave: 256 B                 # H200
  partition_interleave: 4 KiB       # unused with one partition, as are the next two
  far_latency: 95 ns
  partition_link_bandwidth: 2 TB/s
  bytes_per_cycle: 32 B             # whitepaper: 2048 B per cycle over 64 slices
  write_bytes_per_cycle: 32 B       # assumed
  fill_size: 64 B                   # H200
  outstanding_misses: 256           # assumed
  atomic_sector_interval: 0.65 ns   # H200
  atomic_conflict_interval: 0.73 ns # H200
  float_atomic_conflict_interval: 1.76 ns   # H200

dram:
  channels_per_stack: 16            # HBM2: 8 channels of 2 pseudo-channels
  bank_groups: 4                    # Accel-Sim
  banks_per_group: 4                # Accel-Sim
  row_size: 256 B                   # H200: addresses further apart than this do not share a row
  read_queue: 64                    # Accel-Sim
  write_queue: 64                   # assumed
  refresh_share: 0.047              # H200: a long read reaches 95.3% of the peak
  timing:
    rcd: 14 ns                      # Accel-Sim
    rp: 14 ns                       # Accel-Sim
    ras: 33 ns                      # Accel-Sim
    cl: 14 ns                       # Accel-Sim
    wr: 12 ns                       # Accel-Sim
    rrd: 3.5 ns                     # Accel-Sim
    faw: 19 ns                      # H200: 39 G random reads a second
    wtr: 16 ns                      # assumed
    rtw: 6 ns                       # assumed
    refi: 3900 ns                   # assumed
    rfc: 260 ns                     # assumed

launch:                             # H200
  submit_latency: 3 us
  gap: 1 us
  graph_gap: 0.2 us
  start_latency: 60 ns
  end_latency: 250 ns
  block_interval: 0.6 ns
  block_latency: 215 ns
  warp_interval: 5 cycles
  code_preload: 64 KiB

copy:
  pinned_bandwidth: 12.5 GB/s       # assumed: 80% of PCIe 3.0 x16
  pageable_bandwidth: 8 GB/s        # assumed
  kept_in_l2: 3 MiB                 # H100: about half of a 4 MiB copy hits afterwards, and hardly any of 16 MiB
  latency: 0.77 us                  # H200

host:                               # openfabric-systems/simllm, on the host of an A100
  launch_cost: 1.63 us
  graph_launch_cost: 1.65 us

contexts:
  work_queues: 8                    # the default of CUDA_DEVICE_MAX_CONNECTIONS
  time_slice: 2 ms                  # H100 and H200; Gilman and Walls report the same for an RTX 3090
  switch_latency: 137 us            # H100 and H200; they report 145 us between slices
  preemption_latency: 50 us         # H100 and H200
  mps_work_queues: 2                # NVIDIA's MPS manual
  mps_clients: 48                   # NVIDIA's MPS manual
  mps_sm_step: 2                    # H100: 70% and 30% of 132 SMs give 92 and 38
  green_sm_step: 2                  # cuda.h of CUDA 12.6
  green_min_sms: 2                  # cuda.h of CUDA 12.6
  mig_profiles: none                # MIG came with Ampere

policies:
  warps: greedy-then-youngest       # Huerta
  blocks: most-room                 # Gilman

nvlink:                             # NVLink 2
  lanes: 6                          # stas00/ml-engineering
  lane_bandwidth: 25 GB/s           # stas00/ml-engineering
  flit: 16 B                        # NVIDIA's Pascal papers, second-hand; so are the next two
  header: 16 B
  max_payload: 256 B
  latency: 100 ns                   # assumed
  picojoules_per_bit: 10            # Arunkumar et al., ISCA 2017, table 2

pcie:
  lane_bandwidth: 985 MB/s          # PCIe 3.0: 8 GT/s, coded 128b/130b

collectives:                        # calibrated on published runs of NCCL 2.27.3 on A100s (docs/evidence/accuracy.md)
  tuning: volta
  channels: 256                     # no limit but the SMs: the links decide the number
  packets_per_ack: 16               # V100s reach 135 of 150 GB/s, which leaves next to nothing for replies
  ll: {latency: 8.2 us, step_latency: 0.48 us, block_bandwidth: 5.5 GB/s}
  ll.expected_bandwidth: 39 GB/s    # NCCL's tuning.cc
  ll128: {latency: 22 us, step_latency: 1 us, block_bandwidth: 6.8 GB/s}
  simple: {latency: 11 us, step_latency: 4 us, block_bandwidth: 17 GB/s}
  p2p: {latency: 11.5 us, step_latency: 3 us, block_bandwidth: 12.5 GB/s}
