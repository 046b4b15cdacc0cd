#include <gtest/gtest.h>

#include <Kokkos_Core.hpp>
#include <memory>

#include <polykos/exchange/deep_copy.hpp>
#include <polykos/runtime/default_group.hpp>
#include <polykos/runtime/runtime.hpp>
#include <polykos/support/error.hpp>

// A program of its own, because Kokkos starts once in a process.
TEST(Runtime, UsesAndLeavesACallersKokkos) {
  Kokkos::initialize();
  for (int round = 0; round < 2; ++round) {
    const pk::Array<int> array(pk::Runtime().devices(2), "a", 3);
    pk::deep_copy(array, std::vector{1, 2, 3});
    EXPECT_EQ(pk::to_vector(array), (std::vector{1, 2, 3}));
  }
  // With no Runtime, the default group lasts until Kokkos ends.
  const std::weak_ptr<const void> state = pk::detail::Internals::state(pk::default_group());
  EXPECT_FALSE(state.expired());
  EXPECT_TRUE(Kokkos::is_initialized());
  Kokkos::finalize();
  EXPECT_TRUE(state.expired());
  EXPECT_THROW(pk::default_group(), pk::UsageError);
}
