#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

#include <polykos/support/error.hpp>

namespace pk::fuzz {

/// Each fuzzer defines it. It may throw InputError or UsageError with one line, and nothing else.
void parse(std::string_view bytes);

inline void require(bool condition, const char* promise) {
  if (condition) return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

/// The path of a file in memory that holds the bytes, until the next call.
inline std::string file_with(std::string_view bytes) {
  static const int file = memfd_create("fuzz", 0);
  require(ftruncate(file, 0) == 0 && pwrite(file, bytes.data(), bytes.size(), 0) == ssize(bytes),
          "the input can be stored");
  return "/proc/self/fd/" + std::to_string(file);
}

}  // namespace pk::fuzz

extern "C" [[gnu::used]] inline int LLVMFuzzerTestOneInput(const std::uint8_t* data,
                                                           std::size_t size) {
  const auto require_one_line = [](std::string_view message) {
    pk::fuzz::require(message.find_first_of("\r\n") == message.npos, "a message is one line");
  };
  try {
    pk::fuzz::parse({reinterpret_cast<const char*>(data), size});
  } catch (const pk::InputError& error) {
    require_one_line(error.what());
  } catch (const pk::UsageError& error) {
    require_one_line(error.what());
  }
  return 0;
}
