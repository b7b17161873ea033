#include "models/config/load_machine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "models/interconnect/interconnect_keys.hpp"
#include "models/isa/op.hpp"
#include "models/machine/stage_delays.hpp"
#include "models/machine/topology.hpp"
#include "models/policies/plugin_loader.hpp"
#include "models/policies/policies.hpp"
#include "sim/config/paths.hpp"
#include "sim/config/yaml_settings.hpp"

namespace warpline::models {
namespace {

/// The checks that involve more than one key's range.
class MachineChecker {
 public:
  MachineChecker(const MachineSpec& spec, const config::Document& document) : spec_(spec), document_(document) {}

  void check() const {
    check_sm();
    check_memory();
    check_modules();
    check_latencies();
    check_interconnect(spec_.interconnect, document_);
  }

 private:
  // Blames whichever of the keys was set last, since that is the one the user changed.
  void require(bool holds, std::initializer_list<std::string_view> keys, const std::string& message) const {
    if (holds) return;
    const std::string_view blamed =
        *std::ranges::max_element(keys, std::less<>(), [&](auto key) { return document_.find(key); });
    throw document_.error(blamed, message);
  }

  void require_power_of_two(std::string_view key, std::int64_t value) const {
    const auto number = static_cast<std::uint64_t>(value);
    require(std::has_single_bit(number), {key},
            fmt::format("must be a power of two, such as {} or {}", std::bit_floor(number), std::bit_ceil(number)));
  }

  void check_sm() const {
    const SmSpec& sm = spec_.sm;
    require(sm.max_warps <= sm.sub_cores * kMaxWarpsPerSubCore, {"sm.max_warps", "sm.sub_cores"},
            fmt::format("a sub-core holds at most {} warps; lower sm.max_warps or raise sm.sub_cores",
                        kMaxWarpsPerSubCore));
    require(!spec_.gpc.sizes.empty() && spec_.gpc.sizes.size() <= 256, {"gpc.sizes"},
            "list 1 to 256 GPCs, such as [16, 16]");
    const std::vector<unsigned>& jitter = spec_.host.jitter_percent;
    require(jitter.size() == HostSpec::kJitterQuantiles.size() && std::ranges::is_sorted(jitter),
            {"host.jitter_percent"},
            "list eight numbers in ascending order, such as [80, 86, 92, 100, 107, 114, 186, 371]");
    const std::vector<unsigned>& carveouts = spec_.shared.carveouts_kib;
    require(!carveouts.empty() && std::ranges::is_sorted(carveouts), {"shared.carveouts_kib"},
            "list at least one size, in ascending order");
    require(kibibytes(carveouts.back()) <= spec_.l1.size, {"l1.size", "shared.carveouts_kib"},
            fmt::format(
                "shared memory of {} KiB does not fit an l1.size of {}; raise l1.size or shorten shared.carveouts_kib",
                carveouts.back(), config::to_text(spec_.l1.size)));
    require(spec_.l1.size * sm.count <= mebibytes(4096), {"l1.size", "sm.count"},
            "all L1 caches together may hold at most 4 GiB");
    require(
        (sm.tensor.clock_drop + sm.tensor.clock_load_drop) * 2 <= sm.clock,
        {"sm.clock", "sm.tensor.clock_drop", "sm.tensor.clock_load_drop"},
        "sm.tensor.clock_drop and sm.tensor.clock_load_drop together may take at most half of sm.clock; lower them");
    const PowerSpec& power = spec_.power;
    require(power.limit == Power() || power.limit > power.idle, {"power.limit", "power.idle"},
            "power.limit must be above power.idle, or 0 W for no limit");
    require(power.interval <= power.window, {"power.interval", "power.window"},
            "power.interval may be at most power.window");
    require_power_of_two("shared.banks", spec_.shared.banks);
  }

