// Kernels whose threads work together. Each takes an input array and an output array.

#include <cooperative_groups.h>
#include <cuda_awbarrier_primitives.h>
#include <cuda_pipeline_primitives.h>
#include <mma.h>

#include "tests/traces/sass/kernels/thread_functions.hpp"

namespace cg = cooperative_groups;
using namespace warpline::sass::testing;

#define KERNEL(name) extern "C" __global__ void name(const unsigned* in, unsigned* out)
#define PER_THREAD(function) \
  KERNEL(run_##function) { out[thread()] = function(in[thread()]); }

__device__ unsigned thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

PER_THREAD(collatz)
PER_THREAD(escape_time)
PER_THREAD(recursion)
PER_THREAD(interpret)
PER_THREAD(local_array)
PER_THREAD(function_pointer)

__constant__ unsigned kPrimes[8] = {2, 3, 5, 7, 11, 13, 17, 19};

KERNEL(constant_table) { out[thread()] = kPrimes[in[thread()] % 8]; }

KERNEL(warp_scan) {
  unsigned sum = in[thread()];
  for (unsigned step = 1; step < 16; step *= 2) {
    const unsigned before = __shfl_up_sync(~0U, sum, step, 16);
    if (threadIdx.x % 16 >= step) sum += before;
  }
  out[thread()] = sum + __shfl_xor_sync(~0U, in[thread()], 5) + __shfl_down_sync(~0U, in[thread()], 3);
}

/// The lanes with equal keys form a group each, and every group sums its own values.
KERNEL(sum_by_key) {
  const unsigned value = in[thread()];
  const unsigned peers = __match_any_sync(~0U, value % 5);
  out[thread()] = __reduce_add_sync(peers, value) + __popc(__ballot_sync(peers, value & 8));
}

KERNEL(bitonic_sort) {
  __shared__ unsigned keys[128];
  const unsigned self = threadIdx.x;
  keys[self] = in[thread()];
  for (unsigned size = 2; size <= 128; size *= 2) {
    for (unsigned distance = size / 2; distance > 0; distance /= 2) {
      __syncthreads();
      const unsigned other = self ^ distance;
      if (other > self && (keys[self] > keys[other]) == ((self & size) == 0)) {
        const unsigned kept = keys[self];
        keys[self] = keys[other];
        keys[other] = kept;
      }
    }
  }
  __syncthreads();
  out[thread()] = keys[self];
}

KERNEL(count_in_block) {
  const unsigned value = in[thread()];
  out[thread()] = __syncthreads_count(value & 1) + 1000 * !!__syncthreads_or(value % 97 == 0) +
                  2000 * !!__syncthreads_and(value % 89);
}

/// The float sum is a compare-and-swap loop in shared memory.
KERNEL(histogram) {
  __shared__ unsigned counts[16];
  __shared__ float sums[16];
  if (threadIdx.x < 16) sums[threadIdx.x] = counts[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&counts[in[thread()] % 16], 1);
  atomicAdd(&sums[in[thread()] % 16], 2.0F);
  __syncthreads();
  if (threadIdx.x < 16) atomicAdd(&out[threadIdx.x], counts[threadIdx.x] + unsigned(sums[threadIdx.x]));
}

KERNEL(hash_insert) {
  const unsigned key = in[thread()] | 1;
  for (unsigned slot = key % 1024; atomicCAS(&out[slot], 0, key) != 0;) slot = (slot + 1) % 1024;
}

/// Every 16th thread takes a lock in out[0] to add to out[1], so lanes of one warp contend too.
KERNEL(locked_sum) {
  if (threadIdx.x % 16 != 0) return;
  while (atomicCAS(out, 0, 1) != 0) __nanosleep(20);
  volatile unsigned* sum = out + 1;
  *sum = *sum + collatz(in[thread()]);
  __threadfence();
  atomicExch(out, 0);
}

/// Blocks fetch items from the counter in out[0] until 64 are done.
KERNEL(work_queue) {
  __shared__ unsigned item;
  while (true) {
    if (threadIdx.x == 0) item = atomicAdd(out, 1);
    __syncthreads();
    const unsigned mine = item;
    __syncthreads();
    if (mine >= 64) return;
    out[1 + mine] = blockIdx.x;
  }
}

/// The same with items of which the first of every four is a hundred times as long as the others.
KERNEL(uneven_queue) {
  __shared__ unsigned item;
  while (true) {
    if (threadIdx.x == 0) item = atomicAdd(out, 1);
    __syncthreads();
    const unsigned mine = item;
    __syncthreads();
    if (mine >= 64) return;
#pragma unroll 1
    for (unsigned step = 0; step < (mine % 4 == 0 ? 1000 : 10); ++step)
      static_cast<volatile unsigned*>(out)[1 + mine] = step;
  }
}

/// The last block to draw stores as many words as the others have left for it.
KERNEL(last_block_sums) {
  if (threadIdx.x != 0) return;
  out[1 + blockIdx.x] = 3;
  __threadfence();
  if (atomicAdd(out, 1) + 1 != gridDim.x) return;
  unsigned count = 0;
  for (unsigned block = 0; block < gridDim.x; ++block) count += __ldcg(&out[1 + block]);
#pragma unroll 1
  for (unsigned word = 0; word < count; ++word) out[64 + word] = word;
}

/// Each block waits at a semaphore in out[0], all its threads together, to add to out[1] in the order of the blocks.
KERNEL(semaphore_chain) {
  for (unsigned state = ~0U; __syncthreads_and(state != blockIdx.x);) {
    if (threadIdx.x == 0) asm volatile("ld.global.acquire.gpu.b32 %0, [%1];" : "=r"(state) : "l"(out) : "memory");
  }
  if (threadIdx.x != 0) return;
  out[1] = out[1] * 3 + collatz(in[blockIdx.x]);
  asm volatile("st.global.release.gpu.b32 [%0], %1;" : : "l"(out), "r"(blockIdx.x + 1) : "memory");
}

KERNEL(rotate_across_grid) {
  const unsigned count = gridDim.x * blockDim.x;
  unsigned value = in[thread()];
  for (int round = 0; round < 3; ++round) {
    out[thread()] = value;
    cg::this_grid().sync();
    value = out[(thread() + 100) % count];
    cg::this_grid().sync();
  }
  out[thread()] = value;
}

/// Thread t copies the first 4 * (t % 5) bytes of its 16, and the block then reads them in reverse.
KERNEL(asynchronous_copy) {
  __shared__ uint4 staged[128];
  __shared__ __mbarrier_t barrier;
  if (threadIdx.x == 0) __mbarrier_init(&barrier, blockDim.x);
  __syncthreads();
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
               :
               : "r"(unsigned(__cvta_generic_to_shared(&staged[threadIdx.x]))), "l"(in + 4 * threadIdx.x),
                 "r"(threadIdx.x % 5 * 4)
               : "memory");
  __pipeline_arrive_on(&barrier);
  const __mbarrier_token_t token = __mbarrier_arrive(&barrier);
  while (!__mbarrier_test_wait(&barrier, token)) {
  }
  const uint4 words = staged[127 - threadIdx.x];
  out[thread()] = words.x + words.y + words.z + words.w;
}

