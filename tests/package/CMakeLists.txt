# These only configure. The script `run` builds against the package.
find_program(POLYKOS_TEST_PYTHON python3 HINTS /usr/bin)
if(NOT POLYKOS_TEST_PYTHON)
  message(WARNING "There is no python3, so the CMake project and the recipe will not be tested")
  return()
endif()

# What lets another project find what this build found.
set(settings ${CMAKE_CURRENT_BINARY_DIR}/settings.cmake)
set(lines "")
foreach(name IN ITEMS CMAKE_CXX_COMPILER CMAKE_IGNORE_PREFIX_PATH CMAKE_MAKE_PROGRAM
                      CMAKE_PREFIX_PATH Kokkos_DIR)
  string(APPEND lines "set(${name} [==[${${name}}]==] CACHE STRING \"\")\n")
endforeach()
file(GENERATE OUTPUT ${settings} CONTENT "${lines}")

foreach(subject IN ITEMS kokkos spack subproject)
  add_test(NAME package_${subject}
    COMMAND ${POLYKOS_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${subject}_test.py)
  set_tests_properties(package_${subject} PROPERTIES
    LABELS package
    ENVIRONMENT "CMAKE=${CMAKE_COMMAND};CMAKE_GENERATOR=${CMAKE_GENERATOR};SETTINGS=${settings}")
endforeach()
