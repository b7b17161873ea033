#pragma once

#include <cuda_fp16.h>

#include "validation/microbenchmarks/harness/launch.cuh"

namespace warpline::microbench {

/// Two halves drawn from a bell curve, like the weights and activations of a network.
__device__ inline unsigned random_half_pair(unsigned seed) {
  const auto draw = [](unsigned bits) { return (static_cast<int>(__vsadu4(bits, 0)) - 510) / 147.3F; };
  const __half2 pair = __floats2half2_rn(draw(scramble(2 * seed + 1)), draw(scramble(2 * seed + 2)));
  return *reinterpret_cast<const unsigned*>(&pair);
}

// One mma.sync shape. Every shape gets four accumulators (%0-%3) and four registers each of A (%4-%7) and B (%8-%11),
// and its text names those it needs.
#define WARPLINE_MMA(Name, Type, kind, multiply_adds, text)                                                           \
  struct Name {                                                                                                       \
    using Value = Type;                                                                                               \
    static constexpr int kMultiplyAdds = multiply_adds;                                                               \
    static __device__ void apply(Value (&d)[4], const Value (&a)[4], const Value (&b)[4]) {                           \
      asm volatile("" text                                                                                            \
                   : "+" kind(d[0]), "+" kind(d[1]), "+" kind(d[2]), "+" kind(d[3])                                   \
                   : kind(a[0]), kind(a[1]), kind(a[2]), kind(a[3]), kind(b[0]), kind(b[1]), kind(b[2]), kind(b[3])); \
    }                                                                                                                 \
  }

WARPLINE_MMA(MmaF16, unsigned, "r", 16 * 8 * 16,
             WARPLINE_SM80("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                           "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"));
WARPLINE_MMA(MmaF64K8, double, "d", 16 * 8 * 8,
             WARPLINE_SM90("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
                           "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"));

}  // namespace warpline::microbench
