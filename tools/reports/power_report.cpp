#include "tools/reports/power_report.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tools/common/table.hpp"

namespace warpline::reports {

Json power_json(const models::RunResult& result, const models::MachineSpec& spec) {
  const models::PowerResult power = result.power.value_or(models::PowerResult());
  Json parts;
  for (std::size_t part = 0; part < models::kConsumerNames.size(); ++part)
    parts[std::string(models::kConsumerNames[part])] = power.energy[static_cast<models::Consumer>(part)];
  Json members = {{"energy_j", power.energy.total()},
                  {"average_power_w", power.watts_over(result.time)},
                  {"energy_j_by_component", parts},
                  {"lowest_clock_hz", power.lowest_ceiling.count()},
                  {"holds_power_limit", power.holds_limit},
                  {"energies_measured", spec.power.measured},
                  {"dirty_bytes_at_end", result.dirty_at_end.count()}};
  if (!result.power) {
    for (Json& member : members) member = nullptr;
  }
  return members;
}

std::string power_line(const models::RunResult& result, const models::MachineSpec& spec) {
  if (!result.power || result.time == Time()) return "";
  const models::PowerResult& power = *result.power;
  std::string text = fmt::format("Energy {}, at a mean of {:.0f} W{}", format_energy(power.energy.total()),
                                 power.watts_over(result.time) / power.gpus, power.gpus > 1 ? " for each GPU" : "");
  if (result.was_throttled(spec)) {
    text += fmt::format("; power.limit of {} W took the clock down to {} MHz", spec.power.limit.count(),
                        power.lowest_ceiling / megahertz(1));
  }
  if (!power.holds_limit) text += ", and even that does not hold it";
  return text + (spec.power.measured ? "\n" : "; the energy of each event was not measured on this GPU\n");
}

}  // namespace warpline::reports
