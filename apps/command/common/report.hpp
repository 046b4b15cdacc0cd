#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <polykos/support/index.hpp>

namespace pk::command {

/// Named values in order, printed as a table for a person or as one JSON object.
class Report {
 public:
  /// A report within a report, whose keys are somebody's names.
  using Object = std::shared_ptr<const Report>;
  /// In JSON, a number that is not finite is null, and so is `std::monostate`.
  using Value = std::variant<std::monostate, bool, Index, std::uint64_t, double, std::string,
                             std::vector<Index>, std::vector<double>, std::vector<std::string>,
                             std::vector<Report>, Object>;
  using Entry = std::pair<std::string, Value>;

  Report() = default;
  Report(std::initializer_list<Entry> entries) : entries_(entries) {}

  void add(std::string key, Value value) {
    entries_.emplace_back(std::move(key), std::move(value));
  }
  void add(const Report& more);
  const std::vector<Entry>& entries() const { return entries_; }

  /// On standard output.
  void print(bool wants_json) const;
  std::string as_json() const;

 private:
  std::string as_table() const;

  std::vector<Entry> entries_;
};

/// Rows with the same keys, indented, in columns under their headings.
std::string table_of(const std::vector<Report>& rows);

/// The same as CSV, for values that are not lists. No text in it is a formula to a spreadsheet.
std::string csv_of(const std::vector<Report>& rows);
/// A key as a person reads it.
std::string heading_of(std::string key);

/// To three significant digits, which is what a quick measurement has.
double rounded(double value);

/// Sixteen hexadecimal digits.
std::string digest_text(std::uint64_t digest);

}  // namespace pk::command
