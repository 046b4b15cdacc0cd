#include <polykos/io/array_io.hpp>

#include "baselines/files/read.hpp"
#include "cases/common/devices.hpp"
#include "harness/expect.hpp"

namespace pk::bench {
namespace {

void expect_counting(std::string_view side, const std::vector<double>& values, Index count) {
  Index right = 0;
  for (Index i = 0; i < std::ssize(values); ++i) {
    right += values[i] == static_cast<double>(i) ? 1 : 0;
  }
  expect_equal(std::string("right values of ").append(side), right, count);
}

// Our side also allocates its array in every run, since that is part of `io::read`.
Comparison read_vs_plain() {
  constexpr Index count = Index{1} << 28;
  const auto file = std::make_shared<CountingFile>(count);
  const Group group = devices();
  const auto array = std::make_shared<Array<double>>();
  const auto pageable = make_plain_read(*file, HostMemory::pageable);
  const auto pinned = make_plain_read(*file, HostMemory::pinned);
  return {our_side(group, 1, [=] { *array = io::read<double>(group, file->path().string()); }),
          {rival_side("pageable", pageable, 1), rival_side("pinned", pinned, 1)},
          [=] {
            expect_counting("ours", to_vector(*array), count);
            expect_counting("the pageable read", pageable->values_on_device(), count);
            expect_counting("the pinned read", pinned->values_on_device(), count);
          },
          1,
          count * sizeof(double)};
}

[[maybe_unused]] const bool registered = register_comparison("read_vs_plain", read_vs_plain);

}  // namespace
}  // namespace pk::bench
