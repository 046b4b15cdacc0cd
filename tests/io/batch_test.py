"""What a batch script relies on: limits, signals, progress, and one JSON object at any end."""

import json
import os
import signal
import unittest
from pathlib import Path

from harness import Files, h5py, run


class Batch(Files):
    def setUp(self):
        super().setUp()
        with h5py.File(self.file, "w") as file:
            file["u"] = self.random.normal(size=(20, 9))
        self.checkpoint = self.path("run.h5")
        self.saving = ["heat", self.file, "--checkpoint", self.checkpoint, "--resume", "--json"]
        self.endless = [*self.saving, "--steps", "2^50"]

    def test_jobs_with_a_time_limit_reach_the_unbroken_result(self):
        step = 0
        for limit in "1ms", "0:00:01", "0m0.3s":
            done = run(*self.endless, "--time-limit", limit)
            stopped = json.loads(done.stdout)
            self.assertEqual((done.returncode, stopped["status"], stopped["saved"]),
                             (4, "stopped", True))
            self.assertGreater(stopped["step"], step)
            step = stopped["step"]
        goal = ["--steps", str(step + 5)]
        self.assertEqual(json.loads(run(*self.saving, *goal).stdout)["digest"],
                         self.report("heat", self.file, *goal)["digest"])

    def test_durations(self):
        for text in "3h50m", "1.5d", "1-02:03:04", "90", "10min":
            done = run(*self.saving, "--steps", "1", "--time-limit", text)
            self.assertEqual(done.returncode, 0, done.stderr)
        for text in "", "h", "3h50", "5m1h", "-1s", "0s", "1e30d", "nans", "3:50", "1 h", "::":
            self.assert_fails([*self.endless, "--time-limit", text], 2, "--time-limit")
        self.assert_fails([*self.endless, "--checkpoint-every", "0m"], 2, "--checkpoint-every")
        self.assert_fails(["heat", self.file, "--steps", "1", "--time-limit", "1h"], 2,
                          "needs --checkpoint")

    def test_saves_fall_due_by_the_clock(self):
        child = self.start(*self.endless, "--checkpoint-every", "10ms")
        self.assertTrue(self.runs_until(child, lambda: os.path.exists(self.checkpoint + ".prev")))

    def test_a_hangup_is_ignored_under_nohup(self):
        child = self.start(*self.endless, "--checkpoint-every", "1",
                           preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
        self.assertTrue(self.runs_until(child, lambda: os.path.exists(self.checkpoint)))
        child.send_signal(signal.SIGHUP)
        child.terminate()
        self.assertEqual(json.loads(child.communicate()[0])["stopped_by"], "SIGTERM")

    def test_progress_is_logged_and_a_signal_that_kills_leaves_an_object(self):
        child = self.start("heat", self.file, "--steps", "1e10", "--json", "--progress-every",
                           "50ms", "--devices", "1")
        self.assertRegex(child.stderr.readline(),
                         r"^polykos: progress: 0\.\d% done after \w+s, about \w+ left$")
        child.terminate()
        self.assertEqual(json.loads(child.communicate()[0]),
                         {"status": "stopped", "exit_status": 143, "stopped_by": "SIGTERM",
                          "saved": False})
        self.assertEqual(child.returncode, -signal.SIGTERM)

    def test_an_error_is_an_object_too(self):
        for status, *words in ((2, "heat", self.path('no"\n.h5'), "--steps", "1"), (2, "heat"),
                               (2, "inspect", "--nonsense"), (2, "nonsense"),
                               (3, "add", "--size", "1", "--output", self.path("no/sum.h5"))):
            done = run(*words, "--json")
            shown = json.loads(done.stdout)
            self.assertEqual((done.returncode, shown["exit_status"], shown["status"]),
                             (status, status, "error"))
            self.assertEqual(done.stderr, f"polykos: error: {shown['error']}\n")

    def test_a_resumed_heat_takes_another_tolerance(self):
        for tolerance in None, "0.01", "1e-4":
            goal = ["--steps", "1e6", "--tolerance", tolerance] if tolerance else ["--steps", "3"]
            resumed = json.loads(run(*self.saving, *goal).stdout)
            unbroken = self.report("heat", self.file, *goal)
            for key in "digest", "steps", "residual":
                self.assertEqual(resumed[key], unbroken[key])
        looser = json.loads(run(*self.saving, "--steps", "1e6", "--tolerance", "0.1").stdout)
        self.assertEqual((looser["steps"], looser["converged"]), (unbroken["steps"], True))
        more = ["--steps", str(unbroken["steps"] + 4)]
        self.assertEqual(json.loads(run(*self.saving, *more).stdout)["digest"],
                         self.report("heat", self.file, *more)["digest"])

    def test_inspect_names_a_checkpoints_run(self):
        run(*self.saving, "--steps", "12", "--tolerance", "1e-9")
        shown = self.report("inspect", self.checkpoint)
        self.assertEqual((shown["workload"], shown["step"], shown["parameters"]["tolerance"]),
                         ("heat", 12, "1e-09"))
        self.assertRegex(run("inspect", self.checkpoint).stdout, r"\n +tolerance +1e-09\n")
        with Path(self.checkpoint).open("ab") as file:
            file.write(b"more")
        self.assert_fails(["inspect", self.checkpoint], 0, "damaged")


if __name__ == "__main__":
    unittest.main()
