#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "models/machine/interleave.hpp"
#include "models/machine/topology.hpp"
#include "models/policies/page_policy.hpp"
#include "models/results/fabric_result.hpp"
#include "models/results/launch_counters.hpp"

namespace warpline::models {

using PageNumber = std::uint64_t;

/// A line's module, and its number there.
struct Home {
  ModuleId module;
  LineNumber line;
};

/// Where one module finds the lines of one page.
struct Mapping {
  ModuleId module = 0;          ///< For an interleaved page, the first of its device.
  bool interleaved = false;     ///< Its lines are spread over the device.
  bool placed = false;          ///< Otherwise the table has yet to hear of the page.
  bool replicated = false;      ///< A write must wait until the copies are gone.
  std::uint64_t offset = 0;     ///< From a line's physical number to its number at home.
  Time ready;                   ///< Requests wait until then.
  Time leaves = Time::never();  ///< From then on the page is on its way to another module, and requests are held.
};

/// What a GPC did with a page during one window.
struct PageTouch {
  Time time;
  LineNumber line;
  ModuleId module = 0;
  std::uint32_t accesses = 0;
  bool writes = false;
  LaunchSlot launch = 0;
};

/// A copy of a page that the fabric is to make.
struct PageMove {
  Time start;
  PageNumber page = 0;
  ModuleId from = 0;
  ModuleId to = 0;
};

/// Where every page lives. Any partition may read it during a window, and it changes only between windows.
class PageTable {
 public:
  PageTable(const MachineSpec& spec, const Topology& topology, std::unique_ptr<PagePolicy> policy);

  PageNumber page_of(LineNumber line) const { return line.value() >> page_bits_; }
  /// Changes whenever a mapping that `look_up` has given may have.
  std::uint32_t version() const { return version_; }
  bool watches_use() const { return watches_use_; }

  /// Empty when the page's home depends on who touches it first, which `touch` has yet to settle.
  std::optional<Mapping> look_up(LineNumber line, ModuleId from) const;

  Home home_of(LineNumber line, const Mapping& mapping) const {
    if (!mapping.interleaved) return {mapping.module, LineNumber(line.value() + mapping.offset)};
    const Interleave::Place place = over_modules_.place(line.value() >> piece_bits_);
    const std::uint64_t in_piece = line.value() & ((1ULL << piece_bits_) - 1);
    return {static_cast<ModuleId>(mapping.module + place.target),
            LineNumber(kInterleavedLines | place.round << piece_bits_ | in_piece)};
  }

  /// The one module that holds a page, if it has been placed in one.
  std::optional<ModuleId> module_of(PageNumber page) const;

  /// A range belongs to a device, or else to the host. What no allocation covers belongs to the device that touches it.
  void allocate(PhysicalAddress begin, Bytes size, std::optional<unsigned> device);
  void free(PhysicalAddress begin);

  /// Places a page if it is new, and lets the policy act on its use. Returns the copy that this calls for, if any.
  std::optional<PageMove> touch(const PageTouch& touch, Counts counts);
  void finish(const PageMove& move, Time now);
  /// A copy or memset passes over a range on behalf of a device.
  void copy_over(PhysicalAddress begin, Bytes size, bool writes, unsigned device, Time now);
  void note_launch();

  /// One for each module, and then one for the hosts.
  const std::vector<HomeResult>& homes() const { return homes_; }

 private:
  // Keeps interleaved lines apart from frames, from the driver's regions and from lines that keep their number.
  static constexpr std::uint64_t kInterleavedLines = 1ULL << 47;

  struct Frame {
    ModuleId module = 0;
    std::uint64_t offset = 0;
  };
  struct Page {
    Frame home;
    unsigned device = 0;
    bool interleaved = false;
    Time ready;
    Time leaves = Time::never();
    std::uint64_t written_in = 0;  // The count of launches at its last write.
    unsigned moves = 0;
    std::optional<PagePolicy::Action> under_way;
    std::vector<Frame> copies;
    std::vector<std::uint64_t> accesses;  // By each module of its device.
  };
  struct Allocation {
    PhysicalAddress end;
    std::optional<unsigned> device;
    bool freed = false;
  };
  using Allocations = std::map<PhysicalAddress, Allocation>;

  std::optional<unsigned> owner_of(LineNumber line, ModuleId toucher) const;
  std::optional<unsigned> policy_home(PageNumber page, unsigned device, ModuleId toucher) const;
  Page& place(const PageTouch& touch);
  ModuleId with_room(ModuleId wanted, unsigned device);
  bool has_room(ModuleId module) const { return homes_[module].pages + homes_[module].replicas < frames_; }
  HomeResult& tally(ModuleId module) { return module == kHostMemory ? homes_.back() : homes_[module]; }
  Frame new_frame(PageNumber page, ModuleId module);
  void note_write(Page& page, Time now);
  Allocations::iterator forget(Allocations::iterator allocation);

  const PageSpec& spec_;
  const Topology& topology_;
  std::unique_ptr<PagePolicy> policy_;
  std::string_view policy_name_;
  bool watches_use_;
  unsigned page_bits_;
  unsigned piece_bits_;
  Interleave over_modules_;
  std::uint64_t frames_;  // In each module.
  Allocations allocations_;
  std::size_t freed_ = 0;
  std::unordered_map<PageNumber, Page> pages_;
  std::vector<std::uint64_t> frames_given_;
  std::vector<HomeResult> homes_;
  std::uint64_t launches_ = 1;
  std::uint32_t version_ = 1;
};

}  // namespace warpline::models
