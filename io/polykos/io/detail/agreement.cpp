#include <polykos/io/detail/agreement.hpp>

namespace pk::io::detail {

void on_first_rank(const Ranks& ranks, const std::function<void()>& work) {
  together(ranks, [&] {
    if (ranks.rank() == 0) work();
  });
}

bool on_any_rank(const Ranks& ranks, bool own) { return ranks.all_reduce(own, std::logical_or()); }

bool is_alike_on(const Ranks& ranks, std::string_view text) {
  const std::size_t own = std::hash<std::string_view>{}(text);
  return on_every_rank(ranks, own == from_first_rank(ranks, own));
}

}  // namespace pk::io::detail
