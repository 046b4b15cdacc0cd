cmake_minimum_required(VERSION 3.22)
project(Simulation LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(Polykos 0.1 REQUIRED)
add_executable(simulation simulation.cpp)
# For HDF5 files and checkpoints, link Polykos::io too.
target_link_libraries(simulation PRIVATE Polykos::polykos)
