#include "models/sampling/survey.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "traces/model/global_ranges.hpp"

namespace warpline::models {
namespace {

constexpr std::size_t kMostRunsKept = std::size_t{1} << 21;

std::uint64_t mixed(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 29;
}

class Surveyor {
 public:
  Surveyor(Survey& survey, const Program& program)
      : survey_(survey), program_(program), steps_(program.ops.size() + 1), next_access_(program.ops.size() + 1) {
    survey.reached.resize(program.ops.size());
    next_access_.back() = static_cast<std::uint32_t>(program.ops.size());
    for (auto op = static_cast<std::uint32_t>(program.ops.size()); op-- > 0;)
      next_access_[op] = program.ops[op].accesses > 0 ? op : next_access_[op + 1];
  }

  void add(const traces::BlockTrace& block) {
    asked_ = new_ = {};
    survey_.lines.begin_block();
    std::vector<std::uint32_t> shape;
    find_ranges(block);
    for (const traces::WarpTrace& warp : block.warps) {
      std::uint64_t length = 1;
      for (const traces::PathRun& run : warp.path) length += run.count;
      const double phase_of_one = 255.0 / static_cast<double>(length);
      add_accesses(block, warp, phase_of_one);
      for (const traces::WarpEvent& event : warp.events) {
        survey_.lines.set_phase(static_cast<std::uint8_t>(static_cast<double>(event.position) * phase_of_one));
        if (const auto* copy = std::get_if<traces::BulkCopy>(&event.what)) add_copy(*copy);
        keeps_paths_ = keeps_paths_ && !std::holds_alternative<traces::Sleep>(event.what);
      }
      if (!keeps_paths_) continue;
      if (!latest_number_ || !warp.path.is_shared_with(latest_path_)) latest_number_ = number_of(warp.path);
      latest_path_ = warp.path;
      shape.push_back(*latest_number_);
    }
    if (!keeps_paths_) return;
    std::ranges::sort(shape);
    shape.erase(std::unique(shape.begin(), shape.end()), shape.end());
    const auto [entry, is_new] = shapes_.try_emplace(shape, survey_.shapes.size());
    if (is_new) survey_.shapes.push_back(std::move(shape));
    survey_.blocks.push_back(
        {entry->second, static_cast<float>(asked_ / kLineSize), static_cast<float>(new_ / kLineSize)});
  }

  void finish() {
    if (!keeps_paths_) survey_.blocks.clear();
    survey_.issues.resize(program_.ops.size());
    std::partial_sum(steps_.begin(), steps_.end() - 1, survey_.issues.begin());
    std::array<std::int64_t, kPorts> busy{};
    for (std::size_t i = 0; i < program_.ops.size(); ++i) {
      const Op& op = program_.ops[i];
      if (survey_.issues[i] == 0) continue;
      survey_.code_lines.insert(op.code_line());
      if (op.constant != kNoConstant) add_constant(op.constant);
      if (op.kind == OpClass::kGridWait) survey_.footprint.awaits_predecessor = true;
      if (op.port != kNoPort) busy[op.port] += survey_.issues[i] * std::max(op.interval, op.arithmetic_cycles);
      busy[kNoPort] += survey_.issues[i];
    }
    survey_.footprint.extents = survey_.lines.extents();
    survey_.footprint.code = kLineSize * std::ssize(survey_.code_lines);
    survey_.footprint.busiest_unit = Cycles(std::ranges::max(busy));
  }

 private:
  // Each pattern's lanes are walked once for all of its accesses.
  void find_ranges(const traces::BlockTrace& block) {
    ranges_.clear();
    first_range_.assign(1, 0);
    for (std::uint32_t pattern = 0; pattern < block.patterns.size(); ++pattern) {
      for_each_global_range(block, {traces::TraceAddress(), pattern}, [&](traces::TraceAddress first, Bytes size) {
        ranges_.emplace_back(first - traces::TraceAddress(), size);
      });
      first_range_.push_back(ranges_.size());
    }
  }

  void add_accesses(const traces::BlockTrace& block, const traces::WarpTrace& warp, double phase_of_one) {
    std::uint64_t executed = 0;
    const traces::Access* access = warp.accesses.data();
    for (const traces::PathRun& run : warp.path) {
      const std::uint32_t end = run.first + run.count;
      ++steps_[run.first];
      --steps_[end];
      executed += run.count;
      if (run.mask == 0) continue;
      for (std::uint32_t op = next_access_[run.first]; op < end; op = next_access_[op + 1]) {
        survey_.lines.set_phase(static_cast<std::uint8_t>(static_cast<double>(executed - (end - op)) * phase_of_one));
        const Bytes before = new_;
        for (unsigned i = 0; i < program_.ops[op].accesses; ++i) add_access(block, *access++, program_.ops[op]);
        survey_.reached[op] += new_ - before;
      }
    }
  }

