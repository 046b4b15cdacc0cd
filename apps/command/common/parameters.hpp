#pragma once

#include <string>
#include <vector>

#include "command/common/command.hpp"
#include "command/common/report.hpp"

namespace pk::command {

/// The `--param NAME=VALUE` pairs of a model or an integrand.
class Parameters {
 public:
  enum class Domain { any, not_negative, positive, inside_unit_interval };
  struct Declaration {
    std::string name;
    /// Nothing if the user must give it.
    std::optional<double> value;
    Domain domain = Domain::any;
  };

  /// Throws UsageError, naming `owner`, for an unknown, missing or unsuitable parameter.
  Parameters(const std::string& owner, std::vector<Declaration> declared,
             const Arguments& arguments);

  double operator[](const std::string& name) const;
  Report report() const;

 private:
  std::vector<Declaration> declared_;
};

}  // namespace pk::command
