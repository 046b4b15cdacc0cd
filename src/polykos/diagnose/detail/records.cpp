#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <string_view>
#include <unordered_map>

#include <polykos/diagnose/detail/records.hpp>
#include <polykos/support/error.hpp>

namespace pk::diagnose::detail {
namespace {

using Json = nlohmann::json;

Key key_named(std::string_view name) {
  static const std::unordered_map<std::string_view, Key> keys{
      {"format", Key::format},
      {"version", Key::version},
      {"host", Key::host},
      {"program", Key::program},
      {"source", Key::source},
      {"timed", Key::timed},
      {"origin_ns", Key::origin_ns},
      {"merged", Key::merged},
      {"rank", Key::rank},
      {"ranks", Key::ranks},
      {"clock", Key::clock},
      {"clock_offset_ns", Key::clock_offset_ns},
      {"clock_error_ns", Key::clock_error_ns},
      {"sent", Key::sent},
      {"received", Key::received},
      {"complete", Key::complete},
      {"dropped_events", Key::dropped_events},
      {"ph", Key::ph},
      {"cat", Key::cat},
      {"name", Key::name},
      {"pid", Key::pid},
      {"tid", Key::tid},
      {"ts", Key::ts},
      {"dur", Key::dur},
      {"device", Key::device},
      {"kind", Key::kind},
      {"uuid", Key::uuid},
      {"sms", Key::sms},
      {"index", Key::index},
      {"stream", Key::stream},
      {"lane", Key::lane},
      {"default_stream", Key::default_stream},
      {"correlation", Key::correlation},
      {"graph", Key::graph},
      {"blocks", Key::blocks},
      {"bytes", Key::bytes},
      {"direction", Key::direction},
      {"from", Key::from},
      {"to", Key::to},
      {"host_address", Key::host_address},
      {"route", Key::route},
      {"for", Key::waits_for}};
  const auto found = keys.find(name);
  return found == keys.end() ? Key::unknown : found->second;
}

/// Follows nlohmann's SAX events. Anything nested deeper than we expect is skipped.
class Handler {
 public:
  explicit Handler(const std::function<void(const Record&)>& take) : take_(take) {}

  std::size_t error_position = 0;

  bool null() { return true; }
  bool binary(Json::binary_t& /*value*/) { return true; }
  bool boolean(bool value) { return number_unsigned(value ? 1 : 0); }
  bool number_integer(std::int64_t value) { return number(static_cast<double>(value), value); }
  bool number_unsigned(std::uint64_t value) { return number(static_cast<double>(value), value); }
  bool number_float(double value, const std::string& /*text*/) {
    return number(value, value >= 0 && value < 0x1p64 ? static_cast<std::uint64_t>(value) : 0);
  }
  bool string(std::string& value) {
    if (is_at_value()) record_.set(key_, value);
    return true;
  }

  bool key(std::string& name) {
    if (depth_ == 1) enter_section(name);
    if (depth_ == record_depth_) in_args_ = name == "args";
    if (is_at_value())
      key_ = depth_ > record_depth_ && name == "name" ? Key::device_name : key_named(name);
    return true;
  }

  bool start_object(std::size_t /*size*/) {
    if (++depth_ == record_depth_) record_.clear();
    return true;
  }
  bool end_object() {
    if (depth_-- == record_depth_) take_(record_);
    return true;
  }
  bool start_array(std::size_t /*size*/) {
    ++depth_;
    return true;
  }
  bool end_array() {
    --depth_;
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const Json::exception& /*error*/) {
    error_position = position;
    return false;
  }

 private:
  static constexpr int nowhere = -9;

  void enter_section(std::string_view name) {
    record_.section = name == "otherData"  ? Record::header
                      : name == "metadata" ? Record::footer
                                           : Record::event;
    record_depth_ = record_.section != Record::event ? 2 : name == "traceEvents" ? 3 : nowhere;
  }

  bool is_at_value() const {
    return depth_ == record_depth_ || (in_args_ && depth_ == record_depth_ + 1);
  }

  bool number(double value, std::uint64_t whole) {
    if (is_at_value()) record_.set(key_, value, whole);
    if (depth_ <= record_depth_) return true;
    if (key_ == Key::waits_for) record_.waits_for.push_back(whole);
    if (key_ == Key::sent) record_.sent.push_back(whole);
    if (key_ == Key::received) record_.received.push_back(whole);
    return true;
  }

  const std::function<void(const Record&)>& take_;
  Record record_;
  Key key_ = Key::unknown;
  int depth_ = 0;
  int record_depth_ = nowhere;
  bool in_args_ = false;
};

}  // namespace

Parsed read_records(const std::filesystem::path& file,
                    const std::function<void(const Record&)>& take) {
  const auto unreadable = [&] {
    return InputError(fmt::format("{}: cannot be read: {}", file.string(), std::strerror(errno)));
  };
  std::ifstream stream(file, std::ios::binary);
  if (!stream) throw unreadable();
  Handler handler(take);
  try {
    if (Json::sax_parse(stream, &handler)) return {};
  } catch (const std::ios::failure&) {
    throw unreadable();
  }
  return {stream.eof() ? Parsed::cut_short : Parsed::not_json, handler.error_position};
}

}  // namespace pk::diagnose::detail
