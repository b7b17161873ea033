#include "validation/microbenchmarks/harness/power_meter.hpp"

#include <dlfcn.h>

#include <array>
#include <stdexcept>
#include <string>

#include "validation/microbenchmarks/harness/device.hpp"

namespace warpline::microbench {

template <class... Arguments>
void PowerMeter::call(const char* function, Arguments... arguments) const {
  const auto found = reinterpret_cast<int (*)(Arguments...)>(dlsym(library_, function));
  if (found == nullptr || found(arguments...) != 0) throw std::runtime_error(std::string(function) + " failed");
}

PowerMeter::PowerMeter() : library_(dlopen("libnvidia-ml.so.1", RTLD_LAZY)) {
  if (library_ == nullptr) throw std::runtime_error("cannot load NVML (libnvidia-ml.so.1)");
  std::array<char, 32> bus{};
  check(cudaDeviceGetPCIBusId(bus.data(), bus.size(), 0));
  call("nvmlInit_v2");
  call("nvmlDeviceGetHandleByPciBusId_v2", bus.data(), &device_);
}

double PowerMeter::joules() const {
  unsigned long long millijoules = 0;
  call("nvmlDeviceGetTotalEnergyConsumption", device_, &millijoules);
  return static_cast<double>(millijoules) / 1000;
}

double PowerMeter::limit_watts() const {
  unsigned milliwatts = 0;
  call("nvmlDeviceGetEnforcedPowerLimit", device_, &milliwatts);
  return milliwatts / 1000.0;
}

double PowerMeter::set_ghz() const {
  constexpr int kSmClock = 1;
  unsigned megahertz = 0;
  call("nvmlDeviceGetClockInfo", device_, kSmClock, &megahertz);
  return megahertz / 1000.0;
}

}  // namespace warpline::microbench
