#include <polykos/io/detail/agreement.hpp>

#include <algorithm>

namespace pk::io::detail {

void on_first_rank(const Ranks& ranks, const std::function<void()>& work) {
  together(ranks, [&] {
    if (ranks.rank() == 0) work();
  });
}

bool on_any_rank(const Ranks& ranks, bool own) {
  const std::vector<int> all = ranks.each(own ? 1 : 0);
  return std::ranges::count(all, 1) > 0;
}

}  // namespace pk::io::detail
