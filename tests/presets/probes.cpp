#include "tests/presets/probes.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include "models/config/load_machine.hpp"
#include "models/scenario/run_scenario.hpp"
#include "tests/traces/sass_support/tensor_maps.hpp"
#include "tests/traces/sass_support/test_launch.hpp"
#include "traces/wlt/temporary_trace.hpp"

namespace warpline::presets {
namespace {

using sass::testing::TestLaunch;

/// One preset, and the kernels that were compiled for it.
class Bench {
 public:
  explicit Bench(const std::string& preset, const std::vector<std::string>& settings = {})
      : machine_(models::load_machine(preset, WARPLINE_SOURCE_DIR "/configs", settings)) {}

  unsigned sms() const { return machine_.spec.sm.count; }
  double cycles(double ns) const { return ns * static_cast<double>(machine_.spec.sm.clock.count()) / 1e9; }

  /// The nanoseconds that the kernel takes, once `prepare` has given it its shape and arguments.
  double duration(const std::string& kernel, const std::function<void(TestLaunch&)>& prepare) const {
    // CUDA 13 has no code for Volta.
    const unsigned architecture = std::max(machine_.spec.sm.architecture, 80U);
    TestLaunch launch =
        TestLaunch::compiled("probes", "sm_" + std::to_string(architecture) + (architecture >= 100 ? "a" : ""), kernel);
    launch.inputs.kernel.registers_per_thread = 32;
    prepare(launch);
    launch.inputs.sm_count = sms();
    const traces::TraceReader trace = traces::temporary_trace(kernel, [&](traces::TraceWriter& writer) {
      const sass::testing::Derivation derived = launch.derive();
      for (const traces::BlockTrace& block : derived.blocks) writer.add_block(block);
      writer.add_command({traces::Launch{writer.end_kernel(derived.kernel), derived.buffers}});
      writer.finish({});
    });
    return to_nanoseconds(models::simulate(machine_, trace).kernels.at(0).duration);
  }

  /// The nanoseconds of one more trip, between so many and twice as many.
  double trip(const std::string& kernel, unsigned trips, const std::function<void(TestLaunch&)>& prepare) const {
    const auto with = [&](unsigned count) {
      return duration(kernel, [&](TestLaunch& launch) { prepare(launch.arguments(count)); });
    };
    return (with(2 * trips) - with(trips)) / trips;
  }

 private:
  models::Machine machine_;
};

Probe chase(const std::string& kernel, Bytes footprint, unsigned trips) {
  return [=](const std::string& preset) {
    const Bench bench(preset);
    return bench.cycles(bench.trip(kernel, trips, [&](TestLaunch& launch) {
      std::vector<std::uint64_t> order(static_cast<std::size_t>(footprint / models::kLineSize));
      std::iota(order.begin(), order.end(), 0);
      std::shuffle(order.begin(), order.end(), std::mt19937(1));  // NOLINT(cert-msc32-c,cert-msc51-cpp)
      const std::uint64_t out = launch.device.zeros<std::uint64_t>(1);
      // The next allocation begins 512 bytes on.
      const auto link = [&](std::uint64_t line) {
        return kernel == "chase_indices" ? line * 32 : out + 512 + line * 128;
      };
      std::vector<std::uint64_t> words(order.size() * 16);
      for (std::size_t i = 0; i < order.size(); ++i) words[order[i] * 16] = link(order[(i + 1) % order.size()]);
      launch.shape(1, 1, {}).arguments(launch.device.upload(words), out);
    }));
  };
}

Probe read_rate(unsigned trips, unsigned period) {
  return [=](const std::string& preset) {
    const Bench bench(preset);
    const std::size_t bytes = std::size_t{bench.sms()} * 1024 * 64;
    return static_cast<double>(bytes) / bench.trip("read_through", trips, [&](TestLaunch& launch) {
      launch.shape(bench.sms(), 1024, {})
          .arguments(launch.device.zeros<char>(bytes * period), period, launch.device.zeros<int>(1));
    });
  };
}

/// The published figures count cycles, so the clock is held.
Probe queued_products(const std::string& kernel, unsigned rows, unsigned columns, unsigned depth) {
  return [=](const std::string& preset) {
    const Bench bench(preset, {"sm.tensor.clock_drop=0 MHz", "sm.tensor.clock_load_drop=0 MHz"});
    const unsigned blocks = kernel.find("_2_") != std::string::npos ? 2 : 1;
    const double trip = bench.trip(kernel, 8, [&](TestLaunch& launch) {
      launch.shape(blocks, 32).arguments(1 << 7 | 1 << 10 | columns / 8 << 17 | rows / 16 << 24);
      launch.inputs.kernel.cluster.x = blocks;
    });
    return bench.cycles(trip) / depth;
  };
}

double sixteen_products(const Bench& bench, const std::string& kernel, unsigned threads) {
  return bench.trip(kernel, 32,
                    [&](TestLaunch& launch) { launch.shape(1, threads).arguments(launch.device.zeros<int>(4096)); });
}

}  // namespace

Probe load_latency(const std::string& kernel, Bytes footprint) {
  return chase(kernel, footprint, static_cast<unsigned>(footprint / models::kLineSize));
}

Probe dram_latency(const std::string& kernel) { return chase(kernel, mebibytes(16), 2048); }

Probe l2_bandwidth() { return read_rate(20, 1); }
Probe dram_bandwidth() { return read_rate(3, 6); }

Probe bulk_bandwidth(unsigned stages, unsigned size) {
  return [=](const std::string& preset) {
    const Bench bench(preset);
    const unsigned trips = std::clamp(256 * 1024 / (stages * size), 4U, 256U);
    const std::size_t bytes = std::size_t{bench.sms()} * stages * size;
    return static_cast<double>(bytes) / bench.trip("bulk_copies", trips, [&](TestLaunch& launch) {
      launch.shape(bench.sms(), 1, kibibytes(128))
          .arguments(launch.device.zeros<char>(bytes * 2 * trips), stages, size);
    });
  };
}

Probe mma_latency() {
  return [](const std::string& preset) {
    const Bench bench(preset);
    return bench.cycles(sixteen_products(bench, "fp16_chain", 32)) / 16;
  };
}

Probe mma_rate(const std::string& kernel, unsigned depth) {
  return [=](const std::string& preset) {
    constexpr unsigned kWarps = 8;
    const Bench bench(preset);
    return 2.0 * 16 * 8 * depth * 16 * kWarps * bench.sms() / sixteen_products(bench, kernel, 32 * kWarps) / 1000;
  };
}

Probe tcgen05_latency(const std::string& kernel, unsigned rows, unsigned columns) {
  return queued_products(kernel + "_latency", rows, columns, 1);
}
Probe tcgen05_interval(const std::string& kernel, unsigned rows, unsigned columns) {
  return queued_products(kernel + "_interval", rows, columns, 256);
}

Probe product_rate(unsigned size) {
  return [=](const std::string& preset) {
    const Bench bench(preset);
    const double duration = bench.duration("pipelined_product", [&](TestLaunch& launch) {
      const auto matrix = [&] { return launch.device.zeros<std::uint16_t>(std::size_t{size} * size); };
      const auto map = [&] { return sass::testing::tensor_map_2d(matrix(), size / 2, size, 128); };
      const auto left = map();
      const auto right = map();
      launch.shape(bench.sms(), 192, kibibytes(194)).arguments(left, right, matrix(), size, size, size);
      launch.inputs.kernel.cluster.x = 2;
    });
    return 2.0 * size * size * size / duration / 1000;
  };
}

}  // namespace warpline::presets
