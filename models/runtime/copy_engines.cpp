#include "models/runtime/copy_engines.hpp"

#include <algorithm>

#include "models/machine/stage_delays.hpp"
#include "traces/model/command_parts.hpp"

namespace warpline::models {

using Direction = traces::Copy::Direction;

Observer::Transfer CopyEngines::book(const traces::Command& command, unsigned instance, Time now) {
  const std::optional<Time> given = traces::given_duration(command);
  const auto time_at = [&](Bytes size, Bandwidth rate) {
    return given.value_or(spec_.copy.latency + transfer_time(size, rate));
  };
  const Bandwidth dram = spec_.dram.bandwidth * spec_.span * instances_[instance].slices.count / spec_.l2.slices;
  if (const auto* fill = std::get_if<traces::Memset>(&command.what))
    return occupy(instance, Direction::kDeviceToDevice, time_at(fill->size, dram), now);
  const auto& copy = std::get<traces::Copy>(command.what);
  if (copy.direction == Direction::kDeviceToDevice)
    return occupy(instance, copy.direction, time_at(copy.size, dram / 2), now);

  const LinkSpec& pcie = spec_.interconnect.pcie;
  if (given)
    return occupy(instance, copy.direction, std::max(*given, transfer_time(copy.size, pcie.payload_bandwidth())), now);
  Bandwidth rate = std::min(spec_.copy.pinned_bandwidth, pcie.payload_bandwidth());
  if (copy.pageable && !is_staged(copy, spec_.copy.staged_size) && !spec_.ideal.host)
    rate = std::min(rate, spec_.copy.pageable_bandwidth);
  // On an H100 the smallest copy takes 736 ns to the device and 1,408 ns from it: about a round trip more.
  const Time round_trip = copy.direction == Direction::kDeviceToHost ? pcie.latency * 2 : Time();
  return occupy(instance, copy.direction, time_at(copy.size, rate) + round_trip, now);
}

Observer::Transfer CopyEngines::occupy(unsigned instance, Direction direction, Time duration, Time now) {
  const auto way = static_cast<std::size_t>(direction);
  const unsigned engines = instances_[instance].copy_engines;
  const auto number = static_cast<unsigned>(engines == 0 ? way : way % engines);
  Resource<Time>& engine = engines_[instance][number];
  // The link is booked for the whole copy, so one that waits for its engine holds up those behind it.
  if (direction == Direction::kHostToDevice || direction == Direction::kDeviceToHost)
    now = host_links_[instances_[instance].device][way].reserve(std::max(now, engine.free_at()), duration);
  const Time start = engine.reserve(now, duration);
  return {instance, number, start, start + duration};
}

}  // namespace warpline::models
