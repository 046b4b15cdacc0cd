#include <polykos/io/hdf5/collective_write.hpp>

#ifdef POLYKOS_HAS_PARALLEL_HDF5

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include <polykos/backend/mpi/link.hpp>
#include <polykos/io/detail/agreement.hpp>
#include <polykos/io/detail/text.hpp>
#include <polykos/io/hdf5/dataset.hpp>

namespace pk::io::detail {
namespace {

/// For HDF5 calls that make MPI calls.
struct CollectiveLock {
  LibraryLock hdf5;
  std::lock_guard<std::mutex> mpi{pk::detail::mpi::call_mutex()};
};

/// The ranks' places in MPI_COMM_WORLD. Empty unless each is a process of its own there.
std::vector<int> places_in_world(const Ranks& ranks) {
  int own = -1;
  {
    const std::lock_guard lock(pk::detail::mpi::call_mutex());
    int has_started = 0;
    MPI_Initialized(&has_started);
    if (has_started != 0) MPI_Comm_rank(MPI_COMM_WORLD, &own);
  }
  std::vector<int> places = ranks.each(own);
  const bool is_process = own >= 0 && std::ranges::count(places, own) == 1;
  return on_every_rank(ranks, is_process) ? places : std::vector<int>{};
}

/// A dataset that all ranks have open through MPI-IO. They make every call together.
class CollectiveDataset {
 public:
  CollectiveDataset(const std::vector<int>& places, const SharedFile& file, const std::string& name)
      : path_(file.path()) {
    const CollectiveLock lock;
    MPI_Group world = MPI_GROUP_NULL;
    MPI_Group members = MPI_GROUP_NULL;
    MPI_Comm communicator = MPI_COMM_NULL;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, static_cast<int>(places.size()), places.data(), &members);
    pk::detail::mpi::check(MPI_Comm_create_group(MPI_COMM_WORLD, members, 0, &communicator),
                           "joining the ranks that write a file");
    MPI_Group_free(&members);
    MPI_Group_free(&world);
    const Handle access(H5Pcreate(H5P_FILE_ACCESS));
    // HDF5 keeps a duplicate.
    const herr_t status = H5Pset_fapl_mpio(access.id(), communicator, MPI_INFO_NULL);
    MPI_Comm_free(&communicator);
    if (status < 0) return;
    H5Pset_all_coll_metadata_ops(access.id(), true);
    file_ = Handle(H5Fopen(file.name().c_str(), H5F_ACC_RDWR, access.id()));
    if (file_) dataset_ = Handle(H5Dopen2(file_.id(), name.c_str(), H5P_DEFAULT));
  }
  CollectiveDataset(const CollectiveDataset&) = delete;
  CollectiveDataset& operator=(const CollectiveDataset&) = delete;

  bool is_open() const { return static_cast<bool>(dataset_); }

  /// A rank that has run out of boxes takes part with none.
  void write(const Box* box, const std::byte* values) const {
    const CollectiveLock lock;
    const Handle transfer(H5Pcreate(H5P_DATASET_XFER));
    H5Pset_dxpl_mpio(transfer.id(), H5FD_MPIO_COLLECTIVE);
    const Handle type(H5Dget_type(dataset_.id()));
    if (box != nullptr) {
      const RowSelection selection(dataset_.id(), *box);
      return check(H5Dwrite(dataset_.id(), type.id(), selection.in_memory.id(),
                            selection.in_file.id(), transfer.id(), values));
    }
    const Handle nothing(H5Dget_space(dataset_.id()));
    H5Sselect_none(nothing.id());
    const std::byte unread{};
    check(H5Dwrite(dataset_.id(), type.id(), nothing.id(), nothing.id(), transfer.id(), &unread));
  }

  void close() {
    const CollectiveLock lock;
    dataset_.close();
    check(file_.close());
  }

 private:
  void check(herr_t status) const {
    if (status >= 0) return;
    throw WriteError(fmt::format("cannot write {}: {}", printable(path_.native()), last_failure()));
  }

  std::filesystem::path path_;
  Handle file_;
  Handle dataset_;
};

}  // namespace

bool can_write_collectively() { return true; }

bool write_collectively(const Ranks& ranks, const SharedFile& file, const std::string& dataset,
                        std::span<const Box> boxes,
                        const std::function<std::span<const std::byte>(std::size_t)>& values) {
  // ROMIO takes what precedes a colon for the name of a file system.
  if (file.name().native().find(':') != std::string::npos) return false;
  const std::vector<int> places = places_in_world(ranks);
  if (places.empty()) return false;
  const std::size_t rounds = ranks.all_reduce(boxes.size(), std::ranges::max);
  CollectiveDataset target(places, file, dataset);
  bool is_open = false;
  const Failure failure([&] {
    is_open = on_every_rank(ranks, target.is_open());
    for (std::size_t round = 0; is_open && round < rounds; ++round) {
      const Box* box = round < boxes.size() ? &boxes[round] : nullptr;
      const std::byte* bytes = nullptr;
      together(ranks, [&] { bytes = box != nullptr ? values(round).data() : nullptr; });
      together(ranks, [&] { target.write(box, bytes); });
    }
  });
  const Failure closing([&] { target.close(); });
  failure.throw_if_any();
  if (!is_open) return false;
  together(ranks, [&] {
    closing.throw_if_any();
    file.sync();
  });
  return true;
}

}  // namespace pk::io::detail

#else

namespace pk::io::detail {

bool can_write_collectively() { return false; }

bool write_collectively(const Ranks& /*ranks*/, const SharedFile& /*file*/,
                        const std::string& /*dataset*/, std::span<const Box> /*boxes*/,
                        const std::function<std::span<const std::byte>(std::size_t)>& /*values*/) {
  return false;
}

}  // namespace pk::io::detail

#endif
