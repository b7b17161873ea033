#include "models/runtime/memory_commands.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/machine/stage_delays.hpp"
#include "traces/model/command_parts.hpp"

namespace warpline::models {
namespace {

using Direction = traces::Copy::Direction;

bool stays_on_device(const traces::Command& command) {
  const auto* copy = std::get_if<traces::Copy>(&command.what);
  return copy == nullptr || copy->direction == Direction::kDeviceToDevice;
}

struct DramTraffic {
  Bytes read;
  Bytes written;
};

DramTraffic traffic_of(const traces::Command& command) {
  if (const auto* fill = std::get_if<traces::Memset>(&command.what)) return {{}, fill->size};
  const auto* copy = std::get_if<traces::Copy>(&command.what);
  if (copy == nullptr) return {};
  const auto size_if = [copy](Direction with_host) {
    return copy->direction == with_host || copy->direction == Direction::kDeviceToDevice ? copy->size : Bytes();
  };
  return {size_if(Direction::kDeviceToHost), size_if(Direction::kHostToDevice)};
}

}  // namespace

MemoryCommands::MemoryCommands(RunState& run, Streams& streams, WorkDistributor& distributor, Outcomes* outcomes)
    : run_(run),
      streams_(streams),
      distributor_(distributor),
      outcomes_(outcomes),
      engines_(run.spec, run.workload.instances),
      shortest_contender_(std::max(run.spec.copy.latency * 2, StageDelays(run.spec).lookahead * 8)) {}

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

  // The driver fills and copies the GPU's own memory in the context, so such work takes turns as a kernel does.
  if (stays_on_device(run_.command_of(work))) distributor_.count_kernels(work, 1, now);
  book(work, now);
}

void MemoryCommands::context_switched(Time now) {
  for (const WorkRef work : std::exchange(waiting_for_gpu_, {})) book(work, now);
}

void MemoryCommands::book(WorkRef work, Time now) {
  const traces::Command& command = run_.command_of(work);
  if (stays_on_device(command) && !distributor_.has_gpu(work)) return waiting_for_gpu_.push_back(work);
  const Observer::Transfer transfer = engines_.book(command, run_.share_of(work).instance, now);
  const Time duration = transfer.end - transfer.start;
  count(work, 1, now);
  run_.energy.wake(now);
  run_.observer.transfer_booked({work.tenant, work.id}, transfer);
  if (duration >= shortest_contender_ && !traces::given_duration(command)) {
    const auto [read, written] = traffic_of(command);
    const Bandwidth load(std::llround(static_cast<double>((read + written).count()) / to_seconds(duration)));
    const auto change_load = [&](Time time, Bandwidth rate) {
      run_.events.schedule(work, time, [this, instance = transfer.instance, rate](Time at) {
        distributor_.add_transfer_load(instance, rate, at);
      });
    };
    change_load(transfer.start, load);
    change_load(transfer.end, load * -1);
  }
  run_.events.schedule(work, transfer.end, [this, work](Time at) { finish(work, at); });
}

void MemoryCommands::count(WorkRef work, int change, Time now) {
  run_.ledger_of(work).add(Activity::kCopy, change, now);
  if (stays_on_device(run_.command_of(work))) run_.ledger_of(work).add_work(change, now);
}

void MemoryCommands::finish(WorkRef work, Time now) {
  count(work, -1, now);
  if (stays_on_device(run_.command_of(work))) distributor_.count_kernels(work, -1, now);
  const auto [read, written] = traffic_of(run_.command_of(work));
  Energy energy = energy_of_moving(read, written, run_.spec);
  // What it leaves in L2 is charged when that is written back.
  if (stays_on_device(run_.command_of(work)) && !ranges_touched(run_, work).empty())
    energy = energy - energy_of_write_back(std::min(written, run_.spec.l2.size * run_.spec.span), run_.spec);
  run_.energy.charge(run_.account_of(work), energy);
  end(work, now);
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
