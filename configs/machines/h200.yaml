# NVIDIA H200, as `warpline calibrate` measured it. Beside each value are the measurements behind it.
extends: common/hopper

sm:
  count: 132                            # device/sms 132
  clock: 1980 MHz                       # clock/light_load 1.98 GHz
  max_warps: 64                         # device/threads_per_sm 2048
  max_blocks: 32                        # device/blocks_per_sm 32
  registers: 65536                      # device/registers_per_sm 65536
  pipes:
    fp32:
      interval: 1 cycle                 # pipes/ffma/throughput 124.74 lanes/cycle/SM
      latency: 4 cycles                 # pipes/ffma/latency 4.0606 cycles
    fp16:
      interval: 1 cycle                 # pipes/hfma2/throughput 120.8 lanes/cycle/SM
      latency: 8 cycles                 # pipes/hfma2/latency 8.0823 cycles
    fp64:
      interval: 2 cycles                # pipes/dfma/throughput 63.651 lanes/cycle/SM
      latency: 8 cycles                 # pipes/dfma/latency 8.0593 cycles
    integer:
      interval: 2 cycles                # pipes/lop3/throughput 63.168 lanes/cycle/SM
      latency: 4 cycles                 # pipes/lop3/latency 4.0761 cycles
    multiply:
      interval: 2 cycles                # pipes/imad/throughput 63.569 lanes/cycle/SM
      latency: 4 cycles                 # pipes/imad/latency 4.0606 cycles
    sfu:
      interval: 8 cycles                # pipes/mufu_rsq/throughput 15.933 lanes/cycle/SM
      latency: 17 cycles                # pipes/mufu_rsq/latency 17.085 cycles
    convert:
      interval: 8 cycles                # pipes/f2i/throughput 15.928 lanes/cycle/SM
      latency: 17 cycles                # pipes/f2i/latency 17.07 cycles
    branch:
      latency: 10 cycles                # control/loop/warps/1 28.99 cycles/trip
  tensor:
    fp16_flops: 4096                    # wgmma/f16_ss/n/128/interval/warpgroups/2 69.826 cycles/instruction/SM
                                        # clock/mma/zeros/long 1.8128 GHz
    tf32_flops: 2048                    # wgmma/tf32_ss/n/128/interval/warpgroups/2 69.826 cycles/instruction/SM
                                        # clock/mma/zeros/long 1.8128 GHz
    int8_flops: 8192                    # wgmma/fp8_ss/n/128/interval/warpgroups/2 69.826 cycles/instruction/SM
                                        # clock/mma/zeros/long 1.8128 GHz
    fp64_flops: 256                     # mma/f64_m16n8k8/throughput/warps/4 125.73 FMA/cycle/SM
    synchronous_share: 0.667            # mma/f16_m16n8k16/throughput/warps/16 1250.5 FMA/cycle/SM
                                        # clock/mma/zeros/long 1.8128 GHz
                                        # wgmma/f16_ss/n/128/interval/warpgroups/2 69.826 cycles/instruction/SM
    latency: 18 cycles                  # mma/f16_m16n8k16/latency 26.174 cycles; clock/mma/zeros/long 1.8128 GHz
                                        # mma/f16_m16n8k16/throughput/warps/16 1250.5 FMA/cycle/SM
    fp64_min_interval: 16 cycles        # mma/f64_m8n8k4/throughput/warps/16 63.99 FMA/cycle/SM
    clock_drop: 167 MHz                 # clock/light_load 1.98 GHz; clock/mma/zeros/long 1.8128 GHz
    clock_load_drop: 183 MHz            # clock/mma/zeros/long 1.8128 GHz; clock/main_loop/copied_kib/32/long 1.6298 GHz
    warpgroup_latency: 38 cycles        # wgmma/f16_rs/n/128/latency 139.59 cycles; clock/mma/zeros/long 1.8128 GHz
                                        # wgmma/f16_rs/n/128/interval/warpgroups/2 69.825 cycles/instruction/SM
                                        # control/loop/warps/1 28.99 cycles/trip
    warpgroup_min_interval: 13 cycles   # wgmma/f16_rs/n/8/interval/warpgroups/2 14.169 cycles/instruction/SM
                                        # clock/mma/zeros/long 1.8128 GHz
  jump_interval: 5 cycles               # control/loop/warps/32 42.756 cycles/trip
  special_register_latency: 23 cycles   # control/loop_with_s2r/warps/1 57.05 cycles/trip
                                        # control/loop/warps/1 28.99 cycles/trip
  special_register_interval: 10 cycles  # control/loop_with_s2r/warps/32 80.377 cycles/trip
  barrier_latency: 14 cycles            # control/syncthreads/warps/1 14.634 cycles
                                        # control/loop/warps/1 28.99 cycles/trip
  barrier_interval: 2 cycles            # control/syncthreads/warps/32 76.787 cycles
                                        # control/syncthreads/warps/1 14.634 cycles
  fence_latency: 266 cycles             # control/fence/device 265.82 cycles
  fence_round: 0 cycles                 # control/fence/together/sms/all/warps/16 282.12 cycles
                                        # control/fence/together/sms/all/warps/1 265.32 cycles
  mbarrier_latency: 37 cycles           # async_copy/mbarrier/round_trip 65.217 cycles
                                        # control/loop/warps/1 28.99 cycles/trip
  instruction_fill_interval: 20 cycles  # icache/loop/one_warp/kib/64 2.2334 cycles/instruction
                                        # icache/loop/all_sms/kib/64 2.8018 cycles/instruction
  constant_replay_latency: 11 cycles    # control/ldc/divergent/latency 369.03 cycles
                                        # control/ldc/latency/kib/1 28.028 cycles
  instruction_cache:
    size: 32 KiB                        # icache/loop/one_warp/kib/28 1.0135 cycles/instruction
                                        # icache/loop/one_warp/kib/40 2.2317 cycles/instruction
  constant_cache:
    size: 2 KiB                         # control/ldc/latency/kib/2 27.968 cycles
                                        # control/ldc/latency/kib/4 98.012 cycles
    latency: 28 cycles                  # control/ldc/latency/kib/1 28.028 cycles
  constant_interval: 2 cycles           # control/ldc/divergent/interval 64.001 cycles/instruction/SM

