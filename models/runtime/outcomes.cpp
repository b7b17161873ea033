#include "models/runtime/outcomes.hpp"

#include <algorithm>

#include "models/policies/policies.hpp"
#include "models/runtime/memory_commands.hpp"

namespace warpline::models {
namespace {

// So many variants of short kernels are rehearsed however rare they are, which keeps small jobs true launch by launch.
constexpr unsigned kSpareRehearsals = 48;
constexpr std::uint64_t kRepetitionsOfEndless = 1000;

bool homes_depend_on_history(const MachineSpec& spec) {
  return spec.interconnect.modules * spec.span > 1 && spec.policies.pages != "interleave";
}

bool has_window(const traces::Command& command) {
  const auto* launch = std::get_if<traces::Launch>(&command.what);
  return launch != nullptr && launch->persistence && launch->persistence->size > Bytes();
}

}  // namespace

std::optional<std::string> obstacle_to_sampling(const Machine& machine, const Workload& workload) {
  const PolicySpec& policies = machine.spec.policies;
  if (policies.l2_replacement != "lru") return "what L2 keeps from launch to launch depends on policies.l2_replacement";
  if (homes_depend_on_history(machine.spec) &&
      machine.policies->pages.make(policies.pages, machine.spec)->watches_use())
    return "policies.pages moves pages by their use in earlier launches";
  const bool arbitrates = policies.l2_arbiter != "none" || policies.dram_arbiter != "none" ||
                          (policies.dram_scheduler != "fr-fcfs" && policies.dram_scheduler != "fcfs");
  if (arbitrates && workload.turns == Workload::Turns::kNone && workload.tenants.size() > workload.instances.size())
    return "a policy of L2 or DRAM decides between the tenants' requests";
  for (const TenantPlan& plan : workload.tenants) {
    if (TraceDevices(*plan.trace, plan.devices()).reaches_peers())
      return "kernels use the memory of other GPUs, and so share the links between them";
    if (std::ranges::any_of(plan.trace->commands(), has_window))
      return "what L2 keeps from launch to launch depends on the program's access policy windows";
  }
  return std::nullopt;
}

Outcomes::Outcomes(RunState& run, Stage& stage)
    : run_(run),
      stage_(stage),
      pages_have_homes_(homes_depend_on_history(run.spec)),
      followed_(run.workload.instances.size()),
      spare_(kSpareRehearsals) {
  std::vector<unsigned> users(followed_.size());
  for (const Tenant& tenant : run.tenants) {
    entries_.emplace_back(tenant.works().size());
    for (unsigned device = 0; device < tenant.plan().devices(); ++device) {
      const DeviceShare share = tenant.plan().share_on(device);
      if ((++users[share.instance] > 1 || pages_have_homes_) && !followed_[share.instance])
        followed_[share.instance].emplace(run.spec, l2_size_of(allotment_of(tenant.plan(), share), run.spec));
    }
  }
}

const Allotment& Outcomes::allotment_of(const TenantPlan& plan, DeviceShare share) {
  const Instance& instance = run_.workload.instances[share.instance];
  Allotment allotment{run_.workload.sm_groups[share.sm_group], plan.sm_limit, instance.slices.first,
                      instance.slices.count, instance.l2_share};
  for (SmId& sm : allotment.sms) sm = static_cast<SmId>(sm % (run_.spec.sm.count * run_.spec.span));
  if (allotment.sm_limit >= allotment.sms.size()) allotment.sm_limit = 0;
  return *allotments_.insert(std::move(allotment)).first;
}

void Outcomes::prepare() {
  survey_bodies();
  for (TenantId id = 0; id < run_.tenants.size(); ++id) {
    sort_into_kinds(id);
    if (!pages_have_homes_) plan(id);
    const Tenant& tenant = run_.tenants[id];
    double planned = 0;
    for (const Entry& entry : entries_[id])
      planned += entry.kind != nullptr ? to_nanoseconds(entry.kind->expected()) : 0;
    planned *= static_cast<double>(tenant.plan().pace.repeat.value_or(kRepetitionsOfEndless)) / tenant.plan().devices();
    planned_times_.push_back(nanoseconds(static_cast<std::int64_t>(std::min(planned, to_nanoseconds(kLongestRun)))));
  }
  std::vector<LaunchKind::Rehearsed*> chosen;
  for (LaunchKind& kind : kinds_) kind.choose(chosen, spare_);
  std::vector<LaunchKind*> kinds;
  std::vector<Rehearsal> rehearsals;
  for (const LaunchKind::Rehearsed* each : chosen) {
    kinds.push_back(each->kind);
    rehearsals.push_back(each->kind->rehearsal_of(*each));
  }
  std::vector<Outcome> outcomes = rehearse_unlike(kinds, rehearsals);
  for (std::size_t i = 0; i < chosen.size(); ++i) chosen[i]->kind->learn(*chosen[i], std::move(outcomes[i]));
}

std::vector<Outcome> Outcomes::rehearse_unlike(std::span<LaunchKind* const> kinds,
                                               std::span<const Rehearsal> rehearsals) {
  std::vector<const LaunchKind*> unlike;
  std::vector<Rehearsal> needed;
  std::vector<std::size_t> sources;
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    const auto kin = std::ranges::find_if(
        unlike, [&](const LaunchKind* other) { return !pages_have_homes_ && kinds[i]->resembles(*other); });
    sources.push_back(static_cast<std::size_t>(kin - unlike.begin()));
    if (kin != unlike.end()) continue;
    unlike.push_back(kinds[i]);
    needed.push_back(rehearsals[i]);
  }
  const std::vector<Outcome> own = stage_.rehearse(needed);
  std::vector<Outcome> outcomes;
  for (std::size_t i = 0; i < kinds.size(); ++i)
    outcomes.push_back(unlike[sources[i]] == kinds[i] ? own[sources[i]] : kinds[i]->borrow(own[sources[i]]));
  return outcomes;
}

