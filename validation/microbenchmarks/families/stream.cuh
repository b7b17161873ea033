#pragma once

#include "validation/microbenchmarks/harness/launch.cuh"

namespace warpline::microbench {

// One global access to the address %1, which gives %0 and may write %2.
#define WARPLINE_GLOBAL_ACCESS(Name, bytes, text)                                                        \
  struct Name {                                                                                          \
    static constexpr int kBytes = bytes;                                                                 \
    static __device__ unsigned apply(char* address, unsigned value) {                                    \
      unsigned result = 0;                                                                               \
      asm volatile("{.reg .b32 a, b, c;" text "}" : "+r"(result) : "l"(address), "r"(value) : "memory"); \
      return result;                                                                                     \
    }                                                                                                    \
  }
#define WARPLINE_FOLD_FOUR "lop3.b32 a, a, b, c, 0x96; xor.b32 %0, %0, a;"

WARPLINE_GLOBAL_ACCESS(Read4, 4, "ld.global.cg.b32 %0, [%1];");
WARPLINE_GLOBAL_ACCESS(Read16, 16, "ld.global.cg.v4.b32 {%0, a, b, c}, [%1];" WARPLINE_FOLD_FOUR);
WARPLINE_GLOBAL_ACCESS(CachedRead4, 4, "ld.global.b32 %0, [%1];");
WARPLINE_GLOBAL_ACCESS(CachedRead16, 16, "ld.global.v4.b32 {%0, a, b, c}, [%1];" WARPLINE_FOLD_FOUR);
WARPLINE_GLOBAL_ACCESS(Write4, 4, "st.global.b32 [%1], %2;");
WARPLINE_GLOBAL_ACCESS(Write16, 16, "st.global.v4.b32 [%1], {%2, %2, %2, %2};");

/// How a warp's lanes spread: runs of `lanes` adjacent elements that start `pitch` bytes apart. The default is dense.
struct Spread {
  unsigned lanes = 1;
  unsigned pitch = kDense;

  static constexpr unsigned kDense = ~0U;
};

/// The addresses of a streaming kernel. On each trip a block covers one tile, in `unroll` steps.
struct Walk {
  char* base = nullptr;
  Spread spread;
  unsigned step = 0;             ///< Between the accesses of one thread on one trip.
  unsigned advance = 0;          ///< From trip to trip.
  unsigned span = 0;             ///< Where a block wraps round.
  std::size_t block_offset = 0;  ///< Between the spans of consecutive blocks.
  unsigned block_phase = 0;      ///< Between the starting points of consecutive blocks within their spans.
};

template <class Access, int kUnroll>
__global__ void __launch_bounds__(kLargestBlock, 1) stream(int trips, Walk walk, unsigned* output) {
  char* const base = walk.base + blockIdx.x * walk.block_offset + threadIdx.x / walk.spread.lanes * walk.spread.pitch +
                     threadIdx.x % walk.spread.lanes * Access::kBytes;
  unsigned position = blockIdx.x * walk.block_phase % walk.span;
  unsigned sum = 0;
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
    unsigned results[kUnroll];
#pragma unroll
    for (int i = 0; i < kUnroll; ++i) results[i] = Access::apply(base + position + i * walk.step, trip + threadIdx.x);
    position += walk.advance;
    if (position >= walk.span) position -= walk.span;
    for (const unsigned result : results) sum ^= result;
  }
  keep(output, sum);
}

/// A streaming kernel and the addresses it walks.
template <class Access, int kUnroll = 4>
class Stream {
 public:
  Stream(Bench& bench, Shape shape, Spread spread = {}) : bench_(bench), shape_(shape) {
    if (spread.pitch == Spread::kDense) spread.pitch = Access::kBytes;
    walk_.base = bench.memory();
    walk_.spread = spread;
    walk_.step = (shape.threads + spread.lanes - 1) / spread.lanes * spread.pitch;
    walk_.advance = tile();
    walk_.span = 1;
  }

