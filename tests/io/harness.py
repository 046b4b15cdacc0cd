"""What the tests share that give `polykos`, named by their first argument, other tools' files."""

import importlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import unittest

POLYKOS = os.path.abspath(sys.argv.pop(1))


def needs(*modules):
    """The modules; without one of them, the whole test file is skipped."""
    try:
        return [importlib.import_module(name) for name in modules]
    except ImportError as error:
        print(f"skipped: {error}")
        sys.exit(77)


h5py, np = needs("h5py", "numpy")


# So that a slow machine adds no line to standard error.
ENVIRONMENT = {k: v for k, v in os.environ.items() if k != "HDF5_USE_FILE_LOCKING"} | {
    "POLYKOS_PROGRESS_EVERY": "0"}


def run(*words, **variables):
    done = subprocess.run([POLYKOS, *words], capture_output=True, encoding="utf-8",
                          errors="replace", env=ENVIRONMENT | variables, timeout=120)
    # That warning is about the machine, and only tests that name a route look for it.
    if "--route" not in words:
        done.stderr = re.sub(r".* have no peer access, so bytes go through .*\n", "", done.stderr)
    return done


class Files(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = folder.name
        self.file = self.path("数据 12:30.h5")
        self.random = np.random.default_rng(5)

    def path(self, name):
        return os.path.join(self.folder, name)

    def start(self, *words, **options):
        """The command, running beside the test."""
        child = subprocess.Popen([POLYKOS, *words], stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                 encoding="utf-8", **({"env": ENVIRONMENT} | options))
        self.addCleanup(child.__exit__, None, None, None)
        self.addCleanup(child.kill)
        return child

    def runs_until(self, child, condition):
        """False if the child ended before the condition held."""
        while child.poll() is None and not condition():
            time.sleep(0.001)
        return child.poll() is None

    def assert_fails(self, words, status, *phrases):
        done = run(*words)
        self.assertEqual((done.returncode, done.stderr.count("\n")), (status, 1), done.stderr)
        for phrase in phrases:
            self.assertIn(phrase, done.stderr)

    def report(self, *words, **variables):
        done = run(*words, "--json", **variables)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return json.loads(done.stdout)

    def imported(self, location, *options, **variables):
        """The arrays that `import` writes, by their names below the file's, and its warnings."""
        output = self.path("out.h5")
        done = run("import", location, "--output", output, "--json", *options, **variables)
        self.assertEqual(done.returncode, 0, done.stderr)
        names = [dataset["name"] for dataset in json.loads(done.stdout)["datasets"]]
        with h5py.File(output) as file:
            return {name.partition("/")[2]: file[name][()] for name in names}, done.stderr

    def assert_same(self, read, expected):
        self.assertEqual(sorted(read), sorted(expected))
        for key, values in expected.items():
            self.assertEqual(read[key].shape, np.shape(values), key)
            np.testing.assert_array_equal(read[key], values, key)

    def assert_reads(self, expected, name="", **variables):
        """`expected` has an array for each dataset that importing the location writes."""
        read, warnings = self.imported(self.file + name, **variables)
        self.assertEqual(warnings, "")
        self.assert_same(read, expected)

    def assert_refused(self, name, *phrases, **variables):
        done = run("filter", self.file + name, **variables)
        self.assertEqual((done.returncode, done.stderr.count("\n")), (2, 1), done.stderr)
        for phrase in phrases:
            self.assertIn(phrase, done.stderr)

    def as_seen(self, location, *options):
        """What a workload gets for the location, through a filter of one tap."""
        with h5py.File(self.path("tap.h5"), "w") as file:
            file["tap"] = [1.0]
        done = run("channels", location, "--taps", self.path("tap.h5"), "--output",
                   self.path("seen.h5"), *options)
        self.assertEqual(done.returncode, 0, done.stderr)
        with h5py.File(self.path("seen.h5")) as file:
            return file["filtered"][()]
