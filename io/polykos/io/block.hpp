#pragma once

#include <polykos/support/index.hpp>

namespace pk::io {

/// A rectangle of a dataset of rank 2, in C order. One of rank 1 counts as a single row, and one
/// of N x 1 may.
struct Block {
  Index first_row = 0;     ///< Counted from 0.
  Index rows = 0;          ///< How many.
  Index first_column = 0;  ///< Counted from 0.
  Index columns = 0;       ///< How many.
};

}  // namespace pk::io