  /// Each block goes round and round its own part of `bytes`.
  Stream& in_private_parts(std::size_t bytes) {
    walk_.span = whole_tiles(bytes / shape_.blocks);
    walk_.block_offset = walk_.span;
    return *this;
  }
  /// Every block goes round all of `bytes`, each from a different start.
  Stream& staggered_over(std::size_t bytes) {
    walk_.span = whole_tiles(bytes);
    walk_.block_phase = whole_tiles(bytes / shape_.blocks);
    return *this;
  }
  /// Every block goes round all of `bytes` from the same start.
  Stream& in_step_over(std::size_t bytes) {
    walk_.span = whole_tiles(bytes);
    return *this;
  }
  /// The blocks take turns at consecutive tiles and never come back, like a grid-stride loop.
  Stream& interleaved() {
    walk_.block_offset = tile();
    walk_.advance = tile() * shape_.blocks;
    walk_.span = Bench::kMemoryBytes / walk_.advance * walk_.advance;
    return *this;
  }
  /// Every warp of every block goes to the same addresses each time.
  Stream& in_one_place() {
    walk_.step = walk_.advance = 0;
    return *this;
  }
  Stream& in(const Buffer& memory) {
    walk_.base = memory.data();
    return *this;
  }
  Stream& from(std::size_t offset) {
    walk_.base += offset;
    return *this;
  }

  /// The trips that take the whole grid across `bytes` of addresses.
  int trips_across(std::size_t bytes) const { return std::max<int>(1, bytes / tile() / shape_.blocks); }
  void run(int trips) const { launch(stream<Access, kUnroll>, shape_, trips, walk_, bench_.output()); }

  double cycles_per_trip(int trips, const Action& prepare = {}) const {
    return bench_.cycles_per_trip(
        trips, [this](int count) { run(count); }, prepare);
  }
  /// Counts the bytes that threads ask for, over the whole grid.
  double bytes_per_cycle(int trips, const Action& prepare = {}) const {
    return bytes_per_trip() / cycles_per_trip(trips, prepare);
  }
  double gb_per_second(int trips, const Action& prepare = {}) const {
    return bytes_per_cycle(trips, prepare) * bench_.ghz();
  }
  double bytes_per_trip() const {
    return static_cast<double>(shape_.blocks) * shape_.threads * kUnroll * Access::kBytes;
  }

 private:
  unsigned tile() const { return walk_.step * kUnroll; }
  unsigned whole_tiles(std::size_t bytes) const {
    return std::max<std::size_t>(1, (bytes + tile() / 2) / tile()) * tile();
  }

  Bench& bench_;
  Shape shape_;
  Walk walk_;
};

constexpr int kArrayThreads = 256;
constexpr std::size_t kArrayTile = kArrayThreads * 4 * sizeof(uint4);

/// One block for each tile, as element-wise kernels are launched: the sum of `kInputs` arrays goes to another.
template <int kInputs>
__global__ void add_arrays(uint4* data, std::size_t array_length) {
  data += static_cast<std::size_t>(blockIdx.x) * blockDim.x * 4 + threadIdx.x;
  uint4 sums[4] = {};
  for (int input = 1; input <= kInputs; ++input) {
    for (int i = 0; i < 4; ++i) {
      const uint4 value = data[input * array_length + i * blockDim.x];
      sums[i] = {sums[i].x + value.x, sums[i].y + value.y, sums[i].z + value.z, sums[i].w + value.w};
    }
  }
  for (int i = 0; i < 4; ++i) data[i * blockDim.x] = sums[i];
}

/// The sum of the `kInputs` arrays that follow `target`, each half a GiB further on, goes there.
template <int kInputs>
void add_arrays_into(char* target, std::size_t bytes) {
  launch(add_arrays<kInputs>, {static_cast<int>(bytes / kArrayTile), kArrayThreads}, reinterpret_cast<uint4*>(target),
         kGiB / 2 / sizeof(uint4));
}

}  // namespace warpline::microbench
