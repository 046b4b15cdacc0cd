#pragma once

#include <string>

namespace pk {

/// While any of these lives, its signals are noted instead of ending the process, and every watch
/// sees them. Ctrl-C a second or more after the first signal does end it.
class InterruptWatch {
 public:
  /// Which to note.
  enum class Signals {
    /// SIGINT, unless the process ignores it.
    keyboard,
    /// SIGINT, SIGTERM, SIGUSR1, SIGUSR2 and SIGXCPU, ignored or not: a batch script that forwards
    /// them has to start the program in the background, where the shell makes it ignore SIGINT.
    /// Also SIGHUP, unless it is ignored, as under `nohup`.
    scheduler
  };

  /// Installs the handlers. The last watch of a signal puts the earlier one back.
  explicit InterruptWatch(Signals signals = Signals::keyboard);
  ~InterruptWatch();
  InterruptWatch(const InterruptWatch&) = delete;
  InterruptWatch& operator=(const InterruptWatch&) = delete;

  /// The first that came, or 0.
  int signal() const;
  /// Whether any has come.
  bool has_fired() const { return signal() != 0; }

  /// Makes the living watches fire as if this signal had come. Any thread may call it.
  static void fire(int signal);

 private:
  Signals signals_;
};

/// Such as "SIGTERM".
std::string signal_name(int signal);

}  // namespace pk
