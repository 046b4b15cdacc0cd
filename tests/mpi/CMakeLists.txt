# These start the command, the examples and other tests under mpirun.
add_library(test_launcher OBJECT launch.cpp)
target_link_libraries(test_launcher PUBLIC test_program)
polykos_build_settings(test_launcher)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
polykos_test(mpi_tests SOURCES ${sources} LIBRARIES test_launcher test_program GTest::gtest_main)
add_dependencies(mpi_tests box_tests field_tests library_tests particle_tests porting_tests
  stencil_tests)

if(POLYKOS_HAS_MPI)
  add_executable(tests_on_ranks on_ranks.cpp)
  target_link_libraries(tests_on_ranks PRIVATE Polykos::polykos MPI::MPI_CXX polykos_test_support)
  polykos_build_settings(tests_on_ranks)
  add_dependencies(mpi_tests tests_on_ranks)

  add_library(mpi_without_threads MODULE without_threads.cpp)
  target_link_libraries(mpi_without_threads PRIVATE MPI::MPI_CXX)
  set_target_properties(mpi_without_threads
    PROPERTIES LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:workload_tests>)
  polykos_build_settings(mpi_without_threads)
  add_dependencies(workload_tests mpi_without_threads)
endif()
