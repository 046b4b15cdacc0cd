#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include <polykos/io/reader.hpp>
#include <polykos/io/same_input.hpp>
#include <polykos/io/text_file.hpp>
#include <polykos/solve/sources.hpp>
#include <polykos/support/error.hpp>
#include <polykos/workload/digest.hpp>
#include <polykos/workload/first_rank.hpp>

namespace pk::solve::detail {
namespace {

bool names_hdf5(const io::Location& location) {
  return !location.dataset.empty() || io::is_hdf5(location.file);
}

void require_vector(const std::string& location, const std::vector<Index>& shape) {
  if (std::ranges::count(shape, 1) + 1 >= std::ssize(shape)) return;
  throw InputError(location + " is no vector; a right-hand side has one row or one column");
}

template <class Values>
std::uint64_t digest_of_all(const Values& values) {
  std::uint64_t digest = 0;
  Index position = 0;
  for (const auto value : values) digest += workload::detail::digest_term(position++, value);
  return digest;
}

}  // namespace

Sources::Sources(const std::vector<std::string>& locations) {
  for (const std::string& location : locations) add(location);
  require_distinct_names();
}

void Sources::add(const std::string& location) {
  const io::Location parts = io::parse_location(location);
  File& file = files_.emplace_back(File{parts.file});
  try {
    if (names_hdf5(parts)) file.groups = std::make_unique<io::CsrFile>(location);
  } catch (const InputError&) {
    file.fault = std::current_exception();
  }
  const std::size_t index = files_.size() - 1;
  if (file.groups) {
    for (const std::string& name : file.groups->names()) entries_.push_back({name, index});
  } else {
    entries_.push_back({file.path.stem(), index});
  }
}

void Sources::require_distinct_names() const {
  std::map<std::string_view, std::size_t> files_by_name;
  for (const Entry& entry : entries_) {
    const auto [first, is_new] = files_by_name.emplace(entry.name, entry.file);
    if (is_new) continue;
    throw UsageError(fmt::format("{} and {} both give a system the name '{}'; rename one",
                                 files_[first->second].path.native(),
                                 files_[entry.file].path.native(), entry.name));
  }
}

std::unique_lock<std::mutex> Sources::take_turn() const {
  std::unique_lock turn(turn_);
  // Most of the work on a large system needs no lock, and the next is likely to be large too.
  if (last_was_large_) turn.unlock();
  return turn;
}

io::CsrMatrix Sources::read(Index task) const {
  const File& file = files_[entries_[task].file];
  if (file.fault) std::rethrow_exception(file.fault);
  if (!file.groups) return io::read_matrix_market(file.path);
  const auto turn = take_turn();
  io::CsrMatrix matrix = file.groups->read(name(task));
  last_was_large_ = matrix.data.size() > 100'000;
  return matrix;
}

std::vector<std::filesystem::path> Sources::paths() const {
  std::vector<std::filesystem::path> paths(files_.size());
  std::ranges::transform(files_, paths.begin(), &File::path);
  return paths;
}

void Sources::require_same_on(const Ranks& ranks) const {
  if (ranks.size() == 1) return;
  std::vector<char> is_there;
  for (const File& file : files_) {
    std::error_code ignored;
    is_there.push_back(!file.fault && std::filesystem::exists(file.path, ignored) ? 1 : 0);
  }
  const std::vector<char> all = ranks.all_gather<char>(is_there);
  for (std::size_t k = 0; all.size() == files_.size() * ranks.size() && k < all.size(); ++k) {
    const std::size_t index = k % files_.size();
    if (all[k] == 0 || is_there[index] != 0) continue;
    if (files_[index].fault) std::rethrow_exception(files_[index].fault);
    throw InputError(fmt::format("{} does not exist here, but does on rank {}; give all the same",
                                 files_[index].path.native(), k / files_.size()));
  }
  std::vector<std::uint64_t> names;
  names.reserve(entries_.size());
  for (const Entry& entry : entries_) names.push_back(digest_of_all(entry.name));
  const std::uint64_t own = digest_of_all(names);
  // Gathered, so that no rank gets past this while another has failed above.
  if (std::ranges::count(ranks.each(own), own) != ranks.size()) {
    throw InputError("the systems' names differ between the ranks; give all the same files");
  }
  if (!io::are_shared(ranks, paths())) require_same_contents_on(ranks);
}

void Sources::require_same_contents_on(const Ranks& ranks) const {
  require_rereadable("ranks that do not share it");
  std::vector<std::uint64_t> own(size());
  for (Index task = 0; task < size(); ++task) own[task] = digest_of_contents(task);
  std::vector<std::uint64_t> first = own;
  ranks.broadcast(std::as_writable_bytes(std::span(first)));
  const Index task =
      std::ranges::min(ranks.each(std::ranges::mismatch(own, first).in1 - own.begin()));
  if (task == size()) return;
  require_same(ranks, "the matrix " + name(task),
               own[task] == 0 ? "one that cannot be read"
                              : fmt::format("values with the hash {:016x}", own[task]));
}

void Sources::require_rereadable(std::string_view reader) const {
  for (const File& file : files_) {
    std::error_code ignored;
    if (!std::filesystem::is_other(file.path, ignored)) continue;
    throw UsageError(fmt::format(
        "{} is not a regular file, and {} must read it twice; save the data to one first",
        file.path.native(), reader));
  }
}

std::uint64_t Sources::digest(const Ranks& ranks) const {
  require_rereadable("a checkpoint");
  std::uint64_t term = 0;
  for (Index task = ranks.rank(); task < size(); task += ranks.size()) {
    term += workload::detail::digest_term(2 * task, digest_of_all(name(task))) +
            workload::detail::digest_term(2 * task + 1, digest_of_contents(task));
  }
  return workload::detail::sum_over(ranks, term);
}

// A matrix that cannot be read fails alone when its turn comes.
std::uint64_t Sources::digest_of_contents(Index task) const {
  try {
    const io::CsrMatrix matrix = read(task);
    return digest_of_all(std::array{static_cast<std::uint64_t>(matrix.columns),
                                    digest_of_all(matrix.indptr), digest_of_all(matrix.indices),
                                    digest_of_all(matrix.data)});
  } catch (const Error&) {
    return 0;
  } catch (const std::bad_alloc&) {
    return 0;
  }
}

std::vector<double> read_vector(const std::string& location, const io::ReadOptions& options) {
  const io::Reader reader(location, options);
  require_vector(location, reader.shape());
  std::vector<double> values = reader.read_all<double>();
  const auto bad = std::ranges::find_if(values, [](double value) { return !std::isfinite(value); });
  if (bad != values.end()) {
    throw InputError(fmt::format("{} holds {} at index {}; a right-hand side must be finite",
                                 location, *bad, bad - values.begin()));
  }
  return values;
}

}  // namespace pk::solve::detail
