#pragma once

#include <array>
#include <vector>

#include "models/machine/sectors.hpp"
#include "models/results/observer.hpp"
#include "models/runtime/workload.hpp"
#include "sim/engine/resource.hpp"
#include "traces/model/command.hpp"

namespace warpline::models {

/// Times copies and memsets by their bandwidth, one at a time on each engine and in each direction of the link to the
/// host, which a GPU's instances share.
class CopyEngines {
 public:
  CopyEngines(const MachineSpec& spec, const std::vector<Instance>& instances)
      : spec_(spec), instances_(instances), engines_(instances.size()), host_links_(instances.back().device + 1) {}

  /// Where and when a copy or memset that may start at `now` runs.
  Observer::Transfer book(const traces::Command& command, unsigned instance, Time now);

 private:
  using PerDirection = std::array<Resource<Time>, 4>;

  Observer::Transfer occupy(unsigned instance, traces::Copy::Direction direction, Time duration, Time now);

  const MachineSpec& spec_;
  const std::vector<Instance>& instances_;
  std::vector<PerDirection> engines_;
  std::vector<PerDirection> host_links_;  // One for each device.
};

}  // namespace warpline::models
