#pragma once

#include <memory>

#include <polykos/io/sparse.hpp>

#include "baselines/common/rival.hpp"

namespace pk::bench {

/// Each call starts A x = A * ones from x = 0, and makes a fixed number of iterations.
class CgRival : public Rival {
 public:
  /// |r| / |b| after the last call.
  virtual double residual() const = 0;
};

/// Jacobi-preconditioned CG by cuSPARSE and cuBLAS, with its scalars on the device, so that the
/// host never waits. It does not test for convergence.
std::shared_ptr<CgRival> make_device_cg(const io::CsrMatrix& matrix, int iterations);

}  // namespace pk::bench
