#include <polykos/io/sparse/plain_groups.hpp>

#include <algorithm>
#include <array>
#include <cstring>
#include <set>

#include <polykos/support/error.hpp>

namespace pk::io::detail {
namespace {

struct GroupLink {
  std::string name;
  /// Only a hard link has one.
  std::optional<std::uint64_t> address;
};

herr_t note_link(hid_t /*group*/, const char* name, const H5L_info_t* info, void* links) {
  GroupLink& link = static_cast<std::vector<GroupLink>*>(links)->emplace_back(GroupLink{name, {}});
  // From HDF5 1.12 it is a token, whose first bytes are the address.
  if (info->type == H5L_TYPE_HARD) std::memcpy(&link.address.emplace(), &info->u, 8);
  return 0;
}

bool hints_at_matrix(const GroupLink& link) {
  return link.name == "indptr" || link.name == "indices" || link.name == "jc";
}

class PlainWalk {
 public:
  explicit PlainWalk(PlainGroups& found) : found_(found) {}

  bool met_only_plain_things() const { return oddities_ == 0; }

  void visit(hid_t group, const std::string& path, int depth) {
    constexpr int most_depth = 32;
    std::vector<GroupLink> links;
    if (depth > most_depth ||
        H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, note_link, &links) < 0) {
      ++oddities_;
      return;
    }
    PlainGroup matrix;
    for (const GroupLink& link : links) {
      if (is_hopeless()) return;
      if (auto dataset = link.address ? found_.file->find(*link.address) : std::nullopt) {
        matrix.members.emplace_back(link.name, std::move(*dataset));
      } else if (const Handle inner = open_new_group(group, link)) {
        visit(inner.id(), (path == "/" ? path : path + '/') + link.name, depth + 1);
      } else {
        ++oddities_;
      }
    }
    if (std::ranges::none_of(links, hints_at_matrix)) return;
    if (matrix.members.size() == links.size() && describe(group, matrix)) {
      found_.groups.emplace(path, std::move(matrix));
    } else {
      ++oddities_;
    }
  }

 private:
  // In a file of another kind, the walk would only add to the time.
  bool is_hopeless() const { return oddities_ > 64 + found_.groups.size(); }

  Handle open_new_group(hid_t parent, const GroupLink& link) {
    if (!link.address || !visited_.insert(*link.address).second) return {};
    return Handle(H5Gopen2(parent, link.name.c_str(), H5P_DEFAULT));
  }

  static bool describe(hid_t group, PlainGroup& matrix) {
    for (const char* name : {"indptr", "indices", "data"}) {
      const PlainDataset* array = matrix.member(name);
      if (array == nullptr || array->shape.size() != 1) return false;
    }
    try {
      matrix.sparse = describe_sparse_group(group, {});
    } catch (const InputError&) {
      return false;
    }
    return !matrix.sparse.is_from_matlab;
  }

  PlainGroups& found_;
  std::set<std::uint64_t> visited_;
  std::size_t oddities_ = 0;
};

}  // namespace

const PlainDataset* PlainGroup::member(std::string_view name) const {
  const auto found = std::ranges::find(members, name, &decltype(members)::value_type::first);
  return found == members.end() ? nullptr : &found->second;
}

PlainGroups PlainGroups::below(hid_t file, const std::string& top) {
  PlainGroups found;
  const Handle start(H5Gopen2(file, top.c_str(), H5P_DEFAULT));
  if (start) found.file = PlainFile::of(start.id());
  if (!found.file) return found;
  PlainWalk walk(found);
  walk.visit(start.id(), top, 0);
  found.is_complete = walk.met_only_plain_things();
  return found;
}

}  // namespace pk::io::detail
