#include "models/sm/access_patterns.hpp"

#include <algorithm>
#include <array>

#include "models/packets/dispatch.hpp"

namespace warpline::models {
namespace {

using traces::kWarpSize;
using traces::LaneMask;

constexpr unsigned kWordBytes = 4;
constexpr unsigned kMaxSharedBanks = 64;

// Merges words into the lines of one access. A 256-bit filter spares most new lines the search.
class LineCollector {
 public:
  explicit LineCollector(LineAccesses& lines) : lines_(lines) {}

  LineAccess& add(LineNumber line, WordMask words) {
    const std::uint64_t hash = (line.value() * 0x9e3779b97f4a7c15) >> 56;
    std::uint64_t& filter = filter_[hash >> 6];
    const std::uint64_t bit = std::uint64_t{1} << (hash & 63);
    if ((filter & bit) != 0) {
      for (auto known = lines_.rbegin(); known != lines_.rend(); ++known) {
        if (known->line != line) continue;
        known->words |= words;
        return *known;
      }
    }
    filter |= bit;
    return lines_.emplace_back(LineAccess{line, words});
  }

 private:
  LineAccesses& lines_;
  std::array<std::uint64_t, 4> filter_{};
};

std::int16_t gapless_span(std::span<const std::int64_t> offsets, unsigned width) {
  std::int64_t end = 0;
  for (const std::int64_t offset : offsets) {
    if (offset < 0 || offset > end) return 0;
    end = std::max(end, offset + width);
  }
  return static_cast<std::int16_t>(end);
}

using LaneOffsets = std::array<std::uint32_t, kWarpSize>;

bool lanes_pair_up(const LaneOffsets& addresses, LaneMask lanes, unsigned partner) {
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const bool both = ((lanes >> lane) & (lanes >> (lane ^ partner)) & 1) != 0;
    if (both && addresses[lane] != addresses[lane ^ partner]) return false;
  }
  return true;
}

// The most words that one bank must deliver. Lanes on the same word share it, unless each must update it in turn.
unsigned deepest_bank(const LaneOffsets& addresses, LaneMask lanes, unsigned width, unsigned banks, bool share) {
  std::array<std::uint16_t, kMaxSharedBanks> depth{};
  std::array<std::uint32_t, kWarpSize> seen{};
  unsigned seen_count = 0;
  unsigned deepest = 0;
  for (; lanes != 0; lanes &= lanes - 1) {
    const std::uint32_t first = addresses[std::countr_zero(lanes)] / kWordBytes;
    if (share && depth[first & (banks - 1)] != 0 && std::count(seen.begin(), seen.begin() + seen_count, first) > 0)
      continue;
    seen[seen_count++] = first;
    for (unsigned word = 0; word * kWordBytes < width; ++word) {
      deepest = std::max<unsigned>(deepest, ++depth[(first + word) & (banks - 1)]);
    }
  }
  return deepest;
}

}  // namespace

AccessPatterns::AccessPatterns(const traces::BlockTrace& trace) : trace_(trace) {
  known_.reserve(trace.patterns.size());
  for (const traces::LanePattern& pattern : trace.patterns) known_.push_back({pattern});
}

void AccessPatterns::global_lines(const traces::Access& access, const LaunchContext& launch, bool atomic,
                                  LineAccesses& lines) {
  const traces::LanePattern& pattern = of(access);
  std::int16_t& span = known_[access.pattern].span;
  if (span == kNotExamined) span = gapless_span(trace_.offsets_of(pattern), pattern.width);
  if (span != kScattered && !atomic) {
    for_each_line(launch.resolve(access.base), Bytes(span), [&](LineNumber line, WordMask words) {
      lines.push_back({line, words});
    });
    return;
  }
  LineCollector collector(lines);
  // For an atomic: the words that each pass over each line has taken.
  boost::container::static_vector<std::pair<LineNumber, WordMask>, kWarpSize * 2> passes;
  for (const std::int64_t offset : trace_.offsets_of(pattern)) {
    for_each_line(
        launch.resolve(access.base + Bytes(offset)), Bytes(pattern.width), [&](LineNumber line, WordMask words) {
          LineAccess& merged = collector.add(line, words);
          if (!atomic) return;
          const auto has_room = [&](const auto& pass) { return pass.first == line && (pass.second & words) == 0; };
          auto pass = std::ranges::find_if(passes, has_room);
          if (pass == passes.end()) {
            pass = passes.emplace(pass, line, 0);
            ++merged.depth;
          }
          merged.passes += sector_count(sectors_touched(words) & ~sectors_touched(pass->second));
          pass->second |= words;
        });
  }
}

