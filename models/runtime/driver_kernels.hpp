#pragma once

#include <map>
#include <optional>
#include <vector>

#include "models/machine/machine_spec.hpp"
#include "models/runtime/trace_devices.hpp"

namespace warpline::models {

/// The kernels with which the driver copies and fills a GPU's own memory. A trace has only the commands, so their
/// bodies are written here. As launches they wait for SMs, meet their neighbours in L2 and DRAM, and are time-sliced.
class DriverKernels {
 public:
  DriverKernels(const std::vector<traces::Command>& commands, const std::vector<Work>& works,
                const TraceDevices& devices, const MachineSpec& spec);

  /// The launch that stands for each command that has one. The other copies and memsets are timed by their bandwidth.
  const std::map<WorkId, traces::Launch>& launches() const { return launches_; }
  /// Holds the bodies, if there is any launch.
  const traces::TraceReader& trace() const { return trace_.value(); }

 private:
  std::map<WorkId, traces::Launch> launches_;
  std::optional<traces::TraceReader> trace_;
};

}  // namespace warpline::models
