"""The command keeps the release's flags, JSON keys, exit statuses and digests.

    command_test.py POLYKOS             holds the command to command.json
    command_test.py POLYKOS --record    writes command.json; only for a released host build
"""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
RECORD = HERE / "command.json"
POLYKOS = Path(sys.argv.pop(1)).resolve()

COMMANDS = "filter add lattice heat channels solve inspect import scale explain doctor demo".split()
# Their digests depend on the last bits of exp, log and cos.
CALL_LIBM = ("filter", "lattice", "demo")
LOCAL_LEVEL = ("--model local-level --param obs_var=4 --param state_var=1 --param init_mean=0 "
               "--param init_var=10")
# That commit refused more than 64 devices.
BEYOND_THE_OLD_LIMIT = "add --size 8 --devices 65"
# In this order, in one folder.
RUNS = [
    "add --size 100003 --devices 3",
    "add series.txt series.txt",
    "filter series.txt --model sv --particles 5000 --seed 1 --devices 2",
    f"filter series.txt {LOCAL_LEVEL} --particles 5000 --seed 2",
    "lattice rule.txt --integrand keister --dim 3 --points 2^12 --shifts 4 --seed 1 --devices 2",
    "lattice rule.txt --integrand genz-product-peak --dim 4 --points 2^10 --shifts 2",
    "heat plate.txt --steps 20 --devices 3 --output heat.h5 --trace heat.json",
    "heat plate.txt --steps 2 --tolerance 1e-9",
    "channels plate.txt --taps series.txt --block 16 --threads 2",
    "solve laplacian.mtx --method cg --devices 2",
    "solve laplacian.mtx --method bicgstab",
    "solve laplacian.mtx --max-iterations 1",
    "import series.txt laplacian.mtx --output imported.h5",
    "inspect imported.h5",
    "inspect heat.h5:/u",
    "inspect series.txt",
    "inspect laplacian.mtx",
    "explain heat.json",
    "explain naive_add.json",
    "scale --devices 1,2 --repeats 1 --warm-up 0 -- add --size 1000",
    "doctor",
    "demo",
    *(f"{command} --no-such-flag" for command in COMMANDS),
    *(f"{command} absent.h5" for command in ("filter", "heat", "solve", "inspect", "explain")),
    BEYOND_THE_OLD_LIMIT,
    "add --size 8 --output absent/sum.h5",
    "no-such-command",
]


def write_inputs(folder):
    def table(name, rows, columns):
        cells = [str((at * at * 7919 % 201 - 100) / 37) for at in range(rows * columns)]
        lines = (" ".join(cells[at:at + columns]) for at in range(0, len(cells), columns))
        (folder / name).write_text("\n".join(lines) + "\n")

    table("series.txt", 24, 1)
    table("plate.txt", 70, 90)
    (folder / "rule.txt").write_text("4\n1048576\n1\n182667\n469891\n498753\n")
    shutil.copy(HERE / "laplacian.mtx", folder)
    shutil.unpack_archive(HERE.parent / "diagnose/recorded.tar.xz", folder)


def run(*words, folder=None):
    environment = {name: value for name, value in os.environ.items()
                   if not name.startswith("POLYKOS_")}
    return subprocess.run([POLYKOS, *words], cwd=folder, env=environment, capture_output=True,
                          text=True, timeout=600)


def keys_of(value, path=""):
    """Each value's path and kind, such as `.tasks[].status:text`. A null has no kind."""
    if isinstance(value, dict):
        return set().union({path}, *(keys_of(v, f"{path}.{key}") for key, v in value.items()))
    if isinstance(value, list):
        return set().union({path}, *(keys_of(item, f"{path}[]") for item in value))
    if value is None:
        return {path}
    return {path, f"{path}:" + {str: "text", bool: "boolean"}.get(type(value), "number")}


def flags_of(command):
    options = re.findall(r"^ +(?:-\w, *)?(--[\w-]+)", run(command, "--help").stdout, re.MULTILINE)
    return " ".join(sorted(options))


def outcome_of(line, folder):
    command, *arguments = line.split()
    done = run(command, "--json", *arguments, folder=folder)
    result = json.loads(done.stdout or "{}")
    keys = keys_of(result)
    return {"status": done.returncode, "digest": result.get("digest"), "keys": keys - {""}}


def observe():
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(Path(folder))
        return {line: outcome_of(line, folder) for line in RUNS}


def record():
    runs = observe()
    for outcome in runs.values():
        keys = outcome["keys"]
        typed = {key.rpartition(":")[0] for key in keys}
        outcome["keys"] = " ".join(sorted(keys - typed))
    flags = {command: flags_of(command) for command in COMMANDS}
    RECORD.write_text(json.dumps({"flags": flags, "runs": runs}, indent=1) + "\n")


class Flags(unittest.TestCase):
    def test_each_is_still_offered(self):
        for command, flags in json.loads(RECORD.read_text())["flags"].items():
            with self.subTest(command):
                self.assertEqual(set(flags.split()) - set(flags_of(command).split()), set())


class Runs(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        if "no CUDA" not in run("--version").stdout:
            raise unittest.SkipTest("the release was recorded on simulated devices")
        cls.then = json.loads(RECORD.read_text())["runs"]
        cls.now = observe()

    def expect_same(self, name, lines):
        self.assertEqual({line: self.now[line][name] for line in lines},
                         {line: self.then[line][name] for line in lines})

    def with_digest(self, calls_libm):
        return [line for line in RUNS
                if self.then[line]["digest"] and line.startswith(CALL_LIBM) == calls_libm]

    def test_exit_statuses(self):
        self.expect_same("status", [line for line in RUNS if line != BEYOND_THE_OLD_LIMIT])
        self.assertEqual(self.now[BEYOND_THE_OLD_LIMIT]["status"], 0)

    def test_json_keys(self):
        for line in RUNS:
            with self.subTest(line):
                self.assertEqual(set(self.then[line]["keys"].split()) - self.now[line]["keys"],
                                 set())

    def test_digests_of_arithmetic(self):
        self.expect_same("digest", self.with_digest(calls_libm=False))

    def test_digests_of_elementary_functions(self):
        if platform.machine() != "x86_64" or " fma " not in Path("/proc/cpuinfo").read_text():
            self.skipTest("they were recorded with glibc's functions for x86-64 with FMA")
        self.expect_same("digest", self.with_digest(calls_libm=True))


if __name__ == "__main__":
    if sys.argv[1:] == ["--record"]:
        record()
    else:
        unittest.TestCase.maxDiff = None
        unittest.main(verbosity=2)
