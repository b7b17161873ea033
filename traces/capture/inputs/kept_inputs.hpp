#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "traces/capture/inputs/launch_inputs.hpp"

namespace warpline::capture {

/// What is kept of one launch. Listings and pages are files of their own, named by their hash.
struct KeptLaunch {
  ContentHash listing = 0;
  sass::LaunchInputs launch;
  std::vector<Region> allocations;
  std::map<VirtualAddress, ContentHash> pages;
};

/// A folder with all that is needed to derive a capture's launches again without a GPU. Unlike a trace it holds code
/// and data, and only the build that wrote it is sure to read it.
class KeptInputs {
 public:
  /// Opens a folder that an earlier capture filled. Throws InputError when it is none.
  static KeptInputs open(const std::filesystem::path& folder);
  /// Starts a new folder. Throws InputError when `folder` already holds anything.
  static KeptInputs create(const std::filesystem::path& folder);

  /// Files hold values under a checksum. `load` throws InputError for one that is damaged.
  template <class Value>
  void store(const std::string& name, const Value& value) const {
    std::string content;
    wire::encode(value, content);
    store_checked(name, std::move(content));
  }
  template <class Value>
  std::optional<Value> load(const std::string& name) const {
    const std::optional<std::string> content = load_checked(name);
    return content ? std::optional(wire::decode<Value>(*content)) : std::nullopt;
  }
  bool has(const std::string& name) const { return std::filesystem::exists(folder_ / name); }

  static std::string launch_file(std::uint32_t number);
  /// Throws LaunchError when the listing is gone.
  KernelInputs inputs_of(const KeptLaunch& kept) const;

  /// Stores a listing or a page, unless an equal one is there, and returns its hash.
  ContentHash store_blob(const std::string& kind, const std::string& content) const;
  std::optional<std::string> load_blob(const std::string& kind, ContentHash hash) const;

 private:
  explicit KeptInputs(std::filesystem::path folder) : folder_(std::move(folder)) {}

  void store_checked(const std::string& name, std::string content) const;
  std::optional<std::string> load_checked(const std::string& name) const;

  std::filesystem::path folder_;
};

/// Passes reads on to the program and keeps what they return.
class KeepingMemory : public MemorySource {
 public:
  /// Keeps the launch at once, with `ahead` bytes of what its arguments point to, so that it can be run again even if
  /// this derivation never ends or reads too little.
  KeepingMemory(const KeptInputs& folder, std::uint32_t number, const KernelInputs& inputs, MemorySource& source,
                Bytes ahead);

  std::optional<Region> allocation_at(VirtualAddress address) override;
  std::string read(Region region) override;
  bool is_lost() const override { return source_.is_lost(); }

  /// Adds what has been read so far to the kept launch.
  void save() const;

 private:
  void keep_ahead(Bytes budget);

  const KeptInputs& folder_;
  std::uint32_t number_;
  MemorySource& source_;
  KeptLaunch kept_;
};

/// The memory of a kept launch. A page that was not kept cannot be read.
class KeptMemory : public MemorySource {
 public:
  KeptMemory(const KeptInputs& folder, const KeptLaunch& kept) : folder_(folder), kept_(kept) {}

  std::optional<Region> allocation_at(VirtualAddress address) override;
  std::string read(Region region) override;

 private:
  const KeptInputs& folder_;
  const KeptLaunch& kept_;
};

namespace wire {

void fields(auto& archive, KeptLaunch& it) { archive(it.listing, it.launch, it.allocations, it.pages); }

}  // namespace wire
}  // namespace warpline::capture
