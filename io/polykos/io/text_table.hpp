#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <polykos/io/reader.hpp>

namespace pk::io {

/// A text table, held in memory, for reading several of its columns. Every fault is an InputError.
class TextTable {
 public:
  /// What is known of a column before it is read.
  struct Column {
    std::string name;         ///< In the header, or else its number from 1.
    bool is_numeric = false;  ///< Most of its cells that are not missing hold numbers.
    std::string fault{};      ///< Why read() would refuse it; empty if it would not.
  };

  /// `where.dataset` is the column that the caller is after, if any.
  explicit TextTable(Location where, const ReadOptions& options = {});
  ~TextTable();

  /// How many rows of data it has.
  Index rows() const;
  /// From left to right.
  const std::vector<Column>& columns() const;
  /// Whether some lines name the columns.
  bool has_header() const;
  /// The column that the location names, or else the only numeric one.
  std::optional<std::size_t> chosen_column() const;
  /// Whether no column is chosen, and it has only numbers, without names that someone gave them.
  bool is_grid() const;

  /// Reads these columns, counted from 0, in one pass.
  std::vector<Reader> read(const std::vector<std::size_t>& columns) const;
  /// The chosen column, or else the grid.
  Reader read_chosen() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pk::io
