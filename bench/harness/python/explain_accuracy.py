"""Checks the estimates of `polykos explain` by applying its fix to each naive program."""

import re
import statistics
from pathlib import Path

from outcome import Estimate, Outcome
from runner import RunError, Runner, parse_json

NAME = "explain_accuracy"
RUNS = 3
KNOWN_CAUSES = {
    "naive_two_phase": "host-staged-exchange",
    "naive_add": "late-start",
    "naive_lattice": "bulk-readback",
    "naive_channels": "thread-contention",
    "naive_solve": "host-gap",
}


def measure(runner: Runner, outcome: Outcome) -> None:
    """Fills in `outcome`, failures included."""
    for program, cause in KNOWN_CAUSES.items():
        try:
            outcome.estimates.append(estimate(runner, program, cause))
        except RunError as error:
            outcome.errors.append(f"{program}: {error}")


def estimate(runner: Runner, name: str, cause: str) -> Estimate:
    folder = Path(runner.executable).parent
    program = str(folder / name)
    command = [str(folder / "polykos"), "explain", "--json", "--", program]
    report = parse_json(runner.execute(command))
    if not report["findings"]:
        raise RunError(report["verdict"])
    top = report["findings"][0]
    if top["cause"] != cause:
        raise RunError(f"the top finding is {top['cause']}, not {cause}")
    runner.context.setdefault("gpu", report["devices"][0]["name"])

    pairs = [(runner.execute([program]), runner.execute([program, "--fixed"])) for _ in range(RUNS)]
    for before, after in pairs:
        if result_of(before) != result_of(after):
            raise RunError("the fix changes the result")
    naive, fixed = (statistics.median(map(seconds_of, side)) for side in zip(*pairs))
    return Estimate(name, cause, top["share"], naive, fixed)


def line_of(output: str, label: str) -> str:
    match = re.search(rf"^(?:{label}): (.+)$", output, re.MULTILINE)
    if match is None:
        raise RunError(f"the program printed no '{label}'")
    return match[1]


def seconds_of(output: str) -> float:
    return float(line_of(output, "seconds"))


def result_of(output: str) -> str:
    return line_of(output, "sum of weights|wrong elements|maximum|mean power|systems")
