// Steady loads on one part of the GPU, and a kernel that runs one while it samples the clock.
#pragma once

#include <cuda_bf16.h>

#include "validation/microbenchmarks/families/bulk_copies.cuh"
#include "validation/microbenchmarks/families/wgmma.cuh"

namespace warpline::microbench {

constexpr int kSegments = 16;
constexpr int kLoadThreads = 2 * kWarpgroupThreads;

struct Sample {
  long long cycle;
  long long nanosecond;
};

/// The loads are sized so that a trip at full duty takes about 2,000 cycles on an H100.
struct Settings {
  int pause = 0;  ///< Rounds of about 64 idle cycles after each trip.
  bool random = true;
  unsigned working_blocks = ~0U;  ///< The others only pause.
  uint4* data = nullptr;
  unsigned tiles = 1;  ///< How much of `data` each block goes round, in trips. A power of two.
};

__device__ inline float random_float(unsigned seed) {
  const unsigned pair = random_half_pair(seed);
  return __low2float(*reinterpret_cast<const __half2*>(&pair)) * (1 + scramble(seed) * 1e-13F);
}

__device__ inline unsigned random_bf16_pair(unsigned seed) {
  const __nv_bfloat162 pair{random_float(2 * seed), random_float(2 * seed + 1)};
  return *reinterpret_cast<const unsigned*>(&pair);
}

template <int kLoads>
struct Reads {
  uint4 values[kLoads + 1];
  unsigned sum = 0;

  __device__ void issue(const Settings& settings, unsigned trip) {
    const uint4* tile =
        settings.data + (blockIdx.x * settings.tiles + (trip & (settings.tiles - 1))) * kLoads * kLoadThreads;
    for (int i = 0; i < kLoads; ++i) values[i] = __ldcg(tile + i * kLoadThreads + threadIdx.x);
  }
  __device__ void use() {
    for (int i = 0; i < kLoads; ++i) sum ^= values[i].x ^ values[i].y ^ values[i].z ^ values[i].w;
  }
};

struct MemoryLoad {
  Reads<8> reads;
  __device__ explicit MemoryLoad(bool /*random*/) {}
  __device__ void run(const Settings& settings, unsigned trip) {
    reads.issue(settings, trip);
    reads.use();
  }
  __device__ float result() { return reads.sum; }
};

struct IdleLoad {
  __device__ explicit IdleLoad(bool /*random*/) {}
  __device__ void run(const Settings& /*settings*/, unsigned /*trip*/) {}
  __device__ float result() { return 0; }
};

/// An outer product, as in the inner loop of a matrix multiplication.
struct FfmaLoad {
  float a[8];
  float b[8];
  float d[64] = {};
  __device__ explicit FfmaLoad(bool random) {
    for (int i = 0; i < 8; ++i) {
      a[i] = random ? static_cast<int>(scramble(16 * threadIdx.x + i + 1)) * 1e-9F : 0;
      b[i] = random ? static_cast<int>(scramble(16 * threadIdx.x + i + 9)) * 1e-9F : 0;
    }
  }
  __device__ void run(const Settings& /*settings*/, unsigned /*trip*/) {
#pragma unroll
    for (int i = 0; i < 1024; ++i) d[i % 64] = fmaf(a[(i / 8 + i / 64) % 8], b[(i + i / 128) % 8], d[i % 64]);
  }
  __device__ float result() { return sum_of(d); }
};

template <int kCount = 64>
struct MmaLoad {
  unsigned a[4][4];
  unsigned b[4][4];
  unsigned d[16][4] = {};
  __device__ explicit MmaLoad(bool random) {
    for (int i = 0; i < 16; ++i) {
      a[i / 4][i % 4] = random ? random_half_pair(32 * threadIdx.x + i) : 0;
      b[i / 4][i % 4] = random ? random_half_pair(32 * threadIdx.x + i + 16) : 0;
    }
  }
  __device__ void run(const Settings& /*settings*/, unsigned /*trip*/) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) MmaF16::apply(d[i % 16], a[(i / 4 + i / 16) % 4], b[i % 4]);
  }
  __device__ float result() {
    unsigned sum = 0;
    for (const auto& tile : d) sum += tile[0] + tile[1] + tile[2] + tile[3];
    return sum;
  }
};

WARPLINE_WGMMA(WgmmaBf16, 128, "m64n256k16.f32.bf16.bf16", WARPLINE_A_SHARED, ", 0, 0");
WARPLINE_WGMMA(WgmmaTf32Wide, 128, "m64n256k8.f32.tf32.tf32", WARPLINE_A_SHARED, "");

template <class Wgmma, int kLoads = 0>
struct WgmmaLoad {
  WgmmaOperands operands;
  Reads<kLoads> reads;
  float d[Wgmma::kRegisters] = {};
  __device__ explicit WgmmaLoad(bool random) : operands(random) {}
  __device__ void run(const Settings& settings, unsigned trip) {
    reads.issue(settings, trip);
    issue_wgmma_group<Wgmma, 8>(d, operands);
    wait_for_wgmma<0>();
    reads.use();
  }
  __device__ float result() { return sum_of(d) + reads.sum; }
};

