// Branches, special registers, constants, barriers and fences.
#include <algorithm>

#include "validation/microbenchmarks/harness/launch.cuh"

namespace warpline::microbench {
namespace {

constexpr int kUnroll = 16;
constexpr int kConstantWords = 15 * kKiB;

__constant__ unsigned constant_chain[kConstantWords];

__global__ void taken_branch(int trips, float* output) {
  float value = threadIdx.x;
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) value = fmaf(value, value, 1);
  keep(output, value);
}

/// Lanes whose index has a bit of `mask` take one arm of kUnroll dependent instructions, and the rest another.
__global__ void if_else(int trips, unsigned mask, float* output) {
  float value = threadIdx.x;
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
    if ((threadIdx.x + trip) & mask) {
#pragma unroll
      for (int i = 0; i < kUnroll; ++i) asm volatile("fma.rn.f32 %0, %0, %0, %0;" : "+f"(value));
    } else {
#pragma unroll
      for (int i = 0; i < kUnroll; ++i) asm volatile("mul.rn.f32 %0, %0, %0;" : "+f"(value));
    }
  }
  keep(output, value);
}

__device__ __noinline__ float called(float value) { return fmaf(value, value, 1); }

__global__ void calls(int trips, float* output) {
  float value = threadIdx.x;
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) value = called(value);
  keep(output, value);
}

__device__ __noinline__ unsigned descend(unsigned depth, unsigned value) {
  return depth == 0 ? value : __brev(descend(depth - 1, value + 1)) * value;
}

/// Lanes descend to depths that differ in the bits of `mask`.
__global__ void recursion(int trips, unsigned mask, unsigned* output) {
  unsigned value = threadIdx.x;
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) value = descend(8 - (threadIdx.x & mask), value);
  keep(output, value);
}

/// Lanes leave a short loop one after another.
__global__ void ragged_loop(int trips, unsigned mask, float* output) {
  float value = threadIdx.x;
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
#pragma unroll 1
    for (unsigned pass = threadIdx.x & mask; pass < 8; ++pass) value = fmaf(value, value, 1);
    __syncwarp();
  }
  keep(output, value);
}

__global__ void special_register(int trips, unsigned* output) {
  unsigned value = threadIdx.x;
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
    unsigned slot;
    asm volatile("mov.u32 %0, %%warpid;" : "=r"(slot));
    value = value * value + slot;
  }
  keep(output, value);
}

__global__ void chase_constants(int trips, unsigned lane_bytes, unsigned* output) {
  unsigned offset = threadIdx.x % kWarpSize * lane_bytes;
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
#pragma unroll
    for (int i = 0; i < kUnroll; ++i) {
      offset = *reinterpret_cast<const unsigned*>(reinterpret_cast<const char*>(constant_chain) + offset);
    }
  }
  keep(output, offset);
}

enum class Sync { kBlock, kCluster, kRelaxedCluster, kBlockFence, kDeviceFence, kReleaseFence, kSystemFence };

template <Sync kSync, bool kAfterStore = false>
__global__ void synchronise(int trips, volatile unsigned* output) {
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
#pragma unroll
    for (int i = 0; i < kUnroll; ++i) {
      if (kAfterStore) output[i * kKiB + threadIdx.x] = trip;
      if (kSync == Sync::kBlock) __syncthreads();
      if (kSync == Sync::kCluster) cluster_sync();
      if (kSync == Sync::kRelaxedCluster) relaxed_cluster_sync();
      if (kSync == Sync::kBlockFence) __threadfence_block();
      if (kSync == Sync::kDeviceFence) __threadfence();
      if (kSync == Sync::kReleaseFence) asm volatile("fence.acq_rel.gpu;" ::: "memory");
      if (kSync == Sync::kSystemFence) __threadfence_system();
    }
  }
}

/// Each warp computes for a time of its own between two fences, so that they reach theirs one after another.
__global__ void staggered_fences(int trips, float* output) {
  float value = threadIdx.x;
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
    __threadfence();
#pragma unroll 1
    for (unsigned left = scramble(trip * kKiB + threadIdx.x / kWarpSize + blockIdx.x * 32) % 8; left > 0; --left)
      value = fmaf(value, value, 1);
  }
  keep(output, value);
}

