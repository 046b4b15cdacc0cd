#include "baselines/channels/channels.hpp"

#include <algorithm>
#include <vector>

#include "baselines/channels/channels_kernel.hpp"
#include "baselines/common/crew.hpp"
#include "baselines/common/cuda_support.hpp"

namespace pk::bench::fir {
namespace {

constexpr int round_size = channel_count * block_size;

template <class T>
using HostBuffer = std::unique_ptr<T[], Releaser<cudaFreeHost>>;
using Stream = std::unique_ptr<CUstream_st, Releaser<cudaStreamDestroy>>;

template <class T>
HostBuffer<T> allocate_pinned(std::size_t count) {
  void* memory = nullptr;
  check_cuda(cudaMallocHost(&memory, count * sizeof(T)), "cudaMallocHost");
  return HostBuffer<T>(static_cast<T*>(memory));
}

Stream make_stream() {
  cudaStream_t stream = nullptr;
  check_cuda(cudaSetDevice(0), "cudaSetDevice");
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return Stream(stream);
}

template <class T>
void copy(T* to, const T* from, std::size_t count, cudaMemcpyKind kind, const Stream& stream) {
  check_cuda(cudaMemcpyAsync(to, from, count * sizeof(T), kind, stream.get()), "a copy");
}

void finish(const Stream& stream) {
  check_cuda(cudaStreamSynchronize(stream.get()), "waiting for a stream");
}

HostBuffer<float> pinned_signal() {
  auto signal = allocate_pinned<float>(period * round_size);
  for (int at = 0; at < period * round_size; ++at) {
    signal[at] =
        sample(at / block_size % channel_count, at / round_size * block_size + at % block_size);
  }
  return signal;
}

class Threads final : public ThreadsRival {
 public:
  Threads(int threads, int rounds, bool waits_for_each_block)
      : streams_(threads),
        rounds_(rounds),
        waits_for_each_block_(waits_for_each_block),
        crew_(threads, [this](int thread) { feed(thread); }) {
    std::ranges::generate(streams_, make_stream);
    std::vector<float> taps(tap_count);
    for (int k = 0; k < tap_count; ++k) taps[k] = tap(k);
    const std::vector<float> rest(channel_count * history_size);
    copy(taps_.get(), taps.data(), taps.size(), cudaMemcpyHostToDevice, streams_[0]);
    copy(history_.get(), rest.data(), rest.size(), cudaMemcpyHostToDevice, streams_[0]);
    finish(streams_[0]);
  }

  LastBlock last_block(int channel) const override {
    const Filtered& last = results_[(rounds_ - 1) % period * channel_count + channel];
    return {last.samples, last.power};
  }

 private:
  void issue() override { crew_.run(); }
  void wait() override {}

  void feed(int thread) {
    const Stream& stream = streams_[thread];
    float* const input = inputs_.get() + thread * block_size;
    Filtered* const output = outputs_.get() + thread;
    const int step = static_cast<int>(streams_.size());
    for (int round = 0; round < rounds_; ++round) {
      for (int channel = thread; channel < channel_count; channel += step) {
        const int block = round % period * channel_count + channel;
        copy(input, &signal_[block * block_size], block_size, cudaMemcpyHostToDevice, stream);
        filter_block<<<1, filter_threads, 0, stream.get()>>>(
            input, taps_.get(), history_.get() + channel * history_size, output);
        copy(&results_[block], output, 1, cudaMemcpyDeviceToHost, stream);
        if (waits_for_each_block_) finish(stream);
      }
    }
    check_cuda(cudaGetLastError(), "launching the filter");
    finish(stream);
  }

  std::vector<Stream> streams_;
  int rounds_;
  bool waits_for_each_block_;
  HostBuffer<float> signal_ = pinned_signal();
  HostBuffer<Filtered> results_ = allocate_pinned<Filtered>(period * channel_count);
  DeviceBuffer<float> taps_ = allocate_on_device<float>(tap_count);
  DeviceBuffer<float> history_ = allocate_on_device<float>(channel_count * history_size);
  DeviceBuffer<float> inputs_ = allocate_on_device<float>(streams_.size() * block_size);
  DeviceBuffer<Filtered> outputs_ = allocate_on_device<Filtered>(streams_.size());
  Crew crew_;
};

class Link final : public Rival {
  void issue() override {
    const int at = calls_++ % period * round_size;
    copy(input_.get(), &signal_[at], round_size, cudaMemcpyHostToDevice, up_);
    copy(&results_[at], output_.get(), round_size, cudaMemcpyDeviceToHost, down_);
  }

  void wait() override {
    finish(up_);
    finish(down_);
  }

  Stream up_ = make_stream();
  Stream down_ = make_stream();
  HostBuffer<float> signal_ = pinned_signal();
  HostBuffer<float> results_ = allocate_pinned<float>(period * round_size);
  DeviceBuffer<float> input_ = allocate_on_device<float>(round_size);
  DeviceBuffer<float> output_ = allocate_on_device<float>(round_size);
  int calls_ = 0;
};

}  // namespace

std::shared_ptr<ThreadsRival> make_threads(int threads, int rounds, bool waits_for_each_block) {
  return std::make_shared<Threads>(threads, rounds, waits_for_each_block);
}

std::shared_ptr<Rival> make_link() { return std::make_shared<Link>(); }

}  // namespace pk::bench::fir