void Outcomes::survey_bodies() {
  std::vector<const KernelBody*> distinct;
  for (const Tenant& tenant : run_.tenants) {
    for (WorkId id = 0; id < tenant.works().size(); ++id) {
      const Tenant::Launch& launch = tenant.launch(id);
      if (launch.kernel == nullptr || launch.kernel->totals.blocks == 0 || body_of_.contains(launch.kernel)) continue;
      const LoadedKernel& kernel = *launch.kernel;
      const auto [entry, is_new] = bodies_.try_emplace(kernel.trace->identity(kernel.id));
      body_of_[launch.kernel] = &entry->second;
      if (!is_new) continue;
      entry->second.body = {kernel.trace, kernel.id, kernel.kernel, kernel.program, entry->first};
      distinct.push_back(&entry->second.body);
    }
  }
  std::vector<Footprint> footprints = stage_.survey(distinct);
  for (std::size_t i = 0; i < distinct.size(); ++i) bodies_[distinct[i]->identity].footprint = std::move(footprints[i]);
}

void Outcomes::sort_into_kinds(TenantId id) {
  const MachineSpec& spec = run_.spec;
  const Tenant& tenant = run_.tenants[id];
  const Bytes alignment = pages_have_homes_ ? spec.pages.size * spec.interconnect.modules * spec.span : kLineSize;
  std::vector<const Allotment*> allotments;
  for (unsigned device = 0; device < tenant.plan().devices(); ++device)
    allotments.push_back(&allotment_of(tenant.plan(), tenant.plan().share_on(device)));
  for (WorkId work = 0; work < tenant.works().size(); ++work) {
    const Tenant::Launch& launch = tenant.launch(work);
    const auto known = body_of_.find(launch.kernel);
    if (known == body_of_.end()) continue;
    const auto& [body, footprint] = *known->second;
    Setup setup{.buffers = standard_places(footprint, *launch.buffers, alignment, spec),
                .starts_early = tenant.works()[work].overlaps && footprint.awaits_predecessor,
                .has_dependent = tenant.has_dependent(work)};
    for (std::uint32_t extent = 0; extent < footprint.extents.size(); ++extent) {
      if (tenant.devices().is_on_host(work, traces::buffer_of(footprint.extents[extent].first)))
        setup.on_host.push_back(extent);
    }
    const Allotment* allotment = allotments[tenant.device_of(work)];
    LaunchKind*& kind = kind_of_[{known->second, allotment, setup}];
    if (kind == nullptr) {
      setup.buffers = *launch.buffers;
      kind = &kinds_.emplace_back(spec, body, footprint, *allotment, std::move(setup));
    }
    entries_[id][work].kind = kind;
  }
}

