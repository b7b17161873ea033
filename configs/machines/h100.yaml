# NVIDIA H100 80GB HBM3, as `warpline calibrate` measured it. Beside each value are the measurements behind it.
extends: common/hopper

sm:
  count: 132                            # device/sms 132
  clock: 1980 MHz                       # clock/light_load 1.976 GHz
  max_warps: 64                         # device/threads_per_sm 2048
  max_blocks: 32                        # device/blocks_per_sm 32
  registers: 65536                      # device/registers_per_sm 65536
  pipes:
    fp32:
      interval: 1 cycle                 # pipes/ffma/throughput 125 lanes/cycle/SM
      latency: 4 cycles                 # pipes/ffma/latency 4.0526 cycles
    fp16:
      interval: 1 cycle                 # pipes/hfma2/throughput 121.63 lanes/cycle/SM
      latency: 8 cycles                 # pipes/hfma2/latency 8.043 cycles
    fp64:
      interval: 2 cycles                # pipes/dfma/throughput 63.944 lanes/cycle/SM
      latency: 8 cycles                 # pipes/dfma/latency 8.0198 cycles
    integer:
      interval: 2 cycles                # pipes/lop3/throughput 63.533 lanes/cycle/SM
      latency: 4 cycles                 # pipes/lop3/latency 4.0603 cycles
    multiply:
      interval: 2 cycles                # pipes/imad/throughput 64.027 lanes/cycle/SM
      latency: 4 cycles                 # pipes/imad/latency 4.0526 cycles
    sfu:
      interval: 8 cycles                # pipes/mufu_rsq/throughput 16.012 lanes/cycle/SM
      latency: 17 cycles                # pipes/mufu_rsq/latency 17.005 cycles
    convert:
      interval: 8 cycles                # pipes/f2i/throughput 16.017 lanes/cycle/SM
      latency: 17 cycles                # pipes/f2i/latency 16.997 cycles
    branch:
      latency: 10 cycles                # control/loop/warps/1 29.023 cycles/trip
  tensor:
    fp16_flops: 4096                    # wgmma/f16_ss/n/128/interval/warpgroups/2 70.336 cycles/instruction/SM
                                        # clock/mma/zeros/long 1.7968 GHz
    tf32_flops: 2048                    # wgmma/tf32_ss/n/128/interval/warpgroups/2 69.101 cycles/instruction/SM
                                        # clock/mma/zeros/long 1.7968 GHz
    int8_flops: 8192                    # wgmma/fp8_ss/n/128/interval/warpgroups/2 69.161 cycles/instruction/SM
                                        # clock/mma/zeros/long 1.7968 GHz
    fp64_flops: 256                     # mma/f64_m16n8k8/throughput/warps/4 125.74 FMA/cycle/SM
    synchronous_share: 0.651            # mma/f16_m16n8k16/throughput/warps/16 1212.9 FMA/cycle/SM
                                        # clock/mma/zeros/long 1.7968 GHz
                                        # wgmma/f16_ss/n/128/interval/warpgroups/2 70.336 cycles/instruction/SM
    latency: 18 cycles                  # mma/f16_m16n8k16/latency 26.398 cycles; clock/mma/zeros/long 1.7968 GHz
                                        # mma/f16_m16n8k16/throughput/warps/16 1212.9 FMA/cycle/SM
    fp64_min_interval: 16 cycles        # mma/f64_m8n8k4/throughput/warps/16 64.026 FMA/cycle/SM
    clock_drop: 179 MHz                 # clock/light_load 1.976 GHz; clock/mma/zeros/long 1.7968 GHz
    clock_load_drop: 140 MHz            # clock/mma/zeros/long 1.7968 GHz; clock/main_loop/copied_kib/32/long 1.6569 GHz
    warpgroup_latency: 40 cycles        # wgmma/f16_rs/n/128/latency 140.92 cycles; clock/mma/zeros/long 1.7968 GHz
                                        # wgmma/f16_rs/n/128/interval/warpgroups/2 67.866 cycles/instruction/SM
                                        # control/loop/warps/1 29.023 cycles/trip
    warpgroup_min_interval: 13 cycles   # wgmma/f16_rs/n/8/interval/warpgroups/2 14.325 cycles/instruction/SM
                                        # clock/mma/zeros/long 1.7968 GHz
  jump_interval: 5 cycles               # control/loop/warps/32 42.732 cycles/trip
  special_register_latency: 23 cycles   # control/loop_with_s2r/warps/1 56.936 cycles/trip
                                        # control/loop/warps/1 29.023 cycles/trip
  special_register_interval: 10 cycles  # control/loop_with_s2r/warps/32 80.341 cycles/trip
  barrier_latency: 14 cycles            # control/syncthreads/warps/1 14.635 cycles
                                        # control/loop/warps/1 29.023 cycles/trip
  barrier_interval: 2 cycles            # control/syncthreads/warps/32 76.757 cycles
                                        # control/syncthreads/warps/1 14.635 cycles
  fence_latency: 669 cycles             # control/fence/device 668.9 cycles
  fence_round: 499 cycles               # control/fence/together/sms/all/warps/16 998.91 cycles
                                        # control/fence/together/sms/all/warps/1 700.92 cycles
  mbarrier_latency: 37 cycles           # async_copy/mbarrier/round_trip 64.838 cycles
                                        # control/loop/warps/1 29.023 cycles/trip
  instruction_fill_interval: 20 cycles  # icache/loop/one_warp/kib/64 2.2289 cycles/instruction
                                        # icache/loop/all_sms/kib/64 2.7981 cycles/instruction
  constant_replay_latency: 11 cycles    # control/ldc/divergent/latency 368.97 cycles
                                        # control/ldc/latency/kib/1 28.033 cycles
  instruction_cache:
    size: 32 KiB                        # icache/loop/one_warp/kib/28 1.0116 cycles/instruction
                                        # icache/loop/one_warp/kib/40 2.2293 cycles/instruction
  constant_cache:
    size: 2 KiB                         # control/ldc/latency/kib/2 27.975 cycles; control/ldc/latency/kib/4 98 cycles
    latency: 28 cycles                  # control/ldc/latency/kib/1 28.033 cycles
  constant_interval: 2 cycles           # control/ldc/divergent/interval 63.994 cycles/instruction/SM

