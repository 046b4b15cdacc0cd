#pragma once

#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include <polykos/array/array.hpp>
#include <polykos/array/replicated.hpp>

// Host memory is in C order whatever the layout, and its rows are those of the first dimension. It
// may be reused as soon as a call returns. Copies to the host wait
// for the work that writes the values; the other copies only queue work. Every rank gets the values
// that are downloaded, and uploads only its own devices' part.
namespace pk {

/// Which ranks get the rows of other ranks' devices.
enum class Audience {
  all_ranks,  ///< Every rank.
  first_rank  ///< Rank 0 alone.
};

namespace detail {

void require_host_size(const ArrayState& array, Index count);
/// The indices of the first dimension that have elements on this rank.
Interval local_host_rows(const ArrayState& array);
void upload_rows(ArrayState& to, Index first_row, const void* from, Index count);
void download_rows(void* to, Index count, const ArrayState& from, Index first_row,
                   Audience audience);
void copy_array(ArrayState& to, const ArrayState& from);

template <class T>
using HostValues = std::span<std::type_identity_t<T>>;

/// The values that `download(pointer)` writes. A vector of bool has no pointer to give it.
template <class T, class Download>
std::vector<T> downloaded(Index count, const Download& download) {
  if constexpr (std::is_same_v<T, bool>) {
    std::vector<unsigned char> bytes(count);
    download(bytes.data());
    return std::vector<bool>(bytes.begin(), bytes.end());
  } else {
    std::vector<T> values(count);
    download(values.data());
    return values;
  }
}

template <class U, class T>
concept OtherThan = !std::is_same_v<U, T>;

template <class To, class From>
void refuse_conversion() {
  static_assert(std::is_same_v<To, From>,
                "deep_copy does not convert: give both sides the same element type");
}

}  // namespace detail

/// Writes whole rows, from `first_row` on.
template <class T, int Rank, class Layout>
void upload_rows(const Array<T, Rank, Layout>& to, Index first_row,
                 detail::HostValues<const T> from) {
  detail::upload_rows(detail::state_of(to), first_row, from.data(), std::ssize(from));
}

/// Reads whole rows, from `first_row` on. All ranks call it with room for all those rows, and one
/// outside the audience gets only its own.
template <class T, int Rank, class Layout>
void download_rows(detail::HostValues<T> to, const Array<T, Rank, Layout>& from, Index first_row,
                   Audience audience = Audience::all_ranks) {
  detail::download_rows(to.data(), std::ssize(to), detail::state_of(from), first_row, audience);
}

template <class T, int Rank, class Layout>
void deep_copy(const Array<T, Rank, Layout>& to, detail::HostValues<const T> from) {
  detail::require_host_size(detail::state_of(to), std::ssize(from));
  upload_rows(to, 0, from);
}

template <class T, int Rank, class Layout>
void deep_copy(detail::HostValues<T> to, const Array<T, Rank, Layout>& from) {
  detail::require_host_size(detail::state_of(from), std::ssize(to));
  download_rows(to, from, 0);
}

/// The arrays have one shape and one group. Their layouts and splits may differ.
template <class T, int Rank, class Layout, class Other>
void deep_copy(const Array<T, Rank, Layout>& to, const Array<T, Rank, Other>& from) {
  detail::copy_array(detail::state_of(to), detail::state_of(from));
}

template <class T>
void deep_copy(const Replicated<T>& to, detail::HostValues<const T> from) {
  detail::state_of(to).upload(from.data(), std::ssize(from));
}

// Mixed element types get one message each.
template <class T, int Rank, detail::OtherThan<T> U, class Layout, class Other>
void deep_copy(const Array<T, Rank, Layout>& /*to*/, const Array<U, Rank, Other>& /*from*/) {
  detail::refuse_conversion<T, U>();
}
template <class T, int Rank, detail::OtherThan<T> U, class Layout>
void deep_copy(const Array<T, Rank, Layout>& /*to*/, const std::vector<U>& /*from*/) {
  detail::refuse_conversion<T, U>();
}
template <class T, int Rank, detail::OtherThan<T> U, class Layout>
void deep_copy(const std::vector<U>& /*to*/, const Array<T, Rank, Layout>& /*from*/) {
  detail::refuse_conversion<U, T>();
}

/// All the values, in C order, on every rank. It waits for them.
template <class T, int Rank, class Layout>
std::vector<T> to_vector(const Array<T, Rank, Layout>& from) {
  return detail::downloaded<T>(from.size(), [&](void* values) {
    detail::download_rows(values, from.size(), detail::state_of(from), 0, Audience::all_ranks);
  });
}

template <class T>
std::vector<T> to_vector(const Replicated<T>& from) {
  return detail::downloaded<T>(from.size(),
                               [&](void* values) { detail::state_of(from).download(values); });
}

/// A new array with the values, halo and split of `model`.
template <class T, int Rank, class Layout>
Array<T, Rank, Layout> clone(const Array<T, Rank, Layout>& model, const std::string& name) {
  Array<T, Rank, Layout> copy = zeros_like<T>(model, name);
  deep_copy(copy, model);
  return copy;
}

}  // namespace pk
