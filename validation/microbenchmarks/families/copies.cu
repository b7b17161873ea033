// Copies and memsets against size.
#include <chrono>

#include "validation/microbenchmarks/harness/launch.cuh"

namespace warpline::microbench {
namespace {

constexpr std::size_t kLargestHostCopy = 64 * kMiB;

/// From the first activity's start to the last one's end: the driver may split a copy of pageable memory.
double device_time(Bench& bench, const Action& work) {
  work();
  Series times;
  for (int i = 0; i < 3; ++i) {
    const auto intervals = bench.record(work);
    times.push_back(static_cast<double>(intervals.back().end - intervals.front().start));
  }
  return median(times);
}

double wall_time(const Action& work) {
  Series times;
  for (int i = 0; i < 3; ++i) {
    const auto start = std::chrono::steady_clock::now();
    work();
    check(cudaDeviceSynchronize());
    times.push_back(std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count());
  }
  return median(times);
}

void measure_sizes(Bench& bench, const char* name, std::size_t largest, const std::function<void(std::size_t)>& move) {
  for (std::size_t bytes = 256; bytes <= largest; bytes *= bytes < kMiB ? 16 : 4) {
    const auto work = [&] { move(bytes); };
    bench.measure(path("copies", name, "bytes", bytes), "ns", [&] { return device_time(bench, work); });
    bench.measure(path("copies", name, "on_host/bytes", bytes), "ns", [&] { return wall_time(work); });
  }
}

__global__ void hold_sm(long long nanoseconds) {
  for (const long long start = global_nanoseconds(); global_nanoseconds() - start < nanoseconds;) __nanosleep(500);
}

using Move = std::function<void(cudaStream_t, std::size_t)>;

class Stream {
 public:
  explicit Stream(int priority = 0) { check(cudaStreamCreateWithPriority(&stream_, cudaStreamNonBlocking, priority)); }
  Stream(const Stream&) = delete;
  ~Stream() { cudaStreamDestroy(stream_); }

  cudaStream_t get() const { return stream_; }

 private:
  cudaStream_t stream_ = nullptr;
};

/// The time of a copy in the room that a kernel leaves it on each SM, which shows the size of the driver's blocks and
/// how much a warp of them keeps in flight. With too little room it ends after the kernel.
void measure_beside_kernel(Bench& bench, const char* name, const Move& move) {
  const Stream stream;
  const int warps = bench.device().properties.maxThreadsPerMultiProcessor / kWarpSize;
  for (const int room : {0, 2, 4, 8, 16, 24, 32}) {
    bench.measure(path("copies", name, "beside_kernel/free_warps", room), "ns", [&] {
      const auto work = [&] {
        check(cudaDeviceSynchronize());
        launch(hold_sm, {bench.sms() * 2, (warps - room) / 2 * kWarpSize}, 5'000'000LL);
        move(stream.get(), 256 * kMiB);
      };
      work();
      const auto intervals = bench.record(work);
      return static_cast<double>(intervals.back().end - intervals.front().start);
    });
  }
}

/// How long after the start of a long copy a kernel of one wave ends, which shows how soon the driver's blocks make
/// room.
void measure_kernel_behind(Bench& bench, const char* name, const Move& move) {
  const Stream stream;
  for (const int priority : {0, -1}) {
    const Stream other(priority);
    bench.measure(path("copies", name, "kernel_behind", priority == 0 ? "equal" : "urgent"), "ns", [&] {
      return device_time(bench, [&] {
        check(cudaDeviceSynchronize());
        move(stream.get(), kGiB);
        hold_sm<<<bench.sms() * 2, kLargestBlock, 0, other.get()>>>(0);
      });
    });
  }
}

/// From the launch of a few kernels of 5 µs until the host has seen them end. Their commands share the link with
/// `move`.
void measure_launches_beside(Bench& bench, const char* name, const Move& move) {
  using Clock = std::chrono::steady_clock;
  const Stream copying;
  const Stream launching;
  const auto round_trip = [&](int kernels) {
    double time = 0;
    bench.untraced([&] {
      for (int i = 0; i < 64; ++i) move(copying.get(), kLargestHostCopy);
      time = steadied([&] {
        const auto start = Clock::now();
        for (int i = 0; i < kernels; ++i) hold_sm<<<1, 1, 0, launching.get()>>>(5000);
        check(cudaStreamSynchronize(launching.get()));
        return std::chrono::duration<double, std::nano>(Clock::now() - start).count();
      });
    });
    return time;
  };
  for (const int kernels : {1, 2, 8})
    bench.measure(path("copies", name, "launches_beside", kernels), "ns", [&] { return round_trip(kernels); });
}

}  // namespace

void run_copies(Bench& bench) {
  const Buffer pinned(kLargestHostCopy, Buffer::Place::kPinnedHost);
  std::vector<char> pageable(kLargestHostCopy);
  char* const device = bench.memory();
  const auto copy = [&](const char* name, void* to, const void* from, std::size_t largest) {
    measure_sizes(bench, name, largest,
                  [&](std::size_t bytes) { check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault)); });
  };
  copy("pinned_to_device", device, pinned.data(), kLargestHostCopy);
  copy("device_to_pinned", pinned.data(), device, kLargestHostCopy);
  copy("pageable_to_device", device, pageable.data(), kLargestHostCopy);
  copy("device_to_pageable", pageable.data(), device, kLargestHostCopy);
  copy("device_to_device", device, device + kGiB, kGiB);
  measure_sizes(bench, "memset", kGiB, [&](std::size_t bytes) { check(cudaMemsetAsync(device, 1, bytes)); });
  measure_launches_beside(bench, "nothing", [](cudaStream_t, std::size_t) {});
  measure_launches_beside(bench, "pinned_to_device", [&](cudaStream_t stream, std::size_t bytes) {
    check(cudaMemcpyAsync(device, pinned.data(), bytes, cudaMemcpyDefault, stream));
  });
  measure_launches_beside(bench, "device_to_pinned", [&](cudaStream_t stream, std::size_t bytes) {
    check(cudaMemcpyAsync(pinned.data(), device, bytes, cudaMemcpyDefault, stream));
  });
  const Move within_gpu = [&](cudaStream_t stream, std::size_t bytes) {
    check(cudaMemcpyAsync(device, device + kGiB, bytes, cudaMemcpyDefault, stream));
  };
  const Move fill = [&](cudaStream_t stream, std::size_t bytes) { check(cudaMemsetAsync(device, 1, bytes, stream)); };
  for (const auto measure : {measure_beside_kernel, measure_kernel_behind}) {
    measure(bench, "device_to_device", within_gpu);
    measure(bench, "memset", fill);
  }
}

}  // namespace warpline::microbench
