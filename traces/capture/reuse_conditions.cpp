#include "traces/capture/reuse_conditions.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "traces/wlt/chunk_encoder.hpp"

namespace warpline::capture {
namespace {

using Place = ReuseConditions::Place;
using Word = ReuseConditions::Word;

/// Kernels choose their paths by the alignment of pointers, up to what cudaMalloc promises.
constexpr std::uint64_t kAlignment = 256;

/// A word of a pointer table counts as one of this bank plus the table's key.
constexpr std::uint32_t kFirstTable = 1U << 16;

bool may_point(std::uint64_t value) { return value >> 32 != 0 && value >> 57 == 0; }

std::uint64_t value_in(const sass::LaunchInputs& launch, const sass::ArgumentWord& word) {
  if (word.bank >= kFirstTable) {
    const auto table = launch.pointer_tables.find(word.bank - kFirstTable);
    return table != launch.pointer_tables.end() && word.offset / 8 < table->second.size()
               ? table->second[word.offset / 8]
               : 0;
  }
  const std::vector<std::byte>& bank = word.bank == 0 ? launch.parameters : launch.constant_banks.at(word.bank);
  std::uint64_t value = 0;
  if (word.offset < bank.size())
    std::memcpy(&value, &bank[word.offset], std::min(sizeof value, bank.size() - word.offset));
  return value;
}

/// The pointers among a launch's words.
class Pointers {
 public:
  Pointers(std::vector<Word>& words, MemorySource& memory) {
    for (std::int32_t number = 0; Word & word : words) {
      const VirtualAddress address(word.value);
      if (const auto allocation = may_point(word.value) ? memory.allocation_at(address) : std::nullopt) {
        word.is_pointer = true;
        by_address_.try_emplace(address, number, *allocation);
      }
      ++number;
    }
  }

  /// Counts from the nearest pointer at or below `limit` in the same allocation.
  Place place_of(VirtualAddress address, VirtualAddress limit) const {
    const auto after = by_address_.upper_bound(limit);
    if (after == by_address_.begin() || !std::prev(after)->second.second.contains(address))
      return {ReuseConditions::kAbsolute, address - VirtualAddress()};
    return {std::prev(after)->second.first, address - std::prev(after)->first};
  }

