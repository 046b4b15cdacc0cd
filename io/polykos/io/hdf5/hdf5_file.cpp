#include <polykos/io/hdf5_file.hpp>

#include <fmt/format.h>

#include <algorithm>

#include <polykos/io/detail/text.hpp>
#include <polykos/io/file/input_file.hpp>
#include <polykos/io/hdf5/catalog.hpp>
#include <polykos/io/hdf5/dataset_source.hpp>
#include <polykos/io/hdf5/listing.hpp>
#include <polykos/io/hdf5/netcdf.hpp>
#include <polykos/io/hdf5/pandas.hpp>
#include <polykos/support/error.hpp>

namespace pk::io {
using namespace detail;

namespace {

std::vector<Item> only_numbers(std::vector<Item> items) {
  std::erase_if(items,
                [](const Item& item) { return item.kind != Item::Kind::numbers || item.is_link; });
  return items;
}

std::string listing(const std::vector<Item>& items) {
  constexpr std::size_t most_listed = 8;
  std::string text;
  for (std::size_t i = 0; i < std::min(items.size(), most_listed); ++i) {
    text += fmt::format("{}{} {}", i == 0 ? "" : ", ", printable(items[i].name),
                        shape_text(items[i].shape));
  }
  if (items.size() > most_listed) {
    text += fmt::format(" and {} more ('polykos inspect' lists all)", items.size() - most_listed);
  }
  return text;
}

// As h5py, MATLAB and others name them.
bool are_complex_parts(const std::string& first, const std::string& second) {
  const std::string names = lower_case(first + second);
  return names == ":r:i" || names == ":re:im" || names == ":real:imag";
}

bool is_complex(const std::vector<StoredNumbers>& all) {
  return all.size() == 2 && are_complex_parts(all[0].field(), all[1].field()) &&
         all[0].dtype.starts_with("float") && all[0].dtype == all[1].dtype &&
         all[0].extents() == all[1].extents();
}

struct Found {
  Handle object;
  std::string name;
  std::string field;  // empty, or with its leading colon
  /// For a column of a pandas frame: its place in `object`.
  std::optional<Index> column{};

  bool is_group() const { return H5Iget_type(object.id()) == H5I_GROUP; }
};

Handle open_by_given_name(hid_t file, std::string name) {
  Handle object(H5Oopen(file, name.c_str(), H5P_DEFAULT));
  if (!object || !is_bare_dimension(object.id())) return object;
  name.insert(name.rfind('/') + 1, non_coordinate_prefix);
  Handle variable(H5Oopen(file, name.c_str(), H5P_DEFAULT));
  return variable ? std::move(variable) : std::move(object);
}

class ColumnOf final : public Source {
 public:
  ColumnOf(Description about, std::unique_ptr<Source> block, Index column)
      : Source(std::move(about)), block_(std::move(block)), column_(column) {}

  void read(Interval elements, std::byte* out) const override {
    block_->read_block({elements.begin, elements.size(), column_, 1}, out);
  }

 private:
  std::unique_ptr<Source> block_;
  Index column_;
};

}  // namespace

struct Hdf5File::State {
  std::filesystem::path path;
  ReadOptions options;
  Handle file;

  [[noreturn]] void refuse(const std::string& name, const std::string& problem,
                           const std::vector<Item>& nearby = {}) const {
    std::vector<Item> offered = only_numbers(nearby);
    if (offered.empty()) offered = only_numbers(items_below(file.id(), {path, "/"}));
    throw InputError(fmt::format(
        "{} {}; {}", printable(Location{path, name}), problem,
        offered.empty() ? "the file holds no numeric dataset" : "name one of " + listing(offered)));
  }

  // Names may hold colons too, so the longest one that exists is the object's.
  Found find(const std::string& name) const {
    for (std::size_t end = name.size(); end != std::string::npos; end = name.rfind(':', end - 1)) {
      const std::string object_name = name.substr(0, end);
      Found found{open_by_given_name(file.id(), object_name), object_name, name.substr(end)};
      if (!found.object && link_target(file.id(), object_name)) {
        refuse(name, explain_unreachable(file.id(), object_name));
      }
      if (!found.object) continue;
      if (H5Iget_type(found.object.id()) == H5I_DATASET) return found;
      if (!found.field.empty() && is_pandas_group(found.object.id())) return find_column(found);
      if (!found.field.empty()) break;
      if (!found.is_group()) refuse(name, "is not a dataset");
      return found;
    }
    refuse(name, explain_unreachable(file.id(), name));
  }

  Found find_column(const Found& frame) const {
    const std::vector<Item> blocks = items_below(file.id(), {path, frame.name});
    for (const Item& block : only_numbers(blocks)) {
      const std::vector<std::string> names = pandas_columns(file.id(), block.name);
      const Index column = std::ranges::find(names, frame.field.substr(1)) - names.begin();
      if (column == std::ssize(names) || block.shape.size() != 2 || column >= block.shape[1]) {
        continue;
      }
      return {open_by_given_name(file.id(), block.name), frame.name, frame.field, column};
    }
    refuse(frame.name + frame.field, "is no numeric column of a frame in pandas' fixed format",
           main_items(blocks));
  }

