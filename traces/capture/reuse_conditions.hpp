#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "traces/capture/inputs/paged_memory.hpp"

namespace warpline::capture {

/// What a launch of the same code and shape must share with a derived one to have its trace: the arguments and the
/// data that decided its paths and addresses. Pointers only shift a trace, so they may differ.
struct ReuseConditions {
  static constexpr std::int32_t kAbsolute = -1;

  /// An address, counted from the pointer in one of `words`.
  struct Place {
    std::int32_t word = kAbsolute;
    Bytes offset;
  };
  struct Word {
    sass::ArgumentWord where;
    std::uint64_t value = 0;
    bool is_pointer = false;
    /// Of a pointer that the kernel does not access through: the one before it, whose range it may be the end of.
    std::int32_t follows = kAbsolute;
  };
  struct Data {
    Place begin;
    Bytes size;
    ContentHash hash = 0;
  };

  /// Another launch that meets the conditions.
  struct Match {
    std::vector<VirtualAddress> buffers;
    ContentHash pointers = 0;     ///< Tells this placement from others.
    bool keeps_distances = true;  ///< Every pointer is as far from the one that it follows.
  };

  /// `used` is what derivation read of `memory`.
  static ReuseConditions of(const sass::LaunchInputs& launch, const sass::DerivedKernel& derived,
                            const std::vector<PagedMemory::Use>& used, MemorySource& memory);

  /// By the arguments alone.
  std::optional<Match> match(const sass::LaunchInputs& launch) const;
  bool finds_same_data(const sass::LaunchInputs& launch, PagedMemory& memory) const;

  std::vector<Word> words;
  std::vector<Place> buffers;
  std::vector<Data> data;
  /// Of the first and the last cluster, if they can run alone. It catches what else a kernel makes of its pointers.
  std::optional<ContentHash> sample;
  std::uint64_t sample_length = 0;  ///< In warp instructions.
};

/// Gives the launch the tables of pointers that the parameters at these offsets point to, as those of a batched product
/// or of FSDP's copies do. What such a pointer leads to can then move like an argument's buffer.
void read_pointer_tables(sass::LaunchInputs& launch, const std::vector<std::uint32_t>& arguments, MemorySource& memory);

ContentHash hash_of(const std::vector<traces::BlockTrace>& blocks);

namespace wire {

void fields(auto& archive, ReuseConditions& it) { archive(it.words, it.buffers, it.data, it.sample, it.sample_length); }

}  // namespace wire
}  // namespace warpline::capture
