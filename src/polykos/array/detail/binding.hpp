#pragma once

#include <cstddef>
#include <cstdint>

#include <polykos/backend/detail/load.hpp>
#include <polykos/backend/detail/trap.hpp>
#include <polykos/runtime/detail/index_report.hpp>
#include <polykos/support/index.hpp>

namespace pk::detail {

enum class Mode : std::int8_t {
  read,
  read_with_halo,
  read_all,
  write,
  read_write,
  const_field,   ///< Of a Field: the device's whole shard and its halos,
  field,         ///< which the kernel may also write.
  read_offsets,  ///< Of a RowMap: the iteration's row and the next.
  read_shard,    ///< Of a GhostView: all the device's own rows,
  read_ghosts,   ///< and its copies of others.
  add,           ///< The device's own rows and its halos or, under a plan, its ghosts.
  add_anywhere
};

constexpr bool adds(Mode mode) { return mode == Mode::add || mode == Mode::add_anywhere; }
constexpr bool is_field(Mode mode) { return mode == Mode::const_field || mode == Mode::field; }
constexpr bool writes(Mode mode) {
  return mode == Mode::write || mode == Mode::read_write || mode == Mode::field || adds(mode);
}

/// What a view refers to, and how it may use that.
struct ViewSpec {
  std::uint64_t resource = 0;
  /// The ghost plan, or 0.
  std::uint64_t plan = 0;
  Mode mode = Mode::read;
  /// Whether what it adds is floating point.
  bool is_real = false;
  /// The array's split dimension.
  std::int8_t split = 0;
  /// The further ones of boxes, or -1.
  std::int8_t second = -1;
  std::int8_t third = -1;
  /// Once bound: whether it tests each row, and ignores one that the device lacks,
  bool is_masked = false;
  /// or only looks for it in a periodic halo.
  bool only_wraps = false;
  /// Once bound: whether the halo of its box has edges and corners.
  bool has_corners = false;

  POLYKOS_FUNCTION bool is_box() const { return second >= 0; }
  friend bool operator==(const ViewSpec&, const ViewSpec&) = default;
};

/// The first elements of an adding view, which a team sums in its shared memory.
struct TeamWindow {
  /// In words of 32 bits.
  std::uint16_t first_word = 0;
  std::uint16_t elements = 0;
};

/// A view's spec and, once it is bound, where that is on one device.
struct Binding {
  ViewSpec spec;
  int site = 0;
  TeamWindow team{};
  /// Where global row 0 would be. Only `rows` may be used.
  std::byte* origin = nullptr;
  Interval rows{};
  /// The elements from one plane of the shard to the next, or 0 if it has but one.
  Index pitch = 0;
  IndexReport* report = nullptr;
  /// Fields and boxes, for checks only: how many of `rows`, at each end, are another device's.
  int copies_below = 0;
  int copies_above = 0;
};

/// For checks: the indices that a view of a box reaches along a further split dimension, and those
/// that its device owns.
struct BoxSide {
  int begin = 0;
  int end = 0;
  int own_begin = 0;
  int own_end = 0;
};

/// While one exists, it sees every view that this thread copies. Copying a functor under a binder
/// is how a launch learns its arrays and points them at a device.
class Binder {
 public:
  /// In the copies for a kernel, handles are empty.
  explicit Binder(bool is_for_kernel);
  virtual ~Binder();
  Binder(const Binder&) = delete;
  Binder& operator=(const Binder&) = delete;

  /// Shows a new copy to this thread's binder, if there is one.
  static void offer(Binding& copy);
  /// For the view of a box that was offered last: one stride for each dimension, and its sides.
  static void offer_box(Index* strides, BoxSide* sides);

 private:
  virtual void bind(Binding& copy) = 0;
  virtual void bind_box(Index* /*strides*/, BoxSide* /*sides*/) {}
  Binder* outer_;
  bool was_for_kernel_;
};

[[noreturn]] void throw_unbound_view();
[[noreturn]] void throw_strided_view();
[[noreturn]] void throw_unmasked_use();

/// A Binding that offers each copy of itself to the binder.
struct SelfBinding : Binding {
  SelfBinding() = default;
  explicit SelfBinding(const ViewSpec& wanted) : Binding{wanted} {}
  SelfBinding& operator=(const SelfBinding&) = default;
  POLYKOS_FUNCTION SelfBinding(const SelfBinding& other) : Binding(other) {
#if !POLYKOS_ON_GPU
    Binder::offer(*this);
#endif
  }

  /// Leaves word of a wrong index for the host, and returns memory that is safe to use instead.
  POLYKOS_FUNCTION void* reject(int dimension, Index index, Interval allowed) const {
    if (report == nullptr) {
#if POLYKOS_ON_GPU
      trap();
#else
      throw_unbound_view();
#endif
    }
    report->file(site, dimension, index, allowed);
    return report->sink;
  }

  POLYKOS_FUNCTION bool is_masked() const {
    return POLYKOS_ON_GPU ? masks_rows() && spec.is_masked : spec.is_masked;
  }

  /// Simulated devices warn of a field that a kernel reaches through a pointer.
  POLYKOS_FUNCTION void note_unchecked_use() const {
#if !POLYKOS_ON_GPU
    if (is_field(spec.mode) && report != nullptr) report->doubt(site);
#endif
  }

  /// Ends a masked kernel that takes a pointer, through which nothing could be ignored.
  POLYKOS_FUNCTION void require_unmasked() const {
#if POLYKOS_ON_GPU
    if (is_masked()) trap();
#else
    if (is_masked()) throw_unmasked_use();
#endif
  }

  /// Ends the kernel, since no memory is safe to use through the wrong strides.
  POLYKOS_FUNCTION void refuse_strides() const {
#if POLYKOS_ON_GPU
    trap();
#else
    throw_strided_view();
#endif
  }
};

}  // namespace pk::detail
