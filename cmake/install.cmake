# What `cmake --install` and CPack deliver.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Polykos)
# Not CMAKE_INSTALL_LIBDIR: the command looks for the tracer in ../lib.
set(tracer_destination lib)

install(SCRIPT ${CMAKE_CURRENT_LIST_DIR}/install_headers.cmake)

# install_part(NAME ROOT folder HEADERS pattern... TARGETS target...)
# Each part has its own export file, so that a consumer can load the core without the others.
function(install_part name)
  cmake_parse_arguments(PARSE_ARGV 1 part "" "ROOT" "HEADERS;TARGETS")
  foreach(target IN LISTS part_TARGETS)
    string(REGEX REPLACE "^polykos_" "" export_name ${target})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${export_name})
  endforeach()
  install(TARGETS ${part_TARGETS} EXPORT polykos_${name}
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT polykos_${name} NAMESPACE Polykos:: FILE ${name}_targets.cmake
    DESTINATION ${package_folder})
  install(CODE "polykos_install_headers([[${PROJECT_SOURCE_DIR}/${part_ROOT}]] [[${part_HEADERS}]]
    [[${CMAKE_INSTALL_INCLUDEDIR}]])")
endfunction()

install(DIRECTORY ${POLYKOS_FORWARDING_DIR}/polykos DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
set(core_headers polykos/polykos.hpp polykos/comm/*.hpp polykos/support/*.hpp polykos/trace/*.hpp
  ${POLYKOS_MOVED_HEADERS})
set(core_targets polykos polykos_core polykos_float_flags)
if(POLYKOS_HAS_MPI)
  list(APPEND core_headers polykos/mpi.hpp)
endif()
set(has_cuda OFF)
if(TARGET polykos_cuda)
  set(has_cuda ON)
  list(APPEND core_targets polykos_cuda)
endif()
install_part(core ROOT src HEADERS ${core_headers} TARGETS ${core_targets})

if(TARGET polykos_io)
  install_part(io ROOT io HEADERS polykos/io/*.hpp TARGETS polykos_io)
endif()
if(TARGET polykos_workloads)
  install_part(workloads ROOT apps HEADERS polykos/filter/*.hpp polykos/lattice/*.hpp
    TARGETS polykos_workloads)
endif()

# These keep a RUNPATH to the libraries outside the system's folders, such as CUPTI.
if(POLYKOS_BUILD_COMMAND)
  set_target_properties(polykos_command PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS polykos_command)
endif()
if(TARGET polykos_tracer)
  set_target_properties(polykos_tracer PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS polykos_tracer LIBRARY DESTINATION ${tracer_destination})
endif()

configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/PolykosConfig.cmake.in
  package/PolykosConfig.cmake
  INSTALL_DESTINATION ${package_folder}
  PATH_VARS tracer_destination
  NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(package/PolykosConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES
    ${PROJECT_BINARY_DIR}/package/PolykosConfig.cmake
    ${PROJECT_BINARY_DIR}/package/PolykosConfigVersion.cmake
    ${CMAKE_CURRENT_LIST_DIR}/kokkos_include.cmake
    ${CMAKE_CURRENT_LIST_DIR}/link_recorded.cmake
  DESTINATION ${package_folder})

# These keep their places in the repository, so that the manual's links still lead to them.
set(manual_folder ${CMAKE_INSTALL_DATAROOTDIR}/doc/polykos)
install(FILES CONTRIBUTING.md LICENSE README.md DESTINATION ${manual_folder})
install(DIRECTORY docs DESTINATION ${manual_folder} PATTERN site EXCLUDE)
install(DIRECTORY apps/examples DESTINATION ${manual_folder}/apps)

if(PROJECT_IS_TOP_LEVEL)
  set(kind host)
  if(has_cuda)
    set(kind cuda)
  endif()
  string(TOLOWER "polykos-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}-${kind}"
    CPACK_PACKAGE_FILE_NAME)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/(build|\\.[^/]+)/" "^${PROJECT_BINARY_DIR}/")
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
