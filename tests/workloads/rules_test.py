"""`lattice` with rules of reals, without shifts, and with rules that it constructs."""

import math
import unittest
from fractions import Fraction

from harness import np, run
from runs import Runs

REALS = np.array([math.sqrt(5), math.sqrt(2), -math.sqrt(3), 1e-7 * math.pi + 0.3])


def bernoulli(numerators, points):
    x = numerators % points / points
    return x * (x - 1) + 1 / 6


class Reals(Runs):
    def test_unshifted_points_are_the_fractions_of_multiples(self):
        for points in 1, 1000, 4096:
            x = np.array([[float(i * Fraction(z) % 1) for z in REALS] for i in range(points)])
            values = np.prod(1 / (1 / 4 + (x - 0.3)**2), axis=1)
            done = run("lattice", self.dataset("z.h5", REALS), "--dim", "4", "--points",
                       str(points), "--shifts", "0", "--integrand", "product-peak", "--param",
                       "a=2", "u=0.3", "--devices", "3", "--output", self.path("out.h5"))
            self.assertEqual(done.returncode, 0, done.stderr)
            np.testing.assert_allclose(self.written()["estimates"], [values.mean()], rtol=1e-13)
        found = self.report("lattice", self.path("z.h5"), "--dim", "4", "--points", "4096",
                            "--shifts", "0", "--integrand", "product-peak", "--param", "a=2",
                            "u=0.3")
        self.assertEqual((found["shifts"], found["std_error"]), (0, None))
        np.testing.assert_allclose([found["max_abs"], 1 / found["scale"]], values.max(), rtol=1e-13)

    def test_unshifted_points_on_a_jump_count_as_in_numpy(self):
        x = np.outer(np.arange(64), [1, 27]) % 64 / 64
        found = self.report("lattice", self.dataset("z.h5", [1, 27]), "--dim", "2", "--points",
                            "64", "--shifts", "0", "--integrand", "discontinuous")
        expected = np.where((x > 0.5).any(axis=1), 0, np.exp(x.sum(axis=1))).mean()
        self.assertAlmostEqual(found["integral"], expected, delta=1e-14)

    def test_the_origin_leaves_keisters_integral_finite(self):
        found = self.report("lattice", "--dim", "2", "--points", "4096", "--shifts", "0")
        self.assertAlmostEqual(found["integral"], 1.808186429263620, delta=5e-3)

    def test_they_come_in_any_form_and_resume(self):
        words = list(map(repr, REALS.tolist()))
        forms = (self.dataset("z.h5", REALS), self.text("line.txt", " ".join(words)),
                 self.text("z.csv", "\n".join(["z", *words])),
                 self.text("headed.txt", "\n".join(["4 # dimensions", "5000", *words])),
                 self.text("indexed.txt", "".join(f"{j + 1} {z}\n" for j, z in enumerate(words))))
        options = "--dim", "4", "--points", "2048", "--shifts", "5", "--integrand", "gaussian"
        self.assertEqual(len({self.report("lattice", z, *options)["digest"] for z in forms}), 1)
        self.assert_one_digest("lattice", forms[0], *options, "--shifts", "0")
        self.assert_resumes("lattice", forms[0], *options, every=3)
        self.assert_refusal(["lattice", self.dataset("other.h5", REALS + 0.25), *options,
                             "--checkpoint", self.path("run.h5"), "--resume"], "input digest")

    def test_bad_input_gets_one_line(self):
        for rule, phrase in ((self.dataset("nan.h5", [0.5, np.nan]), "nan at index 1"),
                             (self.dataset("inf.h5", [0.5, np.inf]), "inf at index 1"),
                             (self.text("whole.txt", "0.3 2 0.7"), "2 at index 1"),
                             (self.text("word.txt", "0.3\n0.4x"), "line 2"),
                             (self.text("short.txt", "0.3"), "1 to 1 dimensions")):
            self.assert_refusal(["lattice", rule, "--dim", "2"], phrase)
        self.assert_refusal(["lattice", "--dim", "2", "--points", str(2**31 - 1)], "power of two")
        self.assert_refusal(["lattice", "--dim", "2^20"], "2^16 dimensions")


class Constructed(Runs):
    def test_each_component_is_the_best_that_a_full_search_finds(self):
        for points, dimension in ((1, 2), (2, 2), (3, 3), (8, 5), (256, 6), (251, 6), (360, 6),
                                  (1000, 5), (1155, 4), (512, 40)):
            done = run("lattice", "--dim", str(dimension), "--points", str(points), "--shifts",
                       "1", "--output", self.path("out.h5"))
            self.assertEqual(done.returncode, 0, done.stderr)
            rule = self.written()["rule"].tolist()
            self.assertEqual((len(rule), rule[0]), (dimension, 1))
            k, weight = np.arange(points), min(1, 16 / dimension)
            products, left = np.ones(points), []
            for z in rule:
                left = left or [c for c in range(1, points // 2 + 2)
                                if math.gcd(c, points) == 1 and (2 * c < points or c == 1)]
                errors = bernoulli(np.outer(left, k), points) @ products
                self.assertLess(errors[left.index(z)], errors.min() + 1e-12, (points, z))
                left.remove(z)
                products *= 1 + weight * bernoulli(z * k, points)

    def test_it_integrates_far_better_than_random_points(self):
        found = self.report("lattice", "--dim", "5", "--points", "8192", "--shifts", "8",
                            "--integrand", "gaussian")
        exact = (math.sqrt(math.pi) * math.erf(0.5))**5
        self.assertAlmostEqual(found["integral"], exact, delta=5 * found["std_error"])
        values = np.exp(-((self.random.random((8 * 8192, 5)) - 0.5)**2).sum(axis=1))
        self.assertLess(found["std_error"], values.std() / math.sqrt(len(values)) / 100)

    def test_it_has_the_same_bits_on_any_devices_after_a_resume_and_from_its_file(self):
        options = "--dim", "3", "--points", "3000", "--shifts", "5"
        self.assert_one_digest("lattice", *options)
        self.assert_resumes("lattice", *options, every=3)
        self.assertEqual(self.results("lattice", *options)["digest"],
                         self.report("lattice", self.path("out.h5:/rule"), *options)["digest"])


if __name__ == "__main__":
    unittest.main()
