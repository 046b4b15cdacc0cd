#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

#include "baselines/common/rival.hpp"

namespace pk::bench {

/// A temporary HDF5 file whose contiguous dataset /x holds 0, 1, 2 and so on.
class CountingFile {
 public:
  explicit CountingFile(std::int64_t doubles);
  CountingFile(const CountingFile&) = delete;
  CountingFile& operator=(const CountingFile&) = delete;
  ~CountingFile();

  const std::filesystem::path& path() const { return path_; }
  std::int64_t size() const { return size_; }

 private:
  std::filesystem::path path_;
  std::int64_t size_;
};

class ReadRival : public Rival {
 public:
  virtual std::vector<double> values_on_device() const = 0;
};

enum class HostMemory { pageable, pinned };

/// Opens the file, and brings it onto the GPU with one H5Dread and one cudaMemcpy.
std::shared_ptr<ReadRival> make_plain_read(const CountingFile& file, HostMemory memory);

}  // namespace pk::bench