/// A store, perhaps a fence, and a chain of arithmetic that needs neither.
template <bool kFenced>
__global__ void store_and_compute(int trips, volatile float* output) {
  float value = threadIdx.x;
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
    output[kKiB + threadIdx.x] = 1;
    if (kFenced) __threadfence();
#pragma unroll 1
    for (int part = 0; part < 2 + (trips >> 30); ++part) {  // A loop keeps the compiler from moving it.
#pragma unroll
      for (int i = 0; i < 4 * kUnroll; ++i) asm volatile("fma.rn.f32 %0, %0, %0, %0;" : "+f"(value));
    }
  }
  output[threadIdx.x] = value;
}

enum class Unit { kFp32, kSfu, kShared };

/// Keeps one unit busy, and reports when the block began and ended.
template <Unit kUnit>
__global__ void compete(int trips, longlong2* times, float* output) {
  __shared__ float words[kUnroll * kWarpSize];
  const long long start = clock64();
  float value = threadIdx.x;
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
#pragma unroll
    for (int i = 0; i < kUnroll; ++i) {
      if (kUnit == Unit::kFp32) value = fmaf(value, value, 1);
      if (kUnit == Unit::kSfu) asm volatile("ex2.approx.ftz.f32 %0, %0;" : "+f"(value));
      if (kUnit == Unit::kShared) value += static_cast<volatile float*>(words)[i * kWarpSize + threadIdx.x % kWarpSize];
    }
    __syncthreads();
  }
  keep(output, value);
  if (threadIdx.x == 0) times[blockIdx.x] = {start, clock64()};
}

/// If older warps go first, an SM's blocks end one after another, and a thin last wave spreads evenly over the SMs.
template <Unit kUnit>
void measure_priority(Bench& bench, const char* unit) {
  constexpr int kThreads = 256;
  const int wave = bench.sms() * bench.device().properties.maxThreadsPerMultiProcessor / kThreads;
  const auto run = [&](int blocks) {
    launch(compete<kUnit>, {blocks, kThreads}, 24, bench.output<longlong2>(), bench.memory<float>());
  };
  bench.measure(path("control/priority", unit, "wave_and_a_quarter"), "ns",
                [&] { return bench.time([&] { run(wave * 5 / 4); }); });
  bench.measure(path("control/priority", unit, "shortest_block"), "of the longest", [&] {
    run(wave);
    run(wave);
    Series lives;
    for (const auto [start, end] : bench.read_output<longlong2>(wave)) lives.push_back(end - start);
    return std::ranges::min(lives) / std::ranges::max(lives);
  });
}

void measure_branches(Bench& bench) {
  float* output = bench.output<float>();
  for (const int warps : {1, 32}) {
    const Shape shape{1, warps * kWarpSize};
    bench.measure(path("control/loop/warps", warps), "cycles/trip",
                  [&] { return loop_cycles(bench, 2048, taken_branch, shape, output); });
    bench.measure(path("control/if_else/uniform/warps", warps), "cycles/trip",
                  [&] { return loop_cycles(bench, 512, if_else, shape, 0U, output); });
    bench.measure(path("control/if_else/divergent/warps", warps), "cycles/trip",
                  [&] { return loop_cycles(bench, 512, if_else, shape, 1U, output); });
    bench.measure(path("control/call/warps", warps), "cycles/trip",
                  [&] { return loop_cycles(bench, 1024, calls, shape, output); });
    for (const unsigned mask : {0, 7}) {
      const char* lanes = mask == 0 ? "uniform" : "divergent";
      bench.measure(path("control/recursion", lanes, "warps", warps), "cycles/trip",
                    [&] { return loop_cycles(bench, 64, recursion, shape, mask, bench.output()); });
      bench.measure(path("control/ragged_loop", lanes, "warps", warps), "cycles/trip",
                    [&] { return loop_cycles(bench, 256, ragged_loop, shape, mask, output); });
    }
    bench.measure(path("control/loop_with_s2r/warps", warps), "cycles/trip",
                  [&] { return loop_cycles(bench, 1024, special_register, shape, bench.output()); });
  }
}

