// Two contexts that take turns on the GPU, as two processes do: the time slice and the costs of a switch.
#include <cuda.h>

#include <algorithm>
#include <chrono>
#include <stdexcept>

#include "validation/microbenchmarks/harness/launch.cuh"

namespace warpline::microbench {
namespace {

using HostClock = std::chrono::steady_clock;

constexpr long long kWatchNanoseconds = 60'000'000;
constexpr long long kShortestAbsence = 5'000;
constexpr int kMostTurns = 256;
constexpr int kVisits = 15;

struct Turn {
  long long begin, end;
};

/// The stretches of the global timer in which a context's kernels ran.
struct Turns {
  int count;
  Turn turns[kMostTurns];
};

/// Every warp spins for as long. One thread notes where the timer jumps.
__global__ void watch(long long nanoseconds, Turns* log) {
  const bool notes = blockIdx.x == 0 && threadIdx.x == 0;
  const long long start = global_nanoseconds();
  Turn turn{start, start};
  const auto note = [&] {
    if (notes && log->count < kMostTurns) log->turns[log->count++] = turn;
  };
  while (turn.end - start < nanoseconds) {
    const long long now = global_nanoseconds();
    if (now - turn.end > kShortestAbsence) {
      note();
      turn.begin = now;
    }
    turn.end = now;
  }
  note();
}

template <class Function>
Function* driver_function(const char* name) {
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &function, CUDA_VERSION, cudaEnableDefault));
  if (function == nullptr) throw std::runtime_error(std::string("the driver lacks ") + name);
  return reinterpret_cast<Function*>(function);
}

class Context {
 public:
  Context() {
    if (driver_function<decltype(cuCtxCreate)>("cuCtxCreate")(&handle_, nullptr, 0, 0) != CUDA_SUCCESS)
      throw std::runtime_error("cannot create another context");
    check(cudaMalloc(&log_, sizeof(Turns)));
    start({}, 0);
    take_turns();
  }
  Context(const Context&) = delete;
  ~Context() {
    destroy_(handle_);
    cudaSetDevice(0);
  }

  void start(Shape shape, long long nanoseconds) const {
    set_current_(handle_);
    launch(watch, shape, nanoseconds, log_);
  }
  /// The host's time for a kernel of `nanoseconds`, from its launch to the end of the wait for it.
  double visit(long long nanoseconds) const {
    const auto begin = HostClock::now();
    start({}, nanoseconds);
    check(cudaStreamSynchronize(nullptr));
    return std::chrono::duration<double, std::nano>(HostClock::now() - begin).count();
  }
  std::vector<Turn> take_turns() const {
    set_current_(handle_);
    Turns log;
    check(cudaMemcpy(&log, log_, sizeof log, cudaMemcpyDeviceToHost));
    check(cudaMemset(log_, 0, sizeof log));
    check(cudaDeviceSynchronize());
    return {log.turns, log.turns + std::clamp(log.count, 0, kMostTurns)};
  }

 private:
  decltype(&cuCtxSetCurrent) set_current_ = driver_function<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
  decltype(&cuCtxDestroy) destroy_ = driver_function<decltype(cuCtxDestroy)>("cuCtxDestroy");
  CUcontext handle_ = nullptr;
  Turns* log_ = nullptr;
};

void spin_on_host(int microseconds) {
  const auto end = HostClock::now() + std::chrono::microseconds(microseconds);
  while (HostClock::now() < end) {
  }
}

/// The median time from the end of a turn of `from` to a turn of `to` that comes next.
double handover(const std::vector<Turn>& from, const std::vector<Turn>& to) {
  Series times;
  for (std::size_t i = 0; i < from.size(); ++i) {
    const auto next = std::find_if(to.begin(), to.end(), [&](const Turn& turn) { return turn.begin > from[i].end; });
    if (next != to.end() && (i + 1 == from.size() || next->begin < from[i + 1].begin))
      times.push_back(static_cast<double>(next->begin - from[i].end));
  }
  return median(times);
}

void measure_turns(Bench& bench, const Context& own, const Context& other, const char* name, Shape shape) {
  std::vector<Turn> ours, theirs;
  const auto measure = [&](const char* what, const Action& beside, const std::function<double()>& result) {
    bench.measure(path("contexts", what, name), "ns", [&] {
      own.start(shape, kWatchNanoseconds);
      beside();
      ours = own.take_turns();
      theirs = other.take_turns();
      return result();
    });
  };
  const Action endless = [&] { other.start(shape, kWatchNanoseconds); };
  const Action visits = [&] {
    for (int i = 0; i < kVisits; ++i) {
      spin_on_host(700);
      other.visit(2000);
    }
  };
  measure("slice", endless, [&] {
    Series lengths;
    for (const Turn& turn : ours) lengths.push_back(static_cast<double>(turn.end - turn.begin));
    return median(lengths);
  });
  measure("busy_to_busy", endless, [&] { return handover(ours, theirs); });
  measure("busy_to_new", visits, [&] { return handover(ours, theirs); });
  measure("dry_to_busy", visits, [&] { return handover(theirs, ours); });
}

void measure_contexts(Bench& bench) {
  const Context own, other;
  measure_turns(bench, own, other, "one_warp", {});
  measure_turns(bench, own, other, "all_warps", {2 * bench.sms(), kLargestBlock});
  const std::size_t most_shared = bench.device().properties.sharedMemPerBlockOptin;
  measure_turns(bench, own, other, "all_shared_memory", {bench.sms(), kWarpSize, most_shared});

  const auto visit_after = [&](const Context& before, int pause) {
    Series times;
    for (int i = 0; i < kVisits; ++i) {
      before.visit(0);
      spin_on_host(pause);
      times.push_back(other.visit(0));
    }
    return median(times);
  };
  bench.measure("contexts/visit/after_itself", "ns", [&] { return visit_after(other, 0); });
  for (const int pause : {0, 100, 3000})
    bench.measure(path("contexts/visit/after_other/us", pause), "ns", [&] { return visit_after(own, pause); });
  other.take_turns();

  // Short for as long as a context that has run dry keeps the GPU from a busy one.
  for (const int pause : {0, 10, 20, 40, 80, 160}) {
    bench.measure(path("contexts/visit/beside_busy/us", pause), "ns", [&] {
      own.start({}, 2 * kWatchNanoseconds);
      const double time = visit_after(other, pause);
      own.take_turns();
      return time;
    });
  }
  bench.measure("contexts/dry_to_new", "ns", [&] {
    other.take_turns();
    for (int i = 0; i < kVisits; ++i) {
      own.start({}, 200'000);
      spin_on_host(50);
      other.visit(2000);
    }
    const std::vector<Turn> ours = own.take_turns();
    return handover(ours, other.take_turns());
  });
}

}  // namespace

void run_contexts(Bench& bench) {
  bench.untraced([&] { measure_contexts(bench); });
}

}  // namespace warpline::microbench
