#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "validation/compare/measurements.hpp"
#include "validation/compare/statistics.hpp"

namespace warpline::validation {

/// A trace with what was measured of it.
struct Application {
  std::string name;
  std::filesystem::path trace;
  bool held_out = false;
  std::vector<TracedLaunch> launches;
  Measurements measurements;
  /// Compare only the launches inside NVTX ranges, each under the name of its range.
  bool by_range = false;
};

/// One distinct kernel and shape of one application. Its figures are per launch: times and cycles are the median over
/// its paired launches, and counts the mean.
struct KernelComparison {
  std::string application;
  bool held_out = false;
  TracedLaunch first;  ///< With the approximations of all its launches.
  std::size_t launches = 0;
  Figures predicted;
  Figures measured;

  /// Nothing unless both sides have the figure.
  std::optional<Sample> sample(std::string_view figure) const;
  bool over_10_microseconds() const;
};

/// Something that could not be compared. Every result lists these.
struct Omission {
  std::string application;
  std::string kernel;  ///< Empty when the whole application is meant.
  std::size_t launches = 0;
  std::string reason;
  bool replay_failed = false;
};

struct Comparison {
  std::vector<KernelComparison> kernels;
  std::vector<Omission> omissions;
  bool partial = false;  ///< It was stopped before every application had finished.

  /// Adds an application's kernels, given the figures predicted for each of its launches. A launch counts as measured
  /// when it has the figure `needed`. Launches are of one shape when their names, grids and blocks are equal; the grid
  /// of a GEMM or of attention does not show its depth, so there the instruction counts must be equal too.
  void add(const Application& application, const std::vector<Figures>& predicted, std::string_view needed);
};

}  // namespace warpline::validation
