#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "traces/capture/system/files.hpp"

namespace warpline::capture {

/// The text that `cuobjdump -sass` prints for a kernel, with the source line of each instruction that has one.
struct Listing {
  std::string text;
  ContentHash hash = 0;

  explicit Listing(std::string content) : text(std::move(content)), hash(hash_of(text)) {}
};

/// Disassembles kernels, and keeps the results for later captures in the user's cache folder. Several threads may use
/// it.
class Listings {
 public:
  /// Throws InputError when the toolkit's disassembler is missing.
  explicit Listings(unsigned threads);
  Listings(const Listings&) = delete;
  ~Listings();

  /// The listing of `functions`, a list with commas, from the cubin in `file`. Throws LaunchError when there is none.
  std::shared_ptr<const Listing> get(const std::filesystem::path& file, ContentHash cubin,
                                     const std::string& functions);
  /// Starts on that listing when a thread is free, the latest request first. The disassembler takes half a second for
  /// the smallest kernel, and a program would wait for each in turn.
  void get_ahead(const std::filesystem::path& file, ContentHash cubin, const std::string& functions);

 private:
  void work_ahead();
  std::string disassemble(const std::filesystem::path& file, const std::string& functions) const;

  std::filesystem::path cuobjdump_;
  std::filesystem::path nvdisasm_;
  std::filesystem::path cache_;  ///< Empty when the user has no such folder.
  ContentHash tool_identity_;
  std::mutex mutex_;
  std::map<ContentHash, std::pair<std::mutex, std::shared_ptr<const Listing>>> loaded_;
  unsigned idle_threads_;
  std::vector<std::function<void()>> ahead_;
  std::vector<std::jthread> workers_;
};

}  // namespace warpline::capture
