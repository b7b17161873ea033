#pragma once

#include <exception>
#include <filesystem>
#include <functional>

#include "sim/error.hpp"
#include "traces/wlt/trace_writer.hpp"

namespace warpline::traces {

/// Told now and then how much of the work is done, from 0 to 1. It may throw to stop the work.
using ProgressSink = std::function<void(double)>;

/// What a ProgressSink throws to stop an import or an export and keep the launches that are finished.
struct StopEarly : std::exception {};

/// Reads an Accel-Sim kernel list, the folder that holds one, or a single kernel's trace into `writer`, and finishes
/// it. Each warning also becomes a note of the trace, as does stopping early. Before the first launch, StopEarly passes
/// through.
void import_accel_sim(const std::filesystem::path& input, TraceWriter& writer, const WarningSink& warn,
                      const ProgressSink& progress = {});

}  // namespace warpline::traces
