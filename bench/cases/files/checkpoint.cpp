#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <string>
#include <vector>

#include <polykos/exchange/deep_copy.hpp>
#include <polykos/heat/relaxation.hpp>
#include <polykos/io/checkpoint.hpp>
#include <polykos/io/reader.hpp>
#include <polykos/io/series.hpp>
#include <polykos/workload/digest.hpp>

#include "cases/common/devices.hpp"
#include "harness/expect.hpp"

namespace pk::bench {
namespace {

namespace fs = std::filesystem;
using Relaxation = heat::detail::Relaxation<2>;

constexpr Index n = 8192;
/// `heat` from one first field, with and without saves or frames in the temporary folder.
class SavedHeat {
 public:
  SavedHeat(Index saves, double seconds_between_saves)
      : first_(devices(), "u", {n, n}, Halo{1}), saves_(saves) {
    std::vector<double> values(n * n);
    for (Index k = 0; k < n * n; ++k) values[k] = std::sin(static_cast<double>(k));
    deep_copy(first_, values);
    // These also warm the kernels up.
    constexpr Index trial_steps = 2000;
    Relaxation(clone(first_, "u")).run({10});
    const double seconds = Relaxation(clone(first_, "u")).run({trial_steps}).seconds;
    every_ = static_cast<Index>(seconds_between_saves / seconds * trial_steps);
  }
  SavedHeat(const SavedHeat&) = delete;
  SavedHeat& operator=(const SavedHeat&) = delete;
  ~SavedHeat() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  Index steps() const { return saves_ * every_; }

  void run_plain() {
    Relaxation relaxation(clone(first_, "u"));
    plain_seconds_ = relaxation.run({steps()}).seconds;
    plain_digest_ = relaxation.digest();
  }

  /// The last save follows the last step, so nothing hides it.
  void run_saving() {
    fs::remove_all(folder_);
    fs::create_directories(folder_);
    io::Checkpoint checkpoint(folder_ / "heat.h5", {.every = every_});
    Relaxation relaxation(clone(first_, "u"));
    saving_seconds_ = relaxation.run({.steps = steps(), .checkpoint = &checkpoint}).seconds;
    saving_digest_ = relaxation.digest();
  }

  /// Nothing hides the last frame either.
  void run_with_frames() {
    fs::remove_all(folder_);
    fs::create_directories(folder_);
    Relaxation relaxation(clone(first_, "u"));
    io::Series frames(folder_ / "frames.h5", "u", relaxation.field());
    saving_seconds_ =
        relaxation.run({.steps = steps(), .frames = &frames, .frame_every = every_}).seconds;
    saving_digest_ = relaxation.digest();
  }

  // What the command reports as `seconds`: without start-up, and with the last sync.
  double plain_seconds() const { return plain_seconds_; }
  double saving_seconds() const { return saving_seconds_; }

  void check_frames() const {
    expect_equal("the digest with frames", saving_digest_, plain_digest_);
    const io::Reader frames((folder_ / "frames.h5:/frames/u").native());
    expect_equal("the frames", frames.shape().front(), saves_);
    std::vector<double> values(n * n);
    frames.read_rows<double>(saves_ - 1, values);
    expect_equal("the last frame's digest", workload::detail::digest_of({values}), plain_digest_);
  }

  void check_saves() const {
    expect_equal("the digest with saves", saving_digest_, plain_digest_);
    // From the save before the last, which also shows that it was not skipped.
    fs::rename(folder_ / "heat.h5.prev", folder_ / "heat.h5");
    io::Checkpoint checkpoint(folder_ / "heat.h5", {.resume = true});
    Relaxation relaxation(clone(first_, "u"));
    double first_share = 1;
    const auto note = [&](double share) { first_share = std::min(first_share, share); };
    relaxation.run({.steps = steps(), .progress = note, .checkpoint = &checkpoint});
    expect_near("the saves before the last", first_share * static_cast<double>(saves_),
                static_cast<double>(saves_ - 1), 1e-9);
    expect_equal("the digest after resuming", relaxation.digest(), plain_digest_);
  }

 private:
  fs::path folder_ = fs::temp_directory_path() / ("polykos-bench-" + std::to_string(getpid()));
  Array<double, 2> first_;
  Index saves_;
  Index every_ = 0;
  double plain_seconds_ = 0;
  double saving_seconds_ = 0;
  std::uint64_t plain_digest_ = 0;
  std::uint64_t saving_digest_ = 0;
};

Comparison against_plain(const std::shared_ptr<SavedHeat>& heat, const std::string& rival,
                         std::function<void()> run, std::function<void()> check) {
  Comparison comparison{
      {"polykos", std::move(run), false, [=] { return heat->saving_seconds(); }},
      {{rival, [=] { heat->run_plain(); }, false, [=] { return heat->plain_seconds(); }}},
      std::move(check),
      static_cast<double>(heat->steps()),
      16.0 * n * n};
  // A run takes half a minute.
  comparison.warm_up_runs = 0;
  comparison.timed_runs = 1;
  return comparison;
}

Comparison checkpoint_hidden() {
  const auto heat = std::make_shared<SavedHeat>(6, 5);
  return against_plain(
      heat, "no_checkpoint", [=] { heat->run_saving(); }, [=] { heat->check_saves(); });
}

Comparison frames_hidden() {
  const auto heat = std::make_shared<SavedHeat>(15, 2);
  return against_plain(
      heat, "no_frames", [=] { heat->run_with_frames(); }, [=] { heat->check_frames(); });
}

[[maybe_unused]] const bool registered =
    register_comparison("checkpoint_hidden", checkpoint_hidden) &&
    register_comparison("frames_hidden", frames_hidden);

}  // namespace
}  // namespace pk::bench
