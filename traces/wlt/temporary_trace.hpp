#pragma once

#include <functional>
#include <string>

#include "traces/wlt/trace_reader.hpp"
#include "traces/wlt/trace_writer.hpp"

namespace warpline::traces {

/// The trace that `write` writes and finishes, which messages call `name`. It lies in $TMPDIR, in a file that has lost
/// its name at once, so that not even a kill leaves it behind.
TraceReader temporary_trace(const std::string& name, const std::function<void(TraceWriter&)>& write);
/// The same for one that is known to be small.
TraceReader trace_in_memory(const std::string& name, const std::function<void(TraceWriter&)>& write);

}  // namespace warpline::traces
