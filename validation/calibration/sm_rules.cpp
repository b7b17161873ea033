#include <cmath>

#include "validation/calibration/rules.hpp"

namespace warpline::calibration {
namespace {

constexpr double kLanes = 32;
constexpr double kSubCores = 4;
// The stall counts that CUDA 13 gives the instructions before the branch in these loops.
constexpr double kLoopStalls = 19;
constexpr double kS2rLoopStalls = 24;
constexpr double kMbarrierLoopStalls = 18;
constexpr double kWgmmaLoopStalls = 16;
// A reduction leaves its result in a uniform register, which takes this long to move back.
constexpr double kUniformMoveCycles = 6;
constexpr double kInstructionsPerLine = 8;
constexpr double kBarriersPerTrip = 16;
constexpr double kKibibyte = 1024;

void add_pipe(Rules& rules, const std::string& pipe, const std::string& instruction) {
  const std::string name = "pipes/" + instruction;
  rules.push_back({"sm.pipes." + pipe + ".interval",
                   [name](Evidence& e) { return as_cycles(kLanes * kSubCores / e(name + "/throughput")); }});
  rules.push_back(cycles_from("sm.pipes." + pipe + ".latency", name + "/latency"));
}

double branch_latency(Evidence& e) { return e("control/loop/warps/1") - kLoopStalls; }

/// Tensor instructions lower the SM clock, so their measurements count more cycles than really passed.
double tensor_clock_ratio(Evidence& e) { return tensor_gigahertz(e) / sm_gigahertz(e); }

double tensor_cycles(Evidence& e, const std::string& name) {
  const double cycles = e(name);
  return cycles * tensor_clock_ratio(e);
}

double mma_flops(Evidence& e, const std::string& shape) {
  const double multiply_adds = e("mma/" + shape + "/throughput/warps/16");
  return 2 * multiply_adds / tensor_clock_ratio(e);
}

/// Only wgmma reaches the peak where there is wgmma.
double peak_flops(Evidence& e, const std::string& wgmma, double k, const std::string& mma) {
  if (e.peek("device/compute_capability") != 90) return nearest_power_of_two(mma_flops(e, mma));
  return nearest_power_of_two(2 * 64 * 128 * k / tensor_cycles(e, "wgmma/" + wgmma + "/n/128/interval/warpgroups/2"));
}

double peak_fp16_flops(Evidence& e) { return peak_flops(e, "f16_ss", 16, "f16_m16n8k16"); }

void add_tensor_rules(Rules& rules) {
  const auto add = [&](const char* key, Generation since, std::function<std::string(Evidence&)> derive) {
    rules.push_back({std::string("sm.tensor.") + key, std::move(derive), since});
  };
  using enum Generation;
  add("fp16_flops", kAmpere, [](Evidence& e) { return as_count(peak_fp16_flops(e)); });
  add("tf32_flops", kAmpere, [](Evidence& e) { return as_count(peak_flops(e, "tf32_ss", 8, "tf32_m16n8k8")); });
  add("int8_flops", kAmpere, [](Evidence& e) { return as_count(peak_flops(e, "fp8_ss", 32, "int8_m16n8k32")); });
  add("fp64_flops", kAmpere, [](Evidence& e) {
    const bool wide = e.peek("device/compute_capability") >= 90;
    return as_count(nearest_power_of_two(
        2 * e(wide ? "mma/f64_m16n8k8/throughput/warps/4" : "mma/f64_m8n8k4/throughput/warps/16")));
  });
  add("synchronous_share", kAmpere, [](Evidence& e) {
    const double reached = mma_flops(e, "f16_m16n8k16");
    return as_fraction(reached / peak_fp16_flops(e));
  });
  add("latency", kAmpere, [](Evidence& e) {
    const double latency = tensor_cycles(e, "mma/f16_m16n8k16/latency");
    return as_cycles(latency - 2 * 16 * 8 * 16 * kSubCores / mma_flops(e, "f16_m16n8k16"), 0);
  });
  add("fp64_min_interval", kAmpere,
      [](Evidence& e) { return as_cycles(8 * 8 * 4 * kSubCores / e("mma/f64_m8n8k4/throughput/warps/16")); });
  add("clock_drop", kAmpere, [](Evidence& e) {
    const double light = e("clock/light_load");
    return as_megahertz(light - tensor_gigahertz(e));
  });
  add("clock_load_drop", kHopper, [](Evidence& e) {
    const double on_zeros = tensor_gigahertz(e);
    return as_megahertz(on_zeros - e.entry("clock/main_loop/copied_kib/32/long", 2, "GHz"));
  });
  add("warpgroup_latency", kHopper, [](Evidence& e) {
    const double loop = tensor_cycles(e, "wgmma/f16_rs/n/128/latency");
    const double interval = tensor_cycles(e, "wgmma/f16_rs/n/128/interval/warpgroups/2");
    return as_cycles(loop - interval - kWgmmaLoopStalls - branch_latency(e), 0);
  });
  add("warpgroup_min_interval", kHopper,
      [](Evidence& e) { return as_cycles(tensor_cycles(e, "wgmma/f16_rs/n/8/interval/warpgroups/2")); });
}

/// What each of 31 further warps, lanes or passes adds to a latency.
Rule cycles_per_extra(std::string key, std::string all, std::string one) {
  return {std::move(key), [all = std::move(all), one = std::move(one)](Evidence& e) {
            const double longest = e(all);
            return as_cycles((longest - e(one)) / (kLanes - 1));
          }};
}

void add_control_rules(Rules& rules) {
  rules.push_back(
      {"sm.jump_interval", [](Evidence& e) { return as_cycles(e("control/loop/warps/32") * kSubCores / 32); }});
  rules.push_back({"sm.special_register_latency", [](Evidence& e) {
                     const double loop = e("control/loop_with_s2r/warps/1");
                     return as_cycles(loop - kS2rLoopStalls - branch_latency(e));
                   }});
  rules.push_back({"sm.special_register_interval",
                   [](Evidence& e) { return as_cycles(e("control/loop_with_s2r/warps/32") * kSubCores / 32); }});
  rules.push_back({"sm.barrier_latency", [](Evidence& e) {
                     const double each = e("control/syncthreads/warps/1");
                     return as_cycles(each - branch_latency(e) / kBarriersPerTrip);
                   }});
  rules.push_back(
      cycles_per_extra("sm.barrier_interval", "control/syncthreads/warps/32", "control/syncthreads/warps/1"));
  rules.push_back(cycles_from("sm.fence_latency", "control/fence/device"));
  // Many warps fall into two groups that take turns, unless their fences need no round.
  rules.push_back({"sm.fence_round", [](Evidence& e) {
                     const double many = e("control/fence/together/sms/all/warps/16");
                     return as_cycles(many > 1.25 * e("control/fence/together/sms/all/warps/1") ? many / 2 : 0, 0);
                   }});
  rules.push_back({"sm.mbarrier_latency",
                   [](Evidence& e) {
                     const double loop = e("async_copy/mbarrier/round_trip");
                     return as_cycles(loop - kMbarrierLoopStalls - branch_latency(e));
                   },
                   Generation::kHopper});
}

void add_fetch_rules(Rules& rules) {
  rules.push_back({"sm.instruction_fill_interval", [](Evidence& e) {
                     const double alone = e("icache/loop/one_warp/kib/64");
                     return as_cycles(kInstructionsPerLine * (alone + e("icache/loop/all_sms/kib/64")) / 2);
                   }});
  rules.push_back(
      cycles_per_extra("sm.constant_replay_latency", "control/ldc/divergent/latency", "control/ldc/latency/kib/1"));
  rules.push_back({"sm.instruction_cache.size", [](Evidence& e) {
                     const std::string sweep = "icache/loop/one_warp/kib";
                     return as_bytes(kKibibyte * capacity_within(e, sweep, 1.5 * e.peek(sweep + "/4")));
                   }});
  rules.push_back({"sm.constant_cache.size", [](Evidence& e) {
                     const std::string sweep = "control/ldc/latency/kib";
                     return as_bytes(kKibibyte * capacity_within(e, sweep, 1.5 * e.peek(sweep + "/1")));
                   }});
  rules.push_back(cycles_from("sm.constant_cache.latency", "control/ldc/latency/kib/1"));
  rules.push_back(
      {"sm.constant_interval", [](Evidence& e) { return as_cycles(e("control/ldc/divergent/interval") / kLanes); }});
}

void add_load_store_rules(Rules& rules) {
  rules.push_back(cycles_from("load_store.shuffle_latency", "pipes/shfl/latency"));
  rules.push_back(
      {"load_store.shuffle_interval", [](Evidence& e) { return as_cycles(kLanes / e("pipes/shfl/throughput")); }});
  rules.push_back({"load_store.collective_latency",
                   [](Evidence& e) { return as_cycles(e("pipes/redux/latency") - kUniformMoveCycles); },
                   Generation::kAmpere});
  rules.push_back(cycles_per_extra("load_store.wavefront_latency", "shared/load32/ways/32/latency",
                                   "shared/load32/ways/1/latency"));

  rules.push_back({"shared.carveouts_kib", [](Evidence& e) {
                     // The steps are those of the CUDA C++ Programming Guide; the device says where they end.
                     const double largest = e("device/shared_bytes_per_sm") / kKibibyte;
                     std::string list = "[0";
                     for (const double step : {8, 16, 32, 64, 100, 132, 164, 196, 228}) {
                       if (step < largest) list += ", " + as_count(step);
                     }
                     return list + ", " + as_count(largest) + "]";
                   }});
  rules.push_back({"shared.reserved_per_block",
                   [](Evidence& e) { return as_bytes(e("device/reserved_shared_bytes_per_block")); },
                   Generation::kAmpere});
  rules.push_back(cycles_from("shared.latency", "shared/load32/ways/1/latency"));
  rules.push_back(cycles_from("shared.atomic_interval", "shared/add_int/spread/interval"));

  rules.push_back({"l1.size", [](Evidence& e) {
                     // The largest carve-out leaves L1 at most one step of 32 KiB.
                     constexpr double kStep = 32 * kKibibyte;
                     return as_bytes((std::floor(e("device/shared_bytes_per_sm") / kStep) + 1) * kStep);
                   }});
  rules.push_back({"l1.hit_latency", [](Evidence& e) {
                     // The clock can drift by 2% during a run. Hits come a whole number of cycles apart, which shows
                     // the drift.
                     const double latency = e("latency/l1/kib/16");
                     const std::string interval = "l1/interval/coalesced32";
                     return as_cycles(e.has(interval) ? latency * std::round(e.peek(interval)) / e(interval) : latency);
                   }});
  rules.push_back(
      {"l1.lines_per_cycle", [](Evidence& e) { return as_count(kLanes / e("l1/interval/own_banks/lines/32")); }});
}

}  // namespace

void add_sm_rules(Rules& rules) {
  rules.push_back({"sm.count", [](Evidence& e) { return as_count(e("device/sms")); }});
  rules.push_back({"sm.clock", [](Evidence& e) {
                     // The driver sets clocks in steps of 15 MHz, and the real one wanders round its setting.
                     constexpr double kStep = 0.015;
                     return as_megahertz(kStep * std::round(e("clock/light_load") / kStep));
                   }});
  rules.push_back({"sm.max_warps", [](Evidence& e) { return as_count(e("device/threads_per_sm") / kLanes); }});
  rules.push_back({"sm.max_blocks", [](Evidence& e) { return as_count(e("device/blocks_per_sm")); }});
  rules.push_back({"sm.registers", [](Evidence& e) { return as_count(e("device/registers_per_sm")); }});
  add_pipe(rules, "fp32", "ffma");
  add_pipe(rules, "fp16", "hfma2");
  add_pipe(rules, "fp64", "dfma");
  add_pipe(rules, "integer", "lop3");
  add_pipe(rules, "multiply", "imad");
  add_pipe(rules, "sfu", "mufu_rsq");
  add_pipe(rules, "convert", "f2i");
  rules.push_back({"sm.pipes.branch.latency", [](Evidence& e) { return as_cycles(branch_latency(e)); }});
  add_tensor_rules(rules);
  add_control_rules(rules);
  add_fetch_rules(rules);
  add_load_store_rules(rules);
}

}  // namespace warpline::calibration
