# The examples as a project of their own, for an installed Polykos.
cmake_minimum_required(VERSION 3.22)
project(PolykosExamples LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(Polykos REQUIRED COMPONENTS workloads)
file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE Polykos::workloads)
endforeach()

if(Polykos_HAS_CUDA)
  find_package(CUDAToolkit REQUIRED)
  target_link_libraries(example_farm_cublas PRIVATE CUDA::cublas)
  target_link_libraries(example_cuda_blas PRIVATE CUDA::cublas)
endif()
