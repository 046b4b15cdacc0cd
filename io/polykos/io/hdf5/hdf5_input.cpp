#include <polykos/io/hdf5/hdf5_input.hpp>

#include <fmt/format.h>

#include <algorithm>

#include <polykos/io/detail/text.hpp>
#include <polykos/io/file/input_file.hpp>
#include <polykos/io/hdf5/catalog.hpp>
#include <polykos/io/hdf5/dataset_source.hpp>
#include <polykos/io/hdf5/listing.hpp>
#include <polykos/support/error.hpp>

namespace pk::io::detail {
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

}  // namespace

struct Hdf5Input::Found {
  Handle object;
  std::string name;
  std::string field;  // empty, or with its leading colon

  bool is_group() const { return H5Iget_type(object.id()) == H5I_GROUP; }
};

Hdf5Input::Hdf5Input(std::filesystem::path path)
    : path_(std::move(path)), file_(std::make_unique<Handle>(open_input_file(path_))) {}

Hdf5Input::~Hdf5Input() = default;

void Hdf5Input::refuse(const std::string& name, const std::string& problem,
                       const std::vector<Item>& nearby) const {
  std::vector<Item> offered = only_numbers(nearby);
  if (offered.empty()) offered = only_numbers(items_below(file_->id(), {path_, "/"}));
  throw InputError(fmt::format(
      "{} {}; {}", printable(Location{path_, name}), problem,
      offered.empty() ? "the file holds no numeric dataset" : "name one of " + listing(offered)));
}

// Names may hold colons too, so the longest one that exists is the object's.
Hdf5Input::Found Hdf5Input::find(const std::string& name) const {
  for (std::size_t end = name.size(); end != std::string::npos; end = name.rfind(':', end - 1)) {
    const std::string object_name = name.substr(0, end);
    Found found{Handle(H5Oopen(file_->id(), object_name.c_str(), H5P_DEFAULT)), object_name,
                name.substr(end)};
    if (!found.object && link_target(file_->id(), object_name)) {
      refuse(name, explain_unreachable(file_->id(), object_name));
    }
    if (!found.object) continue;
    if (H5Iget_type(found.object.id()) == H5I_DATASET) return found;
    if (!found.field.empty()) break;
    if (!found.is_group()) refuse(name, "is not a dataset");
    return found;
  }
  refuse(name, explain_unreachable(file_->id(), name));
}

std::vector<Item> Hdf5Input::items(const std::string& name) const {
  const LibraryLock lock;
  const Found found = find(absolute_name(name));
  if (found.is_group()) return items_below(file_->id(), {path_, found.name});
  std::vector<Item> all = items_of_dataset(found.object.id(), found.name);
  if (found.field.empty()) return all;
  const auto field = std::ranges::find(all, name, &Item::name);
  if (field == all.end()) refuse(name, "is no numeric field", all);
  return {*field};
}

std::unique_ptr<Source> Hdf5Input::open(const std::string& name, Values values) const {
  const LibraryLock lock;
  if (name.empty()) {
    const std::vector<Item> all = only_numbers(items("/"));
    const std::vector<Item> main = main_items(all);
    if (main.size() == 1) return open(main.front().name, values);
    const std::string file = printable(path_.native());
    if (all.empty()) throw InputError(file + " holds no numeric dataset; name another file");
    throw InputError(fmt::format("{} holds {} numeric datasets; add ':/dataset' to name one of {}",
                                 file, main.size(), listing(main)));
  }
  Found found = find(name);
  if (found.is_group()) refuse(name, "is a group", items(name));
  const std::vector<StoredNumbers> all = numbers_of(found.object.id());
  auto numbers = std::ranges::find(all, found.field, &StoredNumbers::field);
  if (found.field.empty() && all.size() == 1) numbers = all.begin();
  if (numbers == all.end()) {
    const std::vector<Item> nearby = items(name);
    refuse(name,
           all.empty()
               ? fmt::format("holds {} values, which cannot be read as numbers", nearby[0].dtype)
               : "is a compound dataset, and needs ':field' after it",
           nearby);
  }
  return dataset_source({path_, found.name + numbers->field()}, std::move(found.object), *numbers,
                        values);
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

}  // namespace pk::io::detail
