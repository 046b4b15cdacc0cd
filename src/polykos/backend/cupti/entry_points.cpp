// The two ways into the tracer library: from the CUDA driver, and from a Polykos program.

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <exception>

#include <polykos/backend/cupti/cupti_tracer.hpp>
#include <polykos/support/text.hpp>

namespace pk::detail::cupti {
namespace {

std::shared_ptr<Tracer>* injected = nullptr;
pid_t injected_process = 0;

void inject() {
  const char* folder = std::getenv("POLYKOS_TRACE_DIR");
  injected = new std::shared_ptr<Tracer>(
      open_tracer(TraceFile::unused_name_in(folder != nullptr ? folder : ""), false));
  injected_process = getpid();
  std::atexit([] {
    // A forked child has neither the tracer's thread nor its file.
    if (getpid() == injected_process) (*injected)->close();
  });
}

}  // namespace
}  // namespace pk::detail::cupti

extern "C" {

/// The driver calls this as it starts, if CUDA_INJECTION64_PATH names the library.
int InitializeInjection() {  // NOLINT(readability-identifier-naming)
  try {
    if (pk::detail::cupti::injected == nullptr) pk::detail::cupti::inject();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "polykos: warning: this process is not traced: %s\n",
                 printable(error.what()).c_str());
  }
  return 1;
}

extern const pk::detail::TracerLibrary polykos_tracer_2{
    [] { return pk::detail::cupti::injected != nullptr ? *pk::detail::cupti::injected : nullptr; },
    [](const pk::detail::TraceTarget& target) {
      return pk::detail::cupti::open_tracer(target, true);
    }};
}
