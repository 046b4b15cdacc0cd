# The manual's pages and the tutorial's programs, `polykos example`, and the check of contracts.
find_program(POLYKOS_TEST_PYTHON python3 HINTS /usr/bin)
if(POLYKOS_TEST_PYTHON)
  foreach(subject IN ITEMS example pages reference tutorial)
    add_test(NAME docs_${subject}
      COMMAND ${POLYKOS_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${subject}_test.py)
    set_tests_properties(docs_${subject}
      PROPERTIES ENVIRONMENT "PROGRAMS=$<TARGET_FILE_DIR:polykos_command>")
  endforeach()
else()
  message(WARNING "There is no python3, so the manual will not be tested")
endif()
