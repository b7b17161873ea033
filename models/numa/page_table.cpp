#include "models/numa/page_table.hpp"

#include <algorithm>

#include "models/policies/policies.hpp"

namespace warpline::models {

PageTable::PageTable(const MachineSpec& spec, const Topology& topology, std::unique_ptr<PagePolicy> policy)
    : spec_(spec.pages),
      topology_(topology),
      policy_(std::move(policy)),
      policy_name_(spec.policies.pages),
      watches_use_(policy_->watches_use() && topology.modules_per_device() > 1),
      page_bits_(line_bits(spec_.size)),
      piece_bits_(line_bits(spec_.interleave)),
      over_modules_(topology.modules_per_device()),
      frames_(static_cast<std::uint64_t>(spec.dram.size / spec_.size) / topology.modules_per_gpu()),
      frames_given_(topology.module_count()),
      homes_(topology.module_count() + 1) {}

std::optional<unsigned> PageTable::owner_of(LineNumber line, ModuleId toucher) const {
  const PhysicalAddress first(line.value() * kLineSize.count());
  const auto after = allocations_.lower_bound(first + kLineSize);
  if (after != allocations_.begin() && first < std::prev(after)->second.end) return std::prev(after)->second.device;
  return topology_.device_of(toucher);
}

std::optional<unsigned> PageTable::policy_home(PageNumber page, unsigned device, ModuleId toucher) const {
  const unsigned modules = topology_.modules_per_device();
  if (modules == 1) return device;
  const std::optional<unsigned> chosen = policy_->first_home({page, toucher % modules, modules});
  if (!chosen) return std::nullopt;
  if (*chosen >= modules) refuse_choice("pages", policy_name_, "a module that does not exist");
  return device * modules + *chosen;
}

std::optional<Mapping> PageTable::look_up(LineNumber line, ModuleId from) const {
  if (const auto found = pages_.find(page_of(line)); found != pages_.end()) {
    const Page& page = found->second;
    const auto copy = std::ranges::find(page.copies, from, &Frame::module);
    const Frame& frame = copy != page.copies.end() ? *copy : page.home;
    const ModuleId module = page.interleaved ? topology_.first_module(page.device) : frame.module;
    return Mapping{module, page.interleaved, true, !page.copies.empty(), frame.offset, page.ready, page.leaves};
  }
  // Where there is nothing to decide, a request need not wait for the end of the window.
  const std::optional<unsigned> device = owner_of(line, from);
  if (!device) return Mapping{kHostMemory};
  const ModuleId first = topology_.first_module(*device);
  const unsigned modules = topology_.modules_per_device();
  if (!has_room(static_cast<ModuleId>(first + page_of(line) % modules))) return std::nullopt;
  if (modules == 1) return Mapping{first};
  if (!policy_home(page_of(line), *device, from)) return Mapping{first, true};
  return std::nullopt;
}

std::optional<ModuleId> PageTable::module_of(PageNumber page) const {
  const auto found = pages_.find(page);
  if (found == pages_.end() || found->second.interleaved) return std::nullopt;
  return found->second.home.module;
}

void PageTable::allocate(PhysicalAddress begin, Bytes size, std::optional<unsigned> device) {
  auto other = allocations_.upper_bound(begin);
  if (other != allocations_.begin() && std::prev(other)->second.end > begin) --other;
  while (other != allocations_.end() && other->first < begin + size) {
    // A trace that repeats allocates again what it never freed, and those pages stay where they are.
    other = other->second.freed || other->second.device != device ? forget(other) : allocations_.erase(other);
  }
  allocations_[begin] = {begin + size, device};
}

// The host frees before its kernels have run, so the pages stay until their addresses or their room are needed.
void PageTable::free(PhysicalAddress begin) {
  const auto found = allocations_.find(begin);
  if (found != allocations_.end() && !std::exchange(found->second.freed, true)) ++freed_;
}

PageTable::Allocations::iterator PageTable::forget(Allocations::iterator allocation) {
  const auto release = [&](const auto& entry) {
    --tally(entry.second.home.module).pages;
    for (const Frame& copy : entry.second.copies) --tally(copy.module).replicas;
  };
  // Pages at its edges may hold a neighbour too.
  const PageNumber first = page_of(line_of(allocation->first + (spec_.size - Bytes(1))));
  const PageNumber end = std::max(first, page_of(line_of(allocation->second.end)));
  if (end - first > pages_.size()) {
    std::erase_if(pages_, [&](const auto& entry) {
      const bool inside = entry.first >= first && entry.first < end;
      if (inside) release(entry);
      return inside;
    });
  } else {
    for (PageNumber number = first; number < end; ++number) {
      const auto found = pages_.find(number);
      if (found == pages_.end()) continue;
      release(*found);
      pages_.erase(found);
    }
  }
  ++version_;
  freed_ -= allocation->second.freed ? 1 : 0;
  return allocations_.erase(allocation);
}

// A full module spills to the next ones of its device, and a full device to the host.
ModuleId PageTable::with_room(ModuleId wanted, unsigned device) {
  if (!has_room(wanted)) {
    for (auto each = allocations_.begin(); freed_ > 0;) each = each->second.freed ? forget(each) : std::next(each);
  }
  const unsigned modules = topology_.modules_per_device();
  for (unsigned ahead = 0; ahead < modules; ++ahead) {
    const auto module = static_cast<ModuleId>(topology_.first_module(device) + (wanted + ahead) % modules);
    if (has_room(module)) return module;
  }
  return kHostMemory;
}

// Frames are given out densely, so that a module's share of an array lies in its DRAM as a whole array would.
PageTable::Frame PageTable::new_frame(PageNumber page, ModuleId module) {
  if (module == kHostMemory || topology_.modules_per_device() == 1) return {module, 0};
  return {module, (frames_given_[module]++ - page) << page_bits_};
}

PageTable::Page& PageTable::place(const PageTouch& touch) {
  const PageNumber number = page_of(touch.line);
  Page page{.home = {kHostMemory}};
  if (const std::optional<unsigned> device = owner_of(touch.line, touch.module)) {
    const std::optional<unsigned> chosen = policy_home(number, *device, touch.module);
    // An interleaved page takes up room in each module in turn.
    const auto wanted = static_cast<ModuleId>(
        chosen.value_or(topology_.first_module(*device) + number % topology_.modules_per_device()));
    const ModuleId module = with_room(wanted, *device);
    page.device = *device;
    page.interleaved = !chosen && module != kHostMemory;
    page.home = page.interleaved ? Frame{module} : new_frame(number, module);
    if (chosen && topology_.modules_per_device() > 1) page.ready = touch.time + spec_.first_touch_latency;
    if (module != wanted) {
      ++tally(module).spilled_in;
      ++version_;
    }
  }
  ++tally(page.home.module).pages;
  return pages_[number] = std::move(page);
}

void PageTable::note_write(Page& page, Time now) {
  page.written_in = launches_;
  if (page.under_way == PagePolicy::Action::kReplicate) page.under_way.reset();
  if (page.copies.empty()) return;
  for (const Frame& copy : std::exchange(page.copies, {})) --tally(copy.module).replicas;
  page.ready = now + spec_.fault_latency + spec_.shootdown_latency;
  page.accesses.clear();
  ++page.moves;
  ++version_;
}

std::optional<PageMove> PageTable::touch(const PageTouch& touch, Counts counts) {
  const auto found = pages_.find(page_of(touch.line));
  Page& page = found != pages_.end() ? found->second : place(touch);
  if (touch.writes) note_write(page, touch.time);
  if (!watches_use_ || page.interleaved || page.home.module == kHostMemory || page.home.module == touch.module ||
      topology_.device_of(touch.module) != page.device ||
      std::ranges::find(page.copies, touch.module, &Frame::module) != page.copies.end()) {
    return std::nullopt;
  }
  page.accesses.resize(topology_.modules_per_device());
  const std::uint64_t accesses = page.accesses[touch.module % page.accesses.size()] += touch.accesses;
  if (page.under_way || !has_room(touch.module)) return std::nullopt;
  const PagePolicy::Action action =
      policy_->on_remote_use({accesses, page.written_in == launches_, page.moves, counts});
  if (action == PagePolicy::Action::kStay) return std::nullopt;
  page.under_way = action;
  const Time start = touch.time + spec_.fault_latency;
  // The old home must not take a write that the copy would miss, so the driver unmaps the page first.
  if (action == PagePolicy::Action::kMigrate) {
    page.leaves = start;
    ++version_;
  }
  return PageMove{start, page_of(touch.line), page.home.module, touch.module};
}

void PageTable::finish(const PageMove& move, Time now) {
  const auto found = pages_.find(move.page);
  if (found == pages_.end()) return;
  Page& page = found->second;
  const std::optional<PagePolicy::Action> action = std::exchange(page.under_way, std::nullopt);
  if (std::exchange(page.leaves, Time::never()) != Time::never()) ++version_;
  if (!action || page.home.module == move.to || !has_room(move.to)) return;
  if (action == PagePolicy::Action::kReplicate) {
    page.copies.push_back(new_frame(move.page, move.to));
    ++tally(move.to).replicas;
  } else {
    --tally(page.home.module).pages;
    ++tally(page.home.module).migrations_out;
    page.home = new_frame(move.page, move.to);
    ++tally(move.to).pages;
    ++tally(move.to).migrations_in;
    page.ready = now + spec_.shootdown_latency;
    tally(move.to).migration_time += page.ready - move.start;
    page.accesses.clear();
    ++page.moves;
  }
  ++version_;
}

void PageTable::copy_over(PhysicalAddress begin, Bytes size, bool writes, unsigned device, Time now) {
  if (size == Bytes(0) || !(spec_.copies_touch || (writes && watches_use_))) return;
  const PageNumber last = page_of(line_of(begin + (size - Bytes(1))));
  for (LineNumber line = line_of(begin); page_of(line) <= last; line = LineNumber((page_of(line) + 1) << page_bits_)) {
    if (const auto found = pages_.find(page_of(line)); found != pages_.end()) {
      if (writes) note_write(found->second, now);
    } else if (spec_.copies_touch) {
      place({now, line, topology_.first_module(device)});
    }
  }
}

void PageTable::note_launch() { ++launches_; }

}  // namespace warpline::models
