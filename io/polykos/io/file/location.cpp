#include <polykos/io/location.hpp>

#include <fmt/format.h>

#include <polykos/io/detail/text.hpp>
#include <polykos/io/file/format.hpp>
#include <polykos/support/error.hpp>

namespace pk::io {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t nowhere = std::string_view::npos;

bool is_existing_file(std::string_view path) {
  std::error_code ignored;
  return fs::exists(path, ignored) && !fs::is_directory(path, ignored);
}

bool has_hdf5_extension(std::string_view path) { return detail::has_hdf5_extension(path); }
bool has_any_extension(std::string_view path) { return fs::path(path).has_extension(); }

// The first position, at a colon or the end, before which `names_file` accepts the text.
std::size_t first_split(std::string_view text, bool (*names_file)(std::string_view)) {
  for (std::size_t colon = text.find(':'); colon != nowhere; colon = text.find(':', colon + 1)) {
    if (names_file(text.substr(0, colon))) return colon;
  }
  return names_file(text) ? text.size() : nowhere;
}

// The longest name wins, so that "run" does not hide "run:2.h5".
std::size_t end_of_existing_file(std::string_view text) {
  for (std::size_t end = text.size(); end != nowhere && end > 0; end = text.rfind(':', end - 1)) {
    if (is_existing_file(text.substr(0, end))) return end;
  }
  return nowhere;
}

std::size_t end_of_file_name(std::string_view text) {
  for (const std::size_t split : {end_of_existing_file(text), first_split(text, has_hdf5_extension),
                                  text.rfind(":/"), first_split(text, has_any_extension)}) {
    if (split != nowhere) return split;
  }
  return text.size();
}

}  // namespace

Location parse_location(std::string_view text) {
  const std::size_t split = end_of_file_name(text);
  if (split == 0) {
    throw UsageError(
        fmt::format("'{}' names no file; write file.h5:/dataset", detail::printable(text)));
  }
  Location location{text.substr(0, split), {}};
  if (split + 1 < text.size()) location.dataset = detail::absolute_name(text.substr(split + 1));
  return location;
}

}  // namespace pk::io
