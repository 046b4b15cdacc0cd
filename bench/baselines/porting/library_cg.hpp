#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include <polykos/io/sparse.hpp>

#include "baselines/common/libraries.hpp"

namespace pk::bench {

/// Jacobi-preconditioned CG as NVIDIA's samples write it: a library call for each operation, with
/// scalars on the host. One thread at a time may use it. Its memory only grows, because cudaFree
/// would stall the other threads.
class LibraryCg {
 public:
  struct Solution {
    std::vector<double> x;
    int iterations = 0;
  };

  explicit LibraryCg(int gpu);

  /// Solves A x = A * ones from x = 0. Throws if that does not converge.
  Solution solve(const io::CsrMatrix& matrix, double rtol);

 private:
  template <class T>
  struct Growing {
    DeviceBuffer<T> memory;
    std::size_t capacity = 0;

    T* get() const { return memory.get(); }
    T* reserve(std::size_t count);
  };

  template <class T>
  void upload(Growing<T>& target, const std::vector<T>& values);
  void copy(void* target, const void* source, std::size_t bytes);
  void load(const io::CsrMatrix& matrix);
  int iterate(int n, Index entries, double rtol);

  int gpu_;
  Libraries libraries_;
  Growing<int> indptr_, indices_;
  Growing<double> data_, inverse_diagonal_, x_, r_, z_, p_, q_;
  Growing<std::byte> workspace_;
};

}  // namespace pk::bench
