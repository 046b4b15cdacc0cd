#include <polykos/io/location.hpp>

#include "fuzz.hpp"

void pk::fuzz::parse(std::string_view bytes) {
  const io::Location location = io::parse_location(bytes);
  require(!location.file.empty() && bytes.starts_with(location.file.native()),
          "the file is the start of the text");
  require(location.dataset.empty() || location.dataset.front() == '/', "names are absolute");
}
