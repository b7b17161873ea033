#pragma once

#include <array>

namespace warpline::microbench {

class Bench;

void run_async_copy(Bench& bench);
void run_atomics(Bench& bench);
void run_clock(Bench& bench);
void run_contexts(Bench& bench);
void run_control(Bench& bench);
void run_copies(Bench& bench);
void run_dram(Bench& bench);
void run_host_memory(Bench& bench);
void run_icache(Bench& bench);
void run_l1(Bench& bench);
void run_l2(Bench& bench);
void run_latency(Bench& bench);
void run_launch(Bench& bench);
void run_mma(Bench& bench);
void run_pipes(Bench& bench);
void run_power(Bench& bench);
void run_reuse(Bench& bench);
void run_shared(Bench& bench);
void run_topology(Bench& bench);
void run_wgmma(Bench& bench);

/// The measurements whose names start with `name` and a slash.
struct Family {
  const char* name;
  void (*run)(Bench&);
};

/// In running order. The host's costs are measured before anything is traced, and the last two families
/// heat the GPU enough to slow what follows.
inline constexpr std::array kFamilies = {
    Family{"contexts", run_contexts}, Family{"launch", run_launch},
    Family{"topology", run_topology}, Family{"icache", run_icache},
    Family{"pipes", run_pipes},       Family{"control", run_control},
    Family{"mma", run_mma},           Family{"wgmma", run_wgmma},
    Family{"shared", run_shared},     Family{"l1", run_l1},
    Family{"latency", run_latency},   Family{"l2", run_l2},
    Family{"dram", run_dram},         Family{"reuse", run_reuse},
    Family{"atomics", run_atomics},   Family{"async_copy", run_async_copy},
    Family{"copies", run_copies},     Family{"host_memory", run_host_memory},
    Family{"clock", run_clock},       Family{"power", run_power},
};

}  // namespace warpline::microbench
