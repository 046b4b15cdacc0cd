#include "baselines/porting/device_cg.hpp"

#include <cmath>
#include <vector>

#include "baselines/common/libraries.hpp"

namespace pk::bench {
namespace {

struct Scalars {
  double zero = 0, one = 1;
  double rz = 1, new_rz = 0, pq = 0, alpha = 0, minus_alpha = 0, beta = 0, rr = 0, bb = 0;
};

__global__ void set_alpha(Scalars* s) {
  s->alpha = s->rz / s->pq;
  s->minus_alpha = -s->alpha;
}

__global__ void set_beta(Scalars* s, bool is_first) {
  s->beta = is_first ? 0 : s->new_rz / s->rz;
  s->rz = s->new_rz;
}

constexpr int block_size = 256;
constexpr int per_thread = 4;

__global__ void precondition(int n, const double* __restrict__ scale, const double* __restrict__ r,
                             double* __restrict__ z) {
#pragma unroll
  for (int k = 0; k < per_thread; ++k) {
    const int i = (blockIdx.x * per_thread + k) * block_size + threadIdx.x;
    if (i < n) z[i] = scale[i] * r[i];
  }
}

template <class T>
DeviceBuffer<T> uploaded(const std::vector<T>& values) {
  DeviceBuffer<T> buffer = allocate_on_device<T>(values.size());
  check_cuda(cudaMemcpy(buffer.get(), values.data(), values.size() * sizeof(T), cudaMemcpyDefault),
             "a copy");
  return buffer;
}

class DeviceCg final : public CgRival {
 public:
  DeviceCg(const io::CsrMatrix& matrix, int iterations)
      : n_(narrow_count(matrix.rows)),
        iterations_(iterations),
        indptr_(uploaded(std::vector<int>(matrix.indptr.begin(), matrix.indptr.end()))),
        indices_(uploaded(matrix.indices)),
        data_(uploaded(matrix.data)),
        a_(describe_matrix(n_, std::ssize(matrix.data), indptr_.get(), indices_.get(),
                           data_.get())) {
    const JacobiSystem system(matrix);
    b_ = uploaded(system.b);
    scale_ = uploaded(system.inverse_diagonal);
    check(cublasSetPointerMode(libraries_.blas.get(), CUBLAS_POINTER_MODE_DEVICE));
    check(cusparseSetPointerMode(libraries_.sparse.get(), CUSPARSE_POINTER_MODE_DEVICE));
    std::size_t bytes = 0;
    for_product(cusparseSpMV_bufferSize, &bytes);
    workspace_ = allocate_on_device<std::byte>(bytes);
#if CUSPARSE_VERSION >= 12300
    for_product(cusparseSpMV_preprocess, workspace_.get());
#endif
    check_cuda(cudaDeviceSynchronize(), "setting up CG");
  }

  double residual() const override {
    Scalars host;
    check_cuda(cudaMemcpy(&host, scalars_.get(), sizeof(host), cudaMemcpyDefault), "a copy");
    return std::sqrt(host.rr / host.bb);
  }

 private:
  template <class Routine, class Workspace>
  void for_product(Routine routine, Workspace workspace) {
    Scalars* s = scalars_.get();
    check(routine(libraries_.sparse.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &s->one, a_.get(),
                  p_vector_.get(), &s->zero, q_vector_.get(), CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT,
                  workspace));
  }

  void issue() override {
    cudaStream_t stream = libraries_.stream.get();
    cublasHandle_t blas = libraries_.blas.get();
    Scalars* s = scalars_.get();
    double *x = x_.get(), *r = r_.get(), *z = z_.get(), *p = p_.get(), *q = q_.get();
    check_cuda(cudaMemsetAsync(x, 0, n_ * sizeof(double), stream), "clearing x");
    check(cublasDcopy(blas, n_, b_.get(), 1, r, 1));
    check(cublasDdot(blas, n_, r, 1, r, 1, &s->bb));
    for (int iteration = 0; iteration < iterations_; ++iteration) {
      precondition<<<(n_ - 1) / (block_size * per_thread) + 1, block_size, 0, stream>>>(
          n_, scale_.get(), r, z);
      check(cublasDdot(blas, n_, r, 1, z, 1, &s->new_rz));
      set_beta<<<1, 1, 0, stream>>>(s, iteration == 0);
      check(cublasDscal(blas, n_, &s->beta, p, 1));
      check(cublasDaxpy(blas, n_, &s->one, z, 1, p, 1));
      for_product(cusparseSpMV, workspace_.get());
      check(cublasDdot(blas, n_, p, 1, q, 1, &s->pq));
      set_alpha<<<1, 1, 0, stream>>>(s);
      check(cublasDaxpy(blas, n_, &s->alpha, p, 1, x, 1));
      check(cublasDaxpy(blas, n_, &s->minus_alpha, q, 1, r, 1));
      check(cublasDdot(blas, n_, r, 1, r, 1, &s->rr));
    }
  }

  void wait() override { check_cuda(cudaStreamSynchronize(libraries_.stream.get()), "CG"); }

  DeviceBuffer<double> zeros() const { return uploaded(std::vector<double>(n_)); }

  Libraries libraries_{0};
  int n_;
  int iterations_;
  DeviceBuffer<int> indptr_, indices_;
  DeviceBuffer<double> data_, b_, scale_;
  DeviceBuffer<double> x_ = zeros(), r_ = zeros(), z_ = zeros(), p_ = zeros(), q_ = zeros();
  DeviceBuffer<Scalars> scalars_ = uploaded(std::vector<Scalars>(1));
  DeviceBuffer<std::byte> workspace_;
  decltype(describe_matrix(0, 0, nullptr, nullptr, nullptr)) a_;
  decltype(describe_vector(0, nullptr)) p_vector_ = describe_vector(n_, p_.get()),
                                        q_vector_ = describe_vector(n_, q_.get());
};

}  // namespace

std::shared_ptr<CgRival> make_device_cg(const io::CsrMatrix& matrix, int iterations) {
  return std::make_shared<DeviceCg>(matrix, iterations);
}

}  // namespace pk::bench
