#pragma once

#include "models/machine/machine_spec.hpp"
#include "sim/config/schema.hpp"

namespace warpline::models {

void declare_power(config::Schema& schema, PowerSpec& power);

}  // namespace warpline::models
