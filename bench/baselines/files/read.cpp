#include "baselines/files/read.hpp"

#include <hdf5.h>
#include <unistd.h>

#include <numeric>

#include <polykos/io/writer.hpp>

#include "baselines/common/cuda_support.hpp"

namespace pk::bench {
namespace {

class PlainRead final : public OnStream<ReadRival> {
 public:
  PlainRead(const CountingFile& file, HostMemory memory)
      : path_(file.path()), count_(file.size()), device_(allocate_on_device<double>(count_)) {
    if (memory == HostMemory::pageable) {
      pageable_.resize(count_);
      return;
    }
    void* pinned = nullptr;
    check_cuda(cudaMallocHost(&pinned, count_ * sizeof(double)), "cudaMallocHost");
    pinned_.reset(static_cast<double*>(pinned));
  }

  std::vector<double> values_on_device() const override { return download(device_.get(), count_); }

 private:
  void issue() override {
    double* host = pinned_ ? pinned_.get() : pageable_.data();
    const hid_t file = H5Fopen(path_.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
    const hid_t dataset = H5Dopen2(file, "x", H5P_DEFAULT);
    const herr_t status = H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, host);
    H5Dclose(dataset);
    H5Fclose(file);
    if (status < 0) throw std::runtime_error("H5Dread failed on " + path_.string());
    check_cuda(cudaMemcpy(device_.get(), host, count_ * sizeof(double), cudaMemcpyHostToDevice),
               "cudaMemcpy");
  }

  std::filesystem::path path_;
  std::size_t count_;
  DeviceBuffer<double> device_;
  std::vector<double> pageable_;
  std::unique_ptr<double, Releaser<cudaFreeHost>> pinned_;
};

}  // namespace

CountingFile::CountingFile(std::int64_t doubles)
    : path_(std::filesystem::temp_directory_path() /
            ("polykos-read-" + std::to_string(getpid()) + ".h5")),
      size_(doubles) {
  io::Writer writer(path_, io::Writer::Mode::replace);
  writer.create<double>("x", {&size_, 1});
  std::vector<double> slab;
  for (Index first = 0; first < size_; first += std::ssize(slab)) {
    slab.resize(std::min(Index{1} << 22, size_ - first));
    std::iota(slab.begin(), slab.end(), static_cast<double>(first));
    writer.write_rows<double>("x", first, slab);
  }
  writer.commit();
}

CountingFile::~CountingFile() {
  std::error_code ignored;
  std::filesystem::remove(path_, ignored);
}

std::shared_ptr<ReadRival> make_plain_read(const CountingFile& file, HostMemory memory) {
  return std::make_shared<PlainRead>(file, memory);
}

}  // namespace pk::bench
