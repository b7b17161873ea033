#include "models/runtime/trace_devices.hpp"

#include <algorithm>
#include <utility>

namespace warpline::models {
namespace {

/// The allocation that each address belongs to. A freed one still answers until its addresses are used again.
class AllocationMap {
 public:
  void add(const traces::Command& command, const traces::Allocate& added) {
    const auto first = known_.lower_bound({command.process, added.address});
    known_.erase(first, known_.lower_bound({command.process, std::max(added.address, added.address + added.size)}));
    known_[{command.process, added.address}] = &command;
  }

  const traces::Command* find(std::uint32_t process, VirtualAddress address) const {
    const auto after = known_.upper_bound({process, address});
    if (after == known_.begin()) return nullptr;
    const traces::Command* command = std::prev(after)->second;
    const auto& allocation = std::get<traces::Allocate>(command->what);
    return command->process == process && address < allocation.address + allocation.size ? command : nullptr;
  }

 private:
  std::map<std::pair<std::uint32_t, VirtualAddress>, const traces::Command*> known_;
};

// By recorded device. A trace that records no allocations, as Accel-Sim's do not, holds at least what it copies in.
std::map<std::uint32_t, Bytes> peak_memory_of(const std::vector<traces::Command>& commands) {
  using Place = std::pair<std::uint32_t, VirtualAddress>;  // With the process.
  std::map<Place, std::pair<std::uint32_t, Bytes>> live;   // Device and size.
  std::map<std::uint32_t, std::map<Place, Bytes>> copied;
  std::map<std::uint32_t, Bytes> held;
  std::map<std::uint32_t, Bytes> peaks;
  bool allocates = false;
  const auto release = [&](Place place) {
    if (const auto entry = live.extract(place)) held[entry.mapped().first] -= entry.mapped().second;
  };
  for (const traces::Command& command : commands) {
    if (const auto* freed = std::get_if<traces::Free>(&command.what)) release({command.process, freed->address});
    if (const auto* copy = std::get_if<traces::Copy>(&command.what);
        copy != nullptr && copy->direction == traces::Copy::Direction::kHostToDevice) {
      Bytes& size = copied[command.device][{command.process, copy->destination}];
      size = std::max(size, std::min(copy->size, Bytes::never()));
    }
    const auto* added = std::get_if<traces::Allocate>(&command.what);
    allocates = allocates || added != nullptr;
    if (added == nullptr || !is_device_memory(*added)) continue;
    release({command.process, added->address});
    const Bytes size = std::min(added->size, Bytes::never() - held[command.device]);
    live[{command.process, added->address}] = {command.device, size};
    peaks[command.device] = std::max(peaks[command.device], held[command.device] += size);
  }
  if (allocates) return peaks;
  for (const auto& [device, ranges] : copied) {
    Place covered;
    for (const auto& [begin, size] : ranges) {
      const Place end{begin.first, begin.second + size};
      if (end <= covered) continue;
      peaks[device] = std::min(Bytes::never(), peaks[device] + (end.second - std::max(begin, covered).second));
      covered = end;
    }
  }
  return peaks;
}

}  // namespace

TraceDevices::TraceDevices(const traces::TraceReader& trace, unsigned available)
    : peaks_(peak_memory_of(trace.commands())) {
  survey(trace.commands());
  const bool keep_numbers = numbers_.size() > 1 && numbers_.rbegin()->first < available;
  unsigned rank = 0;
  for (auto& [recorded, number] : numbers_) {
    number = keep_numbers ? recorded : rank++ % available;
    taken_ = std::max(taken_, number + 1);
  }
}

void TraceDevices::survey(const std::vector<traces::Command>& commands) {
  AllocationMap allocations;
  for (WorkId id = 0; id < commands.size(); ++id) {
    const traces::Command& command = commands[id];
    const auto* launch = std::get_if<traces::Launch>(&command.what);
    const auto* added = std::get_if<traces::Allocate>(&command.what);
    if (added != nullptr) allocations.add(command, *added);
    if (launch != nullptr || moves_data(command) || (added != nullptr && is_device_memory(*added)))
      numbers_.try_emplace(command.device);
    for (std::uint32_t buffer = 0; launch != nullptr && buffer < launch->buffers.size(); ++buffer) {
      const traces::Command* owner = allocations.find(command.process, launch->buffers[buffer]);
      if (owner == nullptr) continue;
      const auto& allocation = std::get<traces::Allocate>(owner->what);
      if (allocation.kind == traces::MemoryKind::kPinned) on_host_.emplace(id, buffer);
      if (is_device_memory(allocation) && owner->device != command.device)
        peers_.emplace(command.device, owner->device);
    }
    needs_links_ = needs_links_ || std::holds_alternative<traces::Collective>(command.what) || !on_host_.empty();

    const auto is_own = [&](VirtualAddress address) {
      const traces::Command* owner = allocations.find(command.process, address);
      return owner == nullptr ||
             (is_device_memory(std::get<traces::Allocate>(owner->what)) && owner->device == command.device);
    };
    if (const auto* fill = std::get_if<traces::Memset>(&command.what); fill != nullptr && !is_own(fill->destination))
      strays_.insert(id);
    const auto* copy = std::get_if<traces::Copy>(&command.what);
    if (copy == nullptr || copy->direction != traces::Copy::Direction::kDeviceToDevice) continue;
    const auto device_at = [&](VirtualAddress address) {
      const traces::Command* owner = allocations.find(command.process, address);
      return owner != nullptr && is_device_memory(std::get<traces::Allocate>(owner->what)) ? owner->device
                                                                                           : command.device;
    };
    const PeerCopy ends{copy->source_device.value_or(device_at(copy->source)),
                        copy->destination_device.value_or(device_at(copy->destination))};
    if (ends.from != command.device || ends.to != command.device || !is_own(copy->source) || !is_own(copy->destination))
      strays_.insert(id);
    if (ends.from == ends.to) continue;
    copies_[id] = ends;
    numbers_.try_emplace(ends.from);
    numbers_.try_emplace(ends.to);
  }
}

bool TraceDevices::reaches_peers() const {
  return std::ranges::any_of(peers_,
                             [this](const auto& ends) { return number_of(ends.first) != number_of(ends.second); });
}

Bytes TraceDevices::peak_memory(unsigned device) const {
  Bytes most;
  for (const auto& [recorded, peak] : peaks_) {
    if (number_of(recorded) == device) most = std::max(most, peak);
  }
  return most;
}

unsigned TraceDevices::number_of(std::uint32_t recorded) const {
  const auto found = numbers_.find(recorded);
  return found != numbers_.end() ? found->second : 0;
}

std::optional<TraceDevices::PeerCopy> TraceDevices::peer_copy(WorkId id) const {
  const auto found = copies_.find(id);
  if (found == copies_.end()) return std::nullopt;
  const PeerCopy ends{number_of(found->second.from), number_of(found->second.to)};
  return ends.from != ends.to ? std::optional(ends) : std::nullopt;
}

}  // namespace warpline::models