/// Loads four 8x8 matrices of 16-bit elements transposed, and transposes them back in registers.
KERNEL(matrix_round_trip) {
  __shared__ __align__(16) unsigned tile[128];
  tile[threadIdx.x] = in[thread()];
  __syncthreads();
  unsigned parts[4];
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(parts[0]), "=r"(parts[1]), "=r"(parts[2]), "=r"(parts[3])
               : "r"(unsigned(__cvta_generic_to_shared(&tile[threadIdx.x % 32 * 4])))
               : "memory");
  for (int i = 0; i < 4; ++i) {
    asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(parts[i]));
    out[blockIdx.x * 128 + 32 * i + threadIdx.x % 32] = parts[i];
  }
}

/// A tensor-core product that passes through a rectifier and, if in[0] is zero, divisions.
KERNEL(tensor_product) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  fragment<matrix_b, 16, 16, 16, half, col_major> b;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0);
  load_matrix_sync(a, reinterpret_cast<const half*>(in), 16);
  load_matrix_sync(b, reinterpret_cast<const half*>(in), 16);
  mma_sync(sum, a, b, sum);
  for (float& element : sum.x) element = element > 1 ? element * element : element;
  for (unsigned time = in[0]; time < 1 + in[1] % 2; ++time) sum.x[0] /= sum.x[1];  // An `if` would be speculated.
  store_matrix_sync(reinterpret_cast<float*>(out), sum, 16, mem_row_major);
}
