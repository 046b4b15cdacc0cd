#include "command/files/import_copier.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <polykos/io/format.hpp>
#include <polykos/io/hdf5_file.hpp>
#include <polykos/io/text_table.hpp>
#include <polykos/support/error.hpp>

namespace pk::command {
namespace {

template <class T>
void write_in_slabs(io::Writer& writer, const std::string& name, const io::Reader& source) {
  constexpr Index slab_size = Index{1} << 21;
  const std::vector<Index>& shape = source.shape();
  writer.create<T>(name, shape);
  if (source.size() == 0) return;
  const Index row_size = shape.empty() ? 1 : source.size() / shape[0];
  const bool splits_rows = shape.size() == 2 && row_size > slab_size;
  std::vector<T> slab;
  for (Index first = 0; first < source.size(); first += std::ssize(slab)) {
    const Index row = first / row_size;
    const Index column = first % row_size;
    slab.resize(splits_rows ? std::min(slab_size, row_size - column)
                            : std::min(std::max<Index>(slab_size / row_size, 1) * row_size,
                                       source.size() - first));
    source.read_flat<T>(first, slab);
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
  switch (io::format_of(input)) {
    case io::Format::hdf5:
      copy_hdf5(input, group);
      break;
    case io::Format::table:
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
  const io::TextTable table(input, options_);
  if (table.is_grid() && !table.has_header()) return write(group, table.read_chosen());
  std::vector<std::size_t> wanted;
  for (std::size_t i = 0; i < table.columns().size(); ++i) {
    const io::TextTable::Column& column = table.columns()[i];
    if (input.dataset.empty() ? column.is_numeric : table.chosen_column() == i) {
      wanted.push_back(i);
    } else if (input.dataset.empty()) {
      skip(input.file.native() + ':' + column.name, "it holds no numbers");
    }
  }
  const std::vector<io::Reader> sources = table.read(wanted);
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    std::string name = group + '/' + dataset_name(table.columns()[wanted[i]].name);
    if (input.dataset.empty() && names_.contains(name)) name += fmt::format("_{}", wanted[i] + 1);
    write(name, sources[i]);
  }
}

void Copier::copy_hdf5(const io::Location& input, const std::string& group) {
  const io::Hdf5File file(input.file, options_);
  std::optional<io::CsrFile> matrices;
  for (const io::Item& item : file.items(input.dataset)) {
    const std::string source = input.file.native() + ':' + item.name;
    if (item.is_link) {
      if (!item.note.empty()) skip(source, "it is " + item.note);
    } else if (item.kind == io::Item::Kind::matrix) {
      if (!matrices) matrices.emplace(input.file.native() + ':' + input.dataset);
      const bool is_root = item.name == "/";
      write(is_root ? group : group + item.name,
            matrices->read(is_root ? group : item.name.substr(1)), source);
    } else if (item.kind == io::Item::Kind::other) {
      skip(source, item.dtype == "sparse" ? item.note
                                          : fmt::format("it holds no numbers ({})", item.dtype));
    } else if (item.kind == io::Item::Kind::numbers && !item.is_part_of_matrix) {
      std::string name = item.name.substr(0, item.name.size() - item.field.size());
      for (const char letter : dataset_name(item.field)) name += letter == ':' ? '/' : letter;
      write(group + name, file.open(item.name));
    }
  }
}

void Copier::write(const std::string& name, const io::Reader& source) {
  claim(name, source.name());
  io::visit_type(source.element_type(),
                 [&]<class T>(T /*zero*/) { write_in_slabs<T>(writer_, name, source); });
  datasets_.push_back({{"name", name},
                       {"shape", source.shape()},
                       {"dtype", std::string(name_of(source.element_type()))},
                       {"source", source.name()}});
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
