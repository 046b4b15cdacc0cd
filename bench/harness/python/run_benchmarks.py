"""Times Polykos against its rivals on a GPU, and writes ratios.json and bench-details.json.

The exit status is 0 if every comparison ran and was right, whether or not it met its target; 1 if
one failed; 2 for bad usage; 3 if nothing could be run or written.
"""

import argparse
import json
import re
import sys
from pathlib import Path
from typing import Any

import explain_accuracy
import report
import summary
from outcome import Outcome
from runner import RunError, Runner

HARNESS = Path(__file__).resolve().parents[1]
ROOT = HARNESS.parents[1]
EXECUTABLE = ROOT / "build" / "cuda" / "bin" / "polykos_bench"


def regular_expression(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"not a regular expression: {error}") from error


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("filter", nargs="?", type=regular_expression, default="", help="only names that match this")
    add("--no-build", action="store_true", help="run what is in build/cuda/bin as it is")
    add("--output-dir", type=Path, default=ROOT, help="default: the top of the source tree")
    add("--timeout", type=float, default=300, help="seconds for each process; default: 300")
    return parser


def with_parts(chosen: list[str], known: list[str], targets: dict[str, Any]) -> list[str]:
    """In the order of the targets, with each summary after the comparisons that it sums up."""
    names: list[str] = []
    for name in [each for each in [*targets, *chosen] if each in chosen]:
        prefix = summary.prefix_of(targets.get(name, {}))
        names += [each for each in known if prefix and each.startswith(prefix)] + [name]
    return list(dict.fromkeys(names))


def run(runner: Runner, names: list[str], targets: dict[str, Any], folder: Path) -> list[Outcome]:
    folder.mkdir(parents=True, exist_ok=True)
    outcomes: list[Outcome] = []
    for name in names:
        print(f"Running {name}", file=sys.stderr, flush=True)
        target = targets.get(name, {})
        outcome = Outcome(name, target.get("at_least"))
        if prefix := summary.prefix_of(target):
            parts = [each for each in outcomes if each.name.startswith(prefix)]
            summary.sum_up(outcome, target, parts)
        elif name == explain_accuracy.NAME:
            explain_accuracy.measure(runner, outcome)
        else:
            runner.compare(outcome, target.get("python_rivals", []), target.get("ranks", 1))
        outcomes.append(outcome)
        report.write_files(folder, outcomes, runner.context)  # An interruption keeps these.
    return outcomes


def main() -> int:
    parser = make_parser()
    options = parser.parse_args()
    if not EXECUTABLE.exists():
        raise RunError(f"{EXECUTABLE} is not built; it needs a GPU and a CUDA build of Kokkos")
    runner = Runner(EXECUTABLE, options.timeout)
    targets = json.loads((HARNESS / "targets.json").read_text())
    summaries = [name for name, target in targets.items() if summary.prefix_of(target)]
    known = [*runner.names(), *summaries, explain_accuracy.NAME]
    names = [name for name in known if options.filter.search(name)]
    if not names:
        parser.error(f"no comparison matches; there are: {', '.join(known)}")

    outcomes = run(runner, with_parts(names, known, targets), targets, options.output_dir)
    print(f"GPU: {runner.context.get('gpu', 'unknown')}")
    print(report.table(outcomes))
    print(f"Wrote {report.RATIOS_FILE} and {report.DETAILS_FILE} in {options.output_dir}")
    return 1 if any(each.errors for each in outcomes) else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (RunError, OSError) as failure:
        print(f"scripts/bench: {failure}", file=sys.stderr)
        sys.exit(3)
