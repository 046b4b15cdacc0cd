#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <polykos/io/reader.hpp>
#include <polykos/io/sparse.hpp>

namespace pk::solve::detail {

/// One system's right-hand sides, or its first guesses.
struct Columns {
  Index count = 1;
  /// Whether they were given as n x k, where k may be 1.
  bool is_matrix = false;
  /// One column after another.
  std::vector<double> values{};

  std::span<const double> operator[](Index column) const {
    const std::size_t rows = values.size() / count;
    return std::span(values).subspan(column * rows, rows);
  }
};

/// A square matrix, and vectors that fit it.
struct Input {
  std::shared_ptr<const io::CsrMatrix> matrix;
  std::optional<Columns> b{};
  std::optional<Columns> guess{};
};

/// A matrix's place in its stack.
struct Place {
  Index member = 0;
  /// 0 for a matrix that is in no stack.
  Index members = 0;
};

/// An input that an option gives to every system.
struct Given {
  /// Throws InputError unless the values are finite, and of a rank that some system could take.
  Given(const std::string& location, const io::ReadOptions& options);
  std::uint64_t digest() const;

  std::string name;
  /// Any single row or column has rank 1.
  std::vector<Index> shape;
  std::vector<double> values;
};

/// A system's part of an input of shape n or n x k, or, for a stack of m, also m x n or m x n x k.
/// They throw Unsuitable, which calls the input `what`, for another shape.
Columns columns_of(const Given& given, Index rows, Place place, const std::string& what);
Columns columns_of(const io::Reader& reader, Index rows, Place place, const std::string& what);

}  // namespace pk::solve::detail
