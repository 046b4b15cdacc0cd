# A trace in, findings out. It needs neither Kokkos nor a GPU.
if(NOT POLYKOS_BUILD_COMMAND AND NOT POLYKOS_BUILD_TESTS)
  return()
endif()

find_package(nlohmann_json REQUIRED)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(probe|survey)\\.cpp$")
add_library(polykos_diagnose STATIC ${sources})
target_link_libraries(polykos_diagnose
  PUBLIC polykos_core
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
polykos_build_settings(polykos_diagnose)

# Measures this machine. It calls into Kokkos code without seeing Kokkos.
add_library(polykos_survey STATIC detail/probe.cpp detail/survey.cpp)
target_link_libraries(polykos_survey PUBLIC polykos_core INTERFACE $<LINK_ONLY:polykos>)
polykos_build_settings(polykos_survey)
