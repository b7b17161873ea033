#pragma once

#include <array>
#include <cstdint>

#include "models/isa/opcode_table.hpp"
#include "models/machine/machine_spec.hpp"
#include "models/results/counters.hpp"

namespace warpline::models {

/// Where a sub-core sends an instruction: a Pipe, or one of the following.
using Port = std::uint8_t;
constexpr Port port_of(Pipe pipe) { return static_cast<Port>(pipe); }
inline constexpr Port kSharedPort = port_of(Pipe::kTensor) + 1;
inline constexpr Port kGlobalPort = kSharedPort + 1;
inline constexpr Port kBulkPort = kGlobalPort + 1;
inline constexpr Port kNoPort = kBulkPort + 1;  ///< Never busy.
inline constexpr unsigned kPorts = kNoPort + 1;

/// What a warp stalls for while its port is busy.
constexpr Stall stall_at(Port port) {
  return port < kSharedPort ? Stall::kPipe : port == kSharedPort ? Stall::kSharedQueue : Stall::kGlobalQueue;
}

constexpr Counter busy_counter_of(Port pipe) { return counter_after(Counter::kFp32Cycles, pipe); }
static_assert(busy_counter_of(port_of(Pipe::kTensor)) == Counter::kTensorCycles);

/// Names something that a warp's instructions wait on: one of the six dependency counters, or a register.
using TokenId = std::uint16_t;

/// Asynchronous operations finish in groups, and the groups of one queue in order. Queues 0 to 5 belong to the
/// dependency counters.
using GroupQueue = std::uint8_t;
inline constexpr GroupQueue kMatrixQueue = 6;
inline constexpr GroupQueue kNoQueue = 7;

inline constexpr unsigned kMaxRegisterBanks = 4;
inline constexpr std::uint32_t kNoConstant = ~std::uint32_t{0};

/// A static instruction, decoded once for one machine.
struct Op {
  /// Tokens to wait for, then those held until the result is written, then those held until the sources are read.
  const TokenId* tokens = nullptr;
  std::uint32_t pc = 0;
  std::uint32_t constant = kNoConstant;
  std::uint16_t interval = 0;           ///< Cycles that it holds its port.
  std::uint16_t latency = 0;            ///< Where that is known before it runs.
  std::uint16_t arithmetic_cycles = 0;  ///< Of a wgmma: how long its arithmetic takes...
  std::uint16_t operand_cycles = 0;     ///< ...and reading its operands.
  std::uint16_t waits = 0;
  std::uint16_t writes = 0;
  std::uint8_t reads = 0;
  OpClass kind = OpClass::kNoOperation;
  Port port = kNoPort;
  std::uint8_t stall = 1;  ///< Cycles to the warp's next instruction.
  Stall result_stall = Stall::kWait;
  std::uint8_t accesses = 0;
  GroupQueue joins = kNoQueue;      ///< It is part of this queue's open group.
  GroupQueue commits = kNoQueue;    ///< It then closes this queue's group.
  std::uint8_t awaited_queues = 0;  ///< It waits until these have no unfinished group...
  GroupQueue counted_queue = kNoQueue;
  std::uint8_t allowed_groups = 0;  ///< ...and this one has at most so many.
  bool arithmetic : 1 = false;      ///< It needs its pipe and nothing else.
  bool gated : 1 = false;           ///< It may wait for more than its tokens.
  bool strong : 1 = false;          ///< Coherent across the GPU, so it passes L1 by.
  bool skips_l1 : 1 = false;
  bool evict_first : 1 = false;
  bool matrix_rows : 1 = false;  ///< LDSM or STSM.
  bool floating : 1 = false;     ///< An atomic on floating-point numbers.
  bool counting : 1 = false;     ///< An atomic that adds up its lanes first, so that those on one address do not queue.
  bool lowers_clock : 1 = false;
  bool bank_pressure : 1 = false;
  bool unknown : 1 = false;
  bool substituted : 1 = false;
  /// Cycles of each register bank: after the same warp's previous instruction, and after another warp's.
  std::array<std::array<std::uint8_t, kMaxRegisterBanks>, 2> bank_cycles{};

  std::uint32_t code_line() const { return pc / static_cast<std::uint32_t>(kLineSize.count()); }
  bool writes_memory() const { return kind == OpClass::kStore || kind == OpClass::kReduce || kind == OpClass::kAtomic; }
};

}  // namespace warpline::models
