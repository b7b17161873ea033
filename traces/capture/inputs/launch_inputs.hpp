#pragma once

#include <memory>
#include <optional>
#include <string>

#include "traces/capture/inputs/listings.hpp"
#include "traces/capture/protocol/messages.hpp"
#include "traces/sass/derive.hpp"

namespace warpline::capture {

/// Memory is read, compared and kept in pages.
inline constexpr Bytes kPageSize = kibibytes(64);

/// Memory as it was just before a launch: in the waiting program, or kept on disk.
class MemorySource {
 public:
  virtual ~MemorySource() = default;

  virtual std::optional<Region> allocation_at(VirtualAddress address) = 0;
  /// Empty when the region cannot be read.
  virtual std::string read(Region region) = 0;
  /// How much is worth reading at once for a kernel that goes through its data in order.
  virtual Bytes read_ahead() const { return kPageSize; }
  /// The program has ended, so what was read may be incomplete.
  virtual bool is_lost() const { return false; }
};

/// The memory of a process that has modules loaded.
class ModuleMemory : public MemorySource {
 public:
  /// A variable of the module of the launch.
  virtual std::optional<Region> variable(const std::string& name) = 0;
  /// Makes up an allocation for data whose real place the driver does not tell.
  virtual VirtualAddress add_stand_in(std::string content) = 0;
};

/// The part of `allocation` that is in the same page as `address`.
inline Region page_at(VirtualAddress address, Region allocation) {
  const VirtualAddress aligned(address.value() & ~static_cast<std::uint64_t>(kPageSize.count() - 1));
  const VirtualAddress begin = std::max(aligned, allocation.begin);
  return {begin, std::min(aligned + kPageSize, allocation.end()) - begin};
}

/// All that derivation needs, beside memory.
struct KernelInputs {
  std::shared_ptr<const Listing> listing;
  sass::LaunchInputs launch;
};

namespace wire {

void fields(auto& archive, sass::LaunchInputs& it) {
  archive(it.kernel, it.dynamic_shared, it.parameters, it.constant_banks, it.sm_count, it.blocks_per_sm);
}

}  // namespace wire
}  // namespace warpline::capture
