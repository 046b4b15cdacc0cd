#include <fmt/format.h>

#include <algorithm>
#include <array>

#include <polykos/io/detail/text.hpp>
#include <polykos/io/file/input_file.hpp>
#include <polykos/io/hdf5/catalog.hpp>
#include <polykos/io/hdf5/dataset_source.hpp>
#include <polykos/io/reader.hpp>
#include <polykos/io/sparse.hpp>
#include <polykos/io/sparse/csr.hpp>
#include <polykos/io/sparse/csr_group.hpp>
#include <polykos/io/sparse/plain_groups.hpp>
#include <polykos/support/error.hpp>

namespace pk::io {

using detail::Handle;
using detail::LibraryLock;
using detail::printable;

struct CsrFile::State {
  std::filesystem::path path;
  Handle file;
  std::vector<std::string> names;
  std::string name_of_root;  // empty unless the root group is a matrix
  detail::PlainGroups plain;

  Location location_of(std::string_view name) const {
    return {path, detail::absolute_name(name == name_of_root ? "" : name)};
  }

  const detail::PlainGroup* plain_group(std::string_view name) const {
    const auto found = plain.groups.find(location_of(name).dataset);
    return found == plain.groups.end() ? nullptr : &found->second;
  }

  std::vector<std::string> find_groups(const Location& top) {
    plain = detail::PlainGroups::below(file.id(), top.dataset);
    if (!plain.is_complete) return detail::find_csr_groups(file.id(), top);
    std::vector<std::string> found;
    found.reserve(plain.groups.size());
    for (const auto& entry : plain.groups) found.push_back(entry.first);
    return found;
  }

  Reader open_array(const Handle& group, const Location& where, const char* member) const {
    const Location location{path, detail::absolute_name(where.dataset + '/' + member)};
    const LibraryLock lock;
    detail::Dataset dataset = detail::open_numeric_member(group.id(), location);
    const detail::StoredNumbers numbers =
        detail::numbers_in(Handle(H5Dget_type(dataset.handle.id())).id()).front();
    Reader reader = detail::reader_of(
        detail::dataset_source(location, std::move(dataset.handle), numbers, Values::as_stored));
    if (reader.shape().size() != 1) {
      throw InputError(fmt::format("{} has shape {}, but a CSR group's datasets have rank 1",
                                   reader.name(), detail::shape_text(reader.shape())));
    }
    return reader;
  }
};

CsrFile::CsrFile(std::string_view location) : state_(std::make_unique<State>()) {
  Location top = parse_location(location);
  const std::string described = top.dataset.empty() ? printable(top.file.native()) : printable(top);
  top.dataset = detail::absolute_name(top.dataset);
  state_->path = top.file;

  const LibraryLock lock;
  state_->file = detail::open_input_file(top.file);
  std::vector<std::string>& names = state_->names;
  for (const std::string& group : state_->find_groups(top)) {
    if (group == "/") state_->name_of_root = top.file.stem();
    names.push_back(group == "/" ? state_->name_of_root : group.substr(1));
  }
  if (names.empty()) {
    throw InputError(described +
                     " holds no CSR group, which has the datasets data, indices and indptr, and no "
                     "other sparse matrix; "
                     "'polykos import' writes one from a Matrix Market file");
  }
  std::ranges::sort(names);
  if (const auto twin = std::ranges::adjacent_find(names); twin != names.end()) {
    throw InputError(fmt::format(
        "{} has two matrices named {}, since the root group takes the file's stem; rename the file",
        described, printable(*twin)));
  }
}

CsrFile::CsrFile(CsrFile&&) noexcept = default;
CsrFile& CsrFile::operator=(CsrFile&&) noexcept = default;
CsrFile::~CsrFile() = default;

const std::vector<std::string>& CsrFile::names() const { return state_->names; }

CsrMatrix CsrFile::read(std::string_view name) const {
  const Location where = state_->location_of(name);
  const std::string described = printable(where);
  if (!std::binary_search(names().begin(), names().end(), name)) {
    throw InputError(described + " is not one of the file's CSR groups");
  }
  detail::SparseGroup sparse;
  Handle group;
  const detail::PlainGroup* plain = state_->plain_group(name);
  if (plain != nullptr) {
    sparse = plain->sparse;
  } else {
    const LibraryLock lock;
    group = Handle(H5Gopen2(state_->file.id(), where.dataset.c_str(), H5P_DEFAULT));
    if (!group) {
      throw InputError(fmt::format("{} is damaged ({}); restore it from a copy", described,
                                   detail::last_failure()));
    }
    sparse = detail::describe_sparse_group(group.id(), described);
  }
  // Other threads may use HDF5 while this one allocates, converts and checks.
  const auto array = [&](const char* usual, const char* in_matlab) {
    if (plain != nullptr) return *open_plain(name, usual);
    return state_->open_array(group, where, sparse.is_from_matlab ? in_matlab : usual);
  };
  CsrMatrix matrix{sparse.rows, sparse.columns, array("indptr", "jc").read_all<Index>(), {}, {}};
  if (!sparse.is_from_matlab || (!matrix.indptr.empty() && matrix.indptr.back() != 0)) {
    matrix.indices = array("indices", "ir").read_all<std::int32_t>();
    matrix.data = array("data", "data").read_all<double>();
  }
  if (sparse.is_from_matlab && !matrix.indptr.empty()) {
    matrix.indices.resize(std::min<std::size_t>(matrix.indices.size(), matrix.indptr.back()));
    matrix.data.resize(std::min<std::size_t>(matrix.data.size(), matrix.indptr.back()));
  }
  if (sparse.is_by_columns) {
    std::swap(matrix.rows, matrix.columns);
    return detail::from_compressed_columns(matrix, described);
  }
  detail::make_canonical(matrix, described);
  return matrix;
}

bool CsrFile::is_plain(std::string_view name) const { return state_->plain_group(name) != nullptr; }

std::optional<Reader> CsrFile::open_plain(std::string_view name, std::string_view member) const {
  const detail::PlainGroup* group = state_->plain_group(name);
  const detail::PlainDataset* dataset = group != nullptr ? group->member(member) : nullptr;
  if (dataset == nullptr) return {};
  Location location = state_->location_of(name);
  location.dataset = detail::absolute_name(fmt::format("{}/{}", location.dataset, member));
  return state_->plain.file->open(*dataset, location);
}

bool CsrFile::is_bare(std::string_view name) const {
  const std::string path = state_->location_of(name).dataset;
  const LibraryLock lock;
  const Handle group(H5Gopen2(state_->file.id(), path.c_str(), H5P_DEFAULT));
  H5G_info_t info{};
  if (!group || H5Gget_info(group.id(), &info) < 0 || info.nlinks != 3) return false;
  const Handle data(H5Dopen2(group.id(), "data", H5P_DEFAULT));
  return data && H5Sget_simple_extent_ndims(Handle(H5Dget_space(data.id())).id()) == 1;
}

void write_csr(Writer& writer, std::string_view name, const CsrMatrix& matrix) {
  const std::string group(name);
  writer.write<Index>(group + "/indptr", matrix.indptr);
  writer.write<std::int32_t>(group + "/indices", matrix.indices);
  writer.write<double>(group + "/data", matrix.data);
  writer.set_shape(group, std::array{matrix.rows, matrix.columns});
}

}  // namespace pk::io
