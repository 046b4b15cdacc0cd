"""`polykos solve` against NumPy and SciPy. The arguments are the command and the data's folder."""

import json
import os
import signal
import subprocess
import sys
import time
import unittest

from harness import POLYKOS, Files, h5py, needs, np, run

sparse, linalg, market = needs("scipy.sparse", "scipy.sparse.linalg", "scipy.io")

MATRICES = os.path.join(os.environ.get("POLYKOS_DATA") or sys.argv[1], "matrices")
METHODS = ("cg", "bicgstab", "gmres")
PRECONDITIONERS = ("none", "jacobi", "block-jacobi", "ilu0", "lu")


def grid(side, wind=0.0, shift=0.5):
    """Five points with an uneven diagonal. A wind makes it unsymmetric."""
    line = sparse.diags([-1 - wind, 2, -1 + wind], [-1, 0, 1], (side, side))
    uneven = sparse.diags(shift * (1 + np.arange(side**2) % 7))
    return sparse.csr_matrix(sparse.kronsum(line, line) + uneven)


def dense_preconditioner(a, name):
    if name == "ilu0":
        lu = a.copy()
        for i, k in zip(*np.nonzero(np.tril(a, -1))):
            lu[i, k] /= lu[k, k]
            lu[i, k + 1:] -= lu[i, k] * lu[k, k + 1:] * (a[i, k + 1:] != 0)
        return (np.tril(lu, -1) + np.eye(len(a))) @ np.triu(lu)
    block = np.arange(len(a)) // {"block-jacobi": 8, "lu": len(a)}.get(name, 1)
    return np.eye(len(a)) if name == "none" else a * (block[:, None] == block)


def textbook_iterate(a, b, m, method, steps):
    """CG and GMRES by what they minimise over the Krylov space, and BiCGStab by its recurrence."""
    inverse = np.linalg.inv(m)
    if method == "bicgstab":
        x, r, p = 0 * b, b, b
        for _ in range(steps):
            rho, v = b @ r, a @ inverse @ p
            alpha = rho / (b @ v)
            s = r - alpha * v
            t = a @ inverse @ s
            omega = t @ s / (t @ t)
            half = x + alpha * inverse @ p
            x, r = half + omega * inverse @ s, s - omega * t
            p = r + (b @ r) / rho * alpha / omega * (p - omega * v)
        return half
    space = [inverse @ b]
    for _ in range(steps - 1):
        space.append(inverse @ a @ space[-1])
    basis = np.linalg.qr(np.transpose(space))[0]
    if method == "cg":
        return basis @ np.linalg.solve(basis.T @ a @ basis, basis.T @ b)
    return basis @ np.linalg.lstsq(a @ basis, b, rcond=None)[0]


class Solve(Files):
    def store(self, name, a, **datasets):
        with h5py.File(self.file, "a") as file:
            group = file.require_group(name)
            group.update({"data": a.data, "indices": a.indices, "indptr": a.indptr} | datasets)
            group.attrs.update(shape=a.shape, format=a.format)

    def array(self, name, values):
        with h5py.File(self.path(name), "w") as file:
            file["values"] = values
        return self.path(name)

    def solve(self, *words, inputs=None, notes=0):
        """The report, after checking that each failure has its one line."""
        done = run("solve", *(inputs or [self.file]), "--json", "--output", self.path("out.h5"),
                   *words)
        self.assertIn(done.returncode, (0, 1), done.stderr)
        report = json.loads(done.stdout)
        failures = report["systems"] - report["converged"]
        self.assertEqual((done.returncode, done.stderr.count("\n")),
                         (min(failures, 1), failures + notes), done.stderr)
        return report | {"stderr": done.stderr}

    def output(self, name):
        with h5py.File(self.path("out.h5")) as file:
            return file[name][()]

    def assert_solves(self, a, x, b=None):
        b = a @ np.ones(a.shape[0]) if b is None else b
        self.assertEqual(x.shape, b.shape)
        np.testing.assert_array_less(np.linalg.norm(b - a @ x, axis=0),
                                     1e-8 * np.linalg.norm(b, axis=0))


