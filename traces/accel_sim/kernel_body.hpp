#pragma once

#include <functional>

#include "traces/accel_sim/line_parser.hpp"
#include "traces/accel_sim/line_reader.hpp"
#include "traces/model/kernel.hpp"

namespace warpline::traces::accel_sim {

using BlockSink = std::function<void(const BlockTrace&)>;

/// Reads the lines after the header, grouped by block and warp or raw, and hands over each block. A raw trace may
/// finish no block until its last line, so it also calls `still_reading` now and then.
void read_body(LineReader& lines, const Kernel& kernel, LineParser& parser, const BlockSink& emit,
               const std::function<void()>& still_reading);

}  // namespace warpline::traces::accel_sim
