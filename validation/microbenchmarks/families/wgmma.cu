// Interval and latency of wgmma by N, with A in shared memory (ss) or in registers (rs).
#include "validation/microbenchmarks/families/wgmma.cuh"

namespace warpline::microbench {
namespace {

constexpr int kGroupSize = 16;

WARPLINE_WGMMA_F16(8, 4);
WARPLINE_WGMMA_F16(16, 8);
WARPLINE_WGMMA_F16(32, 16);
WARPLINE_WGMMA_F16(128, 64);
WARPLINE_WGMMA(WgmmaTf32, 64, "m64n128k8.f32.tf32.tf32", WARPLINE_A_SHARED, "");
WARPLINE_WGMMA(WgmmaFp8, 64, "m64n128k32.f32.e4m3.e4m3", WARPLINE_A_SHARED, "");

template <class Wgmma, int kCount, int kPendingGroups>
__global__ void wgmma_groups(int trips, float* output) {
  // Zeros, so that the clock stays up, but not zeros that the compiler can see.
  const WgmmaOperands operands(trips < 0);
  float d[Wgmma::kRegisters] = {};
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
    issue_wgmma_group<Wgmma, kCount>(d, operands);
    wait_for_wgmma<kPendingGroups>();
  }
  wait_for_wgmma<0>();
  keep(output, sum_of(d));
}

/// Each group is followed by arithmetic, which can begin once the tensor core's queue has taken the whole group.
template <class Wgmma, int kCount>
__global__ void group_then_arithmetic(int trips, unsigned* cycles_to_issue, float* output) {
  const WgmmaOperands operands(trips < 0);
  float d[Wgmma::kRegisters] = {};
  float value = threadIdx.x;
  unsigned cycles = 0;
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
    const unsigned start = clock();
    issue_wgmma_group<Wgmma, kCount>(d, operands);
    cycles = clock() - start;
#pragma unroll 1
    for (int part = 0; part < 4 + (trips >> 30); ++part) {
#pragma unroll
      for (int i = 0; i < 64; ++i) asm volatile("fma.rn.f32 %0, %0, %0, %0;" : "+f"(value));
    }
    wait_for_wgmma<0>();
  }
  *cycles_to_issue = cycles;
  keep(output, sum_of(d) + value);
}

template <class Wgmma, int... kCounts>
void measure_queue(Bench& bench, const char* kind) {
  const auto measure = [&](int count, auto kernel) {
    for (const int warpgroups : {1, 2}) {
      const std::string name =
          path("wgmma", kind, "queue/n", 2 * Wgmma::kRegisters, "warpgroups", warpgroups, "group", count);
      const auto run = [&] {
        return loop_cycles(bench, 32, kernel, {1, warpgroups * kWarpgroupThreads, WgmmaOperands::kBytes},
                           bench.output(), bench.memory<float>());
      };
      bench.measure(path(name, "with_arithmetic"), "cycles", run);
      bench.measure(path(name, "issue"), "cycles", [&] {
        run();
        return bench.read_output<unsigned>(1).front();
      });
    }
  };
  (measure(kCounts, group_then_arithmetic<Wgmma, kCounts>), ...);
}

/// Two warpgroups multiply, and two more read shared memory as fast as it lets them.
template <class Wgmma>
__global__ void __launch_bounds__(4 * kWarpgroupThreads) products_beside_loads(int groups, int loads, float* output) {
  const WgmmaOperands operands(groups < 0);
  if (__shfl_sync(~0U, threadIdx.x / kWarpgroupThreads, 0) < 2) return multiply_groups<Wgmma>(groups, operands, output);
  const unsigned base = operands.a % 0x4000 * 16 + threadIdx.x * sizeof(uint4);
#pragma unroll 8
  for (int load = 0; load < loads; ++load)
    asm volatile("{.reg .b32 a, b, c, d; ld.volatile.shared.v4.b32 {a, b, c, d}, [%0];}" ::"r"(base));
}