class Methods(Solve):
    def test_iterates_are_the_textbook_ones(self):
        b = self.random.normal(size=49)
        self.store("symmetric", grid(7, shift=0.01), b=b)
        self.store("windy", grid(7, 0.4, 0.01), b=b)
        for method in METHODS:
            name, wind = ("symmetric", 0) if method == "cg" else ("windy", 0.4)
            a = grid(7, wind, 0.01).toarray()
            for preconditioner in PRECONDITIONERS[:-1]:
                with self.subTest(method=method, preconditioner=preconditioner):
                    self.solve("--method", method, "--precondition", preconditioner,
                               "--max-iterations", "4")
                    m = dense_preconditioner(a, preconditioner)
                    np.testing.assert_allclose(self.output(name + "/x"),
                                               textbook_iterate(a, b, m, method, 4), atol=1e-9)

    def test_each_converges_on_small_and_large_systems_of_any_scale(self):
        # The last has levels that are wider than a tile.
        systems = {"one": grid(1), "tiny": grid(9) * 1e-200, "vast": grid(9) * -1e200,
                   "wide": sparse.block_diag([grid(2)] * 2100, "csr")}
        for name, a in systems.items():
            self.store(name, a)
        for method in METHODS:
            for preconditioner in PRECONDITIONERS:
                with self.subTest(method=method, preconditioner=preconditioner):
                    report = self.solve("--method", method, "--precondition", preconditioner)
                    for task, (name, a) in zip(report["tasks"], systems.items()):
                        self.assertEqual((task["method"], task["precondition"]),
                                         (method, preconditioner))
                        self.assert_solves(a / abs(a).max(), self.output(name + "/x"))

    def test_gmres_restarts_from_its_minimum(self):
        a, b = grid(6, 0.4), self.random.normal(size=36)
        self.store("a", a, b=b)
        self.solve("--method", "gmres", "--precondition", "none", "--restart", "3",
                   "--max-iterations", "8")
        x = 0 * b
        for steps in (3, 3, 2):
            x += textbook_iterate(a.toarray(), b - a @ x, np.eye(36), "gmres", steps)
        np.testing.assert_allclose(self.output("a/x"), x, atol=1e-12)

    def test_auto_solves_the_reference_matrices(self):
        if not os.path.isdir(MATRICES):
            self.skipTest("the reference data have no matrices")
        names = ("1138_bus ani4 bcsstk03 can___24 full gr_30_30 jpwh_991 lund_a orsirr_1 pores_1 "
                 "west0067").split()
        files = [os.path.join(MATRICES, name + ".mtx") for name in names]
        self.solve(inputs=files)
        for name, file in zip(names, files):
            self.assert_solves(market.mmread(file), self.output(name + "/x"))
        # It stalls at the rounding of A x, where another method could only be luckier.
        stalled, = self.solve(inputs=[os.path.join(MATRICES, "nos7.mtx")])["tasks"]
        self.assertEqual(stalled["method"], "cg")
        self.solve("--precondition", "none", inputs=files[-1:])
        self.assert_solves(market.mmread(files[-1]), self.output("west0067/x"))

    def test_auto_solves_what_jacobi_cannot(self):
        constraints = sparse.eye(40, 144) - sparse.eye(40, 144, 50)
        systems = {"saddle": sparse.bmat([[grid(12), constraints.T], [constraints, None]], "csr"),
                   "shuffled": grid(30, 0.3)[self.random.permutation(900)]}
        for k in range(20):
            size = int(self.random.integers(2, 120))
            scattered = sparse.random(size, size, min(3 / size, 1), random_state=k)
            systems[f"random{k}"] = (scattered + sparse.eye(size)).tocsr()[
                self.random.permutation(size)]
            systems[f"weak{k}"] = systems[f"random{k}"] + 1e-9 * sparse.eye(size)
        for name, a in systems.items():
            self.store(name, a, b=np.cos(np.arange(a.shape[0])))
        report = self.solve("--devices", "3")
        for name, a in systems.items():
            self.assert_solves(a, self.output(name + "/x"), np.cos(np.arange(a.shape[0])))
        self.assertEqual(self.solve()["digest"], report["digest"])

    def test_a_preconditioner_that_does_not_apply_is_named(self):
        self.store("a", sparse.csr_matrix([[0.0, 1], [0, 1]]), b=[1.0, 2])
        causes = {"jacobi": "diagonal is zero", "ilu0": "pivot is 0 in row 1", "lu": "singular",
                  "block-jacobi": "rows 1 to 2", "auto": "true residual is 0.316"}
        for preconditioner, cause in causes.items():
            self.assertIn(cause, self.solve("--precondition", preconditioner)["stderr"])


