// Kernel start and drain, the block scheduler's rates, gaps between kernels, and the host's cost of a launch.
#include <algorithm>
#include <chrono>
#include <thread>

#include "validation/microbenchmarks/harness/launch.cuh"
#include "validation/microbenchmarks/harness/probes.hpp"

namespace warpline::microbench {
namespace {

constexpr int kQueued = 32;
constexpr long long kHoldNanoseconds = 1'000'000;

// Each `kCopy` is a kernel of its own, so that a measurement can have one that has never run.
template <int kCopy>
__global__ void empty() {}

template <int kCopy>
__global__ void store_word(unsigned* output) {
  *output = 1;
}

template <int kCopy>
__global__ void load_and_store(const unsigned* input, unsigned* output) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  output[index] = input[index];
}

struct LongParameters {
  unsigned words[512];
};

/// Reads `kLines` lines of the parameters, one after another.
template <int kLines>
__global__ void read_parameters(const __grid_constant__ LongParameters parameters, unsigned* output) {
  unsigned index = 0;
#pragma unroll
  for (int line = 0; line < kLines; ++line) index = parameters.words[index + 64 * line];
  *output = index;
}

/// A chain of 64 dependent instructions for each trip. Without `output` it touches no memory.
__global__ void busy(int trips, float* output) {
  float value = threadIdx.x;
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
#pragma unroll
    for (int i = 0; i < 64; ++i) value = fmaf(value, value, 1);
  }
  if (output != nullptr) *output = value;
}

/// Median duration of, or gap between, operations that were all queued before the first began.
double queued(Bench& bench, const Action& enqueue, bool gap, cudaStream_t stream = nullptr) {
  const auto intervals = bench.record([&] {
    hold_stream(bench, kHoldNanoseconds, stream);
    enqueue();
  });
  Series values;
  for (std::size_t i = 2; i < intervals.size(); ++i) {
    values.push_back(gap ? static_cast<double>(intervals[i].start) - static_cast<double>(intervals[i - 1].end)
                         : intervals[i].duration());
  }
  return median(values);
}

Action repeated(const Action& once, int count = kQueued) {
  return [once, count] {
    for (int i = 0; i < count; ++i) once();
  };
}

void measure_kernel(Bench& bench, const std::string& name, const Action& once) {
  bench.measure(path("launch", name, "isolated"), "ns", [&] { return bench.time(once); });
  bench.measure(path("launch", name, "queued"), "ns", [&] { return queued(bench, repeated(once), false); });
  bench.measure(path("launch", name, "gap"), "ns", [&] { return queued(bench, repeated(once), true); });
}

void measure_small_kernels(Bench& bench) {
  unsigned* const output = bench.output();
  const unsigned* const input = bench.memory<unsigned>();
  const auto first = [&](const char* name, const Action& once) {
    bench.measure(path("launch", name, "first"), "ns", [&] { return bench.record(once).back().duration(); });
  };
  const auto cold = [&](const char* name, const Action& once) {
    bench.measure(path("launch", name, "after_flush"), "ns", [&] { return bench.time(once, bench.flusher()); });
  };
  const auto all_ways = [&](const char* name, const Action& unused_copy, const Action& once) {
    first(name, unused_copy);
    measure_kernel(bench, name, once);
    cold(name, once);
  };
  all_ways(
      "empty", [] { launch(empty<1>, {}); }, [] { launch(empty<0>, {}); });
  all_ways(
      "store", [&] { launch(store_word<1>, {}, output); }, [&] { launch(store_word<0>, {}, output); });
  all_ways(
      "load_store", [&] { launch(load_and_store<1>, {}, input, output); },
      [&] { launch(load_and_store<0>, {}, input, output); });
  const Shape full{8 * bench.sms(), 256};
  all_ways(
      "load_store_everywhere", [&] { launch(load_and_store<2>, full, input, output); },
      [&] { launch(load_and_store<0>, full, input, output); });
  measure_kernel(bench, "parameter_lines/1", [&] { launch(read_parameters<1>, {}, LongParameters{}, output); });
  measure_kernel(bench, "parameter_lines/8", [&] { launch(read_parameters<8>, {}, LongParameters{}, output); });
  measure_kernel(bench, "busy_8_trips", [&] { launch(busy, {}, 8, nullptr); });
  bench.measure("launch/busy_trip", "ns", [&] { return loop_cycles(bench, 64, busy, {}, nullptr) / bench.ghz(); });
  bench.measure("launch/empty/after_other_carveout", "ns", [&] {
    const Shape large{bench.sms(), kWarpSize, bench.device().exclusive_shared_bytes()};
    return bench.time([&] { launch(empty<2>, large); }, [&] { launch(load_and_store<0>, full, input, output); });
  });
}

