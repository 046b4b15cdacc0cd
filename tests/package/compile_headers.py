"""Compiles each public header alone: compile_headers.py INCLUDE_FOLDER CONSUMER_BUILD."""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

INCLUDE, BUILD = map(Path, sys.argv[1:])


def consumer_compiler():
    """The words that compile the consumer, up to the files."""
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    words = shlex.split(next(e["command"] for e in entries if "first_program" in e["file"]))
    mpi = re.search(r"^MPI_CXX_HEADER_DIR:\w+=(.+)", (BUILD / "CMakeCache.txt").read_text(), re.M)
    return words[:words.index("-o")] + (["-isystem", mpi[1], "-DOMPI_SKIP_MPICXX"] if mpi else [])


@cache
def reaches_kokkos(header):
    text = header.read_text()
    included = re.findall(r"^#include <(polykos/.*?)>", text, re.M)
    return "#include <Kokkos_Core.hpp>" in text or any(reaches_kokkos(INCLUDE / name)
                                                       for name in included)


def main():
    compiler = consumer_compiler()
    # Kokkos is parsed once, and given only to the headers that would include it anyway.
    kokkos = BUILD / "kokkos.hpp"
    kokkos.write_text("#include <Kokkos_Core.hpp>\n")
    subprocess.run([*compiler, "-x", "c++-header", kokkos, "-o", f"{kokkos}.gch"], check=True)

    def compiles(header):
        precompiled = ["-include", kokkos] if reaches_kokkos(header) else []
        return subprocess.run([*compiler, *precompiled, "-fsyntax-only", "-x", "c++", "-"],
                              input=f'#include "{header}"\n', text=True).returncode == 0

    # The public headers include the private ones, and tests/release includes the old paths.
    headers = [header for header in sorted(INCLUDE.rglob("*.hpp"))
               if "detail" not in header.relative_to(INCLUDE).parts
               and "// This header has moved." not in header.read_text()]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failed = [str(h) for h, passed in zip(headers, pool.map(compiles, headers)) if not passed]
    if failed or not headers:
        sys.exit(f"of {len(headers)} headers, these do not compile alone: {' '.join(failed)}")
    print(f"package: {len(headers)} headers compile alone")


if __name__ == "__main__":
    main()