class Inputs(Solve):
    def test_each_system_says_which_right_hand_side_it_had(self):
        a, b = grid(4), self.random.normal(size=16)
        self.store("/", a, b=2 * b)
        self.store("own", a, b=b)
        self.store("plain", a)
        tasks = self.solve()["tasks"]
        self.assertEqual([task["rhs"] for task in tasks], ["/own/b", "A * ones", "/b"])
        for task, expected in zip(tasks, (b, None, 2 * b)):
            self.assert_solves(a, self.output(task["name"] + "/x"), expected)
        given = self.array("b.h5", -b)
        self.assertEqual({task["rhs"] for task in self.solve("--rhs", given)["tasks"]}, {given})
        self.assert_solves(a, self.output("own/x"), -b)

    def test_the_way_of_storing_changes_nothing(self):
        a, b = grid(6), self.random.normal(size=36)
        arrays = {"data": a.data, "indices": a.indices, "indptr": a.indptr, "b": b}
        ways = {"plain": {}, "chunked": {"chunks": True}, "packed": {"compression": "gzip"},
                "filled": {"fillvalue": 7}, "timed": {"track_times": True}}
        files = [{}, {"libver": ("v110", "v110")}, {"userblock_size": 512}, {"track_order": True}]
        for options in files:
            with self.subTest(**options):
                with h5py.File(self.file, "w", **options) as file:
                    for way, storage in ways.items():
                        for name, values in arrays.items():
                            file.create_dataset(f"{way}/{name}", data=values, **storage)
                        file[way].attrs["shape"] = a.shape
                    file.copy("plain", "scaled")
                    file["scaled/b"][:] = b / 4
                    file["scaled/b"].attrs["scale_factor"] = 4.0
                    file["plain/soft"] = h5py.SoftLink("/timed")
                self.assertEqual(self.solve()["converged"], len(ways) + 1)
                self.assert_solves(a, self.output("timed/x"), b)
                for way in [*ways, "scaled"]:
                    np.testing.assert_array_equal(self.output(way + "/x"), self.output("timed/x"))

    def test_each_column_is_solved_as_if_alone(self):
        # The second has more columns than a worker holds at once.
        for side, count, method in ((91, 2, "auto"), (18, 90, "gmres")):
            a, name = grid(side, 0.3, 20), f"grid{side}"
            b = self.random.normal(size=(side**2, count)) * np.logspace(-100, 100, count)
            self.store(name, a, b=b)
            inputs = [f"{self.file}:/{name}"]
            task, = self.solve("--method", method, inputs=inputs)["tasks"]
            x = self.output(name + "/x")
            self.assert_solves(a, x, b)
            self.assertEqual(task["residual"], max(one["residual"] for one in task["columns"]))
            self.solve("--method", method, "--rhs", self.array("b.h5", b[:, -1]), inputs=inputs)
            np.testing.assert_array_equal(self.output(name + "/x"), x[:, -1])

    def test_a_first_guess_saves_iterations(self):
        a, b = grid(12), self.random.normal(size=(144, 3)) * [1, 1e9, 0]
        exact = linalg.spsolve(a.tocsc(), b)
        self.store("cold", a, b=b)
        self.store("warm", a, b=b, x0=exact + [0, 1e3, 1])
        for method in METHODS:
            cold, warm = (task["columns"] for task in self.solve("--method", method)["tasks"])
            self.assertEqual([warm[0]["iterations"], warm[2]["iterations"]], [0, 0])
            self.assertTrue(0 < warm[1]["iterations"] < cold[1]["iterations"] / 2)
            self.assert_solves(a, self.output("warm/x")[:, :2], b[:, :2])
            self.assertFalse(self.output("warm/x")[:, 2].any())
        tasks = self.solve("--x0", self.array("x0.h5", exact))["tasks"]
        self.assertEqual([task["iterations"] for task in tasks], [0, 0])

    def test_a_stack_takes_each_shape_of_b(self):
        # Its columns are out of order, and one comes twice.
        a = grid(3, 0.2)
        indices = np.concatenate([a.indices[2::-1], a.indices[3:], [8]])
        indptr = np.append(a.indptr[:-1], a.nnz + 1)
        data = np.concatenate([a.data[2::-1], a.data[3:], [1]]) * self.random.uniform(
            1, 1.3, (4, a.nnz + 1))
        for kind in (sparse.csr_matrix, sparse.csc_matrix):
            members = [kind((row, indices, indptr), a.shape) for row in data]
            for shape in ((9,), (9, 2), (4, 9), (4, 9, 2)):
                name, b = f"{members[0].format}{shape}", self.random.normal(size=shape)
                self.store(name, members[0], data=data, b=b)
                tasks = self.solve("--devices", "2", inputs=[f"{self.file}:/{name}"])["tasks"]
                self.assertEqual([task["name"] for task in tasks],
                                 [f"{name}[{k}]" for k in range(4)])
                for k, x in enumerate(self.output(name + "/x")):
                    self.assert_solves(members[k], x, b[k] if len(b) == 4 else b)

    def test_a_bad_member_of_a_stack_fails_alone(self):
        a = grid(3)
        self.store("a", a, data=np.outer([1, np.nan, 2], a.data))
        self.assertIn("a[1]: unreadable", self.solve()["stderr"])
        np.testing.assert_allclose(self.output("a/x"), np.outer([1, np.nan, 1], np.ones(9)))
        np.testing.assert_array_equal(self.output("a/unconverged"), [0, np.nan, 0])

    def test_bad_input_gets_one_line_with_its_cause(self):
        a = grid(2)
        faults = {"has 3 values": {"b": np.ones(3)},
                  "shape (2, 4)": {"b": np.ones((2, 4))},
                  "shape (4, 0)": {"b": np.ones((4, 0))},
                  "inf at index 2": {"b": [1, 1, np.inf, 1]},
                  "cannot be read as numbers": {"b": "text"},
                  "guess has 2 columns": {"x0": np.ones((4, 2))},
                  "one row for each matrix": {"data": np.ones((a.nnz, 5))},
                  "between 0 and 3": {"data": np.ones((5, a.nnz)), "indices": a.indices + 1},
                  "indptr must have 5": {"data": np.ones((5, a.nnz)), "indptr": a.indptr[::-1]}}
        for k, datasets in enumerate(faults.values()):
            self.store(str(k), a, **datasets)
        for cause, line in zip(faults, self.solve()["stderr"].splitlines(), strict=True):
            self.assertIn(cause, line)


