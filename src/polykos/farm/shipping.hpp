#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <vector>

namespace pk {

/// How a farm's result travels to rank 0, unless it is stored on its own rank. Numbers can, and so
/// can a vector or a constant span of plain values. For another type, specialise this with the same
/// two functions. What `unpack` returns may point into the bytes, which are aligned for any number
/// and outlive `store`.
template <class Result, class = void>
struct Shipping {};

template <class T>
struct Shipping<std::span<const T>, std::enable_if_t<std::is_trivially_copyable_v<T>>> {
  static std::vector<std::byte> pack(std::span<const T> values) {
    const std::span<const std::byte> bytes = std::as_bytes(values);
    return {bytes.begin(), bytes.end()};
  }
  static std::span<const T> unpack(std::span<const std::byte> bytes) {
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }
};

template <class T>
struct Shipping<std::vector<T>,
                std::enable_if_t<std::is_trivially_copyable_v<T> && !std::is_same_v<T, bool>>> {
  static std::vector<std::byte> pack(const std::vector<T>& values) {
    return Shipping<std::span<const T>>::pack(values);
  }
  static std::vector<T> unpack(std::span<const std::byte> bytes) {
    const std::span<const T> values = Shipping<std::span<const T>>::unpack(bytes);
    return {values.begin(), values.end()};
  }
};

template <class T>
struct Shipping<T, std::enable_if_t<std::is_arithmetic_v<T>>> {
  static std::vector<std::byte> pack(const T& value) {
    return Shipping<std::span<const T>>::pack(std::span<const T>(&value, 1));
  }
  static T unpack(std::span<const std::byte> bytes) {
    return Shipping<std::span<const T>>::unpack(bytes).front();
  }
};

namespace detail {

template <class Result>
concept Shippable = requires(const Result& result) {
  Shipping<Result>::pack(result);
};

}  // namespace detail
}  // namespace pk
