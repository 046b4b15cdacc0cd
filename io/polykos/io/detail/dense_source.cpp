#include <algorithm>

#include <polykos/io/detail/source.hpp>
#include <polykos/io/detail/text.hpp>

namespace pk::io::detail {
namespace {

class DenseView final : public Source {
 public:
  DenseView(const Location& location, CsrMatrix matrix)
      : Source({location,
                printable(location.file.native()),
                {matrix.rows, matrix.columns},
                ElementType::float64,
                static_cast<double>(std::filesystem::file_size(location.file))}),
        matrix_(std::move(matrix)) {}

  void read(Interval elements, std::byte* out) const override {
    auto* values = reinterpret_cast<double*>(out);
    std::fill_n(values, elements.size(), 0.0);
    for (Index row = elements.begin / matrix_.columns; row * matrix_.columns < elements.end;
         ++row) {
      for (Index entry = matrix_.indptr[row]; entry < matrix_.indptr[row + 1]; ++entry) {
        const Index place = row * matrix_.columns + matrix_.indices[entry] - elements.begin;
        if (place >= 0 && place < elements.size()) values[place] = matrix_.data[entry];
      }
    }
  }

 private:
  CsrMatrix matrix_;
};

}  // namespace

std::unique_ptr<Source> dense_source(const Location& location, CsrMatrix matrix) {
  return std::make_unique<DenseView>(location, std::move(matrix));
}

}  // namespace pk::io::detail
