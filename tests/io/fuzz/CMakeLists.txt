if(NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  message(FATAL_ERROR "The fuzzers need Clang; configure a new folder with CXX=clang++.")
endif()

# Instrumented copies of the parsers, which the linker takes before those in the library.
set(io ${PROJECT_SOURCE_DIR}/io/polykos/io)
file(GLOB table_sources CONFIGURE_DEPENDS ${io}/table/*.cpp)
add_library(fuzzed_parsers OBJECT
  ${table_sources}
  ${io}/sparse/csr.cpp
  ${io}/detail/number.cpp
  ${io}/detail/text.cpp
  ${io}/file/location.cpp
  ${io}/sparse/matrix_market.cpp
  ${io}/file/text_file.cpp
  ${PROJECT_SOURCE_DIR}/apps/polykos/lattice/rule.cpp)
target_include_directories(fuzzed_parsers PUBLIC ${PROJECT_SOURCE_DIR}/apps)
target_compile_options(fuzzed_parsers
  PUBLIC -O1 -g1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_definitions(fuzzed_parsers PUBLIC _GLIBCXX_ASSERTIONS)
target_link_options(fuzzed_parsers PUBLIC -fsanitize=fuzzer,address,undefined)
target_link_libraries(fuzzed_parsers PUBLIC Polykos::io fmt::fmt)

add_custom_target(polykos_fuzzers)
foreach(name IN ITEMS lattice_rule location matrix_market table)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE fuzzed_parsers)
  add_dependencies(polykos_fuzzers fuzz_${name})
endforeach()
