#include <polykos/io/table/column.hpp>

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <cstring>

#include <polykos/io/text_file.hpp>

namespace pk::io::detail {
namespace {

constexpr double exact_integers_end = 0x1p53;

template <class Integer>
std::optional<Integer> read_integer(std::string_view cell, DecimalMark mark) {
  const std::string text = plain_spelling(cell, mark).value_or("");
  Integer value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

template <class Integer>
bool rounds(std::optional<Integer> integer, double value) {
  return integer && fmt::format("{:.0f}", value) != std::to_string(*integer);
}

template <class T>
void store(T value, std::byte* out) {
  std::memcpy(out, &value, sizeof(T));
}

}  // namespace

void ColumnCensus::add(std::string_view cell, Index line) {
  if (is_missing(cell)) {
    fits_int64_ = fits_uint64_ = false;
    return;
  }
  const Example example{cell, line};
  const auto note = [&](Example& first) {
    if (first.line == 0) first = example;
  };
  const std::optional<double> with_point = read_number(cell, DecimalMark::point);
  const bool has_mark = cell.find_first_of(".,") != std::string_view::npos;
  const auto with_comma = has_mark ? read_number(cell, DecimalMark::comma) : with_point;
  if (!with_point && !with_comma) {
    ++(is_amount(cell) ? numbers_ : others_);
    note(text_);
    return;
  }
  ++numbers_;
  if (has_mark) note(!with_comma ? needs_point_ : !with_point ? needs_comma_ : either_mark_);
  has_doubtful_comma_ |= with_point && with_comma && cell.find(',') != std::string_view::npos;
  if (with_point) return add_number(*with_point, DecimalMark::point, example);
  add_number(*with_comma, DecimalMark::comma, example);
}

void ColumnCensus::add_number(double value, DecimalMark mark, Example example) {
  const bool is_long = std::abs(value) >= exact_integers_end;
  if (!is_long && !fits_int64_ && !fits_uint64_) return;
  const auto as_signed = read_integer<std::int64_t>(example.cell, mark);
  const auto as_unsigned = read_integer<std::uint64_t>(example.cell, mark);
  const bool is_certain = either_mark_.line == 0;
  fits_int64_ &= as_signed && is_certain;
  fits_uint64_ &= as_unsigned && is_certain;
  if (is_long && long_integer_.line == 0 &&
      (rounds(as_signed, value) || rounds(as_unsigned, value)))
    long_integer_ = example;
}

ColumnCensus::Reading ColumnCensus::decide(const TableText& table, std::string_view name,
                                           Separator separator,
                                           std::optional<DecimalMark> usual_mark) const {
  const auto refuse = [&](const Example& example, std::string_view problem) {
    table.fail(example.line, fmt::format("{} in column {} {}", TextFile::quote(example.cell),
                                         TextFile::quote(name), problem));
  };
  if (text_.line > 0) {
    refuse(text_, "is not a number; correct it, or leave the cell empty for a missing value");
  }
  if (shows(DecimalMark::point) && shows(DecimalMark::comma)) {
    refuse(needs_comma_, fmt::format("has a decimal comma, but {} on line {} has a decimal point; "
                                     "use one of them throughout",
                                     TextFile::quote(needs_point_.cell), needs_point_.line));
  }
  if (shows(DecimalMark::point)) usual_mark = DecimalMark::point;
  if (shows(DecimalMark::comma)) usual_mark = DecimalMark::comma;
  // A point marks decimals, except that those who write semicolons also write 1.200 for 1200.
  if (either_mark_.line > 0 && !usual_mark &&
      (has_doubtful_comma_ || separator == Separator::semicolon)) {
    refuse(either_mark_,
           "may have a decimal mark or a thousands separator; save the table with decimal points "
           "and without thousands separators, or give one value a fourth decimal");
  }
  Reading reading{usual_mark.value_or(DecimalMark::point), ElementType::float64};
  if (long_integer_.line == 0) return reading;
  if (!fits_int64_ && !fits_uint64_) {
    refuse(long_integer_,
           "needs 64-bit integers, which cannot hold the column's other cells; write it with an "
           "exponent to have it rounded");
  }
  reading.type = fits_int64_ ? ElementType::int64 : ElementType::uint64;
  return reading;
}

void store_cell(std::string_view cell, ColumnCensus::Reading reading, std::byte* out) {
  if (reading.type == ElementType::int64) {
    store(read_integer<std::int64_t>(cell, reading.mark).value(), out);
  } else if (reading.type == ElementType::uint64) {
    store(read_integer<std::uint64_t>(cell, reading.mark).value(), out);
  } else {
    store(is_missing(cell) ? std::nan("") : read_number(cell, reading.mark).value(), out);
  }
}

}  // namespace pk::io::detail
