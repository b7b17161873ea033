// Asynchronous copies between global and shared memory: cp.async, and the tensor memory accelerator (TMA).
#include <cuda.h>

#include <stdexcept>

#include "validation/microbenchmarks/families/bulk_copies.cuh"
#include "validation/microbenchmarks/families/wgmma.cuh"

namespace warpline::microbench {
namespace {

constexpr int kMostStages = 32;
constexpr unsigned kMatrixPitch = 4 * kKiB;

/// With `kCopies` above one, a trip repeats its copy, which leaves the loop and its barrier a smaller share of the
/// time.
template <bool kTensor, int kCopies = 1>
__global__ void tma_loads(int trips, Transfers transfers, const __grid_constant__ CUtensorMap map) {
  if (!is_elected()) return;
  const Stages stages(transfers);
  const unsigned column_shift = kTensor ? __ffs(kMatrixPitch / transfers.row_bytes) - 1 : 0;
  const unsigned rows = kTensor ? transfers.bytes / transfers.row_bytes : 0;
#pragma unroll 1
  for (unsigned trip = 0; trip < trips + transfers.stages; ++trip) {
    const unsigned stage = trip & (transfers.stages - 1);
    if (trip >= transfers.stages) stages.wait(stage, (trip & transfers.stages) == 0);
    if (trip >= trips) continue;
    stages.expect(stage, kCopies * transfers.bytes);
    [[maybe_unused]] const unsigned buffer = stages.buffers + stage * transfers.bytes;
#pragma unroll
    for (int copy = 0; copy < kCopies; ++copy) {
      if (kTensor) {
        const unsigned tile = transfers.tile(blockIdx.x, trip);
        [[maybe_unused]] const unsigned x = tile * transfers.row_bytes % kMatrixPitch / 2;
        [[maybe_unused]] const unsigned y = (tile >> column_shift) * rows;
        WARPLINE_SM90(asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes "
                                   "[%0], [%1, {%2, %3}], [%4];" ::"r"(buffer),
                                   "l"(&map), "r"(x), "r"(y), "r"(stages.barrier(stage))
                                   : "memory");)
      } else {
        stages.load(stage, transfers, trip);
      }
    }
  }
}

/// Two warpgroups multiply tiles that they read from shared memory, while one more warp fills other buffers there.
__global__ void __launch_bounds__(2 * kWarpgroupThreads + kWarpSize)
    products_beside_copies(int products, int copies, Transfers transfers, float* output) {
  const WgmmaOperands operands(false);
  if (__shfl_sync(~0U, threadIdx.x / kWarpgroupThreads, 0) < 2) {
    multiply_groups<WgmmaSs64>(products, operands, output);
  } else if (is_elected()) {
    const Stages stages(transfers, WgmmaOperands::kBytes);
#pragma unroll 1
    for (unsigned trip = 0; trip < copies + transfers.stages; ++trip) {
      const unsigned stage = trip & (transfers.stages - 1);
      if (trip >= transfers.stages && trip - transfers.stages < copies)
        stages.wait(stage, (trip & transfers.stages) == 0);
      if (trip >= copies) continue;
      stages.expect(stage, transfers.bytes);
      stages.load(stage, transfers, trip);
    }
  }
}

/// Each block of a cluster fetches its share of every tile for all of them.
__global__ void tma_multicast(int trips, Transfers transfers, unsigned cluster) {
  const Stages stages(transfers);
  [[maybe_unused]] const unsigned share = transfers.bytes / cluster;
  [[maybe_unused]] const unsigned offset = blockIdx.x % cluster * share;
  cluster_sync();
#pragma unroll 1
  for (unsigned trip = 0; trip < trips + transfers.stages; ++trip) {
    const unsigned stage = trip & (transfers.stages - 1);
    if (trip >= transfers.stages) {
      stages.wait(stage, (trip & transfers.stages) == 0);
      relaxed_cluster_sync();
    }
    if (trip >= trips) continue;
    stages.expect(stage, transfers.bytes);
    WARPLINE_SM90(asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
                               "[%0], [%1], %2, [%3], %4;" ::"r"(stages.buffers + stage * transfers.bytes + offset),
                               "l"(transfers.address(blockIdx.x / cluster, trip) + offset), "r"(share),
                               "r"(stages.barrier(stage)), "h"(static_cast<unsigned short>((1 << cluster) - 1))
                               : "memory");)
  }
}

