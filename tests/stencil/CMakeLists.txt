polykos_test(stencil_tests SOURCES calls_test.cpp rules_test.cpp
  LIBRARIES test_devices Polykos::polykos)

polykos_mistakes_test(StencilMistakes.GetOneMessageEach polykos)
