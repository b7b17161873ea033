#include "models/sampling/cache_history.hpp"

#include <algorithm>
#include <cmath>

namespace warpline::models {
namespace {

// A launch that moves less than this share of L2 does not feel what else is in there.
constexpr std::int64_t kNegligibleShare = 64;

double as_number(Bytes size) { return static_cast<double>(size.count()); }
Bytes scaled_by(Bytes size, double factor) { return Bytes(static_cast<std::int64_t>(as_number(size) * factor)); }

std::uint8_t level_of(Bytes part, Bytes whole) {
  return static_cast<std::uint8_t>(
      std::lround(std::clamp(as_number(part) / std::max(1.0, as_number(whole)), 0.0, 1.0) * Warmth::kLevels));
}

// A line stays at its home and in the partition of each SM that uses it.
double copies_of(bool is_shared, const L2Spec& l2) { return is_shared ? l2.partitions : 2 - 1.0 / l2.partitions; }

// A set at its limit cleans a line on its next access, so half of the sets have one less.
Bytes most_dirty_in(Bytes size, const L2Spec& l2) {
  return l2.dirty_ways >= l2.ways ? size : scaled_by(size, (l2.dirty_ways - 0.5) / l2.ways);
}

}  // namespace

Bytes room_in_l2(const Extent& extent, const MachineSpec& spec) {
  return scaled_by(extent.touched, copies_of(extent.is_shared(), spec.l2));
}

Bytes CacheHistory::Range::room() const { return scaled_by(end - begin, weight); }

Bytes CacheHistory::dirty_in(const Range& range, Bytes part) const {
  return std::clamp(most_dirty_ - (written_ - range.dirtied), Bytes(), scaled_by(part, range.dirty_share));
}

CacheHistory::CacheHistory(const MachineSpec& spec, Bytes l2_size)
    : spec_(spec), size_(l2_size), most_dirty_(most_dirty_in(l2_size, spec.l2)) {}

void CacheHistory::launch(const Use& use, Warmth& found) {
  const std::vector<Extent>& extents = use.footprint.extents;
  found.data.resize(extents.size());
  found.evicted_dirty = found.kept_dirty = 0;
  Bytes room;
  Bytes incoming;
  for (std::size_t i = 0; i < extents.size(); ++i) {
    Bytes present;
    found.data[i] = look_up(use.places[i], extents[i], use.blocks, present);
    found.data[i].translated = translate(use.places[i], extents[i].span);
    const Bytes own = room_in_l2(extents[i], spec_);
    if (!extents[i].is_streamed()) room += own;
    incoming += own - scaled_by(own, as_number(present) / as_number(extents[i].span));
  }
  if (incoming * kNegligibleShare >= size_) foresee_evictions(use, incoming, found);
  found.code = fetch(use.code, use.footprint.code);
  leave(use, room);
}

// In the order in which the launch is done with them. One that fits L2 leaves whole extents.
void CacheHistory::leave(const Use& use, Bytes room) {
  const std::vector<Extent>& extents = use.footprint.extents;
  Bytes written;
  for (const Extent& extent : extents) written += extent.written;
  // Written lines then outlast the clean ones by about as long again.
  const bool spares_writes = spec_.l2.dirty_lifetime > 1 && written <= most_dirty_;
  pieces_.clear();
  for (std::size_t i = 0; i < extents.size(); ++i) {
    const Extent& extent = extents[i];
    const bool is_small = extent.touched * kNegligibleShare < size_;
    const bool writes = extent.written * 2 > extent.touched;
    const auto rounds =
        static_cast<unsigned>(std::clamp<std::int64_t>(extent.traffic / (extent.touched + extent.written), 1, 256));
    const unsigned parts =
        room * 2 < size_ || extent.touched < kLineSize * Extent::kParts || is_small ? 1 : Extent::kParts;
    for (unsigned part = 0; part < parts; ++part) {
      const auto [first, last] =
          (use.is_one_wave ? extent.in_block : extent.by_block)[parts == 1 ? Extent::kParts / 2 : part];
      // Lines that are used in no order were last used in the last of their rounds. Nothing says which are left.
      const unsigned oldest = last - (last - std::min(first, last)) / rounds;
      const bool is_whole = room * (255 - oldest) <= size_ * 255 * (writes && spares_writes ? 2 : 1);
      const unsigned time = oldest + (last - oldest) * (2 * part + 1) / (2 * parts);
      pieces_.emplace_back(time, Range{.begin = use.places[i] + extent.span * part / parts,
                                       .end = use.places[i] + extent.span * (part + 1) / parts,
                                       .weight = as_number(room_in_l2(extent, spec_)) / as_number(extent.span),
                                       .is_dense = is_whole && extent.touched * 2 >= extent.span,
                                       .is_whole = is_whole,
                                       .user = is_whole ? &extent : nullptr,
                                       .dirty_share = as_number(extent.written) / as_number(extent.span),
                                       .user_blocks = use.is_one_wave ? use.blocks : 0,
                                       .in_every_partition = !writes && (is_small || extent.is_shared()),
                                       .is_streamed = extent.is_streamed()});
    }
  }
  std::ranges::stable_sort(pieces_, {}, &std::pair<unsigned, Range>::first);
  for (const auto& piece : pieces_) {
    insert(piece.second, piece.second.is_streamed ? Bytes() : Bytes::never());
    evict(size_);
  }
}

Warmth::Data CacheHistory::look_up(PhysicalAddress begin, const Extent& extent, std::uint64_t blocks,
                                   Bytes& found) const {
  const auto border = [&](unsigned part) { return begin + extent.span * part / Warmth::kParts; };
  std::array<Bytes, Warmth::kParts> present{};
  Bytes dirty;
  Bytes everywhere;
  auto entry = by_address_.upper_bound(begin);
  if (entry != by_address_.begin()) --entry;
  for (; entry != by_address_.end() && entry->first < begin + extent.span; ++entry) {
    const Range& range = *entry->second;
    if (!range.is_dense && range.user != &extent) continue;
    // With the same grid, a block runs on the SM on which its namesake ran.
    const bool is_near = range.user_blocks == blocks && range.user != nullptr && range.user->is_divided_like(extent);
    Bytes in_range;
    for (unsigned part = 0; part < Warmth::kParts; ++part) {
      const Bytes common = std::min(range.end, border(part + 1)) - std::max(range.begin, border(part));
      if (common <= Bytes()) continue;
      present[part] += common;
      found += common;
      in_range += common;
      if (range.in_every_partition || is_near) everywhere += common;
    }
    dirty += dirty_in(range, in_range);
  }
  Warmth::Data data;
  for (unsigned part = 0; part < Warmth::kParts; ++part) {
    if (present[part] * Warmth::kParts * 2 > extent.span) data.cached |= 1U << part;
  }
  data.dirty = data.cached != 0 && dirty * 2 > found && extent.touched * kNegligibleShare >= size_;
  data.in_every_partition = data.cached != 0 && everywhere * 2 > found;
  return data;
}

void CacheHistory::foresee_evictions(const Use& use, Bytes incoming, Warmth& found) {
  const std::vector<Extent>& extents = use.footprint.extents;
  std::vector<Bytes> doomed(extents.size());
  Bytes dirty;
  Bytes left = held_ + incoming - size_;
  for (auto range = ranges_.begin(); range != ranges_.end() && left > Bytes(); left -= range->room(), ++range) {
    const PhysicalAddress end =
        range->begin + (left < range->room() ? scaled_by(left, 1 / range->weight) : range->end - range->begin);
    Bytes others = end - range->begin;
    for (std::size_t i = 0; i < extents.size(); ++i) {
      const Bytes common = std::min(end, use.places[i] + extents[i].span) - std::max(range->begin, use.places[i]);
      doomed[i] += std::max(Bytes(), common);
      if (range->is_dense || range->user == &extents[i]) others -= std::max(Bytes(), common);
    }
    dirty += dirty_in(*range, std::max(Bytes(), others));
  }
  Bytes own_dirty;
  Bytes written;
  for (std::size_t i = 0; i < extents.size(); ++i) {
    const Bytes cached = extents[i].span * std::popcount(found.data[i].cached) / Warmth::kParts;
    found.data[i].doomed = cached > Bytes() && doomed[i] * 2 > cached;
    own_dirty += found.data[i].dirty ? std::min(cached, extents[i].touched) : Bytes();
    written += extents[i].written;
  }
  found.evicted_dirty = level_of(dirty, std::min(incoming, size_));
  // Other dirty lines count only if the launch's own writes bring L2 to its limit.
  if (dirty_ - dirty + written > most_dirty_ && written * kNegligibleShare >= size_)
    found.kept_dirty = level_of(dirty_ - dirty - own_dirty, size_);
}

Warmth::Code CacheHistory::fetch(PhysicalAddress code, Bytes size) {
  const bool in_sms = std::erase_if(in_sms_, [&](const auto& function) { return function.first == code; }) > 0;
  in_sms_.insert(in_sms_.begin(), {code, size});
  Bytes held;
  std::erase_if(in_sms_, [&](const auto& function) {
    held += function.second;
    return function.first != code && held > spec_.sm.instruction_cache.size;
  });
  const bool in_l2 = by_address_.contains(code);
  insert({.begin = code, .end = code + std::max(size, kLineSize)});
  return in_sms ? Warmth::Code::kInSms : in_l2 ? Warmth::Code::kInL2 : Warmth::Code::kInDram;
}

// The ends of a range stand for the pages between them.
bool CacheHistory::translate(PhysicalAddress begin, Bytes size) {
  if (pages_.size() > spec_.tlb.entries) pages_.clear();
  const unsigned bits = line_bits(spec_.tlb.page_size);
  const bool is_first_new = pages_.insert(line_of(begin).value() >> bits).second;
  const bool is_last_new = pages_.insert(line_of(begin + (size - Bytes(1))).value() >> bits).second;
  return !is_first_new && !is_last_new && size / spec_.tlb.page_size <= spec_.tlb.entries;
}

void CacheHistory::copy(PhysicalAddress begin, Bytes size, bool written, bool by_host) {
  if (size == Bytes()) return;
  const Bytes kept = std::min(size, by_host ? spec_.copy.kept_in_l2 * spec_.span : size_);
  if (kept == Bytes()) return;
  // A range is kept in whole lines, as extents are.
  const auto start_of_line = [&](Bytes offset) {
    return PhysicalAddress(line_of(begin + offset).value() * kLineSize.count());
  };
  if (by_host) evict(size_ - kept);
  insert({.begin = start_of_line(size - kept),
          .end = start_of_line(size + kLineSize - Bytes(1)),
          .weight = by_host ? 1 : copies_of(false, spec_.l2),
          .dirty_share = written && !by_host ? 1.0 : 0.0},
         by_host ? spec_.copy.kept_in_l2 * spec_.span - kept : Bytes::never());
  evict(size_);
}

void CacheHistory::split_at(PhysicalAddress address) {
  const auto after = by_address_.lower_bound(address);
  if (after == by_address_.begin()) return;
  const Ranges::iterator range = std::prev(after)->second;
  if (range->end <= address) return;
  held_ -= range->room();
  const auto rest = ranges_.insert(std::next(range), *range);
  range->end = rest->begin = address;
  range->dirtied -= scaled_by(rest->end - address, rest->dirty_share);
  held_ += range->room() + rest->room();
  by_address_.emplace_hint(after, address, rest);
}

// It becomes newer than so much of the rest.
void CacheHistory::insert(Range range, Bytes newer_than) {
  split_at(range.begin);
  split_at(range.end);
  Bytes was_dirty;
  Bytes was_dense;
  auto entry = by_address_.lower_bound(range.begin);
  for (; entry != by_address_.end() && entry->first < range.end; entry = by_address_.erase(entry)) {
    const Range& old = *entry->second;
    was_dirty += dirty_in(old, old.end - old.begin);
    range.dirtied = std::max(range.dirtied, old.dirtied);
    if (old.is_dense) was_dense += old.end - old.begin;
    held_ -= old.room();
    ranges_.erase(entry->second);
  }
  const Bytes span = range.end - range.begin;
  if (!range.is_dense && range.is_whole && was_dense * 2 > span) {
    range.is_dense = true;
    range.weight = std::max(range.weight, 1.0);
  }
  const Bytes added = scaled_by(span, range.dirty_share) - was_dirty;
  if (range.dirty_share > 0) range.dirtied = written_ += std::max(Bytes(), added);
  if (added > Bytes()) {
    dirty_ = std::min(most_dirty_, dirty_ + added);
  } else {
    range.dirty_share = as_number(was_dirty) / as_number(span);
  }
  auto place = ranges_.end();
  if (newer_than < held_) {
    for (place = ranges_.begin(); place != ranges_.end() && newer_than > Bytes(); newer_than -= place++->room()) {
      const Bytes part = scaled_by(newer_than, 1 / place->weight) + kLineSize;
      if (part < place->end - place->begin) split_at(place->begin + part);
    }
  }
  held_ += range.room();
  by_address_.emplace_hint(entry, range.begin, ranges_.insert(place, range));
}

// In a set whose oldest line is written, one miss in `l2.dirty_lifetime` evicts that, and the others the oldest clean
// line. Such spared lines fall on the sets at random.
void CacheHistory::evict(Bytes most) {
  const Bytes way = size_ / spec_.l2.ways;
  Bytes spared;  // The room of the ranges before `clean`.
  for (auto clean = ranges_.begin(); held_ > most && !ranges_.empty();) {
    if (clean != ranges_.end() && spec_.l2.dirty_lifetime > 1 && spare(clean)) {
      spared += clean++->room();
    } else if (clean == ranges_.begin()) {
      clean = remove(clean, held_ - most);
    } else {
      const double share = -std::expm1(-as_number(spared) / as_number(way)) / spec_.l2.dirty_lifetime;
      Bytes written = held_ - most;
      if (clean != ranges_.end()) {
        const Bytes misses = std::min({held_ - most, clean->room(), way});
        written = scaled_by(misses, share);
        clean = remove(clean, misses - written);
      }
      const Bytes before = held_;
      for (const Bytes rest = held_ - written; held_ > rest && ranges_.begin() != clean;)
        remove(ranges_.begin(), held_ - rest);
      spared -= before - held_;
    }
  }
}

// Returns whether the range is written, and then leaves of it only the lines that are.
bool CacheHistory::spare(Ranges::iterator range) {
  const Bytes span = range->end - range->begin;
  const Bytes dirty = dirty_in(*range, span);
  if (dirty == Bytes() || range->is_streamed) return false;
  if (const Bytes cleaned = span - scaled_by(dirty, 1 / range->dirty_share); cleaned > kLineSize && cleaned < span) {
    split_at(range->begin + cleaned);
    range->dirty_share = 0;
    return false;
  }
  held_ -= range->room();
  range->weight = std::min(range->weight, range->dirty_share);
  range->is_dense = range->is_dense && range->dirty_share * 2 > 1;
  range->in_every_partition = false;
  range->user_blocks = 0;
  held_ += range->room();
  return true;
}

// Takes at least a line from the front of a range, and returns what follows.
CacheHistory::Ranges::iterator CacheHistory::remove(Ranges::iterator range, Bytes room) {
  const Bytes part = scaled_by(room, 1 / range->weight) + kLineSize;
  if (part < range->end - range->begin) split_at(range->begin + part);
  held_ -= range->room();
  dirty_ = std::max(Bytes(), dirty_ - dirty_in(*range, range->end - range->begin));
  by_address_.erase(range->begin);
  return ranges_.erase(range);
}

}  // namespace warpline::models
