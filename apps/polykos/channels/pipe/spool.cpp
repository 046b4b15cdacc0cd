#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include <polykos/channels/pipe/spool.hpp>
#include <polykos/support/error.hpp>

namespace pk::channels::detail {

Spool::Spool(std::filesystem::path beside) : beside_(std::move(beside)) {
  std::string name = std::filesystem::weakly_canonical(beside_).parent_path() / ".polykos-XXXXXX";
  const int descriptor = mkstemp(name.data());
  check(descriptor >= 0);
  unlink(name.c_str());
  file_.reset(fdopen(descriptor, "w+"));
  check(file_ != nullptr);
}

void Spool::add(std::span<const std::byte> record) {
  const std::size_t size = record.size();
  check(std::fwrite(&size, sizeof(size), 1, file_.get()) == 1 &&
        std::fwrite(record.data(), 1, size, file_.get()) == size);
}

void Spool::for_each(const std::function<void(std::span<const std::byte>)>& visit) {
  check(std::fseek(file_.get(), 0, SEEK_SET) == 0);
  std::vector<std::byte> record;
  for (std::size_t size = 0; std::fread(&size, sizeof(size), 1, file_.get()) == 1;) {
    record.resize(size);
    check(std::fread(record.data(), 1, size, file_.get()) == size);
    visit(record);
  }
  check(std::ferror(file_.get()) == 0);
}

void Spool::check(bool has_worked) const {
  if (has_worked) return;
  throw WriteError(
      fmt::format("cannot keep the results for {} ({}); make room there, or choose another output",
                  beside_.native(), std::generic_category().message(errno)));
}

}  // namespace pk::channels::detail
