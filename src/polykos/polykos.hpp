#pragma once

// The whole library, except for files: those are in <polykos/io/array_io.hpp>.

#include <polykos/array/array.hpp>
#include <polykos/array/kokkos_views.hpp>
#include <polykos/array/replicated.hpp>
#include <polykos/array/row_map.hpp>
#include <polykos/batcher/batch.hpp>
#include <polykos/batcher/batcher.hpp>
#include <polykos/exchange/adopt.hpp>
#include <polykos/exchange/deep_copy.hpp>
#include <polykos/exchange/exchange.hpp>
#include <polykos/exchange/fill.hpp>
#include <polykos/exchange/gather.hpp>
#include <polykos/exchange/ghosts.hpp>
#include <polykos/exchange/scatter.hpp>
#include <polykos/farm/farm.hpp>
#include <polykos/kernels/array_reduce.hpp>
#include <polykos/kernels/detail/misuse.hpp>
#include <polykos/kernels/for_each_device.hpp>
#include <polykos/kernels/members.hpp>
#include <polykos/kernels/parallel_for.hpp>
#include <polykos/kernels/parallel_reduce.hpp>
#include <polykos/kernels/parallel_scan.hpp>
#include <polykos/kernels/parallel_teams.hpp>
#include <polykos/kernels/random.hpp>
#include <polykos/kernels/scalar_arithmetic.hpp>
#include <polykos/repeat/balance.hpp>
#include <polykos/repeat/repeat.hpp>
#include <polykos/resample/resample.hpp>
#include <polykos/resample/weigh.hpp>
#include <polykos/runtime/runtime.hpp>
#include <polykos/support/error.hpp>
#include <polykos/version.hpp>