  void add_access(const traces::BlockTrace& block, const traces::Access& access, const Op& op) {
    const bool streams = op.evict_first || block.patterns[access.pattern].retention == traces::Retention::kEvictFirst;
    if (block.patterns[access.pattern].space == traces::MemorySpace::kConstant)
      add_constant(static_cast<std::uint32_t>(access.base.value()));
    const auto line_at = [&](Bytes offset) { return (access.base + offset).value() / kLineSize.count(); };
    const std::size_t end = first_range_[access.pattern + 1];
    for (std::size_t range = first_range_[access.pattern]; range < end;) {
      const auto [offset, size] = ranges_[range];
      asked_ += std::max(size, kLineSize);
      new_ += survey_.lines.add(access.base + offset, size, op.writes_memory(), streams);
      // Lanes a few bytes apart add nothing but traffic.
      const std::uint64_t line = line_at(offset);
      Bytes more;
      for (++range; range < end && line_at(ranges_[range].first) == line &&
                    line_at(ranges_[range].first + ranges_[range].second - Bytes(1)) == line;
           ++range) {
        asked_ += kLineSize;
        more += ranges_[range].second;
      }
      if (more > Bytes()) survey_.lines.add_traffic(access.base + offset, more);
    }
  }

  void add_constant(std::uint32_t address) {
    if (address >> 16 != 0) survey_.constants.insert(address);
  }

  // A product fetches each tile many times, and its rows need to be walked only once.
  void add_copy(const traces::BulkCopy& copy) {
    const Bytes size = copy.row_size * static_cast<std::int64_t>(copy.rows());
    if (size == Bytes()) return;
    asked_ += size;
    const std::uint64_t box = mixed(mixed(0, copy.first.value()), size.count() * 2 + (copy.writes_global() ? 1 : 0));
    if (!boxes_.insert(box).second) return survey_.lines.add_traffic(copy.first, size);
    for_each_global_range(copy, [&](traces::TraceAddress first, Bytes row) {
      new_ += survey_.lines.add(first, row, copy.writes_global(), copy.retention == traces::Retention::kEvictFirst);
    });
  }

  std::uint32_t number_of(std::span<const traces::PathRun> path) {
    std::uint64_t hash = 1;
    for (const traces::PathRun& run : path) hash = mixed(hash, std::uint64_t{run.first} << 32 | run.count);
    const auto [entry, is_new] = paths_.try_emplace(hash, survey_.paths.size());
    if (!is_new) return entry->second;
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::int64_t> times;
    for (const traces::PathRun& run : path) ++times[{run.first, run.count}];
    Survey::Path& added = survey_.paths.emplace_back();
    for (const auto& [run, count] : times) {
      added.runs.push_back({run.first, run.second, count});
      added.instructions += count * run.second;
    }
    runs_kept_ += times.size();
    keeps_paths_ = runs_kept_ <= kMostRunsKept;
    return entry->second;
  }

  Survey& survey_;
  const Program& program_;
  std::vector<std::int64_t> steps_;              // How the count of issues changes from each instruction to the next.
  std::vector<std::uint32_t> next_access_;       // The first instruction from each on that accesses memory.
  std::vector<std::pair<Bytes, Bytes>> ranges_;  // Offsets and sizes, pattern after pattern.
  std::vector<std::size_t> first_range_;
  std::unordered_set<std::uint64_t> boxes_;
  std::unordered_map<std::uint64_t, std::uint32_t> paths_;
  std::map<std::vector<std::uint32_t>, std::uint32_t> shapes_;
  traces::SharedList<traces::PathRun> latest_path_;
  std::optional<std::uint32_t> latest_number_;
  std::size_t runs_kept_ = 0;
  bool keeps_paths_ = true;
  Bytes asked_;  // By the current block, as is the next.
  Bytes new_;
};

}  // namespace

Survey::Survey(const traces::TraceReader& trace, traces::KernelId id, const Program& program) {
  Surveyor surveyor(*this, program);
  traces::BlockReader reader = trace.blocks(id);
  for (std::uint64_t block = 0, count = trace.totals(id).blocks; block < count; ++block)
    surveyor.add(reader.read(block));
  surveyor.finish();
}

}  // namespace warpline::models
