#pragma once

#include <polykos/io/table/rows.hpp>
#include <polykos/io/text_table.hpp>

namespace pk::io::detail {

/// What a column's cells say about how to read it. It keeps views of the table's text.
class ColumnCensus {
 public:
  void add(std::string_view cell, Index line, std::optional<DecimalMark> given_mark);

  /// Whether most of its cells that are not missing hold numbers.
  bool is_numeric() const { return numbers_ > 0 && numbers_ >= others_; }
  /// Whether some number can only be read with this mark.
  bool shows(DecimalMark mark) const {
    return (mark == DecimalMark::point ? needs_point_ : needs_comma_).line > 0;
  }

  /// Settles how to read every cell, or says why some cannot be read for sure. `mark` is the one
  /// that was given, or that the table's other columns show.
  TextTable::Column settle(const TableText& table, const std::string& name, Separator separator,
                           std::optional<DecimalMark> mark);
  ElementType type() const { return type_; }
  /// Stores a cell of a column without a fault, as one element of 8 bytes.
  void store(std::string_view cell, std::byte* out) const;

 private:
  /// The first cell of its kind; line 0 if there is none.
  struct Example {
    std::string_view cell;
    Index line = 0;
  };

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
  DecimalMark mark_ = DecimalMark::point;
  ElementType type_ = ElementType::float64;
};

}  // namespace pk::io::detail
