#include "models/runtime/steady_state.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace warpline::models {
namespace {

constexpr std::size_t kFewestIntervals = 4;
constexpr double kLargestStandardError = 0.01;

// Whether the standard error of sum(totals) / sum(counts) is small beside it.
bool ratio_has_settled(const std::vector<std::pair<double, double>>& totals_and_counts) {
  double totals = 0;
  double counts = 0;
  for (const auto& [total, count] : totals_and_counts) {
    totals += total;
    counts += count;
  }
  double squares = 0;
  for (const auto& [total, count] : totals_and_counts) squares += std::pow(total - count * totals / counts, 2);
  const auto samples = static_cast<double>(totals_and_counts.size());
  return std::sqrt(squares * samples / (samples - 1)) <= kLargestStandardError * totals;
}

// However slowly, as the latency behind a queue that grows or drains does.
bool ratio_drifts(const std::vector<std::pair<double, double>>& totals_and_counts) {
  const auto ratio = [](const std::pair<double, double>& each) { return each.first / each.second; };
  const auto always = [&](auto is_not) {
    return std::ranges::adjacent_find(totals_and_counts, is_not, ratio) == totals_and_counts.end();
  };
  return always(std::greater_equal<>()) || always(std::less_equal<>());
}

}  // namespace

void SteadyState::restart(std::vector<bool> running, Time now) {
  running_ = std::move(running);
  open_ = {now, now, std::vector<std::vector<Repetition>>(running_.size())};
  warm_ = false;
  intervals_.clear();
  next_look_ = kFewestIntervals;
}

bool SteadyState::add(TenantId tenant, const Repetition& repetition) {
  open_.repetitions[tenant].push_back(repetition);
  for (TenantId other = 0; other < running_.size(); ++other) {
    if (running_[other] && open_.repetitions[other].empty()) return false;
  }
  open_.end = repetition.end;
  Interval closed = std::exchange(open_, {open_.end, open_.end, decltype(open_.repetitions)(running_.size())});
  if (!std::exchange(warm_, true)) return false;
  intervals_.push_back(std::move(closed));
  if (intervals_.size() < next_look_) return false;
  // Looking ever more seldom keeps the cost linear, and gives chance fewer tries.
  next_look_ += next_look_ / 2;
  return is_steady();
}

// Jitter can hide the drift of a queue, but not that it never empties.
bool SteadyState::is_always_behind(TenantId tenant) const {
  Time last_end = Time::never();
  for (const Interval& interval : intervals_) {
    for (const Repetition& repetition : interval.repetitions[tenant]) {
      if (repetition.arrival >= std::exchange(last_end, repetition.end)) return false;
    }
  }
  return true;
}

bool SteadyState::is_steady() const {
  std::vector<std::pair<double, double>> lengths;
  for (const Interval& interval : intervals_) lengths.emplace_back(to_nanoseconds(interval.end - interval.begin), 1);
  for (TenantId tenant = 0; tenant < running_.size(); ++tenant) {
    if (!running_[tenant]) continue;
    std::vector<std::pair<double, double>> latencies;
    for (const Interval& interval : intervals_) {
      auto& [total, count] = latencies.emplace_back(0, 0);
      for (const Repetition& repetition : interval.repetitions[tenant]) total += to_nanoseconds(repetition.latency());
      count = static_cast<double>(interval.repetitions[tenant].size());
    }
    if (!ratio_has_settled(latencies) || ratio_drifts(latencies) || is_always_behind(tenant)) return false;
  }
  return ratio_has_settled(lengths);
}

}  // namespace warpline::models
