#include <cstdint>
#include <utility>

#include <polykos/array/detail/shards.hpp>
#include <polykos/exchange/detail/scatter_kernels.hpp>
#include <polykos/kernels/detail/emit.hpp>

namespace pk::detail {

struct MergeKernel {
  Index row_words;
  Index first_row;
  bool is_real;
  Interval rows;
  AtomicWord* sums;
  const AtomicWord* inbox;
  const Index* listed;

  POLYKOS_FUNCTION void operator()(Index word) const {
    if (inbox[word] == 0) return;
    const Index k = word / row_words;
    const Index row = listed != nullptr ? listed[k] : rows.begin + k % rows.size();
    merge_word(sums, (row - first_row - k) * row_words + word, inbox[word], is_real);
  }
};

template <class T>
struct TotalsKernel {
  RowLayout layout;
  const AtomicWord* sums;
  T* values;

  POLYKOS_FUNCTION void operator()(Index k) const {
    const Index row = layout.run_size == layout.row_size ? 0 : k / layout.row_size;
    T& value = values[layout.offset(row, k - row * layout.row_size)];
    if constexpr (std::is_floating_point_v<T>) {
      value = static_cast<T>(UnorderedSum::total(sums + k * UnorderedSum::words, value));
    } else {
      value += static_cast<T>(sums[k]);
    }
  }
};

template <class T>
struct TermsKernel {
  RowLayout layout;
  Interval rows;
  Index first_position;
  Index all_rows;
  IndexReport* report;
  int site;
  AtomicWord* sums;
  const T* values;
  const Index* indices;

  POLYKOS_FUNCTION void operator()(Index item) const {
    const Index row_size = layout.row_size;
    const Index k = row_size == 1 ? item : item / row_size;
    const Index row = indices[k];
    if (row < 0 || row >= all_rows) report->file_listed(site, first_position + k, row, all_rows);
    if (row < rows.begin || row >= rows.end) return;
    const Index element = (row - rows.begin - k) * row_size + item;
    const T term = values[layout.offset(k, item - k * row_size)];
    if constexpr (std::is_floating_point_v<T>) {
      UnorderedSum::add(sums + element * UnorderedSum::words, term);
    } else {
      atomic_fetch_add(sums + element, term);
    }
  }
};

namespace {

/// Signed integers add as unsigned ones do.
template <class Visit>
void with_element_type(const RowSums& sums, const Visit& visit) {
  if (sums.element_bytes == 8) return sums.is_real ? visit(double{}) : visit(std::uint64_t{});
  return sums.is_real ? visit(float{}) : visit(std::uint32_t{});
}

}  // namespace

void emit_merge(GroupState& group, const std::string& label, const RowSums& sums,
                const Region& inbox, Interval rows, const Region& listed) {
  std::vector<Access> accesses;
  const MergeKernel body{
      sums.row_words(),
      sums.first_row,
      sums.is_real,
      rows,
      access<AtomicWord>(sums.words, Usage::write, accesses),
      access<const AtomicWord>(inbox, Usage::read, accesses),
      listed.buffer ? access<const Index>(listed, Usage::read, accesses) : nullptr};
  emit_items(group, sums.device(), label, std::move(accesses),
             inbox.size() / Index{sizeof(AtomicWord)}, body);
}

void emit_totals(GroupState& group, const std::string& label, const RowSums& sums, Interval rows,
                 const Region& values) {
  with_element_type(sums, [&]<class T>(T) {
    std::vector<Access> accesses;
    const TotalsKernel<T> body{row_layout(values, sums.row_size * Index{sizeof(T)}, sizeof(T)),
                               access<const AtomicWord>(sums.rows(rows), Usage::read, accesses),
                               access<T>(values, Usage::write, accesses)};
    emit_items(group, sums.device(), label, std::move(accesses), rows.size() * sums.row_size, body);
  });
}

void emit_terms(GroupState& group, const std::string& label, const RowSums& sums, Interval rows,
                const Terms& terms) {
  with_element_type(sums, [&]<class T>(T) {
    std::vector<Access> accesses;
    const TermsKernel<T> body{row_layout(terms.values, sums.row_size * Index{sizeof(T)}, sizeof(T)),
                              rows,
                              terms.first_position,
                              terms.all_rows,
                              group.checker().report(),
                              terms.site,
                              access<AtomicWord>(sums.rows(rows), Usage::write, accesses),
                              access<const T>(terms.values.hull(), Usage::read, accesses),
                              access<const Index>(terms.indices, Usage::read, accesses)};
    emit_items(group, sums.device(), label, std::move(accesses),
               terms.values.total_size() / Index{sizeof(T)}, body);
  });
}

}  // namespace pk::detail
