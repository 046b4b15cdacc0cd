#include <algorithm>
#include <utility>

#include <polykos/backend/mpi/gpu_support.hpp>
#include <polykos/backend/mpi/link.hpp>
#include <polykos/support/error.hpp>

namespace pk::detail::mpi {
namespace {

/// MPI counts in an int.
constexpr std::size_t largest_piece = std::size_t{1} << 30;

class MpiCommunicator final : public Communicator {
 public:
  explicit MpiCommunicator(std::shared_ptr<Link> link)
      : link_(std::move(link)), tag_(link_->next_tag()) {}

  int rank() const override { return link_->rank(); }
  int size() const override { return link_->size(); }

  bool takes_gpu_memory() const override {
    const std::lock_guard lock(call_mutex());
    return claims_cuda_support();
  }
  void set_timeout(std::chrono::seconds timeout) override { timeout_ = timeout; }

  void exchange(std::span<const Outgoing> sends, std::span<const Incoming> receives) override {
    link_->require_permitted_thread();
    try {
      post(receives, MPI_Irecv);
      post(sends, MPI_Isend);
      await_requests();
    } catch (...) {
      abandon_requests();
      throw;
    }
    requests_.clear();
    peers_.clear();
  }

  std::optional<int> next_sender() override {
    link_->require_permitted_thread();
    int has_come = 0;
    MPI_Status status;
    {
      const std::lock_guard lock(call_mutex());
      check(MPI_Iprobe(MPI_ANY_SOURCE, tag_, link_->handle(), &has_come, &status), "listening");
    }
    if (has_come != 0) return status.MPI_SOURCE;
    link_->require_present(std::nullopt);
    return std::nullopt;
  }

  std::shared_ptr<Communicator> duplicate() override { return make_communicator(link_); }

 private:
  template <class Byte, class Start>
  void post(std::span<const Parcel<Byte>> parcels, const Start& start) {
    const std::lock_guard lock(call_mutex());
    for (const auto& [peer, bytes] : parcels) {
      for (std::size_t done = 0; done < bytes.size(); done += largest_piece) {
        peers_.push_back(peer);
        link_->note_partner(peer);
        check(start(bytes.data() + done,
                    static_cast<int>(std::min(largest_piece, bytes.size() - done)), MPI_BYTE, peer,
                    tag_, link_->handle(), &requests_.emplace_back(MPI_REQUEST_NULL)),
              "starting a message");
      }
    }
  }

  void await_requests() {
    const Backoff backoff;
    for (std::size_t next = 0; next < requests_.size();) {
      int is_done = 0;
      {
        const std::lock_guard lock(call_mutex());
        check(MPI_Test(&requests_[next], &is_done, MPI_STATUS_IGNORE), "passing a message");
      }
      if (is_done != 0) {
        ++next;
        continue;
      }
      if (backoff.waited() > std::chrono::milliseconds(100)) link_->require_present(peers_[next]);
      if (timeout_ && backoff.waited() > *timeout_) {
        throw DeviceError("MPI did not deliver a message in time");
      }
      backoff.pause();
    }
  }

  void abandon_requests() noexcept {
    const std::lock_guard lock(call_mutex());
    for (MPI_Request& request : requests_) {
      if (request == MPI_REQUEST_NULL) continue;
      MPI_Cancel(&request);
      MPI_Request_free(&request);
    }
    requests_.clear();
    peers_.clear();
  }

  std::shared_ptr<Link> link_;
  int tag_;
  std::optional<std::chrono::seconds> timeout_;
  std::vector<MPI_Request> requests_;
  std::vector<int> peers_;
};

}  // namespace

std::shared_ptr<Communicator> make_communicator(std::shared_ptr<Link> link) {
  return std::make_shared<MpiCommunicator>(std::move(link));
}

}  // namespace pk::detail::mpi
