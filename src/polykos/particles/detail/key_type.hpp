#pragma once

#include <type_traits>

namespace pk::detail {

struct KeyType {
  enum class Kind { unsigned_integer, signed_integer, real };

  Kind kind = Kind::unsigned_integer;
  int bytes = 4;
  /// Higher bits are known to be 0.
  int bits = 8 * bytes;
};

template <class Keys>
constexpr KeyType key_type_of() {
  using Key = typename Keys::value_type;
  static_assert(Keys::rank == 1, "sort_by_key needs one key for each row, in an array of rank 1");
  static_assert(std::is_arithmetic_v<Key> && (sizeof(Key) == 4 || sizeof(Key) == 8),
                "sort_by_key needs keys that are numbers of 4 or 8 bytes");
  using Kind = KeyType::Kind;
  if (std::is_floating_point_v<Key>) return {Kind::real, sizeof(Key)};
  return {std::is_signed_v<Key> ? Kind::signed_integer : Kind::unsigned_integer, sizeof(Key)};
}

}  // namespace pk::detail
