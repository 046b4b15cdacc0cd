#include "command/scale/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <complex>
#include <functional>
#include <numeric>

#include <polykos/io/reader.hpp>
#include <polykos/io/writer.hpp>
#include <polykos/solve/sources.hpp>

namespace pk::command {

std::string stack_dataset(const std::string& location, const io::ReadOptions& options, int copies,
                          std::size_t least_rank, const std::filesystem::path& file) {
  constexpr Index elements_at_once = Index{1} << 22;
  const io::Reader input(location, options);
  std::vector<Index> shape = input.shape();
  if (shape.size() < least_rank) shape.insert(shape.begin(), 1);
  const Index rows = shape[0];
  const Index row_size =
      std::accumulate(shape.begin() + 1, shape.end(), Index{1}, std::multiplies());
  const Index rows_at_once = std::max<Index>(elements_at_once / std::max<Index>(row_size, 1), 1);
  shape[0] *= copies;

  io::Writer writer(file, io::Writer::Mode::replace);
  const auto stack = [&]<class T>(T /*zero*/) {
    writer.create<T>("/stacked", shape);
    std::vector<T> values;
    for (Index row = 0; row < rows && row_size > 0; row += rows_at_once) {
      values.resize(std::min(rows_at_once, rows - row) * row_size);
      input.read_rows<T>(row, values);
      for (int copy = 0; copy < copies; ++copy) {
        writer.write_rows<T>("/stacked", copy * rows + row, values);
      }
    }
  };
  if (!input.is_complex()) {
    io::visit_type(input.element_type(), stack);
  } else if (input.element_type() == io::ElementType::float32) {
    stack(std::complex<float>{});
  } else {
    stack(std::complex<double>{});
  }
  writer.commit();
  return file.string() + ":/stacked";
}

std::string copy_matrices(const std::vector<std::string>& locations, int copies,
                          const std::filesystem::path& file) {
  const solve::detail::Sources sources(locations);
  io::Writer writer(file, io::Writer::Mode::replace);
  for (Index task = 0; task < sources.size(); ++task) {
    const auto matrix = sources.read(task);
    for (int copy = 1; copy <= copies; ++copy) {
      io::write_csr(writer, fmt::format("scale-copy-{}/{}", copy, sources.name(task)), *matrix);
    }
  }
  writer.commit();
  return file;
}

}  // namespace pk::command
