#pragma once

namespace pk {

/// While any of these lives, its signals are noted instead of ending the process, and every watch
/// sees them. Ctrl-C a second or more after the first signal does end it.
class InterruptWatch {
 public:
  enum class Signals {
    /// SIGINT, unless the process ignores it.
    keyboard,
    /// SIGINT, SIGTERM and SIGUSR1, ignored or not: a batch script that forwards them has to start
    /// the program in the background, where the shell makes it ignore SIGINT.
    scheduler
  };

  explicit InterruptWatch(Signals signals = Signals::keyboard);
  ~InterruptWatch();
  InterruptWatch(const InterruptWatch&) = delete;
  InterruptWatch& operator=(const InterruptWatch&) = delete;

  /// The first that came, or 0.
  int signal() const;
  bool has_fired() const { return signal() != 0; }

 private:
  Signals signals_;
};

}  // namespace pk
