# These run the command and the examples as a user does, so they link no Kokkos themselves.
find_package(nlohmann_json REQUIRED)
add_library(test_program OBJECT program.cpp)
target_link_libraries(test_program
  PUBLIC Polykos::io nlohmann_json::nlohmann_json polykos_test_support)
polykos_build_settings(test_program)
add_dependencies(test_program polykos_command)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
list(FILTER sources EXCLUDE REGEX "/memory_test\\.cpp$")
polykos_test(workload_tests
  SOURCES
    ${sources}
    ${PROJECT_SOURCE_DIR}/apps/polykos/add/cliffs.cpp
    ${PROJECT_SOURCE_DIR}/apps/polykos/lattice/result.cpp
  LIBRARIES test_launcher test_program GTest::gtest_main)
target_include_directories(workload_tests PRIVATE ${PROJECT_SOURCE_DIR}/apps)
set_source_files_properties(cliffs_test.cpp
  PROPERTIES COMPILE_DEFINITIONS RECORDED_DIR="${CMAKE_CURRENT_SOURCE_DIR}/recorded")
add_dependencies(workload_tests polykos_examples thread_tests)

if(POLYKOS_TEST_PYTHON)
  add_test(NAME solve_methods
    COMMAND ${POLYKOS_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/solve_methods_test.py
      $<TARGET_FILE:polykos_command> ${POLYKOS_DATA_DIR})
  set_tests_properties(solve_methods PROPERTIES SKIP_RETURN_CODE 77 LABELS workload_tests
    ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/io)
  foreach(subject IN ITEMS tracking signals rules)
    add_test(NAME workloads_${subject}
      COMMAND ${POLYKOS_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${subject}_test.py
        $<TARGET_FILE:polykos_command>)
    set_tests_properties(workloads_${subject} PROPERTIES SKIP_RETURN_CODE 77 LABELS workload_tests
      ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/io)
  endforeach()
endif()
