"""`heat --output-every` against NumPy, through kills, and as h5py sees it meanwhile."""

import itertools
import os
import shutil
import signal
import time
import unittest
from pathlib import Path

from harness import Files, h5py, np, run


def relaxed(u):
    """The field after each step, for ever."""
    while True:
        old, u = u, u.copy()
        if u.ndim == 2:
            u[1:-1, 1:-1] = (old[:-2, 1:-1] + old[2:, 1:-1] + old[1:-1, :-2] + old[1:-1, 2:]) / 4
        else:
            u[1:-1, 1:-1, 1:-1] = (old[:-2, 1:-1, 1:-1] + old[2:, 1:-1, 1:-1] + old[1:-1, :-2, 1:-1]
                                   + old[1:-1, 2:, 1:-1] + old[1:-1, 1:-1, :-2]
                                   + old[1:-1, 1:-1, 2:]) / 6
        yield u


class Frames(Files):
    def setUp(self):
        super().setUp()
        self.out, self.checkpoint = self.path("out.h5"), self.path("run.h5")
        self.resuming = ["--checkpoint", self.checkpoint, "--resume"]
        self.prepare((70, 9), 3)

    def prepare(self, shape, every):
        self.first = self.random.normal(size=shape)
        with h5py.File(self.file, "w") as file:
            file["u"] = self.first
        self.every = every
        self.heat = ["heat", self.file, "--output", self.out, "--output-every", str(every)]
        self.coming = itertools.islice(relaxed(self.first), every - 1, None, every)
        self.expected = []

    def assert_frames(self, file):
        """Returns how many there are."""
        # Both are opened at once, since a running writer soon reuses the structure's place.
        steps, frames = file["frames/step"], file["frames/u"]
        count = len(steps)
        self.expected += itertools.islice(self.coming, max(count - len(self.expected), 0))
        np.testing.assert_array_equal(steps, self.every * np.arange(1, count + 1))
        np.testing.assert_array_equal(frames[:],
                                      np.reshape(self.expected[:count], (count, *self.first.shape)))
        return count

    def assert_result(self, steps):
        with h5py.File(self.out) as file:
            self.assertEqual(self.assert_frames(file), steps // self.every)
            last = next(itertools.islice(relaxed(self.first), steps - 1, None))
            np.testing.assert_array_equal(file["u"], last)
            self.assertEqual(file.attrs["steps"], steps)

    def test_equal_numpy_on_any_devices(self):
        for shape, every, steps in ((70, 9), 1, 5), ((70, 9), 4, 23), ((9, 4, 5), 7, 21):
            self.prepare(shape, every)
            for devices in "1", "3", "8":
                report = self.report(*self.heat, "--steps", str(steps), "--devices", devices)
                self.assertEqual(report["frames"], steps // every)
                self.assert_result(steps)

    def test_equal_numpy_when_each_part_of_the_run_has_another_grid(self):
        for shape, grids in (((23, 31), ("2x3", "1x6", "6", "auto")),
                             ((9, 14, 11), ("1x2x3", "6", "3x1x2", "auto"))):
            self.prepare(shape, 3)
            with h5py.File(self.file, "w") as file:
                file.create_dataset("u", data=self.first, chunks=True, compression="gzip")
            self.resuming[1] = self.path(f"run{len(shape)}.h5")
            for part, grid in enumerate(grids, 1):
                done = run(*self.heat, *self.resuming, "--steps", str(7 * part), "--devices", "6",
                           "--grid", grid)
                self.assertEqual(done.returncode, 0, done.stderr)
                self.assert_result(7 * part)
                with h5py.File(self.resuming[1]) as saved, h5py.File(self.out) as output:
                    np.testing.assert_array_equal(saved["u"], output["u"])

    def test_end_where_the_tolerance_is_met(self):
        plain = self.report("heat", self.file, "--steps", "1e6", "--tolerance", "0.01")
        for every in 1, 10, plain["steps"]:
            self.prepare_again(every)
            report = self.report(*self.heat, "--steps", "1e6", "--tolerance", "0.01")
            self.assertEqual(report["digest"], plain["digest"])
            self.assert_result(plain["steps"])

    def prepare_again(self, every):
        self.random = np.random.default_rng(5)
        self.prepare(self.first.shape, every)

    def test_may_be_none(self):
        self.assert_fails([*self.heat, "--steps", "2"], 0, "before its first frame")
        self.assert_result(2)

    def test_go_on_after_the_end_and_from_the_previous_checkpoint(self):
        for steps in 10, 10, 31, 29, 40:
            if steps == 29:
                os.remove(self.checkpoint)
            done = run(*self.heat, *self.resuming, "--steps", str(steps), "--checkpoint-every",
                       "25")
            self.assertEqual(done.returncode, 0, done.stderr)
            self.assert_result(steps)

    def test_survive_200_kills(self):
        def stamp():
            return [os.stat(name).st_mtime_ns for name in (self.out, self.checkpoint)
                    if os.path.exists(name)]

        kills, steps = 0, 100
        while kills < 200:
            before = stamp()
            child = self.start(*self.heat, *self.resuming, "--steps", str(steps),
                               "--checkpoint-every", "4", "--devices", str(1 + kills % 4))
            if self.runs_until(child, lambda: stamp() != before):
                time.sleep(self.random.exponential(0.008))
                child.kill()
            errors = child.communicate()[1]
            self.assertNotIn("going back", errors)
            if child.returncode == -signal.SIGKILL:
                kills += 1
                if os.path.exists(self.out):
                    with h5py.File(self.out) as file:
                        self.assert_frames(file)
                continue
            self.assertEqual(child.returncode, 0, errors)
            self.assert_result(steps)
            steps += 100
        self.assertEqual(run(*self.heat, *self.resuming, "--steps", str(steps)).returncode, 0)
        self.assert_result(steps)

    def test_are_read_during_the_run(self):
        self.prepare((70, 9), 50)
        child = self.start(*self.heat, "--steps", "2^50")
        self.assertTrue(self.runs_until(child, lambda: os.path.exists(self.out)))
        counts = set()
        while len(counts) < 4:
            self.assertIsNone(child.poll())
            with h5py.File(self.out, swmr=len(counts) % 2 == 1) as file:
                counts.add(self.assert_frames(file))

    def test_are_written_once(self):
        self.prepare((64, 64), 1)
        child = self.start(*self.heat, "--steps", "300")
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        try:
            counters = Path(f"/proc/{child.pid}/io").read_text()
        except OSError as error:
            self.skipTest(f"the kernel does not tell what a process wrote: {error}")
        written = int(counters.partition("wchar:")[2].split()[0])
        self.assertEqual(child.wait(), 0)
        self.assertLess(300 * self.first.nbytes, written)
        self.assertLess(written, 1.5 * 300 * self.first.nbytes)

    def test_that_the_checkpoint_needs_must_be_there(self):
        words = [*self.heat, *self.resuming, "--steps"]
        run(*words, "6")
        short = Path(self.out).read_bytes()
        run(*words, "30")
        whole = Path(self.out).read_bytes()
        run(*self.heat[:-1], "2", "--steps", "30")
        other = Path(self.out).read_bytes()
        saved = Path(self.checkpoint).read_bytes()
        for contents, fault in ((short, "has only 2"), (other, "another run"), (b"", "missing"),
                                (whole[:-4 * self.first.nbytes], "truncated"),
                                (Path(self.file).read_bytes(), "no series")):
            Path(self.out).write_bytes(contents)
            self.assert_fails([*words, "60"], 2, "10 frames", self.out, fault)
            self.assertEqual(Path(self.out).read_bytes(), contents)
        self.assert_fails([*self.heat[:-2], *self.resuming, "--steps", "60"], 2,
                          "output-every is 3")
        self.assertEqual(Path(self.checkpoint).read_bytes(), saved)

    def test_of_format_1_go_on(self):
        samples = Path(__file__).parent.parent / "checkpoint/format1"
        shutil.unpack_archive(samples / "frames.tar.xz", self.folder)
        with h5py.File(samples / "inputs.h5") as file:
            self.first = file["plate"][:]
        self.coming = itertools.islice(relaxed(self.first), 2, None, 3)
        done = run("heat", f"{samples}/inputs.h5:/plate", *self.heat[2:], *self.resuming, "--steps",
                   "13")
        self.assertIn("at step 7", done.stderr)
        self.assert_result(13)

    def test_refuse_bad_options_and_keep_other_files(self):
        self.assert_fails(["heat", self.file, "--steps", "1", "--output-every", "1"], 2, "--output")
        self.assert_fails([*self.heat[:-1], "0", "--steps", "1"], 2, "--output-every")
        xdmf = Path(self.path("out.xdmf"))
        self.assert_fails([*self.heat, "--steps", "3", "--checkpoint", xdmf], 2, "same file")
        xdmf.write_text("<Xdmf/>")
        self.assert_fails([*self.heat, "--steps", "3"], 2, "out.xdmf", "did not write")
        self.assertEqual(xdmf.read_text(), "<Xdmf/>")
        self.assertFalse(os.path.exists(self.out))


if __name__ == "__main__":
    unittest.main()
