// Load latency against footprint, its distribution in L2 and DRAM, and the reach of the TLBs.
#include <algorithm>
#include <numeric>

#include "validation/microbenchmarks/harness/launch.cuh"

namespace warpline::microbench {
namespace {

constexpr int kLoadsPerTrip = 8;
constexpr int kPointersPerSector = 4;
constexpr int kTimedLoads = 256;
constexpr std::size_t kLineBytes = 128;
// A page and a little more, so that the nodes of a chain spread over L2's sets and slices.
constexpr std::size_t kPageStride = 2 * kMiB + 33 * kLineBytes;

/// A ring of pointers, `stride` bytes apart, visited in leaps long enough to defeat locality.
struct Ring {
  char* base;
  std::size_t stride;
  std::size_t nodes;
  std::size_t leap;

  Ring(char* memory, std::size_t bytes, std::size_t node_stride)
      : base(memory), stride(node_stride), nodes(bytes / node_stride), leap(nodes * 382 / 1000 + 1) {
    while (std::gcd(leap, nodes) != 1) ++leap;
  }
  __device__ void** node(unsigned step) const { return reinterpret_cast<void**>(base + step * leap % nodes * stride); }
};

template <bool kThroughL1>
__device__ void** follow(void** node) {
  if (kThroughL1) asm volatile("ld.global.ca.u64 %0, [%0];" : "+l"(node)::"memory");
  if (!kThroughL1) asm volatile("ld.global.cg.u64 %0, [%0];" : "+l"(node)::"memory");
  return node;
}

/// Fills each node's sector: L2 would have to complete a partly written one from DRAM.
__global__ void link_ring(Ring ring) {
  const unsigned step = (blockIdx.x * blockDim.x + threadIdx.x) / kPointersPerSector;
  if (step < ring.nodes) ring.node(step)[threadIdx.x % kPointersPerSector] = ring.node(step + 1);
}

void link(const Ring& ring) {
  launch(link_ring, {static_cast<int>((ring.nodes * kPointersPerSector + 255) / 256), 256}, ring);
}

/// The whole block touches the first `warm_nodes` in ring order, then one thread follows the ring.
template <bool kThroughL1>
__global__ void chase(int trips, Ring ring, unsigned warm_nodes, void* output) {
  std::size_t sum = 0;
  for (unsigned step = threadIdx.x; step < warm_nodes; step += blockDim.x) {
    sum += reinterpret_cast<std::size_t>(follow<kThroughL1>(ring.node(step)));
  }
  keep(output, sum);
  __syncthreads();
  if (threadIdx.x != 0) return;
  void** node = reinterpret_cast<void**>(ring.base);
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
#pragma unroll
    for (int i = 0; i < kLoadsPerTrip; ++i) node = follow<kThroughL1>(node);
  }
  keep(output, node);
}

/// Each block times the loads of its own stretch of the ring, `rounds` times over, and reports the last round.
template <bool kThroughL1>
__global__ void timed_chase(Ring ring, int rounds, unsigned* latencies) {
  __shared__ unsigned stamps[kTimedLoads + 2];
  __shared__ void* volatile arrived;
  for (int round = 0; round < rounds; ++round) {
    void** node = ring.node(blockIdx.x * (kTimedLoads + 2));
#pragma unroll 1
    for (int i = 0; i < kTimedLoads + 2; ++i) {
      node = follow<kThroughL1>(node);
      arrived = node;
      stamps[i] = clock();
    }
  }
  for (int i = 0; i < kTimedLoads; ++i) latencies[blockIdx.x * kTimedLoads + i] = stamps[i + 2] - stamps[i + 1];
}

template <bool kThroughL1>
double warm_latency(Bench& bench, const Ring& ring, Shape shape = {1, 256}) {
  link(ring);
  return loop_cycles(bench, 128, chase<kThroughL1>, shape, ring, ring.nodes, bench.output()) / kLoadsPerTrip;
}

double first_touch_latency(Bench& bench, const Ring& ring, int trips, const Action& prepare) {
  const auto run = [&](int count) { launch(chase<false>, {}, count, ring, 0U, bench.output()); };
  return bench.cycles_per_trip(trips, run, prepare) / kLoadsPerTrip;
}

template <bool kThroughL1>
Series timed_latencies(Bench& bench, int rounds, bool flush) {
  const Ring ring(bench.memory(), bench.sms() * (kTimedLoads + 2) * kLineBytes, kLineBytes);
  Series latencies;
  // Twice, so that the second run finds its code in the instruction caches.
  for (int run = 0; run < 2; ++run) {
    bench.flush_l2();
    link(ring);
    if (flush) bench.flush_l2();
    launch(timed_chase<kThroughL1>, {bench.sms(), 1}, ring, rounds, bench.output());
  }
  const auto cycles = bench.read_output<unsigned>(bench.sms() * kTimedLoads);
  return {cycles.begin(), cycles.end()};
}

/// The middles of twenty equal shares of the values.
Series quantiles(Series values) {
  constexpr std::size_t kShares = 20;
  std::sort(values.begin(), values.end());
  Series result;
  for (std::size_t i = 0; i < kShares; ++i) result.push_back(values[(2 * i + 1) * values.size() / (2 * kShares)]);
  return result;
}

void measure_distributions(Bench& bench) {
  const auto distribution = [&](const char* name, int rounds, bool flush) {
    bench.measure_series(path("latency/distribution", name), "cycles at quantiles 2.5%, 7.5%, ...", [&] {
      // The clock reads cost what a timed L1 hit takes beyond an untimed one.
      const double overhead = median(timed_latencies<true>(bench, 2, false)) -
                              warm_latency<true>(bench, Ring(bench.memory(), 16 * kKiB, kLineBytes));
      Series latencies = quantiles(timed_latencies<false>(bench, rounds, flush));
      for (double& latency : latencies) latency -= overhead;
      return latencies;
    });
  };
  distribution("l2_read_before", 2, false);
  distribution("l2_written_before", 1, false);
  distribution("dram", 1, true);
}

/// The most that L1 holds beside the carve-out that the driver chooses for a kernel of each shape.
void measure_l1_capacity(Bench& bench) {
  for (const int threads : {32, 128, 256, 512, 1024}) {
    for (const std::size_t shared_kib : {0, 2, 8, 16}) {
      bench.measure(path("latency/l1_capacity/threads", threads, "shared_kib", shared_kib), "KiB", [&] {
        const auto latency = [&](int kib) {
          return warm_latency<true>(bench, Ring(bench.memory(), kib * kKiB, kLineBytes),
                                    {1, threads, shared_kib * kKiB});
        };
        const double hit = latency(4);
        int held = 4;
        for (int step = 128; step >= 4; step /= 2) held += latency(held + step) < 1.1 * hit ? step : 0;
        return held;
      });
    }
  }
}

void measure_footprints(Bench& bench) {
  const auto ring = [&](std::size_t bytes) { return Ring(bench.memory(), bytes, kLineBytes); };
  for (const int kib : {16, 64, 128, 192, 208, 224, 240, 256, 320, 512}) {
    bench.measure(path("latency/l1/kib", kib), "cycles", [&] { return warm_latency<true>(bench, ring(kib * kKiB)); });
  }
  for (const int mib : {1, 4, 16, 20, 24, 28, 32, 40, 48, 64, 128}) {
    bench.measure(path("latency/l2/mib", mib), "cycles", [&] { return warm_latency<false>(bench, ring(mib * kMiB)); });
  }
  const Ring small = ring(kMiB);
  bench.measure("latency/l2_written_before", "cycles", [&] {
    link(small);
    return first_touch_latency(bench, small, 128, [&] {
      bench.flush_l2();
      link(small);
    });
  });
  bench.measure("latency/dram", "cycles", [&] {
    link(small);
    return first_touch_latency(bench, small, 128, bench.flusher());
  });
}

void measure_host_memory(Bench& bench) {
  const Buffer pinned(kMiB, Buffer::Place::kPinnedHost);
  const Ring ring(pinned.data(), pinned.size(), kLineBytes);
  bench.measure("latency/host_memory", "cycles", [&] {
    link(ring);
    return steadied([&] { return first_touch_latency(bench, ring, 32, bench.flusher()); });
  });
  bench.measure("latency/host_memory_read_by_previous_kernel", "cycles", [&] {
    link(ring);
    return first_touch_latency(bench, ring, 32, {});
  });
  bench.measure("latency/host_memory_read_before", "cycles",
                [&] { return warm_latency<false>(bench, Ring(pinned.data(), 64 * kKiB, kLineBytes)); });
}

void measure_tlbs(Bench& bench) {
  for (const std::size_t mib : {16, 32, 64, 128, 256, 512, 1024, 2048}) {
    bench.measure(path("latency/tlb/mib", mib), "cycles",
                  [&] { return warm_latency<false>(bench, Ring(bench.memory(), mib * kMiB, kPageStride)); });
  }
  const Ring pages(bench.memory(), 2 * kGiB, kPageStride);
  bench.measure("latency/tlb/touched_by_previous_kernel", "cycles", [&] {
    link(pages);
    return first_touch_latency(bench, pages, 48, {});
  });
  bench.measure("latency/tlb/after_flush", "cycles", [&] {
    link(pages);
    return first_touch_latency(bench, pages, 48, bench.flusher());
  });
  for (const std::size_t gib : {4, 8, 16, 32, 64}) {
    if (gib * kGiB + 2 * Bench::kMemoryBytes > bench.device().properties.totalGlobalMem) break;
    bench.measure(path("latency/tlb/mib", gib * kKiB), "cycles", [&] {
      const Buffer memory(gib * kGiB);
      return warm_latency<false>(bench, Ring(memory.data(), memory.size(), kPageStride));
    });
  }
}

}  // namespace

void run_latency(Bench& bench) {
  measure_footprints(bench);
  measure_l1_capacity(bench);
  measure_distributions(bench);
  measure_tlbs(bench);
  measure_host_memory(bench);
}

}  // namespace warpline::microbench
