"""The tutorial's three programs have the same kernels, and give the exact answer."""

import json
import math
import re
import subprocess
import tempfile
import unittest

from manual import PROGRAMS, ROOT, read

ORIGINAL, *PORTS = "tutorial_1_kokkos", "tutorial_2_devices", "tutorial_3_replay"
SPLITS = (["--devices", "2"], ["--devices", "3", "--route", "staged", "--balance", "1,5,2"])


def source_of(name):
    return read(ROOT / "apps/examples/tutorial" / f"{name}.cpp")


def kernels_of(name):
    """Each lambda's parameters and body, without the layout."""
    found = re.findall(r"KOKKOS_LAMBDA(\([^)]*\) *\{[^{}]*\})", source_of(name))
    assert len(found) == source_of(name).count("KOKKOS_LAMBDA"), "a body has nested braces"
    return [" ".join(kernel.split()) for kernel in found]


def run(program, *arguments):
    return subprocess.run([PROGRAMS / program, *arguments], check=True, text=True,
                          stdout=subprocess.PIPE, timeout=120).stdout


def result_of(name, *arguments):
    rounds, total = re.match(r"(\d+) rounds, total (\S+)\n",
                             run(f"example_{name}", *arguments)).groups()
    return int(rounds), float(total)


def exact_result(n=25, tolerance=1e-9):
    """The heating is an eigenvector of a step, so step k adds factor^(k-1) / 4 times it."""
    factor = math.cos(math.pi / (n - 1))
    rounds = math.ceil((math.log(4 * tolerance, factor) + 1) / 2)
    heating = sum(math.sin(math.pi * k / (n - 1)) for k in range(n)) ** 2
    return rounds, heating / 4 * (1 - factor ** (2 * rounds)) / (1 - factor)


class Tutorial(unittest.TestCase):
    def test_no_kernel_body_changes(self):
        self.assertEqual(len(kernels_of(ORIGINAL)), 3)
        for port in PORTS:
            self.assertEqual(kernels_of(port), kernels_of(ORIGINAL))

    def test_the_original_is_plain_kokkos(self):
        self.assertNotRegex(source_of(ORIGINAL), "pk::|polykos")

    def test_all_three_give_the_exact_answer(self):
        rounds, total = exact_result()
        for name in (ORIGINAL, *PORTS):
            with self.subTest(name):
                result = result_of(name)
                self.assertEqual(result[0], rounds)
                self.assertAlmostEqual(result[1] / total, 1, places=12)

    def test_the_ports_give_the_same_bits_on_any_split(self):
        alone = result_of(PORTS[0], "--devices", "1")
        for port in PORTS:
            for split in SPLITS:
                self.assertEqual(result_of(port, *split), alone, (port, split))

    def test_the_last_writes_the_field(self):
        with tempfile.TemporaryDirectory() as folder:
            _, total = result_of(PORTS[-1], f"{folder}/plate.h5:/u", "--devices", "2")
            stored = json.loads(run("polykos", "inspect", f"{folder}/plate.h5:/u", "--json"))
        self.assertEqual(stored["shape"], [25, 25])
        self.assertAlmostEqual(stored["sum"] / total, 1, places=12)

    def test_scale_reads_the_last_ones_digest(self):
        study = json.loads(run("polykos", "scale", "--devices", "1,2", "--json", "--no-trace",
                               "--warm-up", "0", "--repeats", "1", "--",
                               PROGRAMS / f"example_{PORTS[-1]}"))
        self.assertIs(study["same_bits"], True)
        self.assertEqual(float.fromhex(study["runs"][1]["digest"]), result_of(PORTS[-1])[1])


if __name__ == "__main__":
    unittest.main()
