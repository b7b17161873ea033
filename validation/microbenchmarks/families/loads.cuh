// Steady loads on one part of the GPU, and a kernel that runs one while it samples the clock.
#pragma once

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
  data[index] = random_half_pair(index);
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
