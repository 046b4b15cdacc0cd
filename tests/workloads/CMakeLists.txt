# These run the command and the examples as a user does, so they link no Kokkos themselves.
find_package(nlohmann_json REQUIRED)
polykos_test(workload_tests
  SOURCES
    add_test.cpp
    channels_test.cpp
    cliffs_test.cpp
    examples_test.cpp
    filter_test.cpp
    heat_test.cpp
    import_test.cpp
    lattice_test.cpp
    ported_examples_test.cpp
    program.cpp
    solve_test.cpp
    ${PROJECT_SOURCE_DIR}/apps/polykos/add/cliffs.cpp
    ${PROJECT_SOURCE_DIR}/apps/polykos/lattice/result.cpp
  LIBRARIES Polykos::io nlohmann_json::nlohmann_json GTest::gtest_main)
target_include_directories(workload_tests PRIVATE ${PROJECT_SOURCE_DIR}/apps)
set_source_files_properties(cliffs_test.cpp
  PROPERTIES COMPILE_DEFINITIONS RECORDED_DIR="${CMAKE_CURRENT_SOURCE_DIR}/recorded")
add_dependencies(workload_tests polykos_command polykos_examples)
