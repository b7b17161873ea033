# The GA100 chip. Sources: volta.yaml.
extends: volta.yaml

sm:
  architecture: 80                  # toolkit
  count: 108                        # whitepaper
  clock: 1410 MHz                   # whitepaper: boost clock
  pipes:
    fp16: {interval: 1 cycle}       # H200
  tensor:                           # whitepaper
    fp16_flops: 2048
    tf32_flops: 1024
    int8_flops: 4096
    fp64_flops: 128
  uniform_datapath: true
  async_copy: true                  # whitepaper
shared:
  carveouts_kib: [0, 8, 16, 32, 64, 100, 132, 164]   # toolkit
  reserved_per_block: 1 KiB         # mt4g
  latency: 23 cycles                # Huerta
l1:
  size: 192 KiB                     # whitepaper
  hit_latency: 32 cycles            # Huerta
gpc:
  sizes: [16, 16, 16, 16, 16, 14, 14]   # seven GPCs of up to 16; the split differs from card to card
crossbar:
  gpc_read_bytes_per_cycle: 512 B   # assumed
  latency: 40 ns                    # assumed
l2:
  size: 40 MiB                      # whitepaper
  clock: 1410 MHz                   # assumed equal to the SM clock
  slices: 80                        # whitepaper
  interleave: 512 B                 # assumed, as on Hopper
  partition_interleave: 4 KiB       # assumed, as on Hopper
  partitions: 2                     # whitepaper
  bytes_per_cycle: 64 B             # whitepaper
  hit_latency: 146 ns               # RRZE: 206 cycles
  far_latency: 95 ns                # mt4g: the 95th percentile of 303 cycles, less the median
  partition_link_bandwidth: 1.5 TB/s    # assumed
dram:
  stacks: 5                         # whitepaper
  latency: 345 ns                   # mt4g: the hit and its miss penalty, 487 cycles
launch:
  gap: 0.9 us                       # openfabric-systems/simllm: 1.81 us per empty kernel in a stream
contexts:
  green_min_sms: 4                  # cuda.h of CUDA 12.6
  mig_profiles: a100
copy:
  pinned_bandwidth: 26.5 GB/s       # openfabric-systems/simllm
nvlink:                             # NVLink 3
  lanes: 12                         # stas00/ml-engineering
pcie:
  lane_bandwidth: 1969 MB/s         # PCIe 4.0: 16 GT/s, coded 128b/130b
collectives:
  tuning: ampere
  packets_per_ack: 1                # A100s reach 8/9 of a link one way, and 4/5 with traffic both ways
  ll.expected_bandwidth: 87.7 GB/s  # NCCL's tuning.cc
