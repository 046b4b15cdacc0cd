#pragma once

#include <cusparse.h>

#include <memory>
#include <string>

#include <polykos/solve/team.hpp>
#include <polykos/support/error.hpp>
#include <polykos/support/shared_library.hpp>

// The worker loads cuSPARSE at first use. Linking it would slow the start of every other command.
#define POLYKOS_CUSPARSE(name) CusparseFunction<decltype(name)>(#name)

namespace pk::solve::detail {

template <class Function>
class CusparseFunction {
 public:
  explicit CusparseFunction(const char* name)
      : name_(name), function_(SharedLibrary().find<Function>(name)) {
    if (function_ == nullptr) throw DeviceError(std::string("cuSPARSE has no ") + name);
  }
  Function* get() const { return function_; }

  template <class... Arguments>
  void operator()(Arguments... arguments) const {
    const int status = function_(arguments...);
    if (status != 0) throw DeviceError(name_ + (" failed with status " + std::to_string(status)));
  }

 private:
  const char* name_;
  Function* function_;
};

/// cuSPARSE wants row offsets as narrow as the column indices.
struct NarrowOffsets {
  System system;
  std::int32_t* offsets;

  KOKKOS_INLINE_FUNCTION void operator()(const FixedTeam& team) const {
    const Index i = team.rank() * FixedTeam::size + team.lane();
    if (i <= system.rows) offsets[i] = static_cast<std::int32_t>(system.indptr[i]);
  }
};

/// Products of one system's matrix, of fewer than 2^31 entries, with its vectors.
class CusparseProduct {
 public:
  CusparseProduct(Worker& worker, const System& system) : worker_(worker), system_(system) {
    auto* offsets = worker.allocate<std::int32_t>(system.rows + 1);
    launch_teams(worker, "solve offsets", system.rows / FixedTeam::size + 1,
                 NarrowOffsets{system, offsets});
    std::size_t bytes = 0;
    worker.cusparse("solve plan", [&](cusparseHandle_t handle) {
      describe(offsets);
      call(POLYKOS_CUSPARSE(cusparseSpMV_bufferSize), handle, &bytes);
    });
    workspace_ = worker.allocate<std::byte>(static_cast<Index>(bytes));
#if CUDART_VERSION >= 12040
    worker.cusparse("solve plan", [&](cusparseHandle_t handle) {
      call(POLYKOS_CUSPARSE(cusparseSpMV_preprocess), handle, workspace_);
    });
#endif
  }

  /// Sets a vector to A z.
  void multiply(Vector to) {
    worker_.cusparse("solve multiply", [&](cusparseHandle_t handle) {
      static const auto point = POLYKOS_CUSPARSE(cusparseDnVecSetValues);
      static const auto product = POLYKOS_CUSPARSE(cusparseSpMV);
      point(to_.get(), system_[to]);
      call(product, handle, workspace_);
    });
  }

 private:
  void describe(std::int32_t* offsets) {
    cusparseConstSpMatDescr_t matrix{};
    const auto create = POLYKOS_CUSPARSE(cusparseCreateConstCsr);
    create(&matrix, system_.rows, system_.rows, system_.entries, offsets, system_.indices,
           system_.data, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
           CUDA_R_64F);
    matrix_ = {matrix, POLYKOS_CUSPARSE(cusparseDestroySpMat).get()};
    from_ = describe(Vector::z);
    to_ = describe(Vector::q);
  }

  using OwnedVector = std::unique_ptr<cusparseDnVecDescr, decltype(&cusparseDestroyDnVec)>;
  OwnedVector describe(Vector vector) const {
    cusparseDnVecDescr_t description{};
    POLYKOS_CUSPARSE(cusparseCreateDnVec)(&description, system_.rows, system_[vector], CUDA_R_64F);
    return {description, POLYKOS_CUSPARSE(cusparseDestroyDnVec).get()};
  }

  // Of the CSR algorithms, only the second promises the same bits at every run.
  template <class Function, class Last>
  void call(const Function& function, cusparseHandle_t handle, Last last) const {
    const double one = 1;
    const double zero = 0;
    function(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix_.get(), from_.get(), &zero,
             to_.get(), CUDA_R_64F, CUSPARSE_SPMV_CSR_ALG2, last);
  }

  Worker& worker_;
  System system_;
  std::unique_ptr<const cusparseSpMatDescr, decltype(&cusparseDestroySpMat)> matrix_{nullptr,
                                                                                     nullptr};
  OwnedVector from_{nullptr, nullptr};
  OwnedVector to_{nullptr, nullptr};
  std::byte* workspace_ = nullptr;
};

}  // namespace pk::solve::detail
