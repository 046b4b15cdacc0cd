#include <polykos/io/hdf5/catalog.hpp>

#include <fmt/format.h>

#include <polykos/io/detail/text.hpp>
#include <polykos/io/hdf5/listing.hpp>
#include <polykos/support/error.hpp>

namespace pk::io::detail {

std::string explain_unreachable(hid_t file, const std::string& name) {
  std::vector<std::string> steps = parents_of(name);
  steps.push_back(name);
  for (const std::string& step : steps) {
    if (H5Lexists(file, step.c_str(), H5P_DEFAULT) <= 0) break;
    if (Handle(H5Oopen(file, step.c_str(), H5P_DEFAULT))) continue;
    const std::string cause = last_failure();
    const std::optional<std::string> target = link_target(file, step);
    return target
               ? fmt::format("leads through a dangling link to {}, which must be put back", *target)
               : fmt::format("is damaged ({})", cause);
  }
  return "does not exist";
}

Dataset open_numeric_member(hid_t group, const Location& location) {
  const std::string member = location.dataset.substr(location.dataset.rfind('/') + 1);
  const auto fault = [&](std::string_view problem) {
    return InputError(
        fmt::format("{} {}; check how the file was written", printable(location), problem));
  };
  Handle object(H5Oopen(group, member.c_str(), H5P_DEFAULT));
  if (!object) throw fault(explain_unreachable(group, member));
  if (H5Iget_type(object.id()) != H5I_DATASET) throw fault("is not a dataset");
  const Handle type(H5Dget_type(object.id()));
  const std::vector<StoredNumbers> numbers = numbers_in(type.id());
  if (numbers.empty() || !numbers.front().steps.empty()) {
    throw fault(fmt::format("holds {} values, not real numbers", kind_of_type(type.id())));
  }
  if (numbers.front().is_wide) throw fault("holds numbers wider than 64 bits");
  std::vector<Index> shape = shape_of(object.id());
  return {std::move(object), numbers.front().type, std::move(shape)};
}

}  // namespace pk::io::detail
