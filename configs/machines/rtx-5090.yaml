# NVIDIA GeForce RTX 5090, from published figures. It has Blackwell's instructions without tensor memory, in an SM
# that is otherwise much like Ada's. Sources: common/ada.yaml, and:
#   RTX     NVIDIA RTX Blackwell GPU Architecture
#   ninfer  github.com/Neroued/ninfer/pull/160
#   Lam     Chester Lam, Blackwell: Nvidia's Massive GPU, Chips and Cheese, 2025
extends: common/ada.yaml

sm:
  architecture: 120                 # toolkit
  count: 170                        # RTX
  clock: 2870 MHz                   # ninfer: under load; the nominal boost is 2407 MHz
  tensor:
    fp4_flops: 4096                 # RTX
    fp32_sum_share: 0.5             # RTX
    latency: 13 cycles              # assumed: within the 32 cycles that the compiler leaves
l1:
  hit_latency: 36 cycles            # Dewing
tma:
  present: true
gpc:
  sizes: [16, 16, 16, 16, 16, 16, 16, 16, 14, 14, 14]   # RTX: eleven GPCs; the split differs from card to card
  max_cluster: 8                    # assumed: the portable size
crossbar:
  gpc_read_bytes_per_cycle: 320 B   # Lam: fitted to 8.7 TB/s from L2
l2:
  size: 96 MiB                      # RTX
  clock: 2500 MHz                   # assumed
  slices: 64                        # Lam
  hit_latency: 123 ns               # Dewing
dram:                               # sixteen GDDR7 chips of four channels
  size: 32 GiB                      # RTX
  bandwidth: 1792 GB/s              # RTX
  stacks: 16
  channels_per_stack: 4
  refresh_share: 0.047              # assumed, as on the H200
  latency: 323 ns                   # Dewing
copy:
  pinned_bandwidth: 55 GB/s         # H200, which has the same link
pcie:
  lane_bandwidth: 3938 MB/s         # PCIe 5.0

power:
  limit: 575 W                      # data sheet
  idle: 75 W                        # assumed
