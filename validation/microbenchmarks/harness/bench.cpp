#include "validation/microbenchmarks/harness/bench.hpp"

#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "validation/microbenchmarks/harness/probes.hpp"

namespace warpline::microbench {
namespace {

constexpr std::size_t kRepeats = 5;
constexpr std::size_t kOutputBytes = 8 * kMiB;
// A simulator pays for every request, so untimed launches flush only one L2's worth and run a share of their trips.
constexpr std::size_t kTimedFillerPerL2 = 3;
constexpr int kUntimedTripDivisor = 4;

}  // namespace

Bench::Bench(Listener& listener, Mode mode)
    : listener_(listener),
      mode_(mode),
      device_(Device::query()),
      memory_(kMemoryBytes),
      output_(kOutputBytes),
      filler_((mode == Mode::kTimed ? kTimedFillerPerL2 : 1) *
              static_cast<std::size_t>(device_.properties.l2CacheSize)),
      ghz_(device_.nominal_ghz) {
  if (mode_ == Mode::kOnce) return;
  ghz_ = measure_light_load_ghz(*this);
}

void Bench::measure(const std::string& name, const char* unit, const std::function<double()>& body) {
  measure_series(name, unit, [&] { return Series{body()}; });
}

void Bench::measure_series(const std::string& name, const char* unit, const std::function<Series()>& body) {
  if (!listener_.begin(name)) return;
  current_ = name;
  const Series values = body();
  check(cudaDeviceSynchronize());
  check(cudaGetLastError());
  listener_.finish(name, unit, values);
}

double Bench::time(const Action& launch, const Action& prepare) {
  const auto set_up = [&] {
    if (prepare) prepare();
    check(cudaDeviceSynchronize());
  };
  // The first launch loads the code and warms whatever caches `prepare` leaves alone.
  launch();
  check(cudaDeviceSynchronize());
  if (mode_ == Mode::kOnce) {
    set_up();
    run_in_range(launch);
    return 1;
  }
  const auto intervals = record([&] {
    for (std::size_t i = 0; i < kRepeats; ++i) {
      set_up();
      launch();
      check(cudaDeviceSynchronize());
    }
  });
  if (intervals.size() % kRepeats != 0) throw std::runtime_error("CUPTI lost activity records");
  const std::size_t per_repeat = intervals.size() / kRepeats;
  Series durations;
  for (std::size_t i = 1; i <= kRepeats; ++i) durations.push_back(intervals[i * per_repeat - 1].duration());
  return median(durations);
}

double Bench::time_per_trip(int trips, const std::function<void(int)>& launch, const Action& prepare) {
  if (mode_ == Mode::kOnce) return time([&] { launch(std::max(1, trips / kUntimedTripDivisor)); }, prepare);
  const double shorter = time([&] { launch(trips); }, prepare);
  return (time([&] { launch(2 * trips); }, prepare) - shorter) / trips;
}

double Bench::cycles_per_trip(int trips, const std::function<void(int)>& launch, const Action& prepare) {
  return time_per_trip(trips, launch, prepare) * ghz_;
}

std::vector<Interval> Bench::record(const Action& work) {
  if (mode_ == Mode::kOnce) {
    run_in_range(work);
    return {Interval{}};
  }
  if (!std::exchange(tracing_, true)) start_activity_tracing();
  take_activity();
  work();
  check(cudaGetLastError());
  auto intervals = take_activity();
  if (intervals.empty()) throw std::runtime_error("CUPTI reported no activity");
  return intervals;
}

void Bench::untraced(const Action& work) {
  if (std::exchange(tracing_, false)) {
    take_activity();
    stop_activity_tracing();
  }
  work();
  check(cudaDeviceSynchronize());
}

void Bench::flush_l2() { read_through_l2(*this, filler_.data(), filler_.size()); }

void Bench::run_in_range(const Action& work) {
  nvtxRangePushA(current_.c_str());
  work();
  check(cudaDeviceSynchronize());
  nvtxRangePop();
}

double steadied(const std::function<double()>& measurement) {
  Series values(3 * kRepeats);
  std::ranges::generate(values, measurement);
  return median(values);
}

double median(Series values) {
  if (values.empty()) return 0;
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace warpline::microbench
