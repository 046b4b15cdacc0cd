#pragma once

#include <string>

namespace pk::detail {

/// As nvidia-smi prints it.
inline std::string format_gpu_uuid(const char (&bytes)[16]) {
  constexpr const char* digits = "0123456789abcdef";
  std::string text = "GPU";
  for (int at = 0; at < 16; ++at) {
    if (at == 0 || at == 4 || at == 6 || at == 8 || at == 10) text += '-';
    const auto byte = static_cast<unsigned char>(bytes[at]);
    text += {digits[byte / 16], digits[byte % 16]};
  }
  return text;
}

}  // namespace pk::detail
