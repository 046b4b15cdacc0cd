#include <algorithm>

#include <polykos/add/operands.hpp>
#include <polykos/polykos.hpp>
#include <polykos/workload/digest.hpp>

namespace pk::add::detail {

template <class Word>
struct AddWords {
  View<const Word> a;
  View<const Word> b;
  View<Word> sum;
  POLYKOS_FUNCTION void operator()(Index i) const { sum(i) = static_cast<Word>(a(i) + b(i)); }
};

template <class Word>
struct DigestWords {
  View<const Word> words;
  Index first;
  POLYKOS_FUNCTION void operator()(Index i, std::uint64_t& digest) const {
    digest += workload::detail::digest_term(first + i, words(i));
  }
};

template <class Word>
void Operands<Word>::add(Index count) const {
  parallel_for("add", range(sum.group(), count), AddWords<Word>{a.read(), b.read(), sum.write()});
}

template <class Word>
Measurement Operands<Word>::time_addition(Index count) const {
  Measurement measurement{count, {}, time_devices(sum.group(), [&] { add(count); })};
  for (int device = 0; device < sum.group().size(); ++device) {
    const Rows rows = sum.rows_on({device});
    measurement.bytes.push_back(3 * Index{sizeof(Word)} *
                                (std::min(rows.end, count) - std::min(rows.begin, count)));
  }
  return measurement;
}

template <class Word>
std::uint64_t Operands<Word>::digest(Index first, Index count) const {
  return parallel_reduce("add digest", range(sum.group(), count),
                         DigestWords<Word>{sum.read(), first}, Sum<std::uint64_t>{})
      .value();
}

template struct Operands<std::uint8_t>;
template struct Operands<std::uint16_t>;
template struct Operands<std::uint32_t>;
template struct Operands<std::uint64_t>;
template struct Operands<float>;
template struct Operands<double>;

void generate(const Operands<std::uint32_t>& operands, Index first, Index count) {
  const auto a = operands.a.write();
  const auto b = operands.b.write();
  parallel_for(
      "add generate", range(operands.a.group(), count), KOKKOS_LAMBDA(Index i) {
        const auto position = static_cast<std::uint32_t>(first + i);
        a(i) = position * 2654435761U;
        b(i) = position ^ 0x9e3779b9U;
      });
}

}  // namespace pk::add::detail
