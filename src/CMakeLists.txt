find_package(nlohmann_json REQUIRED)

# What writes a trace. The tracer library has a copy of its own.
add_library(polykos_trace_file OBJECT
  polykos/support/detail/printable.cpp
  polykos/trace/detail/json_text.cpp
  polykos/trace/detail/shared_trace_file.cpp
  polykos/trace/detail/trace_file.cpp
  polykos/trace/detail/trace_writer.cpp
  polykos/trace/detail/tracer.cpp)
target_compile_features(polykos_trace_file PUBLIC cxx_std_20)
target_include_directories(polykos_trace_file PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(polykos_trace_file PRIVATE nlohmann_json::nlohmann_json)
set_target_properties(polykos_trace_file PROPERTIES POSITION_INDEPENDENT_CODE ON)
polykos_build_settings(polykos_trace_file)
set(tracer_folder ${PROJECT_BINARY_DIR}/lib)
set_source_files_properties(polykos/trace/detail/location.cpp PROPERTIES
  COMPILE_DEFINITIONS POLYKOS_TRACER_FOLDER="${tracer_folder}")

# Everything that only schedules. It sees no Kokkos, so nvcc never has to compile it.
add_library(polykos_core STATIC
  $<TARGET_OBJECTS:polykos_trace_file>
  polykos/array/detail/array_shape.cpp
  polykos/array/detail/array_state.cpp
  polykos/array/detail/binding.cpp
  polykos/array/detail/box_transfer.cpp
  polykos/array/detail/decomposition.cpp
  polykos/array/detail/partition.cpp
  polykos/array/detail/range.cpp
  polykos/array/detail/replicated_state.cpp
  polykos/array/detail/resource.cpp
  polykos/array/detail/row_map.cpp
  polykos/array/detail/shards.cpp
  polykos/array/detail/split.cpp
  polykos/array/detail/tiling.cpp
  polykos/backend/detail/box_copy.cpp
  polykos/backend/detail/grid.cpp
  polykos/backend/detail/traced_backend.cpp
  polykos/backend/host/host_memory.cpp
  polykos/backend/host/inverse_normal.cpp
  polykos/backend/host/placement.cpp
  polykos/backend/host/simulated_backend.cpp
  polykos/backend/host/survey.cpp
  polykos/backend/mpi/launcher.cpp
  polykos/backend/mpi/spread_backend.cpp
  polykos/batcher/detail/slot_queue.cpp
  polykos/comm/detail/agreement.cpp
  polykos/comm/detail/collectives.cpp
  polykos/comm/detail/failure.cpp
  polykos/comm/detail/rank_clock.cpp
  polykos/comm/detail/rank_trace.cpp
  polykos/comm/detail/ranks.cpp
  polykos/exchange/detail/all_gather.cpp
  polykos/exchange/detail/box_moves.cpp
  polykos/exchange/detail/deep_copy.cpp
  polykos/exchange/detail/exchange.cpp
  polykos/exchange/detail/halo_moves.cpp
  polykos/exchange/detail/row_moves.cpp
  polykos/farm/detail/collector.cpp
  polykos/farm/detail/interrupt.cpp
  polykos/field/detail/family.cpp
  polykos/field/detail/field_checks.cpp
  polykos/field/detail/policy_text.cpp
  polykos/kernels/detail/array_result.cpp
  polykos/kernels/detail/brick_sums.cpp
  polykos/kernels/detail/launch.cpp
  polykos/kernels/detail/launch_boxes.cpp
  polykos/kernels/detail/launch_fields.cpp
  polykos/kernels/detail/launch_rules.cpp
  polykos/kernels/detail/launch_trials.cpp
  polykos/kernels/detail/league_plan.cpp
  polykos/kernels/detail/mailboxes.cpp
  polykos/kernels/detail/results.cpp
  polykos/kernels/detail/scan_lag.cpp
  polykos/kernels/detail/segments.cpp
  polykos/repeat/detail/balance.cpp
  polykos/repeat/detail/recorder.cpp
  polykos/repeat/detail/replay.cpp
  polykos/repeat/detail/step.cpp
  polykos/resample/detail/outboxes.cpp
  polykos/resample/detail/weights.cpp
  polykos/runtime/detail/call_cache.cpp
  polykos/runtime/detail/direct_messages.cpp
  polykos/runtime/detail/executor.cpp
  polykos/runtime/detail/group.cpp
  polykos/runtime/detail/group_options.cpp
  polykos/runtime/detail/group_state.cpp
  polykos/runtime/detail/host_transfer.cpp
  polykos/runtime/detail/index_checker.cpp
  polykos/runtime/detail/network.cpp
  polykos/runtime/detail/operation.cpp
  polykos/runtime/detail/pattern.cpp
  polykos/runtime/detail/rank_devices.cpp
  polykos/runtime/detail/router.cpp
  polykos/runtime/detail/scratch.cpp
  polykos/runtime/detail/select_devices.cpp
  polykos/runtime/detail/staging.cpp
  polykos/runtime/detail/strided_transfer.cpp
  polykos/runtime/detail/timeline.cpp
  polykos/runtime/detail/unchanged_fields.cpp
  polykos/runtime/detail/usage_log.cpp
  polykos/support/detail/error_kind.cpp
  polykos/support/detail/handle.cpp
  polykos/support/detail/spelling.cpp
  polykos/support/detail/text.cpp
  polykos/trace/detail/annotation.cpp
  polykos/trace/detail/location.cpp
  polykos/trace/detail/trace.cpp)
target_compile_features(polykos_core PUBLIC cxx_std_20)
target_include_directories(polykos_core
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
  INTERFACE $<BUILD_INTERFACE:${POLYKOS_FORWARDING_DIR}>)
target_include_directories(polykos_core SYSTEM PUBLIC $<BUILD_INTERFACE:${RANDOM123_INCLUDE_DIR}>)
target_compile_definitions(polykos_core PUBLIC $<$<BOOL:${POLYKOS_GPU_CHECKS}>:POLYKOS_GPU_CHECKS>)
# The installed package finds hwloc again.
target_link_libraries(polykos_core
  PUBLIC Threads::Threads
  PRIVATE fmt::fmt $<BUILD_INTERFACE:${HWLOC_LIBRARY}> ${CMAKE_DL_LIBS})
target_include_directories(polykos_core SYSTEM PRIVATE ${HWLOC_INCLUDE_DIR})
polykos_build_settings(polykos_core)

if(POLYKOS_HAS_MPI)
  add_library(polykos_mpi OBJECT
    polykos/backend/mpi/link.cpp
    polykos/backend/mpi/mpi_communicator.cpp
    polykos/backend/mpi/world.cpp
    polykos/comm/detail/ranks_of.cpp)
  target_compile_features(polykos_mpi PRIVATE cxx_std_20)
  target_include_directories(polykos_mpi PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(polykos_mpi PRIVATE MPI::MPI_CXX fmt::fmt)
  polykos_build_settings(polykos_mpi)
  target_sources(polykos_core PRIVATE $<TARGET_OBJECTS:polykos_mpi>)
  target_link_libraries(polykos_core PRIVATE $<LINK_ONLY:MPI::MPI_CXX>)
else()
  target_sources(polykos_core PRIVATE polykos/backend/mpi/without_mpi.cpp)
endif()

# These call into Kokkos code without seeing Kokkos. They use fmt, which nvcc cannot compile.
add_library(polykos_host OBJECT
  polykos/batcher/detail/batcher_state.cpp
  polykos/batcher/detail/dispatcher.cpp
  polykos/batcher/detail/pipeline.cpp
  polykos/batcher/detail/slot_lease.cpp
  polykos/exchange/detail/far_rows.cpp
  polykos/exchange/detail/far_sums.cpp
  polykos/exchange/detail/gather.cpp
  polykos/exchange/detail/ghost_plan.cpp
  polykos/exchange/detail/scatter_plan.cpp
  polykos/exchange/detail/scatter_rows.cpp
  polykos/farm/detail/arena.cpp
  polykos/farm/detail/coordinator.cpp
  polykos/farm/detail/farm.cpp
  polykos/farm/detail/shared_report.cpp
  polykos/farm/detail/task_queues.cpp
  polykos/farm/detail/worker.cpp
  polykos/farm/detail/worker_state.cpp
  polykos/field/detail/field_hooks.cpp
  polykos/field/detail/field_state.cpp
  polykos/particles/detail/capacity.cpp
  polykos/particles/detail/cells_state.cpp
  polykos/particles/detail/migration.cpp
  polykos/particles/detail/resizing.cpp
  polykos/particles/detail/sorting.cpp
  polykos/particles/detail/splitters.cpp
  polykos/repeat/detail/repeat.cpp
  polykos/runtime/detail/default_group.cpp
  polykos/runtime/detail/runtime.cpp
  polykos/stencil/detail/call.cpp
  polykos/stencil/detail/passes.cpp
  polykos/stencil/detail/steps.cpp
  polykos/stencil/detail/tiles.cpp)
target_link_libraries(polykos_host PRIVATE polykos_core fmt::fmt)
polykos_build_settings(polykos_host)

add_library(polykos STATIC
  $<TARGET_OBJECTS:polykos_host>
  polykos/backend/kokkos/architecture.cpp
  polykos/backend/kokkos/block_launch.cpp
  polykos/backend/kokkos/execution_space.cpp
  polykos/backend/kokkos/library_handle.cpp
  polykos/backend/kokkos/platform.cpp
  polykos/backend/kokkos/radix_sort.cpp
  polykos/backend/kokkos/resident_teams.cpp
  polykos/batcher/detail/move_items.cpp
  polykos/exchange/detail/gather_kernel.cpp
  polykos/exchange/detail/scatter_kernels.cpp
  polykos/field/detail/spill.cpp
  polykos/particles/detail/merge_kernels.cpp
  polykos/particles/detail/row_kernels.cpp
  polykos/particles/detail/sort_kernels.cpp
  polykos/repeat/detail/loop_state.cpp)
add_library(Polykos::polykos ALIAS polykos)
target_link_libraries(polykos PUBLIC polykos_core polykos_float_flags Kokkos::kokkos)
target_link_libraries(polykos PRIVATE ${CMAKE_DL_LIBS})
polykos_build_settings(polykos)

# The tests also compile these, against a stand-in for four GPUs.
set(cuda_sources calls cuda_backend queue slices stopwatch visible_gpus waiting)
list(TRANSFORM cuda_sources REPLACE ".+" "${CMAKE_CURRENT_SOURCE_DIR}/polykos/backend/cuda/\\0.cpp")
set(POLYKOS_CUDA_SOURCES ${cuda_sources} PARENT_SCOPE)

if(Kokkos_ENABLE_CUDA)
  find_package(CUDAToolkit REQUIRED)
  foreach(name IN ITEMS chained_launch grid_launch own_kernel wide_launch)
    target_sources(polykos PRIVATE polykos/backend/kokkos/${name}.cpp)
  endforeach()
  add_library(polykos_cuda STATIC ${cuda_sources} polykos/backend/cuda/block_tuner.cpp)
  target_link_libraries(polykos_cuda
    PUBLIC polykos_core
    PRIVATE CUDA::cudart fmt::fmt ${CMAKE_DL_LIBS})
  # The linker must take these before it meets the driver's library, which comes with Kokkos.
  add_library(polykos_driver_calls OBJECT polykos/backend/cuda/driver_calls.cpp)
  target_compile_features(polykos_driver_calls PRIVATE cxx_std_20)
  target_include_directories(polykos_driver_calls PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(polykos_driver_calls PRIVATE CUDA::cudart)
  polykos_build_settings(polykos_driver_calls)
  target_sources(polykos PRIVATE $<TARGET_OBJECTS:polykos_driver_calls>)
  target_link_options(polykos INTERFACE LINKER:--undefined=cuDeviceGet)
  if(PROJECT_IS_TOP_LEVEL)
    # Kokkos names the driver's library, though driver_calls.cpp leaves nothing to take from it.
    target_link_options(polykos_cuda INTERFACE LINKER:--as-needed)
  endif()
  polykos_build_settings(polykos_cuda)
  target_link_libraries(polykos PRIVATE polykos_cuda)
  if(TARGET CUDA::cupti)
    add_subdirectory(polykos/backend/cupti)
    add_dependencies(polykos polykos_tracer)
  else()
    message(WARNING "The CUDA Toolkit has no CUPTI, so programs cannot be traced.")
  endif()
else()
  target_sources(polykos PRIVATE polykos/backend/kokkos/global_fence.cpp)
endif()
