#pragma once

#include <functional>
#include <string>
#include <type_traits>
#include <vector>

#include "validation/microbenchmarks/harness/activity.hpp"
#include "validation/microbenchmarks/harness/device.hpp"

namespace warpline::microbench {

using Action = std::function<void()>;
using Series = std::vector<double>;

/// Chooses the measurements to make and receives their results.
class Listener {
 public:
  virtual ~Listener() = default;
  /// Returns whether the measurement should run.
  virtual bool begin(const std::string& name) = 0;
  virtual void finish(const std::string& name, const char* unit, const Series& values) = 0;
};

/// What a family of benchmarks uses to time its kernels and to report.
class Bench {
 public:
  enum class Mode {
    kTimed,  ///< Repeat each launch and time it.
    kOnce,   ///< Launch once, shortened, inside an NVTX range, for a capture or a profiler to time.
  };

  Bench(Listener& listener, Mode mode);

  const Device& device() const { return device_; }
  bool is_timed() const { return mode_ == Mode::kTimed; }
  int sms() const { return device_.sms; }
  /// Device memory for any use, kMemoryBytes long.
  template <class T = char>
  T* memory() const {
    return reinterpret_cast<T*>(memory_.data());
  }
  /// A separate few MiB for what kernels write only to keep their work alive, or to report.
  template <class T = unsigned>
  T* output() const {
    return reinterpret_cast<T*>(output_.data());
  }
  /// The first `count` values of output(), once the GPU is idle.
  template <class T>
  std::vector<T> read_output(std::size_t count) const {
    std::vector<T> values(count);
    check(cudaMemcpy(values.data(), output_.data(), count * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

  /// Reports what `body` returns, if `name` is selected.
  void measure(const std::string& name, const char* unit, const std::function<double()>& body);
  void measure_series(const std::string& name, const char* unit, const std::function<Series()>& body);

  /// Median nanoseconds of the one kernel, copy or memset that `launch` issues to an idle GPU, after `prepare`.
  /// It is also called once beforehand, without `prepare`.
  double time(const Action& launch, const Action& prepare = {});
  /// Nanoseconds per trip, from runs of `trips` and of twice as many, so that start and drain cancel.
  double time_per_trip(int trips, const std::function<void(int)>& launch, const Action& prepare = {});
  double cycles_per_trip(int trips, const std::function<void(int)>& launch, const Action& prepare = {});
  /// Everything that one call of `work` runs on the GPU.
  std::vector<Interval> record(const Action& work);
  /// Runs `work` without tracing. Part of its cost stays with each launch once a process has traced anything.
  void untraced(const Action& work);

  /// The SM clock under light load.
  double ghz() const { return ghz_; }
  /// Leaves L2 full of clean lines that no benchmark uses.
  void flush_l2();
  Action flusher() {
    return [this] { flush_l2(); };
  }

  static constexpr std::size_t kMemoryBytes = 3 * kGiB;

 private:
  void run_in_range(const Action& work);

  Listener& listener_;
  Mode mode_;
  Device device_;
  Buffer memory_;
  Buffer output_;
  Buffer filler_;
  double ghz_;
  bool tracing_ = false;
  std::string current_;
};

double median(Series values);

/// The median of several tries, for what the other users of a host disturb.
double steadied(const std::function<double()>& measurement);

/// Joins words and numbers into a measurement's name: path("l2/read", 4) is "l2/read/4".
template <class... Parts>
std::string path(const std::string& first, const Parts&... parts) {
  const auto text = []<class Part>(const Part& part) {
    if constexpr (std::is_arithmetic_v<Part>) {
      return std::to_string(part);
    } else {
      return std::string(part);
    }
  };
  return (first + ... + ("/" + text(parts)));
}

}  // namespace warpline::microbench
