#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include <polykos/array/array.hpp>
#include <polykos/array/replicated.hpp>
#include <polykos/comm/ranks.hpp>
#include <polykos/io/detail/checkpoint_item.hpp>

namespace pk {
template <class T>
class Scalar;
}

namespace pk::io {

class Series;
class SharedSegments;

/// When a Checkpoint saves, and who takes part.
struct CheckpointOptions {
  /// Whether to go on from a checkpoint that exists. Otherwise one that exists is refused.
  bool resume = false;
  /// A save falls due at each multiple of so many steps; with 0, once every `period`.
  Index every = 0;
  /// The most that a snapshot may take of all devices' memory together.
  Index most_device_bytes = std::numeric_limits<Index>::max();
  /// The most that it may take of a host's.
  Index most_host_bytes = std::numeric_limits<Index>::max();
  /// Receives each warning, on the calling thread. Default: a line on standard error.
  std::function<void(const std::string&)> warn{};
  /// Who takes part. Default: `Ranks::world()`. With `Ranks{}`, this process alone.
  std::optional<Ranks> ranks{};
  /// The time between saves, if `every` is 0.
  std::chrono::duration<double> period = std::chrono::minutes(1);
  /// The run is stopped as by a signal, early enough to have saved by this time.
  std::optional<std::chrono::steady_clock::time_point> deadline{};
  /// Is told, on rank 0, the step from which `restore` goes on, if it found one.
  std::function<void(Index)> on_resume{};
};

/// A signal or the deadline asked the program to stop, and its work has been saved.
class Stopped : public Error {
 public:
  /// For a run that this signal stopped, and that was saved at this step.
  Stopped(int signal, const std::string& message, Index step = 0)
      : Error(message), signal_(signal), step_(step) {}
  /// 128 plus the signal, as shells and batch schedulers expect, or 4 at the deadline.
  int exit_status() const;
  /// The signal's name, or "the time limit".
  std::string cause() const;
  /// The step that was saved.
  Index step() const { return step_; }

 private:
  int signal_;
  Index step_;
};

/// Which run a checkpoint file belongs to, and how far that has come.
struct CheckpointSummary {
  /// The step from which a resumed run goes on.
  Index step = 0;
  /// What `expect` and `note` were given.
  std::map<std::string, std::string> parameters;
};

/// Nothing if the file is no checkpoint. Throws InputError if it is damaged, or of a newer format.
std::optional<CheckpointSummary> read_checkpoint_summary(const std::filesystem::path& path);

/// The state of a run, kept in an HDF5 file from which it can go on with any devices. Call `expect`
/// and `add`, then `restore`, then `run` or the saves. One thread at a time may use it: the group's
/// own, if it holds anything on the devices. A kill at any moment leaves a good checkpoint.
///
/// While it lives, the signals of a scheduler (see InterruptWatch) are only noted, for `run` and
/// `stop_if_signalled`.
///
/// All its ranks make the same calls, and a signal to one stops all. Each writes its own part of
/// every array; if they do not share a file system, rank 0 warns and writes all parts. Only rank 0
/// warns. Host numbers and segments are saved from rank 0, and every rank gets them back.
class Checkpoint {
 public:
  /// Locks the path and verifies what is there. Throws WriteError if it cannot be written,
  /// UsageError if another run has it, and InputError if files exist and none verifies.
  explicit Checkpoint(const std::filesystem::path& path, CheckpointOptions options = {});
  Checkpoint(const Checkpoint&) = delete;
  Checkpoint& operator=(const Checkpoint&) = delete;
  /// Waits for a running save, and drops its failure. Call `wait` to hear of that.
  ~Checkpoint();

  /// Every file that a checkpoint at this path may write or remove.
  static std::vector<std::filesystem::path> files(const std::filesystem::path& path);
  /// Those that it was made with.
  const CheckpointOptions& options() const;

