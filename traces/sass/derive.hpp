#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "traces/model/block_trace.hpp"
#include "traces/model/kernel.hpp"

namespace warpline::sass {

/// A kernel's code, decoded once for all of its launches.
class Program;

/// In a listing, an instruction's line may end in this, then its source line's number, a space and the file's name.
inline constexpr std::string_view kSourceMark = " //## ";

/// Decodes the output of `cuobjdump -sass`, taking the function `name` and the subroutines listed within it.
/// Throws InputError when the listing has no such function.
std::shared_ptr<const Program> parse_program(std::string_view listing, std::string_view name);

/// The functions of a listing, in order.
std::vector<std::string> function_names(std::string_view listing);

/// The program's opcodes, with their modifiers, that have no semantics here. Their results are unknown.
std::vector<std::string> opcodes_without_semantics(const Program& program);

/// Device memory as it was just before the launch. Calls come from several threads, one at a time.
class DeviceMemory {
 public:
  struct Allocation {
    VirtualAddress begin;
    Bytes size;
  };

  virtual ~DeviceMemory() = default;
  /// The allocation that holds `address`, if any does.
  virtual std::optional<Allocation> allocation_at(VirtualAddress address) = 0;
  /// Whether a word that nothing has accessed through lies in an allocation.
  virtual bool is_pointer(VirtualAddress word) { return allocation_at(word).has_value(); }
  /// Fills `out` from a range within one allocation. False when it cannot be read.
  virtual bool read(VirtualAddress address, std::span<std::byte> out) = 0;
  /// Hears of each part of what was read that a path or an address may depend on. No part spans two buffers.
  virtual void note_use(VirtualAddress /*address*/, std::span<const std::byte> /*content*/) {}
};

/// What a launch gives its kernel, beside memory.
struct LaunchInputs {
  /// Name, shape and resources. Derivation fills in the instructions, flags and approximations.
  traces::Kernel kernel;
  Bytes dynamic_shared;
  std::vector<std::byte> parameters;                          ///< The argument block, from its first byte.
  std::map<unsigned, std::vector<std::byte>> constant_banks;  ///< By bank number, other than bank 0.
  /// The arrays of device pointers that arguments point to, by the argument's offset. Each pointer begins a buffer.
  std::map<std::uint32_t, std::vector<std::uint64_t>> pointer_tables;
  unsigned sm_count = 1;
  unsigned blocks_per_sm = 1;  ///< With `sm_count`, how many blocks are resident together.
};

struct DeriveOptions {
  unsigned threads = 1;
  std::function<bool()> cancelled;  ///< Polled now and then; when it returns true, `derive` returns nothing.
};

/// Eight aligned bytes of a launch's parameters, which are bank 0 here, or of a constant bank.
struct ArgumentWord {
  std::uint32_t bank = 0;
  std::uint32_t offset = 0;
  std::uint64_t used = 0;  ///< The bits that a path or an address may depend on.
};

struct DerivedKernel {
  traces::Kernel kernel;
  std::vector<VirtualAddress> buffers;  ///< For traces::Launch.
  /// With the memory that was used, all that decided the trace. The rest is tensor data, or stale bytes in padding.
  std::vector<ArgumentWord> arguments;
  /// What `derive_sample` gives for this launch. Empty when its blocks cannot run without each other.
  std::vector<traces::BlockTrace> sample;
};

/// Executes one launch on the CPU to find each warp's path and addresses, and hands `emit` the blocks in launch order,
/// one call at a time. It refuses no kernel: what it had to guess is listed in the kernel's approximations.
std::optional<DerivedKernel> derive(const Program& program, const LaunchInputs& launch, DeviceMemory& memory,
                                    const DeriveOptions& options,
                                    const std::function<void(const traces::BlockTrace&)>& emit);

/// The blocks of the first and the last cluster alone, with their addresses counted from `buffers`. That shows cheaply
/// whether a launch has the trace of an earlier one. Empty when they need other blocks, or on cancellation.
std::vector<traces::BlockTrace> derive_sample(const Program& program, const LaunchInputs& launch, DeviceMemory& memory,
                                              const DeriveOptions& options, const std::vector<VirtualAddress>& buffers);

}  // namespace warpline::sass