load_store:
  shuffle_latency: 24 cycles            # pipes/shfl/latency 23.968 cycles
  shuffle_interval: 1 cycle             # pipes/shfl/throughput 31.992 lanes/cycle/SM
  collective_latency: 38 cycles         # pipes/redux/latency 44.013 cycles
  wavefront_latency: 2 cycles           # shared/load32/ways/32/latency 83.61 cycles
                                        # shared/load32/ways/1/latency 22.66 cycles

shared:
  carveouts_kib: [0, 8, 16, 32, 64, 100, 132, 164, 196, 228]  # device/shared_bytes_per_sm 233472
  reserved_per_block: 1 KiB             # device/reserved_shared_bytes_per_block 1024
  latency: 23 cycles                    # shared/load32/ways/1/latency 22.66 cycles
  atomic_interval: 1 cycle              # shared/add_int/spread/interval 1.0189 cycles/instruction/SM

l1:
  size: 256 KiB                         # device/shared_bytes_per_sm 233472
  hit_latency: 32 cycles                # latency/l1/kib/16 31.433 cycles
                                        # l1/interval/coalesced32 0.98415 cycles/instruction/SM
  lines_per_cycle: 4                    # l1/interval/own_banks/lines/32 7.8656 cycles/instruction/SM

tma:
  latency: 25 cycles                    # async_copy/tma/tensor/round_trip/l2/bytes/128 331.49 cycles
                                        # async_copy/mbarrier/round_trip 64.838 cycles; latency/l2/mib/1 273.19 cycles
                                        # latency/l1/kib/16 31.433 cycles
  copy_interval: 15 cycles              # async_copy/tma/tensor/burst/bytes/128 14.882 cycles/copy

gpc:
  sizes: [18, 18, 16, 16, 16, 16, 16, 16]  # topology/gpc_of_sm
  fetch_cache:
    size: 128 KiB                       # icache/loop/one_warp/kib/112 2.223 cycles/instruction
                                        # icache/loop/one_warp/kib/144 5.585 cycles/instruction
    latency: 70 cycles                  # control/ldc/latency/kib/32 98 cycles; control/ldc/latency/kib/1 28.033 cycles
  cluster_latency: 97.03 ns             # shared/remote/cluster/2/load32/latency 191.74 cycles
  cluster_bytes_per_cycle: 17 B         # shared/remote/cluster/2/load128/interval 29.548 cycles/instruction/SM
  cluster_barrier_latency: 82 cycles    # control/cluster_sync_relaxed/blocks/2 82.005 cycles

crossbar:
  sm_read_bytes_per_cycle: 128 B        # l2/read/lines/sms/1 123.75 B/cycle
  sm_write_bytes_per_cycle: 32 B        # l2/write/lines/sms/1 32.073 B/cycle
  gpc_read_bytes_per_cycle: 629 B       # l2/read/lines/cluster/16 543.7 B/cycle
                                        # atomics/red_float/one_address 0.28809 lanes/cycle
  gpc_write_bytes_per_cycle: 342 B      # l2/write/lines/cluster/16 295.78 B/cycle
                                        # atomics/red_float/one_address 0.28809 lanes/cycle

