#include "models/scenario/profile_fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "sim/config/quantity_text.hpp"
#include "traces/model/command_parts.hpp"

namespace warpline::models {
namespace {

constexpr unsigned kQueuesWithoutConflicts = 128;

constexpr auto kKeysInsideGpu = std::to_array<std::string_view>(
    {"sm.",           "gpc.",        "l1.",           "l2.",          "shared.",      "load_store.", "tlb.",
     "tma.",          "crossbar.",   "dram.",         "modules.",     "interposer.",  "pages.",      "remote_cache.",
     "policies.",     "system.span", "ideal.l1",      "ideal.l2",     "ideal.dram",   "ideal.tlb",   "ideal.crossbar",
     "launch.start_", "launch.end_", "launch.block_", "launch.warp_", "launch.code_", "power."});
/// These say which GPU it is, and are checked against the profile.
constexpr auto kKeysOfIdentity = std::to_array<std::string_view>({"sm.count", "gpc.sizes", "dram.size"});

/// The driver keeps some of the memory, and vendors round.
bool is_profiled_gpu(const MachineSpec& spec, const traces::TraceInfo& info) {
  const Bytes memory = info.profiled->memory;
  return (info.sm_count == 0 || info.sm_count == spec.sm.count) &&
         (memory == Bytes() || std::abs((memory - spec.dram.size).count()) <= spec.dram.size.count() / 10);
}

/// The keys in which the machine departs from the description of the profiled GPU: the preset that it extends, if that
/// has this GPU, or else its own file.
std::set<std::string> changed_keys(Machine machine, const traces::TraceInfo& info) {
  const auto opcodes =
      std::ranges::find(machine.files, "opcodes.yaml", [](const auto& file) { return file.filename(); });
  if (opcodes == machine.files.end()) return {};
  const std::filesystem::path configs = opcodes->parent_path();
  const auto preset = std::find_if(machine.files.begin(), opcodes, [&](const std::filesystem::path& file) {
    std::error_code missing;
    return std::filesystem::equivalent(file.parent_path(), configs / "machines", missing);
  });
  Machine reference = load_machine((preset != opcodes ? *preset : machine.files.front()).string(), configs);
  if (!is_profiled_gpu(reference.spec, info)) reference = load_machine(machine.files.front().string(), configs);

  const std::vector<config::Entry> before = machine_schema(reference).entries();
  std::set<std::string> changed;
  for (const config::Entry& entry : machine_schema(machine).entries()) {
    const auto same = std::ranges::find(before, entry.name, &config::Entry::name);
    if (same != before.end() && same->text != entry.text) changed.insert(entry.name);
  }
  return changed;
}

class ProfileFitter {
 public:
  ProfileFitter(const Scenario& scenario, const TenantSpec& tenant, TenantPlan& plan)
      : scenario_(scenario),
        tenant_(tenant),
        plan_(plan),
        info_(plan.trace->info()),
        changed_(changed_keys(scenario.machine, info_)) {}

  void check_gpu(const WarningSink& warn) const {
    const MachineSpec& spec = scenario_.machine.spec;
    if (info_.sm_count == 0)
      warn("the profile does not say which GPU it is of; its kernels keep their times on any machine");
    if (!is_profiled_gpu(spec, info_)) {
      const Bytes memory = mebibytes(1024) * ((info_.profiled->memory + mebibytes(1023)) / mebibytes(1024));
      refuse(
          fmt::format("another GPU: they ran on the {} ({} SMs, {}), and {} has {} SMs and {}. Take a machine with "
                      "that GPU, or put it among these links with --set sm.count={} --set dram.size={}GiB",
                      info_.profiled->name, info_.sm_count, config::to_text(memory), spec.name, spec.sm.count,
                      config::to_text(spec.dram.size), info_.sm_count, memory / mebibytes(1024)));
    }
    for (const std::string& key : changed_) {
      const auto begins_key = [&](std::string_view prefix) { return key.starts_with(prefix); };
      const bool is_checked = info_.sm_count != 0 && std::ranges::any_of(kKeysOfIdentity, begins_key);
      if (std::ranges::any_of(kKeysInsideGpu, begins_key) && !is_checked)
        refuse(fmt::format("a change of {}. To ask that, capture the job; to assume a gain, use --speed-up", key));
    }
  }

