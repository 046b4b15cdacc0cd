#include <mutex>
#include <string>
#include <utility>

#include <polykos/backend/detail/platform.hpp>
#include <polykos/backend/execution_space.hpp>
#include <polykos/support/error.hpp>

#ifdef KOKKOS_ENABLE_CUDA
#include <polykos/backend/cuda/cuda_backend.hpp>
#else
#include <polykos/backend/kokkos/detail/global_fence.hpp>
#endif

namespace pk::detail {

#ifdef KOKKOS_ENABLE_CUDA

bool has_cuda() { return true; }
std::vector<DeviceInfo> find_gpus() { return visible_gpus(); }
std::unique_ptr<Backend> make_gpu_backend(const std::shared_ptr<Session>& session,
                                          const std::vector<DeviceInfo>& devices, Wait wait) {
  return make_cuda_backend(session, devices, wait);
}

struct IdleTeam {
  KOKKOS_FUNCTION void operator()(const Kokkos::TeamPolicy<Kokkos::Cuda>::member_type&) const {}
};

namespace {

constexpr const char* pinned_space_name = "CudaHostPinned";

ExecutionSpace make_instance(void* stream) {
  const Kokkos::Cuda instance(static_cast<cudaStream_t>(stream));
  // Until an instance has some team scratch, Kokkos calls cudaMalloc at each of its team launches.
  Kokkos::parallel_for(
      "polykos start",
      Kokkos::TeamPolicy<Kokkos::Cuda>(instance, 1, 1).set_scratch_size(1, Kokkos::PerTeam(8)),
      IdleTeam{});
  return instance;
}

std::string cuda_version() {
  return ", CUDA " + std::to_string(CUDART_VERSION / 1000) + "." +
         std::to_string(CUDART_VERSION % 1000 / 10);
}

}  // namespace

#else

bool has_cuda() { return false; }
std::vector<DeviceInfo> find_gpus() { return {}; }
std::unique_ptr<Backend> make_gpu_backend(const std::shared_ptr<Session>& /*session*/,
                                          const std::vector<DeviceInfo>& /*devices*/,
                                          Wait /*wait*/) {
  throw DeviceError("this is a host build, which has no GPUs");
}

namespace {

constexpr const char* pinned_space_name = "Host";
ExecutionSpace make_instance(void* /*stream*/) { return {}; }
std::string cuda_version() { return ", no CUDA"; }

}  // namespace

#endif

namespace {

class KokkosSession final : public Session {
 public:
  explicit KokkosSession(bool owns_kokkos) : owns_kokkos_(owns_kokkos) {}
  ~KokkosSession() override {
    if (owns_kokkos_ && !has_abandoned_space_) Kokkos::finalize();
  }
  KokkosSession(const KokkosSession&) = delete;
  KokkosSession& operator=(const KokkosSession&) = delete;

  std::unique_ptr<Space> make_space(void* stream) override {
    return std::make_unique<KokkosSpace>(make_instance(stream));
  }

  void abandon(std::unique_ptr<Space> space) noexcept override {
    [[maybe_unused]] const Space* leaked = space.release();
    has_abandoned_space_ = true;
  }

  bool is_profiling_kernels() const override {
    return Kokkos::Tools::Experimental::get_callbacks().begin_parallel_for != nullptr;
  }

  void note_allocation(const std::string& label, bool pinned, const void* memory,
                       std::size_t bytes) override {
    Kokkos::Profiling::allocateData(handle(pinned), label, memory, bytes);
  }

  void note_release(const std::string& label, bool pinned, const void* memory,
                    std::size_t bytes) override {
    Kokkos::Profiling::deallocateData(handle(pinned), label, memory, bytes);
  }

 private:
  static Kokkos::Tools::SpaceHandle handle(bool pinned) {
    return Kokkos::Tools::make_space_handle(pinned ? pinned_space_name : MemorySpace::name());
  }

  bool owns_kokkos_;
  bool has_abandoned_space_ = false;
};

void initialize_kokkos(int& argc, char** argv, int gpu) {
  if (gpu < 0) {
    Kokkos::initialize(argc, argv);
    return;
  }
  // Kokkos takes either arguments or settings, so the choice of GPU joins the arguments.
  std::string name = "polykos";
  std::string choice = "--kokkos-device-id=" + std::to_string(gpu);
  std::vector<char*> arguments{name.data(), choice.data()};
  for (int next = 1; next < argc; ++next) arguments.push_back(argv[next]);
  int count = static_cast<int>(arguments.size());
  arguments.push_back(nullptr);
  Kokkos::initialize(count, arguments.data());
  if (argc == 0) return;
  argc = count;
  for (int next = 1; next <= count; ++next) argv[next] = next < count ? arguments[next] : nullptr;
}

}  // namespace

std::string platform_versions() {
  return "Kokkos " + std::to_string(KOKKOS_VERSION / 10000) + "." +
         std::to_string(KOKKOS_VERSION / 100 % 100) + "." + std::to_string(KOKKOS_VERSION % 100) +
         cuda_version();
}

bool is_kokkos_running() { return Kokkos::is_initialized(); }

void before_kokkos_ends(std::function<void()> hook) { Kokkos::push_finalize_hook(std::move(hook)); }

std::shared_ptr<Session> start_kokkos(int& argc, char** argv, int gpu) {
  static std::mutex mutex;
  static std::weak_ptr<Session> current;
  static bool has_run = false;
  const std::lock_guard lock(mutex);
  if (auto session = current.lock()) return session;

  const bool must_start = !Kokkos::is_initialized();
  if (must_start && has_run) {
    throw UsageError(
        "Kokkos has been finalised and cannot start again; keep one pk::Runtime alive");
  }
  if (must_start) initialize_kokkos(argc, argv, gpu);
  has_run = true;
#ifndef KOKKOS_ENABLE_CUDA
  join_global_fence();
#endif
  auto session = std::make_shared<KokkosSession>(must_start);
  current = session;
  return session;
}

}  // namespace pk::detail
