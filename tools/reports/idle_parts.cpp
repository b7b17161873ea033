#include "tools/reports/idle_parts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "models/results/idle_keys.hpp"

namespace warpline::reports {
namespace {

/// Keys that count only under some condition.
struct ConditionalKeys {
  std::vector<std::string_view> prefixes;
  bool count = false;
  std::string_view otherwise;
};

std::vector<ConditionalKeys> conditional_keys(const models::MachineSpec& spec, models::Sharing sharing,
                                              const models::RunResult& result) {
  const auto carried = [&](std::string_view kind) {
    return std::ranges::any_of(
        result.fabric.links, [&](const models::LinkResult& link) { return link.kind == kind && link.wire > Bytes(); });
  };
  const bool crossed_spine = std::ranges::any_of(
      result.fabric.links, [](const models::LinkResult& link) { return link.to == "spine" && link.wire > Bytes(); });
  const bool copied = std::ranges::any_of(result.tenants, [](const models::TenantRun& tenant) {
    return tenant.totals.spent[static_cast<std::size_t>(models::Activity::kCopy)] > 0 || tenant.unfinished_share > 0;
  });
  const std::string& pages = spec.policies.pages;
  return {
      {{"nvlink."}, carried("nvlink"), "nothing crossed an NVLink"},
      {{"pcie.", "copy."}, copied || carried("pcie"), "no copy engine ran, and nothing crossed PCIe"},
      {{"network.oversubscription"}, crossed_spine, "nothing crossed a spine; network.leaf_nics makes smaller leaves"},
      {{"interposer."}, carried("interposer"), "nothing crossed between modules"},
      {{"pages.threshold", "pages.most_moves", "pages.fault_latency", "pages.shootdown_latency"},
       pages != "interleave" && pages != "round-robin" && pages != "first-touch",
       "this policies.pages moves no page"},
      {{"remote_cache."}, spec.policies.remote_cache != "none", "policies.remote_cache is none"},
      {{"contexts.time_slice", "contexts.switch_latency", "contexts.preemption_latency"},
       sharing == models::Sharing::kTimeSlice,
       "no tenants are time-sliced"}};
}

}  // namespace

void warn_about_idle_gpus(const models::MachineSpec& spec, const models::RunResult& result, const WarningSink& warn) {
  std::set<unsigned> used;
  for (const models::KernelResult& kernel : result.kernels) {
    for (unsigned gpu = kernel.gpu; gpu < kernel.gpu + spec.span; ++gpu) used.insert(gpu);
  }
  for (const models::TransferResult& transfer : result.fabric.transfers)
    used.insert(transfer.gpus.begin(), transfer.gpus.end());
  // Whoever chose a span has said how many GPUs to use.
  if (result.partial || spec.span > 1 || spec.interconnect.widen != 0 || used.empty() ||
      used.size() >= spec.interconnect.gpus())
    return;
  // A profile's kernels cannot span GPUs.
  if (std::ranges::any_of(result.kernels, &models::KernelResult::profiled)) return;
  warn(fmt::format("the trace used {} of the {} GPUs of {}; --span N runs each kernel across N of them", used.size(),
                   spec.interconnect.gpus(), spec.name));
}

void warn_about_idle_keys(const std::vector<std::string>& overrides, const models::MachineSpec& spec,
                          models::Sharing sharing, const models::RunResult& result, const WarningSink& warn) {
  if (result.partial) return;
  const std::vector<ConditionalKeys> conditions = conditional_keys(spec, sharing, result);
  for (const std::string& text : overrides) {
    const std::string key = config::parse_override(text).key;
    if (const std::optional<std::string> remark = models::remark_on_key(key, spec, result)) warn(*remark);
    const auto begins_key = [&key](std::string_view prefix) { return key.starts_with(prefix); };
    for (const auto& [prefixes, count, otherwise] : conditions) {
      if (!count && std::ranges::any_of(prefixes, begins_key))
        warn(fmt::format("{} had no effect, since {}", key, otherwise));
    }
  }
}

}  // namespace warpline::reports
