# The patterns are one source, which is compiled on Kokkos alone and on Polykos.
add_library(patterns_on_kokkos OBJECT patterns.cpp)
target_compile_features(patterns_on_kokkos PRIVATE cxx_std_20)
target_compile_definitions(patterns_on_kokkos PRIVATE ON_PLAIN_KOKKOS)
target_include_directories(patterns_on_kokkos PRIVATE ${PROJECT_SOURCE_DIR}/apps)
target_link_libraries(patterns_on_kokkos PRIVATE Kokkos::kokkos)
polykos_build_settings(patterns_on_kokkos)

polykos_test(field_tests
  SOURCES both_namespaces_test.cpp checks_test.cpp handle_test.cpp launches_test.cpp patterns.cpp
    patterns_test.cpp
  LIBRARIES patterns_on_kokkos test_devices Polykos::polykos)
target_include_directories(field_tests PRIVATE ${PROJECT_SOURCE_DIR}/apps)
