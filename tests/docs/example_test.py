"""`polykos example` writes inputs with known answers, and replaces no file."""

import json
import math
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

from manual import PROGRAMS, ROOT, read

WORKLOADS = "filter", "add", "lattice", "heat", "channels", "solve"


class Example(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def polykos(self, *words, status=0):
        run = subprocess.run([PROGRAMS.resolve() / "polykos", *words, "--json"], cwd=self.folder,
                             capture_output=True, encoding="utf-8", timeout=300)
        self.assertEqual(run.returncode, status, run.stderr)
        # A lack of peer access is about the machine, not the example.
        self.assertNotRegex(run.stderr, r"warning(?!: devices \d+ and \d+ have no peer access)")
        return json.loads(run.stdout)

    def result_of(self, name, *more):
        program, *words = shlex.split(self.polykos("example", name)["next"])
        self.assertEqual((program, words[0]), ("polykos", name))
        return self.polykos(*words, *more)

    def test_the_returns_are_likeliest_under_their_own_model(self):
        def likelihood(mu):
            return self.result_of("filter", "--particles", "500", "--param", mu)["log_likelihood"]

        self.assertGreater(likelihood("mu=-1.02"), max(likelihood("mu=1"), likelihood("mu=-3")))

    def test_the_vectors_add_up_to_a_constant(self):
        self.result_of("add")
        total = self.polykos("inspect", "sum.h5:/sum")
        self.assertEqual((total["shape"], total["min"], total["max"]), ([100_000], 1e5, 1e5))

    def test_the_rule_integrates_a_gaussian(self):
        result = self.result_of("lattice", "--integrand", "genz-gaussian", "--shifts", "4")
        self.assertAlmostEqual(result["integral"], (math.sqrt(math.pi) * math.erf(0.5)) ** 8, 3)

    def test_a_step_warms_the_row_beside_the_hot_edge(self):
        self.assertEqual(self.result_of("heat", "--steps", "1")["residual"], 25)

    def test_the_taps_keep_the_tones_and_remove_most_noise(self):
        self.result_of("channels")
        power = self.polykos("inspect", "filtered.h5:/power")
        # A tone has the power 1/2, and a Hann window of 32 passes 3/64 of the noise's.
        self.assertAlmostEqual(power["sum"] / math.prod(power["shape"]), 1 / 2 + 3 / 64, delta=0.02)

    def test_the_matrix_is_the_laplacian(self):
        self.assertEqual(self.result_of("solve")["converged"], 1)
        matrix = self.polykos("inspect", "poisson.mtx")
        self.assertEqual((matrix["nnz"], matrix["sum"]), (5 * 32 * 32 - 4 * 32, 4 * 32))

    def test_the_project_holds_the_tutorials_program(self):
        self.polykos("example", "project")
        self.assertEqual(read(self.folder / "project/simulation.cpp"),
                         read(ROOT / "apps/examples/tutorial/tutorial_2_devices.cpp"))

    def test_a_second_call_changes_nothing(self):
        for name in (*WORKLOADS, "project"):
            paths = [self.folder / file for file in self.polykos("example", name)["files"]]
            before = [path.stat().st_ino for path in paths]
            self.polykos("example", name)
            self.assertEqual([path.stat().st_ino for path in paths], before)

    def test_another_file_of_that_name_is_kept_and_nothing_is_written(self):
        for name, file in (("add", "b.h5"), ("channels", "lowpass.txt"), ("project", "project")):
            (self.folder / file).write_text("mine")
            refusal = self.polykos("example", name, status=3 if name == "project" else 2)
            self.assertIn(file, refusal["error"])
            self.assertEqual([read(path) for path in self.folder.iterdir()], ["mine"])
            (self.folder / file).unlink()

    def test_other_values_of_the_same_shape_are_kept(self):
        self.polykos("example", "add")
        (self.folder / "b.h5").replace(self.folder / "a.h5")
        self.assertIn("a.h5 exists", self.polykos("example", "add", status=2)["error"])

    def test_a_wrong_name_gets_the_choices(self):
        self.assertIn("did you mean 'heat'?", self.polykos("example", "haet", status=2)["error"])
        self.assertIn(", ".join(WORKLOADS), self.polykos("example", status=2)["error"])


if __name__ == "__main__":
    unittest.main()
