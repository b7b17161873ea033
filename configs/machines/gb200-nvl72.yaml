# NVIDIA GB200 NVL72: 18 nodes of four Blackwell GPUs in one NVLink domain. Raise system.nodes for more racks.
#
# CHECKED ONLY WITHIN ONE NODE: docs/evidence/accuracy.md compares its collectives on two and four GPUs with published
# runs. Nothing across nodes is checked. The GPU is b200.yaml's, though a GB200's has more memory and a higher power
# limit. The link to the Grace CPU is taken for PCIe.
#
#   sheet  NVIDIA's GB200 NVL72 data sheet
extends: b200.yaml

node:
  gpus: 4                           # sheet
  topology: switch
system:
  nodes: 18                         # sheet
  domain_nodes: 18
switch:
  count: 18                         # sheet: nine trays of two, with one link from each GPU to each
  ports: 72
  reduction: true
  multicast: true
nic:
  count: 4                          # assumed: a ConnectX-7 for each GPU
  lanes: 4
  lane_bandwidth: 12.5 GB/s         # 400 Gb/s

power:
  limit: 1200 W                     # data sheet