 private:
  std::map<VirtualAddress, std::pair<std::int32_t, Region>> by_address_;
};

VirtualAddress address_of(const Place& place, const std::vector<Word>& words, const sass::LaunchInputs& launch) {
  if (place.word == ReuseConditions::kAbsolute) return VirtualAddress() + place.offset;
  return VirtualAddress(value_in(launch, words.at(static_cast<std::size_t>(place.word)).where)) + place.offset;
}

/// Takes the words of pointer tables out of what was used of memory, and adds them to `words`.
std::vector<PagedMemory::Use> split_off_tables(const sass::LaunchInputs& launch, std::vector<PagedMemory::Use> used,
                                               std::vector<Word>& words) {
  for (const auto& [argument, table] : launch.pointer_tables) {
    const Region whole{VirtualAddress(value_in(launch, {0, argument})), Bytes(8 * std::ssize(table))};
    const auto is_within = [&](const PagedMemory::Use& use) {
      return whole.contains(use.region.begin) && use.region.end() <= whole.end();
    };
    Bytes reach;
    for (const PagedMemory::Use& use : used)
      reach = is_within(use) ? std::max(reach, use.region.end() - whole.begin) : reach;
    std::erase_if(used, is_within);
    for (std::uint32_t offset = 0; Bytes(offset) < reach; offset += 8)
      words.push_back({{kFirstTable + argument, offset, ~std::uint64_t{0}}, table[offset / 8]});
  }
  return used;
}

}  // namespace

void read_pointer_tables(sass::LaunchInputs& launch, const std::vector<std::uint32_t>& arguments,
                         MemorySource& memory) {
  constexpr Bytes kLargestTable = kibibytes(4);
  PagedMemory allocations(memory);
  for (const std::uint32_t argument : arguments) {
    const VirtualAddress begin(value_in(launch, {0, argument}));
    const auto holder =
        may_point(begin.value()) && begin.value() % 8 == 0 ? allocations.allocation_at(begin) : std::nullopt;
    if (!holder) continue;
    const std::string bytes = memory.read({begin, std::min(kLargestTable, holder->begin + holder->size - begin)});
    std::vector<std::uint64_t> table(bytes.size() / 8);
    bytes.copy(reinterpret_cast<char*>(table.data()), 8 * table.size());
    table.erase(std::ranges::find_if(table,
                                     [&](std::uint64_t word) {
                                       return !may_point(word) || !allocations.allocation_at(VirtualAddress(word));
                                     }),
                table.end());
    if (!table.empty()) launch.pointer_tables[argument] = std::move(table);
  }
}

ContentHash hash_of(const std::vector<traces::BlockTrace>& blocks) {
  traces::wlt::ChunkEncoder encoder;
  for (const traces::BlockTrace& block : blocks) encoder.add(block);
  ContentHash hash = 0;
  for (const std::string_view part : encoder.parts()) hash = hash_of(part, hash);
  return hash;
}

ReuseConditions ReuseConditions::of(const sass::LaunchInputs& launch, const sass::DerivedKernel& derived,
                                    const std::vector<PagedMemory::Use>& used, MemorySource& memory) {
  ReuseConditions conditions;
  for (const sass::ArgumentWord& word : derived.arguments) conditions.words.push_back({word, value_in(launch, word)});
  const std::vector<PagedMemory::Use> data = split_off_tables(launch, used, conditions.words);
  const Pointers pointers(conditions.words, memory);
  bool can_move = true;
  for (const VirtualAddress buffer : derived.buffers) {
    // Memory that the kernel reached by some other way, such as a pointer in a structure, does not move with an
    // argument.
    const Place& place = conditions.buffers.emplace_back(pointers.place_of(buffer, buffer));
    can_move = can_move && (place.word != kAbsolute || !memory.allocation_at(buffer));
  }
  for (const auto& [region, hash] : data) {
    // Memory is read in words, which may begin just before their pointer.
    conditions.data.push_back({pointers.place_of(region.begin, region.begin + Bytes(3)), region.size, hash});
  }
  for (Word& word : conditions.words) {
    const VirtualAddress address(word.value);
    if (word.is_pointer && std::ranges::find(derived.buffers, address) == derived.buffers.end())
      word.follows = pointers.place_of(address, address + Bytes(-1)).word;
    if (word.is_pointer && !can_move) word = {{word.where.bank, word.where.offset, ~std::uint64_t{0}}, word.value};
  }

  if (!derived.sample.empty()) conditions.sample = hash_of(derived.sample);
  for (const traces::BlockTrace& block : derived.sample) {
    for (const traces::WarpTrace& warp : block.warps) {
      for (const traces::PathRun& run : warp.path) conditions.sample_length += run.count;
    }
  }
  return conditions;
}

std::optional<ReuseConditions::Match> ReuseConditions::match(const sass::LaunchInputs& launch) const {
  Match match;
  // Pointers that were equal must be so again, and no others.
  std::map<std::uint64_t, std::uint64_t> moved_to;
  std::map<std::uint64_t, std::uint64_t> moved_from;
  for (const Word& word : words) {
    const std::uint64_t value = value_in(launch, word.where);
    if (!word.is_pointer) {
      if (((value ^ word.value) & word.where.used) != 0) return std::nullopt;
      continue;
    }
    if (value >> 32 == 0 || (value - word.value) % kAlignment != 0 ||
        moved_to.try_emplace(word.value, value).first->second != value ||
        moved_from.try_emplace(value, word.value).first->second != word.value) {
      return std::nullopt;
    }
    if (value != word.value) match.pointers = hash_of(std::to_string(value), match.pointers + word.where.offset);
    if (word.follows == kAbsolute) continue;
    const Word& before = words.at(static_cast<std::size_t>(word.follows));
    match.keeps_distances =
        match.keeps_distances && value - value_in(launch, before.where) == word.value - before.value;
  }
  for (const Place& buffer : buffers) match.buffers.push_back(address_of(buffer, words, launch));
  return match;
}

bool ReuseConditions::finds_same_data(const sass::LaunchInputs& launch, PagedMemory& memory) const {
  return std::ranges::all_of(data, [&](const Data& part) {
    std::string content(static_cast<std::size_t>(part.size.count()), '\0');
    return memory.read(address_of(part.begin, words, launch), std::as_writable_bytes(std::span(content))) &&
           hash_of(content) == part.hash;
  });
}

}  // namespace warpline::capture
