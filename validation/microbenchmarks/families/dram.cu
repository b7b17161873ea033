// DRAM bandwidth by access shape, latency under load, and how much one SM keeps in flight.
#include "validation/microbenchmarks/families/stream.cuh"

namespace warpline::microbench {
namespace {

constexpr std::size_t kStreamBytes = 256 * kMiB;
constexpr int kRandomUnroll = 4;

/// Each warp waits for one load and stores it before it loads again, so the time is the latency under mixed traffic.
template <class T>
__global__ void copy_in_turn(const T* from, T* to, unsigned length) {
#pragma unroll 1
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < length; i += gridDim.x * blockDim.x) to[i] = from[i];
}

/// Each thread updates the first `kUpdated` words of a structure of its own, a word at a time.
template <int kWords, int kUpdated>
__global__ void update_structures(float* words, float factor) {
  words += (blockIdx.x * blockDim.x + threadIdx.x) * kWords;
  float values[kUpdated];
  for (int i = 0; i < kUpdated; ++i) values[i] = words[i];
  for (int i = 0; i < kUpdated; ++i) words[i] = values[i] * factor;
}

/// Runs of `lanes` threads access aligned pieces at random places in 2 GiB.
template <class Access>
__global__ void random_pieces(int trips, char* base, unsigned lanes, unsigned* output) {
  const unsigned piece_bytes = max(32U, lanes * Access::kBytes);
  const unsigned mask = (2 * kGiB - 1) & ~(piece_bytes - 1);
  unsigned counter = (blockIdx.x * blockDim.x + threadIdx.x) / lanes << 12;
  base += threadIdx.x % lanes * Access::kBytes;
  unsigned sum = 0;
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
#pragma unroll
    for (int i = 0; i < kRandomUnroll; ++i) sum ^= Access::apply(base + (scramble(counter++) & mask), trip);
  }
  keep(output, sum);
}

/// One warp makes a chain of `loads` loads, `pitch` bytes apart. All other blocks flood memory for part of that time,
/// so the kernel ends as much later as they have held the chain up.
template <class Flood>
__global__ void __launch_bounds__(kLargestBlock, 1)
    chain_beside_flood(char* memory, int loads, unsigned pitch, int trips, unsigned* output) {
  unsigned sum = 0;
  if (blockIdx.x != 0) {
    char* address = memory + ((blockIdx.x - 1) * kLargestBlock + threadIdx.x) * Flood::kBytes;
#pragma unroll 4
    for (int trip = 0; trip < trips; ++trip, address += (gridDim.x - 1) * kLargestBlock * Flood::kBytes)
      sum ^= Flood::apply(address, trip);
  } else if (threadIdx.x < kWarpSize) {
#pragma unroll 1
    for (int load = 0; load < loads; ++load) sum ^= Read4::apply(memory + kGiB + load * pitch + threadIdx.x * 4, 0);
  }
  keep(output, sum);
}

template <class Flood>
void measure_beside_flood(Bench& bench, const char* flood, std::size_t bytes) {
  const int trips = bytes / ((bench.sms() - 1) * kLargestBlock * Flood::kBytes);
  const auto measure = [&](const char* source, int loads, unsigned pitch) {
    const auto run = [&] {
      launch(chain_beside_flood<Flood>, {bench.sms(), kLargestBlock, bench.device().exclusive_shared_bytes()},
             bench.memory(), loads, pitch, trips, bench.output());
    };
    bench.measure(path("dram/chain_beside", flood, source), "ns", [&] { return bench.time(run, bench.flusher()); });
  };
  measure("from_dram", 128, 4 * kKiB + 512);
  measure("from_l2", 256, 0);
}

template <class Access>
void measure_strided(Bench& bench, const std::string& name, Spread spread = {}, std::size_t bytes = kStreamBytes) {
  bench.measure(path("dram", name), "GB/s", [&] {
    const auto stream = Stream<Access>(bench, {bench.sms(), kLargestBlock}, spread).interleaved();
    return stream.gb_per_second(stream.trips_across(bytes), bench.flusher());
  });
}

template <class Access>
void measure_random(Bench& bench, const char* kind, unsigned lanes) {
  bench.measure(path("dram/random", kind, "bytes", lanes * Access::kBytes), "GB/s", [&] {
    const Shape shape{bench.sms(), kLargestBlock};
    const auto run = [&](int trips) {
      launch(random_pieces<Access>, shape, trips, bench.memory(), lanes, bench.output());
    };
    return static_cast<double>(shape.blocks) * shape.threads * kRandomUnroll * Access::kBytes /
           bench.time_per_trip(4 * lanes, run, bench.flusher());
  });
}

template <int kInputs>
void measure_arrays(Bench& bench, const char* name) {
  bench.measure(path("dram", name), "GB/s", [&] {
    const auto run = [&](int blocks) { add_arrays_into<kInputs>(bench.memory(), blocks * kArrayTile); };
    return (kInputs + 1) * kArrayTile / bench.time_per_trip(kStreamBytes / 2 / kArrayTile, run, bench.flusher());
  });
}

/// Whole short kernels, whose ramp and tail count as much as their steady rate.
void measure_short_copies(Bench& bench) {
  for (const int mib : {1, 2, 4, 8, 16, 32, 64}) {
    const auto run = [&] { add_arrays_into<1>(bench.memory(), mib * kMiB); };
    bench.measure(path("dram/short_copy/cold/mib", mib), "ns", [&] { return bench.time(run, bench.flusher()); });
    bench.measure(path("dram/short_copy/again/mib", mib), "ns", [&] { return bench.time(run); });
  }
}

