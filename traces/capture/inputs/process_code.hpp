#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "traces/capture/inputs/cubin_file.hpp"
#include "traces/capture/inputs/launch_inputs.hpp"

namespace warpline::capture {

/// The modules of one traced process. It does for a launch what the driver's loader did: it finds the code, and fills
/// the constant banks with their data and with the addresses of the module's variables.
class ProcessCode {
 public:
  /// It keeps the cubins in `folder`.
  ProcessCode(Listings& listings, ModuleMemory& memory, std::filesystem::path folder)
      : listings_(listings), memory_(memory), folder_(std::move(folder)) {}

  void add(const Cubin& cubin);
  void disassemble_ahead(const Foresight& foresight);

  /// Throws LaunchError when the code cannot be had.
  KernelInputs inputs_for(LaunchRequest request);

 private:
  struct Module {
    std::filesystem::path path;
    ContentHash hash = 0;
    std::optional<CubinFile> file;  ///< Read on first use.
    /// By the loaded module and a symbol's name.
    std::map<std::pair<std::uint64_t, std::string>, std::optional<Region>> variables;
    std::map<std::pair<std::uint64_t, std::string>, std::shared_ptr<const Listing>> listings;
    std::map<std::size_t, VirtualAddress> stand_in_sections;

    const CubinFile& cubin();
  };

  Module& module_of(LaunchRequest& request);
  std::optional<Region> variable(Module& module, std::uint64_t loaded, const CubinFile::Symbol& symbol);
  VirtualAddress address_of(Module& module, std::uint64_t loaded, const CubinFile::Symbol& symbol);
  std::shared_ptr<const Listing> listing_of(Module& module, std::uint64_t loaded, const std::string& kernel);
  std::vector<std::byte> load_bank(Module& module, std::uint64_t loaded, std::size_t section);

  Listings& listings_;
  ModuleMemory& memory_;
  std::filesystem::path folder_;
  std::map<std::uint32_t, Module> modules_;
};

}  // namespace warpline::capture
