#include "validation/compare/count_predictor.hpp"

#include "traces/model/timing_notes.hpp"
#include "traces/statistics/sector_counts.hpp"
#include "validation/compare/footprint.hpp"

namespace warpline::validation {
namespace {

Bytes footprint_of(const traces::TraceReader& trace, traces::KernelId id) {
  Footprint footprint;
  traces::BlockReader blocks = trace.blocks(id);
  const std::uint64_t count = trace.totals(id).blocks;
  for (std::uint64_t ordinal = 0; ordinal < count; ++ordinal) footprint.add(blocks.read(ordinal));
  return footprint.size();
}

}  // namespace

std::vector<Figures> count_launches(const traces::TraceReader& trace, const ProgressSink& progress,
                                    const WarningSink& warn) {
  for (const std::string& note : trace.info().notes) {
    if (!traces::is_about_measured_times(note)) warn(note);
  }
  traces::SectorCounter counter(trace);
  std::map<traces::KernelId, Bytes> footprints;
  std::vector<Figures> launches;
  const std::vector<traces::Command>& commands = trace.commands();
  for (std::size_t i = 0; i < commands.size(); ++i) {
    const auto* launch = std::get_if<traces::Launch>(&commands[i].what);
    if (launch == nullptr) continue;
    const traces::KernelId id = launch->kernel;
    if (!footprints.contains(id)) footprints[id] = footprint_of(trace, id);
    const traces::SectorCounts sectors = counter.count(*launch);
    Figures& figures = launches.emplace_back();
    figures.emplace(kWarpInstructions, static_cast<double>(trace.totals(id).warp_instructions));
    figures.emplace(kLoadSectors, static_cast<double>(sectors.loads));
    figures.emplace(kStoreSectors, static_cast<double>(sectors.stores));
    figures.emplace(kFootprint, static_cast<double>(footprints[id].count()));
    progress(static_cast<double>(i + 1) / static_cast<double>(commands.size()));
  }
  return launches;
}

}  // namespace warpline::validation
