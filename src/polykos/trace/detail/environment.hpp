#pragma once

#include <cstdlib>
#include <string>

namespace pk::detail {

inline constexpr const char* tracer_name = "libpolykos_tracer.so";
inline constexpr const char* injection_variable = "CUDA_INJECTION64_PATH";
inline constexpr const char* trace_folder_variable = "POLYKOS_TRACE_DIR";

/// Empty if it is not set.
inline std::string environment_value(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace pk::detail
