polykos_test(particle_tests
  SOURCES cells_test.cpp examples_test.cpp fields_test.cpp files_test.cpp memory_test.cpp
    merge_test.cpp rows_test.cpp sort_test.cpp
  LIBRARIES test_devices Polykos::polykos Polykos::io)
target_include_directories(particle_tests PRIVATE ${PROJECT_SOURCE_DIR}/apps)
