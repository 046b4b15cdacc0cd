#include "baselines/porting/library_cg.hpp"

#include <bit>
#include <cmath>
#include <stdexcept>
#include <string>

#include "baselines/common/rival.hpp"

namespace pk::bench {
namespace {

constexpr int most_iterations = 100000;
constexpr double zero = 0;
constexpr double one = 1;

}  // namespace

template <class T>
T* LibraryCg::Growing<T>::reserve(std::size_t count) {
  if (!memory || count > capacity) {
    capacity = std::bit_ceil(count);
    memory = allocate_on_device<T>(capacity);
  }
  return get();
}

LibraryCg::LibraryCg(int gpu) : gpu_(gpu), libraries_(gpu) {}

void LibraryCg::copy(void* target, const void* source, std::size_t bytes) {
  check_cuda(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, libraries_.stream.get()),
             "a copy");
  check_cuda(cudaStreamSynchronize(libraries_.stream.get()), "waiting for a copy");
}

template <class T>
void LibraryCg::upload(Growing<T>& target, const std::vector<T>& values) {
  copy(target.reserve(values.size()), values.data(), values.size() * sizeof(T));
}

void LibraryCg::load(const io::CsrMatrix& matrix) {
  const auto [b, inverse_diagonal] = JacobiSystem(matrix);
  upload(indptr_, std::vector<int>(matrix.indptr.begin(), matrix.indptr.end()));
  upload(indices_, matrix.indices);
  upload(data_, matrix.data);
  upload(inverse_diagonal_, inverse_diagonal);
  upload(r_, b);
  for (Growing<double>* vector : {&x_, &z_, &p_, &q_}) {
    check_cuda(cudaMemsetAsync(vector->reserve(b.size()), 0, b.size() * sizeof(double),
                               libraries_.stream.get()),
               "clearing a vector");
  }
}

int LibraryCg::iterate(int n, Index entries, double rtol) {
  const auto a = describe_matrix(n, entries, indptr_.get(), indices_.get(), data_.get());
  const auto p = describe_vector(n, p_.get());
  const auto q = describe_vector(n, q_.get());
  const auto for_product = [&](auto routine, auto workspace) {
    check(routine(libraries_.sparse.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, a.get(), p.get(),
                  &zero, q.get(), CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT, workspace));
  };
  std::size_t workspace_bytes = 0;
  for_product(cusparseSpMV_bufferSize, &workspace_bytes);
  workspace_.reserve(workspace_bytes);
#if CUSPARSE_VERSION >= 12300
  for_product(cusparseSpMV_preprocess, workspace_.get());
#endif

  cublasHandle_t blas = libraries_.blas.get();
  const auto dot = [&](const Growing<double>& left, const Growing<double>& right) {
    double result = 0;
    check(cublasDdot(blas, n, left.get(), 1, right.get(), 1, &result));
    return result;
  };
  const auto add = [&](double factor, const Growing<double>& source, Growing<double>& target) {
    check(cublasDaxpy(blas, n, &factor, source.get(), 1, target.get(), 1));
  };
  const double goal = rtol * rtol * dot(r_, r_);
  double last_rz = 1;
  for (int iteration = 1; iteration <= most_iterations; ++iteration) {
    check(cublasDdgmm(blas, CUBLAS_SIDE_LEFT, n, 1, r_.get(), n, inverse_diagonal_.get(), 1,
                      z_.get(), n));
    const double rz = dot(r_, z_);
    const double beta = rz / last_rz;
    last_rz = rz;
    check(cublasDscal(blas, n, &beta, p_.get(), 1));
    add(1, z_, p_);
    for_product(cusparseSpMV, workspace_.get());
    const double alpha = rz / dot(p_, q_);
    add(alpha, p_, x_);
    add(-alpha, q_, r_);
    const double rr = dot(r_, r_);
    if (rr <= goal) return iteration;
    if (std::isnan(rr)) break;
  }
  throw std::runtime_error("CG did not converge; the matrix must be symmetric positive definite");
}

LibraryCg::Solution LibraryCg::solve(const io::CsrMatrix& matrix, double rtol) {
  if (matrix.rows != matrix.columns) throw std::invalid_argument("CG needs a square matrix");
  check_cuda(cudaSetDevice(gpu_), "cudaSetDevice");
  load(matrix);
  Solution solution{std::vector<double>(matrix.rows),
                    iterate(narrow_count(matrix.rows), narrow_count(matrix.indptr.back()), rtol)};
  copy(solution.x.data(), x_.get(), solution.x.size() * sizeof(double));
  return solution;
}

}  // namespace pk::bench
