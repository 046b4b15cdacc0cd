#pragma once

#include <cublas_v2.h>
#include <cusparse.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include <polykos/io/sparse.hpp>

#include "baselines/common/cuda_support.hpp"

namespace pk::bench {

inline void check(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw std::runtime_error(std::string("cuBLAS failed: ") + cublasGetStatusString(status));
}

inline void check(cusparseStatus_t status) {
  if (status == CUSPARSE_STATUS_SUCCESS) return;
  throw std::runtime_error(std::string("cuSPARSE failed: ") + cusparseGetErrorString(status));
}

inline auto describe_vector(int n, double* values) {
  cusparseDnVecDescr_t created = nullptr;
  check(cusparseCreateDnVec(&created, n, values, CUDA_R_64F));
  return std::unique_ptr<cusparseDnVecDescr, Releaser<cusparseDestroyDnVec>>(created);
}

inline auto describe_matrix(int n, Index entries, int* indptr, int* indices, double* data) {
  cusparseSpMatDescr_t created = nullptr;
  check(cusparseCreateCsr(&created, n, n, entries, indptr, indices, data, CUSPARSE_INDEX_32I,
                          CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
  return std::unique_ptr<cusparseSpMatDescr, Releaser<cusparseDestroySpMat>>(created);
}

/// For A x = A * ones.
struct JacobiSystem {
  explicit JacobiSystem(const io::CsrMatrix& matrix)
      : b(matrix.rows), inverse_diagonal(matrix.rows) {
    for (Index row = 0; row < matrix.rows; ++row) {
      for (Index entry = matrix.indptr[row]; entry < matrix.indptr[row + 1]; ++entry) {
        b[row] += matrix.data[entry];
        if (matrix.indices[entry] == row) inverse_diagonal[row] = 1 / matrix.data[entry];
      }
    }
  }

  std::vector<double> b;
  std::vector<double> inverse_diagonal;
};

/// cuBLAS and cuSPARSE on a stream of their own.
struct Libraries {
  explicit Libraries(int gpu) {
    check_cuda(cudaSetDevice(gpu), "cudaSetDevice");
    cudaStream_t new_stream = nullptr;
    check_cuda(cudaStreamCreateWithFlags(&new_stream, cudaStreamNonBlocking), "creating a stream");
    stream.reset(new_stream);
    cublasHandle_t new_blas = nullptr;
    check(cublasCreate(&new_blas));
    blas.reset(new_blas);
    check(cublasSetStream(new_blas, new_stream));
    cusparseHandle_t new_sparse = nullptr;
    check(cusparseCreate(&new_sparse));
    sparse.reset(new_sparse);
    check(cusparseSetStream(new_sparse, new_stream));
  }

  std::unique_ptr<CUstream_st, Releaser<cudaStreamDestroy>> stream;
  std::unique_ptr<cublasContext, Releaser<cublasDestroy>> blas;
  std::unique_ptr<cusparseContext, Releaser<cusparseDestroy>> sparse;
};

}  // namespace pk::bench