l2:
  size: 50 MiB                          # device/l2_bytes 52428800
  clock: 1708 MHz                       # atomics/red_float/one_address 0.28809 lanes/cycle
  slices: 80                            # device/memory_bus_bits 5120
  partitions: 2                         # l2/reread/write/mib/4/latency 423.25 cycles/trip
                                        # atomics/plain_load/round_trip 294.49 cycles/trip
  fill_size: 64 B                       # dram/read/sms/all 3152.9 GB/s; dram/strided/read/32_of/128 1428.2 GB/s
  hit_latency: 145 ns                   # latency/distribution/l2_read_before 287 cycles (mean of 0-100%)
  far_latency: 93.41 ns                 # latency/distribution/dram 747 cycles (mean of 50-85%)
                                        # latency/distribution/dram 562 cycles (mean of 5-40%)
  partition_link_bandwidth: 1023 GB/s   # l2/footprint/write/mib/24 4090.6 GB/s
  atomic_sector_interval: 0.66 ns       # atomics/red_float/one_line 6.0986 lanes/cycle
  atomic_conflict_interval: 0.73 ns     # atomics/red_int/one_address 0.69042 lanes/cycle
  float_atomic_conflict_interval: 1.76 ns  # atomics/red_float/one_address 0.28809 lanes/cycle

dram:
  size: 80 GiB                          # device/memory_bytes 85017493504
  bandwidth: 3352 GB/s                  # device/memory_ghz 2.619; device/memory_bus_bits 5120
  refresh_share: 0.059                  # dram/read/sms/all 3152.9 GB/s; device/memory_ghz 2.619
                                        # device/memory_bus_bits 5120
  stacks: 5                             # device/memory_bus_bits 5120
  unused_channels: 0                    # device/memory_bus_bits 5120
  latency: 302 ns                       # latency/distribution/dram 689 cycles (mean of 0-100%)
                                        # l2/reread/write/mib/4/latency 423.25 cycles/trip
                                        # atomics/plain_load/round_trip 294.49 cycles/trip
                                        # latency/distribution/dram 747 cycles (mean of 50-85%)
                                        # latency/distribution/dram 562 cycles (mean of 5-40%)
  timing:
    faw: 19.98 ns                       # dram/random/read/bytes/32 1025 GB/s; device/memory_bus_bits 5120

launch:
  submit_latency: 5139 ns               # launch/host/launch_and_synchronize 9906 ns; launch/empty/isolated 864 ns
                                        # launch/host/launch 3902.7 ns
  gap: 778 ns                           # launch/untraced/stream_period 1642.2 ns; launch/empty/queued 864 ns
  graph_gap: 0 ns                       # launch/untraced/graph_period 827.75 ns; launch/empty/queued 864 ns
  end_latency: 546 ns                   # launch/empty/isolated 864 ns; launch/wave/empty 218 ns/wave
  block_interval: 0.6 ns                # launch/block_interval/threads/32 0.59848 ns/block
  block_latency: 218 ns                 # launch/wave/empty 218 ns/wave
  warp_interval: 5 cycles               # launch/wave/threads/1024/busy_trips/0 344.06 ns/wave
                                        # launch/wave/threads/32/busy_trips/0 250 ns/wave

copy:
  pinned_bandwidth: 41.7 GB/s           # copies/pinned_to_device/bytes/16777216 400780 ns
                                        # copies/pinned_to_device/bytes/67108864 1606900 ns
  pageable_bandwidth: 4.4 GB/s          # copies/pageable_to_device/bytes/16777216 3439800 ns
                                        # copies/pageable_to_device/bytes/67108864 14898000 ns
  latency: 736 ns                       # copies/memset/bytes/256 736 ns

host:
  launch_cost: 3296 ns                  # launch/host/jitter/launch 3296 ns
  graph_launch_cost: 1621 ns            # launch/host/graph_launch 1621 ns
  jitter_percent: [86, 91, 94, 100, 109, 129, 181, 407]  # launch/host/jitter/launch 3629 ns
  wake_cost: 13978 ns                   # launch/host/after_rest/beside_neighbour/us/3000 30866 ns
                                        # launch/host/after_rest/beside_neighbour/us/10000 23839 ns
                                        # launch/host/after_rest/beside_neighbour/us/30000 25387 ns
                                        # launch/host/after_rest/beside_neighbour/us/0 11409 ns
  memory_latency: 526 ns                # latency/host_memory 2498.8 cycles; latency/l2/mib/1 273.19 cycles
  port_bandwidth: 48.5 GB/s             # host_memory/read/lines 48.516 GB/s
  port_interval: 1.74 ns                # host_memory/read/32_of_128 18.41 GB/s

