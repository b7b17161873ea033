#include "models/system.hpp"

#include <fmt/format.h>

#include <cmath>

namespace warpline::models {

System::System(const Machine& machine, const Topology& topology, bool needs_links, Engine& engine, bool with_gpus)
    : spec_(machine.spec),
      topology_(topology),
      engine_(engine),
      packets_(topology_.partition_count()),
      dispatches_(topology_.partition_count()) {
  if (needs_links || topology_.module_count() > 1) {
    fabric_ = std::make_unique<Fabric>(machine, topology_, packets_);
    engine.add(*fabric_);
    counters_.push_back(&fabric_->counters());
  }
  if (!with_gpus) return;
  if (fabric_) {
    pager_ = std::make_unique<Pager>(machine, topology_, [this](std::uint64_t id, const PageMove& move) {
      const VirtualAddress page(move.page * static_cast<std::uint64_t>(spec_.pages.size.count()));
      fabric_->start({move.start, id, CopyRequest{{move.from}, {move.to}, spec_.pages.size, page, page}});
    });
    counters_.push_back(&pager_->counters());
  }
  unsigned id = 0;
  for (; id < topology_.gpc_count(); ++id) {
    engine.add(*gpcs_.emplace_back(std::make_unique<Gpc>(spec_, topology_, *machine.policies, id, packets_, dispatches_,
                                                         pager_ ? &pager_->mmu(id) : nullptr)));
    counters_.push_back(&gpcs_.back()->counters());
    if (pager_) counters_.push_back(&pager_->mmu(id).counters);
  }
  for (; id < topology_.front_end(); ++id) {
    engine.add(
        *memory_.emplace_back(std::make_unique<MemoryPartition>(spec_, *machine.policies, topology_, id, packets_)));
    counters_.push_back(&memory_.back()->counters());
  }
  engine.add(packets_);
  engine.add(dispatches_);
}

L2Slice& System::slice(SliceId id) { return memory_[topology_.owner_of(id) - topology_.gpc_count()]->slice(id); }

void System::limit_l2(const Instance& instance) {
  if (instance.l2_share == 1 || memory_.empty()) return;
  const Bytes size(std::llround(static_cast<double>((spec_.l2.size / spec_.l2.slices).count()) * instance.l2_share));
  const unsigned first =
      topology_.first_module(instance.device) * topology_.slices_per_module() + instance.slices.first;
  for (unsigned id = first; id < first + instance.slices.count; ++id) slice(static_cast<SliceId>(id)).limit_to(size);
}

std::vector<FinishedTransfer> System::end_window(Time now) {
  std::vector<FinishedTransfer> finished;
  if (!fabric_) return finished;
  while (const std::optional<FinishedTransfer> transfer = fabric_->take_finished())
    (transfer->id & Pager::kMovesPage) != 0 ? pager_->finish_move(transfer->id, transfer->time)
                                            : finished.push_back(*transfer);
  if (!pager_) return finished;
  for (const unsigned gpc : pager_->settle(now)) gpcs_[gpc]->wake_at(now);
  return finished;
}

void System::end_launch(LaunchSlot slot, KernelResult& result) {
  Counters& total = result.counters;
  for (LaunchCounters* counters : counters_) total += counters->take(slot);
  if (const auto placement = std::exchange(placements_[slot], nullptr)) total += *placement;
  if (result.remote_bytes().count() + total[Counter::kHostReadBytes] + total[Counter::kHostWriteBytes] > 0)
    result.link_load = link_load(slot, result.duration);
}

Counters System::peek(LaunchSlot slot) {
  Counters total;
  for (LaunchCounters* counters : counters_) total += (*counters)[slot];
  return total;
}

void System::limit_clock(unsigned device, Frequency ceiling) {
  const unsigned gpcs = topology_.gpcs_per_device();
  for (unsigned gpc = device * gpcs; gpc < (device + 1) * gpcs; ++gpc) gpcs_[gpc]->limit_clock(ceiling, engine_.now());
}

void System::lend_dram(const Instance& instance, double share) {
  const unsigned first = topology_.slice(topology_.first_module(instance.device), 0, 0) + instance.slices.first;
  for (unsigned each = 0; each < instance.slices.count * spec_.span; each += topology_.slices_per_group()) {
    const auto id = static_cast<SliceId>(first + each);
    for (DramChannel& channel : memory_[topology_.owner_of(id) - topology_.gpc_count()]->group_of(id).channels())
      channel.lend(share);
  }
}

void System::allocate(PhysicalAddress begin, Bytes size, std::optional<unsigned> device) {
  if (pager_) pager_->table().allocate(begin, size, device);
}

void System::free(PhysicalAddress begin) {
  if (pager_) pager_->table().free(begin);
}

void System::clear_caches() {
  for (const auto& gpc : gpcs_) gpc->clear_caches();
  for (unsigned id = 0; id < topology_.module_count() * topology_.slices_per_module(); ++id)
    slice(static_cast<SliceId>(id)).clear();
}

void System::begin_launch(const LaunchContext& launch, unsigned device) {
  placements_[launch.slot] = launch.placement;
  for (LaunchCounters* each : counters_) {
    each->owner(launch.slot) = {
        launch.kernel->name, launch.tenant,
        launch.profile != nullptr && launch.profile->counts_reads() ? &launch.profile->add_reads() : nullptr};
  }
  if (fabric_) {
    pager_->table().note_launch();
    traffic_at_launch_[launch.slot] = fabric_->link_traffic(engine_.now());
  }
  Counters& counters = memory_.front()->counters()[launch.slot];
  for (ModuleId module = topology_.first_module(device); topology_.device_of(module) == device; ++module) {
    if (fabric_) fabric_->clear_remote_cache(module);
    for (unsigned i = 0; launch.persistence && i < topology_.slices_per_module(); ++i)
      slice(static_cast<SliceId>(module * topology_.slices_per_module() + i)).configure(*launch.persistence);
    const auto read = [&](PhysicalAddress begin, Bytes size) {
      size = std::min(size, spec_.launch.code_preload);
      if (size == Bytes(0)) return;
      for_each_line(begin, size, [&](LineNumber line, WordMask /*words*/) {
        const L2Location location = launch.memory.locate(line);
        const bool missed = slice(topology_.home_slice(module, location)).install(location, 0, true);
        counters[Counter::kDramReadBytes] += missed ? kLineSize.count() : 0;
      });
    };
    read(launch.code, kLineSize * (launch.program->code_lines + spec_.sm.instruction_prefetch));
    read(launch.constants, launch.program->arguments);
  }
}

// Empty for a line in the host's memory, and for one whose page awaits its first touch.
std::optional<Home> System::home_of(LineNumber line, ModuleId from) const {
  if (!pager_) return Home{from, line};
  const std::optional<Mapping> mapping = pager_->table().look_up(line, from);
  if (!mapping || mapping->module == kHostMemory) return std::nullopt;
  return pager_->table().home_of(line, *mapping);
}

void System::pass_through_l2(const std::vector<TouchedRange>& ranges, const AddressMap& map, unsigned device) {
  constexpr Bytes kStep = kibibytes(64);
  for (const TouchedRange& range : ranges) {
    if (pager_) pager_->table().copy_over(range.begin, range.size, range.written, device, engine_.now());
  }
  // What came before the last L2-full has been evicted by it.
  const Bytes size = ranges.front().size;
  const Bytes kept = (ranges.front().by_host ? spec_.copy.kept_in_l2 : spec_.l2.size) * spec_.span;
  for (Bytes done = std::max(Bytes(0), size - kept); done < size; done += kStep) {
    for (const TouchedRange& range : ranges) {
      for_each_line(range.begin + done, std::min(kStep, size - done), [&](LineNumber line, WordMask words) {
        const std::optional<Home> home = home_of(line, topology_.first_module(device));
        if (!home) return;
        // A copy within the GPU is a kernel, and any SM may move any line.
        const L2Location location = map.locate(home->line);
        const auto mover = static_cast<unsigned>(Interleave(spec_.l2.partitions).place(location.line.value()).target);
        install(home->module, location, range.written ? words : 0, range.by_host ? std::nullopt : std::optional(mover));
      });
    }
  }
}

void System::warm_line(LineNumber line, const AddressMap& map, bool dirty, unsigned user) {
  if (const std::optional<Home> home = home_of(line, 0))
    install(home->module, map.locate(home->line), dirty ? kAllWords : 0, map.entry_partition(user));
}

// Each module has its own copy of code and constants.
void System::warm_driver_line(LineNumber line, const AddressMap& map) {
  for (unsigned module = 0; module < topology_.modules_per_device(); ++module) {
    for (unsigned user = 0; user < spec_.l2.partitions; ++user)
      install(static_cast<ModuleId>(module), map.locate(line), 0, map.entry_partition(user));
  }
}

void System::warm_tlbs(PhysicalAddress begin, Bytes size) {
  const unsigned bits = line_bits(spec_.tlb.page_size);
  const std::uint64_t last = line_of(begin + (size - Bytes(1))).value() >> bits;
  for (std::uint64_t page = line_of(begin).value() >> bits; page <= last; ++page) {
    for (const auto& gpc : gpcs_) gpc->warm_tlb(LineNumber(page << bits));
  }
}

void System::warm_instruction_caches(std::span<const LineNumber> lines) {
  for (const auto& gpc : gpcs_) gpc->warm_code(lines);
}

Cycles System::sm_cycle() const {
  Cycles sum;
  for (const auto& gpc : gpcs_) sum += gpc->cycle_at(engine_.now());
  return sum / std::ssize(gpcs_);
}

// The line stays at its home, and in the partition of the SM that moved it. The host's lines have no mover.
void System::install(ModuleId module, L2Location location, WordMask written, std::optional<unsigned> mover) {
  for (unsigned partition = 0; partition < spec_.l2.partitions; ++partition) {
    L2Slice& holder = slice(topology_.slice(module, partition, location.index));
    if (partition == location.home_partition || partition == mover) {
      holder.install(location, written, !mover);
    } else if (written != 0) {
      holder.drop_copy(location.line, location.home_partition);
    }
  }
}

bool System::relax_flag_waits(Time now, std::optional<LaunchSlot> launch) {
  bool any = false;
  for (const auto& gpc : gpcs_) any = gpc->relax_flag_waits(now, launch) || any;
  return any;
}

// The share of `duration` for which the busiest link has been busy since the launch began.
double System::link_load(LaunchSlot slot, Time duration) const {
  const std::vector<LinkTraffic>& before = traffic_at_launch_[slot];
  const std::vector<LinkTraffic> after = fabric_->link_traffic(engine_.now());
  Time busiest;
  for (std::size_t link = 0; link < before.size(); ++link)
    busiest = std::max(busiest, after[link].busy - before[link].busy);
  return std::min(1.0, to_nanoseconds(busiest) / to_nanoseconds(duration));
}

Bytes System::dirty_in_l2() {
  Bytes sum;
  for (unsigned id = 0; id < topology_.module_count() * topology_.slices_per_module() && !memory_.empty(); ++id)
    sum += slice(static_cast<SliceId>(id)).dirty();
  return sum;
}

std::vector<Bytes> System::link_bytes() const {
  std::vector<Bytes> bytes;
  if (!fabric_) return bytes;
  for (const LinkTraffic& link : fabric_->link_traffic(engine_.now())) bytes.push_back(link.wire);
  return bytes;
}

FabricResult System::fabric_result() {
  FabricResult result;
  if (!fabric_) return result;
  const Counters moved = peek(kTransferSlot);
  result.transfer_dram_bytes = Bytes(moved[Counter::kDramReadBytes] + moved[Counter::kDramWriteBytes]);
  if (pager_) result.homes = pager_->table().homes();
  fabric_->report(result, engine_.now());
  return result;
}

void refuse_to_wait_for(const std::vector<std::string>& waits, Time now) {
  constexpr std::size_t kMostShown = 12;
  if (waits.empty()) return;
  const std::span shown(waits.data(), std::min(waits.size(), kMostShown));
  throw SimulationError(
      fmt::format("the simulation hangs at {:.0f} ns, where nothing can move:\n  {}{}", to_nanoseconds(now),
                  fmt::join(shown, "\n  "),
                  shown.size() < waits.size() ? fmt::format("\n  and {} more", waits.size() - shown.size()) : ""));
}

}  // namespace warpline::models
