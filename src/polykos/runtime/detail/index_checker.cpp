#include <fmt/format.h>

#include <algorithm>
#include <new>
#include <utility>

#include <polykos/runtime/detail/executor.hpp>
#include <polykos/runtime/detail/index_checker.hpp>
#include <polykos/support/error.hpp>

namespace pk::detail {
namespace {

std::string describe(const IndexReport& found, const std::string& kernel, const std::string& array,
                     Fault fault) {
  if (fault == Fault::beyond_radius) {
    return fmt::format(
        "stencil '{}' read '{}' at offset {} in dimension {}, beyond its radius of {}; give "
        "stencil_steps a radius that reaches so far",
        kernel, array, found.index, found.dimension, -found.allowed.begin);
  }
  if (found.dimension == IndexReport::stale_row) {
    return fmt::format(
        "kernel '{0}' used row {1} of '{2}', which has changed on the device that owns it; call "
        "pk::exchange_halo({2}) before the kernel, or make the field with pk::AutoHalo",
        kernel, found.index, array);
  }
  if (found.dimension == IndexReport::corner) {
    return fmt::format(
        "kernel '{}' used an edge or a corner of the halo of '{}', in row {}, but that halo has "
        "only faces; make it with pk::Halo{{width}}.with_corners()",
        kernel, array, found.index);
  }
  if (found.dimension >= IndexReport::box_side) {
    return fmt::format(
        "kernel '{}' used index {} in dimension {} of '{}' where it had [{}, {}); an iteration "
        "reaches only its box, and the halo around it if it reads with one",
        kernel, found.index, found.dimension - IndexReport::box_side, array, found.allowed.begin,
        found.allowed.end);
  }
  if (found.dimension != IndexReport::row) {
    return fmt::format(
        "kernel '{}' used index {} in dimension {} of '{}', whose extent there is {}", kernel,
        found.index, found.dimension, array, found.allowed.end);
  }
  std::string used =
      fmt::format("kernel '{}' used row {} of '{}' where it had rows [{}, {})", kernel, found.index,
                  array, found.allowed.begin, found.allowed.end);
  switch (fault) {
    case Fault::foreign_row:
      return used +
             "; an iteration reaches only its own row, unless it reads through read_with_halo(), "
             "read_all() or ghosts; a halo ends at its width, and at the array's ends unless it is "
             "periodic";
    case Fault::not_a_ghost:
      return used + ", and that row is not among the plan's indices on that device";
    case Fault::added_too_far:
      return used + "; add() reaches the device's rows and halos, and add_anywhere() every row";
    case Fault::listed:
      return fmt::format("'{}' holds the index {} at position {}, but '{}' has {} rows", kernel,
                         found.index, found.allowed.begin, array, found.allowed.end);
    case Fault::unlisted:
      return fmt::format("kernel '{}' uses a view of '{}' that its with_only does not list", kernel,
                         array);
    case Fault::wrote_listed_read:
      return fmt::format("kernel '{}' wrote '{}', which its with_only lists as read", kernel,
                         array);
    case Fault::beyond_halo:
      return used +
             "; give the field a halo that reaches so far, or make it a pk::Table; if the kernel "
             "fills a face, launch it with pk::everywhere(policy), and if its rows wrap around, "
             "with pk::wrapping(policy)";
    case Fault::wrote_halo:
      return fmt::format(
          "kernel '{}' wrote row {} of '{}' on a device that does not own it, where it is lost; "
          "launch it with pk::spilling(policy), or make the field with pk::AutoHalo",
          kernel, found.index, array);
    case Fault::wrote_box_halo:
      return fmt::format(
          "kernel '{}' wrote the halo of '{}', near row {}, where it is lost; in boxes, an "
          "iteration may write only its own device's elements",
          kernel, array, found.index);
    case Fault::wrote_table:
      return fmt::format(
          "kernel '{}' wrote the table '{}', whose copies would then differ between devices; "
          "launch it with pk::spilling(policy) or, if it adds, give the table Kokkos::Atomic",
          kernel, array);
    case Fault::lacked_rows:
      return fmt::format(
          "kernel '{}' made row {} of '{}' from rows that are stale or missing on its device; "
          "exchange or widen the halos of the fields that it reads, or launch it without "
          "pk::everywhere",
          kernel, found.index, array);
    case Fault::wrote_twice:
      return fmt::format(
          "kernel '{}' gave an element in row {} of '{}' different values on two devices; to add "
          "to an element from several iterations, use a field with Kokkos::Atomic",
          kernel, found.index, array);
    case Fault::beyond_radius:
    case Fault::wrote_alike:
    case Fault::out_of_range:
      break;
  }
  return used;
}

std::string describe_doubt(const std::string& kernel, const std::string& array, Fault fault) {
  if (fault == Fault::wrote_alike) {
    return fmt::format(
        "kernel '{}' changed an element of '{}' to the same value on two devices; if it adds to "
        "the element, one addition is lost, and the field needs Kokkos::Atomic",
        kernel, array);
  }
  return fmt::format(
      "kernel '{}' reaches '{}' through a pointer or a Kokkos View, where no row is checked, and "
      "where a GPU needs the field split along its slowest dimension; pass the field itself",
      kernel, array);
}

}  // namespace

IndexChecker::IndexChecker(const std::shared_ptr<Executor>& executor)
    : executor_(*executor),
      buffer_(std::make_shared<Buffer>(executor, Place{{}, true}, Index{sizeof(IndexReport)},
                                       "polykos index report")) {
  new (buffer_->data()) IndexReport;
}

// Any kernel may write the report, and none lists it as an access.
IndexChecker::~IndexChecker() { executor_.drain(); }

int IndexChecker::site(const std::string& kernel, const std::string& array, Fault fault) {
  return sites_.try_emplace({kernel, array, fault}, static_cast<int>(sites_.size()) + 1)
      .first->second;
}

void IndexChecker::throw_if_reported() {
  if (report()->site == 0) return;
  executor_.drain();
  const IndexReport found = std::exchange(*report(), {});
  const auto& [kernel, array, fault] = place_of(found.site);
  throw UsageError(describe(found, kernel, array, fault));
}

std::vector<std::string> IndexChecker::take_doubts() {
  std::vector<std::string> warnings;
  for (int& doubt : report()->doubts) {
    if (doubt == 0) continue;
    const auto& [kernel, array, fault] = place_of(std::exchange(doubt, 0));
    warnings.push_back(describe_doubt(kernel, array, fault));
  }
  return warnings;
}

const std::tuple<std::string, std::string, Fault>& IndexChecker::place_of(int site) const {
  return std::ranges::find(sites_, site, &decltype(sites_)::value_type::second)->first;
}

}  // namespace pk::detail
