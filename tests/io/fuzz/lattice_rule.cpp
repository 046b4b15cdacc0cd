#include <polykos/lattice/rule.hpp>

#include "fuzz.hpp"

void pk::fuzz::parse(std::string_view bytes) {
  const lattice::Rule rule = lattice::read_rule(file_with(bytes));
  require(rule.dimension() > 0, "a rule has a dimension");
  lattice::detail::doubt_about(rule, 1024);
}
