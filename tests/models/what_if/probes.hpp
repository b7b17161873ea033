#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tests/models/sharing/scenario_bench.hpp"

namespace warpline::models {

/// A small workload on the test machine, and regular expressions for the keys that it should feel.
struct Probe {
  std::string slower;  ///< More of these takes longer.
  std::string faster;
  TestTrace trace;
  Settings settings;
  std::string either;  ///< These lay things out, and have no better end.
  std::string scenario = "tenants: [{trace: a.wlt}]";
};

std::vector<Probe> probes();

/// They count energy, which has tests of its own, or decide only what is allowed or what a program sees.
/// The energies also weigh the load that lowers a GPC's clock. dram.latency includes dram.timing.cl.
inline constexpr std::string_view kKeysThatTimeNothing =
    ".*picojoules_per_bit|power.picojoules..*|switch.ports|contexts.mps_clients|gpc.max_cluster|system.nodes|node.gpus|"
    "dram.timing.cl|"
    "sm.architecture";

}  // namespace warpline::models
