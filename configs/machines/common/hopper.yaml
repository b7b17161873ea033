# The GH100 chip, as far as `warpline calibrate` does not measure it. Sources: volta.yaml.
extends: ampere.yaml

sm:
  architecture: 90                  # device query
  count: 132                        # device query
  clock: 1980 MHz                   # device query
  indirect_jump_delay: 28 cycles    # H100: what control/call takes beyond its stall counts and three branches
  reconvergence_delay: 8 cycles     # H100: what control/if_else/uniform takes beyond its stall counts and branches
  convergence_restore_delay: 43 cycles   # H100: likewise, control/recursion/uniform
  pipes:
    fp32: {interval: 1 cycle}       # H200
    fp64: {interval: 2 cycles}      # H200
    multiply: {shares: none}        # H200: FFMA and IMAD together reach the FP32 rate
  tensor:                           # H200
    fp16_flops: 4096
    tf32_flops: 2048
    int8_flops: 8192
    fp64_flops: 256
    synchronous_share: 0.667
    warpgroup: true
    warpgroup_queue: 8              # wgmma/*/queue
    warpgroup_slowdown: 0.33        # wgmma/*/beside_arithmetic
    clock_drop: 165 MHz
    clock_load_drop: 170 MHz
shared:
  carveouts_kib: [0, 8, 16, 32, 64, 100, 132, 164, 196, 228]   # toolkit
  carveout_headroom: 2              # H100 and H200: latency/l1_capacity
l1:
  size: 256 KiB                     # H200
  reserved: 8 KiB                   # H100 and H200: latency/l1_capacity
  write_buffer: 16                  # H100: dram/structures
tma:
  present: true
  copy_interval: 15 cycles          # H100
gpc:
  sizes: [18, 18, 16, 16, 16, 16, 16, 16]   # H200; the split differs from card to card
  blocks_per_turn: 4                # H100 and H200: 3 in a grid of 32 blocks, 8 in a full one
  first_served_sms: 8               # H100 and H200: where the blocks of a small grid ran
  max_cluster: 16                   # H200
crossbar:                           # H200
  latency: 45 ns                    # assumed
  sm_read_bytes_per_cycle: 128 B
  gpc_read_bytes_per_cycle: 745 B
  gpc_write_bytes_per_cycle: 352 B
  write_backlog: 16 KiB             # H100: what one SM's port needs to stay full; with more, dram/chain_beside/writes is too slow
  read_sharers: 3                   # one line serves 3.4 times as many readers as its slices could
l2:
  size: 50 MiB                      # device query
  clock: 1708 MHz                   # H200, from Nsight Compute's cycle counts
  hit_latency: 141 ns               # H200
  far_latency: 92 ns                # H200
  interleave: 512 B                 # assumed; with 256 B or 1 KiB, atomics on a small table come out far too fast or slow
  latency_spread: 32 ns             # H100 and H200: hits take 252 to 315 cycles
  dirty_ways: 8                     # H100: reading after a long write takes as long as writing back half of L2
  dirty_lifetime: 4                 # H100: reuse/written
  persisting_ways: 3                # H200: reuse/persisting/set_aside
  write_bytes_per_cycle: 64 B       # assumed: as reads
  partition_link_bandwidth: 1030 GB/s   # H100: a quarter of its L2 write rate crosses each way
dram:
  size: 80 GiB                      # product name
  bandwidth: 3352 GB/s              # device query: 5120 bits at 2619 MHz
  channels_per_stack: 32            # HBM3: 16 channels of 2 pseudo-channels
  banks_per_group: 8                # assumed
  read_queue: 64                    # these three: chosen so that dram/loaded_copy slows with its load as on an H100
  write_queue: 128
  write_delay: 20 us
  latency: 285 ns                   # H200
copy:
  pinned_bandwidth: 55 GB/s         # H200
host:
  wake_cost: 14 us                  # the host of an H100: launch/host/after_rest
contexts:
  green_sm_step: 8                  # cuda.h of CUDA 12.6
  green_min_sms: 8                  # cuda.h of CUDA 12.6
  mig_profiles: h100
policies:
  warps: greedy-then-oldest-block   # H100 and H200: control/priority, and control/loop with 32 warps
nvlink:                             # NVLink 4
  lanes: 18                         # stas00/ml-engineering
  lane_bandwidth: 23.6 GB/s         # of a nominal 25: copies between GH200s reach 22.2 a link (openfabric-systems/simllm)
pcie:
  lane_bandwidth: 3938 MB/s         # PCIe 5.0: 32 GT/s, coded 128b/130b
collectives:                        # calibrated on published runs of NCCL 2.29.2 (docs/evidence/accuracy.md)
  tuning: hopper
  packets_per_ack: 4
  ll: {latency: 4.3 us, step_latency: 0.42 us, block_bandwidth: 10 GB/s}
  ll.expected_bandwidth: 141 GB/s   # NCCL's tuning.cc
  ll128: {latency: 18 us, step_latency: 1 us, block_bandwidth: 14 GB/s}
  simple: {latency: 10 us, step_latency: 1.8 us, block_bandwidth: 29 GB/s}
  p2p: {latency: 9.3 us, step_latency: 2.5 us, block_bandwidth: 26 GB/s}
  nvls: {latency: 9 us, step_latency: 2 us, block_bandwidth: 18 GB/s}
power:
  limit: 700 W                      # data sheet
