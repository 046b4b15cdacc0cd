"""What the tests share that hold a workload to NumPy's or SciPy's answer."""

import os

from harness import Files, h5py, run


class Runs(Files):
    def dataset(self, name, values):
        with h5py.File(self.path(name), "w") as file:
            file["x"] = values
        return self.path(name)

    def text(self, name, text):
        with open(self.path(name), "w", encoding="utf-8") as file:
            file.write(text)
        return self.path(name)

    def written(self):
        with h5py.File(self.path("out.h5")) as file:
            return {name: file[name][()] for name in file}

    def results(self, *words):
        """The report, with the output's datasets."""
        return self.report(*words, "--output", self.path("out.h5")) | self.written()

    def assert_one_digest(self, *words):
        splits = (["1"], ["3", "--balance", "1,0,2"], ["8", "--route", "staged"])
        digests = {self.report(*words, "--devices", *split)["digest"] for split in splits}
        self.assertEqual(len(digests), 1)

    def assert_resumes(self, *words, every):
        """From the save before the last, as after a kill, and on other devices."""
        checkpoint = self.path("run.h5")
        saving = *words, "--checkpoint", checkpoint, "--checkpoint-every", str(every)
        whole = self.report(*saving, "--devices", "2")
        os.replace(checkpoint + ".prev", checkpoint)
        with h5py.File(checkpoint) as file:
            self.assertGreater(file.attrs["step"], 0)
        done = run(*saving, "--resume", "--devices", "3")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn(whole["digest"], done.stdout)

    def assert_refusal(self, words, *phrases):
        done = run(*words, "--output", self.path("refused.h5"))
        self.assertEqual((done.returncode, done.stderr.count("\n")), (2, 1), done.stderr)
        for phrase in phrases:
            self.assertIn(phrase, done.stderr)
        self.assertFalse(os.path.exists(self.path("refused.h5")))