load_store:
  shuffle_latency: 24 cycles            # pipes/shfl/latency 24.108 cycles
  shuffle_interval: 1 cycle             # pipes/shfl/throughput 31.825 lanes/cycle/SM
  collective_latency: 38 cycles         # pipes/redux/latency 44.079 cycles
  wavefront_latency: 2 cycles           # shared/load32/ways/32/latency 85.017 cycles
                                        # shared/load32/ways/1/latency 23.018 cycles

shared:
  carveouts_kib: [0, 8, 16, 32, 64, 100, 132, 164, 196, 228]  # device/shared_bytes_per_sm 233472
  reserved_per_block: 1 KiB             # device/reserved_shared_bytes_per_block 1024
  latency: 23 cycles                    # shared/load32/ways/1/latency 23.018 cycles
  atomic_interval: 1 cycle              # shared/add_int/spread/interval 1.0364 cycles/instruction/SM

l1:
  size: 256 KiB                         # device/shared_bytes_per_sm 233472
  hit_latency: 32 cycles                # latency/l1/kib/16 31.99 cycles
                                        # l1/interval/coalesced32 1.0016 cycles/instruction/SM
  lines_per_cycle: 4                    # l1/interval/own_banks/lines/32 7.9975 cycles/instruction/SM

tma:
  latency: 26 cycles                    # async_copy/tma/tensor/round_trip/l2/bytes/128 338.58 cycles
                                        # async_copy/mbarrier/round_trip 65.217 cycles; latency/l2/mib/1 279.31 cycles
                                        # latency/l1/kib/16 31.99 cycles

gpc:
  sizes: [18, 18, 16, 16, 16, 16, 16, 16]  # topology/gpc_of_sm
  fetch_cache:
    size: 128 KiB                       # icache/loop/one_warp/kib/112 2.2231 cycles/instruction
                                        # icache/loop/one_warp/kib/144 5.6651 cycles/instruction
    latency: 70 cycles                  # control/ldc/latency/kib/32 97.95 cycles
                                        # control/ldc/latency/kib/1 28.028 cycles
  cluster_latency: 98.47 ns             # shared/remote/cluster/2/load32/latency 194.97 cycles
  cluster_bytes_per_cycle: 17 B         # shared/remote/cluster/2/load128/interval 30.009 cycles/instruction/SM
  cluster_barrier_latency: 82 cycles    # control/cluster_sync_relaxed/blocks/2 81.676 cycles

crossbar:
  sm_read_bytes_per_cycle: 128 B        # l2/read/lines/sms/1 123.47 B/cycle
  sm_write_bytes_per_cycle: 32 B        # l2/write/lines/sms/1 31.951 B/cycle
  gpc_read_bytes_per_cycle: 745 B       # l2/read/lines/cluster/16 642.7 B/cycle
                                        # atomics/red_float/one_address 0.28751 lanes/cycle
  gpc_write_bytes_per_cycle: 341 B      # l2/write/lines/cluster/16 294.54 B/cycle
                                        # atomics/red_float/one_address 0.28751 lanes/cycle

