#include "models/runtime/driver_kernels.hpp"

#include <algorithm>

#include "models/machine/sectors.hpp"
#include "models/runtime/occupancy.hpp"
#include "traces/model/block_builder.hpp"
#include "traces/model/command_parts.hpp"
#include "traces/wlt/temporary_trace.hpp"

namespace warpline::models {
namespace {

// A smaller one is over in little more than copy.latency.
constexpr Bytes kSmallestByKernel = mebibytes(2);
// The bodies take about a second for each GiB to write and survey, so the largest sizes beyond this sum get none.
constexpr Bytes kMostWritten = mebibytes(4096);

// What an H100 does in the room that a kernel leaves it (`copies/*/beside_kernel`) shows these shapes.
constexpr std::uint8_t kBytesPerThread = 16;
constexpr unsigned kThreadsToCopy = 256;
constexpr unsigned kThreadsToFill = 512;
constexpr unsigned kRegisters = 16;
constexpr Bytes kBytesPerWarp(std::int64_t{kBytesPerThread} * traces::kWarpSize);

/// Writes its last buffer, with the data of the first if it has two.
struct Move {
  std::vector<VirtualAddress> buffers;
  Bytes size;
};

std::optional<Move> move_of(const traces::Command& command) {
  if (traces::given_duration(command)) return std::nullopt;
  const auto aligned = [](VirtualAddress address) {
    return VirtualAddress(address.value() / kLineSize.count() * kLineSize.count());
  };
  if (const auto* fill = std::get_if<traces::Memset>(&command.what))
    return Move{{aligned(fill->destination)}, fill->size};
  const auto* copy = std::get_if<traces::Copy>(&command.what);
  if (copy == nullptr || copy->direction != traces::Copy::Direction::kDeviceToDevice) return std::nullopt;
  return Move{{aligned(copy->source), aligned(copy->destination)}, copy->size};
}

std::vector<traces::Instruction> code_to_move(bool reads) {
  const traces::Register thread{.index = 0};
  const traces::Register from{.index = 2, .count = 2};
  const traces::Register to{.index = 8, .count = 2};
  const traces::Register data{.index = 4, .count = 4, .slot = 1};
  std::vector<traces::Instruction> code{{.opcode = "S2R", .destinations = {thread}}};
  if (reads) {
    code.push_back({.opcode = "IMAD.WIDE", .destinations = {from}, .sources = {thread}});
    code.push_back({.opcode = "LDG.E.128", .destinations = {data}, .sources = {from}, .accesses = 1});
  }
  code.push_back({.opcode = "IMAD.WIDE", .destinations = {to}, .sources = {thread}});
  code.push_back({.opcode = "STG.E.128", .sources = {to, data}, .accesses = 1});
  code.push_back({.opcode = "EXIT"});
  for (std::uint32_t place = 0; place < code.size(); ++place) code[place].pc = place * 16;
  return code;
}

traces::BlockTrace first_block(const traces::Kernel& kernel, std::uint32_t buffers) {
  const auto length = static_cast<std::uint32_t>(kernel.instructions.size());
  traces::BlockBuilder block({0, 0, 0}, kernel.warps_per_block());
  for (unsigned warp = 0; warp < kernel.warps_per_block(); ++warp) {
    block.execute(warp, 0, traces::kAllLanes, length);
    for (std::uint32_t buffer = 0; buffer < buffers; ++buffer) {
      traces::LaneAddresses lanes;
      for (unsigned lane = 0; lane < lanes.size(); ++lane)
        lanes[lane] = traces::in_buffer(buffer, kBytesPerWarp * warp + Bytes(kBytesPerThread) * lane);
      block.access(warp, traces::MemorySpace::kGlobal, kBytesPerThread, traces::kAllLanes, lanes);
    }
  }
  return std::move(block).finish();
}

unsigned warps_that_fit(const SmSpec& sm) {
  return std::min(sm.max_warps, warps_by_registers(kRegisters * traces::kWarpSize, sm));
}

traces::KernelId write_kernel(traces::TraceWriter& writer, std::uint32_t buffers, std::int64_t warps,
                              const MachineSpec& spec) {
  const bool reads = buffers > 1;
  traces::Kernel kernel{.name = reads ? "memcpy" : "memset",
                        .block = {reads ? kThreadsToCopy : kThreadsToFill},
                        .registers_per_thread = kRegisters,
                        .instructions = code_to_move(reads)};
  kernel.block.x = std::min(kernel.block.x, warps_that_fit(spec.sm) * traces::kWarpSize);
  const std::int64_t per_block = kernel.warps_per_block();
  kernel.grid.x = static_cast<std::uint32_t>((warps + per_block - 1) / per_block);
  traces::BlockTrace block = first_block(kernel, buffers);
  for (; block.index.x < kernel.grid.x; ++block.index.x, warps -= per_block) {
    for (std::int64_t idle = warps; idle < per_block; ++idle) block.warps[static_cast<std::size_t>(idle)] = {};
    writer.add_block(block);
    for (traces::WarpTrace& warp : block.warps) {
      for (traces::Access& access : warp.accesses) access.base = access.base + kBytesPerWarp * per_block;
    }
  }
  return writer.end_kernel(kernel);
}

}  // namespace

DriverKernels::DriverKernels(const std::vector<traces::Command>& commands, const std::vector<Work>& works,
                             const TraceDevices& devices, const MachineSpec& spec) {
  // On several modules a kernel would give pages their homes, which is for pages.copies_touch to decide.
  if (spec.interconnect.modules * spec.span > 1 || warps_that_fit(spec.sm) == 0) return;
  std::map<std::pair<std::int64_t, std::uint32_t>, std::vector<WorkId>> users;  // By warps and buffers.
  for (WorkId id = 0; id < commands.size(); ++id) {
    const std::optional<Move> move = move_of(commands[id]);
    if (move && move->size >= kSmallestByKernel && !works[id].left_out && devices.stays_in_own_memory(id))
      users[{move->size / kBytesPerWarp, move->buffers.size()}].push_back(id);
  }
  std::int64_t left = kMostWritten / kBytesPerWarp;
  std::erase_if(users, [&](const auto& entry) { return left < 0 || (left -= entry.first.first) < 0; });
  if (users.empty()) return;
  trace_ = traces::trace_in_memory("the driver's kernels", [&](traces::TraceWriter& writer) {
    for (const auto& [shape, ids] : users) {
      const traces::KernelId kernel = write_kernel(writer, shape.second, shape.first, spec);
      for (const WorkId id : ids) launches_[id] = {.kernel = kernel, .buffers = move_of(commands[id]).value().buffers};
    }
    writer.finish({});
  });
}

}  // namespace warpline::models
