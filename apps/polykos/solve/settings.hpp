#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <polykos/solve/state.hpp>
#include <polykos/support/error.hpp>

namespace pk::solve::detail {

/// What the bits of a solution depend on, beside the system.
struct Settings {
  static constexpr int default_block_rows = 8;

  Method method = Method::automatic;
  Preconditioner preconditioner = Preconditioner::automatic;
  double rtol = 1e-8;
  /// Default: ten for each row, and at least 10000.
  std::optional<Index> most_iterations{};
  /// The length of GMRES's basis. Default: from 300 down to 30 as the rows grow.
  std::optional<Index> restart{};
  int block_rows = default_block_rows;
  /// Whether every large system is spread over all the devices, and so none uses cuSPARSE.
  bool always_spreads = false;
  /// The only system of a run is spread if there are devices for it, so it never uses cuSPARSE.
  bool is_only_system = false;
};

std::string_view name_of(Status status);
std::string_view name_of(Method method);
std::string_view name_of(Preconditioner preconditioner);

/// A system that was read, but that these solvers cannot take.
class Unsuitable : public InputError {
 public:
  Unsuitable(Status status, const std::string& message) : InputError(message), status_(status) {}
  Status status() const { return status_; }

 private:
  Status status_;
};

}  // namespace pk::solve::detail
