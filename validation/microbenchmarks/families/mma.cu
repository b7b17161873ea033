// Latency and throughput of mma.sync by shape and type.
#include "validation/microbenchmarks/families/mma.cuh"

namespace warpline::microbench {
namespace {

constexpr int kMmasPerTrip = 32;

WARPLINE_MMA(MmaF16K8, unsigned, "r", 16 * 8 * 8,
             "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%8}, {%0,%1,%2,%3};");
WARPLINE_MMA(
    MmaF16Accumulator, unsigned, "r", 16 * 8 * 16,
    WARPLINE_SM80("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0,%1}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1};"));
WARPLINE_MMA(MmaTf32, unsigned, "r", 16 * 8 * 8,
             WARPLINE_SM80("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
                           "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"));
WARPLINE_MMA(MmaTf32K4, unsigned, "r", 16 * 8 * 4,
             WARPLINE_SM80("mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 "
                           "{%0,%1,%2,%3}, {%4,%5}, {%8}, {%0,%1,%2,%3};"));
WARPLINE_MMA(MmaInt8, unsigned, "r", 16 * 8 * 32,
             WARPLINE_SM80("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 "
                           "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"));
WARPLINE_MMA(MmaF64, double, "d", 8 * 8 * 4,
             WARPLINE_SM80("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%4}, {%8}, {%0,%1};"));

template <class Mma, int kChains>
__global__ void __launch_bounds__(512) mma_chains(int trips, void* output) {
  using Value = typename Mma::Value;
  Value a[4];
  Value b[4];
  Value d[kChains][4];
  for (int i = 0; i < 4; ++i) {
    a[i] = threadIdx.x + i;
    b[i] = threadIdx.x * (i + 2);
    for (int c = 0; c < kChains; ++c) d[c][i] = trips + 4 * c + i;
  }
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
#pragma unroll
    for (int i = 0; i < kMmasPerTrip; ++i) Mma::apply(d[i % kChains], a, b);
  }
  Value sum = 0;
  for (const auto& chain : d) sum += chain[0] + chain[1] + chain[2] + chain[3];
  keep(output, sum);
}

template <class Mma>
void measure_mma(Bench& bench, const char* name) {
  bench.measure(path("mma", name, "latency"), "cycles",
                [&] { return loop_cycles(bench, 64, mma_chains<Mma, 1>, {}, bench.output()) / kMmasPerTrip; });
  for (const int warps : {4, 16}) {
    bench.measure(path("mma", name, "throughput/warps", warps), "FMA/cycle/SM", [&] {
      return warps * kMmasPerTrip * Mma::kMultiplyAdds /
             loop_cycles(bench, 64, mma_chains<Mma, 8>, {1, warps * kWarpSize}, bench.output());
    });
  }
}

}  // namespace

void run_mma(Bench& bench) {
  measure_mma<MmaF16K8>(bench, "f16_m16n8k8");
  if (bench.device().capability < 80) return;
  measure_mma<MmaF16>(bench, "f16_m16n8k16");
  measure_mma<MmaF16Accumulator>(bench, "f16_m16n8k16_f16_sum");
  measure_mma<MmaTf32K4>(bench, "tf32_m16n8k4");
  measure_mma<MmaTf32>(bench, "tf32_m16n8k8");
  measure_mma<MmaInt8>(bench, "int8_m16n8k32");
  measure_mma<MmaF64>(bench, "f64_m8n8k4");
  if (bench.device().capability >= 90) measure_mma<MmaF64K8>(bench, "f64_m16n8k8");
}

}  // namespace warpline::microbench
