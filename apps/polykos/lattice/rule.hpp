#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <polykos/io/read_options.hpp>
#include <polykos/support/index.hpp>

namespace pk::lattice {

/// A rank-1 lattice rule: with n points, point i is i z / n modulo 1.
struct Rule {
  std::string name;
  /// The generating vector z.
  std::vector<std::uint64_t> generator;
  /// The largest point count that it was built for, if that is known.
  std::optional<Index> built_for{};
};

/// Reads a dataset or a table's column of whole numbers, or a rule file. There `#` starts a
/// comment, and the numbers are the dimension, the largest point count, then z. Throws InputError.
Rule read_rule(std::string_view location, const io::ReadOptions& options = {});

namespace detail {

/// Why the rule may integrate badly with this many points, if there is a reason.
std::optional<std::string> doubt_about(const Rule& rule, Index points);

}  // namespace detail
}  // namespace pk::lattice