  Reader open_column(Found found, Index column, Values values) const {
    const Location location{path, found.name + found.field};
    const StoredNumbers numbers = numbers_of(found.object.id()).front();
    auto block = dataset_source(location, std::move(found.object), numbers, values, options);
    Source::Description about = block->about();
    about.shape.pop_back();
    return reader_of(std::make_unique<ColumnOf>(std::move(about), std::move(block), column));
  }
};

Hdf5File::Hdf5File(std::filesystem::path path, ReadOptions options)
    : state_(std::make_unique<State>(State{std::move(path), std::move(options), {}})) {
  state_->file = open_input_file(state_->path);
}

Hdf5File::~Hdf5File() = default;

std::vector<Item> Hdf5File::items(const std::string& name) const {
  const LibraryLock lock;
  const Found found = state_->find(absolute_name(name));
  if (found.is_group()) return items_below(state_->file.id(), {state_->path, found.name});
  std::vector<Item> all = items_of_dataset(found.object.id(), found.name);
  if (found.field.empty()) return all;
  if (found.column) {
    return {{.kind = Item::Kind::numbers,
             .name = name,
             .shape = {all[0].shape[0]},
             .dtype = all[0].dtype,
             .field = found.field}};
  }
  const auto field = std::ranges::find(all, name, &Item::name);
  if (field == all.end()) state_->refuse(name, "is no numeric field", all);
  return {*field};
}

std::vector<Attribute> Hdf5File::attributes(const std::string& name) const {
  const LibraryLock lock;
  return attributes_of(state_->find(absolute_name(name)).object.id());
}

Reader Hdf5File::open(const std::string& name, Values values) const {
  const LibraryLock lock;
  if (name.empty()) {
    const std::vector<Item> everything = items("/");
    const std::vector<Item> all = only_numbers(everything);
    const std::vector<Item> main = main_items(all);
    // pandas' index is no stand-in for a frame of text.
    if (main.size() == 1 && !is_pandas_axis(state_->file.id(), main.front().name)) {
      return open(main.front().name, values);
    }
    if (main.size() == 2 && are_complex_parts(main[0].field, main[1].field)) {
      const std::string dataset = main[0].name.substr(0, main[0].name.rfind(':'));
      if (main[1].name == dataset + main[1].field) return open(dataset, values);
    }
    const std::string file = printable(state_->path.native());
    if (all.empty()) {
      const auto only = everything.size() == 1 ? ", only " + everything[0].dtype : "";
      throw InputError(fmt::format("{} holds no numeric dataset{}; name another file", file, only));
    }
    throw InputError(fmt::format("{} holds {} numeric datasets; add ':/dataset' to name one of {}",
                                 file, main.size(), listing(main)));
  }
  Found found = state_->find(absolute_name(name));
  if (const auto column = found.column)
    return state_->open_column(std::move(found), *column, values);
  if (found.is_group()) {
    const std::vector<Item> inside = items(name);
    if (!is_pandas_group(found.object.id())) state_->refuse(name, "is a group", inside);
    const std::vector<Item> main = main_items(inside);
    if (main.size() == 1 && !main[0].is_auxiliary) return open(main[0].name, values);
    state_->refuse(name, "is a pandas frame without one block of numbers", main);
  }
  const std::vector<StoredNumbers> all = numbers_of(found.object.id());
  if (found.field.empty() && is_complex(all)) {
    const auto part = [&](const StoredNumbers& some) {
      return dataset_source({state_->path, found.name + some.field()},
                            state_->find(found.name).object, some, values);
    };
    return reader_of(complex_source({state_->path, found.name}, part(all[0]), part(all[1])));
  }
  auto numbers = std::ranges::find(all, found.field, &StoredNumbers::field);
  if (found.field.empty() && all.size() == 1) numbers = all.begin();
  if (numbers == all.end()) {
    const std::vector<Item> nearby = items(name);
    state_->refuse(
        name,
        is_bare_dimension(found.object.id()) ? "is a netCDF dimension, which has no values"
        : all.empty()
            ? fmt::format("holds {} values, which cannot be read as numbers", nearby[0].dtype)
            : "is a compound dataset, and needs ':field' after it",
        nearby);
  }
  return reader_of(dataset_source({state_->path, found.name + numbers->field()},
                                  std::move(found.object), *numbers, values, state_->options));
}

std::vector<Item> main_items(const std::vector<Item>& items) {
  std::vector<Item> main;
  std::vector<Item> auxiliary;
  for (const Item& item : items) {
    if (item.is_link || (item.kind != Item::Kind::numbers && item.kind != Item::Kind::matrix)) {
      continue;
    }
    (item.is_auxiliary ? auxiliary : main).push_back(item);
  }
  return main.empty() ? auxiliary : main;
}

}  // namespace pk::io