  /// Notes something that the results depend on. `restore` refuses a checkpoint that differs in it.
  void expect(const std::string& name, const std::string& value);
  /// Records a setting that a resumed run may change. With no value, it is not set in this run.
  void note(const std::string& name, const std::optional<std::string>& value);

  /// Registers state, in place of what had that name before. An element that is not a number is
  /// stored as a row of bytes, or of doubles with `add<double>`.
  template <class Part = std::uint8_t, class T, int Rank, class Layout>
  void add(const std::string& name, const Array<T, Rank, Layout>& array) {
    const auto extents = array.shape().extents;
    add_item({detail::layout_of<T, Part>(name, {extents.begin(), extents.end()}),
              pk::detail::Internals::state(array)});
  }
  /// An array whose number of rows changes during the run. `restore` accepts any saved extent of
  /// its split dimension, and all ranks then call `resize` with it.
  template <class Part = std::uint8_t, class T, int Rank, class Layout>
  void add(const std::string& name, const Array<T, Rank, Layout>& array,
           std::function<void(Index rows)> resize) {
    const auto extents = array.shape().extents;
    add_item({detail::layout_of<T, Part>(name, {extents.begin(), extents.end()}),
              pk::detail::Internals::state(array), std::move(resize)});
  }
  template <class Part = std::uint8_t, class T>
  void add(const std::string& name, const Replicated<T>& table) {
    add_item(
        {detail::layout_of<T, Part>(name, {table.size()}), pk::detail::Internals::state(table)});
  }
  template <class Part = std::uint8_t, class T>
  void add(const std::string& name, const Scalar<T>& scalar) {
    scalar.group();  // refuses one that was moved from
    add_item({detail::layout_of<T, Part>(name, {}), pk::detail::Internals::state(scalar)});
  }
  /// A number on the host, which must outlive the saves.
  template <class T>
  requires std::is_arithmetic_v<T> &&
      (!std::is_const_v<T>)void add(const std::string& name, T& number) {
    add_item({detail::layout_of<T, std::uint8_t>(name, {}), reinterpret_cast<std::byte*>(&number)});
  }
  /// A save then covers the frames appended before it, and `restore` drops the later ones.
  void add(const Series& series);

  /// Loads the state and returns its step, or returns 0 if there is no checkpoint. Throws
  /// InputError, with nothing changed, if a parameter, shape or type differs.
  Index restore();
  /// The same for a run that ends at this step. It also refuses a checkpoint that is past it.
  Index restore(Index end);

  /// Takes the run to step `end`, with the saves that fall due and a last one, and waits for that.
  /// `advance(first, count)` queues so many steps and returns how many ran, as `repeat` does; fewer
  /// end the run. Each call takes a fraction of a second, and between calls a signal makes this
  /// save and throw Stopped. Returns the step that was reached.
  Index run(Index end, const std::function<Index(Index first, Index count)>& advance);

  /// Waits for the queued work, takes a snapshot and writes that in the background. While an
  /// earlier save is running it does nothing, and returns false. If that one failed, it throws.
  bool save(Index step);
  /// Calls `save` if the options say that one is due at this step.
  void save_if_due(Index step);
  /// Returns once this step is on the disk, and writes nothing if it is there already.
  void save_and_wait(Index step);
  /// After a signal, or near the deadline, saves and throws Stopped.
  void stop_if_signalled(Index step);
  /// Waits for a running save. Throws WriteError if it failed.
  void wait();

  /// Keeps a finished result, made of these parts end to end. Later saves cover it without writing
  /// it again.
  void add_segment(std::initializer_list<std::span<const std::byte>> parts);
  /// Visits the segments so far, restored ones included, in order.
  void for_each_segment(const std::function<void(std::span<const std::byte>)>& visit) const;
  /// For when the results are safe elsewhere. What remains is a checkpoint of step 0.
  void discard_segments();

 private:
  friend SharedSegments;

  void add_item(detail::CheckpointItem item);

  class State;
  std::unique_ptr<State> state_;
};

}  // namespace pk::io
