#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include <polykos/io/element_type.hpp>
#include <polykos/support/index.hpp>

namespace pk::detail {
class ArrayState;
class ReplicatedState;
}  // namespace pk::detail

namespace pk::io::detail {

/// A dataset of a checkpoint.
struct CheckpointLayout {
  std::string name;
  ElementType type = ElementType::uint8;
  std::vector<Index> shape;

  Index bytes() const {
    auto total = static_cast<Index>(size_of(type));
    for (const Index extent : shape) total *= extent;
    return total;
  }
  bool operator==(const CheckpointLayout&) const = default;
};

template <class T, class Part>
CheckpointLayout layout_of(const std::string& name, std::vector<Index> shape) {
  if constexpr (std::is_same_v<T, bool>) {
    return {name, ElementType::uint8, std::move(shape)};
  } else if constexpr (std::is_arithmetic_v<T> && sizeof(T) <= 8) {
    return {name, element_type_of<T>, std::move(shape)};
  } else {
    static_assert(sizeof(T) % sizeof(Part) == 0, "an element must be a whole number of parts");
    shape.push_back(sizeof(T) / sizeof(Part));
    return {name, element_type_of<Part>, std::move(shape)};
  }
}

/// Something that a checkpoint saves: an array, a table or scalar, or a number on the host.
struct CheckpointItem {
  using ArrayPtr = std::shared_ptr<pk::detail::ArrayState>;
  using TablePtr = std::shared_ptr<pk::detail::ReplicatedState>;

  CheckpointLayout layout;
  std::variant<ArrayPtr, TablePtr, std::byte*> values;
  /// If set, gives an array the saved extent of its split dimension.
  std::function<void(Index)> resize{};
};

}  // namespace pk::io::detail
