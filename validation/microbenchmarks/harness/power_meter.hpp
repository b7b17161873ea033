#pragma once

namespace warpline::microbench {

/// Reads the board's sensors through NVML, which comes with the driver. It changes no setting.
class PowerMeter {
 public:
  /// Of the current CUDA device. Throws std::runtime_error if NVML cannot be had.
  PowerMeter();

  /// Since the driver was loaded. It advances about ten times a second.
  double joules() const;
  double limit_watts() const;
  /// What the governor has set. The real clock is lower under tensor work.
  double set_ghz() const;

 private:
  template <class... Arguments>
  void call(const char* function, Arguments... arguments) const;

  void* library_;
  void* device_ = nullptr;
};

}  // namespace warpline::microbench