class Spread(Solve):
    def test_one_large_system_has_the_same_bits_on_any_devices(self):
        a, b = grid(93, shift=5), self.random.normal(size=(93**2, 2))
        self.store("a", a, b=b, x0=b[:, 0])
        splits = (["--devices", "4"], ["--devices", "3", "--balance", "5,0,2", "--route", "staged"],
                  ["--devices", "2", "--balance", "measured"], ["--devices", "11"])
        for k, method in enumerate(2 * METHODS):
            words = ["--method", method, "--precondition"]
            words += ["jacobi"] if k < 3 else ["block-jacobi", "--block-size", "3"]
            with self.subTest(words):
                spread = self.solve(*words, *splits[k % 4])
                self.assertEqual(spread["spread"], 1)
                self.assert_solves(a, self.output("a/x"), b)
                alone = self.solve(*words, "--devices", "1")
                self.assertEqual((alone["digest"], alone["tasks"]),
                                 (spread["digest"], spread["tasks"]))

    def test_every_device_works_or_the_run_says_why_not(self):
        self.store("a", grid(93, shift=5))
        self.assertEqual(self.solve("--method", "gmres", "--devices", "4")["spread"], 1)
        report = self.solve("--precondition", "ilu0", "--devices", "4", notes=1)
        self.assertEqual(report["spread"], 0)
        self.assertIn("a is solved on one of the 4 devices", report["stderr"])

    def test_a_matrix_may_come_through_a_pipe(self):
        for side in (3, 93):
            market.mmwrite(self.path("a.mtx"), grid(side, shift=5))
            with open(self.path("a.mtx"), "rb") as file:
                words = [POLYKOS, "solve", "/dev/stdin", "--spread", "--devices", "2", "--json"]
                done = subprocess.run(words, input=file.read(), capture_output=True, check=True)
            self.assertEqual(json.loads(done.stdout)["spread"], side > 3)

    def test_a_failure_still_gets_the_second_plan(self):
        # CG divides by b . A b = 0.
        a = sparse.block_diag([[[1.0, 2], [2, 3]]] * 4200, "csr")
        b = np.tile([1.0, -3], 4200)
        self.store("a", a, b=b)
        report = self.solve("--spread", "--devices", "4")
        self.assertEqual((report["spread"], report["tasks"][0]["precondition"]), (1, "lu"))
        self.assert_solves(a, self.output("a/x"), b)