  void check_memory() const {
    const L2Spec& l2 = spec_.l2;
    require(l2.slices % l2.partitions == 0, {"l2.slices", "l2.partitions"},
            fmt::format("{} slices do not divide among {} partitions; make l2.slices a multiple of l2.partitions",
                        l2.slices, l2.partitions));
    const Bytes least = kLineSize * l2.ways * l2.slices;
    require(
        l2.size >= least, {"l2.size", "l2.slices", "l2.ways"},
        fmt::format("{} slices of {} ways need an l2.size of at least {}", l2.slices, l2.ways, config::to_text(least)));
    require(spec_.dram.unused_channels < spec_.dram.stacks * spec_.dram.channels_per_stack,
            {"dram.unused_channels", "dram.stacks", "dram.channels_per_stack"},
            "no DRAM channel is left; lower dram.unused_channels");
    require_power_of_two("l2.interleave", l2.interleave.count());
    require_power_of_two("l2.partition_interleave", l2.partition_interleave.count());
    require_power_of_two("l2.fill_size", l2.fill_size.count());
    require_power_of_two("dram.row_size", spec_.dram.row_size.count());
    require_power_of_two("tlb.page_size", spec_.tlb.page_size.count());
    const DramTimings& timing = spec_.dram.timing;
    require((timing.rfc + timing.rp + timing.rcd + timing.ras) * 2 <= timing.refi,
            {"dram.timing.rfc", "dram.timing.refi", "dram.timing.rp", "dram.timing.rcd", "dram.timing.ras"},
            "a refresh and one row's cycle must fit twice between refreshes; raise dram.timing.refi");
  }

  void check_modules() const {
    const InterconnectSpec& system = spec_.interconnect;
    const unsigned modules = system.modules;
    const auto gpcs = spec_.gpc.sizes.size();
    require(gpcs % modules == 0, {"modules.count", "gpc.sizes", "sm.count"},
            fmt::format("{} GPCs do not divide among {} modules; list a multiple of modules.count in gpc.sizes", gpcs,
                        modules));
    require(
        spec_.l2.slices % (modules * spec_.l2.partitions) == 0, {"modules.count", "l2.slices", "l2.partitions"},
        fmt::format("{} slices do not divide among {} modules of {} partitions each; make l2.slices a multiple of {}",
                    spec_.l2.slices, modules, spec_.l2.partitions, modules * spec_.l2.partitions));
    require(spec_.dram.channels() % modules == 0,
            {"modules.count", "dram.stacks", "dram.channels_per_stack", "dram.unused_channels"},
            fmt::format("{} DRAM channels do not divide among {} modules; change dram.stacks", spec_.dram.channels(),
                        modules));
    require(spec_.span <= system.gpus(), {"system.span", "node.gpus", "system.nodes"},
            fmt::format("cannot span {} GPUs, since {} has {}; raise node.gpus, or take a machine with more",
                        spec_.span, spec_.name, system.gpus()));
    require(std::uint64_t{std::max(spec_.sm.count, spec_.l2.slices)} * spec_.span <= kMostSimulatedUnits,
            {"sm.count", "l2.slices", "system.span"},
            fmt::format("the GPUs of a span may have at most {} SMs and as many L2 slices", kMostSimulatedUnits));
    require_power_of_two("pages.size", spec_.pages.size.count());
    require_power_of_two("pages.interleave", spec_.pages.interleave.count());
  }

  void check_latencies() const {
    constexpr Time kShortestHop = nanoseconds(1);
    const StageDelays delays(spec_);
    const auto at_least = [](std::string_view key, Time value, std::string_view includes) {
      return fmt::format("{} includes {}, so it must be at least {}", key, includes, config::to_text(value));
    };
    // Under a slower clock, L1's cycles alone may outgrow the latency. That is no mistake: hits then take longer.
    const bool clock_changed = document_.find("sm.clock") > document_.find("l2.hit_latency");
    require(spec_.l2.hit_latency >= delays.shortest_l2_hit || clock_changed,
            {"l2.hit_latency", "l2.latency_spread", "crossbar.latency", "l1.hit_latency", "sm.clock"},
            at_least("l2.hit_latency", delays.shortest_l2_hit,
                     "l1.hit_latency, crossbar.latency both ways and half of l2.latency_spread"));
    require(
        delays.dram_controller >= kShortestHop,
        {"dram.latency", "l2.hit_latency", "dram.bandwidth", "dram.timing.rcd", "dram.timing.cl", "dram.timing.rfc"},
        at_least("dram.latency", spec_.dram.latency - delays.dram_controller + kShortestHop,
                 "l2.hit_latency, opening and reading a row, and the mean wait for a refresh"));
    require(delays.cluster_hop >= kShortestHop, {"gpc.cluster_latency", "shared.latency", "sm.clock"},
            at_least("gpc.cluster_latency", spec_.gpc.cluster_latency + (kShortestHop - delays.cluster_hop) * 2,
                     "shared.latency"));
    require(spec_.l2.partitions == 1 || delays.partition_hop >= kShortestHop, {"l2.far_latency", "l2.partitions"},
            "with several partitions, l2.far_latency must be at least 2 ns");
  }

