from spack.package import depends_on, license, version
from spack_repo.builtin.build_systems.cmake import CMakePackage


class Rapidcheck(CMakePackage):  # type: ignore[misc]
    """Property-based testing for C++. Polykos's tests need it, and Spack has no recipe for it."""

    homepage = "https://github.com/emil-e/rapidcheck"
    git = "https://github.com/emil-e/rapidcheck.git"

    license("BSD-2-Clause")

    version("2023-12-14", commit="ff6af6fc683159deb51c543b065eba14dfcf329b")

    depends_on("cxx", type="build")
    depends_on("cmake@3.16:", type="build")
