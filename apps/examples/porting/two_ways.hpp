#pragma once

// Lets one source compile on Polykos or, with ON_PLAIN_KOKKOS, on Kokkos alone. The source says
// `run::` where it said `Kokkos::`, and puts what only Polykos needs in AND_ON_POLYKOS. Its own
// code goes in the namespace THIS_WAY, so that one program can hold both builds.

#ifdef ON_PLAIN_KOKKOS

#include <Kokkos_Core.hpp>

#define THIS_WAY on_kokkos
#define AND_ON_POLYKOS(...)

namespace on_kokkos::run {

using Kokkos::parallel_for;
using Kokkos::parallel_reduce;
using Kokkos::parallel_scan;
using Runtime = Kokkos::ScopeGuard;

template <class Data, class... Properties>
using Field = Kokkos::View<Data, Properties...>;

template <class... Fields>
void exchange_halo(const Fields&... /*fields*/) {}
template <class Policy>
Policy everywhere(const Policy& policy) {
  return policy;
}
template <class Policy>
Policy spilling(const Policy& policy) {
  return policy;
}
template <class Policy>
Policy wrapping(const Policy& policy) {
  return policy;
}
template <class Policy>
Policy on_row(int /*row*/, const Policy& policy) {
  return policy;
}

template <class Step>
void repeat_steps(int count, const Step& step) {
  for (int done = 0; done < count; ++done) step();
}

}  // namespace on_kokkos::run

#else

#include <polykos/polykos.hpp>

#define THIS_WAY on_polykos
#define AND_ON_POLYKOS(...) , __VA_ARGS__

namespace on_polykos::run {

using namespace pk;

template <class Step>
void repeat_steps(int count, const Step& step) {
  pk::repeat(pk::default_group(), count, step);
}

}  // namespace on_polykos::run

#endif
