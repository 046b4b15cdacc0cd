#pragma once

#include <optional>
#include <span>
#include <string>

#include <polykos/io/sparse.hpp>
#include <polykos/solve/state.hpp>
#include <polykos/support/error.hpp>

namespace pk::solve::detail {

/// A matrix that was read, but that these solvers cannot take.
class Unsuitable : public InputError {
 public:
  Unsuitable(Status status, const std::string& message) : InputError(message), status_(status) {}
  Status status() const { return status_; }

 private:
  Status status_;
};

/// A system that is ready for a device.
struct Problem {
  /// Throws Unsuitable. `b` is nothing for A * ones, and must outlive the problem.
  Problem(io::CsrMatrix a, std::optional<std::span<const double>> b, Method wanted);

  /// Whether one team solves it. This depends on the matrix alone, as its bits must.
  bool is_small() const;
  /// How much of a worker it takes.
  double share() const;

  io::CsrMatrix matrix;
  std::optional<std::span<const double>> given_b;
  Method method;
  double scale = 1;
};

}  // namespace pk::solve::detail
