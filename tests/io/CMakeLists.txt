polykos_test(io_tests
  SOURCES
    csr_file_test.cpp
    reader_test.cpp
    sparse_test.cpp
    table_test.cpp
    text_file_test.cpp
    writer_test.cpp
  LIBRARIES Polykos::io HDF5::HDF5 GTest::gtest_main)

# Debian's packages serve the system's Python, which need not be the first on the path.
find_program(POLYKOS_TEST_PYTHON python3 HINTS /usr/bin DOC "With h5py, PyTables and netCDF4")
if(POLYKOS_TEST_PYTHON)
  add_test(NAME files_of_other_writers
    COMMAND ${POLYKOS_TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/writers_test.py
      $<TARGET_FILE:polykos_command>)
  set_tests_properties(files_of_other_writers PROPERTIES SKIP_RETURN_CODE 77)
endif()

option(POLYKOS_BUILD_FUZZERS "Build libFuzzer programs for the text parsers; needs Clang" OFF)
if(POLYKOS_BUILD_FUZZERS)
  add_subdirectory(fuzz)
endif()
