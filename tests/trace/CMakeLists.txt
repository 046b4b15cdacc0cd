find_package(nlohmann_json REQUIRED)

# The parts of the tracer library that need no CUPTI are tested everywhere.
set(cupti_folder ${PROJECT_SOURCE_DIR}/src/polykos/backend/cupti)
add_library(trace_tests_host OBJECT
  ${cupti_folder}/call_kinds.cpp
  ${cupti_folder}/call_log.cpp
  ${cupti_folder}/origins.cpp
  calls_test.cpp
  file_test.cpp
  library_test.cpp
  programs_test.cpp
  shared_file_test.cpp
  trace.cpp)
target_link_libraries(trace_tests_host PRIVATE test_program)
polykos_build_settings(trace_tests_host)

polykos_test(trace_tests SOURCES kernels.cpp
  LIBRARIES trace_tests_host test_program test_devices Polykos::polykos)
if(TARGET example_first_program)
  add_dependencies(trace_tests example_first_program)
endif()

if(Kokkos_ENABLE_CUDA)
  find_package(CUDAToolkit REQUIRED)
  # It links Kokkos only to reach nvcc.
  add_executable(plain_cuda_program plain_cuda_program.cpp)
  target_link_libraries(plain_cuda_program PRIVATE Kokkos::kokkos CUDA::cuda_driver)
  target_link_options(plain_cuda_program PRIVATE LINKER:--as-needed)
  polykos_build_settings(plain_cuda_program)
  add_dependencies(trace_tests plain_cuda_program)
endif()
