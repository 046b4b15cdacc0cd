"""Offers the project fake Kokkos packages. An unsuitable one must stop it, with what to do."""

import unittest

from project import ROOT, ProjectTest

CONFIG = """
add_library(Kokkos::kokkos INTERFACE IMPORTED)
set(Kokkos_DEVICES {devices})
set(Kokkos_OPTIONS {options})
set(Kokkos_CXX_STANDARD {standard})
set(Kokkos_COMPILE_LANGUAGE {language})
foreach(name IN LISTS Kokkos_DEVICES Kokkos_OPTIONS)
  set(Kokkos_ENABLE_${{name}} ON)
endforeach()
"""
SUITABLE = dict(version="4.7.01", devices="CUDA;SERIAL", options="CUDA_LAMBDA", standard="20",
                language="CXX")

# What differs from a suitable Kokkos, the fault to be named, and the cure.
REFUSED = [
    (dict(version="3.3.01", devices="SERIAL"), "version 3.3.01", "3.4 or newer"),
    (dict(version="4.7.00"), "version 4.7.00", "4.7.01 or newer"),
    (dict(options=""), "no CUDA lambdas", "Kokkos_ENABLE_CUDA_LAMBDA=ON"),
    (dict(standard="17"), "C++17", "CMAKE_CXX_STANDARD=20"),
    (dict(devices="HIP;SERIAL"), "the HIP back end", "Kokkos_ENABLE_HIP=OFF"),
    (dict(devices="SYCL;OPENMP"), "the SYCL back end", "Kokkos_ENABLE_SYCL=OFF"),
    (dict(devices="CUDA"), "no host back end", "Kokkos_ENABLE_SERIAL=ON"),
    (dict(language="CUDA"), "CUDA language", "Kokkos_ENABLE_COMPILE_AS_CMAKE_LANGUAGE=OFF"),
]
ACCEPTED = [
    dict(),
    dict(version="5.1.0", options="", standard="23", devices="CUDA;OPENMP"),
    dict(version="3.4.01", devices="SERIAL", options="", standard="", language=""),
    dict(version="4.3.01", devices="OPENMP", options="", standard="17"),
]


class FakeKokkos(ProjectTest):
    def offer(self, **changes):
        facts = {**SUITABLE, **changes}
        package = self.folder / "kokkos"
        package.mkdir(exist_ok=True)
        (package / "KokkosConfig.cmake").write_text(CONFIG.format(**facts))
        (package / "KokkosConfigVersion.cmake").write_text(
            f"set(PACKAGE_VERSION {facts['version']})\nset(PACKAGE_VERSION_COMPATIBLE TRUE)\n")
        return f"-DKokkos_DIR={package}"

    def test_names_the_fault_and_the_cure(self):
        for changes, fault, cure in REFUSED:
            with self.subTest(fault):
                output = self.configure(ROOT, self.offer(**changes), succeeds=False)
                for phrase in (str(self.folder / "kokkos"), fault, cure, "Kokkos_ROOT"):
                    self.assertIn(phrase, output)
                self.assertNotIn("Kokkos_DIR", self.cache(), "the next run must search afresh")

    def test_insists_on_the_back_end_asked_for(self):
        for backend, devices, fault in [("cuda", "SERIAL", "has no CUDA"),
                                        ("host", "CUDA;SERIAL", "has CUDA")]:
            options = self.offer(devices=devices), f"-DPOLYKOS_BACKEND={backend}"
            self.assertIn(fault, self.configure(ROOT, *options, succeeds=False))

    def test_says_where_to_get_one(self):
        output = self.configure(ROOT, "-DCMAKE_DISABLE_FIND_PACKAGE_Kokkos=ON", succeeds=False)
        self.assertIn("libtrilinos-kokkos-dev", output)

    def test_accepts_the_suitable(self):
        # The checks alone: the whole project would go on to ask for a CUDA Toolkit.
        (self.folder / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.22)\nproject(Checks NONE)\n"
            f"include([[{ROOT}/cmake/kokkos.cmake]])\nmessage(\"took ${{Kokkos_VERSION}}\")\n")
        for changes in ACCEPTED:
            with self.subTest(changes):
                output = self.configure(self.folder, self.offer(**changes))
                self.assertIn(f"took {({**SUITABLE, **changes})['version']}", output)


if __name__ == "__main__":
    unittest.main()