/// The barrier's own share of a copy's round trip: the same loop with no bytes to wait for.
__global__ void mbarrier_phases(int trips, Transfers transfers) {
  const Stages stages(transfers);
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
    stages.expect(0, transfers.bytes);
    stages.wait(0, trip & 1);
  }
}

enum class StoreWait { kNone, kSourceRead, kComplete };

template <StoreWait kWait>
__global__ void tma_stores(int trips, Transfers transfers) {
  [[maybe_unused]] const Stages stages(transfers);
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
    WARPLINE_SM90(asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;\n"
                               "cp.async.bulk.commit_group;" ::"l"(transfers.address(blockIdx.x, trip)),
                               "r"(stages.buffers), "r"(transfers.bytes)
                               : "memory");
                  if (kWait == StoreWait::kNone) asm volatile("cp.async.bulk.wait_group.read 4;" ::
                                                                  : "memory");
                  if (kWait == StoreWait::kSourceRead) asm volatile("cp.async.bulk.wait_group.read 0;" ::
                                                                        : "memory");
                  if (kWait == StoreWait::kComplete) asm volatile("cp.async.bulk.wait_group 0;" ::
                                                                      : "memory");)
  }
  WARPLINE_SM90(asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");)
}

template <int kStages>
__global__ void cp_async(int trips, Transfers transfers) {
  extern __shared__ __align__(1024) char storage[];
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
    WARPLINE_SM80(asm volatile("cp.async.cg.shared.global [%0], [%1], 16;\ncp.async.commit_group;\n"
                               "cp.async.wait_group %2;" ::"r"(shared_address(storage) +
                                                               trip % kStages * transfers.bytes + 16 * threadIdx.x),
                               "l"(transfers.address(blockIdx.x, trip) + 16 * threadIdx.x), "n"(kStages - 1)
                               : "memory");)
  }
  WARPLINE_SM80(asm volatile("cp.async.wait_all;" ::: "memory");)
}

Shape one_thread_each(int blocks, const Transfers& transfers, int cluster = 0) {
  return {blocks, 1, transfers.stages * transfers.bytes + 8 * kMostStages, cluster};
}

Shape one_warp_each(int blocks, const Transfers& transfers) {
  return {blocks, kWarpSize, one_thread_each(blocks, transfers).shared_bytes};
}

/// Describes the memory as a matrix of halves, read in boxes of the transfers' size.
CUtensorMap tensor_map(const Transfers& transfers) {
  CUtensorMap map{};
  if (transfers.row_bytes == 0) return map;
  void* encode = nullptr;
  check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000, cudaEnableDefault));
  const cuuint64_t sizes[] = {kMatrixPitch / 2, Bench::kMemoryBytes / kMatrixPitch};
  const cuuint64_t pitch = kMatrixPitch;
  const cuuint32_t box[] = {transfers.row_bytes / 2, transfers.bytes / transfers.row_bytes};
  const cuuint32_t steps[] = {1, 1};
  const CUresult status = reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(encode)(
      &map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, transfers.base, sizes, &pitch, box, steps,
      CU_TENSOR_MAP_INTERLEAVE_NONE,
      transfers.row_bytes == 128 ? CU_TENSOR_MAP_SWIZZLE_128B : CU_TENSOR_MAP_SWIZZLE_NONE,
      CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status != CUDA_SUCCESS) throw std::runtime_error("cuTensorMapEncodeTiled failed");
  return map;
}

