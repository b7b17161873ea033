#pragma once

#include <deque>
#include <map>
#include <optional>

#include "models/sampling/rehearsal.hpp"

namespace warpline::models {

/// Watches a launch that runs by itself, and tells how it will end once its waves of blocks, or the main loops of
/// blocks that stay, have become steady.
///
/// It learns what each instruction costs a warp, prices every block's path with that, and plays the rest of the blocks
/// onto the SMs. So blocks may differ in length, as those of causal attention do.
class SteadyWaves {
 public:
  /// The launch so far.
  struct Look {
    Time time;
    Cycles cycle;  ///< Of the SMs' clock, which varies.
    Counters counters;
    std::vector<InstructionProfile> instructions;
  };

  /// `survey` must have blocks.
  SteadyWaves(const Survey& survey, const MachineSpec& spec, const Allotment& allotment,
              const traces::KernelTotals& totals);

  /// Blocks must be placed in their order.
  void placed(SmId sm, Time now);
  void exited(SmId sm, Time now);

  Time next_look() const { return next_look_; }
  /// Returns whether the rest can be skipped, and then completes `outcome`.
  bool look(Look now, Outcome& outcome);

 private:
  struct Stay {
    std::uint64_t block = 0;
    Time start;
    Time end;
  };
  struct Forecast {
    Time end;
    Time last_placement;
    double rest = 0;  // The work that is left, in windows.
    double warp_cycles = 0;
  };

  std::optional<Forecast> forecast(const Look& before, const Look& now) const;
  std::vector<double> block_times(const std::vector<double>& costs, double picoseconds_per_cycle) const;
  bool explains_the_past(std::vector<double> costs, const std::vector<double>& times, const Look& now,
                         double picoseconds_per_cycle) const;
  bool are_blocks_alike(const std::vector<double>& times, Time since) const;
  Forecast play(const std::vector<double>& times, double overhead, Time now) const;
  void complete(const Look& before, const Look& now, const Forecast& last, Outcome& outcome) const;

  const Survey& survey_;
  const MachineSpec& spec_;
  traces::KernelTotals totals_;
  unsigned sms_;
  Bytes l2_size_;
  double dram_bytes_per_picosecond_;
  std::vector<Stay> stays_;  // Of the blocks that have been placed.
  std::map<SmId, std::deque<std::uint64_t>> resident_;
  std::size_t running_ = 0;
  std::size_t most_running_ = 0;
  std::deque<Look> looks_;
  std::deque<Time> ends_;  // The latest forecasts, without a break.
  Time next_look_;
};

}  // namespace warpline::models
