#include <polykos/io/same_input.hpp>

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <complex>
#include <vector>

#include <polykos/io/detail/agreement.hpp>
#include <polykos/io/detail/text.hpp>

namespace pk::io {
namespace {

// Two machines' disks may number their files alike, but not change them in the same nanosecond.
std::string identity_of(const std::filesystem::path& file) {
  struct stat status {};
  if (stat(file.c_str(), &status) != 0) return "none;";
  return fmt::format("{} {} {} {} {};", status.st_dev, status.st_ino, status.st_size,
                     status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

template <class T>
std::size_t hash_of_values(const Reader& reader) {
  constexpr Index at_once = Index{1} << 20;
  std::size_t hash = 0;
  std::vector<T> values;
  for (Index first = 0; first < reader.size(); first += at_once) {
    values.resize(std::min(at_once, reader.size() - first));
    reader.read_flat(first, std::span(values));
    hash = 31 * hash + std::hash<std::string_view>{}({reinterpret_cast<const char*>(values.data()),
                                                      values.size() * sizeof(T)});
  }
  return hash;
}

}  // namespace

bool are_shared(const Ranks& ranks, std::span<const std::filesystem::path> files) {
  if (ranks.size() == 1) return true;
  std::string identities;
  for (const std::filesystem::path& file : files) identities += identity_of(file);
  return detail::is_alike_on(ranks, identities);
}

void require_same_input(const Ranks& ranks, const Reader& reader) {
  const auto& [file, dataset] = reader.location();
  require_same(ranks, reader.name(),
               fmt::format("{} of shape {}", name_of(reader.element_type()),
                           detail::shape_text(reader.shape())));
  if (are_shared(ranks, {&file, 1}) && detail::is_alike_on(ranks, dataset)) return;
  const auto hash_as = [&]<class T>(T /*zero*/) { return hash_of_values<T>(reader); };
  const std::size_t hash = reader.is_complex() ? hash_as(std::complex<double>{})
                                               : visit_type(reader.element_type(), hash_as);
  require_same(ranks, reader.name(), fmt::format("values with the hash {:016x}", hash));
}

}  // namespace pk::io