template <int kCopies = 1>
double load_cycles(Bench& bench, int blocks, const Transfers& transfers, int trips, const Action& prepare = {}) {
  const CUtensorMap map = tensor_map(transfers);
  const auto kernel = transfers.row_bytes != 0 ? tma_loads<true, kCopies> : tma_loads<false, kCopies>;
  const auto run = [&](int count) { launch(kernel, one_warp_each(blocks, transfers), count, transfers, map); };
  return bench.cycles_per_trip(trips, run, prepare) / kCopies;
}

void measure_tma_loads(Bench& bench) {
  char* const base = bench.memory();
  for (const unsigned row_bytes : {0, 128}) {
    const std::string name = path("async_copy/tma", row_bytes != 0 ? "tensor" : "bulk");
    for (const unsigned bytes : {128, 1024, 8192, 32768}) {
      bench.measure(path(name, "round_trip/l2/bytes", bytes), "cycles", [&] {
        return load_cycles(bench, 1, {base, bytes, 1, 64, row_bytes}, 128);
      });
      bench.measure(path(name, "round_trip/dram/bytes", bytes), "cycles", [&] {
        return load_cycles(bench, 1, {base, bytes, 1, 256, row_bytes}, 128, bench.flusher());
      });
    }
    bench.measure(path(name, "interval"), "cycles", [&] {
      return load_cycles(bench, 1, {base, 128, kMostStages, 64, row_bytes}, 512);
    });
    for (const unsigned bytes : {128, 8192}) {
      bench.measure(path(name, "burst/bytes", bytes), "cycles/copy", [&] {
        return load_cycles<16>(bench, 1, {base, bytes, 4, 64, row_bytes}, 64);
      });
    }
    const Transfers warm{base, 16 * kKiB, 8, 4, row_bytes};
    const Transfers cold{base, 16 * kKiB, 8, 256, row_bytes};
    for (const int blocks : {1, bench.sms()}) {
      const char* where = blocks == 1 ? "one_sm" : "all_sms";
      bench.measure(path(name, "l2", where), "B/cycle",
                    [&] { return blocks * warm.bytes / load_cycles(bench, blocks, warm, 64); });
      bench.measure(path(name, "dram", where), "B/cycle",
                    [&] { return blocks * cold.bytes / load_cycles(bench, blocks, cold, 64, bench.flusher()); });
    }
  }
  for (const unsigned row_bytes : {16, 32, 64}) {
    const Transfers narrow{base, 256 * row_bytes, 8, 8, row_bytes};
    bench.measure(path("async_copy/tma/tensor/l2/one_sm/row_bytes", row_bytes), "B/cycle",
                  [&] { return narrow.bytes / load_cycles(bench, 1, narrow, 64); });
  }
}

/// A kernel of one copy. Its tensor map has to be fetched first.
void measure_first_copies(Bench& bench) {
  for (const unsigned row_bytes : {0, 128}) {
    const Transfers transfers{bench.memory(), 1024, 1, 1, row_bytes};
    const auto kernel = row_bytes != 0 ? tma_loads<true> : tma_loads<false>;
    for (const int blocks : {1, bench.sms()}) {
      const auto run = [&] { launch(kernel, one_warp_each(blocks, transfers), 1, transfers, tensor_map(transfers)); };
      bench.measure(
          path("async_copy/tma", row_bytes != 0 ? "tensor" : "bulk", "first", blocks == 1 ? "one_sm" : "all_sms"), "ns",
          [&] { return bench.time(run); });
    }
  }
}

void measure_copies_beside_products(Bench& bench) {
  const Transfers transfers{bench.memory(), 16 * kKiB, 8, 4};
  const Shape shape{1, 2 * kWarpgroupThreads + kWarpSize,
                    WgmmaOperands::kBytes + one_thread_each(1, transfers).shared_bytes};
  for (const auto& [products, copies] : {std::pair{64, 0}, {0, 128}, {64, 64}, {64, 128}}) {
    const auto run = [&, products = products, copies = copies] {
      launch(products_beside_copies, shape, products, copies, transfers, bench.output<float>());
    };
    bench.measure(path("async_copy/tma/beside_wgmma/groups", products, "copies", copies), "ns",
                  [&] { return bench.time(run); });
  }
}

