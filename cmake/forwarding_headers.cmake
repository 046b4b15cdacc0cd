# Keeps every released include path working: for each line of moved_headers.txt, writes a header at
# the old path that includes the new one. They stay in the build folder, and are installed from it.
set(POLYKOS_FORWARDING_DIR ${PROJECT_BINARY_DIR}/forwarding)
set(POLYKOS_MOVED_HEADERS "")

function(polykos_write_forwarding_headers table)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table})
  file(STRINGS ${table} rows REGEX "^[^#]")
  foreach(row IN LISTS rows)
    separate_arguments(row)
    list(POP_FRONT row old new)
    file(CONFIGURE OUTPUT ${POLYKOS_FORWARDING_DIR}/polykos/${old} CONTENT
      "#pragma once\n\n// This header has moved.\n#include <polykos/${new}>\n")
    list(APPEND POLYKOS_MOVED_HEADERS polykos/${new})
  endforeach()
  set(POLYKOS_MOVED_HEADERS ${POLYKOS_MOVED_HEADERS} PARENT_SCOPE)
endfunction()

polykos_write_forwarding_headers(${CMAKE_CURRENT_LIST_DIR}/moved_headers.txt)
