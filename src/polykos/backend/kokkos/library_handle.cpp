#include <string>

#include <polykos/backend/detail/library_handle.hpp>
#include <polykos/backend/execution_space.hpp>
#include <polykos/support/error.hpp>

#ifdef KOKKOS_ENABLE_CUDA

#include <cublas_v2.h>
#include <cusparse.h>

#include <polykos/backend/cuda/calls.hpp>
#include <polykos/support/shared_library.hpp>

namespace pk::detail {
namespace {

/// A library of the CUDA Toolkit, with its names visible to the whole process.
class ToolkitLibrary {
 public:
  ToolkitLibrary(const std::string& name, int version)
      : file_("lib" + name + ".so." + std::to_string(version)),
        library_(file_, SharedLibrary::Scope::global) {
    if (library_.failure().empty()) return;
    throw DeviceError(library_.failure() + "; add the CUDA Toolkit to LD_LIBRARY_PATH");
  }

  template <class Function>
  Function* find(const char* name) const {
    Function* const address = library_.find<Function>(name);
    if (address == nullptr) throw DeviceError(file_ + " has no " + name + "; upgrade it");
    return address;
  }

 private:
  std::string file_;
  SharedLibrary library_;
};

#define POLYKOS_FIND(name) library().find<decltype(name)>(#name)

void require_success(int status, const char* library, int gpu) {
  if (status == 0) return;
  throw DeviceError(std::string(library) + " cannot start on GPU " + std::to_string(gpu) +
                    " (status " + std::to_string(status) + "); check its free memory");
}

class Cublas final : public LibraryHandle {
 public:
  Cublas(cudaStream_t stream, int gpu) : gpu_(gpu) {
    cublasHandle_t handle{};
    check(POLYKOS_FIND(cublasCreate_v2)(&handle));
    handle_.reset(handle);
    check(POLYKOS_FIND(cublasSetStream_v2)(handle, stream));
    // cuBLAS promises equal bits only for equal numbers of SMs, so every slice plans for them all.
    int sms = 0;
    cuda::check(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, gpu),
                "counting its SMs", gpu);
    check(POLYKOS_FIND(cublasSetSmCountTarget)(handle, sms));
  }
  ~Cublas() override {
    const cuda::GpuGuard guard(gpu_);
    handle_.reset();
  }

  void* get() override {
    static const auto set_mode = POLYKOS_FIND(cublasSetPointerMode_v2);
    check(set_mode(handle_.get(), CUBLAS_POINTER_MODE_HOST));
    return handle_.get();
  }

 private:
  static const ToolkitLibrary& library() {
    static const ToolkitLibrary loaded("cublas", CUBLAS_VER_MAJOR);
    return loaded;
  }
  void check(cublasStatus_t status) const { require_success(status, "cuBLAS", gpu_); }

  int gpu_;
  std::unique_ptr<cublasContext, decltype(&cublasDestroy_v2)> handle_{
      nullptr, POLYKOS_FIND(cublasDestroy_v2)};
};

class Cusparse final : public LibraryHandle {
 public:
  Cusparse(cudaStream_t stream, int gpu) : gpu_(gpu) {
    cusparseHandle_t handle{};
    check(POLYKOS_FIND(cusparseCreate)(&handle));
    handle_.reset(handle);
    check(POLYKOS_FIND(cusparseSetStream)(handle, stream));
  }
  ~Cusparse() override {
    const cuda::GpuGuard guard(gpu_);
    handle_.reset();
  }

  void* get() override {
    static const auto set_mode = POLYKOS_FIND(cusparseSetPointerMode);
    check(set_mode(handle_.get(), CUSPARSE_POINTER_MODE_HOST));
    return handle_.get();
  }

 private:
  static const ToolkitLibrary& library() {
    static const ToolkitLibrary loaded("cusparse", CUSPARSE_VER_MAJOR);
    return loaded;
  }
  void check(cusparseStatus_t status) const { require_success(status, "cuSPARSE", gpu_); }

  int gpu_;
  std::unique_ptr<cusparseContext, decltype(&cusparseDestroy)> handle_{
      nullptr, POLYKOS_FIND(cusparseDestroy)};
};

}  // namespace

std::unique_ptr<LibraryHandle> make_library_handle(Library library, const Space& space, int gpu) {
  const cudaStream_t stream = instance_of(space).cuda_stream();
  if (library == Library::cublas) return std::make_unique<Cublas>(stream, gpu);
  return std::make_unique<Cusparse>(stream, gpu);
}

}  // namespace pk::detail

#else

namespace pk::detail {

std::unique_ptr<LibraryHandle> make_library_handle(Library library, const Space& /*space*/,
                                                   int /*gpu*/) {
  throw DeviceError(std::string("a host build has no ") +
                    (library == Library::cublas ? "cuBLAS" : "cuSPARSE") +
                    "; launch a Kokkos kernel, or build with CUDA");
}

}  // namespace pk::detail

#endif
