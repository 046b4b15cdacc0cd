find_package(nlohmann_json REQUIRED)

add_library(fake_nvml MODULE fake_nvml.cpp)
polykos_build_settings(fake_nvml)

# A target of their own keeps these away from nvcc.
add_library(tools_tests_host OBJECT
  command_test.cpp doctor_checks_test.cpp launcher_test.cpp page_test.cpp scale_study_test.cpp
  survey_test.cpp)
target_include_directories(tools_tests_host PRIVATE ${PROJECT_SOURCE_DIR}/apps)
target_compile_definitions(tools_tests_host PRIVATE
  FAKE_NVML="$<TARGET_FILE:fake_nvml>" INSPECTOR="${CMAKE_CURRENT_SOURCE_DIR}/inspector.html")
target_link_libraries(tools_tests_host
  PRIVATE Polykos::io nlohmann_json::nlohmann_json polykos_test_support)
polykos_build_settings(tools_tests_host)

polykos_test(tools_tests
  LIBRARIES tools_tests_host test_launcher test_program polykos_command_host polykos_workloads
    GTest::gtest_main)
add_dependencies(tools_tests fake_nvml example_first_program)

# The doctor's measurements, on the stand-in for four GPUs.
polykos_test(doctor_probe_tests
  SOURCES doctor_probe_test.cpp ${PROJECT_SOURCE_DIR}/src/polykos/diagnose/detail/probe.cpp
  LIBRARIES polykos_stand_in GTest::gtest_main)
target_include_directories(doctor_probe_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests/backend/stand_in)
