# NVIDIA L40S. The published figures are of an L40, which has the same chip and memory. Sources: common/ada.yaml.
extends: common/ada.yaml

sm:
  count: 142                        # Ada
  clock: 2520 MHz                   # Ada: boost clock
gpc:
  sizes: [12, 12, 12, 12, 12, 12, 12, 12, 12, 12, 12, 10]   # Ada
l2:
  size: 96 MiB                      # Ada
  slices: 48                        # assumed: 2 MiB each
  hit_latency: 110 ns               # RRZE
dram:
  size: 48 GiB                      # Ada
  bandwidth: 864 GB/s               # Ada
  latency: 250 ns                   # RRZE

power:
  limit: 350 W                      # data sheet
  idle: 60 W                        # assumed
