polykos_test(box_tests SOURCES arrays_test.cpp fields_test.cpp plans_test.cpp sums_test.cpp
  LIBRARIES test_devices Polykos::polykos Polykos::io)
