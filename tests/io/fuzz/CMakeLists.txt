if(NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  message(FATAL_ERROR "The fuzzers need Clang; use the preset fuzz.")
endif()

# The file layer holds the parsers, so it is instrumented, and so is whatever links it.
set(sanitizers -fsanitize=fuzzer-no-link,address,undefined)
target_compile_options(polykos_io PUBLIC -g1 ${sanitizers} -fno-sanitize-recover=all)
target_compile_definitions(polykos_io PUBLIC _GLIBCXX_ASSERTIONS)
target_link_options(polykos_io PUBLIC ${sanitizers})

add_custom_target(polykos_fuzzers)
foreach(name IN ITEMS lattice_rule location matrix_market table)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE Polykos::io fmt::fmt)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(polykos_fuzzers fuzz_${name})
endforeach()
target_sources(fuzz_lattice_rule PRIVATE ${PROJECT_SOURCE_DIR}/apps/polykos/lattice/rule.cpp)
target_include_directories(fuzz_lattice_rule PRIVATE ${PROJECT_SOURCE_DIR}/apps)
