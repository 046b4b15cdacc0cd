#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include <polykos/array/detail/array_state.hpp>
#include <polykos/array/detail/replicated_state.hpp>
#include <polykos/field/field_options.hpp>

namespace pk::detail {

/// What a field's constructor was given after its extents.
struct FieldOptions {
  std::optional<Group> group{};
  Halo halo{};
  bool is_automatic = false;
  bool is_table = false;
  std::optional<Along> along{};
  std::optional<Flat> flat{};
  std::optional<Blocks> blocks{};
  /// The field whose cuts it takes.
  std::optional<Decomposition> like{};

  void take(const Group& given) { group = given; }
  void take(Halo given) { halo = given; }
  void take(AutoHalo given) {
    halo = {given.width, given.ends};
    is_automatic = true;
  }
  void take(Table /*given*/) { is_table = true; }
  void take(Along given) { along = given; }
  void take(Flat given) { flat = given; }
  void take(Blocks given) { blocks = given; }
  void take(const FieldOptions& given) { *this = given; }
};

/// The elements of a field, which its copies on the host share. One of `array` and `table` is set.
struct FieldState {
  enum class Side { neither, host, device };

  /// Throws UsageError for options that do not go together.
  FieldState(const std::string& label, const ArrayShape& declared, Index element_bytes,
             FieldOptions given);

  Resource& resource() const { return array ? *array : static_cast<Resource&>(*table); }
  /// Its rows may have changed since it was declared.
  const ArrayShape& present_shape() const { return array ? array->shape() : shape; }

  ArrayShape shape;
  FieldOptions options;
  std::shared_ptr<ArrayState> array;
  std::shared_ptr<ReplicatedState> table;
  /// For a DualField.
  Side newer_side = Side::neither;
  std::atomic<int> owners{1};
};

[[noreturn]] void throw_empty_field();
/// Throws UsageError, naming the call, for a table.
const std::shared_ptr<ArrayState>& require_split(const FieldState& field, const char* call);
/// Does nothing for a table, whose copies never differ.
void exchange_halo(const FieldState& field);

/// Shared ownership that a kernel can copy: there, it is empty.
class FieldOwner {
 public:
  FieldOwner() = default;
  explicit FieldOwner(std::unique_ptr<FieldState> state) : state_(state.release()) {}
  POLYKOS_FUNCTION FieldOwner([[maybe_unused]] const FieldOwner& other) {
#if !POLYKOS_ON_GPU
    state_ = shared(other.state_);
#endif
  }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it shares before it lets go.
  POLYKOS_FUNCTION FieldOwner& operator=([[maybe_unused]] const FieldOwner& other) {
#if !POLYKOS_ON_GPU
    FieldState* const old = state_;
    state_ = shared(other.state_);
    release(old);
#endif
    return *this;
  }
  POLYKOS_FUNCTION ~FieldOwner() {
#if !POLYKOS_ON_GPU
    release(state_);
#endif
  }

  POLYKOS_FUNCTION FieldState* get() const { return state_; }
  FieldState& required() const {
    if (state_ == nullptr) throw_empty_field();
    return *state_;
  }

 private:
  static FieldState* shared(FieldState* state);
  static void release(FieldState* state);

  FieldState* state_ = nullptr;
};

}  // namespace pk::detail