/// One warpgroup multiplies, and another keeps the FP32 pipe or the SFU busy for less time than that takes.
template <class Wgmma, bool kOnSfu>
__global__ void __launch_bounds__(2 * kWarpgroupThreads)
    products_beside_arithmetic(int groups, unsigned* cycles, float* output) {
  constexpr int kTrips = 16;
  constexpr int kPerTrip = 128;
  const WgmmaOperands operands(groups < 0);
  if (__shfl_sync(~0U, threadIdx.x / kWarpgroupThreads, 0) == 0)
    return multiply_groups<Wgmma>(groups, operands, output);
  float values[8];
  for (int i = 0; i < 8; ++i) values[i] = threadIdx.x + i;
  const unsigned start = clock();
#pragma unroll 1
  for (int trip = 0; trip < kTrips; ++trip) {
#pragma unroll
    for (int i = 0; i < kPerTrip; ++i) {
      if (kOnSfu) asm volatile("ex2.approx.ftz.f32 %0, %0;" : "+f"(values[i % 8]));
      if (!kOnSfu) asm volatile("fma.rn.f32 %0, %0, %1, %2;" : "+f"(values[i % 6]) : "f"(values[6]), "f"(values[7]));
    }
  }
  *cycles = (static_cast<unsigned>(clock()) - start) / kTrips;
  keep(output, sum_of(values));
}

template <class Wgmma, bool kOnSfu>
void measure_beside_arithmetic(Bench& bench, const char* kind) {
  for (const int groups : {0, 64}) {
    bench.measure(path("wgmma", kind, "beside_arithmetic", kOnSfu ? "sfu" : "fp32", "groups", groups),
                  "cycles/128 instructions", [&] {
                    for (int run = 0; run < 2; ++run) {
                      launch(products_beside_arithmetic<Wgmma, kOnSfu>,
                             {1, 2 * kWarpgroupThreads, WgmmaOperands::kBytes}, groups, bench.output(),
                             bench.memory<float>());
                    }
                    return bench.read_output<unsigned>(1).front();
                  });
  }
}

template <class Wgmma>
void measure_beside_loads(Bench& bench, const char* kind) {
  for (const auto& [groups, loads] : {std::pair{32, 0}, {0, 1024}, {32, 256}, {32, 512}, {32, 1024}}) {
    const auto run = [&, groups = groups, loads = loads] {
      launch(products_beside_loads<Wgmma>, {1, 4 * kWarpgroupThreads, WgmmaOperands::kBytes}, groups, loads,
             bench.output<float>());
    };
    bench.measure(path("wgmma", kind, "beside_loads/groups", groups, "loads", loads), "ns",
                  [&] { return bench.time(run); });
  }
}

template <class Wgmma>
void measure_wgmma(Bench& bench, const char* kind) {
  const std::string name = path("wgmma", kind, "n", 2 * Wgmma::kRegisters);
  const auto shape = [](int warpgroups) { return Shape{1, warpgroups * kWarpgroupThreads, WgmmaOperands::kBytes}; };
  bench.measure(path(name, "latency"), "cycles",
                [&] { return loop_cycles(bench, 512, wgmma_groups<Wgmma, 1, 0>, shape(1), bench.output<float>()); });
  for (const int warpgroups : {1, 2}) {
    bench.measure(path(name, "interval/warpgroups", warpgroups), "cycles/instruction/SM", [&] {
      return loop_cycles(bench, 64, wgmma_groups<Wgmma, kGroupSize, 1>, shape(warpgroups), bench.output<float>()) /
             (kGroupSize * warpgroups);
    });
  }
}

template <class... Wgmmas>
void measure_each(Bench& bench, const char* kind) {
  (measure_wgmma<Wgmmas>(bench, kind), ...);
}

}  // namespace

void run_wgmma(Bench& bench) {
  if (bench.device().capability != 90) return;
  measure_each<WgmmaSs8, WgmmaSs16, WgmmaSs32, WgmmaSs64, WgmmaSs128, WgmmaSs256>(bench, "f16_ss");
  measure_each<WgmmaRs8, WgmmaRs16, WgmmaRs32, WgmmaRs64, WgmmaRs128, WgmmaRs256>(bench, "f16_rs");
  measure_beside_loads<WgmmaSs128>(bench, "f16_ss");
  measure_beside_loads<WgmmaRs128>(bench, "f16_rs");
  measure_beside_arithmetic<WgmmaSs128, false>(bench, "f16_ss");
  measure_beside_arithmetic<WgmmaSs128, true>(bench, "f16_ss");
  measure_queue<WgmmaSs128, 1, 2, 4, 8, 16>(bench, "f16_ss");
  measure_queue<WgmmaSs256, 2, 4, 8, 16>(bench, "f16_ss");
  measure_queue<WgmmaRs128, 2, 4, 8, 16>(bench, "f16_rs");
  measure_wgmma<WgmmaTf32>(bench, "tf32_ss");
  measure_wgmma<WgmmaFp8>(bench, "fp8_ss");
}

}  // namespace warpline::microbench