void measure_grids(Bench& bench) {
  const int sms = bench.sms();
  const std::size_t exclusive = bench.device().exclusive_shared_bytes();
  for (const int threads : {32, 128, 256, 512, 1024}) {
    for (const int per_sm : {1, 2, 8}) {
      bench.measure(path("launch/grid/threads", threads, "blocks_per_sm", per_sm), "ns", [&] {
        return bench.time([&] { launch(empty<0>, {per_sm * sms, threads}); });
      });
    }
    bench.measure(path("launch/block_interval/threads", threads), "ns/block", [&] {
      return bench.time_per_trip(64 * sms, [&](int blocks) { launch(empty<0>, {blocks, threads}); });
    });
    // One block at a time on each SM: a wave takes the block's own time and the time to refill its place.
    for (const int trips : {0, 8}) {
      bench.measure(path("launch/wave/threads", threads, "busy_trips", trips), "ns/wave", [&] {
        return bench.time_per_trip(16, [&](int waves) {
          launch(busy, {waves * sms, threads, exclusive}, trips, nullptr);
        });
      });
    }
  }
  bench.measure("launch/wave/empty", "ns/wave", [&] {
    return bench.time_per_trip(16, [&](int waves) { launch(empty<2>, {waves * sms, kWarpSize, exclusive}); });
  });
  bench.measure("launch/wave/store", "ns/wave", [&] {
    return bench.time_per_trip(16, [&](int waves) {
      launch(store_word<2>, {waves * sms, 1, exclusive}, bench.output());
    });
  });
  measure_kernel(bench, "empty_with_shared", [&] { launch(empty<2>, {sms, 256, exclusive}); });
  if (bench.device().capability < 90) return;
  measure_kernel(bench, "empty_clusters", [&] { launch(empty<2>, {sms / 2 * 2, 256, exclusive, 2}); });
  bench.measure("launch/block_interval/clusters", "ns/block", [&] {
    return bench.time_per_trip(16 * sms, [&](int blocks) { launch(empty<0>, {blocks, 128, 0, 2}); });
  });
}

double host_nanoseconds(const Action& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

/// The time from one queued kernel's start to the next, by events, as a program that nobody traces sees it.
double untraced_period(Bench& bench, const Action& enqueue, cudaStream_t stream) {
  cudaEvent_t events[2];
  for (cudaEvent_t& event : events) check(cudaEventCreate(&event));
  bench.untraced([&] {
    enqueue();
    hold_stream(bench, 4 * kHoldNanoseconds, stream);
    check(cudaEventRecord(events[0], stream));
    repeated(enqueue, 4)();
    check(cudaEventRecord(events[1], stream));
  });
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, events[0], events[1]));
  for (cudaEvent_t event : events) check(cudaEventDestroy(event));
  return 1e6 * milliseconds / (4 * kQueued);
}

/// A chain of kQueued empty kernels in a stream of its own, directly and as a graph.
struct KernelChain {
  cudaStream_t stream = nullptr;
  cudaGraphExec_t graph = nullptr;
  const Action once = [this] { empty<3><<<1, kWarpSize, 0, stream>>>(); };
  const Action by_stream = repeated(once);
  const Action by_graph = [this] { check(cudaGraphLaunch(graph, stream)); };

  KernelChain() {
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    cudaGraph_t captured = nullptr;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    by_stream();
    check(cudaStreamEndCapture(stream, &captured));
    check(cudaGraphInstantiate(&graph, captured));
    check(cudaGraphDestroy(captured));
  }
  ~KernelChain() {
    cudaGraphExecDestroy(graph);
    cudaStreamDestroy(stream);
  }
};

