// The board's power under steady loads of one kind, and how the governor answers those that draw too much.
// Floating-point data is drawn from a bell curve, and integers are like addresses.
#include <cuda_fp8.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "validation/microbenchmarks/families/loads.cuh"
#include "validation/microbenchmarks/harness/power_meter.hpp"

namespace warpline::microbench {
namespace {

constexpr int kWarps = kLoadThreads / kWarpSize;
constexpr int kOperations = 512;

__device__ unsigned like_an_address(unsigned seed) {
  return 0x2a000000 + blockIdx.x * 0x8000 + seed % 37 * 0x400 + seed / 32 * 4;
}

// One instruction on %1 and %2, which may also read its result, %0.
#define WARPLINE_OPERATION(Name, Type, kind, draw, text)                                                              \
  struct Name {                                                                                                       \
    using Value = Type;                                                                                               \
    static __device__ Value operand(unsigned seed) { return draw; }                                                   \
    static __device__ void apply(Value& d, Value a, Value b) { asm volatile(text : "+" kind(d) : kind(a), kind(b)); } \
  }

WARPLINE_OPERATION(Logic, unsigned, "r", like_an_address(seed), "lop3.b32 %0, %0, %1, %2, 0xe8;");
WARPLINE_OPERATION(Shift, unsigned, "r", like_an_address(seed), "shf.l.wrap.b32 %0, %1, %0, %2;");
WARPLINE_OPERATION(Multiply, unsigned, "r", like_an_address(seed) % 4096, "mad.lo.u32 %0, %1, %2, %0;");
WARPLINE_OPERATION(Fp32, float, "f", random_float(seed), "fma.rn.f32 %0, %1, %2, %0;");
WARPLINE_OPERATION(Fp16, unsigned, "r", random_half_pair(seed), "fma.rn.f16x2 %0, %1, %2, %0;");
WARPLINE_OPERATION(Fp64, double, "d", random_float(seed) / 1.1, "fma.rn.f64 %0, %1, %2, %0;");
WARPLINE_OPERATION(Special, float, "f", random_float(seed), "tanh.approx.f32 %0, %0;");

/// Each trip of a load does kEvents of whatever its measurement counts, in each block.
template <class Operation>
struct Arithmetic {
  static constexpr double kEvents = kOperations * kWarps;
  using Value = Operation::Value;
  Value a[8];
  Value b[8];
  Value d[16];
  __device__ explicit Arithmetic(bool /*random*/) {
    for (int i = 0; i < 8; ++i) {
      a[i] = Operation::operand(32 * threadIdx.x + i);
      b[i] = Operation::operand(32 * threadIdx.x + i + 8);
    }
    // Products that cancel keep the sums as small as real ones.
    if constexpr (std::is_floating_point_v<Value>) {
      for (int i = 0; i < 4; ++i) a[i + 4] = -a[i];
    }
    for (int i = 0; i < 16; ++i) d[i] = Operation::operand(32 * threadIdx.x + i + 16);
  }
  __device__ void run(const Settings& /*settings*/, unsigned /*trip*/) {
#pragma unroll
    for (int i = 0; i < kOperations; ++i) Operation::apply(d[i % 16], a[(i + i / 16) % 8], b[(i + i / 128) % 8]);
  }
  __device__ float result() {
    Value sum = 0;
    for (const Value value : d) sum += value;
    return sum;
  }
};

/// An instruction for one lane costs its issue and little else.
template <class Load>
struct OneLane : Load {
  using Load::Load;
  __device__ void run(const Settings& settings, unsigned trip) {
    if (threadIdx.x % kWarpSize == 0) Load::run(settings, trip);
    __syncwarp();
  }
};

struct Sleep : IdleLoad {
  static constexpr double kEvents = 1;
  using IdleLoad::IdleLoad;
  __device__ void run(const Settings& /*settings*/, unsigned /*trip*/) { __nanosleep(1000); }
};

struct SharedReads {
  static constexpr int kLoads = 64;
  static constexpr double kEvents = kLoads * kLoadThreads * sizeof(uint4);
  unsigned base;
  __device__ explicit SharedReads(bool random)
      : base(WgmmaOperands(random).a % 0x4000 * 16 + threadIdx.x * sizeof(uint4)) {}
  __device__ void run(const Settings& /*settings*/, unsigned /*trip*/) {
#pragma unroll
    for (int i = 0; i < kLoads; ++i)
      asm volatile("{.reg .b32 a, b, c, d; ld.volatile.shared.v4.b32 {a, b, c, d}, [%0];}" ::"r"(base + i % 8 * 4096));
  }
  __device__ float result() { return 0; }
};

enum class Access { kRead, kWrite };

template <Access kAccess>
struct Traffic {
  static constexpr int kAccesses = 8;
  static constexpr double kEvents = kAccesses * kLoadThreads * sizeof(uint4);
  uint4 values[kAccesses];
  unsigned sum = 0;
  __device__ explicit Traffic(bool /*random*/) {
    for (unsigned i = 0, seed = 32 * (blockIdx.x * kLoadThreads + threadIdx.x); i < kAccesses; ++i, seed += 4)
      values[i] = {random_bf16_pair(seed), random_bf16_pair(seed + 1), random_bf16_pair(seed + 2),
                   random_bf16_pair(seed + 3)};
  }
  __device__ void run(const Settings& settings, unsigned trip) {
    uint4* tile = settings.data +
                  (blockIdx.x * settings.tiles + (trip & (settings.tiles - 1))) * kAccesses * kLoadThreads +
                  threadIdx.x;
    for (int i = 0; i < kAccesses; ++i) {
      if (kAccess == Access::kRead) values[i] = __ldcg(tile + i * kLoadThreads);
      if (kAccess == Access::kWrite) __stcg(tile + i * kLoadThreads, values[i]);
    }
    // Two logic instructions for each load keep it alive.
    if constexpr (kAccess != Access::kWrite) {
      for (const uint4& value : values) sum ^= value.x ^ value.y ^ value.z ^ value.w;
    }
  }
  __device__ float result() { return sum; }
};

WARPLINE_WGMMA(WgmmaFp8Wide, 128, "m64n256k32.f32.e4m3.e4m3", WARPLINE_A_SHARED, "");

/// The operands of `WgmmaLoad` are halves, whose bits are no bell curve in any other type.
template <class Wgmma, class Element, int kDepth, int kLoads = 0>
struct Products : WgmmaLoad<Wgmma, kLoads> {
  static constexpr double kEvents = 2.0 * (kLoadThreads / kWarpgroupThreads) * 8 * 64 * 256 * kDepth;
  __device__ explicit Products(bool random) : WgmmaLoad<Wgmma, kLoads>(random) {
    extern __shared__ __align__(1024) unsigned tiles[];
    for (unsigned i = threadIdx.x; i < WgmmaOperands::kBytes / sizeof(Element) && random; i += blockDim.x)
      reinterpret_cast<Element*>(tiles)[i] = Element(random_float(i));
    WARPLINE_SM90(asm volatile("fence.proxy.async.shared::cta;" ::: "memory");)
    __syncthreads();
  }
};

template <int kLoads = 0>
using Bf16Products = Products<WgmmaBf16, __nv_bfloat16, 16, kLoads>;

struct WarpProducts : MmaLoad<> {
  static constexpr double kEvents = 2.0 * 64 * kWarps * MmaF16::kMultiplyAdds;
  using MmaLoad::MmaLoad;
};

struct Fp64Products {
  static constexpr double kEvents = 2.0 * 64 * kWarps * MmaF64K8::kMultiplyAdds;
  double a[2][4];
  double b[2][4];
  double d[4][4] = {};
  __device__ explicit Fp64Products(bool /*random*/) {
    for (int i = 0; i < 8; ++i) {
      a[i / 4][i % 4] = Fp64::operand(32 * threadIdx.x + i);
      b[i / 4][i % 4] = Fp64::operand(32 * threadIdx.x + i + 8);
    }
  }
  __device__ void run(const Settings& /*settings*/, unsigned /*trip*/) {
#pragma unroll
    for (int i = 0; i < 64; ++i) MmaF64K8::apply(d[i % 4], a[(i / 2 + i / 4) % 2], b[i % 2]);
  }
  __device__ float result() {
    double sum = 0;
    for (const auto& tile : d) sum += tile[0] + tile[1] + tile[2] + tile[3];
    return sum;
  }
};

/// Launches of a few milliseconds, one after another, with what the sensors said during each.
class Run {
 public:
  struct Launch {
    double began = 0;  ///< Seconds since the first.
    double joules = 0;
    double set_ghz = 0;
    double ghz = 0;
  };

