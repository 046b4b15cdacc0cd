#pragma once

#include <span>
#include <variant>

#include <polykos/filter/models.hpp>
#include <polykos/filter/result.hpp>

namespace pk::filter::detail {

using BuiltinModel = std::variant<StochasticVolatility, LocalLevel, Tracking>;

/// The filter for the command's models, compiled once. The series has each observation's numbers in
/// turn.
Result run_builtin(const Group& group, const BuiltinModel& model, std::span<const double> series,
                   const Options& options);

}  // namespace pk::filter::detail