void measure_untraced(Bench& bench) {
  const auto measure = [&](const char* name, const std::function<double(const KernelChain&)>& body) {
    bench.measure(path("launch", name), "ns", [&] { return body(KernelChain()); });
  };
  const auto on_host = [&](const Action& work) {
    Series times;
    bench.untraced(repeated(
        [&] {
          check(cudaDeviceSynchronize());
          times.push_back(host_nanoseconds(work));
        },
        21));
    return median(times);
  };
  measure("untraced/stream_period",
          [&](const auto& chain) { return untraced_period(bench, chain.by_stream, chain.stream); });
  measure("untraced/graph_period",
          [&](const auto& chain) { return untraced_period(bench, chain.by_graph, chain.stream); });
  measure("host/launch", [&](const auto& chain) { return on_host(chain.by_stream) / kQueued; });
  measure("host/graph_launch", [&](const auto& chain) { return on_host(chain.by_graph); });
  measure("host/first_launch", [&](const auto& chain) { return on_host(chain.once); });
  measure("host/graph_launch_and_synchronize", [&](const auto& chain) {
    return on_host([&] {
      chain.by_graph();
      check(cudaStreamSynchronize(chain.stream));
    });
  });
  measure("host/idle_synchronize",
          [&](const auto& chain) { return on_host([&] { cudaStreamSynchronize(chain.stream); }); });
  measure("host/launch_and_synchronize", [&](const auto& chain) {
    return on_host([&] {
      chain.once();
      check(cudaStreamSynchronize(chain.stream));
    });
  });
}

/// The spread of a call's time on the host, in bursts of kQueued to an idle GPU.
void measure_jitter(Bench& bench, const char* name, bool waits) {
  constexpr int kBursts = 600;
  bench.measure_series(
      path("launch/host/jitter", name), "ns at quantiles 1%, 10%, 25%, 50%, 75%, 90%, 99%, 99.9%", [&] {
        const KernelChain chain;
        const Action call = [&] {
          chain.once();
          if (waits) check(cudaStreamSynchronize(chain.stream));
        };
        Series times;
        const Action burst = [&] {
          check(cudaDeviceSynchronize());
          for (int i = 0; i < kQueued; ++i) times.push_back(host_nanoseconds(call));
        };
        bench.untraced(repeated(burst, kBursts));
        std::sort(times.begin(), times.end());
        Series quantiles;
        for (const double share : {0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99, 0.999})
          quantiles.push_back(times[static_cast<std::size_t>(share * static_cast<double>(times.size()))]);
        return quantiles;
      });
}

/// What a launch and the wait for it take after the host has made no call for a while. It spins meanwhile. The
/// neighbour is another thread, which queues kernels in a stream of its own and waits for them.
void measure_after_rest(Bench& bench, bool has_neighbour) {
  for (const int us : {0, 100, 300, 1000, 3000, 10000, 30000}) {
    const std::string name = path("launch/host/after_rest", has_neighbour ? "beside_neighbour" : "alone", "us", us);
    bench.measure_series(name, "ns in all, and in the launch", [&] {
      const KernelChain chain;
      const KernelChain other;
      Series whole;
      Series calls;
      const Action request = [&] {
        const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(us + 20);
        while (std::chrono::steady_clock::now() < end) {
        }
        calls.push_back(host_nanoseconds(chain.once));
        whole.push_back(calls.back() + host_nanoseconds([&] { check(cudaStreamSynchronize(chain.stream)); }));
      };
      bench.untraced([&] {
        const std::jthread neighbour([&](const std::stop_token& stop) {
          while (has_neighbour && !stop.stop_requested()) {
            repeated([&] { hold_stream(bench, 25'000, other.stream); }, 300)();
            cudaStreamSynchronize(other.stream);
          }
        });
        repeated(request, us < 1000 ? 401 : 41)();
      });
      return Series{median(whole), median(calls)};
    });
  }
}

void measure_graph_nodes(Bench& bench) {
  for (const bool gap : {false, true}) {
    bench.measure(gap ? "launch/graph/gap" : "launch/graph/queued", "ns", [&] {
      const KernelChain chain;
      chain.by_graph();
      return queued(bench, chain.by_graph, gap, chain.stream);
    });
  }
}

}  // namespace

void run_launch(Bench& bench) {
  measure_untraced(bench);
  measure_jitter(bench, "launch", false);
  measure_jitter(bench, "launch_and_synchronize", true);
  for (const bool has_neighbour : {false, true}) measure_after_rest(bench, has_neighbour);
  measure_small_kernels(bench);
  measure_grids(bench);
  measure_graph_nodes(bench);
}

}  // namespace warpline::microbench