  Run(const PowerMeter& meter, double seconds, const std::function<void()>& launch,
      const std::function<double()>& ghz) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    for (double now = 0; now < seconds; now = std::chrono::duration<double>(Clock::now() - start).count()) {
      launch();
      launches.push_back({now, meter.joules(), meter.set_ghz(), ghz()});
    }
  }

  /// Watts, the set and the real clock, and launches a second, between two advances of the energy counter.
  Series means_after(double seconds) const {
    std::vector<std::size_t> advances;
    for (std::size_t i = 1; i < launches.size(); ++i) {
      if (launches[i].began > seconds && launches[i].joules != launches[i - 1].joules) advances.push_back(i);
    }
    if (advances.size() < 2) throw std::runtime_error("the energy counter does not advance");
    const std::size_t first = advances.front();
    const std::size_t last = advances.back();
    const double span = launches[last].began - launches[first].began;
    Series means = {(launches[last].joules - launches[first].joules) / span, 0, 0, (last - first) / span};
    for (std::size_t i = first; i < last; ++i) {
      means[1] += launches[i].set_ghz / (last - first);
      means[2] += launches[i].ghz / (last - first);
    }
    return means;
  }

  std::vector<Launch> launches;
};

class PowerBench {
 public:
  explicit PowerBench(Bench& bench) : bench_(bench) {}

