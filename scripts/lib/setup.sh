# shellcheck shell=bash
# Shared by the scripts: installs packages, chooses a preset, configures and builds.
# Source it. It keeps the caller's folder, and its messages all go to standard error.
#
#   POLYKOS_PRESET=host|cuda         overrides the choice of preset
#   POLYKOS_WERROR=ON|OFF            sets the CMake option of that name
#   POLYKOS_OPTIMIZATION=-O1         replaces -O3, for a quicker build
#   POLYKOS_INSTALL=OFF              never installs packages
#   Kokkos_ROOT, CMAKE_PREFIX_PATH   name a Kokkos of your own

root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/../.." && pwd -P)
cores=$(env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)

say() { printf 'polykos: %s\n' "$*" >&2; }

die() {
  say "$@"
  exit 2
}

have() { command -v "$1" >/dev/null; }

# --- Kokkos ---

is_cuda_kokkos() {
  grep -Eqs '^#define KOKKOS_ENABLE_CUDA([[:space:]]|$)' \
    "$1"/include/KokkosCore_config.h "$1"/include/*/KokkosCore_config.h
}

# The installation that holds a folder such as PREFIX/lib/cmake/Kokkos; any other path as it is.
prefix_of() { realpath -ms -- "${1%/lib*/cmake*}"; }

# Prints each installation that the environment names, one a line.
named_prefixes() {
  local entries entry
  IFS=':;' read -ra entries <<<"${Kokkos_ROOT:-}:${Kokkos_DIR:-}:${CMAKE_PREFIX_PATH:-}"
  for entry in "${entries[@]}"; do
    if [[ -n $entry ]]; then prefix_of "$entry"; fi
  done
}

# Prints those of them that hold a CUDA Kokkos.
named_cuda_kokkos() {
  local prefix
  while read -r prefix; do
    if is_cuda_kokkos "$prefix"; then echo "$prefix"; fi
  done < <(named_prefixes)
}

names_host_kokkos() {
  local prefix
  while read -r prefix; do
    if [[ -f $prefix/include/KokkosCore_config.h ]] && ! is_cuda_kokkos "$prefix"; then return 0; fi
  done < <(named_prefixes)
  return 1
}

is_configured() { [[ -f $root/build/$1/build.ninja ]]; }

has_cuda_kokkos() { [[ -n $(named_cuda_kokkos) ]] || is_configured cuda; }

has_gpu() { [[ $(nvidia-smi -L 2>/dev/null) == *GPU\ [0-9]* ]]; }

explain_cuda_kokkos() {
  say "to get one, run 'spack install kokkos +cuda +wrapper cuda_arch=ARCH cxxstd=20',"
  say "or follow Kokkos's install guide (https://kokkos.org/kokkos-core-wiki/)."
  say "Then set Kokkos_ROOT to its prefix. Version 4.7.01 or newer is needed."
}

# Prints host or cuda.
choose_preset() {
  case ${POLYKOS_PRESET:-} in
    host) echo host ;;
    cuda)
      if ! has_cuda_kokkos; then
        say "POLYKOS_PRESET is cuda, but Kokkos_ROOT and CMAKE_PREFIX_PATH name no CUDA Kokkos;"
        explain_cuda_kokkos
        exit 2
      fi
      echo cuda
      ;;
    '')
      if ! has_gpu; then
        echo host
      elif has_cuda_kokkos; then
        echo cuda
      else
        say "this machine has a GPU, but it will NOT be used: devices are simulated on the CPU."
        say "Kokkos_ROOT and CMAKE_PREFIX_PATH name no Kokkos built with CUDA;"
        explain_cuda_kokkos
        echo host
      fi
      ;;
    *) die "POLYKOS_PRESET is '$POLYKOS_PRESET'; set it to host or cuda" ;;
  esac
}

# --- Packages ---

is_installed() {
  have "${1/ninja-build/ninja}" ||
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]
}

# install_packages NAME...: installs the missing ones. Where it cannot, it says so and goes on,
# since they may have come from Spack or modules.
install_packages() {
  local package missing=() as_root=()
  [[ ${POLYKOS_INSTALL:-ON} != OFF ]] || return 0
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  if ! have apt-get; then
    say "this system has no apt-get; provide the equivalents of these Debian packages: ${missing[*]}"
    return 0
  fi
  if ((EUID != 0)); then
    if ! have sudo || ! { sudo -n true 2>/dev/null || sudo -v; }; then
      say "packages are missing; as root, run: apt-get install ${missing[*]}"
      return 0
    fi
    as_root=(sudo)
  fi
  say "installing ${missing[*]}"
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=120)
  "${apt[@]}" update >&2 </dev/null || say "some package lists could not be updated"
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2 </dev/null ||
    die "could not install ${missing[*]}; provide them another way and set POLYKOS_INSTALL=OFF"
}

# install_for PRESET [tests] [benchmarks] [lint]: what that preset builds with, and those extras.
install_for() {
  local extra packages=(g++ cmake ninja-build ccache libhdf5-dev librandom123-dev libcli11-dev
    nlohmann-json3-dev libfmt-dev libhwloc-dev zlib1g-dev libopenmpi-dev openmpi-bin
    hdf5-plugin-lzf liblzf1 hdf5-filter-plugin hdf5-filter-plugin-blosc-serial)
  if [[ $1 == host ]] && ! names_host_kokkos; then packages+=(libtrilinos-kokkos-dev); fi
  for extra in "${@:2}"; do
    case $extra in
      tests) packages+=(libgtest-dev libgmock-dev librapidcheck-dev libboost-context-dev chromium
        doxygen libhdf5-openmpi-dev python3-h5py python3-tables python3-netcdf4 python3-scipy
        python3-pandas python3-vtk9) ;;
      benchmarks) packages+=(libbenchmark-dev) ;;
      lint) packages+=(git clang-format clang-tidy-22 shellcheck flake8 mypy) ;;
      *) die "install_for knows no '$extra'" ;;
    esac
  done
  install_packages "${packages[@]}"
}

# --- CMake ---

# cached BUILD NAME: prints that variable of a build folder's cache.
cached() { sed -n "s/^$2:[A-Z]*=//p" "$1/CMakeCache.txt"; }

# configure PRESET [CMAKE ARGUMENT...]
configure() {
  local preset=$1 cuda_prefixes options=("${@:2}")
  have cmake || die "cmake is missing; install it and run this again"
  cuda_prefixes=$(named_cuda_kokkos | paste -sd ';' -)
  if [[ $preset != cuda ]]; then
    # Clearing the variables would not do: CMake also finds a Kokkos through PATH.
    options+=("-DCMAKE_IGNORE_PREFIX_PATH=$cuda_prefixes")
  elif [[ -n $cuda_prefixes ]]; then
    options+=("-DKokkos_ROOT=${cuda_prefixes%%;*}")
  fi
  if [[ -n ${POLYKOS_WERROR:-} ]]; then options+=("-DPOLYKOS_WERROR=$POLYKOS_WERROR"); fi
  if [[ -n ${POLYKOS_OPTIMIZATION:-} ]]; then
    options+=("-DCMAKE_CXX_FLAGS_RELEASE=$POLYKOS_OPTIMIZATION -DNDEBUG")
  fi
  (cd "$root" && cmake --preset "$preset" "${options[@]}") >&2 </dev/null
}

# build PRESET [CMAKE ARGUMENT...]
build() {
  (cd "$root" && cmake --build --preset "$1" --parallel "$cores" "${@:2}") >&2 </dev/null
}
