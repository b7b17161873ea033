#include "models/runtime/memory_commands.hpp"

#include <utility>

#include "traces/model/command_parts.hpp"

namespace warpline::models {
namespace {

using Direction = traces::Copy::Direction;

bool stays_on_device(const traces::Command& command) {
  const auto* copy = std::get_if<traces::Copy>(&command.what);
  return copy == nullptr || copy->direction == Direction::kDeviceToDevice;
}

Energy energy_of_command(const traces::Command& command, const MachineSpec& spec) {
  if (const auto* fill = std::get_if<traces::Memset>(&command.what)) return energy_of_moving({}, fill->size, spec);
  const auto* copy = std::get_if<traces::Copy>(&command.what);
  if (copy == nullptr) return {};
  const auto size_if = [copy](Direction with_host) {
    return copy->direction == with_host || copy->direction == Direction::kDeviceToDevice ? copy->size : Bytes();
  };
  return energy_of_moving(size_if(Direction::kDeviceToHost), size_if(Direction::kHostToDevice), spec);
}

}  // namespace

std::vector<TouchedRange> ranges_touched(const RunState& run, WorkRef work) {
  const Tenant& tenant = run.tenants[work.tenant];
  const traces::Command& command = tenant.command(work.id);
  if (run.cold || !moves_data(command) || tenant.devices().peer_copy(work.id)) return {};
  const std::uint32_t address_space = tenant.address_space(work.id);
  const auto range = [&](VirtualAddress begin, Bytes size, bool written) {
    return TouchedRange{physical_address(address_space, begin), size, written, !stays_on_device(command)};
  };
  if (traces::given_duration(command)) return {};  // A profile has no addresses.
  if (const auto* fill = std::get_if<traces::Memset>(&command.what))
    return {range(fill->destination, fill->size, true)};
  const auto* copy = std::get_if<traces::Copy>(&command.what);
  if (copy == nullptr) return {};
  switch (copy->direction) {
    case Direction::kHostToDevice: return {range(copy->destination, copy->size, true)};
    case Direction::kDeviceToDevice:
      return {range(copy->source, copy->size, false), range(copy->destination, copy->size, true)};
    default: return {};
  }
}

// Managed memory belongs to whichever device touches it first.
void MemoryCommands::issued(WorkRef work) {
  const traces::Command& command = run_.command_of(work);
  if (run_.detached) return moves_data(command) ? void() : outcomes_->note(work);
  const std::uint32_t space = run_.tenants[work.tenant].address_space(work.id);
  if (const auto* freed = std::get_if<traces::Free>(&command.what))
    run_.defer([=](Hardware& hardware) { hardware.free(physical_address(space, freed->address)); });
  const auto* added = std::get_if<traces::Allocate>(&command.what);
  if (added == nullptr || added->kind == traces::MemoryKind::kManaged) return;
  const auto device = is_device_memory(*added) ? std::optional(run_.device_of(work)) : std::nullopt;
  run_.defer(
      [=](Hardware& hardware) { hardware.allocate(physical_address(space, added->address), added->size, device); });
}

void MemoryCommands::start(WorkRef work, Time now) {
  if (!run_.tenants[work.tenant].uses_gpu(work.id))
    return run_.events.schedule(work, now, [this, work](Time time) { end(work, time); });

  const traces::Command& command = run_.command_of(work);
  // A context has not run dry while it fills or copies the GPU's memory between two kernels.
  const bool holds_turn = stays_on_device(command) && distributor_.has_gpu(work);
  const Observer::Transfer transfer = engines_.book(command, run_.share_of(work).instance, now);
  const auto count = [this, work, holds_turn](int change, Time time) {
    run_.ledger_of(work).add(Activity::kCopy, change, time);
    if (stays_on_device(run_.command_of(work))) run_.ledger_of(work).add_work(change, time);
    if (holds_turn) distributor_.count_kernels(work, change, time);
  };
  count(1, now);
  run_.energy.wake(now);
  run_.observer.transfer_booked({work.tenant, work.id}, transfer);
  run_.events.schedule(work, transfer.end, [this, work, count](Time time) {
    count(-1, time);
    run_.energy.charge(run_.account_of(work), energy_of_command(run_.command_of(work), run_.spec));
    end(work, time);
  });
}

// Also a copy that was left out brings its data, for the selected launches to find.
void MemoryCommands::end(WorkRef work, Time now) {
  if (run_.detached) {
    if (moves_data(run_.command_of(work))) outcomes_->note(work);
  } else if (std::vector<TouchedRange> ranges = ranges_touched(run_, work); !ranges.empty()) {
    run_.defer([this, work, touched = std::move(ranges)](Hardware& hardware) {
      hardware.pass_through_l2(touched, run_.memory_of(work), run_.device_of(work));
    });
  }
  streams_.end(work, now);
}

}  // namespace warpline::models