// The order of the trace stands for that of the run, and the second repetition for all later ones.
void Outcomes::plan(TenantId id) {
  const Tenant& tenant = run_.tenants[id];
  std::deque<CacheHistory> caches;
  for (unsigned device = 0; device < tenant.plan().devices(); ++device)
    caches.emplace_back(run_.spec, l2_size_of(allotment_of(tenant.plan(), tenant.plan().share_on(device)), run_.spec));
  const std::array<std::uint64_t, 2> repetitions{
      1, std::min(tenant.plan().pace.repeat.value_or(kRepetitionsOfEndless), kRepetitionsOfEndless) - 1};
  for (std::size_t round = 0; round < repetitions.size() && repetitions[round] > 0; ++round) {
    for (WorkId work = 0; work < tenant.works().size(); ++work) {
      CacheHistory& own = caches[tenant.device_of(work)];
      Entry& entry = entries_[id][work];
      if (entry.kind == nullptr) {
        pass_copy({id, work}, own);
      } else {
        entry.planned[round] = &entry.kind->plan(pass({id, work}, own), repetitions[round]);
      }
    }
  }
  for (unsigned device = 0; device < caches.size(); ++device) {
    if (!followed_[tenant.plan().share_on(device).instance]) planned_dirty_ += caches[device].dirty();
  }
}

Bytes Outcomes::dirty_in_l2() const {
  Bytes sum = planned_dirty_;
  for (const std::optional<CacheHistory>& caches : followed_) sum += caches ? caches->dirty() : Bytes();
  return sum;
}

void Outcomes::place_extents(WorkRef work) {
  const Tenant& tenant = run_.tenants[work.tenant];
  const std::vector<VirtualAddress>& buffers = *tenant.launch(work.id).buffers;
  places_.clear();
  for (const Extent& extent : entries_[work.tenant][work.id].kind->footprint().extents) {
    const std::uint32_t buffer = traces::buffer_of(extent.first);
    const VirtualAddress base = buffer < buffers.size() ? buffers[buffer] : VirtualAddress();
    places_.push_back(physical_address(tenant.address_space(work.id), base + traces::offset_in_buffer(extent.first)));
  }
}

const Warmth& Outcomes::pass(WorkRef work, CacheHistory& caches) {
  const Footprint& footprint = entries_[work.tenant][work.id].kind->footprint();
  place_extents(work);
  if (run_.cold) {
    warmth_ = {.data = std::vector<Warmth::Data>(footprint.extents.size())};
  } else {
    const LoadedKernel& kernel = *run_.tenants[work.tenant].launch(work.id).kernel;
    const std::uint64_t wave =
        std::uint64_t{kernel.occupancy.blocks_per_sm} * run_.workload.sms_of(run_.workload.tenants[work.tenant]);
    caches.launch({footprint, places_, kernel.code, kernel.totals.blocks, kernel.totals.blocks <= wave}, warmth_);
  }
  return warmth_;
}

void Outcomes::pass_copy(WorkRef work, CacheHistory& caches) const {
  for (const TouchedRange& range : ranges_touched(run_, work))
    caches.copy(range.begin, range.size, range.written, range.by_host);
}

template <class Visit>
void Outcomes::for_each_page(const Footprint& footprint, const Visit& visit) const {
  for (std::size_t i = 0; i < places_.size() && pages_have_homes_; ++i)
    for_each_page_of(places_[i], footprint.extents[i].span, run_.spec.pages, visit);
}

LaunchKind::Rehearsed& Outcomes::take(WorkRef work) {
  Entry& entry = entries_[work.tenant][work.id];
  const LaunchKind::Variant* variant = entry.planned[run_.arrivals.finished(work.tenant) > 0 ? 1 : 0];
  if (std::optional<CacheHistory>& caches = followed_[run_.share_of(work).instance]) {
    LaunchKind& kind = *entry.kind;
    pass(work, *caches);
    warmth_.homes.clear();
    for_each_page(kind.footprint(), [&](std::uint64_t page) {
      const auto found = homes_.find(page);
      warmth_.homes.push_back(found != homes_.end() ? found->second : Warmth::kNoHome);
    });
    variant = &kind.meet(warmth_, spare_);
    if (!variant->like->demand) {
      const std::array rehearsal{kind.rehearsal_of(*variant->like)};
      kind.learn(*variant->like, std::move(stage_.rehearse(rehearsal).front()));
    }
    auto home = variant->like->outcome.homes.begin();
    for_each_page(kind.footprint(), [&](std::uint64_t page) { homes_[page] = *home++; });
  }
  entry.taken = variant->like;
  if (const Outcome& outcome = variant->like->outcome; !outcome.links.empty()) {
    remote_bytes_ += Bytes(outcome.counters[Counter::kRemoteReadBytes] + outcome.counters[Counter::kRemoteWriteBytes]);
    auto known = std::ranges::find(over_links_, &outcome, [](const auto& each) { return each.first; });
    if (known == over_links_.end()) known = over_links_.emplace(known, &outcome, 0);
    known->second += run_.device_of(work) == 0 ? 1 : 0;
  }
  uncertainty_ += variant->distance + variant->like->outcome.timing.spread;
  return *variant->like;
}

