#include "traces/capture/inputs/kept_inputs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <set>

#include "sim/atomic_file.hpp"
#include "sim/error.hpp"
#include "traces/capture/inputs/cubin_file.hpp"

namespace warpline::capture {
namespace {

constexpr const char* kLaunchesFolder = "launches";
constexpr const char* kListingsFolder = "listings";
constexpr const char* kPagesFolder = "pages";

/// Every word of the arguments and the constant banks that could be a pointer.
std::set<VirtualAddress> possible_pointers(const sass::LaunchInputs& launch) {
  std::set<VirtualAddress> pointers;
  const auto scan = [&pointers](const std::vector<std::byte>& bytes) {
    for (std::size_t offset = 0; offset + sizeof(std::uint64_t) <= bytes.size(); offset += sizeof(std::uint64_t)) {
      std::uint64_t word = 0;
      std::memcpy(&word, &bytes[offset], sizeof word);
      if (word >> 32 != 0 && word >> 48 == 0) pointers.emplace(word);
    }
  };
  scan(launch.parameters);
  for (const auto& [number, bank] : launch.constant_banks) scan(bank);
  return pointers;
}

}  // namespace

KeptInputs KeptInputs::open(const std::filesystem::path& folder) {
  std::error_code error;
  if (!std::filesystem::is_directory(folder / kLaunchesFolder, error)) {
    throw InputError(fmt::format("{} holds no kept inputs; name a folder that --keep-inputs filled", folder.string()));
  }
  return KeptInputs(folder);
}

KeptInputs KeptInputs::create(const std::filesystem::path& folder) {
  std::error_code error;
  if (std::filesystem::exists(folder, error) && !std::filesystem::is_empty(folder, error)) {
    throw InputError(fmt::format("{} is not empty; give --keep-inputs a new folder", folder.string()));
  }
  for (const char* part : {kLaunchesFolder, kListingsFolder, kPagesFolder}) {
    std::filesystem::create_directories(folder / part, error);
    if (error) throw InputError(fmt::format("cannot create {}: {}", folder.string(), error.message()));
  }
  return KeptInputs(folder);
}

std::string KeptInputs::launch_file(std::uint32_t number) { return fmt::format("{}/{}", kLaunchesFolder, number); }

void KeptInputs::store_checked(const std::string& name, std::string content) const {
  wire::encode(hash_of(content, kProtocolVersion), content);
  write_file_atomically(folder_ / name, content);
}

std::optional<std::string> KeptInputs::load_checked(const std::string& name) const {
  std::optional<std::string> content = try_read_file(folder_ / name);
  if (!content) return std::nullopt;
  const std::size_t size = content->size() - std::min(content->size(), sizeof(ContentHash));
  const std::string checksum = content->substr(size);
  content->resize(size);
  if (size == 0 || wire::decode<ContentHash>(checksum) != hash_of(*content, kProtocolVersion)) {
    throw InputError(fmt::format("{} is damaged or was kept by another version of Warpline; capture again",
                                 (folder_ / name).string()));
  }
  return content;
}

ContentHash KeptInputs::store_blob(const std::string& kind, const std::string& content) const {
  const ContentHash hash = hash_of(content);
  const std::filesystem::path file = folder_ / kind / to_file_name(hash);
  // Not atomic, which would wait for the disk at each page: a file that is cut short fails its hash.
  if (!std::filesystem::exists(file) && !(std::ofstream(file, std::ios::binary) << content << std::flush)) {
    throw InputError(fmt::format("cannot write {}; free some space or keep fewer inputs", file.string()));
  }
  return hash;
}

std::optional<std::string> KeptInputs::load_blob(const std::string& kind, ContentHash hash) const {
  std::optional<std::string> content = try_read_file(folder_ / kind / to_file_name(hash));
  return content && hash_of(*content) == hash ? content : std::nullopt;
}

KernelInputs KeptInputs::inputs_of(const KeptLaunch& kept) const {
  std::optional<std::string> text = load_blob(kListingsFolder, kept.listing);
  if (!text) throw LaunchError("its kept listing is missing or damaged");
  return {std::make_shared<Listing>(std::move(*text)), kept.launch};
}

KeepingMemory::KeepingMemory(const KeptInputs& folder, std::uint32_t number, const KernelInputs& inputs,
                             MemorySource& source, Bytes ahead)
    : folder_(folder),
      number_(number),
      source_(source),
      kept_{folder.store_blob(kListingsFolder, inputs.listing->text), inputs.launch} {
  keep_ahead(ahead);
  save();
}

void KeepingMemory::keep_ahead(Bytes budget) {
  struct Cursor {
    VirtualAddress next;
    Region allocation;
  };
  std::vector<Cursor> cursors;
  for (const VirtualAddress pointer : possible_pointers(kept_.launch)) {
    if (const auto allocation = KeepingMemory::allocation_at(pointer)) cursors.push_back({pointer, *allocation});
  }
  // In turns, so that small buffers are kept whole beside the start of large ones.
  while (!cursors.empty() && budget > Bytes(0)) {
    for (Cursor& cursor : cursors) {
      const Region page = page_at(cursor.next, cursor.allocation);
      cursor.next = page.end();
      if (budget <= Bytes(0) || kept_.pages.contains(page.begin)) continue;
      KeepingMemory::read(page);
      budget -= page.size;
    }
    std::erase_if(cursors, [](const Cursor& cursor) { return cursor.next == cursor.allocation.end(); });
  }
}

std::optional<Region> KeepingMemory::allocation_at(VirtualAddress address) {
  const std::optional<Region> allocation = source_.allocation_at(address);
  if (allocation && std::ranges::find(kept_.allocations, *allocation) == kept_.allocations.end()) {
    kept_.allocations.push_back(*allocation);
  }
  return allocation;
}

std::string KeepingMemory::read(Region region) {
  std::string content = source_.read(region);
  if (!content.empty()) kept_.pages[region.begin] = folder_.store_blob(kPagesFolder, content);
  return content;
}

void KeepingMemory::save() const { folder_.store(KeptInputs::launch_file(number_), kept_); }

std::optional<Region> KeptMemory::allocation_at(VirtualAddress address) {
  const auto found =
      std::ranges::find_if(kept_.allocations, [address](const Region& region) { return region.contains(address); });
  return found == kept_.allocations.end() ? std::nullopt : std::optional(*found);
}

std::string KeptMemory::read(Region region) {
  const auto page = kept_.pages.find(region.begin);
  return page == kept_.pages.end() ? "" : folder_.load_blob(kPagesFolder, page->second).value_or("");
}

}  // namespace warpline::capture
