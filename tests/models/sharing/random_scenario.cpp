#include "tests/models/sharing/random_scenario.hpp"

#include <fmt/core.h>

#include "tests/models/whole/dice.hpp"
#include "tests/models/whole/random_inputs.hpp"

namespace warpline::models {
namespace {

// The first tenant has a count, so that the run ends.
std::string random_pace(Dice& dice, bool is_first) {
  std::string keys = dice.among({"", "", ", period: 30 us", ", period: 1 us", ", arrivals: poisson, period: 40 us",
                                 ", arrivals: lock-step", ", arrivals: lock-step, pause: 3 us", ", pause: 7 us"});
  keys += dice.among({"", "", ", start: 1 ns", ", start: 55 us"});
  return keys + (!is_first && dice.one_in(4) ? ", repeat: forever" : fmt::format(", repeat: {}", 1 + dice.below(3)));
}

std::string random_limits(Dice& dice, Sharing sharing) {
  std::string keys = dice.among({"", "", ", priority: high", ", priority: low"});
  keys += dice.among({"", "", ", queues: 1", ", queues: 3"});
  if (sharing == Sharing::kMps || sharing == Sharing::kGreen)
    keys += dice.among({"", "", ", sms: 1", ", sms: 2", ", sms: 3", ", sm_percent: 50"});
  if (sharing == Sharing::kMig)
    keys += dice.among({"", "", ", mig: half", ", mig: whole, instance: all", ", mig: half, instance: left"});
  return keys;
}

std::string random_steps(Dice& dice, const std::string& trace, unsigned gpus) {
  std::string steps = fmt::format("work: {{trace: {}{}}}", trace, dice.among({"", ", kernels: 0", ", ranks: [1]"}));
  steps += fmt::format(", exchange: {{{}: ",
                       dice.among({"all_reduce", "all_gather", "reduce_scatter", "alltoall", "broadcast", "sendrecv"}));
  steps += dice.among({"24 B", "6 KiB", "150 KiB"});
  steps += dice.among({"}", ", stream: nccl}", ", stream: nccl, after: work}"});
  if (dice.one_in(2)) steps += ", halo: {copy: 10 KiB, from: [0, 1], to: [1, 0], stream: copies}";
  if (dice.one_in(2)) steps += fmt::format(", update: {{trace: {}, kernels: 0, after: exchange}}", trace);
  return fmt::format("gpus: {}, steps: {{{}}}", gpus, steps);
}

std::string random_work(Dice& dice, const std::string& trace, unsigned gpus, unsigned machine_gpus) {
  std::string keys = gpus > 1 ? random_steps(dice, trace, gpus) : "trace: " + trace;
  keys += fmt::format(", gpu: {}", dice.below(machine_gpus - gpus + 1));
  keys += dice.among({"", "", ", launch: graph", ", launch: stream"});
  return keys + dice.among({"", "", ", jitter: true"});
}

Settings random_host_machine(Dice& dice, unsigned gpus) {
  Settings settings = dice.one_in(4) ? random_settings(dice.seed()) : Settings();
  settings.insert(settings.end(),
                  {dice.among({"contexts.time_slice=1 us", "contexts.time_slice=9 us", "contexts.time_slice=100 us"}),
                   dice.among({"contexts.switch_latency=20 ns", "contexts.switch_latency=5 us"}),
                   dice.among({"contexts.preemption_latency=0 ns", "contexts.preemption_latency=2 us"}),
                   dice.among({"host.launch_cost=0 ns", "host.launch_cost=2 us"})});
  if (gpus == 1) return settings;
  settings.insert(settings.end(), {fmt::format("node.gpus={}", gpus),
                                   dice.among({"node.topology=direct", "node.topology=switch", "node.topology=pcie"})});
  return settings;
}

}  // namespace

RandomScenario random_scenario(std::uint64_t seed, ScenarioBench& bench) {
  Dice dice(seed);
  const auto sharing = static_cast<Sharing>(seed % kSharingNames.size());
  const unsigned gpus = dice.among({1U, 1U, 2U, 3U});
  std::string text = fmt::format("sharing: {}\nseed: {}\n", name_of(sharing), dice.below(1000));
  text += dice.one_in(4) ? "baseline: true\n" : "baseline: false\n";
  text += dice.one_in(10) ? "reuse: true\n" : "";
  text += "tenants:\n";
  unsigned with_collectives = 0;
  for (unsigned tenant = 0, count = dice.among({1U, 2U, 2U, 2U, 3U}); tenant < count; ++tenant) {
    const std::string name = fmt::format("t{}", tenant);
    bench.trace(name, random_trace(dice.seed()));
    const unsigned own_gpus = 1 + dice.below(gpus);
    with_collectives += own_gpus > 1 ? 1 : 0;
    // One draw to a statement, because the order of a call's arguments is the compiler's choice.
    text += fmt::format("  - {{name: {}, {}", name, random_work(dice, name + ".wlt", own_gpus, gpus));
    text += random_pace(dice, tenant == 0);
    text += random_limits(dice, sharing) + "}\n";
  }
  return {text, random_host_machine(dice, gpus), with_collectives};
}

}  // namespace warpline::models
