# NVIDIA GeForce RTX 4090, from published figures. Sources: common/ada.yaml.
extends: common/ada.yaml

sm:
  count: 128                        # Ada
  clock: 2730 MHz                   # Luo: what their tensor rates imply; the nominal boost is 2520 MHz
  tensor:
    fp32_sum_share: 0.5             # Ada
gpc:
  sizes: [12, 12, 12, 12, 12, 12, 12, 12, 12, 10, 10]   # Ada: eleven GPCs; the split differs from card to card
l2:
  size: 72 MiB                      # Ada
  slices: 36                        # assumed: 2 MiB each
  hit_latency: 105 ns               # Dewing
dram:
  size: 24 GiB                      # Ada
  bandwidth: 1008 GB/s              # Ada
  latency: 230 ns                   # Dewing

power:
  limit: 450 W                      # data sheet
  idle: 60 W                        # assumed
