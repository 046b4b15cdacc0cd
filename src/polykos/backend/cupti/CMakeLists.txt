# The only code that links CUPTI. Programs load it when they trace, and not before.
add_library(polykos_tracer MODULE
  activity.cpp
  call_kinds.cpp
  call_log.cpp
  cupti_tracer.cpp
  entry_points.cpp
  host_calls.cpp
  origins.cpp
  records.cpp)
target_link_libraries(polykos_tracer
  PRIVATE polykos_trace_file CUDA::cupti CUDA::toolkit Threads::Threads)
# It is injected into other people's programs, whose symbols must not mix with its own.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(polykos_tracer PRIVATE LINKER:--version-script=${exports} LINKER:--no-undefined)
set_target_properties(polykos_tracer PROPERTIES
  LINK_DEPENDS ${exports}
  LIBRARY_OUTPUT_DIRECTORY $<1:${tracer_folder}>)
polykos_build_settings(polykos_tracer)
