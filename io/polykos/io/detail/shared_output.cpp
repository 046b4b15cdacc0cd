#include <polykos/io/shared_output.hpp>

#include <fmt/format.h>

#include <exception>
#include <map>
#include <mutex>
#include <optional>

#include <polykos/io/detail/agreement.hpp>
#include <polykos/io/detail/slabs.hpp>
#include <polykos/io/detail/text.hpp>
#include <polykos/io/file/shared_file.hpp>
#include <polykos/io/hdf5/writer_access.hpp>
#include <polykos/runtime/detail/group_state.hpp>
#include <polykos/trace/detail/trace.hpp>

namespace pk::io {

using detail::WriterAccess;

struct SharedOutput::State {
  struct Dataset {
    detail::ValueType type;
    std::vector<Index> shape;
    Index offset;
    /// For messages.
    std::string name;
  };

  const detail::SharedFile& open_file() const {
    if (file) return *file;
    throw UsageError("a SharedOutput was used without a writer, or after finish()");
  }

  const Dataset& created(std::string_view dataset, detail::ValueType type) const {
    const auto found = datasets.find(detail::absolute_name(dataset));
    if (found == datasets.end() || found->second.type != type) {
      detail::throw_not_created(printable(dataset), type);
    }
    return found->second;
  }

  void write(Index offset, const detail::Runs& runs, std::span<const std::byte> bytes) {
    const detail::SharedFile& target = open_file();
    if (ranks.rank() != 0 && !target.is_shared()) {
      throw UsageError(fmt::format(
          "only rank 0 can write {}; send it the values unless SharedOutput::is_shared()",
          printable(target.path().native())));
    }
    const pk::detail::IoSpan span("write", target.path(), std::ssize(bytes));
    noting_failure([&] {
      runs.for_each(0, bytes, [&](Index at, auto run) { target.write(offset + at, run); });
    });
  }

  void noting_failure(const std::function<void()>& work) {
    try {
      work();
    } catch (const WriteError&) {
      const std::lock_guard lock(mutex);
      failure = std::current_exception();
      throw;
    }
  }

  void write(const Dataset& dataset, const detail::Box& box, std::span<const std::byte> bytes) {
    write(dataset.offset, {dataset.shape, box, static_cast<Index>(dataset.type.bytes())}, bytes);
  }

  Ranks ranks;
  Writer* writer = nullptr;
  bool has_file = false;
  std::optional<detail::SharedFile> file;
  std::map<std::string, Dataset> datasets;
  std::mutex mutex;
  std::exception_ptr failure;
};

SharedOutput::SharedOutput(const Group& group, Writer* writer) : state_(std::make_unique<State>()) {
  const Ranks& ranks = state_->ranks = group.ranks();
  state_->writer = ranks.rank() == 0 ? writer : nullptr;
  state_->has_file = from_first_rank(ranks, writer != nullptr);
  if (!state_->has_file) return;
  state_->file.emplace(ranks,
                       [&] { return WriterAccess::begin_sharing(*writer, ranks.size() > 1); });
  detail::warn_of_relay(state_->file->warning(), [&](const std::string& text) {
    pk::detail::Internals::state(group)->warn_once(text);
  });
}

SharedOutput::~SharedOutput() = default;

bool SharedOutput::has_file() const { return state_->has_file; }
bool SharedOutput::is_shared() const { return !state_->file || state_->file->is_shared(); }

void SharedOutput::create_dataset(std::string_view dataset, detail::ValueType type,
                                  std::span<const Index> shape) {
  const std::string name = detail::absolute_name(dataset);
  const std::string described = detail::printable(Location{state_->open_file().path(), name});
  Index offset = 0;
  detail::on_first_rank(
      state_->ranks, [&] { offset = WriterAccess::reserve(*state_->writer, name, type, shape); });
  state_->datasets.insert_or_assign(
      name,
      State::Dataset{
          type, {shape.begin(), shape.end()}, from_first_rank(state_->ranks, offset), described});
}

Index SharedOutput::reserve_dataset(std::string_view dataset, detail::ValueType type,
                                    std::span<const Index> shape) {
  state_->open_file();
  if (state_->writer == nullptr) throw UsageError("only rank 0 can reserve a dataset");
  const Index offset = WriterAccess::reserve(*state_->writer, dataset, type, shape);
  WriterAccess::close(*state_->writer, dataset);
  return offset;
}

void SharedOutput::write_elements(std::string_view dataset, Index first_row, detail::ValueType type,
                                  std::span<const std::byte> bytes) const {
  const State::Dataset& target = state_->created(dataset, type);
  const detail::Interval rows =
      detail::whole_rows(target.shape, first_row, bytes.size() / type.bytes(), target.name);
  state_->write(target, detail::box_of_rows(target.shape, rows), bytes);
}

void SharedOutput::write_elements(std::string_view dataset, const Block& block,
                                  detail::ValueType type, std::span<const std::byte> bytes) const {
  const State::Dataset& target = state_->created(dataset, type);
  detail::require_block(target.shape, block, bytes.size() / type.bytes(), target.name);
  state_->write(target, detail::box_of_block(target.shape, block), bytes);
}

void SharedOutput::write_array(std::string_view dataset, Index first,
                               const pk::detail::ArrayState& array, Index count) const {
  array.group_state().require_outside_step("makes the host wait for", array.name());
  const auto found = state_->datasets.find(detail::absolute_name(dataset));
  const Index element_bytes = array.element_bytes();
  if (found == state_->datasets.end() ||
      static_cast<Index>(found->second.type.bytes()) != element_bytes || first < 0 || count < 0 ||
      count > array.size() || first > detail::element_count(found->second.shape) - count) {
    throw UsageError(fmt::format(
        "{} elements of '{}' do not fit at position {} of {}; create that with elements of their "
        "size, and room for them",
        count, array.name(), first, printable(dataset)));
  }
  const detail::SharedFile& file = state_->open_file();
  pk::detail::IoSpan span("write", file.path());
  state_->noting_failure([&] {
    file.write_parts([&](const detail::PutBytes& put) {
      std::vector<std::byte> bytes;
      for (detail::Slab slab : detail::own_slabs(array)) {
        detail::Interval& own = slab.box.along[0];
        own = own.intersection({0, count});
        if (own.empty()) continue;
        detail::download_slab(array, slab, bytes);
        put(found->second.offset + (first + own.begin) * element_bytes, bytes);
        span.add_bytes(std::ssize(bytes));
      }
    });
  });
}

void SharedOutput::write_bytes(Index offset, std::span<const std::byte> bytes) const {
  state_->write(offset, detail::Runs(std::ssize(bytes)), bytes);
}

void SharedOutput::finish() {
  if (!state_->file) return;
  detail::together(state_->ranks, [&] {
    if (state_->failure) std::rethrow_exception(state_->failure);
    state_->file->sync();
  });
  state_->file.reset();
  if (state_->writer != nullptr) WriterAccess::end_sharing(*state_->writer);
}

}  // namespace pk::io
