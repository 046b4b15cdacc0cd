# FindHDF5 reads HDF5_USE_STATIC_LIBRARIES, and probes the library with the C compiler.
enable_language(C)
include(${PROJECT_SOURCE_DIR}/cmake/hdf5.cmake)
find_package(ZLIB REQUIRED)
# The C library has iconv, but a prefix with GNU's, such as conda's, puts that one's header first.
find_library(POLYKOS_ICONV_LIBRARY iconv)
set(iconv "")
if(POLYKOS_ICONV_LIBRARY)
  set(iconv ${POLYKOS_ICONV_LIBRARY})
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS polykos/*.cpp)
add_library(polykos_io STATIC ${sources})
add_library(Polykos::io ALIAS polykos_io)

target_compile_features(polykos_io PUBLIC cxx_std_20)
target_include_directories(polykos_io PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
# The installed package finds these same libraries again.
include(${PROJECT_SOURCE_DIR}/cmake/library_files.cmake)
polykos_library_files(files ${HDF5_C_LIBRARIES} ${ZLIB_LIBRARIES} ${iconv})
set(POLYKOS_IO_LIBRARIES ${files} PARENT_SCOPE)
target_link_libraries(polykos_io
  PUBLIC polykos_core
  PRIVATE fmt::fmt $<BUILD_INTERFACE:HDF5::HDF5> $<BUILD_INTERFACE:ZLIB::ZLIB>
    $<BUILD_INTERFACE:${iconv}>)
if(POLYKOS_HAS_PARALLEL_HDF5)
  target_compile_definitions(polykos_io PRIVATE POLYKOS_HAS_PARALLEL_HDF5)
endif()
polykos_build_settings(polykos_io)
