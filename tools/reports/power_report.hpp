#pragma once

#include <string>

#include "models/results/results.hpp"
#include "tools/common/json.hpp"

namespace warpline::reports {

/// The members are null for a run that has no energy.
Json power_json(const models::RunResult& result, const models::MachineSpec& spec);

/// One line, or none.
std::string power_line(const models::RunResult& result, const models::MachineSpec& spec);

}  // namespace warpline::reports
