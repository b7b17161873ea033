#pragma once

#include "validation/microbenchmarks/harness/launch.cuh"

namespace warpline::microbench {

/// A block moves `bytes` per trip through a ring of `stages` buffers, going round `tiles` tiles of its own.
struct Transfers {
  char* base;
  unsigned bytes;
  unsigned stages;  ///< A power of two, as is `tiles`.
  unsigned tiles;
  unsigned row_bytes = 0;  ///< Of a two-dimensional box; 0 for a plain bulk copy.

  __device__ unsigned tile(unsigned owner, unsigned trip) const { return owner * tiles + (trip & (tiles - 1)); }
  __device__ char* address(unsigned owner, unsigned trip) const {
    return base + static_cast<std::size_t>(tile(owner, trip)) * bytes;
  }
};

/// A block's buffers, with a barrier for each.
struct Stages {
  unsigned buffers;
  unsigned barriers;

  __device__ explicit Stages(const Transfers& transfers, unsigned offset = 0) {
    extern __shared__ __align__(1024) char storage[];
    buffers = shared_address(storage) + offset;
    barriers = buffers + transfers.stages * transfers.bytes;
    for (unsigned stage = 0; stage < transfers.stages; ++stage) {
      WARPLINE_SM90(asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(barrier(stage)) : "memory");)
    }
    WARPLINE_SM90(asm volatile("fence.proxy.async;" ::: "memory");)
  }
  __device__ unsigned barrier(unsigned stage) const { return barriers + 8 * stage; }
  __device__ void expect(unsigned stage, unsigned bytes) const {
    WARPLINE_SM90(asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier(stage)), "r"(bytes)
                               : "memory");)
  }
  __device__ void load(unsigned stage, const Transfers& transfers, unsigned trip) const {
    load(stage, stage * transfers.bytes, transfers.address(blockIdx.x, trip), transfers.bytes);
  }
  __device__ void load(unsigned stage, unsigned offset, const void* from, unsigned bytes) const {
    WARPLINE_SM90(
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                         buffers + offset),
                     "l"(from), "r"(bytes), "r"(barrier(stage))
                     : "memory");)
  }
  __device__ void wait(unsigned stage, bool parity) const {
    WARPLINE_SM90(asm volatile("{.reg .pred done;\nagain:\nmbarrier.try_wait.parity.shared.b64 done, [%0], %1;\n"
                               "@!done bra again;}" ::"r"(barrier(stage)),
                               "r"(static_cast<unsigned>(parity))
                               : "memory");)
  }
};

/// Without an election, the compiler wraps each bulk copy in a loop over the active lanes.
__device__ inline bool is_elected() {
  unsigned elected = 0;
  WARPLINE_SM90(asm volatile("{.reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p;}" : "=r"(elected));)
  return elected != 0;
}

}  // namespace warpline::microbench
