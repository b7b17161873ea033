#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "tools/common/kernel_names.hpp"
#include "tools/common/preset_check.hpp"
#include "tools/common/printable.hpp"
#include "tools/common/table.hpp"
#include "tools/reports/fabric_report.hpp"
#include "tools/reports/job_report.hpp"
#include "tools/reports/power_report.hpp"
#include "tools/reports/range_report.hpp"
#include "tools/reports/run_report.hpp"

namespace warpline::reports {
namespace {

using models::Counter;
using models::KernelResult;

constexpr std::size_t kNameWidth = 32;
constexpr std::size_t kStallsShown = 2;
constexpr double kSmallestStallShown = 0.01;
constexpr std::size_t kNotesShown = 5;
constexpr std::uint64_t kMostLaunchRows = 60;

std::string top_stalls(const models::KernelSummary& summary) {
  std::string text;
  for (std::size_t i = 0;
       i < std::min(summary.stalls.size(), kStallsShown) && summary.stalls[i].share >= kSmallestStallShown; ++i) {
    text += fmt::format("{}{} {}", i == 0 ? "" : ", ", summary.stalls[i].name, format_percent(summary.stalls[i].share));
  }
  return text;
}

/// A cache that nobody asked has no hit rate, which is not the same as a rate of zero.
std::string hit_rate_text(double rate, std::int64_t reads) { return reads == 0 ? "-" : format_percent(rate); }

std::vector<std::string> kernel_row(const KernelResult& kernel, const models::MachineSpec& spec) {
  const models::KernelSummary summary = models::summarise(kernel, spec);
  const models::Counters& counters = kernel.counters;
  if (kernel.profiled) {
    return {std::to_string(kernel.launch),
            short_kernel_name(kernel.name, kNameWidth),
            format_time(kernel.duration),
            "-",
            "-",
            "-",
            "-",
            "-",
            "-",
            "(profiled)"};
  }
  return {std::to_string(kernel.launch),
          short_kernel_name(kernel.name, kNameWidth) + (kernel.approximations.empty() ? "" : " ~") +
              (kernel.substitutions.empty() ? "" : " *") + (kernel.extrapolated ? " =" : ""),
          format_time(kernel.duration),
          format_count(static_cast<std::uint64_t>(kernel.cycles.count())),
          fmt::format("{:.2f}", summary.ipc),
          format_percent(summary.occupancy),
          hit_rate_text(summary.l1_hit_rate, counters[Counter::kLoadSectors] + counters[Counter::kLocalLoadSectors]),
          hit_rate_text(summary.l2_hit_rate, counters[Counter::kL2ReadSectors]),
          format_scaled(static_cast<double>(summary.dram_throughput.count()), "B/s"),
          summary.bound,
          top_stalls(summary)};
}

/// Explains a mark with the first few of its distinct causes.
std::string approximation_note(const models::RunResult& result) {
  std::set<std::string> distinct;
  for (const KernelResult& kernel : result.kernels)
    distinct.insert(kernel.approximations.begin(), kernel.approximations.end());
  if (distinct.empty()) return "";
  std::string text = "~ Approximate: the traced path or addresses may differ from the real run's\n";
  std::size_t shown = 0;
  for (const std::string& cause : distinct) {
    if (shown++ == kNotesShown)
      return text + fmt::format("    and {} more; --json has them all\n", distinct.size() - kNotesShown);
    text += fmt::format("    {}\n", printable(cause));
  }
  return text;
}

std::string substitution_note(const models::RunResult& result) {
  if (std::ranges::all_of(result.kernels, [](const KernelResult& kernel) { return kernel.substitutions.empty(); }))
    return "";
  return "* Some instructions ran on a substitute for a unit that this machine lacks; the warnings name them\n";
}

std::string sampling_note(const models::RunResult& result) {
  if (!result.uncertainty) return "";
  const auto& [simulated, reused, profiled] = result.sources;
  const double all = std::max(to_nanoseconds(simulated + reused + profiled), 1e-3);
  const auto share = [&](Time time) { return fmt::format("{:.2f}%", 100 * to_nanoseconds(time) / all); };
  return fmt::format(
      "= Sampled: of the kernels' time, {} was simulated, {} reused{}; stand-ins and forecasts may be off by {}\n",
      share(simulated), share(reused), profiled > Time() ? ", " + share(profiled) + " taken from a profile" : "",
      format_time(*result.uncertainty));
}

std::string policy_counts(const models::RunResult& result, const models::MachineSpec& spec) {
  std::string text;
  for (const models::CounterDefinition& each : models::counted_by_policies(result.counters, spec))
    text += fmt::format("{}: {} {}\n", each.path, result.counters[each.counter], printable(each.unit));
  return text;
}

std::string total_lines(const models::RunResult& result, const models::MachineSpec& spec) {
  Time in_kernels;
  std::uint64_t launches = 0;
  for (const KernelResult& kernel : result.kernels) {
    in_kernels += kernel.duration * static_cast<std::int64_t>(kernel.launches);
    launches += kernel.launches;
  }
  return fmt::format("{} {}, {} warp instructions, {} in kernels\nGPU time {}, whole time {} on {}\n{}",
                     format_count(launches), launches == 1 ? "kernel" : "kernels",
                     format_count(static_cast<std::uint64_t>(result.counters[Counter::kWarpInstructions])),
                     format_time(in_kernels), format_time(result.busy.gpu), format_time(result.time),
                     printable(spec.name), host_note(result.busy));
}

std::string launch_table(const models::RunResult& result, const models::MachineSpec& spec) {
  const bool names_gpus = std::ranges::any_of(result.kernels, &KernelResult::gpu);
  std::vector<Table::Column> columns({{"#"},
                                      {"Kernel", Table::kLeft},
                                      {"Time"},
                                      {"Cycles"},
                                      {"IPC"},
                                      {"Occupancy"},
                                      {"L1 hit"},
                                      {"L2 hit"},
                                      {"DRAM"},
                                      {"Bound by", Table::kLeft},
                                      {"Top stalls", Table::kLeft}});
  if (names_gpus) columns.insert(columns.begin() + 1, {"GPU"});
  Table table(std::move(columns));
  for (const KernelResult& kernel : result.kernels) {
    std::vector<std::string> row = kernel_row(kernel, spec);
    if (names_gpus) row.insert(row.begin() + 1, std::to_string(kernel.gpu));
    table.add_row(std::move(row));
  }
  return table.text();
}

std::string kernel_text(const models::RunResult& result, const models::MachineSpec& spec, bool every_launch) {
  std::uint64_t launches = 0;
  for (const KernelResult& kernel : result.kernels) launches += kernel.launches;
  if (launches == 0) return "";
  if (every_launch || launches <= kMostLaunchRows) return launch_table(result, spec) + "\n";
  return kernel_group_table(kernels_by_name(result.kernels), spec) + "--every-launch lists them one by one\n\n";
}

}  // namespace

std::string run_table(const models::RunResult& result, const models::MachineSpec& spec, bool every_launch) {
  std::string text = partial_notice(result) + kernel_text(result, spec, every_launch) + range_table(result) +
                     fabric_text(result.fabric);
  for (const models::JobResult& job : result.jobs) text += job_text(job);
  return text + policy_counts(result, spec) + total_lines(result, spec) + power_line(result, spec) +
         check_line(spec.checked) + exactness_notes(result);
}

std::string partial_notice(const models::RunResult& result) {
  return result.partial ? "Partial result, interrupted: only what had finished is counted\n\n" : "";
}

std::string host_note(const models::BusyTime& busy, std::string_view of) {
  if (!busy.is_host_bound()) return "";
  return fmt::format("The host is the bound{}: the GPU works for {}, and waits {} for the host and its copies\n", of,
                     format_time(busy.gpu), format_time(busy.host));
}

std::string exactness_notes(const models::RunResult& result) {
  return approximation_note(result) + substitution_note(result) + sampling_note(result);
}

}  // namespace warpline::reports
