#pragma once

#include <array>
#include <span>
#include <vector>

#include "models/results/energy.hpp"
#include "models/sampling/rehearsal.hpp"

namespace warpline::models {

/// What a launch asks of a GPU, by its rehearsal.
struct Demand {
  Demand(const Outcome& outcome, const MachineSpec& spec, const Allotment& allotment);

  /// The picoseconds for which so many blocks, placed together, keep their places.
  double wave(std::uint64_t count, bool is_last) const;
  /// How many times as long it takes when the SMs' clock may be no higher than `ceiling`.
  double stretch_under(Frequency ceiling) const {
    if (ceiling >= timing.clock) return 1;
    return 1 +
           clock_sensitivity * (static_cast<double>(timing.clock.count()) / static_cast<double>(ceiling.count()) - 1);
  }

  Outcome::Timing timing;
  Energy energy;
  double clock_sensitivity = 1;  ///< The share of its time that grows with the SMs' cycle.
  std::uint64_t blocks;
  double on_sm;  ///< The most blocks that an SM held.
  /// The picoseconds for which a block keeps each unit busy: DRAM, L2 and its links, and those of an SM.
  std::array<double, 3> memory{};
  std::array<double, static_cast<std::size_t>(Pipe::kTensor) + 3> sm{};
  /// The share of DRAM's time that a full wave takes, and how much faster its blocks would be if DRAM had no queues.
  double dram_load = 0;
  double headroom = 1;
};

struct Contender {
  const Demand* demand = nullptr;
  unsigned group = 0;
  bool is_in_tail = false;    ///< It runs the thin last wave of its rehearsal.
  double density = 1;         ///< How many times as many blocks an SM holds as in its rehearsal, if that is more.
  std::vector<double> rates;  ///< The blocks that each SM of the group would finish in a picosecond.
};

/// How many times as long each takes, so that no unit is asked for more than it can do. Those that depend on a unit
/// most yield most. `transfer_load` is the share of DRAM's time that transfers take.
std::vector<double> stretches_of(std::span<const Contender> contenders, double transfer_load, const MachineSpec& spec);

}  // namespace warpline::models
