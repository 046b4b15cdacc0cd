#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include <polykos/io/detail/number.hpp>
#include <polykos/io/detail/text.hpp>
#include <polykos/io/sparse.hpp>
#include <polykos/io/sparse/csr.hpp>
#include <polykos/io/text_file.hpp>
#include <polykos/support/error.hpp>
#include <polykos/trace/detail/trace.hpp>

namespace pk::io {
namespace {

using detail::lower_case;
using detail::Triplet;
using Words = std::vector<std::string_view>;

// Whole numbers are read as doubles, which are exact up to here.
constexpr Index most_entries = (Index{1} << 53) - 1;

// The length of the blank that starts the text, or 0. Text from a web page has no-break spaces.
std::size_t leading_blank(std::string_view text) {
  if (text.front() == ' ' || text.front() == '\t' || text.front() == '\f') return 1;
  return text.starts_with("\xC2\xA0") ? 2 : 0;
}

void split(std::string_view line, Words& words) {
  words.clear();
  while (!line.empty()) {
    std::size_t length = 0;
    while (length < line.size() && leading_blank(line.substr(length)) == 0) ++length;
    if (length > 0) words.push_back(line.substr(0, length));
    line.remove_prefix(length > 0 ? length : leading_blank(line));
  }
}

// Memory grows with the entries that were read, never with the header's claim.
class Parser {
 public:
  explicit Parser(const std::filesystem::path& path)
      : name_(detail::printable(path.native())), file_(path) {}

  CsrMatrix read() {
    read_banner();
    read_size();
    is_array_ ? read_array() : read_coordinates();
    if (next_words()) {
      file_.fail(fmt::format("there are more entries than the {} that line {} declares", declared_,
                             size_line_));
    }
    if (is_mirrored()) expand();
    return detail::compress(rows_, columns_, entries_, name_);
  }

 private:
  bool is_mirrored() const { return symmetry_ != "general"; }
  bool is_skew() const { return symmetry_ == "skew-symmetric"; }

  // Moves to the next line that holds more than a comment.
  bool next_words() {
    while (const auto line = file_.next_line()) {
      split(line->substr(0, line->find('%')), words_);
      if (!words_.empty()) return true;
    }
    return false;
  }

  void expect_words(std::size_t count, std::string_view layout) const {
    if (words_.size() == count) return;
    const std::string_view line(words_.front().begin(), words_.back().end());
    file_.fail(fmt::format("expected '{}', but found {}", layout, TextFile::quote(line)));
  }

  std::string keyword(std::size_t position, const Words& known, std::string_view advice) const {
    std::string word = lower_case(words_[position]);
    if (std::ranges::find(known, word) != known.end()) return word;
    file_.fail(fmt::format("the banner says {}; {}", TextFile::quote(words_[position]), advice));
  }

  Index whole_number(std::size_t position, std::string_view what, Index least, Index most) const {
    const std::optional<double> value = detail::parse_number(words_[position]);
    if (!value || *value != std::floor(*value)) {
      file_.fail(
          fmt::format("the {} {} is not a whole number", what, TextFile::quote(words_[position])));
    }
    if (*value < static_cast<double>(least) || *value > static_cast<double>(most)) {
      file_.fail(fmt::format("the {} {} is out of range; it must be from {} to {}", what,
                             TextFile::quote(words_[position]), least, most));
    }
    return static_cast<Index>(*value);
  }

  double last_value() const {
    const std::string_view word = words_.back();
    const std::optional<double> value = detail::parse_number(word);
    if (!value) {
      file_.fail(fmt::format("the value {} is not a finite number{}", TextFile::quote(word),
                             word.find(',') == word.npos ? "" : "; write numbers as 1234.5"));
    }
    if (field_.ends_with("integer") && *value != std::floor(*value)) {
      file_.fail(fmt::format("the value {} is not an integer; make the banner say 'real'",
                             TextFile::quote(word)));
    }
    if (field_ == "unsigned-integer" && *value < 0) {
      file_.fail(fmt::format("the value {} is negative; make the banner say 'integer'",
                             TextFile::quote(word)));
    }
    return *value;
  }

  void read_banner() {
    while (words_.empty()) {
      const auto line = file_.next_line();
      if (!line) throw InputError(name_ + " is empty; name a Matrix Market file");
      split(*line, words_);
    }
    const std::string mark = lower_case(words_.front());
    if (mark != "%%matrixmarket" && mark != "%matrixmarket") {
      file_.fail(
          "there is no banner; a Matrix Market file starts with a line such as "
          "'%%MatrixMarket matrix coordinate real general'");
    }
    if (words_.size() > 5)
      file_.fail("the banner has the extra word " + TextFile::quote(words_[5]));
    expect_words(5, "%%MatrixMarket matrix FORMAT FIELD SYMMETRY");
    keyword(1, {"matrix"}, "only 'matrix' is supported");
    is_array_ = keyword(2, {"coordinate", "array"}, "use coordinate or array") == "array";
    if (lower_case(words_[3]) == "complex") {
      file_.fail("the matrix is complex; only real, integer and pattern values are supported");
    }
    field_ = keyword(3, {"real", "double", "integer", "unsigned-integer", "pattern"},
                     "use real, integer or pattern");
    symmetry_ = keyword(4, {"general", "symmetric", "skew-symmetric", "hermitian"},
                        "use general, symmetric or skew-symmetric");
    if (is_array_ && field_ == "pattern") file_.fail("an array cannot be a pattern");
  }

