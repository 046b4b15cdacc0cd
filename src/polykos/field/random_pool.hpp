#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>

#include <polykos/field/field.hpp>
#include <polykos/kernels/parallel_for.hpp>
#include <polykos/kernels/random.hpp>

namespace pk {

/// A Random, with the methods of Kokkos's generators. Upper ends are never drawn.
class Generator {
 public:
  /// Draws from this stream.
  POLYKOS_FUNCTION explicit Generator(const Random& random) : random_(random) {}

  ///@{
  /// A uniform integer from `begin`, or 0, up to `end`, or over all that the type has and that is
  /// not negative.
  POLYKOS_FUNCTION std::uint64_t urand64() { return random_.bits(); }
  POLYKOS_FUNCTION std::uint64_t urand64(std::uint64_t end) {
    return multiply_high(urand64(), end);
  }
  POLYKOS_FUNCTION std::uint64_t urand64(std::uint64_t begin, std::uint64_t end) {
    return begin + urand64(end - begin);
  }
  POLYKOS_FUNCTION std::int64_t rand64() { return static_cast<std::int64_t>(urand64() >> 1); }
  POLYKOS_FUNCTION std::int64_t rand64(std::int64_t end) { return rand64(0, end); }
  POLYKOS_FUNCTION std::int64_t rand64(std::int64_t begin, std::int64_t end) {
    return static_cast<std::int64_t>(urand64(begin, end));
  }
  POLYKOS_FUNCTION std::uint32_t urand() { return static_cast<std::uint32_t>(urand64() >> 32); }
  POLYKOS_FUNCTION std::uint32_t urand(std::uint32_t end) { return urand(0, end); }
  POLYKOS_FUNCTION std::uint32_t urand(std::uint32_t begin, std::uint32_t end) {
    return static_cast<std::uint32_t>(urand64(begin, end));
  }
  POLYKOS_FUNCTION int rand() { return static_cast<int>(urand() >> 1); }
  POLYKOS_FUNCTION int rand(int end) { return rand(0, end); }
  POLYKOS_FUNCTION int rand(int begin, int end) { return static_cast<int>(rand64(begin, end)); }
  ///@}

  ///@{
  /// A uniform real number from `begin`, or 0, up to `end`.
  POLYKOS_FUNCTION double drand(double end = 1) { return end * random_.uniform(); }
  POLYKOS_FUNCTION double drand(double begin, double end) { return begin + drand(end - begin); }
  POLYKOS_FUNCTION float frand(float end = 1) {
    return end * (static_cast<float>(urand() >> 8) * 0x1p-24F);
  }
  POLYKOS_FUNCTION float frand(float begin, float end) { return begin + frand(end - begin); }
  ///@}
  /// A normal deviate.
  POLYKOS_FUNCTION double normal(double mean = 0, double deviation = 1) {
    return mean + deviation * random_.normal();
  }

 private:
  Random random_;
};

namespace detail {

struct CountLaunch {
  View<Index> launches;
  POLYKOS_FUNCTION void operator()() const { ++launches(0); }
};

/// The count is kept on the devices, so that a replayed step advances it too.
class PoolHooks final : public KernelHooks {
 public:
  explicit PoolHooks(const ReplicatedState& launches) : launches_(launches) {}
  void before(const FieldUse& /*use*/) override {
    single("advance random pool", launches_.group(),
           CountLaunch{Internals::make<View<Index>>(launches_.id(), Mode::read_write, Extents{1})});
  }
  void after(const FieldUse& /*use*/) override {}

 private:
  const ReplicatedState& launches_;
};

}  // namespace detail

/// What a Kokkos random pool becomes. Its numbers depend on the seed, on the index that is given to
/// `get_state`, and on how many kernels have held the pool, but not on the devices.
class RandomPool {
 public:
  /// What `get_state` gives.
  using generator_type = Generator;  // NOLINT(readability-identifier-naming)

  RandomPool() = default;
  /// A pool that no kernel has held yet.
  explicit RandomPool(std::uint64_t seed, const Group& group = default_group())
      : seed_(seed), launches_(Field<Index>("random pool", group)) {
    table().set_hooks(std::make_unique<detail::PoolHooks>(table()));
  }

  /// Each iteration names itself, and takes its generator once.
  POLYKOS_FUNCTION Generator get_state(Index iteration) const {
    return Generator(Random(seed_, launches_(), iteration));
  }
  template <class Never = void>
  POLYKOS_FUNCTION Generator get_state() const {
    static_assert(!std::is_void_v<Never>,
                  "write get_state(i) with the iteration's own number, so that it draws the same "
                  "numbers on any device");
    return get_state(0);
  }
  /// Does nothing; it lets Kokkos's code stay as it is.
  POLYKOS_FUNCTION void free_state(const Generator& /*generator*/) const {}

  /// How many kernels have held it. A resumed run sets the count that it saved.
  Index launches() const {
    Index count = 0;
    table().download(&count);
    return count;
  }
  /// Sets that count.
  void set_launches(Index count) const { table().upload(&count, 1); }

 private:
  detail::ReplicatedState& table() const { return *detail::state_of_field(launches_).table; }

  std::uint64_t seed_ = 0;
  Field<const Index> launches_;
};

}  // namespace pk
