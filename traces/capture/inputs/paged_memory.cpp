#include "traces/capture/inputs/paged_memory.hpp"

#include <string_view>

namespace warpline::capture {

void PagedMemory::note_use(VirtualAddress address, std::span<const std::byte> content) {
  const std::string_view bytes(reinterpret_cast<const char*>(content.data()), content.size());
  uses_.push_back({{address, Bytes(std::ssize(content))}, hash_of(bytes)});
}

std::optional<Region> PagedMemory::find(VirtualAddress address) {
  if (auto known = allocations_.upper_bound(address); known != allocations_.begin()) {
    const Region& region = std::prev(known)->second;
    if (region.contains(address)) return region;
  }
  const std::optional<Region> region = source_.allocation_at(address);
  if (region) allocations_[region->begin] = *region;
  return region;
}

std::optional<sass::DeviceMemory::Allocation> PagedMemory::allocation_at(VirtualAddress address) {
  const std::optional<Region> region = find(address);
  has_failed_ = has_failed_ || !region;
  return region ? std::optional(Allocation{region->begin, region->size}) : std::nullopt;
}

const std::string& PagedMemory::fetch(Region page, Region allocation) {
  constexpr std::size_t kCachedPages = 2048;
  if (const auto found = cached_.find(page.begin); found != cached_.end()) return found->second;
  Region run = page;
  const bool is_in_order = cached_.contains(page.begin + kPageSize * -1);
  while (is_in_order && run.size < source_.read_ahead() && allocation.contains(run.end()) &&
         !cached_.contains(run.end()))
    run.size += page_at(run.end(), allocation).size;

  const std::string content = source_.read(run);
  if (content.empty()) run = page;
  has_failed_ = has_failed_ || content.empty();
  for (Region part{page.begin}; part.end() < run.end();) {
    part = page_at(part.end(), allocation);
    if (cache_order_.size() == kCachedPages) {
      cached_.erase(cache_order_.front());
      cache_order_.pop_front();
    }
    cache_order_.push_back(part.begin);
    cached_[part.begin] = content.substr(static_cast<std::size_t>((part.begin - run.begin).count()),
                                         static_cast<std::size_t>(part.size.count()));
  }
  return cached_[page.begin];
}

bool PagedMemory::read(VirtualAddress address, std::span<std::byte> out) {
  while (!out.empty()) {
    const std::optional<Allocation> allocation = allocation_at(address);
    if (!allocation) return false;
    const Region whole{allocation->begin, allocation->size};
    const Region page = page_at(address, whole);
    const std::string& content = fetch(page, whole);
    if (std::ssize(content) != page.size.count()) return false;
    const std::size_t copied = content.copy(reinterpret_cast<char*>(out.data()), out.size(),
                                            static_cast<std::size_t>((address - page.begin).count()));
    out = out.subspan(copied);
    address = page.end();
  }
  return true;
}

}  // namespace warpline::capture