/// The main loop of a library's product in BF16, on a tile of 128 by 256. Each step has other operands, and the sums
/// begin anew at a depth of 4,096. Bulk copies replace `kCopiedKiB` of a step's 48 KiB, from 8 MiB of `data`.
template <int kCopiedKiB>
struct MainLoop {
  static constexpr unsigned kStages = 4;
  static constexpr unsigned kStageBytes = 2 * WgmmaOperands::kABytes + 256 * 128;
  static constexpr unsigned kSharedBytes = kStages * kStageBytes + kKiB;
  static constexpr unsigned kCopied = kCopiedKiB * kKiB;
  static constexpr double kEvents = 2.0 * 2 * 128 * 256 * 64;
  WgmmaOperands operands;
  Stages stages;
  float d[WgmmaBf16::kRegisters] = {};

  __device__ explicit MainLoop(bool /*random*/)
      : operands(false), stages({nullptr, kStageBytes, threadIdx.x == 0 ? kStages : 0, 0}) {
    extern __shared__ __align__(1024) unsigned tiles[];
    for (unsigned i = threadIdx.x; i < kStages * kStageBytes / 2; i += blockDim.x)
      reinterpret_cast<__nv_bfloat16*>(tiles)[i] = random_float(i);
    WARPLINE_SM90(asm volatile("fence.proxy.async.shared::cta;" ::: "memory");)
    __syncthreads();
  }
  __device__ void run(const Settings& settings, unsigned trip) {
    if (trip % 32 == 0) {
      for (float& sum : d) sum = 0;
    }
    const unsigned warpgroup = __shfl_sync(~0U, threadIdx.x / kWarpgroupThreads, 0);
    for (unsigned step = 2 * trip; step < 2 * trip + 2; ++step) {
      const unsigned tile = stages.buffers + step % kStages * kStageBytes;
      operands.b = WgmmaOperands::describe(tile);
      operands.a = WgmmaOperands::describe(tile + 256 * 128 + warpgroup * WgmmaOperands::kABytes);
      issue_wgmma_group<WgmmaBf16, WgmmaOperands::kSteps>(d, operands);
      if (kCopied != 0 && threadIdx.x == 0) refill(settings, step);
      __syncwarp();
    }
    wait_for_wgmma<0>();
  }
  // Nothing orders a copy with the products that read its stage, whose results do not matter.
  __device__ void refill(const Settings& settings, unsigned step) {
    const unsigned stage = step % kStages;
    if (step >= kStages) stages.wait(stage, (step / kStages - 1) % 2 != 0);
    stages.expect(stage, kCopied);
    stages.load(stage, stage * kStageBytes,
                settings.data + (blockIdx.x * 37 + step) % 170 * kStageBytes / sizeof(uint4), kCopied);
    steps = step + 1;
  }
  __device__ float result() {
    for (unsigned step = max(steps, kStages) - kStages; step < steps; ++step)
      stages.wait(step % kStages, step / kStages % 2 != 0);
    return sum_of(d);
  }

  unsigned steps = 0;  // That have begun a copy.
};

template <class Load>
constexpr std::size_t kSharedBytesOf = WgmmaOperands::kBytes;
template <int kCopiedKiB>
constexpr std::size_t kSharedBytesOf<MainLoop<kCopiedKiB>> = MainLoop<kCopiedKiB>::kSharedBytes;

template <class Load>
__global__ void __launch_bounds__(kLoadThreads, 1)
    sampled(int trips, Settings settings, Sample* samples, float* output) {
  Load load(settings.random);
  float idle = 0;
  samples += blockIdx.x * (kSegments + 1);
  if (threadIdx.x == 0) samples[0] = {clock64(), global_nanoseconds()};
#pragma unroll 1
  for (int segment = 0; segment < kSegments; ++segment) {
#pragma unroll 1
    for (int trip = 0; trip < trips; ++trip) {
      if (blockIdx.x < settings.working_blocks) load.run(settings, segment * trips + trip);
      // The barrier keeps the two warpgroups from filling each other's pauses.
      if (settings.pause != 0) __syncthreads();
#pragma unroll 1
      for (int round = 0; round < settings.pause; ++round) {
        for (int i = 0; i < 14; ++i) asm volatile("mul.rn.f32 %0, %0, %0;" : "+f"(idle));
      }
    }
    if (threadIdx.x == 0) samples[segment + 1] = {clock64(), global_nanoseconds()};
  }
  keep(output, load.result() + idle);
}

static __global__ void fill_random(unsigned* data) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  data[index] = random_bf16_pair(index);
}

template <class Load>
void start_load(Bench& bench, const Settings& settings, int blocks, int trips) {
  launch(sampled<Load>, {blocks, kLoadThreads, kSharedBytesOf<Load>}, trips, settings, bench.output<Sample>(),
         bench.output<float>() + kMiB);
}

/// The clock samples of the latest launch.
class Samples {
 public:
  Samples(Bench& bench, int blocks) : blocks_(blocks), samples_(bench.read_output<Sample>(blocks * (kSegments + 1))) {}

  double cycles() const { return total(&Sample::cycle, 0, kSegments) / blocks_; }
  double ghz(int from = 0, int to = kSegments) const {
    return total(&Sample::cycle, from, to) / total(&Sample::nanosecond, from, to);
  }

  double ghz_of_block(int block) const {
    const Sample* own = &samples_[block * (kSegments + 1)];
    return static_cast<double>(own[kSegments].cycle - own[0].cycle) / (own[kSegments].nanosecond - own[0].nanosecond);
  }

 private:
  double total(long long Sample::*field, int from, int to) const {
    double sum = 0;
    for (int block = 0; block < blocks_; ++block) {
      const Sample* own = &samples_[block * (kSegments + 1)];
      sum += static_cast<double>(own[to].*field - own[from].*field);
    }
    return sum;
  }

  int blocks_;
  std::vector<Sample> samples_;
};

}  // namespace warpline::microbench
