#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <polykos/io/reader.hpp>
#include <polykos/io/writer.hpp>
#include <polykos/support/index.hpp>

namespace pk::io {

/// A sparse matrix in compressed rows, with SciPy's names. In one that a reader returns, every
/// index is in range, every value is finite, and each row's columns strictly increase. Stored
/// zeros are kept. The matrix need not be square, and it may be empty.
struct CsrMatrix {
  Index rows = 0;                     ///< How many.
  Index columns = 0;                  ///< How many.
  std::vector<Index> indptr{0};       ///< Row i has the entries from indptr[i] up to indptr[i + 1].
  std::vector<std::int32_t> indices;  ///< Each entry's column, from 0.
  std::vector<double> data;           ///< Each entry's value.

  bool operator==(const CsrMatrix&) const = default;
};

/// Reads a Matrix Market file of real, integer or pattern values. Symmetric storage is expanded,
/// and duplicates are summed. Every fault is an InputError of one line.
CsrMatrix read_matrix_market(const std::filesystem::path& path);

/// The CSR groups of an HDF5 file, open for reading. Any thread may use it.
///
/// A CSR group has the datasets `data`, `indices` and `indptr`, and the attribute `shape`. Groups
/// that are labelled as CSC, and MATLAB's sparse matrices, count too, and are converted. Every
/// fault is an InputError of one line, and a faulty group fails only when it is read.
class CsrFile {
 public:
  /// Opens `file.h5`, or `file.h5:/group` for the matrices at or below one group. Refuses a
  /// location that has none.
  explicit CsrFile(std::string_view location);
  CsrFile(CsrFile&&) noexcept;
  CsrFile& operator=(CsrFile&&) noexcept;
  ~CsrFile();

  /// The groups' paths without the leading slash, sorted. The root group has the file's stem.
  const std::vector<std::string>& names() const;

  /// Reads one of names(). Sorts each row's columns and sums duplicates.
  CsrMatrix read(std::string_view name) const;

  /// Whether that group holds one matrix, and only datasets that are stored as h5py does by
  /// default: in one piece, and without attributes. Threads read such groups side by side, while
  /// they take turns for the others.
  bool is_plain(std::string_view name) const;
  /// A dataset of a plain group, if it has one of that name. It must not outlive the file.
  std::optional<Reader> open_plain(std::string_view name, std::string_view member) const;

  /// Whether that group holds three things only, and its `data` has rank 1.
  bool is_bare(std::string_view name) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Adds the matrix as the CSR group `name`.
void write_csr(Writer& writer, std::string_view name, const CsrMatrix& matrix);

}  // namespace pk::io