  void measure_idle() {
    bench_.measure("power/limit", "W", [&] { return meter_.limit_watts(); });
    bench_.measure("power/idle", "W", [&] {
      const auto rest = [] { std::this_thread::sleep_for(std::chrono::milliseconds(2)); };
      return Run(meter_, 1, rest, [] { return 0; }).means_after(kSettled)[0];
    });
  }

  /// For a load that stays under the limit.
  template <class Load>
  void measure(const std::string& name, const Settings& settings, int blocks) {
    bench_.measure_series(path("power", name), kUnit, [&] { return means<Load>(settings, blocks, kSettled, 0.85); });
  }

  /// For one that the governor slows. It holds the limit as a mean over about a second.
  template <class Load>
  void measure_capped(const std::string& name, const Settings& settings, int blocks) {
    bench_.measure_series(path("power/capped", name), kUnit, [&] { return means<Load>(settings, blocks, 1, 3); });
  }

  template <class Load>
  void measure_response(const std::string& name) {
    bench_.measure_series(path("power/response", name), "ms, J and GHz of each launch", [&] {
      const int trips = prepare<Load>({}, bench_.sms());
      std::this_thread::sleep_for(std::chrono::milliseconds(1200));
      const Run run = run_load<Load>({}, bench_.sms(), trips, 1.2);
      Series series;
      for (const Run::Launch& launch : run.launches)
        series.insert(series.end(), {1000 * launch.began, launch.joules - run.launches[0].joules, launch.ghz});
      return series;
    });
  }

 private:
  static constexpr double kSettled = 0.25;
  static constexpr const char* kUnit = "W, GHz set, GHz, events/ns";

  /// Returns the trips of a launch of about 8 ms.
  template <class Load>
  int prepare(const Settings& settings, int blocks) {
    constexpr int kTrips = 16;
    if (settings.data != nullptr) launch(fill_random, {kGiB / 4 / 256, 256}, bench_.memory<unsigned>());
    start_load<Load>(bench_, settings, blocks, kTrips);
    return std::max(1.0, kTrips * 8e6 * bench_.ghz() / Samples(bench_, blocks).cycles());
  }

