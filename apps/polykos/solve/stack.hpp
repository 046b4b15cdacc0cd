#pragma once

#include <string>
#include <vector>

#include <polykos/io/hdf5_file.hpp>
#include <polykos/io/sparse.hpp>

namespace pk::solve::detail {

/// Matrices that share one pattern: a CSR or CSC group whose `data` has a row for each. Any thread
/// may read them, and each fault is an InputError.
class Stack {
 public:
  /// `group` is what the file lists, and `prefix` comes before the names of its datasets.
  Stack(const io::Hdf5File& file, const io::Item& group, const std::string& prefix);

  Index size() const { return size_; }
  /// With each row's columns sorted, and duplicates summed.
  io::CsrMatrix read(Index member) const;

 private:
  io::Reader data_;
  Index size_;
  io::CsrMatrix pattern_;
  /// Where each stored value goes in the pattern.
  std::vector<Index> places_;
};

}  // namespace pk::solve::detail
