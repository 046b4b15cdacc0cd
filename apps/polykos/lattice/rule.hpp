#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <polykos/io/read_options.hpp>
#include <polykos/support/index.hpp>

namespace pk::lattice {

/// A rank-1 lattice rule: with n points, point i is i z / n modulo 1. In a rule of reals, it is
/// i z modulo 1.
struct Rule {
  /// What messages call it.
  std::string name;
  /// The generating vector z.
  std::vector<std::uint64_t> generator;
  /// The largest point count that it was built for, if that is known.
  std::optional<Index> built_for{};
  /// The z of a rule of reals, whose `generator` is empty.
  std::vector<double> reals{};

  /// How many components z has.
  Index dimension() const { return reals.empty() ? std::ssize(generator) : std::ssize(reals); }
};

/// Reads a dataset, a table's column or a rule file. There `#` starts a comment, and the numbers
/// are the dimension, the largest point count, then z. A component with a fraction makes it a rule
/// of reals, whose file may hold z alone. Throws InputError.
Rule read_rule(std::string_view location, const io::ReadOptions& options = {});

/// Builds a rule for exactly so many points, component by component. Each minimises the
/// shift-averaged worst-case error in the unanchored Sobolev space, with the product weight
/// min(1, 16 / dimension) for every coordinate. That takes time like dimension n log n.
///
/// Beyond 2^22 points, it is built for their largest divisor up to that, and extended at random.
/// Throws UsageError if that divisor is below 2^16, or for more than 2^16 dimensions.
Rule construct_rule(int dimension, Index points);

namespace detail {

/// Why the rule may integrate badly with this many points, if there is a reason.
std::optional<std::string> doubt_about(const Rule& rule, Index points);

}  // namespace detail
}  // namespace pk::lattice
