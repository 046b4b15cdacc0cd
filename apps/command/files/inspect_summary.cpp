#include "command/files/inspect_summary.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>

namespace pk::command {
namespace {

template <class T>
class Statistics {
 public:
  void add(std::span<const T> values) {
    for (const T value : values) {
      const auto real = static_cast<double>(value);
      if (std::isnan(real)) {
        ++missing_;
        continue;
      }
      least_ = std::min(least_.value_or(value), value);
      greatest_ = std::max(greatest_.value_or(value), value);
      // Neumaier's summation, since a signal's sum is often far smaller than its terms.
      const double sum = sum_ + real;
      lost_ += std::abs(sum_) >= std::abs(real) ? (sum_ - sum) + real : (real - sum) + sum_;
      sum_ = sum;
    }
  }

  Report report() const {
    return {{"sum", std::isfinite(sum_) ? sum_ + lost_ : sum_},
            {"min", shown(least_)},
            {"max", shown(greatest_)},
            {"missing", missing_}};
  }

 private:
  static Report::Value shown(std::optional<T> value) {
    using Whole = std::conditional_t<std::is_signed_v<T>, Index, std::uint64_t>;
    using Wide = std::conditional_t<std::is_integral_v<T>, Whole, double>;
    return value ? Report::Value(Wide{*value}) : Report::Value();
  }

  double sum_ = 0;
  double lost_ = 0;
  std::optional<T> least_;
  std::optional<T> greatest_;
  Index missing_ = 0;
};

}  // namespace

Report summary_of(const io::Reader& source, const std::string& dtype) {
  Report report{{"shape", source.shape()}, {"dtype", dtype}};
  report.add(io::visit_type(source.element_type(), [&]<class T>(T /*zero*/) {
    constexpr Index slab_size = Index{1} << 20;
    Statistics<T> statistics;
    std::vector<T> slab;
    for (Index first = 0; first < source.size(); first += slab_size) {
      slab.resize(std::min(slab_size, source.size() - first));
      source.read_flat<T>(first, slab);
      statistics.add(slab);
    }
    return statistics.report();
  }));
  return report;
}

Report summary_of(const io::CsrMatrix& matrix) {
  Report report{{"shape", std::vector<Index>{matrix.rows, matrix.columns}},
                {"dtype", std::string("float64")},
                {"nnz", matrix.indptr.back()}};
  Statistics<double> statistics;
  statistics.add(matrix.data);
  report.add(statistics.report());
  return report;
}

}  // namespace pk::command
