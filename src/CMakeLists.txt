find_package(nlohmann_json REQUIRED)

# What writes a trace. The tracer library has a copy of its own.
add_library(polykos_trace_file OBJECT
  polykos/backend/trace/json_text.cpp
  polykos/backend/trace/shared_trace_file.cpp
  polykos/backend/trace/trace_file.cpp
  polykos/backend/trace/trace_writer.cpp
  polykos/backend/trace/tracer.cpp)
target_compile_features(polykos_trace_file PUBLIC cxx_std_20)
target_include_directories(polykos_trace_file PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(polykos_trace_file PRIVATE nlohmann_json::nlohmann_json)
set_target_properties(polykos_trace_file PROPERTIES POSITION_INDEPENDENT_CODE ON)
polykos_warnings(polykos_trace_file)
set(tracer_folder ${PROJECT_BINARY_DIR}/lib)
set_source_files_properties(polykos/device/trace.cpp PROPERTIES
  COMPILE_DEFINITIONS POLYKOS_TRACER_FOLDER="${tracer_folder}")

# Everything that only schedules. It sees no Kokkos, so nvcc never has to compile it.
add_library(polykos_core STATIC
  $<TARGET_OBJECTS:polykos_trace_file>
  polykos/array/array_state.cpp
  polykos/array/binding.cpp
  polykos/array/partition.cpp
  polykos/array/range.cpp
  polykos/array/replicated_state.cpp
  polykos/array/resource.cpp
  polykos/array/row_map.cpp
  polykos/array/split.cpp
  polykos/array/tiling.cpp
  polykos/backend/host/host_memory.cpp
  polykos/backend/host/inverse_normal.cpp
  polykos/backend/host/placement.cpp
  polykos/backend/host/simulated_backend.cpp
  polykos/backend/mpi/launcher.cpp
  polykos/backend/mpi/spread_backend.cpp
  polykos/backend/host/survey.cpp
  polykos/backend/trace/annotation.cpp
  polykos/backend/trace/traced_backend.cpp
  polykos/device/error_kind.cpp
  polykos/device/failure.cpp
  polykos/device/executor.cpp
  polykos/device/group.cpp
  polykos/device/group_options.cpp
  polykos/device/group_state.cpp
  polykos/device/handle.cpp
  polykos/device/host_transfer.cpp
  polykos/device/index_checker.cpp
  polykos/device/network.cpp
  polykos/device/operation.cpp
  polykos/device/pattern.cpp
  polykos/device/rank_clock.cpp
  polykos/device/rank_devices.cpp
  polykos/device/rank_trace.cpp
  polykos/device/ranks.cpp
  polykos/device/router.cpp
  polykos/device/scratch.cpp
  polykos/device/select_devices.cpp
  polykos/device/staging.cpp
  polykos/device/text.cpp
  polykos/device/timeline.cpp
  polykos/device/trace.cpp
  polykos/device/usage_log.cpp
  polykos/exchange/deep_copy.cpp
  polykos/exchange/exchange.cpp
  polykos/exchange/outboxes.cpp
  polykos/exchange/row_moves.cpp
  polykos/exchange/weights.cpp
  polykos/kernels/array_result.cpp
  polykos/kernels/for_layout.cpp
  polykos/kernels/launch.cpp
  polykos/kernels/launch_rules.cpp
  polykos/kernels/league_plan.cpp
  polykos/kernels/mailboxes.cpp
  polykos/kernels/segments.cpp
  polykos/schedule/balance.cpp
  polykos/schedule/batcher/slot_queue.cpp
  polykos/schedule/farm/funnel.cpp
  polykos/schedule/farm/interrupt.cpp
  polykos/schedule/recorder.cpp
  polykos/schedule/replay.cpp
  polykos/schedule/step.cpp)
target_compile_features(polykos_core PUBLIC cxx_std_20)
target_include_directories(polykos_core PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_include_directories(polykos_core SYSTEM PUBLIC $<BUILD_INTERFACE:${RANDOM123_INCLUDE_DIR}>)
target_compile_definitions(polykos_core PUBLIC $<$<BOOL:${POLYKOS_GPU_CHECKS}>:POLYKOS_GPU_CHECKS>)
# The installed package finds hwloc again.
target_link_libraries(polykos_core
  PUBLIC Threads::Threads
  PRIVATE fmt::fmt $<BUILD_INTERFACE:${HWLOC_LIBRARY}> ${CMAKE_DL_LIBS})
target_include_directories(polykos_core SYSTEM PRIVATE ${HWLOC_INCLUDE_DIR})
polykos_warnings(polykos_core)

if(POLYKOS_HAS_MPI)
  add_library(polykos_mpi OBJECT
    polykos/backend/mpi/link.cpp
    polykos/backend/mpi/mpi_communicator.cpp
    polykos/backend/mpi/world.cpp)
  target_compile_features(polykos_mpi PRIVATE cxx_std_20)
  target_include_directories(polykos_mpi PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(polykos_mpi PRIVATE MPI::MPI_CXX fmt::fmt)
  polykos_warnings(polykos_mpi)
  target_sources(polykos_core PRIVATE $<TARGET_OBJECTS:polykos_mpi>)
  target_link_libraries(polykos_core PRIVATE $<LINK_ONLY:MPI::MPI_CXX>)
else()
  target_sources(polykos_core PRIVATE polykos/backend/mpi/without_mpi.cpp)
endif()

# These call into Kokkos code without seeing Kokkos. They use fmt, which nvcc cannot compile.
add_library(polykos_host OBJECT
  polykos/device/runtime.cpp
  polykos/exchange/gather.cpp
  polykos/exchange/ghost_plan.cpp
  polykos/exchange/scatter_plan.cpp
  polykos/exchange/scatter_rows.cpp
  polykos/schedule/batcher/batcher_state.cpp
  polykos/schedule/batcher/dispatcher.cpp
  polykos/schedule/batcher/pipeline.cpp
  polykos/schedule/batcher/slot_lease.cpp
  polykos/schedule/farm/arena.cpp
  polykos/schedule/farm/board.cpp
  polykos/schedule/farm/farm.cpp
  polykos/schedule/farm/shared_report.cpp
  polykos/schedule/farm/storer.cpp
  polykos/schedule/farm/worker.cpp
  polykos/schedule/farm/worker_state.cpp
  polykos/schedule/repeat.cpp)
target_compile_definitions(polykos_host PRIVATE POLYKOS_VERSION="${PROJECT_VERSION}")
target_link_libraries(polykos_host PRIVATE polykos_core fmt::fmt)
polykos_warnings(polykos_host)

add_library(polykos STATIC
  $<TARGET_OBJECTS:polykos_host>
  polykos/backend/kokkos/architecture.cpp
  polykos/backend/kokkos/execution_space.cpp
  polykos/backend/kokkos/library_handle.cpp
  polykos/backend/kokkos/platform.cpp
  polykos/exchange/gather_kernel.cpp
  polykos/exchange/scatter_kernels.cpp
  polykos/schedule/batcher/move_items.cpp
  polykos/schedule/loop_state.cpp)
add_library(Polykos::polykos ALIAS polykos)
target_link_libraries(polykos PUBLIC polykos_core polykos_float_flags Kokkos::kokkos)
target_link_libraries(polykos PRIVATE ${CMAKE_DL_LIBS})
polykos_warnings(polykos)

# The tests also compile these, against a stand-in for four GPUs.
set(cuda_sources calls cuda_backend queue slices stopwatch visible_gpus waiting)
list(TRANSFORM cuda_sources REPLACE ".+" "${CMAKE_CURRENT_SOURCE_DIR}/polykos/backend/cuda/\\0.cpp")
set(POLYKOS_CUDA_SOURCES ${cuda_sources} PARENT_SCOPE)

if(Kokkos_ENABLE_CUDA)
  find_package(CUDAToolkit REQUIRED)
  add_library(polykos_cuda STATIC ${cuda_sources})
  target_link_libraries(polykos_cuda
    PUBLIC polykos_core
    PRIVATE CUDA::cudart fmt::fmt ${CMAKE_DL_LIBS})
  # The linker must take these before it meets the driver's library, which comes with Kokkos.
  add_library(polykos_driver_calls OBJECT polykos/backend/cuda/driver_calls.cpp)
  target_compile_features(polykos_driver_calls PRIVATE cxx_std_20)
  target_link_libraries(polykos_driver_calls PRIVATE CUDA::cudart)
  polykos_warnings(polykos_driver_calls)
  target_sources(polykos PRIVATE $<TARGET_OBJECTS:polykos_driver_calls>)
  target_link_options(polykos INTERFACE LINKER:--undefined=cuDeviceGet)
  if(PROJECT_IS_TOP_LEVEL)
    # Kokkos names the driver's library, though driver_calls.cpp leaves nothing to take from it.
    target_link_options(polykos_cuda INTERFACE LINKER:--as-needed)
  endif()
  polykos_warnings(polykos_cuda)
  target_link_libraries(polykos PRIVATE polykos_cuda)
  if(TARGET CUDA::cupti)
    add_subdirectory(polykos/backend/cupti)
    add_dependencies(polykos polykos_tracer)
  else()
    message(WARNING "The CUDA Toolkit has no CUPTI, so programs cannot be traced.")
  endif()
endif()
