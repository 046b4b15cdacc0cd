#pragma once

#include <gmock/gmock.h>

#include <cstring>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include <polykos/polykos.hpp>

#include "support/devices.hpp"
#include "support/expect_error.hpp"

namespace pk::test {

/// Enough for several tiles of a merge on each device.
inline Index many_particles() { return backend_name() == "host" ? 3000 : 300'000; }

template <class T>
Array<T> array_of(const Group& group, const std::string& name, const std::vector<T>& values,
                  Halo halo = {}) {
  const Array<T> array(group, name, std::ssize(values), halo);
  deep_copy(array, values);
  return array;
}

template <class T = Index>
std::vector<T> counting(Index count) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), T{});
  return values;
}

/// The rows of `values`, each of `width` elements, that `rows` lists.
template <class T>
std::vector<T> picked(const std::vector<T>& values, const std::vector<Index>& rows,
                      Index width = 1) {
  std::vector<T> found;
  for (const Index row : rows) {
    found.insert(found.end(), values.begin() + row * width, values.begin() + (row + 1) * width);
  }
  return found;
}

template <class T>
bool have_same_bits(const std::vector<T>& one, const std::vector<T>& other) {
  return one.size() == other.size() &&
         (one.empty() || std::memcmp(one.data(), other.data(), one.size() * sizeof(T)) == 0);
}

/// So many devices on this process alone.
inline Group own_devices(int count, Route route = Route::automatic) {
  return devices({.devices = count, .route = route, .ranks = Ranks{}});
}

}  // namespace pk::test
