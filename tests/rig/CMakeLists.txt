polykos_test(rig_tests SOURCES rig_test.cpp LIBRARIES test_program GTest::gtest_main)
target_compile_definitions(rig_tests
  PRIVATE RIG_LIBRARY="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/libfour_gpus.so")

if(NOT Kokkos_ENABLE_CUDA)
  return()
endif()
find_package(CUDAToolkit REQUIRED)
if(CUDAToolkit_VERSION VERSION_LESS 12.4)
  return()
endif()

add_library(four_gpus MODULE devices.cpp driver.cpp kernels.cpp memory.cpp streams.cpp)
target_compile_features(four_gpus PRIVATE cxx_std_20)
target_include_directories(four_gpus PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(four_gpus PRIVATE CUDA::cudart CUDA::cuda_driver ${CMAKE_DL_LIBS})
set_target_properties(four_gpus PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
polykos_build_settings(four_gpus)
# Its dlopen must end in a jump, whatever the build type.
target_compile_options(four_gpus PRIVATE -O2)

add_executable(rig_mistakes mistakes.cpp)
target_link_libraries(rig_mistakes PRIVATE Kokkos::kokkos)
polykos_build_settings(rig_mistakes)
add_dependencies(rig_tests four_gpus rig_mistakes)
