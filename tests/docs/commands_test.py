"""Runs every command in the manual, each page in a folder that looks like a clone after a build.

The stage `docs` of .ci/run runs this. It is no ctest test, since the commands build and install.
"""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from manual import PAGES, PROGRAMS, ROOT, commands, read

# As the README says.
SET_UP = "export PATH=$PWD/build/host/bin:$PATH"
MPI_ON_ANY_MACHINE = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
                      "OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_MCA_mpi_yield_when_idle": "1",
                      "OMPI_MCA_btl": "self,vader", "OMPI_MCA_oob_tcp_if_include": "lo"}


def is_available(need):
    if need == "gpu":
        return bool(shutil.which("nvidia-smi") and os.environ.get("Kokkos_ROOT"))
    return shutil.which(need) is not None


def make_clone(folder):
    for entry in ROOT.iterdir():
        if entry.is_dir() and entry.name not in ("build", ".git") or entry.name.startswith("CMake"):
            (folder / entry.name).symlink_to(entry)
    (folder / "build").mkdir()
    (folder / "build/host").symlink_to(PROGRAMS.resolve().parent)


class Commands(unittest.TestCase):
    def check(self, command, folder):
        if command.needs and not is_available(command.needs):
            self.skipTest(f"it needs {command.needs}")
        run = subprocess.run(["bash", "-eo", "pipefail", "-c", f"{SET_UP}\n{command.script}"],
                             cwd=folder, env={**os.environ, **MPI_ON_ANY_MACHINE, "HOME": folder},
                             stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
        self.assertEqual(run.returncode, 0, run.stdout + run.stderr)
        self.assertEqual(run.stdout[:len(command.output)], command.output)

    def test_each_page(self):
        self.assertIn(SET_UP, read(PAGES[0]))
        for page in PAGES:
            with tempfile.TemporaryDirectory() as folder:
                make_clone(Path(folder))
                for command in commands(read(page)):
                    if not command.runner:
                        with self.subTest(page=page.name, command=command.script):
                            self.check(command, folder)


if __name__ == "__main__":
    unittest.main(verbosity=2)
