#include <fmt/format.h>

#include <algorithm>
#include <map>

#include <polykos/io/reader.hpp>
#include <polykos/io/same_input.hpp>
#include <polykos/io/text_file.hpp>
#include <polykos/solve/settings.hpp>
#include <polykos/solve/sources.hpp>
#include <polykos/support/error.hpp>
#include <polykos/workload/digest.hpp>
#include <polykos/workload/first_rank.hpp>

namespace pk::solve::detail {
namespace {

bool names_hdf5(const io::Location& location) {
  return !location.dataset.empty() || io::is_hdf5(location.file);
}

std::optional<std::string> origin_of(const std::optional<Given>& given, const std::string& own) {
  if (given) return given->name;
  return own.empty() ? std::nullopt : std::optional(own);
}

template <class Values>
std::uint64_t digest_of_all(const Values& values) {
  std::uint64_t digest = 0;
  Index position = 0;
  for (const auto value : values) digest += workload::detail::digest_term(position++, value);
  return digest;
}

}  // namespace

Sources::Sources(const std::vector<std::string>& locations, std::optional<Given> b,
                 std::optional<Given> guess)
    : b_(std::move(b)), guess_(std::move(guess)) {
  for (const std::string& location : locations) add(location);
  require_distinct_names();
}

Sources::Sources(const std::vector<HeldMatrix>& matrices) {
  for (const auto& [name, matrix] : matrices) {
    entries_.push_back({name, files_.size()});
    files_.push_back({.path = {}, .held = matrix});
  }
  require_distinct_names();
}

void Sources::add(const std::string& location) {
  const io::Location parts = io::parse_location(location);
  File& file = files_.emplace_back(File{parts.file});
  try {
    if (names_hdf5(parts)) {
      file.groups = std::make_unique<io::CsrFile>(location);
      // Listing a group's items takes longer than solving a small system.
      const auto is_known = [&](const std::string& name) {
        return file.groups->is_plain(name) || file.groups->is_bare(name);
      };
      if (std::ranges::all_of(file.groups->names(), is_known)) return add_groups({});
      file.datasets = std::make_unique<io::Hdf5File>(parts.file);
      return add_groups(file.datasets->items(parts.dataset));
    }
  } catch (const InputError&) {
    file.fault = std::current_exception();
  }
  entries_.push_back({file.path.stem(), files_.size() - 1});
}

void Sources::add_groups(const std::vector<io::Item>& items) {
  std::map<std::string_view, const io::Item*> matrices;
  std::map<std::string_view, const io::Item*> datasets;
  for (const io::Item& item : items) {
    (item.kind == io::Item::Kind::matrix ? matrices : datasets)[item.name] = &item;
  }
  const File& file = files_.back();
  for (const std::string& name : file.groups->names()) {
    Entry entry{name, files_.size() - 1};
    if (file.groups->is_plain(name)) {
      add_plain_group(std::move(entry));
      continue;
    }
    const bool is_root = name == file.path.stem() && matrices.contains("/");
    const std::string prefix = is_root ? "/" : "/" + name + "/";
    if (!b_ && datasets.contains(prefix + "b")) entry.b.name = prefix + "b";
    if (!guess_ && datasets.contains(prefix + "x0")) entry.guess.name = prefix + "x0";
    const auto matrix = matrices.find(is_root ? "/" : "/" + name);
    const auto data = datasets.find(prefix + "data");
    if (matrix != matrices.end() && data != datasets.end() && data->second->shape.size() == 2) {
      try {
        entry.stack = std::make_shared<Stack>(*file.datasets, *matrix->second, prefix);
        for (Own* own : {&entry.b, &entry.guess}) {
          if (own->name.empty()) continue;
          own->of_stack = std::make_shared<io::Reader>(file.datasets->open(own->name));
        }
      } catch (const InputError&) {
        entry.fault = std::current_exception();
      }
    }
    for (; entry.member < (entry.stack ? entry.stack->size() : 1); ++entry.member) {
      entries_.push_back(entry);
    }
  }
}

void Sources::add_plain_group(Entry entry) {
  const auto name_of_own = [&](const char* member) {
    const std::optional<io::Reader> own = files_.back().groups->open_plain(entry.name, member);
    return own ? own->location().dataset : "";
  };
  if (!b_) entry.b.name = name_of_own("b");
  if (!guess_) entry.guess.name = name_of_own("x0");
  entry.is_plain = true;
  entries_.push_back(std::move(entry));
}

void Sources::require_distinct_names() const {
  std::map<std::string_view, std::size_t> files_by_name;
  for (const Entry& entry : entries_) {
    if (entry.member > 0) continue;
    const auto [first, is_new] = files_by_name.emplace(entry.name, entry.file);
    if (is_new) continue;
    throw UsageError(fmt::format("{} and {} both give a system the name '{}'; rename one",
                                 files_[first->second].path.native(),
                                 files_[entry.file].path.native(), entry.name));
  }
}

std::string Sources::name(Index task) const {
  const Entry& entry = entries_[task];
  return entry.stack ? fmt::format("{}[{}]", entry.name, entry.member) : entry.name;
}

Place Sources::place(Index task) const {
  const Entry& entry = entries_[task];
  return {entry.member, entry.stack ? entry.stack->size() : 0};
}

std::optional<std::string> Sources::origin_of_b(Index task) const {
  return origin_of(b_, entries_[task].b.name);
}

std::optional<std::string> Sources::origin_of_guess(Index task) const {
  return origin_of(guess_, entries_[task].guess.name);
}

std::unique_lock<std::mutex> Sources::take_turn() const {
  std::unique_lock turn(turn_);
  // Most of the work on a large system needs no lock, and the next is likely to be large too.
  if (last_was_large_) turn.unlock();
  return turn;
}

std::shared_ptr<const io::CsrMatrix> Sources::read(Index task) const {
  const Entry& entry = entries_[task];
  const File& file = files_[entry.file];
  if (file.fault) std::rethrow_exception(file.fault);
  if (entry.fault) std::rethrow_exception(entry.fault);
  if (file.held) return file.held;
  if (!file.groups) return std::make_shared<io::CsrMatrix>(io::read_matrix_market(file.path));
  if (entry.stack) return std::make_shared<io::CsrMatrix>(entry.stack->read(entry.member));
  if (entry.is_plain) return std::make_shared<io::CsrMatrix>(file.groups->read(entry.name));
  const auto turn = take_turn();
  io::CsrMatrix matrix = file.groups->read(entry.name);
  last_was_large_ = matrix.data.size() > 100'000;
  return std::make_shared<io::CsrMatrix>(std::move(matrix));
}

std::optional<Columns> Sources::read_own(Index task, const Own& own, Index rows) const {
  if (own.name.empty()) return std::nullopt;
  const Entry& entry = entries_[task];
  const File& file = files_[entry.file];
  const auto columns_in = [&](const io::Reader& reader) {
    return columns_of(reader, rows, place(task), own.name);
  };
  if (own.of_stack) return columns_in(*own.of_stack);
  if (entry.is_plain) {
    const std::string member = own.name.substr(own.name.rfind('/') + 1);
    return columns_in(file.groups->open_plain(entry.name, member).value());
  }
  const auto turn = take_turn();
  return columns_in(file.datasets->open(own.name));
}

Input Sources::read_system(Index task) const {
  Input input{read(task)};
  const Index rows = input.matrix->rows;
  if (rows != input.matrix->columns) {
    throw Unsuitable(Status::wrong_shape, fmt::format("the matrix is {} x {}, and must be square",
                                                      rows, input.matrix->columns));
  }
  input.b = b_ ? columns_of(*b_, rows, place(task), "the right-hand side")
               : read_own(task, entries_[task].b, rows);
  input.guess = guess_ ? columns_of(*guess_, rows, place(task), "the first guess")
                       : read_own(task, entries_[task].guess, rows);
  const Index columns = input.b ? input.b->count : 1;
  if (input.guess && input.guess->count != 1 && input.guess->count != columns) {
    throw Unsuitable(Status::wrong_shape,
                     fmt::format("the first guess has {} columns, but the right-hand side has {}",
                                 input.guess->count, columns));
  }
  return input;
}

bool Sources::is_piped(Index task) const {
  std::error_code ignored;
  return std::filesystem::is_other(files_[entries_[task].file].path, ignored);
}

void Sources::hold(Index task) const {
  const File& file = files_[entries_[task].file];
  try {
    file.held = read(task);
  } catch (const std::exception&) {
    file.fault = std::current_exception();
  }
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
  for (Index task = 0; task < size(); ++task) names.push_back(digest_of_all(name(task)));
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
      ranks.all_reduce(std::ranges::mismatch(own, first).in1 - own.begin(), std::ranges::min);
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
    const auto held = read(task);
    const io::CsrMatrix& matrix = *held;
    std::vector parts{static_cast<std::uint64_t>(matrix.columns), digest_of_all(matrix.indptr),
                      digest_of_all(matrix.indices), digest_of_all(matrix.data)};
    const Entry& entry = entries_[task];
    if (entry.b.name.empty() && entry.guess.name.empty()) return digest_of_all(parts);
    for (const Own& dataset : {entry.b, entry.guess}) {
      const std::optional<Columns> own = read_own(task, dataset, matrix.rows);
      parts.push_back(own ? digest_of_all(own->values) + (own->is_matrix ? 1 : 0) : 0);
    }
    return digest_of_all(parts);
  } catch (const Error&) {
    return 0;
  } catch (const std::bad_alloc&) {
    return 0;
  }
}

}  // namespace pk::solve::detail
