# NVIDIA A100 SXM4 40 GB. From published figures; not checked against an A100. Sources: common/volta.yaml.
extends: common/ampere.yaml

dram:
  size: 40 GiB                      # whitepaper
  bandwidth: 1555 GB/s              # whitepaper
contexts:
  mig_profiles: a100-40gb

power:
  limit: 400 W                      # data sheet
  idle: 70 W                        # assumed
