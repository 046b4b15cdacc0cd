#include "patterns.hpp"

#include <string>
#include <vector>

#include <polykos/runtime/default_group.hpp>

#include "support/devices.hpp"

namespace pk::test {
namespace {

class Pattern : public testing::TestWithParam<std::string> {};

TEST_P(Pattern, GivesWhatPlainKokkosGivesOnAnySplit) {
  for_all_splits(1100, [&](const Case& drawn) {
    const int size = static_cast<int>(drawn.rows) + 8;
    const UseGroup used(drawn.group);
    EXPECT_EQ(on_polykos::patterns().at(GetParam())(size),
              on_kokkos::patterns().at(GetParam())(size));
  });
}

std::vector<std::string> pattern_names() {
  std::vector<std::string> names;
  for (const auto& [name, pattern] : on_kokkos::patterns()) names.push_back(name);
  return names;
}

INSTANTIATE_TEST_SUITE_P(Fields, Pattern, testing::ValuesIn(pattern_names()),
                         [](const auto& named) { return named.param; });

}  // namespace
}  // namespace pk::test
