#pragma once

#include <charconv>
#include <chrono>
#include <cstdio>
#include <exception>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "baselines/common/cuda_support.hpp"

namespace pk::bench {

struct Request {
  int size;
  int devices;
  int gpus;
  bool is_fixed;  ///< Apply the fix that `polykos explain` gives for the main fault, and no other.

  /// More devices than GPUs share them round-robin.
  int gpu_of(int device) const { return device % gpus; }
  void select(int device) const { check_cuda(cudaSetDevice(gpu_of(device)), "cudaSetDevice"); }
};

using Stream = std::unique_ptr<CUstream_st, Releaser<cudaStreamDestroy>>;

/// On the current GPU.
inline Stream make_stream() {
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreate(&stream), "creating a stream");
  return Stream(stream);
}

/// Times the work without its start-up. The benchmark `explain_accuracy` reads the line.
class WorkTimer {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
  void print() const { print(seconds()); }
  static void print(double seconds) { std::printf("seconds: %.6f\n", seconds); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

inline std::optional<int> parse_positive(std::string_view text) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || value < 1) return std::nullopt;
  return value;
}

/// The `main` of a program that takes `[--fixed] [SIZE [DEVICES]]`. Returns 1 for a failure, 2 for
/// bad usage.
inline int run_program(int argc, char** argv, int default_size, int default_devices,
                       void (*body)(const Request&)) {
  std::vector<std::string_view> words(argv + 1, argv + argc);
  const bool is_fixed = std::erase(words, "--fixed") > 0;
  const std::optional<int> size = words.empty() ? default_size : parse_positive(words[0]);
  const std::optional<int> devices = words.size() > 1 ? parse_positive(words[1]) : default_devices;
  if (words.size() > 2 || !size || !devices || *size < *devices) {
    std::fprintf(stderr,
                 "usage: %s [--fixed] [SIZE [DEVICES]]\n"
                 "1 <= DEVICES <= SIZE < 2^31; the defaults are SIZE = %d and DEVICES = %d\n",
                 argv[0], default_size, default_devices);
    return 2;
  }
  try {
    int gpus = 0;
    check_cuda(cudaGetDeviceCount(&gpus), "looking for GPUs");
    std::printf("size %d, devices %d, GPUs %d\n", *size, *devices, gpus);
    body({*size, *devices, gpus, is_fixed});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
    return 1;
  }
}

}  // namespace pk::bench
