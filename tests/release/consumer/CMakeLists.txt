# A user's project, written against the release. tests/release/run builds it.
cmake_minimum_required(VERSION 3.22)
project(Released LANGUAGES CXX)
find_package(Polykos 0.1 REQUIRED COMPONENTS io)

file(GLOB sources *.cpp)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name}
    PRIVATE Polykos::polykos Polykos::io $<TARGET_NAME_IF_EXISTS:Polykos::workloads>)
endforeach()

if(Polykos_HAS_MPI)
  target_compile_definitions(headers PRIVATE HAS_MPI)
  target_link_libraries(headers PRIVATE MPI::MPI_CXX)
endif()
