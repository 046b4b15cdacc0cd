// Gathers rows from all over an array, and adds them back where they came from. Prints how many
// elements each call got wrong. No example makes these calls.
#include <cstdio>
#include <functional>
#include <numeric>
#include <vector>

#include <polykos/exchange/deep_copy.hpp>
#include <polykos/exchange/detail/scatter_plan.hpp>
#include <polykos/exchange/gather.hpp>
#include <polykos/runtime/runtime.hpp>

namespace {

int count_wrong(const pk::Array<double>& array, const std::vector<double>& expected) {
  const std::vector<double> found = pk::to_vector(array);
  return std::transform_reduce(found.begin(), found.end(), expected.begin(), 0, std::plus{},
                               std::not_equal_to{});
}

}  // namespace

int main(int argc, char** argv) {
  const pk::Runtime runtime(argc, argv);
  const pk::Group group = runtime.devices();
  // On a GPU, enough for a staged copy to have several chunks.
  const pk::Index count = pk::backend_name() == "cuda" ? 3'000'017 : 10'007;

  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), 1.0);
  std::vector<pk::Index> picks(count);
  std::vector<double> picked(count);
  std::vector<double> sums = values;
  for (pk::Index row = 0; row < count; ++row) {
    picks[row] = (row * row + 3) % count;
    picked[row] = values[picks[row]];
    sums[picks[row]] += picked[row];
  }

  const pk::Array<double> from(group, "from", count);
  const pk::Array<double> to(group, "to", count);
  const pk::Array<pk::Index> indices(group, "indices", count);
  pk::deep_copy(from, values);
  pk::deep_copy(indices, picks);
  pk::gather(to, from, indices);
  // What pk::scatter_add calls; its header needs Kokkos.
  using pk::detail::state_of;
  pk::detail::scatter_rows(state_of(from), state_of(to), state_of(indices), true);
  std::printf("%d %d\n", count_wrong(to, picked), count_wrong(from, sums));
}
