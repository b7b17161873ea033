#include "models/sampling/launch_sampler.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace warpline::models {
namespace {

// A kind is simulated until the standard error of its mean is at most this share of it.
constexpr double kWantedPrecision = 0.01;
// A buffer ages in steps: at a quarter, a half and the whole of L2.
constexpr std::uint8_t kEvicted = 3;

// Two, and one more at the 16th, 256th, ... launch, in case the kind drifts.
std::uint64_t samples_due(std::uint64_t launches) { return 2 + (std::bit_width(launches) - 1) / 4; }

Bytes entered_l2(const Counters& counters) {
  return Bytes(counters[Counter::kDramReadBytes]) + kSectorSize * counters[Counter::kL2WriteSectors];
}

}  // namespace

LaunchSampler::Timing LaunchSampler::Kind::mean() const {
  const auto count = static_cast<std::int64_t>(samples);
  return {sum.own / count, sum.ahead / count};
}

std::uint8_t LaunchSampler::age_of(PhysicalAddress buffer) const {
  const auto used = last_use_.find(buffer);
  if (used == last_use_.end() || filled_ - used->second >= l2_size_) return kEvicted;
  return static_cast<std::uint8_t>(std::bit_width(static_cast<std::uint64_t>((filled_ - used->second) * 4 / l2_size_)));
}

LaunchSampler::KindId LaunchSampler::classify(Body body, const LaunchContext& launch) {
  std::vector<PhysicalAddress> buffers{launch.code};
  for (const VirtualAddress buffer : launch.buffers) buffers.push_back(physical_address(launch.process, buffer));
  Key key{body, std::exchange(latest_, body), launch.started_early, launch.has_dependent};
  for (const PhysicalAddress buffer : buffers) key.ages.push_back(age_of(buffer));
  for (const PhysicalAddress buffer : buffers) last_use_[buffer] = filled_;

  const auto [entry, is_new] = ids_.try_emplace(std::move(key), kinds_.size());
  if (is_new) kinds_.emplace_back();
  ++kinds_[entry->second].launches;
  return entry->second;
}

std::optional<LaunchSampler::Timing> LaunchSampler::estimate(KindId id) const {
  const Kind& kind = kinds_[id];
  if (kind.had_company || kind.samples < samples_due(kind.launches)) return std::nullopt;
  const double error = std::sqrt(kind.variance() / static_cast<double>(kind.samples));
  if (error > kWantedPrecision * to_nanoseconds(kind.mean().own)) return std::nullopt;
  return kind.mean();
}

void LaunchSampler::leave_out(KindId id, UnsimulatedLaunch launch) {
  ++kinds_[id].left_out;
  // A launch that fills nothing changes only the order of eviction, but takes time to go through all the same.
  const Bytes filled = std::max(entered_l2(kinds_[id].counters), l2_size_ / 256);
  left_out_.push_back({std::move(launch), filled});
  left_out_filled_ += filled;
  while (left_out_filled_ - left_out_.front().filled >= l2_size_ * 2) {
    left_out_filled_ -= left_out_.front().filled;
    left_out_.pop_front();
  }
}

std::vector<UnsimulatedLaunch> LaunchSampler::take_left_out() {
  std::vector<UnsimulatedLaunch> launches;
  for (LeftOut& each : std::exchange(left_out_, {})) launches.push_back(std::move(each.launch));
  left_out_filled_ = {};
  return launches;
}

void LaunchSampler::note_copy(PhysicalAddress begin, Bytes size) {
  last_use_[begin] = filled_;
  for (auto used = last_use_.find(begin); used != last_use_.end() && used->first < begin + size; ++used)
    used->second = filled_;
  filled_ += std::min(size, l2_size_);
}

void LaunchSampler::finish(const Outcome& outcome, KernelResult& result) {
  Kind& kind = kinds_[outcome.kind];
  kind.had_company = kind.had_company || outcome.had_company;
  if (result.extrapolated) {
    result.counters = kind.counters;
  } else if (!outcome.disturbed) {
    // Welford's update.
    const Time mean_before = kind.samples == 0 ? outcome.timing.own : kind.mean().own;
    ++kind.samples;
    kind.sum = {kind.sum.own + outcome.timing.own, kind.sum.ahead + outcome.timing.ahead};
    kind.squared_deviations += std::abs(to_nanoseconds(outcome.timing.own - mean_before) *
                                        to_nanoseconds(outcome.timing.own - kind.mean().own));
    kind.counters = result.counters;
  }
  filled_ += entered_l2(result.counters);
}

Time LaunchSampler::uncertainty() const {
  double variance = 0;
  for (const Kind& kind : kinds_) {
    if (kind.left_out == 0) continue;
    // All that were left out share the error of the mean, and each has its own deviation from it.
    const auto count = static_cast<double>(kind.left_out);
    variance += kind.variance() * (count * count / static_cast<double>(kind.samples) + count);
  }
  return nanoseconds(std::llround(2 * std::sqrt(variance)));
}

}  // namespace warpline::models
