// Kernels that read and write pinned host memory over PCIe.
#include "validation/microbenchmarks/families/stream.cuh"

namespace warpline::microbench {
namespace {

constexpr std::size_t kStreamedBytes = 8 * kMiB;

template <class Access>
void measure_stream(Bench& bench, const Buffer& pinned, const std::string& name, Shape shape, Spread spread = {}) {
  bench.measure(path("host_memory", name), "GB/s", [&] {
    const auto stream = Stream<Access>(bench, shape, spread).interleaved().in(pinned);
    return steadied([&] { return stream.gb_per_second(stream.trips_across(kStreamedBytes), bench.flusher()); });
  });
}

template <class Access>
void measure_shapes(Bench& bench, const Buffer& pinned, const char* name) {
  const Shape everywhere{bench.sms(), 256};
  measure_stream<Access>(bench, pinned, path(name, "lines"), everywhere);
  measure_stream<Access>(bench, pinned, path(name, "64_of_128"), everywhere, {4, 128});
  measure_stream<Access>(bench, pinned, path(name, "32_of_128"), everywhere, {2, 128});
  measure_stream<Access>(bench, pinned, path(name, "one_sm"), {1, kLargestBlock});
}

}  // namespace

void run_host_memory(Bench& bench) {
  const Buffer pinned(4 * kStreamedBytes, Buffer::Place::kPinnedHost);
  measure_shapes<Read16>(bench, pinned, "read");
  measure_shapes<Write16>(bench, pinned, "write");
  // Faster than the link only if the GPU's L2 keeps the host's lines.
  bench.measure("host_memory/reread", "GB/s", [&] {
    const auto stream = Stream<Read16>(bench, {bench.sms(), 256}).staggered_over(4 * kMiB).in(pinned);
    return stream.gb_per_second(stream.trips_across(kStreamedBytes));
  });
}

}  // namespace warpline::microbench