double constant_cycles(Bench& bench, std::size_t footprint, std::size_t stride, unsigned lane_bytes, int warps) {
  std::vector<unsigned> chain(kConstantWords);
  for (std::size_t i = 0; i < chain.size(); ++i) chain[i] = (i * sizeof(unsigned) + stride) % footprint;
  check(cudaMemcpyToSymbol(constant_chain, chain.data(), sizeof(constant_chain)));
  return loop_cycles(bench, 64, chase_constants, {1, warps * kWarpSize}, lane_bytes, bench.output()) / kUnroll;
}

void measure_constants(Bench& bench) {
  for (const int kib : {1, 2, 4, 32, 60}) {
    bench.measure(path("control/ldc/latency/kib", kib), "cycles",
                  [&] { return constant_cycles(bench, kib * kKiB, 64, 0, 1); });
  }
  bench.measure("control/ldc/divergent/latency", "cycles", [&] { return constant_cycles(bench, kKiB, 128, 4, 1); });
  bench.measure("control/ldc/interval", "cycles/instruction/SM",
                [&] { return constant_cycles(bench, kKiB, 64, 0, 32) / 32; });
  bench.measure("control/ldc/divergent/interval", "cycles/instruction/SM",
                [&] { return constant_cycles(bench, kKiB, 128, 4, 32) / 32; });
}

template <Sync kSync, bool kAfterStore = false>
void measure_sync(Bench& bench, const std::string& name, Shape shape = {}, int trips = 8) {
  bench.measure(path("control", name), "cycles", [&] {
    return loop_cycles(bench, trips, synchronise<kSync, kAfterStore>, shape, bench.output()) / kUnroll;
  });
}

}  // namespace

void run_control(Bench& bench) {
  measure_branches(bench);
  measure_constants(bench);
  measure_priority<Unit::kFp32>(bench, "fp32");
  measure_priority<Unit::kSfu>(bench, "sfu");
  measure_priority<Unit::kShared>(bench, "shared");
  for (const int warps : {1, 2, 4, 8, 16, 32}) {
    measure_sync<Sync::kBlock>(bench, path("syncthreads/warps", warps), {1, warps * kWarpSize}, 128);
  }
  measure_sync<Sync::kBlockFence>(bench, "fence/block", {}, 64);
  measure_sync<Sync::kBlockFence, true>(bench, "fence/block_after_store", {}, 64);
  measure_sync<Sync::kDeviceFence>(bench, "fence/device");
  measure_sync<Sync::kDeviceFence, true>(bench, "fence/device_after_store");
  measure_sync<Sync::kDeviceFence, true>(bench, "fence/device_after_store_everywhere", {bench.sms(), 256});
  measure_sync<Sync::kReleaseFence, true>(bench, "fence/release_after_store");
  measure_sync<Sync::kSystemFence, true>(bench, "fence/system_after_store");
  bench.measure("control/fence/none_before_arithmetic", "cycles",
                [&] { return loop_cycles(bench, 64, store_and_compute<false>, {}, bench.output<float>()); });
  bench.measure("control/fence/device_before_arithmetic", "cycles",
                [&] { return loop_cycles(bench, 64, store_and_compute<true>, {}, bench.output<float>()); });
  for (const int sms : {1, 16, bench.sms()}) {
    for (const int warps : {1, 4, 16, 32}) {
      const Shape shape{sms, warps * kWarpSize, bench.device().exclusive_shared_bytes()};
      const std::string where = path("sms", sms == bench.sms() ? "all" : std::to_string(sms), "warps", warps);
      measure_sync<Sync::kDeviceFence>(bench, path("fence/together", where), shape, 4);
      bench.measure(path("control/fence/staggered", where), "cycles",
                    [&] { return loop_cycles(bench, 64, staggered_fences, shape, bench.output<float>()); });
    }
  }
  if (bench.device().capability < 90) return;
  for (const int blocks : {1, 2, 4})
    measure_sync<Sync::kCluster>(bench, path("cluster_sync/everywhere/blocks_per_sm", blocks),
                                 {bench.sms() / 2 * 2 * blocks, 256, 0, 2}, 4);
  for (const int cluster : {2, 8}) {
    const Shape shape{cluster, 128, bench.device().exclusive_shared_bytes(), cluster};
    measure_sync<Sync::kCluster>(bench, path("cluster_sync/blocks", cluster), shape);
    measure_sync<Sync::kRelaxedCluster>(bench, path("cluster_sync_relaxed/blocks", cluster), shape);
  }
}

}  // namespace warpline::microbench
