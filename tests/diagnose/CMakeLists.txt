find_package(nlohmann_json REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
polykos_test(diagnose_tests SOURCES ${sources}
  LIBRARIES polykos_diagnose test_launcher test_program GTest::gtest_main)
add_dependencies(diagnose_tests example_first_program)

# Traces from an H200; recorded_test.cpp says of what.
set(recorded ${CMAKE_CURRENT_BINARY_DIR}/recorded)
file(ARCHIVE_EXTRACT INPUT ${CMAKE_CURRENT_SOURCE_DIR}/recorded.tar.xz DESTINATION ${recorded})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS recorded.tar.xz)
set_source_files_properties(recorded_test.cpp
  PROPERTIES COMPILE_DEFINITIONS RECORDED_DIR="${recorded}")
