#pragma once

#include <cstdint>
#include <string>

#include "tests/models/sharing/scenario_bench.hpp"

namespace warpline::models {

struct RandomScenario {
  std::string text;  ///< With `settings`, for ScenarioBench::load.
  Settings settings;
  unsigned tenants_with_collectives = 0;
};

/// Tenants with any arrivals, limits and launch mode, on one GPU or several, whose traces it gives to `bench`. Any six
/// seeds in a row meet each mechanism. Some scenarios are not valid.
RandomScenario random_scenario(std::uint64_t seed, ScenarioBench& bench);

}  // namespace warpline::models
