#include "traces/sass/derive.hpp"

#include <algorithm>

#include "sim/error.hpp"
#include "traces/sass/execute/schedule.hpp"
#include "traces/sass/memory/buffer_numbering.hpp"
#include "traces/sass/program.hpp"

namespace warpline::sass {
namespace {

/// After so many wider slices, all stores are taken at once, so that the number of repeats is bounded.
constexpr unsigned kMostWidenings = 12;

void check_shape(const traces::Kernel& kernel) {
  constexpr std::uint64_t kMostThreads = 1024;
  constexpr std::uint64_t kLargestCluster = 16;
  const traces::Dim3& grid = kernel.grid;
  const traces::Dim3& cluster = kernel.cluster;
  if (kernel.block.volume() == 0 || kernel.block.volume() > kMostThreads || cluster.volume() == 0 ||
      cluster.volume() > kLargestCluster || grid.x % cluster.x != 0 || grid.y % cluster.y != 0 ||
      grid.z % cluster.z != 0) {
    throw InputError(
        "no GPU can launch '" + kernel.name +
        "' in this shape; give it blocks of 1 to 1024 threads, and clusters of 1 to 16 blocks that divide the grid");
  }
}

/// Runs clusters, and runs them again with a wider slice for as long as they find that they need one.
class Derivation {
 public:
  Derivation(const Program& program, const Launch& launch) : program_(program), launch_(launch) {}

  /// False when it is cancelled, or when the clusters are only some and need the others.
  bool run(std::uint64_t first, std::uint64_t end, const ClusterSink& sink) {
    for (std::uint64_t emitted = first; emitted < end;) {
      if (findings.communicates && end - first < launch_.cluster_count()) return false;
      const Attempt attempt = !findings.communicates ? run_isolated(launch_, slice(), emitted, end, sink)
                              : needs_turns_         ? run_interleaved(launch_, slice(), emitted, sink)
                                                     : run_ticketed(launch_, slice(), emitted, sink);
      if (attempt.cancelled) return false;
      needs_turns_ = needs_turns_ || (findings.communicates && attempt.findings.communicates);
      emitted = attempt.emitted;
      findings.merge(attempt.findings);
      if (attempt.findings.demands.empty()) continue;
      if (++widenings_ >= kMostWidenings) findings.demands.stores.set();
      widen();
    }
    return true;
  }

  const Slice& slice() const { return widened_ ? *widened_ : program_.slice(); }

  Findings findings;

 private:
  void widen() { widened_.emplace(program_.code(), findings.demands, &program_.slice()); }

  const Program& program_;
  const Launch& launch_;
  std::optional<Slice> widened_;
  unsigned widenings_ = 0;
  bool needs_turns_ = false;  ///< The clusters share more than counters.
};

/// Marks the constants among the operands of the instructions that ran and that the slice needs. `reach` has, for each
/// instruction, the end of the longest run that began there.
void use_literals(const Launch& launch, const Slice& slice, const std::vector<std::uint32_t>& reach) {
  const Code& code = launch.code;
  std::vector<bool> is_used(code.end_of_literals);
  for (std::uint32_t index = 0, end = 0; index < code.size(); ++index) {
    end = std::max(end, reach[index]);
    const Operation& op = code.operations[index];
    if (index >= end || (is_arithmetic(op.action) && !slice[index].evaluates)) continue;
    for (const Value& value : op.values) is_used[value.row] = true;
    for (const AddressOperand& address : op.addresses) is_used[address.base.row] = is_used[address.uniform.row] = true;
  }
  for (const auto& [literal, row] : code.literals) {
    const auto rows = is_used.begin() + row;
    if (!literal.in_bank || std::find(rows, rows + literal.rows(), true) == rows + literal.rows()) continue;
    for (unsigned word = 0; word < literal.rows(); ++word)
      launch.constants.use(low_word(literal.bits) + 4 * word, std::min<unsigned>(literal.bytes, 4));
  }
}

}  // namespace

std::optional<DerivedKernel> derive(const Program& program, const LaunchInputs& launch, DeviceMemory& memory,
                                    const DeriveOptions& options,
                                    const std::function<void(const traces::BlockTrace&)>& emit) {
  check_shape(launch.kernel);
  const Code& code = program.code();
  Device device(memory, possible_pointers(launch));
  const Launch shared(code, launch, device, options);
  BufferNumbering numbering(device);
  DerivedKernel derived{launch.kernel};
  std::vector<std::uint32_t> reach(code.size());
  std::uint64_t cluster = 0;
  const ClusterSink sink = [&](std::vector<traces::BlockTrace>& blocks) {
    for (traces::BlockTrace& block : blocks) {
      numbering.apply(block);
      emit(block);
      for (const traces::WarpTrace& warp : block.warps) {
        for (const traces::PathRun& run : warp.path)
          reach[run.first] = std::max(reach[run.first], run.first + run.count);
      }
      if (cluster == 0 || cluster + 1 == shared.cluster_count()) derived.sample.push_back(std::move(block));
    }
    ++cluster;
  };
  Derivation derivation(program, shared);
  if (!derivation.run(0, shared.cluster_count(), sink)) return std::nullopt;

  if (derivation.findings.communicates) derived.sample.clear();
  use_literals(shared, derivation.slice(), reach);
  derived.arguments = shared.constants.used_words();
  derived.buffers = numbering.buffers();
  derived.kernel.sm_version = shared.sm_version;
  derived.kernel.instructions = code.instructions;
  derived.kernel.source = code.source;
  derived.kernel.flags = numbering.flags();
  const std::vector<std::string> guesses = derivation.findings.describe_guesses(code);
  derived.kernel.approximations.insert(derived.kernel.approximations.end(), guesses.begin(), guesses.end());
  return derived;
}

std::vector<traces::BlockTrace> derive_sample(const Program& program, const LaunchInputs& launch, DeviceMemory& memory,
                                              const DeriveOptions& options,
                                              const std::vector<VirtualAddress>& buffers) {
  Device device(memory, buffers);
  const Launch shared(program.code(), launch, device, options);
  BufferNumbering numbering(device, buffers);
  std::vector<traces::BlockTrace> sample;
  const ClusterSink sink = [&](std::vector<traces::BlockTrace>& blocks) {
    for (traces::BlockTrace& block : blocks) numbering.apply(sample.emplace_back(std::move(block)));
  };
  Derivation derivation(program, shared);
  const std::uint64_t count = shared.cluster_count();
  if (!derivation.run(0, 1, sink) || (count > 1 && !derivation.run(count - 1, count, sink))) sample.clear();
  return sample;
}

}  // namespace warpline::sass
