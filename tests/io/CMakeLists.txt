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
find_program(POLYKOS_TEST_PYTHON python3 HINTS /usr/bin DOC "With h5py, netCDF4 and pandas")
if(POLYKOS_TEST_PYTHON)
  foreach(subject IN ITEMS writers conventions elsewhere tables frames viewers batch config)
    add_test(NAME files_${subject}
      COMMAND ${POLYKOS_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${subject}_test.py
        $<TARGET_FILE:polykos_command>)
    set_tests_properties(files_${subject} PROPERTIES SKIP_RETURN_CODE 77 LABELS io_tests)
  endforeach()
  # The Blosc plug-in leaks.
  set_tests_properties(files_conventions PROPERTIES ENVIRONMENT LSAN_OPTIONS=detect_leaks=0)
endif()

polykos_mistakes_test(Mistakes.WithStructsGetOneMessageEach polykos_workloads)

option(POLYKOS_BUILD_FUZZERS "Build libFuzzer programs for the parsers; needs Clang" OFF)
if(POLYKOS_BUILD_FUZZERS)
  add_subdirectory(fuzz)
endif()
