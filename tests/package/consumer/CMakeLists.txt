# A user's project. tests/package/run copies it out of the checkout, with three examples.
cmake_minimum_required(VERSION 3.22)
project(Consumer LANGUAGES CXX)

if(DEFINED POLYKOS_URL)
  include(FetchContent)
  FetchContent_Declare(polykos GIT_REPOSITORY ${POLYKOS_URL} GIT_TAG main)
  FetchContent_MakeAvailable(polykos)
else()
  find_package(Polykos 0.1 REQUIRED COMPONENTS ${PARTS})

  add_executable(find_tracer find_tracer.cpp)
  target_link_libraries(find_tracer PRIVATE Polykos::polykos)
endif()

add_executable(first_program first_program.cpp)
target_link_libraries(first_program PRIVATE Polykos::polykos)

if(TARGET Polykos::io)
  add_executable(resumable resumable.cpp)
  target_link_libraries(resumable PRIVATE Polykos::polykos Polykos::io)
endif()

if(TARGET Polykos::workloads)
  add_executable(own_model own_model.cpp)
  target_link_libraries(own_model PRIVATE Polykos::workloads)
endif()
