#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace pk::io {

/// The kinds of number that a dataset can hold, whatever their byte order in the file.
enum class ElementType {
  int8,     ///< `std::int8_t`.
  int16,    ///< `std::int16_t`.
  int32,    ///< `std::int32_t`.
  int64,    ///< `std::int64_t`.
  uint8,    ///< `std::uint8_t`.
  uint16,   ///< `std::uint16_t`.
  uint32,   ///< `std::uint32_t`.
  uint64,   ///< `std::uint64_t`.
  float32,  ///< `float`.
  float64,  ///< `double`.
};

/// The name that NumPy gives the type, such as "float64".
constexpr std::string_view name_of(ElementType type) {
  constexpr std::array<std::string_view, 10> names{"int8",    "int16",  "int32",  "int64",
                                                   "uint8",   "uint16", "uint32", "uint64",
                                                   "float32", "float64"};
  return names[static_cast<std::size_t>(type)];
}

/// The size of one element in bytes.
constexpr std::size_t size_of(ElementType type) {
  constexpr std::array<std::size_t, 10> sizes{1, 2, 4, 8, 1, 2, 4, 8, 4, 8};
  return sizes[static_cast<std::size_t>(type)];
}

/// Calls `visitor` with a zero of the C++ type that `type` names.
template <class Visitor>
auto visit_type(ElementType type, const Visitor& visitor) {
  switch (type) {
    case ElementType::int8:
      return visitor(std::int8_t{});
    case ElementType::int16:
      return visitor(std::int16_t{});
    case ElementType::int32:
      return visitor(std::int32_t{});
    case ElementType::int64:
      return visitor(std::int64_t{});
    case ElementType::uint8:
      return visitor(std::uint8_t{});
    case ElementType::uint16:
      return visitor(std::uint16_t{});
    case ElementType::uint32:
      return visitor(std::uint32_t{});
    case ElementType::uint64:
      return visitor(std::uint64_t{});
    case ElementType::float32:
      return visitor(float{});
    default:
      return visitor(double{});
  }
}

namespace detail {

/// The narrowest integer type of at least `bytes` bytes, which must be 1 to 8.
constexpr ElementType integer_type(bool is_signed, std::size_t bytes) {
  const ElementType narrowest = is_signed ? ElementType::int8 : ElementType::uint8;
  return static_cast<ElementType>(static_cast<int>(narrowest) +
                                  std::countr_zero(std::bit_ceil(bytes)));
}

template <class T>
constexpr ElementType classify() {
  static_assert(std::is_arithmetic_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8,
                "a dataset holds integers of 8 to 64 bits, float or double");
  if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? ElementType::float32 : ElementType::float64;
  } else {
    return integer_type(std::is_signed_v<T>, sizeof(T));
  }
}

}  // namespace detail

/// The element type that stores a `T`.
template <class T>
inline constexpr ElementType element_type_of = detail::classify<std::remove_cv_t<T>>();

/// `std::complex` or `Kokkos::complex`, of float or double.
template <class T>
concept ComplexNumber = std::floating_point<typename T::value_type> &&
                            sizeof(T) == 2 * sizeof(typename T::value_type) &&
                        requires(const T& number) {
  number.real();
  number.imag();
};

namespace detail {

/// One number of an element type, or a complex pair of them.
struct ValueType {
  constexpr ValueType(ElementType each, bool is_pair = false) : part(each), is_complex(is_pair) {}
  constexpr std::size_t bytes() const { return (is_complex ? 2 : 1) * size_of(part); }
  friend constexpr bool operator==(ValueType, ValueType) = default;

  ElementType part;
  bool is_complex;
};

template <class T>
constexpr ValueType value_type_of() {
  if constexpr (ComplexNumber<T>) {
    return {element_type_of<typename T::value_type>, true};
  } else {
    static_assert(!std::is_class_v<T>,
                  "a dataset holds real or complex numbers, not structs: copy each member to an "
                  "array of its own and write that, or keep whole structs with Checkpoint::add");
    return element_type_of<std::conditional_t<std::is_class_v<T>, double, T>>;
  }
}

}  // namespace detail

}  // namespace pk::io