  void check_sharing(const std::vector<TenantPlan>& plans) const {
    const auto meets = [this](const TenantPlan& other) {
      return &other != &plan_ && (other.runs_on(plan_.first_device) || plan_.runs_on(other.first_device));
    };
    const bool has_part = scenario_.sharing == Sharing::kMig || tenant_.sms != 0 || tenant_.sm_percent != 0;
    if (scenario_.sharing != Sharing::kExclusive && (has_part || std::ranges::any_of(plans, meets))) {
      refuse(fmt::format("{} under '{}'. To ask that, capture the job",
                         has_part ? "a part of a GPU" : "a neighbour on their GPU", name_of(scenario_.sharing)));
    }
  }

  void check_copies(const WarningSink& warn) const {
    const auto is_timed_copy = [](const traces::Command& command) {
      return traces::is_one_of<traces::Copy, traces::Memset>(command) && traces::given_duration(command);
    };
    const auto changed = [this](std::string_view prefix) {
      return std::ranges::find_if(changed_, [&](const std::string& key) { return key.starts_with(prefix); });
    };
    if (std::ranges::none_of(plan_.trace->commands(), is_timed_copy)) return;
    if (changed("pcie.") != changed_.end()) {
      warn("a profile's copies to and from the host keep their times, unless pcie.* is now too slow for them");
    } else if (const auto key = changed("copy."); key != changed_.end()) {
      throw scenario_.error(
          tenant_, "trace",
          fmt::format("its copies have their times from a profile, and cannot feel a change of {}; capture the job",
                      *key));
    }
  }

  void set_launch_costs() {
    plan_.delays = info_.profiled->delays;
    if (changed_.contains("launch.submit_latency")) plan_.delays.submit_latency.reset();
    if (changed_.contains("launch.gap")) plan_.delays.gap.reset();
    if (changed_.contains("launch.graph_gap")) plan_.delays.graph_gap.reset();
    plan_.replaces_call_times = changed_.contains("host.launch_cost") || changed_.contains("host.graph_launch_cost");
    // Where streams held each other up in a queue, the profile shows it as a dependence.
    if (tenant_.queues == 0 && !changed_.contains("contexts.work_queues")) plan_.work_queues = kQueuesWithoutConflicts;
  }

 private:
  [[noreturn]] void refuse(const std::string& what) const {
    throw scenario_.error(tenant_, "trace", "its kernels have their times from a profile, and cannot feel " + what);
  }

  const Scenario& scenario_;
  const TenantSpec& tenant_;
  TenantPlan& plan_;
  const traces::TraceInfo& info_;
  std::set<std::string> changed_;
};

}  // namespace

bool has_timed_launches(const traces::TraceReader& trace) {
  return trace.info().profiled && std::ranges::any_of(trace.commands(), [](const traces::Command& command) {
           return traces::is_one_of<traces::Launch>(command) && traces::given_duration(command);
         });
}

void fit_profiles(const Scenario& scenario, std::vector<TenantPlan>& plans, const WarningSink& warn) {
  for (TenantId id = 0; id < plans.size(); ++id) {
    if (!plans[id].trace->info().profiled) continue;
    ProfileFitter fitter(scenario, scenario.tenants[id], plans[id]);
    if (has_timed_launches(*plans[id].trace)) {
      fitter.check_gpu(warn);
      fitter.check_sharing(plans);
    }
    fitter.check_copies(warn);
    fitter.set_launch_costs();
  }
}

}  // namespace warpline::models
