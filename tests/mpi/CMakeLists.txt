# These start the command, the examples and other tests under mpirun.
add_library(test_launcher OBJECT launch.cpp)
target_link_libraries(test_launcher PUBLIC test_program)
polykos_warnings(test_launcher)