l2:
  size: 60 MiB                          # device/l2_bytes 62914560
  clock: 1708 MHz                       # atomics/red_float/one_address 0.28751 lanes/cycle
  slices: 94                            # device/memory_bus_bits 6016
  partitions: 2                         # l2/reread/write/mib/4/latency 414.91 cycles/trip
                                        # atomics/plain_load/round_trip 298.66 cycles/trip
  fill_size: 64 B                       # dram/read/sms/all 4589.5 GB/s; dram/strided/read/32_of/128 1967.1 GB/s
  hit_latency: 142 ns                   # latency/distribution/l2_read_before 281 cycles (mean of 0-100%)
  far_latency: 93 ns                    # latency/distribution/dram 714 cycles (mean of 50-85%)
                                        # latency/distribution/dram 530 cycles (mean of 5-40%)
  partition_link_bandwidth: 1187 GB/s   # l2/footprint/write/mib/24 4746.6 GB/s
  atomic_sector_interval: 0.65 ns       # atomics/red_float/one_line 6.2469 lanes/cycle
  atomic_conflict_interval: 0.73 ns     # atomics/red_int/one_address 0.69084 lanes/cycle
  float_atomic_conflict_interval: 1.76 ns  # atomics/red_float/one_address 0.28751 lanes/cycle

dram:
  size: 140 GiB                         # device/memory_bytes 150109880320
  bandwidth: 4814 GB/s                  # device/memory_ghz 3.201; device/memory_bus_bits 6016
  refresh_share: 0.047                  # dram/read/sms/all 4589.5 GB/s; device/memory_ghz 3.201
                                        # device/memory_bus_bits 6016
  stacks: 6                             # device/memory_bus_bits 6016
  unused_channels: 4                    # device/memory_bus_bits 6016
  latency: 290 ns                       # latency/distribution/dram 667 cycles (mean of 0-100%)
                                        # l2/reread/write/mib/4/latency 414.91 cycles/trip
                                        # atomics/plain_load/round_trip 298.66 cycles/trip
                                        # latency/distribution/dram 714 cycles (mean of 50-85%)
                                        # latency/distribution/dram 530 cycles (mean of 5-40%)
  timing:
    faw: 19.22 ns                       # dram/random/read/bytes/32 1252.3 GB/s; device/memory_bus_bits 6016

launch:
  submit_latency: 5325 ns               # launch/host/launch_and_synchronize 11038 ns; launch/empty/isolated 576 ns
                                        # launch/host/launch 5137.2 ns
  gap: 767 ns                           # launch/untraced/stream_period 1311 ns; launch/empty/queued 544 ns
  graph_gap: 0 ns                       # launch/untraced/graph_period 542.75 ns; launch/empty/queued 544 ns
  end_latency: 258 ns                   # launch/empty/isolated 576 ns; launch/wave/empty 218 ns/wave
  block_interval: 0.6 ns                # launch/block_interval/threads/32 0.60227 ns/block
  block_latency: 218 ns                 # launch/wave/empty 218 ns/wave
  warp_interval: 5 cycles               # launch/wave/threads/1024/busy_trips/0 346 ns/wave
                                        # launch/wave/threads/32/busy_trips/0 248 ns/wave

copy:
  pinned_bandwidth: 54.8 GB/s           # copies/pinned_to_device/bytes/16777216 305700 ns
                                        # copies/pinned_to_device/bytes/67108864 1224300 ns
  pageable_bandwidth: 7.7 GB/s          # copies/pageable_to_device/bytes/16777216 1568700 ns
                                        # copies/pageable_to_device/bytes/67108864 8137800 ns
  latency: 768 ns                       # copies/memset/bytes/256 768 ns

host:
  launch_cost: 3355 ns                  # launch/host/jitter/launch 3355 ns
  graph_launch_cost: 1496 ns            # launch/host/graph_launch 1496 ns
  jitter_percent: [59, 69, 83, 100, 121, 144, 206, 371]  # launch/host/jitter/launch 4886 ns
  memory_latency: 415 ns                # latency/host_memory 2288.4 cycles; latency/l2/mib/1 279.31 cycles
  port_bandwidth: 50.8 GB/s             # host_memory/read/lines 50.841 GB/s
  port_interval: 1.56 ns                # host_memory/read/32_of_128 20.536 GB/s

