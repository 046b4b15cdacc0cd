#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include <polykos/io/element_type.hpp>
#include <polykos/io/table/cell.hpp>
#include <polykos/io/table/rows.hpp>

namespace pk::io::detail {

/// What a column's cells say about how to read it. It keeps views of the table's text.
class ColumnCensus {
 public:
  void add(std::string_view cell, Index line);

  /// Whether most of its cells that are not missing hold numbers.
  bool is_numeric() const { return numbers_ > 0 && numbers_ >= others_; }
  /// Whether some number can only be read with this mark.
  bool shows(DecimalMark mark) const {
    return (mark == DecimalMark::point ? needs_point_ : needs_comma_).line > 0;
  }

  struct Reading {
    DecimalMark mark;
    ElementType type;
  };

  /// How to read every cell; or throws InputError with the first one that cannot be read for sure.
  /// `usual_mark` is the one that the table's other columns show.
  Reading decide(const TableText& table, std::string_view name, Separator separator,
                 std::optional<DecimalMark> usual_mark) const;

 private:
  /// The first cell of its kind; line 0 if there is none.
  struct Example {
    std::string_view cell;
    Index line = 0;
  };

  void add_number(double value, DecimalMark mark, Example example);

  Index numbers_ = 0;
  Index others_ = 0;
  Example text_;
  Example needs_point_;
  Example needs_comma_;
  Example either_mark_;   // such as 1,234
  Example long_integer_;  // one that float64 would round
  bool has_doubtful_comma_ = false;
  bool fits_int64_ = true;
  bool fits_uint64_ = true;
};

/// Stores a cell, which the census has accepted, as one element of 8 bytes.
void store_cell(std::string_view cell, ColumnCensus::Reading reading, std::byte* out);

}  // namespace pk::io::detail
