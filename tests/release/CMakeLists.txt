# The script `run` tests the release's programs, against an installed package.
if(POLYKOS_TEST_PYTHON)
  add_test(NAME released_command
    COMMAND ${POLYKOS_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/command_test.py
      $<TARGET_FILE:polykos_command>)
endif()
