# NVIDIA V100 SXM2 32 GB. From published figures, and checked against published microbenchmarks.
# Sources: common/volta.yaml.
extends: common/volta.yaml

sm:
  count: 80                         # whitepaper
  clock: 1530 MHz                   # whitepaper: boost clock
gpc:
  sizes: [14, 14, 14, 14, 12, 12]   # six GPCs of up to 14; the split differs from card to card
l2:
  size: 6 MiB                       # whitepaper
  clock: 1530 MHz                   # assumed equal to the SM clock
  interleave: 512 B                 # assumed, as on Hopper
  slices: 64                        # whitepaper: 2048 B per cycle at 32 B each
  hit_latency: 155 ns               # mt4g: 214 cycles at 1380 MHz
dram:
  size: 32 GiB                      # whitepaper
  bandwidth: 900 GB/s               # whitepaper
  stacks: 4                         # whitepaper: a 4096-bit bus
  latency: 296 ns                   # mt4g: 408 cycles at 1380 MHz

power:
  limit: 300 W                      # data sheet
  idle: 50 W                        # assumed
