# These hold no kernel, so they stay away from nvcc.
add_library(checkpoint_tests_host OBJECT damage_test.cpp ranks_test.cpp series_test.cpp
  state_test.cpp ../io/ranks_test.cpp ../io/shared_test.cpp)
target_link_libraries(checkpoint_tests_host PRIVATE Polykos::io HDF5::HDF5 polykos_test_support)
polykos_build_settings(checkpoint_tests_host)
polykos_test(checkpoint_tests
  LIBRARIES checkpoint_tests_host test_devices Polykos::polykos Polykos::io)

# These run the command as a user does.
polykos_test(resume_tests
  SOURCES child.cpp command_test.cpp format_test.cpp mpi_test.cpp workloads_test.cpp
  LIBRARIES test_launcher test_program GTest::gtest_main)
set_source_files_properties(format_test.cpp
  PROPERTIES COMPILE_DEFINITIONS SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
add_dependencies(resume_tests checkpoint_tests example_frames example_resumable)
