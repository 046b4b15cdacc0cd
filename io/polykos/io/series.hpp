#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <polykos/array/array.hpp>
#include <polykos/io/detail/checkpoint_item.hpp>
#include <polykos/io/writer.hpp>

namespace pk::io {
namespace detail {
class SeriesState;
}

/// How a Series describes its frames.
struct SeriesOptions {
  /// The coordinates along each of the array's axes, for ParaView. Where there are none, the index.
  std::vector<std::vector<double>> axes{};
};

/// An array's values at many steps, in an HDF5 file that grows: `/frames/NAME`, with one more
/// dimension in front, and `/frames/step`. A frame costs the same however many came before it. Any
/// HDF5 reader may open the file at any moment, also after a kill, and finds whole frames. During a
/// run, it must open the datasets within 3 seconds of the file. An XDMF file beside it describes
/// numbers of rank 1 to 3 to ParaView.
///
/// Give it to `Checkpoint::add`, and a resumed run has the frames of an unbroken one. Use it on the
/// group's thread. All the group's ranks make the same calls, and each writes its own part.
class Series {
 public:
  /// For frames of this array's shape. Throws WriteError if the path cannot be written. What is
  /// there stays until the first frame replaces it.
  template <class T, int Rank, class Layout>
  Series(const std::filesystem::path& path, const std::string& name,
         const Array<T, Rank, Layout>& like, const SeriesOptions& options = {})
      : Series(path, item_of(name, like), std::is_arithmetic_v<T>, options) {}
  Series(const Series&) = delete;
  Series& operator=(const Series&) = delete;
  /// Waits as `wait` does, and drops a failure.
  ~Series();

  /// The XDMF file of a series at this path, which has `.xdmf` in place of its extension.
  static std::filesystem::path xdmf_path(const std::filesystem::path& path);

  /// Waits for the queued work, copies the array and writes the copy in the background. No frame is
  /// skipped: it first waits for the one before, and throws if that failed. Steps must increase.
  template <class T, int Rank, class Layout>
  void append(Index step, const Array<T, Rank, Layout>& array) {
    append_item(step, item_of({}, array));
  }
  /// How many frames there are, restored ones included.
  Index size() const;
  /// Returns once every frame is on the disk, and readers see it. Throws WriteError.
  void wait();

  /// Waits, and ends the series. Rank 0 gets a Writer, whose commit adds results to the file
  /// without copying the frames. A run that goes on from a checkpoint drops those results again.
  std::optional<Writer> finish();

 private:
  friend class Checkpoint;

  template <class T, int Rank, class Layout>
  static detail::CheckpointItem item_of(const std::string& name,
                                        const Array<T, Rank, Layout>& array) {
    const auto extents = array.shape().extents;
    return {detail::layout_of<T, std::uint8_t>(name, {extents.begin(), extents.end()}),
            pk::detail::Internals::state(array)};
  }
  Series(const std::filesystem::path& path, const detail::CheckpointItem& like, bool holds_numbers,
         const SeriesOptions& options);
  void append_item(Index step, detail::CheckpointItem item);

  std::shared_ptr<detail::SeriesState> state_;
};

}  // namespace pk::io
