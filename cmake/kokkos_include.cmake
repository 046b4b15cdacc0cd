# Debian's Kokkos::kokkos names an include folder that does not exist. This points it at the right
# one. The installed package uses it too.
function(polykos_repair_kokkos_include)
  get_target_property(is_imported Kokkos::kokkos IMPORTED)
  get_target_property(folders Kokkos::kokkos INTERFACE_INCLUDE_DIRECTORIES)
  list(LENGTH folders count)
  if(is_imported AND folders AND count EQUAL 1 AND NOT folders MATCHES "\\$<"
     AND NOT EXISTS "${folders}")
    find_path(POLYKOS_KOKKOS_INCLUDE_DIR Kokkos_Core.hpp
      HINTS ${Kokkos_INCLUDE_DIRS} PATH_SUFFIXES trilinos REQUIRED)
    mark_as_advanced(POLYKOS_KOKKOS_INCLUDE_DIR)
    get_filename_component(folder "${POLYKOS_KOKKOS_INCLUDE_DIR}" ABSOLUTE)
    set_target_properties(Kokkos::kokkos PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${folder}")
  endif()
endfunction()
