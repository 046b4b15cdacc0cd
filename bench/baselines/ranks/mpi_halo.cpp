#include "baselines/ranks/mpi_halo.hpp"

#include <mpi.h>

#include "baselines/common/cuda_support.hpp"

namespace pk::bench {
namespace {

class SendrecvHalo final : public OnStream<HaloRival> {
 public:
  SendrecvHalo(const std::vector<double>& own_rows, int columns)
      : columns_(columns),
        count_(own_rows.size()),
        field_(allocate_on_device<double>(count_ + 2 * columns)) {
    void* pinned = nullptr;
    check_cuda(cudaMallocHost(&pinned, 4 * columns * sizeof(double)), "cudaMallocHost");
    pinned_.reset(static_cast<double*>(pinned));
    check_cuda(cudaMemcpy(field_.get() + columns, own_rows.data(), count_ * sizeof(double),
                          cudaMemcpyDefault),
               "filling the field");
    int rank = 0;
    int size = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    before_ = (rank + size - 1) % size;
    after_ = (rank + 1) % size;
  }

  std::vector<double> rows_with_halos() const override {
    return download(field_.get(), count_ + 2 * columns_);
  }

 private:
  void copy_row(double* to, const double* from) {
    check_cuda(cudaMemcpyAsync(to, from, columns_ * sizeof(double), cudaMemcpyDefault, stream()),
               "copying a row");
  }

  void shift(const double* out, int to, double* in, int from) const {
    MPI_Sendrecv(out, columns_, MPI_DOUBLE, to, 0, in, columns_, MPI_DOUBLE, from, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }

  void issue() override {
    double* field = field_.get();
    const auto pinned = [&](int row) { return pinned_.get() + row * columns_; };
    copy_row(pinned(0), field + columns_);
    copy_row(pinned(1), field + count_);
    check_cuda(cudaStreamSynchronize(stream()), "waiting for the edges");
    shift(pinned(0), before_, pinned(2), after_);
    copy_row(field + count_ + columns_, pinned(2));
    shift(pinned(1), after_, pinned(3), before_);
    copy_row(field, pinned(3));
  }

  int columns_;
  std::size_t count_;
  DeviceBuffer<double> field_;
  std::unique_ptr<double, Releaser<cudaFreeHost>> pinned_;
  int before_ = 0;
  int after_ = 0;
};

}  // namespace

std::shared_ptr<HaloRival> make_sendrecv_halo(const std::vector<double>& own_rows, int columns) {
  return std::make_shared<SendrecvHalo>(own_rows, columns);
}

}  // namespace pk::bench