void Outcomes::learn_clock_sensitivities() {
  std::vector<LaunchKind*> kinds;
  std::vector<Rehearsal> rehearsals;
  for (LaunchKind& kind : kinds_) {
    if (const std::optional<Rehearsal> rehearsal = kind.rehearsal_at_lower_clock(run_.energy.lowest_ceiling())) {
      kinds.push_back(&kind);
      rehearsals.push_back(*rehearsal);
    }
  }
  if (kinds.empty()) return;
  const std::vector<Outcome> outcomes = rehearse_unlike(kinds, rehearsals);
  for (std::size_t i = 0; i < kinds.size(); ++i) kinds[i]->learn_at_lower_clock(outcomes[i]);
  learn_clock_sensitivities();
}

void Outcomes::report_links(FabricResult& fabric) const {
  if (over_links_.empty()) return;
  fabric.remote_bytes += remote_bytes_;
  for (const auto& [outcome, launches] : over_links_) {
    fabric.in_use += outcome->links_in_use * static_cast<std::int64_t>(launches);
    for (const LinkResult& link : outcome->links) {
      auto sum = std::ranges::find_if(
          fabric.links, [&](const LinkResult& other) { return other.from == link.from && other.to == link.to; });
      if (sum == fabric.links.end()) sum = fabric.links.insert(sum, {link.from, link.to, link.kind, link.bandwidth});
      add_traffic(*sum, link, static_cast<double>(launches));
      fabric.joules += link.joules * static_cast<double>(launches);
    }
  }
  for (LinkResult& link : fabric.links)
    link.load = std::min(1.0, to_nanoseconds(link.busy) / to_nanoseconds(std::max(fabric.in_use, Time(1))));
}

void Outcomes::note(WorkRef work) {
  if (std::optional<CacheHistory>& caches = followed_[run_.share_of(work).instance]) pass_copy(work, *caches);
  if (pages_have_homes_) note_pages(work);
}

// As in the page table, pages lose their homes when their freed addresses are allocated again.
void Outcomes::note_pages(WorkRef work) {
  const PageSpec& pages = run_.spec.pages;
  const traces::Command& command = run_.command_of(work);
  const std::uint32_t space = run_.tenants[work.tenant].address_space(work.id);
  if (const auto* freed = std::get_if<traces::Free>(&command.what)) {
    if (const auto found = allocations_.find(physical_address(space, freed->address)); found != allocations_.end())
      found->second.second = true;
  } else if (const auto* added = std::get_if<traces::Allocate>(&command.what)) {
    const PhysicalAddress begin = physical_address(space, added->address);
    auto other = allocations_.upper_bound(begin);
    if (other != allocations_.begin() && std::prev(other)->first + std::prev(other)->second.first > begin) --other;
    for (; other != allocations_.end() && other->first < begin + added->size; other = allocations_.erase(other)) {
      const auto [size, is_freed] = other->second;
      const auto page_size = static_cast<std::uint64_t>(pages.size.count());
      if (!is_freed) continue;
      std::erase_if(homes_, [&, first = other->first, end = other->first + size](const auto& home) {
        return home.first * page_size >= first.value() && (home.first + 1) * page_size <= end.value();
      });
    }
    allocations_[begin] = {added->size, false};
  } else if (pages.copies_touch) {
    for (const TouchedRange& range : ranges_touched(run_, work)) {
      for_each_page_of(range.begin, range.size, pages, [&](std::uint64_t page) {
        if (ModuleId& home = homes_.try_emplace(page, Warmth::kNoHome).first->second; home == Warmth::kNoHome) home = 0;
      });
    }
  }
}

}  // namespace warpline::models
