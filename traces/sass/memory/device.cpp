#include "traces/sass/memory/device.hpp"

#include <cstring>

#include "traces/sass/semantics/windows.hpp"

namespace warpline::sass {
namespace {

constexpr std::size_t kMostCachedPages = 8192;

}  // namespace

std::vector<VirtualAddress> possible_pointers(const LaunchInputs& launch) {
  std::vector<VirtualAddress> pointers;
  for (std::size_t offset = 0; offset + 8 <= launch.parameters.size(); offset += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, &launch.parameters[offset], sizeof word);
    if (word != 0) pointers.emplace_back(word);
  }
  for (const auto& [argument, table] : launch.pointer_tables) {
    for (const std::uint64_t pointer : table) pointers.emplace_back(pointer);
  }
  return pointers;
}

void Page::note_use(std::uint64_t low, std::uint64_t high) const {
  for (std::uint64_t seen = lowest; low < seen && !lowest.compare_exchange_weak(seen, low);) {
  }
  for (std::uint64_t seen = highest; high > seen && !highest.compare_exchange_weak(seen, high);) {
  }
}

Device::Device(DeviceMemory& memory, const std::vector<VirtualAddress>& pointers) : memory_(memory) {
  for (const VirtualAddress pointer : pointers) arguments_.push_back(pointer.value());
}

/// Only when the last thread lets go of a page is it known how much of it was used.
void Device::retire(const Page& page) {
  if (page.words.empty() || page.lowest > page.highest || high_word(page.range.begin) == kWorkspaceWindow) return;
  const std::uint64_t begin = std::max(page.lowest / 4 * 4, page.range.begin);
  const std::uint64_t end = std::min(page.highest / 4 * 4 + 4, page.range.end);
  const std::scoped_lock lock(mutex_);
  memory_.note_use(VirtualAddress(begin),
                   std::as_bytes(std::span(page.words)).subspan(begin - page.range.begin / 4 * 4, end - begin));
}

/// An address outside every allocation gets the aligned region around it.
AddressRange Device::allocation_at(std::uint64_t address) {
  constexpr std::uint64_t kRegion = 2 << 20;
  const std::uint64_t region = address / kRegion * kRegion;
  const auto allocation =
      high_word(address) == kWorkspaceWindow ? std::nullopt : memory_.allocation_at(VirtualAddress(address));
  if (allocation) {
    const AddressRange range{allocation->begin.value(), (allocation->begin + allocation->size).value()};
    if (range.contains(address)) return range;
  }
  return {region, region + kRegion};
}

Buffer Device::buffer_at(std::uint64_t address) {
  const std::scoped_lock lock(mutex_);
  AddressRange range = allocation_at(address);
  for (const std::uint64_t pointer : arguments_) {
    if (range.contains(pointer)) (pointer <= address ? range.begin : range.end) = pointer;
  }
  // Only a wild pointer can exhaust the numbers.
  constexpr std::size_t kMostBuffers = 1 << 15;
  if (starts_.size() == kMostBuffers && !numbers_by_start_.contains(range.begin)) return {range, 0};
  const auto [entry, added] = numbers_by_start_.try_emplace(range.begin, static_cast<std::uint32_t>(starts_.size()));
  if (added) starts_.push_back(range.begin);
  return {range, entry->second};
}

VirtualAddress Device::start_of_buffer(std::uint32_t number) {
  const std::scoped_lock lock(mutex_);
  return VirtualAddress(starts_.at(number));
}

std::uint64_t Device::stand_in_address() {
  const std::scoped_lock lock(mutex_);
  if (!stand_in_) {
    const auto found =
        std::ranges::find_if(arguments_, [&](std::uint64_t word) { return memory_.is_pointer(VirtualAddress(word)); });
    stand_in_ = found == arguments_.end() ? join_words(0, kWorkspaceWindow) : *found;
  }
  return *stand_in_;
}

std::shared_ptr<const Page> Device::page_at(std::uint64_t address) {
  const std::scoped_lock lock(mutex_);
  const auto cached = pages_by_end_.upper_bound(address);
  if (cached != pages_by_end_.end() && cached->second->range.contains(address)) return cached->second;

  const bool is_workspace = high_word(address) == kWorkspaceWindow;
  const bool allocated = !is_workspace && memory_.allocation_at(VirtualAddress(address));
  // The page may hold allocations elsewhere, so a miss stands for one word only.
  if (!is_workspace && !allocated) {
    auto missing = std::make_shared<Page>();
    missing->range = {address, address + 1};
    return missing;
  }
  AddressRange buffer = allocation_at(address);
  for (const std::uint64_t pointer : arguments_) {
    const std::uint64_t word = pointer / 4 * 4;
    if (buffer.contains(word)) (word <= address ? buffer.begin : buffer.end) = word;
  }
  const std::uint64_t first = address / Page::kSize * Page::kSize;
  const std::shared_ptr<Page> page(new Page{{std::max(buffer.begin, first), std::min(buffer.end, first + Page::kSize)}},
                                   [this](const Page* unused) { retire(*std::unique_ptr<const Page>(unused)); });
  const auto [begin, end] = page->range;
  page->words.resize((begin % 4 + end - begin + 3) / 4);
  const auto bytes = std::as_writable_bytes(std::span(page->words)).subspan(begin % 4, end - begin);
  if (allocated && !memory_.read(VirtualAddress(begin), bytes)) page->words.clear();

  if (page_ages_.size() == kMostCachedPages) {
    pages_by_end_.erase(page_ages_.front());
    page_ages_.pop_front();
  }
  page_ages_.push_back(end);
  return pages_by_end_[end] = page;
}

}  // namespace warpline::sass