  void read_size() {
    if (!next_words()) file_.fail("the file ends before the matrix's size");
    size_line_ = file_.line_number();
    is_array_ ? expect_words(2, "ROWS COLUMNS") : expect_words(3, "ROWS COLUMNS ENTRIES");
    rows_ = whole_number(0, "row count", 0, detail::largest_extent);
    columns_ = whole_number(1, "column count", 0, detail::largest_extent);
    if (is_mirrored() && rows_ != columns_) {
      file_.fail(fmt::format("a {} matrix must be square, but this is {} x {}", symmetry_, rows_,
                             columns_));
    }
    if (is_array_) {
      declared_ = is_mirrored() ? rows_ * (rows_ + (is_skew() ? -1 : 1)) / 2 : rows_ * columns_;
    } else {
      declared_ = whole_number(2, "entry count", 0, most_entries);
    }
    if (detail::are_too_many_rows(rows_, declared_)) {
      file_.fail(fmt::format("{} rows are too many for {} entries; check the matrix's size", rows_,
                             declared_));
    }
  }

  void next_entry(Index done) {
    if (next_words()) return;
    file_.fail(fmt::format("the file ends after {} of the {} entries that line {} declares", done,
                           declared_, size_line_));
  }

  void read_coordinates() {
    const bool is_pattern = field_ == "pattern";
    for (Index done = 0; done < declared_; ++done) {
      next_entry(done);
      is_pattern ? expect_words(2, "ROW COLUMN") : expect_words(3, "ROW COLUMN VALUE");
      const auto row = static_cast<std::int32_t>(whole_number(0, "row", 1, rows_) - 1);
      const auto column = static_cast<std::int32_t>(whole_number(1, "column", 1, columns_) - 1);
      const double value = is_pattern ? 1 : last_value();
      if (row == column && value != 0 && is_skew()) {
        file_.fail("a skew-symmetric matrix must have zeros on its diagonal");
      }
      entries_.push_back({row, column, value});
    }
  }

  void read_array() {
    Index done = 0;
    for (std::int32_t column = 0; done < declared_; ++column) {
      for (std::int32_t row = is_mirrored() ? column + (is_skew() ? 1 : 0) : 0; row < rows_;
           ++row) {
        next_entry(done++);
        expect_words(1, "VALUE");
        if (const double value = last_value(); value != 0) entries_.push_back({row, column, value});
      }
    }
  }

  // A full matrix under a symmetric banner would come out with its off-diagonal doubled.
  void refuse_mirror_images() const {
    std::vector<std::pair<std::int32_t, std::int32_t>> upper;
    for (const Triplet& entry : entries_) {
      if (entry.row < entry.column) upper.emplace_back(entry.row, entry.column);
    }
    std::ranges::sort(upper);
    for (const auto& [row, column, value] : entries_) {
      if (!std::ranges::binary_search(upper, std::pair(column, row))) continue;
      throw InputError(
          fmt::format("{0} is {1}, but stores both ({2}, {3}) and ({3}, {2}); keep one triangle, "
                      "or make the banner say 'general'",
                      name_, symmetry_, row + 1, column + 1));
    }
  }

  void expand() {
    refuse_mirror_images();
    const double sign = is_skew() ? -1 : 1;
    const std::size_t stored = entries_.size();
    entries_.reserve(2 * stored);
    for (std::size_t i = 0; i < stored; ++i) {
      const auto [row, column, value] = entries_[i];
      if (row != column) entries_.push_back({column, row, sign * value});
    }
  }

  std::string name_;
  TextFile file_;
  Words words_;  // of the current line
  bool is_array_ = false;
  std::string field_;
  std::string symmetry_;
  Index rows_ = 0;
  Index columns_ = 0;
  Index declared_ = 0;
  Index size_line_ = 0;
  std::vector<Triplet> entries_;
};

}  // namespace

CsrMatrix read_matrix_market(const std::filesystem::path& path) {
  Parser parser(path);
  if (path.extension() == ".gz" || path.extension() == ".bz2" || path.extension() == ".zip") {
    throw InputError(detail::printable(path.native()) + " is compressed; unpack it first");
  }
  std::error_code error;
  const std::uintmax_t bytes = std::filesystem::file_size(path, error);
  const pk::detail::IoSpan span("read", path, error ? 0 : static_cast<Index>(bytes));
  return parser.read();
}

}  // namespace pk::io
