// Shared memory: latency, bandwidth, bank conflicts, atomics, ldmatrix, and another block's memory in a cluster.
#include "validation/microbenchmarks/harness/launch.cuh"

namespace warpline::microbench {
namespace {

constexpr int kAccessesPerTrip = 16;
constexpr int kSpacing = 512;
constexpr int kSharedBytes = 16 * kKiB;

// One access to the address %1, which gives %0. Memory holds zeros and every write keeps it so (%2 is zero).
#define WARPLINE_ACCESS(Name, text)                                                                     \
  struct Name {                                                                                         \
    static __device__ unsigned apply(unsigned address, unsigned zero) {                                 \
      unsigned result = 0;                                                                              \
      asm volatile("{.reg .b32 a, b, c;" text "}" : "+r"(result) : "r"(address), "r"(zero) : "memory"); \
      return result;                                                                                    \
    }                                                                                                   \
  }

WARPLINE_ACCESS(Load32, "ld.volatile.shared.b32 %0, [%1];");
WARPLINE_ACCESS(Load64, "ld.volatile.shared.v2.b32 {%0, a}, [%1];");
WARPLINE_ACCESS(Load128, "ld.volatile.shared.v4.b32 {%0, a, b, c}, [%1];");
WARPLINE_ACCESS(LoadInNoLane, ".reg .pred p; setp.ne.u32 p, %2, 0; @p ld.volatile.shared.b32 %0, [%1];");
WARPLINE_ACCESS(Store32, "st.volatile.shared.b32 [%1], %2;");
WARPLINE_ACCESS(Store128, "st.volatile.shared.v4.b32 [%1], {%2, %2, %2, %2};");
WARPLINE_ACCESS(AddInt, "atom.shared.add.u32 %0, [%1], %2;");
WARPLINE_ACCESS(Increment, "red.shared.add.u32 [%1], 1;");
WARPLINE_ACCESS(AddFloat, "atom.shared.add.f32 %0, [%1], 0f3f800000;");
WARPLINE_ACCESS(LoadMatrix1, "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];");
WARPLINE_ACCESS(LoadMatrix4, "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, a, b, c}, [%1];");
WARPLINE_ACCESS(RemoteLoad32, WARPLINE_SM90("ld.volatile.shared::cluster.b32 %0, [%1];"));
WARPLINE_ACCESS(RemoteLoad128, WARPLINE_SM90("ld.volatile.shared::cluster.v4.b32 {%0, a, b, c}, [%1];"));
WARPLINE_ACCESS(RemoteStore128, WARPLINE_SM90("st.volatile.shared::cluster.v4.b32 [%1], {%2, %2, %2, %2};"));

__device__ unsigned in_next_block(unsigned address) {
  WARPLINE_SM90(asm("mapa.shared::cluster.u32 %0, %0, %1;"
                    : "+r"(address)
                    : "r"((__clusterRelativeBlockRank() + 1) % __clusterSizeInBlocks()));)
  return address;
}

/// With `kChase`, each word holds its own address and each access takes its address from the one before.
template <class Access, bool kChase, bool kRemote>
__global__ void shared_accesses(int trips, unsigned lane_bytes, unsigned zero, unsigned* output) {
  extern __shared__ __align__(16) unsigned words[];
  const unsigned base = kRemote ? in_next_block(shared_address(words)) : shared_address(words);
  const unsigned own_base = shared_address(words);
  for (int i = threadIdx.x; i < kSharedBytes / 4; i += blockDim.x) words[i] = kChase ? own_base + 4 * i : 0;
  kRemote ? cluster_sync() : __syncthreads();
  unsigned address = base + threadIdx.x % kWarpSize * lane_bytes;
  unsigned sum = 0;
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
#pragma unroll
    for (int i = 0; i < kAccessesPerTrip; ++i) {
      if (kChase) {
        address = Access::apply(address, zero);
      } else {
        sum ^= Access::apply(address + i * kSpacing, zero);
      }
    }
    if (!kChase) address += zero;
  }
  keep(output, sum + address);
  if (kRemote) cluster_sync();
}

/// For accesses that cannot return their own address: adds the zero that each returns to the next address.
template <class Access>
__global__ void dependent_accesses(int trips, unsigned lane_bytes, unsigned zero, unsigned* output) {
  extern __shared__ __align__(16) unsigned words[];
  for (int i = threadIdx.x; i < kSharedBytes / 4; i += blockDim.x) words[i] = 0;
  __syncthreads();
  unsigned address = shared_address(words) + threadIdx.x * lane_bytes;
#pragma unroll 1
  for (int i = 0; i < trips; ++i) {
#pragma unroll
    for (int j = 0; j < kAccessesPerTrip; ++j) address += Access::apply(address, zero);
  }
  keep(output, address);
}

template <class Access, bool kRemote = false>
void measure_latency(Bench& bench, const std::string& name, unsigned lane_bytes, Shape shape = {1, 32, kSharedBytes}) {
  bench.measure(path("shared", name, "latency"), "cycles", [&] {
    return loop_cycles(bench, 64, shared_accesses<Access, true, kRemote>, shape, lane_bytes, 0U, bench.output()) /
           kAccessesPerTrip;
  });
}

template <class Access>
void measure_latency_with_add(Bench& bench, const std::string& name, unsigned lane_bytes) {
  bench.measure(path("shared", name, "latency_with_add"), "cycles", [&] {
    return loop_cycles(bench, 64, dependent_accesses<Access>, {1, kWarpSize, kSharedBytes}, lane_bytes, 0U,
                       bench.output()) /
           kAccessesPerTrip;
  });
}

template <class Access, bool kRemote = false>
void measure_interval(Bench& bench, const std::string& name, unsigned lane_bytes, Shape shape = {1, 512, kSharedBytes},
                      int trips = 64) {
  bench.measure(path("shared", name, "interval"), "cycles/instruction/SM", [&] {
    return loop_cycles(bench, trips, shared_accesses<Access, false, kRemote>, shape, lane_bytes, 0U, bench.output()) /
           (kAccessesPerTrip * shape.threads / kWarpSize);
  });
}

void measure_cluster(Bench& bench) {
  const std::size_t bytes = bench.device().exclusive_shared_bytes();
  for (const int cluster : {2, 8}) {
    const std::string name = path("remote/cluster", cluster);
    measure_latency<RemoteLoad32, true>(bench, path(name, "load32"), 4, {cluster, kWarpSize, bytes, cluster});
    measure_interval<RemoteLoad128, true>(bench, path(name, "load128"), 16, {cluster, 512, bytes, cluster}, 16);
    measure_interval<RemoteStore128, true>(bench, path(name, "store128"), 16, {cluster, 512, bytes, cluster}, 16);
  }
  measure_interval<RemoteLoad128, true>(bench, "remote/all_pairs/load128", 16, {bench.sms() / 2 * 2, 512, bytes, 2},
                                        16);
}

}  // namespace

