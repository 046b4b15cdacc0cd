#include <polykos/io/file/shared_file.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <random>
#include <utility>

#include <polykos/comm/detail/collectives.hpp>
#include <polykos/io/detail/agreement.hpp>
#include <polykos/io/detail/text.hpp>
#include <polykos/io/file/read_fully.hpp>
#include <polykos/trace/detail/trace_writer.hpp>

namespace pk::io::detail {
namespace {

/// In a message to rank 0, each of these is followed by its bytes.
struct RelayedPart {
  Index offset = 0;
  std::size_t size = 0;
};

}  // namespace

SharedFile::Descriptor::~Descriptor() {
  if (number >= 0) close(number);
}

SharedFile::SharedFile(Ranks ranks, const std::function<OpenedFile()>& open)
    : ranks_(std::move(ranks)) {
  on_first_rank(ranks_, [&] {
    const OpenedFile opened = open();
    name_ = opened.name;
    path_ = opened.path;
    file_.number = fcntl(opened.descriptor, F_DUPFD_CLOEXEC, 0);
    if (file_.number < 0) fail_to_write(path_, errno);
  });
  if (ranks_.size() == 1) return;
  const std::string names = pk::detail::first_text(
      ranks_, pk::detail::host_name() + '\0' + name_.native() + '\0' + path_.native());
  const std::size_t name_start = names.find('\0') + 1;
  is_on_first_machine_ = names.substr(0, name_start - 1) == pk::detail::host_name();
  name_ = names.substr(name_start, names.rfind('\0') - name_start);
  path_ = names.substr(names.rfind('\0') + 1);
  prove_sharing();
}

void SharedFile::prove_sharing() {
  struct {
    Index offset = 0;
    std::uint64_t token = 0;
  } proof;
  int open_error = 0;
  if (ranks_.rank() == 0) {
    std::random_device random;
    proof = {lseek(file_.number, 0, SEEK_END), std::uint64_t{random()} << 32 | random()};
  } else {
    // It may be somebody's file of the same name, so it is only read until it has passed.
    file_.number = open(name_.c_str(), O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file_.number < 0) open_error = errno;
  }
  proof = from_first_rank(ranks_, proof);
  is_shared_ = is_seen_by_all(proof.offset, proof.token, open_error) &&
               is_seen_by_all(proof.offset, ~proof.token, 0);
  if (!is_shared_ && ranks_.rank() != 0 && file_.number >= 0)
    close(std::exchange(file_.number, -1));
  on_first_rank(ranks_, [&] {
    if (ftruncate(file_.number, proof.offset) != 0) fail_to_write(path_, errno);
  });
}

bool SharedFile::is_seen_by_all(Index offset, std::uint64_t token, int open_error) {
  constexpr int differs = -1;
  on_first_rank(ranks_, [&] { write(offset, std::as_bytes(std::span(&token, 1))); });
  int own = open_error;
  if (ranks_.rank() != 0 && own == 0) {
    std::uint64_t found = ~token;
    read_fully(file_.number, offset, std::as_writable_bytes(std::span(&found, 1)));
    if (found != token) own = differs;
  }
  struct Fault {
    int rank;
    int code;
  };
  const Fault first = ranks_.all_reduce(Fault{ranks_.rank(), own}, [](Fault lower, Fault higher) {
    return lower.code != 0 ? lower : higher;
  });
  if (first.code == 0) return true;
  if (ranks_.rank() != 0) return false;
  warning_ = fmt::format(
      "rank {} does not share the folder of {} ({}), so rank 0 writes every rank's part; a "
      "parallel file system would be faster",
      first.rank, printable(path_.native()),
      first.code == differs ? "it does not see rank 0's writes"
                            : std::generic_category().message(first.code));
  return false;
}

void SharedFile::write(Index offset, std::span<const std::byte> bytes) const {
  constexpr std::size_t large_write = std::size_t{256} << 10;
  if (const int error = write_fully(file_.number, offset, bytes)) fail_to_write(path_, error);
  // So that the sync has less to wait for.
  if (bytes.size() >= large_write) {
    sync_file_range(file_.number, offset, std::ssize(bytes), SYNC_FILE_RANGE_WRITE);
  }
}

void SharedFile::sync() const {
  if (!is_shared_ || is_on_first_machine_) return;
  if (fdatasync(file_.number) != 0) fail_to_write(path_, errno);
}

bool SharedFile::secure_room(Index offset, Index bytes) const {
  struct stat status {};
  return fstat(file_.number, &status) == 0 && !passes_size_limit(status.st_size) &&
         (ranks_.rank() != 0 || fallocate(file_.number, 0, offset, bytes) == 0);
}

void SharedFile::write_parts(const std::function<void(const PutBytes&)>& own) const {
  const Failure failure([&] {
    if (!is_shared_) return ranks_.rank() == 0 ? receive_parts(own) : send_parts(own);
    own([&](Index offset, std::span<const std::byte> bytes) { write(offset, bytes); });
    sync();
  });
  together(ranks_, [&] { failure.throw_if_any(); });
}

// An empty message from rank 0 asks for the parts, and an empty one to it ends them.
void SharedFile::send_parts(const std::function<void(const PutBytes&)>& own) const {
  constexpr std::size_t message_bytes = std::size_t{4} << 20;
  ranks_.receive(0);
  const Failure failure([&] {
    Ranks::Bytes message;
    own([&](Index offset, std::span<const std::byte> bytes) {
      const RelayedPart part{offset, bytes.size()};
      for (const std::span<const std::byte> more :
           {std::span<const std::byte>(std::as_bytes(std::span(&part, 1))), bytes}) {
        message.insert(message.end(), more.begin(), more.end());
      }
      if (message.size() < message_bytes) return;
      ranks_.send(0, message);
      message.clear();
    });
    if (!message.empty()) ranks_.send(0, message);
  });
  ranks_.send(0, {});
  failure.throw_if_any();
}

void SharedFile::receive_parts(const std::function<void(const PutBytes&)>& own) const {
  Failure failure(
      [&] { own([&](Index offset, std::span<const std::byte> bytes) { write(offset, bytes); }); });
  const auto write_all = [&](std::span<const std::byte> left) {
    for (RelayedPart part; !left.empty(); left = left.subspan(sizeof(part) + part.size)) {
      std::memcpy(&part, left.data(), sizeof(part));
      write(part.offset, left.subspan(sizeof(part), part.size));
    }
  };
  for (int other = 1; other < ranks_.size(); ++other) {
    ranks_.send(other, {});
    // A sender hears of no failure until it has finished.
    for (Ranks::Bytes message; !(message = ranks_.receive(other)).empty();) {
      if (failure.bytes().empty()) failure = Failure([&] { write_all(message); });
    }
  }
  failure.throw_if_any();
}

void warn_of_relay(const std::string& warning, const Warn& warn) {
  static std::atomic<bool> has_warned{false};
  if (!warning.empty() && !has_warned.exchange(true)) warn(warning);
}

}  // namespace pk::io::detail