contexts:
  time_slice: 2041600 ns                # contexts/slice/all_warps 2041600 ns
  switch_latency: 137380 ns             # contexts/dry_to_new 137380 ns
  preemption_latency: 55480 ns          # contexts/busy_to_new/all_warps 192860 ns; contexts/dry_to_new 137380 ns
  mig_profiles: h100                    # NVIDIA H100 80GB HBM3; device/memory_bytes 85017493504

power:
  limit: 700 W                          # power/limit 700 W
  idle: 127 W                           # power/idle 127.17 W
  window: 949 ms                        # power/response/wgmma: 762 W from 41 to 857 ms
  peak_share: 1.09                      # power/response/wgmma: 762 W from 41 to 857 ms
  interval: 41 ms                       # power/response/wgmma: 762 W from 41 to 857 ms
  voltage_slope: 2.63                   # clock/mma/zeros/long 1.7968 GHz; power/capped/main_loop/copied_kib/0 699.97 W
                                        # power/capped/main_loop/copied_kib/0 832290 events/ns
                                        # power/main_loop/copied_kib/0 447.88 W
                                        # power/main_loop/copied_kib/0 305620 events/ns
                                        # power/capped/main_loop/copied_kib/0 1.5832 GHz
                                        # power/capped/main_loop/copied_kib/32 699.19 W
                                        # power/capped/main_loop/copied_kib/32 754540 events/ns
                                        # power/main_loop/copied_kib/32 551.05 W
                                        # power/main_loop/copied_kib/32 321840 events/ns
                                        # power/capped/main_loop/copied_kib/32 1.4345 GHz
  least_voltage: 0.714                  # clock/mma/zeros/long 1.7968 GHz; power/capped/main_loop/copied_kib/0 699.97 W
                                        # power/capped/main_loop/copied_kib/0 832290 events/ns
                                        # power/main_loop/copied_kib/0 447.88 W
                                        # power/main_loop/copied_kib/0 305620 events/ns
                                        # power/capped/main_loop/copied_kib/0 1.5832 GHz
                                        # power/capped/main_loop/copied_kib/32 699.19 W
                                        # power/capped/main_loop/copied_kib/32 754540 events/ns
                                        # power/main_loop/copied_kib/32 551.05 W
                                        # power/main_loop/copied_kib/32 321840 events/ns
                                        # power/capped/main_loop/copied_kib/32 1.4345 GHz
  measured: true                        # power/logic 281.25 W
  picojoules:
    issue: 122                          # power/one_lane 186.86 W; power/one_lane 467.84 events/ns
    registers: 6                        # power/logic 281.25 W; power/logic 491.49 events/ns; power/one_lane 186.86 W
                                        # power/one_lane 467.84 events/ns
    multiply: 2.31                      # power/multiply 316.8 W; power/multiply 489.66 events/ns
    fp32: 7.3                           # power/fp32 457.61 W; power/fp32 603.85 events/ns
    fp16: 14.9                          # power/fp16 607.72 W; power/fp16 608.16 events/ns
    fp64: 36.6                          # power/fp64 617.01 W; power/fp64 330.04 events/ns
    sfu: 4.51                           # power/sfu 182.37 W; power/sfu 120.6 events/ns
    tensor: 0.979                       # power/main_loop/copied_kib/0 447.88 W
                                        # power/main_loop/copied_kib/0 305620 events/ns
    tensor_fp64: 8.67                   # power/mma/fp64 315.07 W; power/mma/fp64 21293 events/ns
    l1: 3.6                             # power/shared 262.13 W; power/shared 32024 events/ns
    crossbar: 16                        # power/l2/read 397.78 W; power/l2/read 7226.8 events/ns
    l2: 16                              # power/l2/read 397.78 W; power/l2/read 7226.8 events/ns
    l2_link: 28.2                       # power/l2/write 321.08 W; power/l2/write 3854.6 events/ns
    dram_read: 69.5                     # power/dram/read 477.6 W; power/dram/read 2895.4 events/ns
                                        # power/l2/read 397.78 W; power/l2/read 7226.8 events/ns
    dram_write: 58.9                    # power/dram/write 457.38 W; power/dram/write 3023 events/ns
                                        # power/l2/write 321.08 W; power/l2/write 3854.6 events/ns
