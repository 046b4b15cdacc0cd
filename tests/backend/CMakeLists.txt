# The CUDA back end, compiled against four GPUs in host memory. It links neither Kokkos nor CUDA.
add_library(polykos_stand_in STATIC
  ${POLYKOS_CUDA_SOURCES}
  stand_in/devices.cpp
  stand_in/events.cpp
  stand_in/graphs.cpp
  stand_in/green_contexts.cpp
  stand_in/machine.cpp
  stand_in/memory.cpp
  stand_in/schedule.cpp
  stand_in/session.cpp
  stand_in/streams.cpp)
target_include_directories(polykos_stand_in PUBLIC stand_in)
target_link_libraries(polykos_stand_in PUBLIC polykos_core PRIVATE fmt::fmt)
polykos_build_settings(polykos_stand_in)

polykos_test(cuda_backend_tests
  SOURCES devices_test.cpp exchange_test.cpp nvtx_test.cpp slice_variable_test.cpp stand_in_test.cpp
  LIBRARIES polykos_stand_in GTest::gtest_main)