void run_shared(Bench& bench) {
  for (const unsigned ways : {1, 2, 8, 32}) {
    measure_latency<Load32>(bench, path("load32/ways", ways), 4 * ways);
    measure_interval<Load32>(bench, path("load32/ways", ways), 4 * ways);
  }
  measure_latency<Load64>(bench, "load64", 8);
  measure_latency<Load128>(bench, "load128", 16);
  measure_interval<Load64>(bench, "load64", 8);
  measure_interval<Load128>(bench, "load128", 16);
  measure_interval<Load128>(bench, "load128_broadcast", 0);
  measure_interval<LoadInNoLane>(bench, "load_in_no_lane", 4);
  measure_latency_with_add<LoadInNoLane>(bench, "load_in_no_lane", 4);
  measure_interval<Store32>(bench, "store32", 4);
  measure_interval<Store128>(bench, "store128", 16);
  measure_latency_with_add<Load32>(bench, "load32", 4);
  measure_latency_with_add<LoadMatrix1>(bench, "ldmatrix_x1", 16);
  measure_latency_with_add<LoadMatrix4>(bench, "ldmatrix_x4", 16);
  measure_interval<LoadMatrix1>(bench, "ldmatrix_x1", 16);
  measure_interval<LoadMatrix4>(bench, "ldmatrix_x4", 16);
  for (const unsigned lane_bytes : {4, 0}) {
    const char* spread = lane_bytes != 0 ? "spread" : "one_address";
    measure_latency_with_add<AddInt>(bench, path("add_int", spread), lane_bytes);
    measure_interval<AddInt>(bench, path("add_int", spread), lane_bytes);
    measure_interval<Increment>(bench, path("increment", spread), lane_bytes);
    measure_interval<AddFloat>(bench, path("add_float", spread), lane_bytes, {1, 128, kSharedBytes}, 8);
  }
  if (bench.device().capability >= 90) measure_cluster(bench);
}

}  // namespace warpline::microbench
