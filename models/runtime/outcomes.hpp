#pragma once

#include <deque>
#include <map>
#include <set>
#include <unordered_map>

#include "models/runtime/launch_kind.hpp"
#include "models/runtime/run_state.hpp"
#include "models/sampling/cache_history.hpp"

namespace warpline::models {

/// Why the launches of a workload cannot be taken from rehearsals, if there is a reason.
std::optional<std::string> obstacle_to_sampling(const Machine& machine, const Workload& workload);

/// Gives each launch of a sampled run the outcome of a rehearsal.
///
/// What a tenant with an L2 of its own will find there follows from its trace, so all of its rehearsals run side by
/// side before it starts. Beside a neighbour, and where pages have homes, that shows only as the run goes on.
class Outcomes {
 public:
  Outcomes(RunState& run, Stage& stage);

  /// Does the rehearsals that can be foreseen. Throws Cancelled.
  void prepare();

  /// Call once for each launch, as it starts. Throws Cancelled.
  LaunchKind::Rehearsed& take(WorkRef work);
  /// Of a launch that has been taken.
  const LaunchKind::Rehearsed& taken(WorkRef work) const { return *entries_[work.tenant][work.id].taken; }
  /// Call as a copy or memset ends, and as memory is allocated or freed.
  void note(WorkRef work);

  /// Rehearses the kinds at lower clocks, down to the lowest that a governor has set. Throws Cancelled.
  void learn_clock_sensitivities();

  /// Adds what the launches have sent over links. Only those of the first device are named in their rehearsals.
  void report_links(FabricResult& fabric) const;

  /// What all L2s have yet to write back, once the run has ended.
  Bytes dirty_in_l2() const;

  /// A guess at how long each of the tenant's GPUs will run its kernels.
  Time planned_time(TenantId tenant) const { return planned_times_[tenant]; }
  /// By how much the launches so far may be off, through stand-ins and forecasts. Empty if none has a body.
  std::optional<Time> uncertainty() const { return kinds_.empty() ? std::nullopt : std::optional(uncertainty_); }

 private:
  struct Entry {
    LaunchKind* kind = nullptr;
    std::array<const LaunchKind::Variant*, 2> planned{};  // In the first repetition, and in later ones.
    const LaunchKind::Rehearsed* taken = nullptr;
  };
  struct Body {
    KernelBody body;
    Footprint footprint;
  };

  /// One outcome for each rehearsal, of the kind in its place. Kinds that resemble each other share one.
  std::vector<Outcome> rehearse_unlike(std::span<LaunchKind* const> kinds, std::span<const Rehearsal> rehearsals);
  void survey_bodies();
  const Allotment& allotment_of(const TenantPlan& plan, DeviceShare share);
  void sort_into_kinds(TenantId id);
  void plan(TenantId id);
  const Warmth& pass(WorkRef work, CacheHistory& caches);
  void pass_copy(WorkRef work, CacheHistory& caches) const;
  void place_extents(WorkRef work);
  template <class Visit>
  void for_each_page(const Footprint& footprint, const Visit& visit) const;
  void note_pages(WorkRef work);

  RunState& run_;
  Stage& stage_;
  bool pages_have_homes_;
  std::map<std::string, Body> bodies_;
  std::map<const LoadedKernel*, const Body*> body_of_;
  std::set<Allotment> allotments_;
  std::deque<LaunchKind> kinds_;
  std::map<std::tuple<const Body*, const Allotment*, Setup>, LaunchKind*> kind_of_;
  std::vector<std::vector<Entry>> entries_;            // By tenant and command.
  std::vector<std::optional<CacheHistory>> followed_;  // For each instance whose launches cannot be planned.
  std::unordered_map<std::uint64_t, ModuleId> homes_;  // Within its device, by page.
  std::map<PhysicalAddress, std::pair<Bytes, bool>> allocations_;     // Their sizes, and whether they were freed.
  std::vector<std::pair<const Outcome*, std::uint64_t>> over_links_;  // With their launches on the first device.
  Bytes remote_bytes_;
  Bytes planned_dirty_;  // In the instances that are not followed.
  unsigned spare_;
  std::vector<Time> planned_times_;
  Time uncertainty_;
  Warmth warmth_;  // Of the launch at hand, as are its extents' places.
  std::vector<PhysicalAddress> places_;
};

}  // namespace warpline::models
