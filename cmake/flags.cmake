# Host compilers fuse a*x + b*y differently in a loop and outside it, which would make the bits depend
# on where a shard ends. Under nvcc, the kernels' shapes rule that out. Whatever links Polykos gets
# these flags.
add_library(polykos_float_flags INTERFACE)
target_compile_options(polykos_float_flags INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>)
set(POLYKOS_NO_CONTRACTION "")
if(Kokkos_ENABLE_CUDA AND NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  set(POLYKOS_NO_CONTRACTION $<$<COMPILE_LANGUAGE:CXX>:--fmad=false>)
endif()
if(NOT POLYKOS_CONTRACTION)
  target_compile_options(polykos_float_flags INTERFACE ${POLYKOS_NO_CONTRACTION})
endif()

# Under CMAKE_UNITY_BUILD, a target's files in one folder compile together, which takes a third of
# the time. By folder, and not by count, so that a new file does not regroup the others.
function(polykos_group_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  list(LENGTH sources count)
  if(count LESS 2)
    return()
  endif()
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source NORMALIZE OUTPUT_VARIABLE path)
    cmake_path(RELATIVE_PATH path BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    cmake_path(GET path PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  # GCC takes the included files for headers.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()

# For every target of the project's own.
function(polykos_build_settings target)
  if(CMAKE_UNITY_BUILD)
    polykos_group_by_folder(${target})
  endif()
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion)
  if(POLYKOS_WERROR)
    target_compile_options(${target} PRIVATE -Werror)
  endif()
endfunction()

# In a CUDA build Kokkos has its own launcher, which ccache would hide.
if(PROJECT_IS_TOP_LEVEL AND NOT Kokkos_ENABLE_CUDA AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  find_program(CCACHE_PROGRAM ccache)
  if(CCACHE_PROGRAM)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE_PROGRAM})
  endif()
endif()
