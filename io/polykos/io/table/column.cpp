#include <polykos/io/table/column.hpp>

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <cstring>

#include <polykos/io/text_file.hpp>

namespace pk::io::detail {
namespace {

template <class Integer>
std::optional<Integer> read_integer(std::string_view cell, DecimalMark mark) {
  const std::string text = plain_spelling(cell, mark).value_or("");
  Integer value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace

void ColumnCensus::add(std::string_view cell, Index line, std::optional<DecimalMark> given_mark) {
  const auto note = [&](Example& first) { first = first.line == 0 ? Example{cell, line} : first; };
  const auto read = [&](DecimalMark mark) {
    return given_mark.value_or(mark) == mark ? read_number(cell, mark) : std::nullopt;
  };
  const std::optional<double> with_point = read(DecimalMark::point);
  const bool has_mark = cell.find_first_of(".,") != std::string_view::npos;
  const auto with_comma = has_mark || !with_point ? read(DecimalMark::comma) : with_point;
  if (!with_point && !with_comma) {
    fits_int64_ = fits_uint64_ = false;
    const Content content = content_of(cell);
    if (content == Content::missing) return;
    // A column of amounts is a faulty column of numbers, which must not be passed over for another.
    const auto has = [&](const char* sign) { return cell.find(sign) != std::string_view::npos; };
    const bool has_unit = has("%") || has("$") || has("€") || has("£") || has("¥");
    ++(content >= (has_unit ? Content::figure : Content::number) ? numbers_ : others_);
    return note(text_);
  }
  ++numbers_;
  if (has_mark) note(!with_comma ? needs_point_ : !with_point ? needs_comma_ : either_mark_);
  has_doubtful_comma_ |= with_point && with_comma && cell.find(',') != std::string_view::npos;

  const double value = with_point ? *with_point : *with_comma;
  const bool is_long = std::abs(value) >= 0x1p53;
  if (!is_long && !fits_int64_ && !fits_uint64_) return;
  const DecimalMark mark = with_point ? DecimalMark::point : DecimalMark::comma;
  const auto as_signed = read_integer<std::int64_t>(cell, mark);
  const auto as_unsigned = read_integer<std::uint64_t>(cell, mark);
  fits_int64_ &= as_signed && either_mark_.line == 0;
  fits_uint64_ &= as_unsigned && either_mark_.line == 0;
  const auto rounds = [&](auto whole) {
    return whole && fmt::format("{:.0f}", value) != std::to_string(*whole);
  };
  if (is_long && (rounds(as_signed) || rounds(as_unsigned))) note(long_integer_);
}

TextTable::Column ColumnCensus::settle(const TableText& table, const std::string& name,
                                       Separator separator, std::optional<DecimalMark> mark) {
  const auto fault = [&](const Example& example, std::string_view problem) {
    const std::string cause = fmt::format("{} in column {} {}", TextFile::quote(example.cell),
                                          TextFile::quote(name), problem);
    return TextTable::Column{name, is_numeric(), table.at(example.line, cause)};
  };
  if (text_.line > 0) {
    return fault(text_, content_of(text_.cell) == Content::number
                            ? "is not a number with the mark that --decimal names"
                            : "is not a number; correct it, or empty the cell for a missing value");
  }
  if (shows(DecimalMark::point) && shows(DecimalMark::comma)) {
    return fault(
        needs_comma_,
        fmt::format("has a decimal comma, but line {} has a decimal point; use one of them",
                    needs_point_.line));
  }
  if (shows(DecimalMark::point)) mark = DecimalMark::point;
  if (shows(DecimalMark::comma)) mark = DecimalMark::comma;
  // A point marks decimals, except that those who write semicolons also write 1.200 for 1200.
  if (either_mark_.line > 0 && !mark &&
      (has_doubtful_comma_ || separator == Separator::semicolon)) {
    return fault(either_mark_,
                 "may have decimals or thousands; say '--decimal .' or '--decimal ,'");
  }
  mark_ = mark.value_or(DecimalMark::point);
  if (long_integer_.line > 0 && !fits_int64_ && !fits_uint64_) {
    return fault(
        long_integer_,
        "needs 64-bit integers, which cannot hold the column's other cells; write it with an "
        "exponent to have it rounded");
  }
  if (long_integer_.line > 0) type_ = fits_int64_ ? ElementType::int64 : ElementType::uint64;
  return {name, is_numeric()};
}

void ColumnCensus::store(std::string_view cell, std::byte* out) const {
  const auto put = [&](auto value) { std::memcpy(out, &value, sizeof(value)); };
  if (type_ == ElementType::int64) return put(read_integer<std::int64_t>(cell, mark_).value_or(0));
  if (type_ == ElementType::uint64)
    return put(read_integer<std::uint64_t>(cell, mark_).value_or(0));
  put(read_number(cell, mark_).value_or(std::nan("")));
}

}  // namespace pk::io::detail
