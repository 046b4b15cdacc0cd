add_library(porting_tests_host OBJECT unordered_sum_test.cpp)
target_link_libraries(porting_tests_host PRIVATE polykos_core polykos_test_support)
polykos_build_settings(porting_tests_host)

polykos_test(porting_tests
  SOURCES array_reduce_test.cpp classes_test.cpp scatter_test.cpp sparse_test.cpp teams_test.cpp
  LIBRARIES porting_tests_host test_devices Polykos::polykos)

if(NOT Kokkos_ENABLE_CUDA)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/mistakes.cpp.in)
  set(compile ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only ${OpenMP_CXX_FLAGS}
    "-I$<JOIN:$<TARGET_PROPERTY:polykos,INCLUDE_DIRECTORIES>,$<SEMICOLON>-I>"
    "$<TARGET_PROPERTY:polykos,COMPILE_OPTIONS>" -w -x c++ ${source})
  string(REPLACE ";" "$<SEMICOLON>" compile "${compile}")
  add_test(NAME Mistakes.GetOneMessageEach
    COMMAND ${CMAKE_COMMAND} -DCOMMAND=${compile} -DSOURCE=${source}
      -P ${CMAKE_CURRENT_SOURCE_DIR}/check_mistakes.cmake)
endif()
