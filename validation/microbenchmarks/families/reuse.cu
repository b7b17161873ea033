// What L2 keeps when more passes through it than it holds: its replacement, its written lines, and eviction hints.
#include <chrono>
#include <thread>

#include "validation/microbenchmarks/families/stream.cuh"

namespace warpline::microbench {
namespace {

WARPLINE_GLOBAL_ACCESS(StreamingRead16, 16, "ld.global.cs.v4.b32 {%0, a, b, c}, [%1];" WARPLINE_FOLD_FOUR);
WARPLINE_GLOBAL_ACCESS(StreamingWrite16, 16, "st.global.cs.v4.b32 [%1], {%2, %2, %2, %2};");
WARPLINE_GLOBAL_ACCESS(LastUseRead16, 16, "ld.global.lu.v4.b32 {%0, a, b, c}, [%1];" WARPLINE_FOLD_FOUR);

/// A block reads its row twice, as a softmax does, and may write another row during the second pass.
template <bool kWrites>
__global__ void __launch_bounds__(kLargestBlock, 2) read_rows_twice(uint4* data, unsigned length, unsigned* output) {
  uint4* const row = data + blockIdx.x * length;
  unsigned sum = 0;
  for (unsigned i = threadIdx.x; i < length; i += blockDim.x) sum ^= Read16::apply(reinterpret_cast<char*>(row + i), 0);
  __syncthreads();
  for (unsigned i = threadIdx.x; i < length; i += blockDim.x) {
    sum ^= Read16::apply(reinterpret_cast<char*>(row + i), 0);
    if (kWrites) row[kGiB / sizeof(uint4) + i] = {sum, sum, sum, sum};
  }
  keep(output, sum);
}

template <class Access>
void pass_over(Bench& bench, std::size_t offset, std::size_t bytes) {
  const auto stream = Stream<Access>(bench, {bench.sms(), 512}).interleaved().from(offset);
  stream.run(stream.trips_across(bytes));
}

/// A copy of what the kernel before it has made from `kInputs` arrays.
template <int kInputs>
void measure_chain(Bench& bench) {
  for (const int mib : {8, 16, 24, 32, 48}) {
    const auto produce = [&] {
      bench.flush_l2();
      add_arrays_into<kInputs>(bench.memory() + kGiB / 2, mib * kMiB);
    };
    bench.measure(path("reuse/chain/inputs", kInputs, "mib", mib), "ns",
                  [&] { return bench.time([&] { add_arrays_into<1>(bench.memory(), mib * kMiB); }, produce); });
  }
}

/// A read of other data has to write back what is still written.
void measure_written_lines(Bench& bench) {
  for (const auto& [written, read, idle_us] :
       {std::array{8, 48, 0}, {16, 48, 0}, {64, 48, 0}, {64, 8, 0}, {64, 16, 0}, {64, 32, 0}, {64, 48, 5000}}) {
    const auto write = [&, written = written, idle_us = idle_us] {
      bench.flush_l2();
      add_arrays_into<0>(bench.memory() + kGiB, written * kMiB);
      std::this_thread::sleep_for(std::chrono::microseconds(idle_us));
    };
    bench.measure(path("reuse/written/mib", written, "read", read, "idle_us", idle_us), "ns",
                  [&, read = read] { return bench.time([&] { pass_over<Read16>(bench, 0, read * kMiB); }, write); });
  }
}

template <bool kWrites>
void measure_rows(Bench& bench) {
  for (const unsigned kib : {64, 96, 128, 160}) {
    bench.measure(path("reuse/rows", kWrites ? "writing" : "reading", "kib", kib), "ns", [&] {
      const auto run = [&] {
        launch(read_rows_twice<kWrites>, {6 * bench.sms(), kLargestBlock}, bench.memory<uint4>(),
               static_cast<unsigned>(kib * kKiB / sizeof(uint4)), bench.output());
      };
      return bench.time(run, bench.flusher());
    });
  }
}

/// Whether 16 MiB, which were read so many times, outlast a stream of other accesses.
template <class Access>
void measure_survival(Bench& bench, const char* name, int reads = 1, int mib = 64) {
  const auto read = [&] { pass_over<Read16>(bench, 0, 16 * kMiB); };
  bench.measure(path("reuse/survival", name, "reads", reads, "mib", mib), "ns", [&] {
    return bench.time(read, [&] {
      bench.flush_l2();
      for (int i = 0; i < reads; ++i) read();
      pass_over<Access>(bench, kGiB, mib * kMiB);
    });
  });
}

}  // namespace

void run_reuse(Bench& bench) {
  measure_chain<0>(bench);
  measure_chain<1>(bench);
  measure_chain<2>(bench);
  measure_written_lines(bench);
  measure_rows<false>(bench);
  measure_rows<true>(bench);
  for (const int mib : {16, 24, 32, 64}) {
    measure_survival<CachedRead16>(bench, "read", 1, mib);
    measure_survival<Write16>(bench, "write", 1, mib);
  }
  measure_survival<CachedRead16>(bench, "read", 3, 32);
  measure_survival<StreamingRead16>(bench, "streaming_read");
  measure_survival<StreamingWrite16>(bench, "streaming_write");
  measure_survival<LastUseRead16>(bench, "last_use_read");
}

}  // namespace warpline::microbench
