add_library(porting_tests_host OBJECT unordered_sum_test.cpp)
target_link_libraries(porting_tests_host PRIVATE polykos_core polykos_test_support)
polykos_build_settings(porting_tests_host)

polykos_test(porting_tests
  SOURCES array_reduce_test.cpp classes_test.cpp scatter_test.cpp sparse_test.cpp
    team_sums_test.cpp teams_test.cpp
  LIBRARIES porting_tests_host test_devices Polykos::polykos)

polykos_mistakes_test(Mistakes.GetOneMessageEach polykos)
