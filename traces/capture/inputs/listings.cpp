#include "traces/capture/inputs/listings.hpp"

#include <fmt/format.h>

#include <vector>

#include "sim/atomic_file.hpp"
#include "sim/child_process.hpp"
#include "sim/error.hpp"
#include "sim/host.hpp"
#include "sim/text.hpp"
#include "traces/capture/inputs/cubin_file.hpp"
#include "traces/capture/inputs/line_table.hpp"
#include "traces/capture/system/cuda_installation.hpp"

namespace warpline::capture {
namespace {

/// The cache only saves time, so a folder that cannot be written is no error.
void store_if_possible(const std::filesystem::path& file, std::string_view text) {
  std::error_code ignored;
  std::filesystem::create_directories(file.parent_path(), ignored);
  try {
    write_file_atomically(file, text);
  } catch (const InputError&) {
    return;
  }
}

/// What nvdisasm prints of the `functions` and their source lines. Empty when the cubin has no line table.
std::string line_table_of(const std::filesystem::path& nvdisasm, const std::filesystem::path& file,
                          const std::string& functions) {
  const CubinFile cubin(try_read_file(file).value_or(""));
  if (cubin.section(".debug_line") == nullptr) return "";
  const std::string listed = fmt::format(",{},", functions);
  std::vector<std::size_t> symbols;
  for (std::size_t index = 0; index < cubin.symbols.size(); ++index) {
    const CubinFile::Symbol& symbol = cubin.symbols[index];
    if (symbol.is_function && listed.find("," + symbol.name + ",") != std::string::npos) symbols.push_back(index);
  }
  const ScratchFolder scratch;
  // Timing needs no lines, so a failure leaves the kernel without them and is no error.
  ChildProcess({.words = {nvdisasm, "--print-code", "--print-line-info-inline", "--no-dataflow",
                          "--cuda-function-index", fmt::format("{}", fmt::join(symbols, ",")), file},
                .input = "/dev/null",
                .output = scratch / "lines",
                .errors = "/dev/null"})
      .wait();
  return try_read_file(scratch / "lines").value_or("");
}

}  // namespace

Listings::Listings(unsigned threads)
    : cuobjdump_(find_cuda_tool("cuobjdump")),
      nvdisasm_(find_cuda_tool("nvdisasm")),
      cache_(cache_folder("listings")),
      tool_identity_(std::filesystem::file_size(nvdisasm_)),
      idle_threads_(threads - 1) {}

Listings::~Listings() {
  const std::scoped_lock lock(mutex_);
  ahead_.clear();
}

void Listings::get_ahead(const std::filesystem::path& file, ContentHash cubin, const std::string& functions) {
  const std::scoped_lock lock(mutex_);
  ahead_.emplace_back([=, this] { get(file, cubin, functions); });
  if (idle_threads_ == 0) return;
  --idle_threads_;
  workers_.emplace_back([this] { work_ahead(); });
}

void Listings::work_ahead() {
  std::unique_lock lock(mutex_);
  while (!ahead_.empty()) {
    const std::function<void()> work = std::move(ahead_.back());
    ahead_.pop_back();
    lock.unlock();
    try {
      work();
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): a launch that needs it tries again.
    }
    lock.lock();
  }
  ++idle_threads_;
}

std::shared_ptr<const Listing> Listings::get(const std::filesystem::path& file, ContentHash cubin,
                                             const std::string& functions) {
  const ContentHash key = hash_of(functions, cubin ^ tool_identity_);
  std::unique_lock all(mutex_);
  auto& [in_work, listing] = loaded_[key];
  all.unlock();
  const std::scoped_lock own(in_work);
  if (listing) return listing;
  const std::filesystem::path cached = cache_ / (to_file_name(key) + ".listing");
  std::optional<std::string> text = cache_.empty() ? std::nullopt : try_read_file(cached);
  if (!text) {
    text = disassemble(file, functions);
    if (!cache_.empty()) store_if_possible(cached, *text);
  }
  return listing = std::make_shared<Listing>(std::move(*text));
}

std::string Listings::disassemble(const std::filesystem::path& file, const std::string& functions) const {
  const ScratchFolder scratch;
  const ExitStatus status = ChildProcess({.words = {cuobjdump_, "-sass", "-fun", functions, file},
                                          .environment = {{"PATH", nvdisasm_.parent_path()}},
                                          .input = "/dev/null",
                                          .output = scratch / "listing",
                                          .errors = scratch / "errors"})
                                .wait();
  std::string text = try_read_file(scratch / "listing").value_or("");
  if (status.code != 0 || text.find("Function :") == std::string::npos) {
    throw LaunchError(
        fmt::format("cuobjdump could not disassemble it ({})", trim(try_read_file(scratch / "errors").value_or(""))));
  }
  const std::string line_table = line_table_of(nvdisasm_, file, functions);
  return line_table.empty() ? text : with_source_lines(text, line_table);
}

}  // namespace warpline::capture
