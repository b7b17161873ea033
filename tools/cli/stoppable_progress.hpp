#pragma once

#include "tools/cli/interrupt.hpp"
#include "tools/cli/progress.hpp"
#include "traces/accel_sim/import.hpp"

namespace warpline::cli {

/// Shows an import or an export on `line`, and stops it early after Ctrl-C. Both arguments must outlive the result.
inline traces::ProgressSink stoppable_progress(ProgressLine& line, const InterruptGuard& interrupt) {
  return [&line, &interrupt](double done) {
    if (interrupt.interrupted()) throw traces::StopEarly();
    line.update(done);
  };
}

}  // namespace warpline::cli
