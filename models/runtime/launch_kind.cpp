#include "models/runtime/launch_kind.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "models/machine/stage_delays.hpp"
#include "models/sampling/cache_history.hpp"
#include "sim/clock.hpp"

namespace warpline::models {
namespace {

// Stand-ins may be off by this share of a kind's time in all. Distances are upper bounds, so the error is less.
constexpr double kLargestDebt = 0.02;
constexpr std::int64_t kResemblance = 100;  // Kinds that differ by no more than one part in so many are alike.
constexpr std::size_t kMostUnplanned = 16;
constexpr std::size_t kMostVariants = 512;
constexpr Time kCheapBelow = microseconds(10);

double in_units_of(Time unit, Time time) {
  return static_cast<double>(time.count()) / static_cast<double>(unit.count());
}

}  // namespace

std::vector<VirtualAddress> standard_places(const Footprint& footprint, const std::vector<VirtualAddress>& buffers,
                                            Bytes alignment, const MachineSpec& spec) {
  struct Used {
    std::uint32_t buffer;
    VirtualAddress begin;
    VirtualAddress end;
  };
  std::vector<Used> used;
  const auto base_of = [&](std::uint32_t buffer) {
    return buffer < buffers.size() ? buffers[buffer] : VirtualAddress();
  };
  for (const Extent& extent : footprint.extents) {
    const std::uint32_t buffer = traces::buffer_of(extent.first);
    const VirtualAddress begin = base_of(buffer) + traces::offset_in_buffer(extent.first);
    if (used.empty() || used.back().buffer != buffer) used.push_back({buffer, begin});
    used.back().end = begin + extent.span;
  }
  std::vector<VirtualAddress> places(used.empty() ? 0 : used.back().buffer + 1);
  const auto modulo = [](VirtualAddress address, Bytes unit) {
    return Bytes(static_cast<std::int64_t>(address.value() % static_cast<std::uint64_t>(unit.count())));
  };
  // Buffers that share a unit of alignment form a region, and regions follow each other by their first buffers'
  // numbers.
  std::ranges::stable_sort(used, {}, &Used::begin);
  std::vector<std::vector<Used>> regions;
  VirtualAddress end;
  for (const Used& each : used) {
    const VirtualAddress unit =
        each.begin + (Bytes() - (alignment > kLineSize ? modulo(each.begin, spec.pages.size) : Bytes()));
    if (regions.empty() || unit + (kLineSize - Bytes(1)) >= end) regions.emplace_back();
    regions.back().push_back(each);
    end = std::max(end, each.end);
  }
  std::ranges::sort(regions, {}, [](const std::vector<Used>& region) { return region.front().buffer; });
  const Bytes step = alignment * ((spec.tlb.page_size + alignment - Bytes(1)) / alignment);
  VirtualAddress next = VirtualAddress() + step;
  for (const std::vector<Used>& region : regions) {
    const Bytes shift = next + modulo(region.front().begin, alignment) - region.front().begin;
    for (const Used& each : region) {
      places[each.buffer] = base_of(each.buffer) + shift;
      next = std::max(next, each.end + shift);
    }
    next = next + (step - modulo(next, step));
  }
  return places;
}

LaunchKind::LaunchKind(const MachineSpec& spec, const KernelBody& body, const Footprint& footprint,
                       const Allotment& allotment, Setup setup)
    : spec_(spec),
      body_(body),
      footprint_(footprint),
      allotment_(allotment),
      setup_(std::move(setup)),
      l2_size_(l2_size_of(allotment, spec)),
      dram_(spec.dram.bandwidth * spec.span * allotment.slices / spec.l2.slices) {
  Bytes touched;
  for (const Extent& extent : footprint.extents) touched += extent.touched;
  const std::uint64_t sms = std::min<std::uint64_t>(allotment.usable_sms(), body.trace->totals(body.id).blocks);
  const Cycles busy = footprint.busiest_unit / static_cast<std::int64_t>(sms * spec.sm.sub_cores);
  expected_ = spec.launch.block_latency + spec.launch.end_latency + spec.dram.latency * 2 +
              std::max(Clock(spec.sm.clock).time_of(busy), transfer_time(touched, dram_));
}

bool LaunchKind::resembles(const LaunchKind& other) const {
  const traces::Kernel& ours = *body_.kernel;
  const traces::Kernel& theirs = *other.body_.kernel;
  if (&body_ == &other.body_ || &allotment_ != &other.allotment_ || ours.name != theirs.name ||
      ours.grid != theirs.grid || ours.block != theirs.block || ours.cluster != theirs.cluster ||
      ours.shared_per_block != theirs.shared_per_block || setup_.starts_early != other.setup_.starts_early ||
      setup_.has_dependent != other.setup_.has_dependent || !setup_.on_host.empty() || !other.setup_.on_host.empty())
    return false;
  const auto work_of = [](const LaunchKind& kind) {
    Extent all;
    for (const Extent& extent : kind.footprint_.extents)
      all = {{}, {}, all.touched + extent.touched, all.written + extent.written, all.traffic + extent.traffic};
    return std::array{all.touched.count(), all.written.count(), all.traffic.count(),
                      kind.footprint_.busiest_unit.count()};
  };
  const auto work = work_of(*this);
  // Only a stream, which uses its lines once and many more than L2 holds, runs the same whatever it finds there.
  const auto [touched, written, traffic, cycles] = work;
  return touched >= l2_size_.count() * 3 && traffic <= (touched + written) * 5 / 4 &&
         std::ranges::equal(work, work_of(other),
                            [](std::int64_t a, std::int64_t b) { return std::abs(a - b) <= a / kResemblance; }) &&
         ours.instructions == theirs.instructions;
}

Outcome LaunchKind::borrow(Outcome outcome) const {
  const traces::KernelTotals totals = body_.trace->totals(body_.id);
  outcome.counters[Counter::kWarpInstructions] = static_cast<std::int64_t>(totals.warp_instructions);
  outcome.counters[Counter::kThreadInstructions] = static_cast<std::int64_t>(totals.thread_instructions);
  outcome.timing.spread += outcome.timing.length / kResemblance;
  return outcome;
}

void LaunchKind::learn(Rehearsed& rehearsed, Outcome outcome) {
  rehearsed.outcome = std::move(outcome);
  const Demand& demand = rehearsed.demand.emplace(rehearsed.outcome, spec_, allotment_);
  if (&rehearsed == &rehearsed_.front() && demand.is_stream()) stretches_ = {1};
  rehearsed.demand->stretches = stretches_;
}

std::optional<Rehearsal> LaunchKind::rehearsal_at_lower_clock(Frequency ceiling) const {
  constexpr double kBoundBySms = 0.8;
  constexpr double kFarthestExtrapolation = 1.2;
  const std::size_t known = stretches_.size();
  if (known == kSlowerCycles.size() || rehearsed_.empty() || !rehearsed_.front().demand) return std::nullopt;
  const Demand& demand = *rehearsed_.front().demand;
  if (demand.sm_share >= kBoundBySms) return std::nullopt;
  const auto slower_by = [&](double cycle) {
    return Frequency(std::llround(static_cast<double>(demand.timing.felt_below.count()) / cycle));
  };
  if (known > 0 && ceiling >= slower_by(kSlowerCycles[known - 1] * kFarthestExtrapolation)) return std::nullopt;
  Rehearsal rehearsal = rehearsal_of(rehearsed_.front());
  rehearsal.ceiling = slower_by(kSlowerCycles[known]);
  return rehearsal;
}

void LaunchKind::learn_at_lower_clock(const Outcome& outcome) {
  const double stretch =
      in_units_of(std::max(rehearsed_.front().outcome.timing.length, Time(1)), outcome.timing.length);
  stretches_.push_back(
      std::clamp(stretch, stretches_.empty() ? 1 : stretches_.back(), kSlowerCycles[stretches_.size()]));
  for (Rehearsed& each : rehearsed_) {
    if (each.demand) each.demand->stretches = stretches_;
  }
}

// What the difference would cost if nothing hid it.
Time LaunchKind::distance_between(const Warmth& one, const Warmth& other) const {
  if (one.homes != other.homes) return Time::never();
  Bytes moved;
  Bytes touched;
  Bytes written;
  Time waited;
  for (std::size_t i = 0; i < one.data.size(); ++i) {
    const Extent& extent = footprint_.extents[i];
    const Warmth::Data& ours = one.data[i];
    const Warmth::Data& theirs = other.data[i];
    const Bytes part = std::min(extent.touched, l2_size_) / Warmth::kParts;
    const int differing = std::popcount(static_cast<unsigned>(ours.cached ^ theirs.cached));
    moved += part * differing;
    if (ours.dirty != theirs.dirty || ours.doomed != theirs.doomed)
      moved += part * std::popcount(static_cast<unsigned>(ours.cached & theirs.cached)) / 2;
    if (extent.written < extent.touched || extent.traffic > extent.touched) {
      waited += (spec_.dram.latency - spec_.l2.hit_latency) * differing / Warmth::kParts;
      if (ours.in_every_partition != theirs.in_every_partition) waited += spec_.l2.far_latency / 2;
    }
    if (ours.translated != theirs.translated) waited += spec_.tlb.miss_latency;
    touched += extent.touched;
    written += extent.written;
  }
  moved += std::min(touched, l2_size_) * std::abs(one.evicted_dirty - other.evicted_dirty) / Warmth::kLevels;
  moved += std::min(written, l2_size_ * std::abs(one.kept_dirty - other.kept_dirty) / Warmth::kLevels);
  if ((one.code == Warmth::Code::kInSms) != (other.code == Warmth::Code::kInSms)) {
    const std::int64_t lines = std::min(footprint_.code, spec_.sm.instruction_cache.size) / kLineSize;
    waited +=
        Clock(spec_.sm.clock).time_of(spec_.gpc.fetch_cache.latency + spec_.sm.instruction_fill_interval * lines / 2);
  }
  if ((one.code == Warmth::Code::kInDram) != (other.code == Warmth::Code::kInDram))
    waited += footprint_.code > spec_.launch.code_preload ? spec_.dram.latency : Time(1);
  return waited + transfer_time(moved, dram_);
}

void LaunchKind::find_nearest(Variants::value_type& entry) {
  Variant& variant = entry.second;
  if (variant.like == nullptr) variant.distance = Time::never();
  for (; variant.compared < rehearsed_.size(); ++variant.compared) {
    Rehearsed& candidate = rehearsed_[variant.compared];
    const Time distance = distance_between(entry.first, *candidate.warmth);
    if (distance >= variant.distance) continue;
    variant.like = &candidate;
    variant.distance = distance;
  }
}

bool LaunchKind::deserves_rehearsal(const Variant& variant, std::uint64_t launches, unsigned& spare) {
  if (variant.like == nullptr) return true;
  const double error = in_units_of(expected_, variant.distance);
  if (error <= kLargestDebt / 2) return false;
  if (spare > 0 && expected_ < kCheapBelow) {
    --spare;
    return true;
  }
  const double added = error * static_cast<double>(launches);
  if (debt_ + added > kLargestDebt * static_cast<double>(std::max(planned_, met_))) return true;
  debt_ += added;
  return false;
}

void LaunchKind::adopt(Variants::value_type& entry) {
  entry.second.like = &rehearsed_.emplace_back(Rehearsed{this, &entry.first});
  entry.second.distance = {};
}

LaunchKind::Variant& LaunchKind::plan(const Warmth& warmth, std::uint64_t launches) {
  Variant& variant = variants_[warmth];
  variant.planned += launches;
  planned_ += launches;
  return variant;
}

void LaunchKind::choose(std::vector<Rehearsed*>& chosen, unsigned& spare) {
  std::vector<Variants::value_type*> commonest_first;
  for (auto& entry : variants_) commonest_first.push_back(&entry);
  std::ranges::stable_sort(commonest_first, std::greater<>(), [](const auto* entry) { return entry->second.planned; });
  for (auto* entry : commonest_first) {
    find_nearest(*entry);
    if (!deserves_rehearsal(entry->second, entry->second.planned, spare)) continue;
    adopt(*entry);
    chosen.push_back(entry->second.like);
  }
  for (auto* entry : commonest_first) find_nearest(*entry);
  debt_ = 0;
}

const LaunchKind::Variant& LaunchKind::meet(const Warmth& warmth, unsigned& spare) {
  ++met_;
  if (variants_.size() > kMostVariants + rehearsed_.size())
    std::erase_if(variants_,
                  [](const auto& entry) { return entry.second.planned == 0 && entry.second.distance > Time(); });
  auto entry = variants_.find(warmth);
  if (entry == variants_.end()) entry = variants_.emplace(warmth, Variant()).first;
  Variant& variant = entry->second;
  find_nearest(*entry);
  if ((variant.like == nullptr || rehearsed_.size() < kMostUnplanned) && deserves_rehearsal(variant, 1, spare))
    adopt(*entry);
  return variant;
}

}  // namespace warpline::models