class Resumed(Solve):
    def saving(self):
        return ["--checkpoint", self.path("run.h5"), "--resume"]

    def finished(self, *words):
        done = run("solve", self.file, "--json", "--output", self.path("out.h5"), *words)
        self.assertEqual(done.returncode, 0, done.stderr)
        report = json.loads(done.stdout)
        return report["digest"], report["tasks"], self.output("a/x").tobytes()

    def test_finished_systems_come_back_whole_and_other_runs_are_refused(self):
        a = grid(4, 0.2)
        self.store("a", a, data=np.outer([1, 2, 3], a.data), b=self.random.normal(size=(3, 16, 2)))
        words = ["--method", "gmres", "--precondition", "ilu0"]
        self.assertEqual(run("solve", self.file, *words, *self.saving()).returncode, 0)

        def assert_refused(name, *change):
            done = run("solve", self.file, *words, *self.saving(), *change)
            self.assertEqual(done.returncode, 2)
            self.assertIn("another run: " + name, done.stderr)

        assert_refused("precondition", "--precondition", "none")
        assert_refused("restart", "--restart", "5")
        assert_refused("x0", "--x0", self.array("x0.h5", np.ones(16)))
        self.assertEqual(self.finished(*words, *self.saving()), self.finished(*words))
        with h5py.File(self.file, "a") as file:
            file["a/b"][2, 3, 1] = 7
        assert_refused("input digest")

    def test_a_spread_solve_goes_on_from_where_it_was_stopped(self):
        self.store("a", grid(91, 0.2, 0.2), b=self.random.normal(size=(91**2, 2)))
        words = ["--method", "gmres", "--restart", "13"]
        for devices in ("3", "1", "2"):
            with subprocess.Popen([POLYKOS, "solve", self.file, *words, *self.saving(), "--devices",
                                   devices], stderr=subprocess.DEVNULL) as process:
                while process.poll() is None and not catches_sigterm(process.pid):
                    time.sleep(0.001)
                process.terminate()
            self.assertEqual(process.returncode, 128 + signal.SIGTERM)
        first, second, third = pauses_in(self.path("run.h5.segments"))
        self.assertTrue(first < second < third)
        self.assertEqual(self.finished(*words, *self.saving(), "--devices", "4"),
                         self.finished(*words))


def pauses_in(path):
    """The finished columns, and the next one's iterations, at each stop."""
    with open(path, "rb") as file:
        file.readline()
        while length := int.from_bytes(file.read(8), "little"):
            words = np.frombuffer(file.read(length), "<i8")
            columns, values = words[6:8]
            yield columns, words[10 + 18 * columns + values + 6]


def catches_sigterm(pid):
    with open(f"/proc/{pid}/status", encoding="utf-8") as status:
        mask = next(line for line in status if line.startswith("SigCgt")).split()[1]
    return int(mask, 16) >> (signal.SIGTERM - 1) & 1


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[2:])
