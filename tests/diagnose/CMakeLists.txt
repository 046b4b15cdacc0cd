find_package(nlohmann_json REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
polykos_test(diagnose_tests SOURCES ${sources}
  LIBRARIES polykos_diagnose test_program GTest::gtest_main)
