#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <polykos/array/detail/array_state.hpp>

namespace pk::detail {

/// What simulated devices queue around a kernel that holds a field. A field cannot tell a read from
/// a write, so these look at values.
class FieldChecks {
 public:
  explicit FieldChecks(Resource& field) : field_(field) {}

  /// Poisons each element of a halo that differs from its owner's.
  void poison_stale_copies() const;

  // Each of these takes a checksum now, and `compare` takes another.
  void watch_halos(const std::string& kernel);
  void watch_own_rows(const std::string& kernel);
  void watch_table(const std::string& kernel);
  void compare();

 private:
  /// One operation looks at all its parts, since a halo of particles has thousands of rows.
  struct Watch {
    struct Part {
      std::function<std::size_t()> checksum;
      std::function<void()> on_change;
      std::size_t before = 0;
    };
    Region region;
    std::vector<Part> parts;
  };

  void watch(Watch given);
  std::function<void()> reporter(const std::string& kernel, Fault fault, Index row) const;
  void emit(const Region& region, std::function<void()> work, const Region& source = {}) const;

  Resource& field_;
  std::vector<std::shared_ptr<Watch>> watches_;
};

}  // namespace pk::detail
