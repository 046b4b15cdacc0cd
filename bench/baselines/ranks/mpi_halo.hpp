#pragma once

#include <memory>
#include <vector>

#include "baselines/common/rival.hpp"

namespace pk::bench {

/// Each rank has some rows of a field on its GPU, and the ranks form a ring.
class HaloRival : public Rival {
 public:
  /// This rank's rows, with a halo row before and after them.
  virtual std::vector<double> rows_with_halos() const = 0;
};

/// Pinned staging and MPI_Sendrecv on MPI_COMM_WORLD. The host waits once an exchange.
std::shared_ptr<HaloRival> make_sendrecv_halo(const std::vector<double>& own_rows, int columns);

}  // namespace pk::bench
