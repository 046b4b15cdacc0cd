#include "command/files/import_copier.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <polykos/io/detail/shape.hpp>
#include <polykos/io/detail/text.hpp>
#include <polykos/io/file/format.hpp>
#include <polykos/io/hdf5/hdf5_input.hpp>
#include <polykos/io/table/table.hpp>
#include <polykos/support/error.hpp>

namespace pk::command {
namespace {

using io::detail::Item;
using io::detail::Source;

template <class T>
void write_in_slabs(io::Writer& writer, const std::string& name, const Source& source) {
  constexpr Index slab_size = Index{1} << 21;
  const std::vector<Index>& shape = source.about().shape;
  writer.create<T>(name, shape);
  if (source.size() == 0) return;
  const Index row_size = io::detail::row_size_of(shape);
  const bool splits_rows = shape.size() == 2 && row_size > slab_size;
  std::vector<T> slab;
  for (Index first = 0; first < source.size(); first += std::ssize(slab)) {
    const Index row = first / row_size;
    const Index column = first % row_size;
    slab.resize(splits_rows ? std::min(slab_size, row_size - column)
                            : std::min(std::max<Index>(slab_size / row_size, 1) * row_size,
                                       source.size() - first));
    source.read({first, first + std::ssize(slab)}, reinterpret_cast<std::byte*>(slab.data()));
    if (splits_rows) {
      writer.write_block<T>(name, {row, 1, column, std::ssize(slab)}, slab);
    } else {
      writer.write_rows<T>(name, row, slab);
    }
  }
}

// HDF5 would take a slash for a group, and a dot for the group itself.
std::string dataset_name(std::string name) {
  std::ranges::replace(name, '/', '_');
  return name == "." ? "_" : name;
}

}  // namespace

void Copier::copy(const io::Location& input) {
  const std::string group = input.file.stem();
  const std::size_t written = names_.size();
  switch (io::detail::format_of(input)) {
    case io::detail::Format::hdf5:
      copy_hdf5(input, group);
      break;
    case io::detail::Format::table:
      copy_table(input, group);
      break;
    default:
      write(group, io::read_matrix_market(input.file), input.file);
  }
  if (names_.size() > written) return;
  throw InputError(fmt::format(
      "{} holds no numbers to import; 'polykos inspect' shows what it holds", input.file.native()));
}

void Copier::copy_table(const io::Location& input, const std::string& group) {
  const io::detail::Table table(input);
  if (input.dataset.empty() && table.is_grid()) return write(group, *table.read_chosen());
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < table.names().size(); ++column) {
    if (input.dataset.empty() ? table.is_numeric(column) : table.chosen_column() == column) {
      columns.push_back(column);
    } else if (input.dataset.empty()) {
      skip(input.file.native() + ':' + table.names()[column], "it holds no numbers");
    }
  }
  const auto sources = table.read(columns);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    std::string name = group + '/' + dataset_name(table.names()[columns[i]]);
    if (input.dataset.empty() && names_.contains(name)) name += fmt::format("_{}", columns[i] + 1);
    write(name, *sources[i]);
  }
}

void Copier::copy_hdf5(const io::Location& input, const std::string& group) {
  const io::detail::Hdf5Input file(input.file);
  const std::vector<Item> items = file.items(input.dataset);
  std::optional<io::CsrFile> matrices;
  std::set<std::string> arrays;
  for (const Item& item : items) {
    if (item.kind != Item::Kind::matrix) continue;
    if (!matrices) matrices.emplace(input.file.native() + ':' + input.dataset);
    const bool is_root = item.name == "/";
    write(is_root ? group : group + item.name,
          matrices->read(is_root ? group : item.name.substr(1)),
          input.file.native() + ':' + item.name);
    for (const char* array : {"/data", "/indices", "/indptr"}) {
      arrays.insert(io::detail::absolute_name(item.name + array));
    }
  }
  for (const Item& item : items) {
    const std::string source = input.file.native() + ':' + item.name;
    if (item.is_link) {
      if (!item.note.empty()) skip(source, "it is " + item.note);
    } else if (item.kind == Item::Kind::other) {
      skip(source, fmt::format("it holds no numbers ({})", item.dtype));
    } else if (item.kind == Item::Kind::numbers && !arrays.contains(item.name)) {
      std::string name = item.name.substr(0, item.name.size() - item.field.size());
      for (const char letter : dataset_name(item.field)) name += letter == ':' ? '/' : letter;
      write(group + name, *file.open(item.name, io::detail::Values::as_meant));
    }
  }
}

void Copier::write(const std::string& name, const Source& source) {
  const Source::Description& about = source.about();
  claim(name, about.name);
  io::visit_type(about.type,
                 [&]<class T>(T /*zero*/) { write_in_slabs<T>(writer_, name, source); });
  datasets_.push_back({{"name", name},
                       {"shape", about.shape},
                       {"dtype", std::string(name_of(about.type))},
                       {"source", about.name}});
}

void Copier::write(const std::string& name, const io::CsrMatrix& matrix,
                   const std::string& source) {
  claim(name, source);
  io::write_csr(writer_, name, matrix);
  matrices_.push_back({{"name", name},
                       {"rows", matrix.rows},
                       {"columns", matrix.columns},
                       {"nnz", matrix.indptr.back()},
                       {"source", source}});
}

void Copier::claim(const std::string& name, const std::string& source) {
  if (names_.insert(name).second) return;
  throw UsageError(
      fmt::format("{} would be the second thing named {}; name each input once", source, name));
}

void Copier::skip(const std::string& source, const std::string& reason) {
  skipped_.push_back({{"source", source}, {"reason", reason}});
}

Report Copier::report() const {
  return {{"matrices", matrices_}, {"datasets", datasets_}, {"skipped", skipped_}};
}

}  // namespace pk::command
