#pragma once

#include <type_traits>

#include <polykos/kernels/detail/signature.hpp>
#include <polykos/kernels/members.hpp>
#include <polykos/kernels/reducers.hpp>

// As in Kokkos, a functor may have its own `init`, `join` and `final`, each with or without its
// tag.
namespace pk::detail {

/// Sees through `tagged` and `with_only`.
template <class Functor>
struct Unwrapped {
  using Type = Functor;
  struct Tag {};
  POLYKOS_FUNCTION static const Type& of(const Functor& functor) { return functor; }
};

template <class WorkTag, class Functor>
struct Unwrapped<Tagged<WorkTag, Functor>> {
  using Type = Functor;
  using Tag = WorkTag;
  POLYKOS_FUNCTION static const Type& of(const Tagged<WorkTag, Functor>& wrapped) {
    return wrapped.functor;
  }
};

template <class Functor, int Views>
struct Unwrapped<WithOnly<Functor, Views>> : Unwrapped<Functor> {
  POLYKOS_FUNCTION static const auto& of(const WithOnly<Functor, Views>& wrapped) {
    return Unwrapped<Functor>::of(wrapped.functor);
  }
};

/// A method that takes a copy cannot be meant to change the value, so it is not ours.
template <class Target>
using LostCopy =
    std::conditional_t<std::is_pointer_v<Target>, void (*)(), CopyOf<std::decay_t<Target>>>;

template <class Class, class Target, class... Tag>
concept CanInit = requires(const Class& object, Target value, Tag... tag) {
  object.init(tag..., value);
}
&&!requires(const Class& object, LostCopy<Target> value, Tag... tag) {
  object.init(tag..., value);
};

template <class Class, class Target, class... Tag>
concept CanFinish = requires(const Class& object, Target value, Tag... tag) {
  object.final(tag..., value);
}
&&!requires(const Class& object, LostCopy<Target> value, Tag... tag) {
  object.final(tag..., value);
};

template <class Class, class Target, class Source, class... Tag>
concept CanJoin = requires(const Class& object, Target into, Source other, Tag... tag) {
  object.join(tag..., into, other);
};

/// `Target` and `Source` are references to a value, or pointers to an array of them.
template <class Functor, class Target, class Source>
struct OwnMethods {
  using Class = typename Unwrapped<Functor>::Type;
  using Tag = typename Unwrapped<Functor>::Tag;
  static constexpr bool has_init = CanInit<Class, Target, Tag> || CanInit<Class, Target>;
  static constexpr bool has_final = CanFinish<Class, Target, Tag> || CanFinish<Class, Target>;
  static constexpr bool has_join =
      CanJoin<Class, Target, Source, Tag> || CanJoin<Class, Target, Source>;
  static constexpr bool has_any = has_init || has_join || has_final;

  POLYKOS_FUNCTION static void init([[maybe_unused]] const Functor& functor,
                                    [[maybe_unused]] Target value) {
    if constexpr (CanInit<Class, Target, Tag>) {
      Unwrapped<Functor>::of(functor).init(Tag{}, value);
    } else if constexpr (has_init) {
      Unwrapped<Functor>::of(functor).init(value);
    }
  }

  POLYKOS_FUNCTION static void join(const Functor& functor, Target into, Source other) {
    if constexpr (CanJoin<Class, Target, Source, Tag>) {
      Unwrapped<Functor>::of(functor).join(Tag{}, into, other);
    } else {
      Unwrapped<Functor>::of(functor).join(into, other);
    }
  }

  POLYKOS_FUNCTION static void final([[maybe_unused]] const Functor& functor,
                                     [[maybe_unused]] Target value) {
    if constexpr (CanFinish<Class, Target, Tag>) {
      Unwrapped<Functor>::of(functor).final(Tag{}, value);
    } else if constexpr (has_final) {
      Unwrapped<Functor>::of(functor).final(value);
    }
  }
};

/// A sum, but for the methods that the functor has.
template <class Functor, class T>
struct FunctorReducer {
  using value_type = T;
  using Own = OwnMethods<Functor, T&, const T&>;
  static constexpr bool holds_functor = true;
  Functor functor;

  POLYKOS_FUNCTION T identity() const {
    T value{};
    Own::init(functor, value);
    return value;
  }

  POLYKOS_FUNCTION void join(T& into, const T& other) const {
    if constexpr (Own::has_join) {
      Own::join(functor, into, other);
    } else {
      into += other;
    }
  }

  POLYKOS_FUNCTION void final(T& value) const { Own::final(functor, value); }
};

/// Sum stands for Kokkos's call without a reducer. Any other reducer overrules the functor.
template <class Functor, class Reducer>
auto reducer_for([[maybe_unused]] const Functor& functor, [[maybe_unused]] const Reducer& reducer) {
  using T = typename Reducer::value_type;
  if constexpr (std::is_same_v<Reducer, Sum<T>> && OwnMethods<Functor, T&, const T&>::has_any) {
    return FunctorReducer<Functor, T>{functor};
  } else {
    return reducer;
  }
}

template <class Functor>
concept NamesValueType = requires {
  typename Unwrapped<Functor>::Type::value_type;
};

/// For a call that names no reducer.
template <class Functor>
using DefaultReducer = Sum<typename Unwrapped<Functor>::Type::value_type>;

}  // namespace pk::detail
