#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/machine/topology.hpp"
#include "models/results/fabric_result.hpp"
#include "models/results/launch_profile.hpp"
#include "models/sampling/survey.hpp"

// A sampled run simulates each distinct launch once, on a GPU of its own. Such a rehearsal depends on nothing but what
// is declared here, so its outcome holds for any layer, rank, tenant or run.
namespace warpline::models {

struct KernelBody {
  const traces::TraceReader* trace = nullptr;
  traces::KernelId id = 0;
  std::shared_ptr<const traces::Kernel> kernel;
  std::shared_ptr<const Program> program;
  std::string identity;  ///< Equal for equal bodies, whatever their traces.

  /// Made on the first call, from any thread.
  const Survey& survey() const {
    const std::scoped_lock lock(lazy->mutex);
    return lazy->survey ? *lazy->survey : lazy->survey.emplace(*trace, id, *program);
  }

  struct Lazy {
    std::mutex mutex;
    std::optional<Survey> survey;
  };
  std::shared_ptr<Lazy> lazy = std::make_shared<Lazy>();
};

/// The part of a GPU that a launch may use, as if the GPU were the first.
struct Allotment {
  std::vector<SmId> sms;
  unsigned sm_limit = 0;
  unsigned first_slice = 0;
  unsigned slices = 0;
  double l2_share = 1;

  unsigned usable_sms() const { return sm_limit != 0 ? sm_limit : static_cast<unsigned>(sms.size()); }
  auto operator<=>(const Allotment&) const = default;
};

/// What stays the same each time that a command is repeated.
struct Setup {
  std::vector<VirtualAddress> buffers;  ///< Those of the first launch of its kind.
  std::vector<std::uint32_t> on_host;   ///< The extents that lie in the host's memory.
  bool starts_early = false;            ///< It may overlap the launch before it.
  bool has_dependent = false;

  auto operator<=>(const Setup&) const = default;
};

/// What earlier work has left for a launch in the caches and the page table.
struct Warmth {
  static constexpr unsigned kParts = Extent::kParts;
  static constexpr unsigned kLevels = 64;
  static constexpr ModuleId kNoHome = kHostMemory;

  /// Of one extent.
  struct Data {
    std::uint16_t cached = 0;  ///< A bit for each of its parts.
    bool dirty = false;
    bool in_every_partition = false;
    bool doomed = false;  ///< So old that the launch's own misses evict it.
    bool translated = false;

    auto operator<=>(const Data&) const = default;
  };
  enum class Code : std::uint8_t { kInDram, kInL2, kInSms };

  std::vector<Data> data;
  Code code = Code::kInDram;
  std::uint8_t evicted_dirty = 0;  ///< Of the lines that it evicts, in levels.
  std::uint8_t kept_dirty = 0;     ///< Of the rest of L2, likewise.
  std::vector<ModuleId> homes;     ///< Of each page of each extent. Empty where pages have no history.

  auto operator<=>(const Warmth&) const = default;
};

/// Visits the number of each page of a range, in the order of Warmth::homes.
template <class Visit>
void for_each_page_of(PhysicalAddress begin, Bytes size, const PageSpec& pages, const Visit& visit) {
  const auto page_size = static_cast<std::uint64_t>(pages.size.count());
  for (std::uint64_t page = begin.value() / page_size; page * page_size < (begin + size).value(); ++page) visit(page);
}

/// The size of the L2 behind an allotment.
inline Bytes l2_size_of(const Allotment& allotment, const MachineSpec& spec) {
  const Bytes slices = spec.l2.size * spec.span * allotment.slices / spec.l2.slices;
  return Bytes(static_cast<std::int64_t>(static_cast<double>(slices.count()) * allotment.l2_share));
}

struct Rehearsal {
  const KernelBody* body = nullptr;
  const Allotment* allotment = nullptr;
  const Setup* setup = nullptr;
  const Warmth* warmth = nullptr;
  Time expected;                           ///< A rough guess, by which long ones are begun first.
  Frequency ceiling = Frequency::never();  ///< Of the SMs' clock.
};

/// How a launch ran by itself. Times count from when its first block could be placed.
struct Outcome {
  struct Timing {
    Time length;          ///< Until it has left the SMs.
    Time last_placement;  ///< Of a block.
    Time prologue;        ///< What it can do before its predecessor has ended; all of it, if it never waits.
    Time ahead;           ///< How long before it leaves the SMs it lets a dependent launch start.
    Time skipped;         ///< The part of `length` that was forecast from the steady waves before.
    Time spread;          ///< Among the last forecasts.
    std::uint64_t most_resident = 0;  ///< Blocks at once.
    double link_load = 0;
    Frequency clock;       ///< The mean of the SMs', which tensor work lowers.
    Frequency felt_below;  ///< The ceiling under which that clock falls.
  };

  Timing timing;
  Counters counters;
  std::vector<ModuleId> homes;    ///< As in Warmth, afterwards.
  std::vector<LinkResult> links;  ///< Those that carried anything.
  Time links_in_use;
  /// Only when asked for.
  std::vector<InstructionProfile> instructions;
  ReadsByPc reads;
};

inline void add_traffic(LinkResult& sum, const LinkResult& link, double times) {
  const auto scaled = [times]<class Quantity>(Quantity once) {
    return Quantity(static_cast<std::int64_t>(static_cast<double>(once.count()) * times));
  };
  sum.payload += scaled(link.payload);
  sum.wire += scaled(link.wire);
  sum.busy += scaled(link.busy);
  sum.joules += link.joules * times;
}

/// Two launches on one GPU, of which the second becomes ready a little later.
struct Encounter {
  std::array<Rehearsal, 2> launches;
  Time delay;
  std::array<std::int64_t, 2> priorities{};
  bool is_one_tenant = false;  ///< Then they share one limit on SMs.
};

/// Does the simulating for a sampled run. Its methods throw Cancelled when the run is interrupted.
class Stage {
 public:
  virtual ~Stage() = default;

  /// Both work on all cores, and give their results in the order of their arguments.
  virtual std::vector<Footprint> survey(std::span<const KernelBody* const> bodies) = 0;
  virtual std::vector<Outcome> rehearse(std::span<const Rehearsal> rehearsals) = 0;
  /// When each of the two has left the SMs.
  virtual std::array<Time, 2> rehearse(const Encounter& encounter) = 0;
};

}  // namespace warpline::models
