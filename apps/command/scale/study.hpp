#pragma once

#include <optional>
#include <string>
#include <vector>

#include <polykos/diagnose/explanation.hpp>

// What `polykos scale` found, as plain data, and what follows from it.
namespace pk::command {

/// The runs at one count.
struct Trial {
  int devices = 0;
  std::string hardware{};
  std::vector<double> seconds{};  ///< One for each timed run; never empty.
  /// Of every run of this problem, warm-up included. Empty if the program gave none.
  std::vector<std::string> digests{};
  std::optional<diagnose::Explanation> explanation{};
  std::optional<int> ranks{};  ///< Under a launcher. `devices` counts those of all ranks.
  bool do_ranks_share_a_gpu = false;

  /// What the study varies: the ranks under a launcher, and otherwise the devices.
  int count() const { return ranks.value_or(devices); }
  /// Such as "4 devices" or "1 rank".
  std::string text() const;
  double median() const;
};

/// The main reason why a trial falls short of the ideal.
struct Loss {
  std::string cause;
  std::string evidence;
  std::string fix;
};

struct Study {
  std::string command;
  bool is_weak = false;
  bool is_simulated = false;
  std::string backend{};  ///< Empty if the program did not say.
  /// By rising device count. The others are compared with the first.
  std::vector<Trial> trials{};
  std::vector<std::string> notes{};

  /// Of a trial's speed over the first's, if every device added its full share.
  double ideal_speedup(const Trial& trial) const;
  /// In weak scaling it counts the added work. Nothing where times mean nothing.
  std::optional<double> speedup(const Trial& trial) const;
  std::optional<double> efficiency(const Trial& trial) const;
  /// Nothing if the trial is within 5% of the ideal, or was not traced.
  std::optional<Loss> main_loss(const Trial& trial) const;

  /// Nothing if there was nothing to compare. Weak trials differ in size, so each stands alone.
  std::optional<bool> has_same_bits(const Trial& trial) const;
  std::optional<bool> has_same_bits() const;

  /// One sentence.
  std::string verdict() const;
};

using diagnose::duration_text;

/// Such as "1 device" or "4 devices".
std::string devices_text(int count);

}  // namespace pk::command
