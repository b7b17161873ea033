#include "models/rehearsal/fingerprint.hpp"

#include <link.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <span>

#include "models/collectives/collective_keys.hpp"
#include "models/config/load_machine.hpp"
#include "models/interconnect/interconnect_keys.hpp"
#include "models/isa/opcode_table.hpp"
#include "models/policies/plugin_loader.hpp"
#include "models/sampling/outcome_cache.hpp"

namespace warpline::models {
namespace {

/// Of the code as it is loaded, whatever has become of its file since.
struct BuildIds {
  std::vector<std::filesystem::path> plugins = plugin_files();
  std::string text;
  std::size_t found = 0;
};

std::string_view build_id_in(const dl_phdr_info& object, const ElfW(Phdr) & segment) {
  const std::size_t unit = std::max<std::size_t>(segment.p_align, 4);
  const auto padded = [&](std::size_t size) { return (size + unit - 1) / unit * unit; };
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
  const std::string_view notes(reinterpret_cast<const char*>(object.dlpi_addr + segment.p_vaddr), segment.p_memsz);
  for (std::size_t place = 0; place + sizeof(ElfW(Nhdr)) <= notes.size();) {
    ElfW(Nhdr) note;
    std::memcpy(&note, notes.data() + place, sizeof note);
    const std::size_t content = place + padded(sizeof note + note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID) return notes.substr(content, note.n_descsz);
    place = content + padded(note.n_descsz);
  }
  return {};
}

int note_build_id(dl_phdr_info* object, std::size_t /*size*/, void* result) {
  BuildIds& ids = *static_cast<BuildIds*>(result);
  const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
  const auto holds_models = [&](const ElfW(Phdr) & segment) {
    const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(&build_id_in) - object->dlpi_addr - segment.p_vaddr;
    return segment.p_type == PT_LOAD && offset < segment.p_memsz;
  };
  if (std::ranges::none_of(segments, holds_models) &&
      std::ranges::count(ids.plugins, std::filesystem::path(object->dlpi_name)) == 0)
    return 0;
  for (const ElfW(Phdr) & segment : segments) {
    const std::string_view id = segment.p_type == PT_NOTE ? build_id_in(*object, segment) : "";
    ids.text += id;
    ids.found += id.empty() ? 0 : 1;
  }
  return 0;
}

// What happens before a launch reaches the GPU, and between launches.
bool is_outside_launches(std::string_view key) {
  constexpr std::array<std::string_view, 12> kPrefixes{"power.",
                                                       "copy.",
                                                       "contexts.",
                                                       "host.launch_cost",
                                                       "host.graph_launch_cost",
                                                       "host.jitter_percent",
                                                       "host.wake_cost",
                                                       "launch.gap",
                                                       "launch.graph_gap",
                                                       "launch.submit_latency",
                                                       "launch.peer_latency",
                                                       "ideal.host"};
  // The energies decide how far a launch's own current lowers its clock.
  return !key.starts_with("power.picojoules.") &&
         std::ranges::any_of(kPrefixes, [&](std::string_view prefix) { return key.starts_with(prefix); });
}

}  // namespace

Fingerprint::Fingerprint(const Machine& machine) {
  BuildIds ids;
  dl_iterate_phdr(note_build_id, &ids);
  names_build = ids.found == ids.plugins.size() + 1;

  Machine copy = machine;
  config::Schema links;
  declare_interconnect(links, copy.spec.interconnect);
  declare_collectives(links, copy.spec.interconnect.collectives);
  std::set<std::string> of_links{"ideal.links"};
  for (const config::Entry& entry : links.entries()) of_links.insert(entry.name);

  std::string inside = ids.text;
  for (const auto& [opcode, kind] : machine.opcodes->classes())
    inside += opcode + "=" + std::to_string(static_cast<unsigned>(kind)) + "\n";
  std::string between;
  for (const config::Entry& entry : machine_schema(copy).entries()) {
    if (!is_outside_launches(entry.name))
      (of_links.contains(entry.name) ? between : inside) += entry.name + "=" + entry.text + "\n";
  }
  without_links = OutcomeCache::key_of(inside);
  with_links = OutcomeCache::key_of(inside + between);
}

}  // namespace warpline::models