  const MachineSpec& spec_;
  const config::Document& document_;
};

// copy.pinned_bandwidth holds for the link of the file that gives it. Another link is used as efficiently.
void scale_copies_to_link(MachineSpec& spec, const config::Document& document, const std::filesystem::path& configs) {
  const config::Setting* given = document.find("copy.pinned_bandwidth");
  const auto is_link_key = [](const config::Setting& setting) { return setting.key.starts_with("pcie."); };
  if (given->origin.file.empty() ||
      std::none_of(given, document.settings().data() + document.settings().size(), is_link_key))
    return;
  Machine then;
  then.policies = std::make_shared<const Policies>();
  const config::Schema schema = machine_schema(then);
  const config::Document earlier = config::load(given->origin.file, {configs / "machines"});
  for (const config::Setting& setting : earlier.settings()) {
    if (is_link_key(setting) && !setting.values.empty()) schema.apply(setting);
  }
  const auto rate = [](const MachineSpec& of) {
    return static_cast<double>(of.interconnect.pcie.payload_bandwidth().count());
  };
  const double scaled = static_cast<double>(spec.copy.pinned_bandwidth.count()) * rate(spec) / rate(then.spec);
  spec.copy.pinned_bandwidth = Bandwidth(std::llround(std::clamp(scaled, 1e8, 1e15)));
}

// A name in configs/mig, or else a path from the file that gives it.
std::filesystem::path locate_mig_table(const MachineSpec& spec, const config::Document& document,
                                       const std::filesystem::path& configs) {
  const std::string& name = spec.contexts.mig_profiles;
  if (name == "none") return {};
  std::filesystem::path own = configs / "mig" / (name + ".yaml");
  if (std::error_code missing; name.find('/') == std::string::npos && std::filesystem::exists(own, missing)) return own;
  return config::path_in(document.place("contexts.mig_profiles"), name);
}

// The first of the machine's files that is a preset with an entry in checked.yaml decides.
PresetCheck find_check(const config::Document& document, const std::filesystem::path& configs) {
  std::error_code missing;
  if (!std::filesystem::exists(configs / "checked.yaml", missing)) return {};
  const std::vector<config::Setting> entries = config::read_yaml_settings(configs / "checked.yaml");
  for (const std::filesystem::path& file : document.files()) {
    const auto entry = std::ranges::find(entries, file.stem().string(), &config::Setting::key);
    if (entry != entries.end() && !entry->values.empty() &&
        std::filesystem::equivalent(file.parent_path(), configs / "machines", missing))
      return {entry->key, entry->values.front()};
  }
  return {};
}

// SMs come in pairs, so an odd GPC would strand one under clusters of two. GPCs go only when SMs are fewer than they.
void fit_gpcs(std::vector<unsigned>& sizes, unsigned count) {
  const auto total = [&] { return std::accumulate(sizes.begin(), sizes.end(), 0U); };
  const unsigned times = std::max(1U, count / total());
  for (unsigned& size : sizes) size *= times;
  while (total() < count) *std::ranges::min_element(sizes) += std::min(2U, count - total());
  while (total() > count) {
    unsigned& largest = *std::max_element(sizes.rbegin(), sizes.rend());
    largest -= largest > 2 ? std::min(2U, total() - count) : 1;
  }
  std::erase(sizes, 0U);
}

// Whichever of the two keys a later file or the command line has set decides. In one place, sm.count does.
void reconcile_sm_count(MachineSpec& spec, const config::Document& document) {
  constexpr unsigned kMostSms = 2048;
  const config::Setting* count = document.find("sm.count");
  const config::Setting* sizes = document.find("gpc.sizes");
  if (sizes < count || sizes->place().file == count->place().file) return fit_gpcs(spec.gpc.sizes, spec.sm.count);
  spec.sm.count = std::accumulate(spec.gpc.sizes.begin(), spec.gpc.sizes.end(), 0U);
  if (spec.sm.count > kMostSms)
    throw document.error("gpc.sizes",
                         fmt::format("these add up to {} SMs; a GPU may have {}", spec.sm.count, kMostSms));
}

}  // namespace

Machine load_machine(const std::string& name_or_path, const std::filesystem::path& configs,
                     const std::vector<std::string>& overrides) {
  const config::Document document = config::load(name_or_path, {configs / "machines"}, overrides);
  // Not in braces: where a later initialiser throws, GCC 12 frees the defaults of a nested aggregate twice.
  Machine machine;
  machine.opcodes = std::make_shared<const OpcodeTable>(configs / "opcodes.yaml");
  machine.policies = std::make_shared<const Policies>(Policies::all());
  machine.spec.policies.counters = machine.policies->counters;
  machine.spec.name = document.name();
  machine.spec.checked = find_check(document, configs);
  machine_schema(machine).apply(document);
  reconcile_sm_count(machine.spec, document);
  add_nodes_for_widening(machine.spec.interconnect, document);
  MachineChecker(machine.spec, document).check();
  scale_copies_to_link(machine.spec, document, configs);
  machine.mig_table = locate_mig_table(machine.spec, document, configs);
  machine.files = document.files();
  machine.files.push_back(configs / "opcodes.yaml");
  for (const std::filesystem::path& plugin : plugin_files()) machine.files.push_back(plugin);
  if (std::error_code missing; std::filesystem::exists(machine.mig_table, missing))
    machine.files.push_back(machine.mig_table);
  return machine;
}

std::vector<DerivedValue> derived_values(const MachineSpec& spec) {
  const auto number = [](auto quantity) { return static_cast<double>(quantity.count()); };
  const double sm_cycles = number(spec.sm.clock) * spec.sm.count;
  const auto fma_rate = [&](Pipe pipe) {
    return sm_cycles * spec.sm.sub_cores * 64 / number(spec.sm.pipes[port_of(pipe)].interval);
  };
  const double l2_rate = std::min({number(spec.l2.bytes_per_cycle) * spec.l2.slices * number(spec.l2.clock),
                                   number(spec.crossbar.gpc_read_bytes_per_cycle) *
                                       static_cast<double>(spec.gpc.sizes.size()) * number(spec.l2.clock),
                                   number(spec.crossbar.sm_read_bytes_per_cycle) * sm_cycles});
  return {{"peak_fp32", fma_rate(Pipe::kFp32), "FLOP/s"},
          {"peak_fp64", fma_rate(Pipe::kFp64), "FLOP/s"},
          {"peak_tensor_fp16", sm_cycles * spec.sm.tensor.fp16_flops, "FLOP/s"},
          {"peak_tensor_tf32", sm_cycles * spec.sm.tensor.tf32_flops, "FLOP/s"},
          {"peak_shared_bandwidth", sm_cycles * number(kLineSize), "B/s"},
          {"peak_l2_bandwidth", l2_rate, "B/s"},
          {"peak_dram_bandwidth", number(spec.dram.bandwidth), "B/s"},
          {"l2_slice_size", number(spec.l2.size / spec.l2.slices), "B"},
          {"dram_channels", static_cast<double>(spec.dram.channels()), ""},
          {"resident_threads", 32.0 * spec.sm.max_warps * spec.sm.count, ""}};
}

}  // namespace warpline::models