  template <class Load>
  Run run_load(const Settings& settings, int blocks, int trips, double seconds) {
    return {meter_, seconds, [&] { start_load<Load>(bench_, settings, blocks, trips); },
            [&] { return Samples(bench_, blocks).ghz(); }};
  }

  template <class Load>
  Series means(const Settings& settings, int blocks, double from, double to) {
    const int trips = prepare<Load>(settings, blocks);
    Series series = run_load<Load>(settings, blocks, trips, to).means_after(from);
    series.back() *= Load::kEvents * trips * kSegments * blocks / 1e9;
    return series;
  }

  Bench& bench_;
  PowerMeter meter_;
};

}  // namespace

void run_power(Bench& bench) {
  if (!bench.is_timed()) return;
  PowerBench power(bench);
  const int sms = bench.sms();
  uint4* const data = bench.memory<uint4>();
  power.measure_idle();
  power.measure<Sleep>("sleep/one_sm", {}, 1);
  power.measure<Sleep>("sleep/all_sms", {}, sms);
  // Events are warp instructions.
  power.measure<OneLane<Arithmetic<Logic>>>("one_lane", {}, sms);
  power.measure<Arithmetic<Logic>>("logic", {}, sms);
  power.measure<Arithmetic<Shift>>("shift", {}, sms);
  power.measure<Arithmetic<Multiply>>("multiply", {}, sms);
  power.measure<Arithmetic<Fp32>>("fp32", {}, sms);
  power.measure<Arithmetic<Fp16>>("fp16", {}, sms);
  power.measure<Arithmetic<Fp64>>("fp64", {}, sms);
  power.measure<Arithmetic<Special>>("sfu", {}, sms);
  // Bytes.
  power.measure<SharedReads>("shared", {}, sms);
  power.measure<Traffic<Access::kRead>>("l2/read", {.data = data, .tiles = 2}, sms);
  power.measure<Traffic<Access::kWrite>>("l2/write", {.data = data, .tiles = 2}, sms);
  power.measure<Traffic<Access::kRead>>("dram/read", {.data = data, .tiles = 128}, sms);
  power.measure<Traffic<Access::kWrite>>("dram/write", {.data = data, .tiles = 128}, sms);
  if (bench.device().capability < 80) return;
  // Floating-point operations, on few enough SMs to stay under the limit.
  const int few = sms / 3;
  power.measure<WarpProducts>("mma/fp16", {}, few);
  if (bench.device().capability != 90) return;
  power.measure<Fp64Products>("mma/fp64", {}, few);
  power.measure<Bf16Products<>>("wgmma/zeros", {.random = false}, few);
  power.measure<Bf16Products<>>("wgmma/bf16", {}, few);
  power.measure<Products<WgmmaSs256, __half, 16>>("wgmma/fp16", {}, few);
  power.measure<Products<WgmmaRs256, __half, 16>>("wgmma/fp16_a_in_registers", {}, few);
  power.measure<Products<WgmmaTf32Wide, float, 8>>("wgmma/tf32", {}, few);
  power.measure<Products<WgmmaFp8Wide, __nv_fp8_e4m3, 32>>("wgmma/fp8", {}, few);
  power.measure<Bf16Products<>>("wgmma/zeros_everywhere", {.random = false}, sms);
  power.measure<Bf16Products<>>("wgmma/seldom", {.pause = 96}, sms);
  power.measure<MainLoop<0>>("main_loop/copied_kib/0", {}, few);
  power.measure<MainLoop<32>>("main_loop/copied_kib/32", {.data = data}, few);
  power.measure_response<Bf16Products<>>("wgmma");
  power.measure_capped<MainLoop<0>>("main_loop/copied_kib/0", {}, sms);
  power.measure_capped<MainLoop<32>>("main_loop/copied_kib/32", {.data = data}, sms);
  power.measure_capped<Bf16Products<4>>("wgmma_with_dram", {.data = data, .tiles = 256}, sms);
}

}  // namespace warpline::microbench