contexts:
  time_slice: 2047700 ns                # contexts/slice/all_warps 2047700 ns
  switch_latency: 137380 ns             # contexts/dry_to_new 137380 ns
  preemption_latency: 43960 ns          # contexts/busy_to_new/all_warps 181340 ns; contexts/dry_to_new 137380 ns
  mig_profiles: h200                    # NVIDIA H200; device/memory_bytes 150109880320

power:
  limit: 700 W                          # power/limit 700 W
  idle: 125 W                           # power/idle 124.8 W
  window: 921 ms                        # power/response/wgmma: 697 W from 94 to 926 ms
  peak_share: 1                         # power/response/wgmma: 697 W from 94 to 926 ms
  interval: 94 ms                       # power/response/wgmma: 697 W from 94 to 926 ms
  voltage_slope: 1.15                   # clock/mma/zeros/long 1.8128 GHz; power/capped/main_loop/copied_kib/0 690.49 W
                                        # power/capped/main_loop/copied_kib/0 815020 events/ns
                                        # power/main_loop/copied_kib/0 404.07 W
                                        # power/main_loop/copied_kib/0 312880 events/ns
                                        # power/capped/main_loop/copied_kib/0 1.5723 GHz
                                        # power/capped/main_loop/copied_kib/32 687.67 W
                                        # power/capped/main_loop/copied_kib/32 726960 events/ns
                                        # power/main_loop/copied_kib/32 476.06 W
                                        # power/main_loop/copied_kib/32 309800 events/ns
                                        # power/capped/main_loop/copied_kib/32 1.3909 GHz
  least_voltage: 0.714                  # clock/mma/zeros/long 1.8128 GHz; power/capped/main_loop/copied_kib/0 690.49 W
                                        # power/capped/main_loop/copied_kib/0 815020 events/ns
                                        # power/main_loop/copied_kib/0 404.07 W
                                        # power/main_loop/copied_kib/0 312880 events/ns
                                        # power/capped/main_loop/copied_kib/0 1.5723 GHz
                                        # power/capped/main_loop/copied_kib/32 687.67 W
                                        # power/capped/main_loop/copied_kib/32 726960 events/ns
                                        # power/main_loop/copied_kib/32 476.06 W
                                        # power/main_loop/copied_kib/32 309800 events/ns
                                        # power/capped/main_loop/copied_kib/32 1.3909 GHz
  measured: true                        # power/logic 267.95 W
  picojoules:
    issue: 118                          # power/one_lane 181.85 W; power/one_lane 459.87 events/ns
    registers: 5.65                     # power/logic 267.95 W; power/logic 478.3 events/ns; power/one_lane 181.85 W
                                        # power/one_lane 459.87 events/ns
    multiply: 2.51                      # power/multiply 304.42 W; power/multiply 473.02 events/ns
    fp32: 8.15                          # power/fp32 470.07 W; power/fp32 616.33 events/ns
    fp16: 14.8                          # power/fp16 579.01 W; power/fp16 588.49 events/ns
    fp64: 34.5                          # power/fp64 589.98 W; power/fp64 331.66 events/ns
    sfu: 4.39                           # power/sfu 178.23 W; power/sfu 121.47 events/ns
    tensor: 0.822                       # power/main_loop/copied_kib/0 404.07 W
                                        # power/main_loop/copied_kib/0 312880 events/ns
    tensor_fp64: 8.57                   # power/mma/fp64 310.55 W; power/mma/fp64 21306 events/ns
    l1: 3.63                            # power/shared 259.84 W; power/shared 32023 events/ns
    crossbar: 16                        # power/l2/read 428.69 W; power/l2/read 8119.5 events/ns
    l2: 16                              # power/l2/read 428.69 W; power/l2/read 8119.5 events/ns
    l2_link: 27.1                       # power/l2/write 334.74 W; power/l2/write 4214.1 events/ns
    dram_read: 66.1                     # power/dram/read 598.9 W; power/dram/read 4050.7 events/ns
                                        # power/l2/read 428.69 W; power/l2/read 8119.5 events/ns
    dram_write: 55.7                    # power/dram/write 546.99 W; power/dram/write 4001.1 events/ns
                                        # power/l2/write 334.74 W; power/l2/write 4214.1 events/ns

# Left as they are in the base:
#   tma.copy_interval: async_copy/tma/tensor/burst/bytes/128 was not measured
#   host.wake_cost: launch/host/after_rest/beside_neighbour/us/3000 was not measured
