# As in the library, what needs no Kokkos is a target of its own, which nvcc never sees.
add_library(polykos_workloads_host OBJECT
  polykos/add/addition.cpp
  polykos/add/cliffs.cpp
  polykos/channels/pipe/filter_pipe.cpp
  polykos/channels/pipe/input.cpp
  polykos/channels/pipe/spool.cpp
  polykos/channels/result.cpp
  polykos/channels/shares.cpp
  polykos/channels/signal.cpp
  polykos/channels/stream.cpp
  polykos/channels/taps.cpp
  polykos/filter/result.cpp
  polykos/lattice/detail/construct_rule.cpp
  polykos/lattice/detail/convolution.cpp
  polykos/lattice/result.cpp
  polykos/lattice/rule.cpp
  polykos/solve/attempts.cpp
  polykos/solve/factors.cpp
  polykos/solve/input.cpp
  polykos/solve/jagged.cpp
  polykos/solve/plan.cpp
  polykos/solve/problem.cpp
  polykos/solve/result_store.cpp
  polykos/solve/solution_file.cpp
  polykos/solve/solution_message.cpp
  polykos/solve/solver.cpp
  polykos/solve/sources.cpp
  polykos/solve/spreading.cpp
  polykos/solve/stack.cpp
  polykos/workload/first_rank.cpp
  polykos/workload/progress.cpp)
target_include_directories(polykos_workloads_host PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(polykos_workloads_host PRIVATE -ffp-contract=off)
target_link_libraries(polykos_workloads_host PUBLIC Polykos::io PRIVATE fmt::fmt)
polykos_build_settings(polykos_workloads_host)

add_library(polykos_workloads STATIC
  $<TARGET_OBJECTS:polykos_workloads_host>
  polykos/add/operands.cpp
  polykos/channels/fir.cpp
  polykos/filter/builtin.cpp
  polykos/heat/relaxation.cpp
  polykos/lattice/builtin.cpp
  polykos/solve/large.cpp
  polykos/solve/small.cpp
  polykos/solve/spread.cpp)
add_library(Polykos::workloads ALIAS polykos_workloads)
target_include_directories(polykos_workloads PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_libraries(polykos_workloads PUBLIC Polykos::polykos Polykos::io)
# The workloads fuse by hand, so that their results keep their bits from release to release.
target_compile_options(polykos_workloads PRIVATE ${POLYKOS_NO_CONTRACTION})
polykos_build_settings(polykos_workloads)

if(POLYKOS_BUILD_COMMAND OR POLYKOS_BUILD_TESTS)
  find_package(CLI11 REQUIRED)
  find_package(nlohmann_json REQUIRED)
  file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS command/*.cpp)
  list(FILTER command_sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(polykos_command_host OBJECT ${command_sources})
  target_include_directories(polykos_command_host PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(polykos_command_host
    PRIVATE Polykos::io polykos_diagnose polykos_survey CLI11::CLI11 fmt::fmt
      nlohmann_json::nlohmann_json)
  polykos_build_settings(polykos_command_host)
  include(command/texts.cmake)
  polykos_embed_texts(polykos_command_host)

  add_executable(polykos_command command/main.cpp)
  set_target_properties(polykos_command PROPERTIES OUTPUT_NAME polykos)
  target_link_libraries(polykos_command PRIVATE polykos_command_host polykos_workloads)
  polykos_build_settings(polykos_command)
endif()

if(POLYKOS_BUILD_EXAMPLES OR POLYKOS_BUILD_TESTS)
  add_custom_target(polykos_examples)
  file(GLOB examples CONFIGURE_DEPENDS examples/*/*.cpp)
  foreach(source IN LISTS examples)
    get_filename_component(example ${source} NAME_WE)
    add_executable(example_${example} ${source})
    target_link_libraries(example_${example} PRIVATE polykos_workloads)
    polykos_build_settings(example_${example})
    add_dependencies(polykos_examples example_${example})
  endforeach()
  add_executable(example_cavity_on_kokkos examples/porting/cavity.cpp)
  target_compile_features(example_cavity_on_kokkos PRIVATE cxx_std_20)
  target_compile_definitions(example_cavity_on_kokkos PRIVATE ON_PLAIN_KOKKOS)
  target_link_libraries(example_cavity_on_kokkos PRIVATE Kokkos::kokkos)
  polykos_build_settings(example_cavity_on_kokkos)
  add_dependencies(polykos_examples example_cavity_on_kokkos)
  if(Kokkos_ENABLE_CUDA)
    find_package(CUDAToolkit REQUIRED)
    target_link_libraries(example_farm_cublas PRIVATE CUDA::cublas)
    target_link_libraries(example_cuda_blas PRIVATE CUDA::cublas)
  endif()
endif()
