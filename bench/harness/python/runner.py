"""Runs comparisons, each in a process of its own, so that a crash or a hang costs only that one."""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from outcome import Outcome

TIME_FILTER = Path(__file__).resolve().parents[2] / "baselines" / "filter" / "time_filter.py"


class RunError(Exception):
    """A program did not deliver its result."""


class Runner:
    def __init__(self, executable: Path, timeout: float) -> None:
        self.executable = str(executable)
        self.ranks_executable = f"{executable}_ranks"  # A build without MPI has none.
        self.timeout = timeout
        self.context: dict[str, Any] = {}  # Hardware and versions, learnt from the runs.

    def names(self) -> list[str]:
        listing = self.execute([self.executable, "--benchmark_list_tests=true"])
        if Path(self.ranks_executable).exists():
            listing += self.execute([self.ranks_executable, "--benchmark_list_tests=true"])
        return [line.split("/")[0] for line in listing.splitlines()]

    def compare(self, outcome: Outcome, python_rivals: list[str], ranks: int) -> None:
        """Fills in `outcome`, failures included."""
        try:
            self.run_native(outcome, ranks)
        except RunError as error:
            outcome.errors.append(str(error))
            return
        for package in python_rivals:
            try:
                self.run_python_rival(outcome, package)
            except RunError as error:
                outcome.errors.append(f"{package}: {error}")

    def run_native(self, outcome: Outcome, ranks: int) -> None:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "report.json"
            flags = [f"--benchmark_filter=^{outcome.name}/", f"--benchmark_out={path}"]
            try:
                self.execute(self.command(flags, ranks))
            finally:
                # A report names its error better than an exit status, and outlives a late crash.
                self.read_report(outcome, path)
        if not outcome.ours:
            raise RunError("the benchmark's report is missing or unreadable")

    def command(self, flags: list[str], ranks: int) -> list[str]:
        """Only rank 0 gets the last flag, which names the report."""
        if ranks == 1:
            return [self.executable, *flags]
        others = ["-np", str(ranks - 1), self.ranks_executable, *flags[:-1]]
        as_root = ["--allow-run-as-root"] if os.geteuid() == 0 else []
        return ["mpirun", *as_root, "-np", "1", self.ranks_executable, *flags, ":", *others]

    def read_report(self, outcome: Outcome, path: Path) -> None:
        try:
            report = json.loads(path.read_text())
            counters = report["benchmarks"][0]
        except (OSError, ValueError, LookupError):
            return
        self.context.update(report["context"])
        if "error_message" in counters:
            raise RunError(counters["error_message"])
        roles = {"ours": outcome.ours, "rival": outcome.rivals, "report_only": outcome.report_only}
        for key, seconds in counters.items():
            role, _, side = key.partition(":")
            if side:
                roles[role][side] = seconds
        outcome.bytes_moved = counters.get("bytes")

    def run_python_rival(self, outcome: Outcome, package: str) -> None:
        if importlib.util.find_spec(package) is None:
            outcome.not_installed.append(package)
            return
        problem = self.execute([self.executable, f"--print_input={outcome.name}"])
        flags = [
            f"--warm-up-runs={self.context['warm_up_runs']}",
            f"--timed-runs={self.context['timed_runs']}",
        ]
        output = self.execute([sys.executable, str(TIME_FILTER), package, *flags], problem)
        result = parse_json(last_line(output))
        self.context[package] = result["version"]
        outcome.rivals.update(result["seconds"])

    def execute(self, command: list[str], given: str = "") -> str:
        """Returns standard output. On failure, passes standard error on and raises."""
        try:
            done = subprocess.run(
                command, input=given, capture_output=True, text=True, timeout=self.timeout
            )
        except subprocess.TimeoutExpired as error:
            raise RunError(f"no result after {self.timeout:g} s; raise --timeout") from error
        except OSError as error:
            raise RunError(f"cannot run {command[0]}: {error.strerror}") from error
        if done.returncode == 0:
            return done.stdout
        if "\n" in done.stderr.strip():
            print(done.stderr, file=sys.stderr)
        if done.returncode < 0:
            raise RunError(f"killed by signal {-done.returncode}")
        raise RunError(last_line(done.stderr) or f"exit status {done.returncode}")


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise RunError(f"the result is not JSON: {error}") from error
