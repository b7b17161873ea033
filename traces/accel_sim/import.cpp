#include "traces/accel_sim/import.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "traces/accel_sim/kernel_body.hpp"
#include "traces/accel_sim/kernel_list.hpp"

namespace warpline::traces {
namespace {

namespace fs = std::filesystem;

constexpr std::uint32_t kAssumedSmVersion = 70;

std::uint32_t registers_named(const std::vector<Instruction>& instructions) {
  std::uint32_t count = 1;
  for (const Instruction& instruction : instructions) {
    for (const Register& result : instruction.destinations) {
      if (result.file == RegisterFile::kGeneral) count = std::max<std::uint32_t>(count, result.index + result.count);
    }
  }
  return count;
}

bool names_a_kernel(const accel_sim::ListEntry& entry) { return std::holds_alternative<fs::path>(entry); }

double size_on_disk(const accel_sim::ListEntry& entry) {
  const auto* file = std::get_if<fs::path>(&entry);
  std::error_code ignored;
  return file != nullptr ? static_cast<double>(fs::file_size(*file, ignored)) : 0;
}

std::string describe_input(const fs::path& input) {
  std::error_code ignored;
  const fs::path whole = fs::canonical(input, ignored);
  return (whole.filename().string().starts_with("kernelslist") ? whole.parent_path() : whole).filename().string();
}

class Importer {
 public:
  Importer(TraceWriter& writer, const ProgressSink& progress) : writer_(writer), progress_(progress) {}

  std::vector<std::string> run(const std::vector<accel_sim::ListEntry>& entries) {
    for (const accel_sim::ListEntry& entry : entries) total_size_ += size_on_disk(entry);
    for (const accel_sim::ListEntry& entry : entries) {
      size_ = size_on_disk(entry);
      try {
        std::visit([this](const auto& what) { add(what); }, entry);
      } catch (const StopEarly&) {
        if (launches_ == 0) throw;
        writer_.abandon_kernel();
        note(Flaw::kPartial, fmt::format("this trace is partial: its import was interrupted after {} of {} launches",
                                         launches_, std::ranges::count_if(entries, names_a_kernel)));
        break;
      }
      size_done_ += size_;
    }
    std::vector<std::string> notes;
    for (const auto& [kind, note] : notes_) {
      notes.push_back(note.repeats == 0 ? note.text : fmt::format("{} (and {} more like it)", note.text, note.repeats));
    }
    return notes;
  }

 private:
  enum class Flaw : std::uint8_t { kAbsentBlocks, kAbsentWarps, kRegisters, kSmVersion, kUnknownCommand, kPartial };
  struct Note {
    std::string text;
    unsigned repeats = 0;
  };

  /// One warning stands for all of its kind: a trace of a thousand kernels tends to have a flaw in each.
  void note(Flaw flaw, std::string text) {
    const auto [entry, is_new] = notes_.try_emplace(flaw, Note{std::move(text)});
    if (!is_new) ++entry->second.repeats;
  }

  void add(const Copy& copy) { writer_.add_command({copy}); }

  void add(const Unsupported& command) {
    note(Flaw::kUnknownCommand,
         fmt::format("the kernel list has the unknown command {}, which is skipped", command.what));
    writer_.add_command({command});
  }

  void add(const fs::path& file) {
    accel_sim::LineReader lines(file);
    accel_sim::KernelHeader header = lines.located([&] { return accel_sim::read_header(lines); });
    accel_sim::LineParser parser(header);
    add_blocks(lines, header.kernel, parser);
    Launch launch{.buffers = parser.buffers()};
    header.kernel.instructions = std::move(parser).instructions();
    mend_header(file.filename().string(), header.kernel);
    launch.kernel = writer_.end_kernel(header.kernel);
    writer_.add_command({launch, stream_id(header.stream)});
    ++launches_;
  }

  void add_blocks(accel_sim::LineReader& lines, const Kernel& kernel, accel_sim::LineParser& parser) {
    std::uint64_t blocks = 0;
    std::int64_t absent_warps = 0;
    const auto report = [&] {
      if (progress_) progress_((size_done_ + size_ * lines.fraction_read()) / total_size_);
    };
    const auto take = [&](const BlockTrace& block) {
      writer_.add_block(block);
      ++blocks;
      absent_warps += std::ranges::count_if(block.warps, [](const WarpTrace& warp) { return warp.path.empty(); });
      report();
    };
    lines.located([&] { accel_sim::read_body(lines, kernel, parser, take, report); });
    const std::string name = fs::path(lines.name()).filename().string();
    if (blocks < kernel.grid.volume()) {
      note(Flaw::kAbsentBlocks, fmt::format("{} holds only {} of its grid's {} blocks, so it may be cut short", name,
                                            blocks, kernel.grid.volume()));
    }
    if (absent_warps > 0) {
      note(Flaw::kAbsentWarps, fmt::format("{} lacks {} of its blocks' {} warps, which therefore run nothing", name,
                                           absent_warps, blocks * kernel.warps_per_block()));
    }
  }

  void mend_header(const std::string& name, Kernel& kernel) {
    if (kernel.registers_per_thread == 0) {
      kernel.registers_per_thread = registers_named(kernel.instructions);
      note(Flaw::kRegisters, fmt::format("{} has no usable nregs, so the {} that its code writes are assumed", name,
                                         kernel.registers_per_thread));
    }
    if (kernel.sm_version == 0) {
      kernel.sm_version = kAssumedSmVersion;
      note(Flaw::kSmVersion, fmt::format("{} has no usable binary version, so {} is assumed", name, kAssumedSmVersion));
    }
  }

  StreamId stream_id(const std::string& handle) {
    const auto [entry, is_new] = streams_.try_emplace(handle, static_cast<StreamId>(streams_.size()));
    if (is_new) writer_.add_command({CreateStream{}, entry->second});
    return entry->second;
  }

  TraceWriter& writer_;
  const ProgressSink& progress_;
  std::map<std::string, StreamId> streams_{{"0", 0}};
  std::map<Flaw, Note> notes_;
  std::uint64_t launches_ = 0;
  double total_size_ = 0;
  double size_done_ = 0;
  double size_ = 0;  ///< Of the file being read.
};

}  // namespace

void import_accel_sim(const fs::path& input, TraceWriter& writer, const WarningSink& warn,
                      const ProgressSink& progress) {
  const TraceInfo info{.origin = "accel-sim",
                       .description = describe_input(input),
                       .notes = Importer(writer, progress).run(accel_sim::read_kernel_list(input))};
  writer.finish(info);
  if (warn) std::ranges::for_each(info.notes, warn);
}

}  // namespace warpline::traces
