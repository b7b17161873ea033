#pragma once

#include <atomic>
#include <functional>
#include <vector>

#include "validation/compare/applications.hpp"

namespace warpline::validation {

/// Hears the share of some work that is done, from 0 to 1. It may throw to stop the work.
using ProgressSink = std::function<void(double)>;

/// Gives the figures of each launch of a trace. Several threads call it at once.
using Predictor =
    std::function<std::vector<Figures>(const traces::TraceReader&, const ProgressSink&, const WarningSink&)>;

struct CompareOptions {
  std::string_view needed = kTime;  ///< As in Reference.
  unsigned jobs = 1;
  ProgressSink progress;  ///< Like `warn`, it is optional and called by one thread at a time.
  WarningSink warn;
  /// Once it is set, the applications that have not finished become omissions.
  const std::atomic<bool>* stop = nullptr;
};

/// Predicts all applications, several at a time, and compares each with its measurements. The result does not depend on
/// `jobs`. A SimulationError costs only its own application, which becomes an omission.
Comparison compare(const Applications& applications, const Predictor& predictor, const CompareOptions& options);

}  // namespace warpline::validation
