#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <polykos/channels/signal.hpp>
#include <polykos/io/read_options.hpp>

namespace pk::channels::detail {

struct PipeFormat {
  /// NumPy's name for the raw numbers, in this machine's byte order. Empty for text.
  std::string dtype{};
  /// Default: 1 for raw numbers, and as many as the first line has for text.
  std::optional<Index> channels{};
  io::ReadOptions text{};
};

/// Frames from standard input, as they arrive. A frame is one sample of every channel.
class PipeInput {
 public:
  /// Waits for the first line of a text, if that has to tell the channels. Throws UsageError for an
  /// unknown type or a terminal. Every fault of the stream is an InputError.
  explicit PipeInput(PipeFormat format);

  const SignalForm& form() const { return form_; }
  bool is_text() const { return format_.dtype.empty(); }
  const std::string& dtype() const { return format_.dtype; }

  /// Drops the frames at hand and takes the next: a multiple of `unit`, up to `most`. Waits for the
  /// first `unit`, so it takes fewer only at the end. Takes none once `should_stop` holds.
  void advance(Index unit, Index most, const std::function<bool()>& should_stop);
  /// The frames at hand, as channels x samples of the whole stream.
  const io::Block& at_hand() const { return at_hand_; }
  /// Their term of a hash of every sample's bits and place.
  std::uint64_t digest() const;

  /// Some channels of all the frames at hand. Several threads may read at once.
  template <class T>
  void read(const io::Block& part, std::vector<T>& samples) const;

 private:
  Index frame_bytes() const { return form_.channels * sample_bytes_; }
  /// False if nothing came within that time.
  bool receive(int milliseconds);
  void add_text(std::string_view text);
  void add_line(std::string_view line);
  [[noreturn]] void fail_at_line(const std::string& cause) const;

  PipeFormat format_;
  SignalForm form_;
  io::ElementType stored_type_ = io::ElementType::float64;
  Index sample_bytes_ = sizeof(double);
  /// Those at hand, then all that came after them. A text's are float64.
  std::string frames_;
  io::Block at_hand_;
  std::string unfinished_line_;
  Index lines_ = 0;
  bool has_had_row_ = false;
  bool has_ended_ = false;
};

}  // namespace pk::channels::detail
