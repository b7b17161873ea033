# NVIDIA A100 SXM4 80 GB. From published figures, and checked against published microbenchmarks.
# Sources: common/volta.yaml.
extends: common/ampere.yaml

dram:
  size: 80 GiB                      # product name
  bandwidth: 2039 GB/s              # 5120 bits at 1593 MHz, from a device query in openfabric-systems/simllm

power:
  limit: 400 W                      # data sheet
  idle: 70 W                        # assumed