void measure_multicast(Bench& bench) {
  const Transfers transfers{bench.memory(), 32 * kKiB, 4, 4};
  for (const unsigned cluster : {2, 4}) {
    // Clusters of four leave some SMs of a GPC unused.
    for (const int blocks : {static_cast<int>(cluster), bench.sms() * 10 / 11 / 4 * 4}) {
      bench.measure(path("async_copy/tma/multicast/cluster", cluster, blocks == cluster ? "one" : "many"),
                    "B/cycle/SM delivered", [&] {
                      return transfers.bytes / loop_cycles(bench, 32, tma_multicast,
                                                           one_thread_each(blocks, transfers, cluster), transfers,
                                                           cluster);
                    });
    }
  }
}

void measure_tma_stores(Bench& bench) {
  const auto cycles = [&](auto kernel, int blocks, unsigned bytes, unsigned tiles) {
    const Transfers transfers{bench.memory(), bytes, 1, tiles};
    return loop_cycles(bench, 64, kernel, one_thread_each(blocks, transfers), transfers);
  };
  constexpr unsigned kBytes = 16 * kKiB;
  const std::string name = "async_copy/tma/store";
  for (const unsigned bytes : {128U, kBytes}) {
    bench.measure(path(name, "source_read/bytes", bytes), "cycles",
                  [&] { return cycles(tma_stores<StoreWait::kSourceRead>, 1, bytes, 64); });
    bench.measure(path(name, "complete/bytes", bytes), "cycles",
                  [&] { return cycles(tma_stores<StoreWait::kComplete>, 1, bytes, 64); });
  }
  const auto kernel = tma_stores<StoreWait::kNone>;
  const int sms = bench.sms();
  bench.measure(path(name, "l2/one_sm"), "B/cycle", [&] { return kBytes / cycles(kernel, 1, kBytes, 4); });
  bench.measure(path(name, "l2/all_sms"), "B/cycle", [&] { return sms * kBytes / cycles(kernel, sms, kBytes, 4); });
  bench.measure(path(name, "dram/all_sms"), "B/cycle", [&] { return sms * kBytes / cycles(kernel, sms, kBytes, 128); });
}

void measure_cp_async(Bench& bench) {
  bench.measure("async_copy/cp_async/round_trip/l2", "cycles", [&] {
    return loop_cycles(bench, 256, cp_async<1>, {1, 8, 128}, Transfers{bench.memory(), 128, 1, 128});
  });
  const Transfers transfers{bench.memory(), 16 * kLargestBlock, 4, 4};
  for (const int blocks : {1, bench.sms()}) {
    bench.measure(path("async_copy/cp_async/l2", blocks == 1 ? "one_sm" : "all_sms"), "B/cycle", [&] {
      return blocks * transfers.bytes /
             loop_cycles(bench, 64, cp_async<4>, {blocks, kLargestBlock, 4 * transfers.bytes}, transfers);
    });
  }
}

}  // namespace

void run_async_copy(Bench& bench) {
  if (bench.device().capability >= 80) measure_cp_async(bench);
  if (bench.device().capability < 90) return;
  bench.measure("async_copy/mbarrier/round_trip", "cycles", [&] {
    const Transfers nothing{nullptr, 0, 1, 1};
    return loop_cycles(bench, 512, mbarrier_phases, one_thread_each(1, nothing), nothing);
  });
  measure_tma_loads(bench);
  measure_first_copies(bench);
  measure_copies_beside_products(bench);
  measure_tma_stores(bench);
  measure_multicast(bench);
}

}  // namespace warpline::microbench
