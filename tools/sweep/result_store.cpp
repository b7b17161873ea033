#include "tools/sweep/result_store.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <nlohmann/json.hpp>

#include "sim/error.hpp"
#include "tools/common/json.hpp"
#include "tools/sweep/metrics.hpp"

namespace warpline::sweep {
namespace {

constexpr std::string_view kDraftExtension = ".draft";

void add_leaves(RunFigures& run, const std::string& path, const Json& tree) {
  if (tree.is_number()) run.figures.emplace_back(path, tree.get<double>());
  if (!tree.is_object()) return;
  for (const auto& [name, child] : tree.items()) add_leaves(run, path.empty() ? name : path + "." + name, child);
}

/// A percentile that has too few samples is null, and the slowest sample then stands for it.
double latency_of(const Json& tenant, models::LatencyStatistic statistic) {
  const Json& latency = tenant.at("latency_ns");
  const Json& figure = latency.at(std::string(models::kLatencyStatisticNames[static_cast<std::size_t>(statistic)]));
  return (figure.is_null() ? latency.at("max") : figure).get<double>();
}

/// The p99 of the tenant that does worst against its target, or without any target, the highest. A tenant with a
/// target that never finishes leaves the run without these figures.
void add_latency_figures(RunFigures& run, const Json& results, const std::vector<models::TenantSpec>& tenants) {
  const bool has_targets = std::ranges::any_of(tenants, [](const auto& each) { return each.latency_target > Time(); });
  std::optional<std::pair<double, double>> worst;  // The latency over the target, and the p99.
  for (std::size_t id = 0; id < tenants.size(); ++id) {
    const Json& result = results.at(id);
    const double target = to_nanoseconds(tenants[id].latency_target);
    if (has_targets && target == 0) continue;
    if (result.at("latency_ns").is_null()) {
      if (has_targets) return;
      continue;
    }
    run.has_few_samples |= result.at("latency_ns").at("p99").is_null();
    const std::pair own(has_targets ? latency_of(result, tenants[id].latency_statistic) / target : 0,
                        latency_of(result, models::LatencyStatistic::kP99));
    worst = std::max(worst.value_or(own), own);
  }
  if (worst) run.figures.emplace_back("p99_ns", worst->second);
  if (worst && has_targets) run.figures.emplace_back(kTargetFigure, worst->first);
}

void add_link_figures(RunFigures& run, const Json& result) {
  double load = 0;
  double energy = 0;
  double migrations = 0;
  for (const Json& link : result.at("links")) {
    load = std::max(load, link.at("load").get<double>());
    energy += link.at("energy_joules").get<double>();
  }
  // A cluster has more links than a result lists.
  energy = result.value("link_energy_joules", energy);
  for (const Json& home : result.at("homes")) migrations += home.at("migrations_in").get<double>();
  const std::array<double, kLinkFigures.size()> values{result.at("remote_bytes").get<double>(), load, energy,
                                                       migrations};
  for (std::size_t i = 0; i < values.size(); ++i) run.figures.emplace_back(kLinkFigures[i], values[i]);
}

RunFigures figures_of(const Json& result, const std::vector<models::TenantSpec>& tenants) {
  RunFigures run{.warnings = result.at("warnings").get<std::vector<std::string>>(),
                 .approximate = result.at("approximate").get<bool>(),
                 .host_bound = result.at("host_bound").get<bool>()};
  double kernel_time = 0;
  for (const Json& kernel : result.at("kernels"))
    kernel_time += kernel.at("duration_ns").get<double>() * kernel.at("launches").get<double>();
  run.figures = {{"gpu_time_ns", result.at("gpu_time_ns").get<double>()},
                 {"time_ns", result.at("time_ns").get<double>()},
                 {"kernel_time_ns", kernel_time}};
  if (result.contains("tenants")) {
    add_latency_figures(run, result.at("tenants"), tenants);
    for (const char* name : {"system_throughput", "fairness"}) add_leaves(run, name, result.at(name));
  }
  add_leaves(run, "energy_j", result.value("energy_j", Json()));
  add_link_figures(run, result);
  add_leaves(run, "", result.at("counters"));
  return run;
}

}  // namespace

std::optional<double> RunFigures::find(std::string_view name) const {
  const auto found = std::ranges::find(figures, name, &std::pair<std::string, double>::first);
  return found == figures.end() ? std::nullopt : std::optional(found->second);
}

ResultStore::ResultStore(std::filesystem::path folder) : folder_(std::move(folder)) {
  std::filesystem::create_directories(folder_ / "runs");
  lock_ = FileDescriptor(open((folder_ / "runs").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // Other errors come from file systems without locks, which should not stop a sweep.
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw InputError({.file = folder_.string()}, "another sweep is using this folder; wait, or name another");
}

std::filesystem::path ResultStore::file_of(const std::string& key) { return "runs/" + key + ".json"; }

std::optional<RunFigures> ResultStore::read(const std::string& key,
                                            const std::vector<models::TenantSpec>& tenants) const {
  std::ifstream in(folder_ / file_of(key));
  if (!in) return std::nullopt;
  try {
    const Json result = Json::parse(in);
    if (result.at("partial").get<bool>()) return std::nullopt;
    return figures_of(result, tenants);
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

Json ResultStore::kernels(const std::string& key) const {
  std::ifstream in(folder_ / file_of(key));
  return std::move(Json::parse(in).at("kernels"));
}

std::filesystem::path ResultStore::draft_of(const std::string& key) const {
  return (folder_ / file_of(key)).replace_extension(kDraftExtension);
}

void ResultStore::keep(const std::string& key) const { std::filesystem::rename(draft_of(key), folder_ / file_of(key)); }

void ResultStore::remove_drafts() const {
  for (const auto& entry : std::filesystem::directory_iterator(folder_ / "runs")) {
    if (entry.path().extension() == kDraftExtension) std::filesystem::remove(entry.path());
  }
}

}  // namespace warpline::sweep
