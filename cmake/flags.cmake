# Compilers fuse a*x + b*y differently in a loop and outside it, which would make the bits depend on
# where a shard ends. Whatever links Polykos gets these flags, and so do the benchmarks' rivals.
add_library(polykos_float_flags INTERFACE)
if(NOT POLYKOS_CONTRACTION)
  target_compile_options(polykos_float_flags INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>)
  if(Kokkos_ENABLE_CUDA AND NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
    target_compile_options(polykos_float_flags INTERFACE $<$<COMPILE_LANGUAGE:CXX>:--fmad=false>)
  endif()
endif()

function(polykos_warnings target)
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
