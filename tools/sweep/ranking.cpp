#include "tools/sweep/ranking.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace warpline::sweep {
namespace {

Standing standing_of(const Sweep& sweep, const Row& row, const Row& baseline) {
  Standing standing{&row};
  double log_sum = 0;
  unsigned compared = 0;
  bool is_whole = true;
  for (std::size_t subject = 0; subject < row.keys.size(); ++subject) {
    const double base = score_of(sweep, baseline.keys[subject]).value_or(0);
    const double own = score_of(sweep, row.keys[subject]).value_or(0);
    const std::optional<RunFigures>& result = sweep.runs().at(row.keys[subject]).result;
    standing.misses_target |= sweep.metric().name == "p99" && result && result->find(kTargetFigure) > 1.0;
    std::optional<double>& gain = standing.gains.emplace_back();
    if (base > 0 && own > 0) {
      gain = sweep.metric().less_is_better ? base / own : own / base;
      log_sum += std::log(*gain);
      ++compared;
    } else if (base > 0) {
      is_whole = false;
    }
  }
  if (is_whole && compared > 0) standing.mean_gain = std::exp(log_sum / compared);
  return standing;
}

double log_of_whole_times(const Sweep& sweep, const Row& row) {
  double sum = 0;
  for (const std::string& key : row.keys) {
    if (const std::optional<RunFigures>& result = sweep.runs().at(key).result)
      sum += std::log1p(result->find("time_ns").value_or(0));
  }
  return sum;
}

}  // namespace

std::optional<double> score_of(const Sweep& sweep, const std::string& key) {
  const std::optional<RunFigures>& result = sweep.runs().at(key).result;
  if (!result) return std::nullopt;
  const bool has_target = sweep.metric().name == "p99" && result->find(kTargetFigure);
  return result->find(has_target ? kTargetFigure : sweep.metric().figure);
}

std::vector<Standing> rank(const Sweep& sweep) {
  const Row& baseline = sweep.baseline();
  std::vector<Standing> standings;
  standings.reserve(sweep.rows().size());
  for (const Row& row : sweep.rows()) standings.push_back(standing_of(sweep, row, baseline));
  std::ranges::stable_sort(standings, std::greater<>(), [&](const Standing& standing) {
    return std::tuple(standing.mean_gain.has_value(), !standing.misses_target, standing.mean_gain,
                      -log_of_whole_times(sweep, *standing.row));
  });
  return standings;
}

}  // namespace warpline::sweep
