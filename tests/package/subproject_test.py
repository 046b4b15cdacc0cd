"""add_subdirectory must leave the parent as it was, and the core must do without HDF5 and MPI."""

import json
import re
import shutil
import unittest

from project import ROOT, ProjectTest

PARENT = """
cmake_minimum_required(VERSION 3.22)
project(Parent LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(DEFINED POLYKOS)
  add_subdirectory(${POLYKOS} polykos)
  add_executable(user user.cpp)
  target_link_libraries(user PRIVATE Polykos::polykos Polykos::io)
endif()
add_executable(bystander bystander.cpp)

get_cmake_property(names VARIABLES)
list(FILTER names INCLUDE REGEX "^(CMAKE|CPACK|BUILD|PROJECT)_|^MPI_CXX_SKIP_MPICXX")
# Since CMake 4.4, reading these draws a warning.
list(REMOVE_ITEM names CMAKE_WARN_DEPRECATED CMAKE_ERROR_DEPRECATED)
foreach(name IN LISTS names)
  if(${name})
    file(APPEND ${PROJECT_BINARY_DIR}/settings.txt "${name}=${${name}}\\n")
  endif()
endforeach()
"""
# Traces of find modules and of regular expressions. A CUDA Kokkos sets the last itself.
NOT_SETTINGS = re.compile(r"CMAKE_(HAVE_|MATCH_|CXX_STANDARD_DEFAULT)")


class Subproject(ProjectTest):
    def configure_parent(self, *options):
        shutil.rmtree(self.build, ignore_errors=True)
        (self.folder / "CMakeLists.txt").write_text(PARENT)
        for name in ("user", "bystander"):
            (self.folder / f"{name}.cpp").write_text("int main() {}\n")
        output = self.configure(self.folder, *options)
        self.assertNotIn("CMake Warning", output)
        lines = (self.build / "settings.txt").read_text().splitlines()
        entries = json.loads((self.build / "compile_commands.json").read_text())
        return ({line for line in lines if not NOT_SETTINGS.match(line)},
                {entry["file"]: entry["command"] for entry in entries})

    def test_leaves_the_parent_alone(self):
        settings_before, commands_before = self.configure_parent()
        settings, commands = self.configure_parent(f"-DPOLYKOS={ROOT}")
        self.assertEqual(settings, settings_before)
        bystander = str(self.folder / "bystander.cpp")
        self.assertEqual(commands[bystander], commands_before[bystander])

        user = commands[str(self.folder / "user.cpp")]
        self.assertIn("-ffp-contract=off", user)
        self.assertIn("++20", user)
        self.assertNotIn("-Wall", user)

        folders = {path.name for path in (self.build / "polykos").iterdir()}
        self.assertEqual(folders & {"src", "io", "apps", "bench", "tests"}, {"src", "io"})
        self.assertNotIn("file(INSTALL", (self.build / "polykos/cmake_install.cmake").read_text())
        self.assertEqual(list(self.build.glob("CPack*")), [])

    def test_core_needs_neither_hdf5_nor_mpi(self):
        hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON"
                  for name in ("HDF5", "ZLIB", "MPI", "CLI11")]
        self.configure(ROOT, "-DPOLYKOS_BUILD_IO=OFF", "-DPOLYKOS_MPI=OFF", *hidden)
        self.assertEqual([name for name in self.cache() if name.startswith(("HDF5", "MPI"))], [])

        output = self.configure(ROOT, "-DPOLYKOS_BUILD_COMMAND=ON", succeeds=False)
        self.assertIn("POLYKOS_BUILD_COMMAND needs the HDF5 layer", output)

    def test_says_how_to_do_without_hdf5(self):
        output = self.configure(ROOT, "-DCMAKE_DISABLE_FIND_PACKAGE_HDF5=ON", succeeds=False)
        self.assertIn("POLYKOS_BUILD_IO=OFF", output)


if __name__ == "__main__":
    unittest.main()
