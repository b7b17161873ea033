#pragma once

#include <deque>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "traces/capture/inputs/launch_inputs.hpp"

namespace warpline::capture {

/// Serves the executor's reads from whole pages of a source, and notes what it used.
class PagedMemory : public sass::DeviceMemory {
 public:
  struct Use {
    Region region;
    ContentHash hash = 0;
  };

  explicit PagedMemory(MemorySource& source) : source_(source) {}

  std::optional<Allocation> allocation_at(VirtualAddress address) override;
  bool is_pointer(VirtualAddress word) override { return find(word).has_value(); }
  bool read(VirtualAddress address, std::span<std::byte> out) override;
  void note_use(VirtualAddress address, std::span<const std::byte> content) override;

  const std::vector<Use>& uses() const { return uses_; }
  /// Whether an address was in no allocation or could not be read, so that `uses` is not all that mattered.
  bool has_failed() const { return has_failed_; }

 private:
  std::optional<Region> find(VirtualAddress address);
  const std::string& fetch(Region page, Region allocation);

  MemorySource& source_;
  std::map<VirtualAddress, Region> allocations_;
  std::vector<Use> uses_;
  bool has_failed_ = false;
  std::map<VirtualAddress, std::string> cached_;
  std::deque<VirtualAddress> cache_order_;
};

}  // namespace warpline::capture
