# FindHDF5 reads HDF5_USE_STATIC_LIBRARIES, and probes the library with the C compiler.
enable_language(C)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(ZLIB REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS polykos/*.cpp)
add_library(polykos_io STATIC ${sources})
add_library(Polykos::io ALIAS polykos_io)
set_target_properties(polykos_io PROPERTIES EXPORT_NAME io)

target_compile_features(polykos_io PUBLIC cxx_std_20)
target_include_directories(polykos_io PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_libraries(polykos_io PUBLIC polykos_core PRIVATE fmt::fmt HDF5::HDF5 ZLIB::ZLIB)
polykos_warnings(polykos_io)
