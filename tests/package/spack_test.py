"""Holds the Spack recipe to the CMake project. It loads the recipe with a stand-in for Spack."""

import itertools
import re
import runpy
import sys
import types
import unittest
from collections import defaultdict
from unittest import mock

from project import ROOT

REPOSITORY = ROOT / "spack/spack_repo/polykos"
DIRECTIVES = ("conflicts", "depends_on", "license", "requires", "variant", "version")
# Spack's name for what CMake looks for.
SPACK_NAMES = {
    "Boost": "boost", "CLI11": "cli11", "CUDAToolkit": "cuda", "GTest": "googletest",
    "HDF5": "hdf5", "Kokkos": "kokkos", "MPI": "mpi", "Random123/philox.h": "random123",
    "ZLIB": "zlib-api", "fmt": "fmt", "hwloc": "hwloc", "hwloc.h": "hwloc",
    "nlohmann_json": "nlohmann-json", "python3": "python", "rapidcheck": "rapidcheck",
    "Threads": "cxx",
}


class Spec:
    def __init__(self, variants):
        self.variants = variants

    def satisfies(self, text):
        return self.variants[text[1:]] == (text[0] == "+")

    def __getitem__(self, name):
        return types.SimpleNamespace(prefix=f"/spack/{name}")


class CMakePackage:
    def define(self, name, value):
        return name, {True: "ON", False: "OFF"}.get(value, value)

    def define_from_variant(self, name, variant):
        return self.define(name, self.spec.variants[variant])


class CudaPackage:
    cuda_arch_values = ("80", "90")


def load_recipe():
    """Gives the recipe's class, and for each directive the list of (text, keywords)."""
    calls = defaultdict(list)

    def directive(name):
        return lambda text, **keywords: calls[name].append((text, keywords))

    systems = "spack_repo.builtin.build_systems"
    with mock.patch.dict(sys.modules, {
        "spack.package": types.SimpleNamespace(**{name: directive(name) for name in DIRECTIVES}),
        f"{systems}.cmake": types.SimpleNamespace(CMakePackage=CMakePackage),
        f"{systems}.cuda": types.SimpleNamespace(CudaPackage=CudaPackage),
    }):
        return runpy.run_path(str(REPOSITORY / "packages/polykos/package.py"))["Polykos"], calls


def sought_in(*folders):
    """What the CMakeLists.txt files under these folders look for, by Spack's names."""
    files = [file for folder in folders for file in (ROOT / folder).rglob("CMakeLists.txt")]
    return sought_by(file for file in files
                     if "consumer" not in file.parts[-2] and file.parts[-2] != "examples")


def sought_by(files):
    pattern = re.compile(r"find_(?:package\(|(?:library|path|program)\(\w+ )(?!NAMES)([\w./]+)")
    names = {name for file in files for name in pattern.findall(file.read_text())}
    return {SPACK_NAMES.get(name, name) for name in names}


class Recipe(unittest.TestCase):
    def setUp(self):
        self.recipe, self.calls = load_recipe()
        self.top = (ROOT / "CMakeLists.txt").read_text()

    def dependencies(self, for_tests):
        return {re.match(r"[\w-]+", text)[0] for text, keywords in self.calls["depends_on"]
                if (keywords.get("type") == "test") == for_tests}

    def test_dependencies_are_the_projects(self):
        top = [ROOT / "CMakeLists.txt"]
        top += [ROOT / f"cmake/{name}.cmake" for name in ("hdf5", "kokkos", "mpi")]
        product = sought_by(top) | sought_in("src", "io", "apps")
        self.assertEqual(self.dependencies(for_tests=False), product | {"c", "cxx", "cmake"})
        self.assertEqual(self.dependencies(for_tests=True), sought_in("tests") - product)

    def test_oldest_versions_are_the_projects(self):
        def numbers(pattern, text):
            return {tuple(map(int, found.split("."))) for found in re.findall(pattern, text)}

        specs = " ".join(text for text, _ in self.calls["depends_on"])
        self.assertEqual(numbers(r"cmake@([\d.]+):", specs),
                         numbers(r"cmake_minimum_required\(VERSION ([\d.]+)", self.top))
        checks = (ROOT / "cmake/kokkos.cmake").read_text()
        self.assertEqual(numbers(r"kokkos@([\d.]+):", specs),
                         numbers(r"Kokkos_VERSION VERSION_LESS ([\d.]+)", checks))

    def test_variants_set_the_projects_options(self):
        options = set(re.findall(r"^(?:option|set)\((POLYKOS_\w+)", self.top, re.MULTILINE))
        self.assertEqual({name: keywords["default"] for name, keywords in self.calls["variant"]},
                         {"contraction": True, "mpi": True, "openmp": False})
        self.assertRegex(self.top, r"option\(POLYKOS_CONTRACTION .* ON\)")
        self.assertTrue(issubclass(self.recipe, CudaPackage), "it gives cuda and cuda_arch")
        for contraction, cuda, mpi, tests in itertools.product([False, True], repeat=4):
            package = self.recipe()
            package.spec = Spec({"contraction": contraction, "cuda": cuda, "mpi": mpi})
            package.run_tests = tests
            arguments = dict(package.cmake_args())
            self.assertEqual(arguments, {
                "Kokkos_ROOT": "/spack/kokkos",
                "POLYKOS_BACKEND": "cuda" if cuda else "host",
                "POLYKOS_CONTRACTION": "ON" if contraction else "OFF",
                "POLYKOS_MPI": "ON" if mpi else "OFF",
                "POLYKOS_BUILD_TESTS": "ON" if tests else "OFF"})
            self.assertLessEqual(set(arguments) - {"Kokkos_ROOT"}, options)

    def test_variants_reach_the_dependencies(self):
        conditions = {(text, keywords.get("when")) for text, keywords in self.calls["depends_on"]}
        self.assertLessEqual({("kokkos +cuda cuda_arch=80", "+cuda cuda_arch=80"),
                              ("kokkos +cuda cuda_arch=90", "+cuda cuda_arch=90"),
                              ("kokkos ~cuda", "~cuda"), ("kokkos +openmp", "+openmp"),
                              ("mpi", "+mpi")}, conditions)
        self.assertIn("cuda_arch=none", [text for text, _ in self.calls["conflicts"]])

    def test_recipe_and_environment_name_this_checkout(self):
        self.assertEqual(self.recipe.git, ROOT.as_uri())
        environment = (ROOT / "spack/spack.yaml").read_text()
        paths = {(ROOT / "spack" / path).resolve()
                 for path in re.findall(r"\$env/(\S+)", environment)}
        self.assertEqual(paths, {ROOT, REPOSITORY})
        self.assertIn(f"namespace: {REPOSITORY.name}\n", (REPOSITORY / "repo.yaml").read_text())


if __name__ == "__main__":
    unittest.main()
