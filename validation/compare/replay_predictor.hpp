#pragma once

#include "models/config/load_machine.hpp"
#include "models/runtime/run_options.hpp"
#include "validation/compare/predictor.hpp"

namespace warpline::validation {

/// Predicts by simulating on `machine`, which must outlive the result.
Predictor replay_predictor(const models::Machine& machine, const models::RunOptions& options);

}  // namespace warpline::validation
