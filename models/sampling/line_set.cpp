#include "models/sampling/line_set.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "models/machine/machine_spec.hpp"

namespace warpline::models {
namespace {

constexpr auto kLineBytes = static_cast<std::uint64_t>(kLineSize.count());
constexpr Bytes kNarrowestGap = mebibytes(1);
constexpr std::size_t kMostExtentsPerBuffer = 12;

Bytes gap_between(const Extent& before, const Extent& after) { return after.first - (before.first + before.span); }

// Joins the pieces of one buffer across all but its widest gaps.
void append_joined(const std::vector<Extent>& pieces, std::vector<Extent>& extents) {
  std::vector<Bytes> gaps;
  for (std::size_t i = 1; i < pieces.size(); ++i) gaps.push_back(gap_between(pieces[i - 1], pieces[i]));
  std::ranges::sort(gaps, std::greater<>());
  const Bytes widest_joined =
      std::max(kNarrowestGap, gaps.size() >= kMostExtentsPerBuffer ? gaps[kMostExtentsPerBuffer - 1] : Bytes());
  extents.push_back(pieces.front());
  for (std::size_t i = 1; i < pieces.size(); ++i) {
    const Extent& piece = pieces[i];
    Extent& last = extents.back();
    if (gap_between(last, piece) > widest_joined) {
      extents.push_back(piece);
    } else {
      last = {last.first,
              piece.first - last.first + piece.span,
              last.touched + piece.touched,
              last.written + piece.written,
              last.traffic + piece.traffic,
              last.visits + piece.visits,
              last.streamed + piece.streamed};
    }
  }
}

}  // namespace

LineSet::Chunk& LineSet::chunk(std::uint64_t number) {
  auto& [known, found] = recent_[(number ^ number >> 29) % recent_.size()];
  if (found == nullptr || known != number) {
    known = number;
    found = &chunks_[number];
  }
  return *found;
}

Bytes LineSet::add(traces::TraceAddress first, Bytes size, bool writes, bool streams) {
  add_traffic(first, size);
  std::int64_t added = 0;
  const std::uint64_t last = (first + (size - Bytes(1))).value() / kLineBytes;
  for (std::uint64_t line = first.value() / kLineBytes; line <= last; line = (line | 63) + 1) {
    const std::uint64_t lines = (~0ULL << line % 64) & (~0ULL >> (63 - std::min(last, line | 63) % 64));
    Chunk& holder = chunk(line / kLinesPerChunk);
    const std::uint64_t word = line / 64 % kWords;
    const int fresh = std::popcount(lines & ~holder.touched[word]);
    added += fresh;
    if (streams) holder.streamed += kLineSize * fresh;
    holder.first_used = std::min(holder.first_used, size_);
    holder.last_used = size_;
    holder.phases = {std::min(holder.phases.first, phase_), std::max(holder.phases.last, phase_)};
    holder.touched[word] |= lines;
    holder.written[word] |= writes ? lines : 0;
  }
  size_ += kLineSize * added;
  return kLineSize * added;
}

void LineSet::add_traffic(traces::TraceAddress first, Bytes size) {
  Chunk& holder = chunk(first.value() / kLineBytes / kLinesPerChunk);
  holder.traffic += size;
  holder.visits += std::exchange(holder.last_block, block_) != block_ ? 1 : 0;
  holder.last_used = size_;
  holder.phases.last = std::max(holder.phases.last, phase_);
}

std::vector<std::uint64_t> LineSet::numbers_between(std::uint64_t first, std::uint64_t last) const {
  std::vector<std::uint64_t> numbers;
  for (const auto& entry : chunks_) {
    if (entry.first >= first && entry.first <= last) numbers.push_back(entry.first);
  }
  std::ranges::sort(numbers);
  return numbers;
}

std::vector<Extent> LineSet::extents() const {
  std::vector<Extent> extents;
  std::vector<Extent> pieces;
  for (const std::uint64_t number : numbers_between(0, ~0ULL)) {
    const Chunk& holder = chunks_.at(number);
    Extent piece{.traffic = holder.traffic, .visits = holder.visits, .streamed = holder.streamed};
    for (std::uint64_t word = 0; word < kWords; ++word) {
      const std::uint64_t lines = holder.touched[word];
      if (lines == 0) continue;
      const traces::TraceAddress begin((number * kLinesPerChunk + word * 64) * kLineBytes);
      if (piece.touched == Bytes()) piece.first = begin + kLineSize * std::countr_zero(lines);
      piece.span = begin + kLineSize * (64 - std::countl_zero(lines)) - piece.first;
      piece.touched += kLineSize * std::popcount(lines);
      piece.written += kLineSize * std::popcount(holder.written[word]);
    }
    if (piece.touched == Bytes()) continue;
    if (!pieces.empty() && traces::buffer_of(pieces.back().first) != traces::buffer_of(piece.first))
      append_joined(std::exchange(pieces, {}), extents);
    pieces.push_back(piece);
  }
  if (!pieces.empty()) append_joined(pieces, extents);
  for (Extent& extent : extents) date_parts(extent);
  return extents;
}

// A part whose middle is a gap takes after the one before.
void LineSet::date_parts(Extent& extent) const {
  constexpr std::uint64_t kChunkBytes = kLinesPerChunk * kLineBytes;
  const auto date = [this](Bytes used) { return static_cast<std::uint8_t>(std::min(used, size_) * 255 / size_); };
  const Chunk* holder = &chunks_.at(extent.first.value() / kChunkBytes);
  for (unsigned part = 0; part < Extent::kParts; ++part) {
    const traces::TraceAddress middle =
        extent.first + extent.span * (2 * part + 1) / (Extent::kParts * std::int64_t{2});
    if (const auto found = chunks_.find(middle.value() / kChunkBytes); found != chunks_.end()) holder = &found->second;
    extent.by_block[part] = {date(holder->first_used), date(holder->last_used)};
    extent.in_block[part] = holder->phases;
  }
}

void LineSet::for_each(traces::TraceAddress first, Bytes size,
                       const std::function<void(traces::TraceAddress)>& visit) const {
  constexpr std::uint64_t kChunkBytes = kLinesPerChunk * kLineBytes;
  for (const std::uint64_t number :
       numbers_between(first.value() / kChunkBytes, (first + size).value() / kChunkBytes)) {
    const Chunk& holder = chunks_.at(number);
    for (std::uint64_t word = 0; word < kWords; ++word) {
      for (std::uint64_t left = holder.touched[word]; left != 0; left &= left - 1) {
        const traces::TraceAddress line =
            traces::TraceAddress(number * kChunkBytes + word * 64 * kLineBytes) + kLineSize * std::countr_zero(left);
        if (line >= first && line < first + size) visit(line);
      }
    }
  }
}

}  // namespace warpline::models
