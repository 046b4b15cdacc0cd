"""Options from a TOML file, and from the shell's completion."""

import json
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import Files, run


class Config(Files):
    def setUp(self):
        super().setUp()
        self.series = self.path("run #1, a.txt")
        Path(self.series).write_text("1\n-2\n0.5\n")

    def config(self, text):
        Path(self.path("run.toml")).write_text(text)
        return ["--config", self.path("run.toml")]

    def test_a_file_equals_the_same_flags(self):
        config = self.config(f"""
            json = true  # for the script
            devices = 3
            balance = [1, 2,  # the fast one
                       1]
            [filter]  # ours
            input = "{self.series}"
            particles = 1_000
            seed = 4
            [filter.param]
            mu = -0.5
            rho = 0.1
            [heat]
            steps = 5
            """)
        flags = self.report("filter", self.series, "--particles", "1000", "--seed", "5", "--param",
                            "mu=-0.5", "rho=0.8")
        for words in ["filter", *config], [*config, "filter"]:
            done = run(*words, "--seed", "5", "--param", "rho=0.8")
            self.assertEqual(done.stderr, "")
            shown = json.loads(done.stdout)
            self.assertEqual((shown["digest"], shown["devices"]), (flags["digest"], 3))

    def test_mistakes_are_named(self):
        for text, *phrases in (("step = 1", "'step'", "did you mean 'steps'"),
                               ("[haet]\nsteps = 1", "haet.steps"),
                               ("resume = 3", "'resume' takes true or false"),
                               ("steps =", "'steps' takes one value"),
                               ("output = 'a'\noutput = 'b'", "'output' takes one value"),
                               ("config = 'run.toml'", "no option"),
                               ("devices = 2", "--steps is required"),
                               ("\0", "not text")):
            self.assert_fails(["heat", self.series, *self.config(text)], 2, "run.toml", *phrases)
        for name in self.path("absent.toml"), self.folder:
            self.assert_fails(["heat", "--config", name], 2, "cannot read", name)

    def test_bash_completes_commands_options_and_choices(self):
        if not shutil.which("bash"):
            self.skipTest("there is no bash")
        script = run("completion", "bash").stdout
        for words, expected in (("he", "heat"), ("heat --time", "--time-limit"),
                                ("add --route p", "peer"), ("completion z", "zsh"),
                                ("heat --output o", "")):
            call = (f"COMP_WORDS=(polykos {words}); COMP_CWORD={len(words.split())}; _polykos; "
                    'echo "${COMPREPLY[@]}"')
            reply = subprocess.check_output(["bash", "-c", script + call], text=True)
            self.assertEqual(reply.strip(), expected)
        self.assert_fails(["completion", "csh"], 2, "bash or zsh")


if __name__ == "__main__":
    unittest.main()
