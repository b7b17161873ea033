# NVIDIA B200, from published figures; docs/evidence/accuracy.md compares it with them. Whatever is not listed is the
# H200's, the clock's fall under tensor work included. Each of the two dies is a partition of L2, and keeps copies of
# the other's lines: one SM's latency rises beyond 63 MiB (Dewing).
#
#   query         device queries in github.com/NVIDIA/k8s-test-infra and github.com/pytorch/ao/pull/4002
#   summary       NVIDIA's figures as github.com/stas00/ml-engineering and other summaries give them
#   compiler      the stall counts that CUDA 13.0 puts between instructions for sm_100a
#   SemiAnalysis  github.com/SemiAnalysisAI/microbench-blackwell
#   Dewing        github.com/markdewing/AI_kernels, latency
#   Lam           Chester Lam, Nvidia's B200: Keeping the CUDA Juggernaut Rolling, Chips and Cheese, 2025
extends: h200.yaml

sm:
  architecture: 100                 # query
  count: 148                        # query
  clock: 1965 MHz                   # query
  pipes:
    fp16: {interval: 2 cycles, latency: 4 cycles}   # Lam: no faster than FP32; latency: compiler
  tensor:
    fp16_flops: 8192                # SemiAnalysis
    tf32_flops: 4096                # summary
    int8_flops: 16384               # SemiAnalysis
    fp4_flops: 32768                # SemiAnalysis
    fp64_flops: 128                 # compiler; the data sheet has 37 TFLOP/s, as for the FP64 pipe
    synchronous_share: 0.25         # compiler
    latency: 12 cycles              # compiler
    warpgroup: false                # tcgen05 has taken its place
  tensor_memory:
    columns: 512                    # PTX manual
    product_latency: 22 cycles      # SemiAnalysis: fitted to the latency of 128x64 with the left matrix in tensor memory
    pair_latency: 34 cycles         # SemiAnalysis: the same product with 256 rows
    min_interval: 18 cycles         # SemiAnalysis: the same product by a pair
    access_latency: 20 cycles       # assumed
    bytes_per_cycle: 64 B           # assumed
gpc:
  sizes: [20, 18, 18, 18, 20, 18, 18, 18]   # Lam: 74 on each die; the split is assumed
crossbar:
  gpc_read_bytes_per_cycle: 1400 B  # Lam: fitted to 21 TB/s from L2
  gpc_write_bytes_per_cycle: 640 B  # assumed: each SM keeps its own rate
l2:
  size: 126 MiB                     # query
  clock: 1965 MHz                   # assumed equal to the SM clock
  slices: 120                       # assumed: one for each 64 bits of the memory bus, as on Hopper
  bytes_per_cycle: 96 B             # Lam: enough for 21 TB/s
  hit_latency: 146 ns               # Dewing
  far_latency: 110 ns               # Lam: atomics take 90 to 100 ns within a die, and 190 to 220 ns across
  partition_link_bandwidth: 5 TB/s  # summary: 10 TB/s, taken as both directions together
  outstanding_misses: 512           # assumed: twice Hopper's, for its bandwidth and latency
dram:
  size: 180 GiB                     # summary
  bandwidth: 7672 GB/s              # query: 7680 bits at 3996 MHz
  stacks: 8                         # summary
  unused_channels: 16               # what 7680 bits leave of eight stacks
  latency: 378 ns                   # Dewing: the mean of both dies, less half of l2.far_latency
nvlink:
  lane_bandwidth: 47.2 GB/s         # summary: twice Hopper's
collectives:                        # calibrated on published runs of NCCL 2.29.2 on B300s (docs/evidence/accuracy.md)
  tuning: blackwell
  ll: {latency: 7.3 us, step_latency: 0.6 us, block_bandwidth: 8.6 GB/s}
  ll.expected_bandwidth: 282 GB/s   # NCCL's tuning.cc
  ll128: {latency: 30 us, step_latency: 1.4 us, block_bandwidth: 20 GB/s}   # assumed: too few of those runs use it
  simple: {latency: 8 us, step_latency: 3 us, block_bandwidth: 34 GB/s}
  p2p: {latency: 12.5 us, step_latency: 2 us, block_bandwidth: 22 GB/s}
  nvls: {latency: 16.6 us, step_latency: 4.7 us, block_bandwidth: 27 GB/s}
contexts:
  mig_profiles: b200

power:
  limit: 1000 W                     # data sheet
  idle: 170 W                       # assumed
  measured: false                   # the energies and the governor are the H200's
