"""Configures CMake projects in a temporary folder."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class ProjectTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.build = self.folder / "build"

    def configure(self, source, *options, succeeds=True):
        """Gives what CMake printed, with its line breaks undone."""
        settings = ["-C", os.environ["SETTINGS"]] if "SETTINGS" in os.environ else []
        done = subprocess.run(
            [os.environ.get("CMAKE", "cmake"), *settings, "-S", source, "-B", self.build, *options],
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self.assertEqual(done.returncode == 0, succeeds, done.stdout)
        return " ".join(done.stdout.split())

    def cache(self):
        lines = (self.build / "CMakeCache.txt").read_text().splitlines()
        entries = (line.split("=", 1) for line in lines if line and line[0] not in "#/")
        return {name.split(":")[0]: value for name, value in entries}
