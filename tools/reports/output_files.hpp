#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "sim/atomic_file.hpp"

namespace warpline::reports {

/// An option that names a file to write, if it was given.
struct OutputOption {
  std::string_view name;
  std::optional<std::filesystem::path> path;
};

/// Whether two paths lead to one file, which need not exist.
bool name_one_file(const std::filesystem::path& first, const std::filesystem::path& second);

/// Throws InputError when an output would replace an input or another output. Only --json may be "-".
void check_outputs(const std::vector<OutputOption>& outputs, const std::vector<std::filesystem::path>& inputs);

/// Call it before any long work: it refuses a file that cannot be written.
std::optional<AtomicFile> open_output(const std::optional<std::filesystem::path>& path);

}  // namespace warpline::reports
