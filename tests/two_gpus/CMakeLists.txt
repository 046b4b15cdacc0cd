# It holds no kernel, so it stays away from nvcc.
add_library(move_rows_host OBJECT move_rows.cpp)
target_link_libraries(move_rows_host PRIVATE polykos_core)
polykos_build_settings(move_rows_host)
add_executable(move_rows)
target_link_libraries(move_rows PRIVATE move_rows_host Polykos::polykos)

polykos_test(two_gpu_tests SOURCES routes_test.cpp validate_test.cpp
  LIBRARIES test_program GTest::gtest_main)
target_compile_definitions(two_gpu_tests PRIVATE VALIDATE="${PROJECT_SOURCE_DIR}/scripts/validate")
add_dependencies(two_gpu_tests move_rows example_conjugate_gradients example_first_program
  example_histogram example_simulation_class example_two_phase)
