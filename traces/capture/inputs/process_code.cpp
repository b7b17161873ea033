#include "traces/capture/inputs/process_code.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "sim/atomic_file.hpp"
#include "traces/capture/inputs/linking.hpp"
#include "traces/sass/run.hpp"

namespace warpline::capture {
namespace {

/// The bank that a section fills for `kernel`: ".nv.constantN" is the module's, ".nv.constantN.KERNEL" its own.
std::optional<unsigned> bank_filled_by(std::string_view section, std::string_view kernel) {
  constexpr std::string_view kPrefix = ".nv.constant";
  if (!section.starts_with(kPrefix)) return std::nullopt;
  section.remove_prefix(kPrefix.size());
  const std::size_t dot = std::min(section.find('.'), section.size());
  if (dot != 1 || section[0] < '1' || section[0] > '9') return std::nullopt;
  if (dot < section.size() && section.substr(dot + 1) != kernel) return std::nullopt;
  return section[0] - '0';
}

bool fits(const std::vector<std::byte>& bank, std::uint64_t offset, std::size_t size) {
  return offset < bank.size() && size <= bank.size() - offset;
}

}  // namespace

const CubinFile& ProcessCode::Module::cubin() {
  if (!file) file.emplace(try_read_file(path).value_or(""));
  return *file;
}

void ProcessCode::add(const Cubin& cubin) {
  Module module{.path = folder_ / fmt::format("{}.cubin", cubin.id), .hash = hash_of(cubin.image)};
  write_file_atomically(module.path, cubin.image);
  modules_.insert_or_assign(cubin.id, std::move(module));
}

void ProcessCode::disassemble_ahead(const Foresight& foresight) {
  try {
    LaunchRequest request{.kernel = {.name = foresight.name}, .cubins = foresight.cubins};
    Module& module = module_of(request);
    const std::vector<std::string> functions = reachable_functions(module.cubin(), foresight.name);
    listings_.get_ahead(module.path, module.hash, fmt::format("{}", fmt::join(functions, ",")));
  } catch (const LaunchError&) {
    return;  // A launch in the range will report it.
  }
}

ProcessCode::Module& ProcessCode::module_of(LaunchRequest& request) {
  const std::string& name = request.kernel.name;
  Module* chosen = nullptr;
  for (const std::uint32_t id : request.cubins) {
    Module& module = modules_.at(id);
    const CubinFile::Section* code = module.cubin().code_of(name);
    if (code == nullptr) continue;
    if (chosen == nullptr) {
      chosen = &module;
    } else if (code->content != chosen->cubin().code_of(name)->content) {
      request.kernel.approximations.emplace_back("several modules have a kernel of its name, and the latest was taken");
      break;
    }
  }
  if (chosen == nullptr) throw LaunchError("the driver did not show its module");
  return *chosen;
}

std::optional<Region> ProcessCode::variable(Module& module, std::uint64_t loaded, const CubinFile::Symbol& symbol) {
  if (!symbol.is_variable) return std::nullopt;
  const auto [known, is_new] = module.variables.try_emplace({loaded, symbol.name});
  if (is_new) known->second = memory_.variable(symbol.name);
  return known->second;
}

VirtualAddress ProcessCode::address_of(Module& module, std::uint64_t loaded, const CubinFile::Symbol& symbol) {
  if (symbol.section == 0 && symbol.is_function) return sass::driver_function_address(symbol.name);
  if (symbol.section == 0 || symbol.is_function) return {};
  if (const auto region = variable(module, loaded, symbol)) return region->begin;
  // The driver does not name the compiler's own tables and strings. They never change, so a copy serves as well.
  const auto [stand_in, is_new] = module.stand_in_sections.try_emplace(symbol.section);
  if (is_new) {
    const CubinFile::Section& section = module.cubin().sections[symbol.section];
    std::string content = section.content;
    content.resize(section.size);
    stand_in->second = memory_.add_stand_in(std::move(content));
  }
  return stand_in->second + Bytes(static_cast<std::int64_t>(symbol.offset));
}

std::vector<std::byte> ProcessCode::load_bank(Module& module, std::uint64_t loaded, std::size_t section) {
  const CubinFile& cubin = module.cubin();
  const auto initial = std::as_bytes(std::span(cubin.sections[section].content));
  std::vector<std::byte> bank(initial.begin(), initial.end());
  bank.resize(std::min<std::uint64_t>(cubin.sections[section].size, kibibytes(64).count()));

  for (const CubinFile::Relocation& relocation : cubin.sections[section].relocations)
    relocation.write_address(bank, address_of(module, loaded, cubin.symbols[relocation.symbol]));
  // The host may have overwritten `__constant__` variables since the module was loaded.
  for (const CubinFile::Symbol& symbol : cubin.symbols) {
    const auto region = symbol.section == section ? variable(module, loaded, symbol) : std::nullopt;
    const std::string current = region ? memory_.read(*region) : "";
    if (fits(bank, symbol.offset, current.size())) std::memcpy(&bank[symbol.offset], current.data(), current.size());
  }
  return bank;
}

std::shared_ptr<const Listing> ProcessCode::listing_of(Module& module, std::uint64_t loaded,
                                                       const std::string& kernel) {
  std::shared_ptr<const Listing>& known = module.listings[{loaded, kernel}];
  if (known) return known;
  const CubinFile& cubin = module.cubin();
  const std::vector<std::string> functions = reachable_functions(cubin, kernel);
  auto listing = listings_.get(module.path, module.hash, fmt::format("{}", fmt::join(functions, ",")));
  if (cubin.code_of(kernel)->relocations.empty()) return known = std::move(listing);
  const auto locate = [&](const CubinFile::Symbol& symbol) { return address_of(module, loaded, symbol); };
  return known = std::make_shared<Listing>(link_listing(listing->text, cubin, functions, locate));
}

KernelInputs ProcessCode::inputs_for(LaunchRequest request) {
  Module& module = module_of(request);
  const std::string name = request.kernel.name;
  KernelInputs inputs{.listing = listing_of(module, request.module, name),
                      .launch = {.kernel = std::move(request.kernel),
                                 .dynamic_shared = request.dynamic_shared,
                                 .parameters = std::move(request.parameters),
                                 .sm_count = request.sm_count,
                                 .blocks_per_sm = request.blocks_per_sm}};
  const std::vector<CubinFile::Section>& sections = module.cubin().sections;
  for (std::size_t section = 0; section < sections.size(); ++section) {
    const std::optional<unsigned> bank = bank_filled_by(sections[section].name, name);
    if (bank && inputs.listing->text.find(fmt::format("c[{:#x}]", *bank)) != std::string::npos) {
      inputs.launch.constant_banks[*bank] = load_bank(module, request.module, section);
    }
  }
  return inputs;
}

}  // namespace warpline::capture
