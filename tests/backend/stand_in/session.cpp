#include "session.hpp"

#include <algorithm>
#include <cstring>

namespace pk::stand_in {
namespace {

class StandInSpace final : public detail::Space {
 public:
  explicit StandInSpace(Stream& stream) : stream_(stream) {
    ++enter()->spaces;
    // Kokkos zeroes a new instance's scratch there.
    machine().gpus[stream_.gpu].is_default_stream_busy = true;
  }

  ~StandInSpace() override {
    --stream_.spaces;
    if (is_abandoned_) return;
    enter();
    Machine& m = machine();
    const auto needs_it = [&](const Graph& graph) {
      return graph.origin == &stream_ && !graph.is_destroyed;
    };
    if (m.gpus[stream_.gpu].has_failed) m.refuse("an instance destroyed on a failed GPU");
    if (!m.schedule.is_done(stream_.last)) m.refuse("an instance destroyed with work queued");
    if (std::ranges::any_of(m.graphs, needs_it)) m.refuse("an instance destroyed before its graph");
  }

  void copy(const std::string& /*label*/, void* to, const void* from,
            std::size_t bytes) const override {
    cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, enter());
  }

  // The same rules hold for a kernel as for a copy.
  void copy_by_kernel(const std::string& label, void* to, const void* from,
                      std::size_t bytes) const override {
    copy(label, to, from, bytes);
  }

  void copy_boxes(const std::string& /*label*/,
                  std::span<const detail::PlacedBox> boxes) const override {
    for (const detail::PlacedBox& each : boxes) {
      launch(enter(),
             {{{each.to, 1}, {each.from, 1}}, [=] { each.box.run_on_host(each.to, each.from); }});
    }
  }

  void zero(const std::string& /*label*/, void* to, std::size_t bytes) const override {
    if (bytes > 0) launch(enter(), {{{to, bytes}}, [=] { std::memset(to, 0, bytes); }});
  }

  cudaStream_t enter() const {
    cudaSetDevice(stream_.gpu);
    return &stream_;
  }
  const Stream& stream() const { return stream_; }
  void abandon() { is_abandoned_ = true; }

 private:
  Stream& stream_;
  bool is_abandoned_ = false;
};

class StandInSession final : public detail::Session {
 public:
  ~StandInSession() override {
    if (!machine().leaks().empty()) machine().refuse("Kokkos finalised before the rest");
  }

  std::unique_ptr<detail::Space> make_space(void* stream) override {
    return std::make_unique<StandInSpace>(*static_cast<cudaStream_t>(stream));
  }

  void abandon(std::unique_ptr<detail::Space> space) noexcept override {
    auto& own = static_cast<StandInSpace&>(*space);
    if (!machine().gpus[own.stream().gpu].has_failed) {
      machine().refuse("an instance abandoned on a working GPU");
    }
    own.abandon();
  }

  void note_allocation(const std::string& /*label*/, bool /*pinned*/, const void* /*memory*/,
                       std::size_t /*bytes*/) override {}
  void note_release(const std::string& /*label*/, bool /*pinned*/, const void* /*memory*/,
                    std::size_t /*bytes*/) override {}
};

}  // namespace

std::shared_ptr<detail::Session> make_session() { return std::make_shared<StandInSession>(); }

const Stream& stream_of(const detail::Space& space) {
  return static_cast<const StandInSpace&>(space).stream();
}

void launch(const detail::Space& space, Kernel kernel) {
  launch(static_cast<const StandInSpace&>(space).enter(), std::move(kernel));
}

}  // namespace pk::stand_in