/// Each warp waits for one load before it issues the next, so a trip's time is the latency under that load.
void measure_loaded_latency(Bench& bench) {
  for (const int warps : {1, 2, 4, 8, 16, 24, 32, 48, 64}) {
    const int blocks_per_sm = warps > 32 ? 2 : 1;
    const Shape shape{bench.sms() * blocks_per_sm, warps / blocks_per_sm * kWarpSize};
    bench.measure(path("dram/loaded_latency/bytes_per_sm", warps * 512), "cycles/trip",
                  [&] { return Stream<Read16, 1>(bench, shape).interleaved().cycles_per_trip(96, bench.flusher()); });
    bench.measure(path("dram/loaded_latency_in_l2/bytes_per_sm", warps * 512), "cycles/trip",
                  [&] { return Stream<Read16, 1>(bench, shape).in_private_parts(8 * kMiB).cycles_per_trip(96); });
  }
}

/// L2 begins as full of written lines as it ends.
template <class T>
void measure_loaded_copies(Bench& bench) {
  for (const int warps : {4, 16, 32, 64}) {
    bench.measure(path("dram/loaded_copy/bytes", kWarpSize * sizeof(T), "warps", warps), "ns", [&] {
      const auto run = [&] {
        launch(copy_in_turn<T>, {bench.sms() * warps / 4, 4 * kWarpSize}, bench.memory<T>(),
               bench.memory<T>() + kGiB / sizeof(T), static_cast<unsigned>(48 * kMiB / sizeof(T)));
      };
      return bench.time(run, [&] { add_arrays_into<1>(bench.memory() + 2 * kGiB, 48 * kMiB); });
    });
  }
}

template <int kWords, int kUpdated>
void measure_structures(Bench& bench) {
  const auto run = [&] {
    launch(update_structures<kWords, kUpdated>, {16 * kMiB / (kWords * 4 * kArrayThreads), kArrayThreads},
           bench.memory<float>(), 2.0F);
  };
  const std::string name = path("dram/structures/words", kWords, "updated", kUpdated);
  bench.measure(path(name, "cold"), "ns", [&] { return bench.time(run, bench.flusher()); });
  bench.measure(path(name, "again"), "ns", [&] { return bench.time(run); });
}

void measure_few_sms(Bench& bench) {
  // Misses wait in L1's data array, so shared memory takes room from them.
  for (const std::size_t kib :
       {std::size_t{0}, std::size_t{160}, bench.device().properties.sharedMemPerBlockOptin / kKiB}) {
    if (kib * kKiB > bench.device().properties.sharedMemPerBlockOptin) continue;
    const Shape shape{1, kLargestBlock, kib * kKiB};
    bench.measure(path("dram/one_sm/lines/shared_kib", kib), "B/cycle", [&] {
      return Stream<CachedRead16, 8>(bench, shape).interleaved().bytes_per_cycle(16, bench.flusher());
    });
    bench.measure(path("dram/one_sm/sectors/shared_kib", kib), "B/cycle", [&] {
      return Stream<CachedRead16, 8>(bench, shape, {2, 160}).interleaved().bytes_per_cycle(8, bench.flusher());
    });
  }
  for (const int sms : {8, 16, 32, 48, 64}) {
    bench.measure(path("dram/read/sms", sms), "GB/s", [&] {
      return Stream<Read16, 8>(bench, {sms, kLargestBlock}).interleaved().gb_per_second(16, bench.flusher());
    });
  }
}

}  // namespace

void run_dram(Bench& bench) {
  measure_strided<Read16>(bench, "read/sms/all");
  measure_strided<Write16>(bench, "write");
  measure_arrays<1>(bench, "copy");
  measure_arrays<2>(bench, "add");
  for (const unsigned pitch : {64, 128, 256, 512, 1024}) {
    const std::size_t bytes = pitch > 128 ? kGiB : kStreamBytes;
    measure_strided<CachedRead16>(bench, path("strided/read/32_of", pitch), {2, pitch}, bytes);
    measure_strided<Write16>(bench, path("strided/write/32_of", pitch), {2, pitch}, bytes);
    if (pitch == 64) continue;
    measure_strided<CachedRead16>(bench, path("strided/read/64_of", pitch), {4, pitch}, bytes);
    measure_strided<Write16>(bench, path("strided/write/64_of", pitch), {4, pitch}, bytes);
  }
  for (const unsigned pitch : {8, 32, 128})
    measure_strided<Write4>(bench, path("strided/write/4_of", pitch), {1, pitch});
  for (const unsigned lanes : {2, 4, 8, 32}) {
    measure_random<CachedRead16>(bench, "read", lanes);
    measure_random<Write16>(bench, "write", lanes);
  }
  measure_random<Write4>(bench, "write", 1);
  measure_short_copies(bench);
  measure_loaded_latency(bench);
  measure_loaded_copies<unsigned>(bench);
  measure_loaded_copies<uint4>(bench);
  measure_beside_flood<Read16>(bench, "nothing", 0);
  measure_beside_flood<Read16>(bench, "reads", 128 * kMiB);
  measure_beside_flood<Write16>(bench, "writes", 128 * kMiB);
  measure_structures<3, 3>(bench);
  measure_structures<7, 7>(bench);
  measure_structures<8, 3>(bench);
  measure_structures<16, 16>(bench);
  measure_few_sms(bench);
}

}  // namespace warpline::microbench
