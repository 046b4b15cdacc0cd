#pragma once

#include <set>
#include <string>
#include <vector>

#include <polykos/io/reader.hpp>
#include <polykos/io/sparse.hpp>

#include "command/common/report.hpp"

namespace pk::command {

/// Writes what inputs hold below groups named after their stems, and keeps a list.
class Copier {
 public:
  Copier(io::Writer& writer, io::ReadOptions options)
      : writer_(writer), options_(std::move(options)) {}

  void copy(const io::Location& input);

  /// `matrices`, `datasets`, and what was `skipped`, with the reason.
  Report report() const;

 private:
  void copy_table(const io::Location& input, const std::string& group);
  void copy_hdf5(const io::Location& input, const std::string& group);
  void write(const std::string& name, const io::Reader& source);
  void write(const std::string& name, const io::CsrMatrix& matrix, const std::string& source);
  void claim(const std::string& name, const std::string& source);
  void skip(const std::string& source, const std::string& reason);

  io::Writer& writer_;
  io::ReadOptions options_;
  std::set<std::string> names_;
  std::vector<Report> matrices_;
  std::vector<Report> datasets_;
  std::vector<Report> skipped_;
};

}  // namespace pk::command
