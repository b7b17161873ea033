// The SM clock inside short kernels, against what they do.
#include <algorithm>
#include <chrono>
#include <thread>

#include "validation/microbenchmarks/families/loads.cuh"

namespace warpline::microbench {
namespace {

template <class Load>
void measure_load(Bench& bench, const std::string& name, Settings settings, int blocks) {
  const auto rest = [] { std::this_thread::sleep_for(std::chrono::milliseconds(2)); };
  for (const int trips : {1, 24}) {
    const std::string length = path("clock", name, trips == 1 ? "short" : "long");
    bench.measure_series(length, "ns, cycles/trip, GHz, then GHz in each sixteenth", [&] {
      if (settings.data != nullptr) launch(fill_random, {kGiB / 4 / 256, 256}, bench.memory<unsigned>());
      const double nanoseconds = bench.time([&] { start_load<Load>(bench, settings, blocks, trips); }, rest);
      const Samples samples(bench, blocks);
      Series result = {nanoseconds, samples.cycles() / (trips * kSegments), samples.ghz()};
      for (int segment = 0; segment < kSegments; ++segment) result.push_back(samples.ghz(segment, segment + 1));
      return result;
    });
  }
}

/// How little tensor work lowers the clock, for how long, and on which other SMs.
void measure_tensor_trigger(Bench& bench) {
  for (const int pause : {2, 32, 96, 128, 192, 384}) {
    measure_load<MmaLoad<1>>(bench, path("single_mma/pause", pause), {.pause = pause, .random = false}, 1);
  }
  bench.measure_series("clock/mma_on_one_sm", "GHz of each block", [&] {
    start_load<MmaLoad<>>(bench, {.pause = 32, .random = false, .working_blocks = 1}, bench.sms(), 8);
    const Samples samples(bench, bench.sms());
    Series result;
    for (int block = 0; block < bench.sms(); ++block) result.push_back(samples.ghz_of_block(block));
    return result;
  });
}

}  // namespace

void run_clock(Bench& bench) {
  const int sms = bench.sms();
  uint4* const data = bench.memory<uint4>();
  bench.measure("clock/light_load", "GHz", [&] { return bench.ghz(); });
  measure_load<IdleLoad>(bench, "idle", {.pause = 32}, sms);
  measure_load<MemoryLoad>(bench, "l2", {.data = data, .tiles = 2}, sms);
  measure_load<MemoryLoad>(bench, "dram", {.data = data, .tiles = 128}, sms);
  measure_load<FfmaLoad>(bench, "ffma/zeros", {.random = false}, sms);
  measure_load<FfmaLoad>(bench, "ffma/random", {}, sms);
  if (bench.device().capability < 80) return;
  measure_load<MmaLoad<>>(bench, "mma/zeros", {.random = false}, sms);
  for (const int pause : {0, 8, 32}) measure_load<MmaLoad<>>(bench, path("mma/pause", pause), {.pause = pause}, sms);
  measure_tensor_trigger(bench);
  if (bench.device().capability != 90) return;
  using Dense = WgmmaLoad<WgmmaSs256>;
  measure_load<Dense>(bench, "wgmma/zeros", {.random = false}, sms);
  for (const int pause : {256, 96, 48, 32, 16, 8, 2}) {
    measure_load<Dense>(bench, path("wgmma/pause", pause), {.pause = pause}, sms);
  }
  for (const int blocks : {1, sms / 4, sms / 2, 3 * sms / 4}) {
    measure_load<Dense>(bench, path("wgmma/sms", blocks), {}, blocks);
  }
  measure_load<WgmmaLoad<WgmmaRs256>>(bench, "wgmma/a_in_registers", {}, sms);
  measure_load<WgmmaLoad<WgmmaBf16>>(bench, "wgmma/bf16", {}, sms);
  measure_load<WgmmaLoad<WgmmaTf32Wide>>(bench, "wgmma/tf32", {}, sms);
  measure_load<WgmmaLoad<WgmmaSs256, 8>>(bench, "wgmma/with_l2", {.data = data, .tiles = 2}, sms);
  measure_load<WgmmaLoad<WgmmaSs256, 4>>(bench, "wgmma/with_dram", {.data = data, .tiles = 256}, sms);
  measure_load<MainLoop<0>>(bench, "main_loop/copied_kib/0", {}, sms);
  measure_load<MainLoop<16>>(bench, "main_loop/copied_kib/16", {.data = data}, sms);
  measure_load<MainLoop<32>>(bench, "main_loop/copied_kib/32", {.data = data}, sms);
  measure_load<Dense>(bench, "wgmma/pause/0", {}, sms);
}

}  // namespace warpline::microbench
