#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <polykos/io/detail/source.hpp>
#include <polykos/io/table/column.hpp>
#include <polykos/io/table/layout.hpp>

namespace pk::io::detail {

/// A text table, held in memory. Every fault is an InputError.
class Table {
 public:
  /// `where.dataset` is the column that the caller is after, if any.
  explicit Table(Location where);
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;

  Index rows() const { return rows_; }
  /// For each column, its name in the header, or else its number from 1.
  const std::vector<std::string>& names() const { return names_; }
  bool is_numeric(std::size_t column) const { return columns_[column].is_numeric(); }
  /// Whether it is several columns of numbers and no others, with no header.
  bool is_grid() const;
  /// The column that the location names, or else the only numeric one.
  std::optional<std::size_t> chosen_column() const { return chosen_; }

  /// Throws unless every cell of the column can be read for sure.
  ColumnCensus::Reading reading_of(std::size_t column) const;
  /// Reads the columns in one pass.
  std::vector<std::unique_ptr<Source>> read(std::span<const std::size_t> columns) const;
  /// The chosen column, or else the grid.
  std::unique_ptr<Source> read_chosen() const;

 private:
  void take_census();
  void choose_column();
  std::vector<std::size_t> numeric_columns() const;
  std::string advice() const;
  std::unique_ptr<Source> read_grid() const;
  template <class Visit>
  void for_each_row(const Visit& visit) const;

  Location where_;
  TableText text_;
  Layout layout_;
  std::vector<std::string> names_;
  std::vector<ColumnCensus> columns_;
  Index rows_ = 0;
  std::optional<DecimalMark> usual_mark_;
  std::optional<std::size_t> chosen_;
};

}  // namespace pk::io::detail
