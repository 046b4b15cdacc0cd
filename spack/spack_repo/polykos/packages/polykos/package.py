from pathlib import Path

from spack.package import conflicts, depends_on, license, requires, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage


class Polykos(CMakePackage, CudaPackage):  # type: ignore[misc]
    """Kokkos kernels on one or many GPUs, with the same bits on any number."""

    # The checkout that holds this recipe.
    git = Path(__file__).resolve().parents[5].as_uri()

    license("Apache-2.0")

    version("main", branch="main")

    variant("contraction", default=True, description="Let nvcc fuse a*b+c in your kernels")
    variant("mpi", default=True, description="Let a group of devices span MPI ranks")
    variant("openmp", default=False, description="Use a Kokkos with the OpenMP back end")

    # FindHDF5 uses the C compiler.
    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.22:", type="build")
    depends_on("cli11@2.1:", type="build")
    depends_on("nlohmann-json@3.11:", type="build")

    # The libraries are static, so whatever links them links these too.
    depends_on("fmt@9:")
    depends_on("hdf5@1.10:")
    depends_on("hdf5 ~mpi", when="~mpi")
    depends_on("hwloc@2:")
    depends_on("iconv")
    depends_on("random123")
    depends_on("zlib-api")
    depends_on("mpi", when="+mpi")

    depends_on("boost +context", type="test")
    depends_on("googletest +gmock", type="test")
    depends_on("rapidcheck", type="test")
    depends_on("python@3.9:", type="test")

    depends_on("kokkos@3.4: +serial ~rocm ~sycl cxxstd=20")
    depends_on("kokkos +openmp", when="+openmp")
    depends_on("kokkos ~openmp", when="~openmp")
    depends_on("kokkos ~cuda", when="~cuda")
    depends_on("kokkos@4.7.01: +cuda ~cmake_lang", when="+cuda")
    # Slices are green contexts with streams of their own.
    depends_on("cuda@12.5:", when="+cuda")
    for arch in CudaPackage.cuda_arch_values:
        depends_on(f"kokkos +cuda cuda_arch={arch}", when=f"+cuda cuda_arch={arch}")

    conflicts("cuda_arch=none", when="+cuda", msg="name your GPU, for example cuda_arch=90")
    requires("^kokkos +wrapper", when="+cuda %cxx=gcc")
    requires("^kokkos +cuda_lambda", when="+cuda ^kokkos@:4")

    sanity_check_is_file = ["bin/polykos", "include/polykos/polykos.hpp"]

    def cmake_args(self) -> "list[str]":
        # The compiler is not nvcc_wrapper: Kokkos's launcher sends it only what links Kokkos.
        return [
            self.define("Kokkos_ROOT", self.spec["kokkos"].prefix),
            self.define("POLYKOS_BACKEND", "cuda" if self.spec.satisfies("+cuda") else "host"),
            self.define_from_variant("POLYKOS_CONTRACTION", "contraction"),
            self.define_from_variant("POLYKOS_MPI", "mpi"),
            self.define("POLYKOS_BUILD_TESTS", self.run_tests),
        ]
