#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <string_view>

#include "models/machine/machine_spec.hpp"
#include "models/results/counters.hpp"

namespace warpline::models {

/// The parts up to kL2 are on the chip, and share its voltage.
enum class Consumer : std::uint8_t {
  kIssue,
  kRegisters,
  kArithmetic,
  kTensor,
  kL1,
  kCrossbar,
  kL2,
  kDram,
  kLinks,
  kIdle
};
inline constexpr std::array<std::string_view, 10> kConsumerNames = {
    "issue", "registers", "arithmetic", "tensor", "l1", "crossbar", "l2", "dram", "links", "idle"};

/// Joules, by what used them.
class Energy {
 public:
  double& operator[](Consumer part) { return joules_[static_cast<std::size_t>(part)]; }
  double operator[](Consumer part) const { return joules_[static_cast<std::size_t>(part)]; }

  double total() const { return std::accumulate(joules_.begin(), joules_.end(), 0.0); }
  double on_chip() const { return std::accumulate(joules_.begin(), joules_.begin() + kOnChip, 0.0); }
  /// The same work at a share of the full voltage.
  Energy at_voltage(double share) const;

  Energy& operator+=(const Energy& other);
  Energy operator*(double factor) const;
  Energy operator-(const Energy& other) const { return other * -1 += *this; }
  bool operator==(const Energy&) const = default;

 private:
  static constexpr std::size_t kOnChip = static_cast<std::size_t>(Consumer::kL2) + 1;

  std::array<double, kConsumerNames.size()> joules_{};
};

/// What the counted events take at the full voltage.
Energy energy_of(const Counters& counters, const MachineSpec& spec);

/// Of a copy or a collective, whose data passes through L2 on its way from and to DRAM.
Energy energy_of_moving(Bytes read, Bytes written, const MachineSpec& spec);
Energy energy_of_write_back(Bytes written, const MachineSpec& spec);

/// Tensor work lowers the clock by the same share at every voltage, and so under every ceiling.
double clock_share_under_tensor_work(const SmSpec& sm);

/// As a share of the full voltage, when the governor allows no higher clock than `ceiling`.
double voltage_at(Frequency ceiling, const MachineSpec& spec);

}  // namespace warpline::models