void AccessPatterns::pieces_to_copy(const traces::Access& source, const traces::Access& destination,
                                    const LaunchContext& launch, LineAccesses& lines) const {
  const traces::LanePattern& from = of(source);
  const traces::LanePattern& to = of(destination);
  if ((from.lanes & ~to.lanes) != 0) return;
  lines.clear();
  boost::container::static_vector<LineNumber, std::size_t{kWarpSize} * 2> rows;  // Of each piece.
  LaneMask lanes = from.lanes;
  for (const std::int64_t offset : trace_.offsets_of(from)) {
    const LaneMask before = (lanes ^ (lanes - 1)) >> 1;
    lanes &= lanes - 1;
    const traces::TraceAddress lands =
        destination.base + Bytes(trace_.offsets_of(to)[std::popcount(to.lanes & before)]);
    const LineNumber row(lands.value() / kLineSize.count());
    for_each_line(launch.resolve(source.base + Bytes(offset)), Bytes(from.width), [&](LineNumber line, WordMask words) {
      std::size_t piece = lines.size();
      while (piece > 0 && (lines[piece - 1].line != line || rows[piece - 1] != row)) --piece;
      if (piece > 0) {
        lines[piece - 1].words |= words;
      } else {
        lines.push_back({line, words});
        rows.push_back(row);
      }
    });
  }
}

void AccessPatterns::local_lines(const traces::Access& access, PhysicalAddress frame, LineAccesses& lines) const {
  constexpr std::uint64_t kFrameWords = (1U << 19) / kWordBytes;  // CUDA allows a thread 512 KiB.
  constexpr std::uint64_t kChunkLines = kLocalChunkSize / kLineSize;
  constexpr std::uint64_t kMostWarps = 1U << 19;  // Of the largest machine.
  const traces::LanePattern& pattern = of(access);
  LineCollector collector(lines);
  LaneMask lanes = pattern.lanes;
  for (const std::int64_t offset : trace_.offsets_of(pattern)) {
    const std::uint64_t first = (access.base + Bytes(offset)).value() / kWordBytes;
    for (unsigned word = 0; word * kWordBytes < pattern.width; ++word) {
      const std::uint64_t line = (first + word) % kFrameWords;
      const std::uint64_t place = line / kChunkLines * kChunkLines * kMostWarps + line % kChunkLines;
      collector.add(LineNumber(line_of(frame).value() + place), lanes & (0 - lanes));
    }
    lanes &= lanes - 1;
  }
}

// Checked against an H100's counters: a wavefront serves a warp of 32-bit lanes, half a warp of 64-bit or a quarter of
// 128-bit ones, and a load serves twice as many when neighbouring lanes share their address.
SharedCost AccessPatterns::shared_cost(const traces::Access& access, SharedAccess kind, unsigned banks) {
  // Moving the base by whole words only rotates the banks.
  Known& known = known_[access.pattern];
  const auto key = static_cast<std::uint8_t>(static_cast<unsigned>(kind) << 2 | (access.base.value() % kWordBytes));
  if (known.cost_key == key) return known.cost;

  const traces::LanePattern& pattern = of(access);
  LaneOffsets addresses{};
  LaneMask left = pattern.lanes;
  for (const std::int64_t offset : trace_.offsets_of(pattern)) {
    addresses[std::countr_zero(left)] = static_cast<std::uint32_t>((access.base + Bytes(offset)).value());
    left &= left - 1;
  }
  const unsigned width = kind == SharedAccess::kMatrix ? 16 : pattern.width;
  unsigned group = kWarpSize * kWordBytes / std::bit_ceil(std::max(width, kWordBytes));
  if (kind == SharedAccess::kLoad && group < kWarpSize &&
      (lanes_pair_up(addresses, pattern.lanes, 1) || lanes_pair_up(addresses, pattern.lanes, 2))) {
    group *= 2;
  }
  SharedCost cost;
  for (unsigned first = 0; first < kWarpSize; first += group) {
    const LaneMask lanes = pattern.lanes & (traces::kAllLanes >> (kWarpSize - group) << first);
    if (lanes == 0) continue;
    cost.wavefronts += deepest_bank(addresses, lanes, width, banks, kind != SharedAccess::kAtomic);
    ++cost.ideal;
  }
  known.cost_key = key;
  return known.cost = cost;
}

}  // namespace warpline::models
