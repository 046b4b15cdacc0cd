"""Times Polykos against its rivals on a GPU, and writes ratios.json and bench-details.json.

The exit status is 0 if every comparison ran and was right, whether or not it met its target; 1 if
one failed; 2 for bad usage; 3 if nothing could be run or written.
"""

import argparse
import json
import re
import sys
from pathlib import Path

import explain_accuracy
import report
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


def run(runner: Runner, names: list[str], folder: Path) -> list[Outcome]:
    targets = json.loads((HARNESS / "targets.json").read_text())
    folder.mkdir(parents=True, exist_ok=True)
    outcomes: list[Outcome] = []
    for name in [each for each in dict.fromkeys([*targets, *names]) if each in names]:
        print(f"Running {name}", file=sys.stderr, flush=True)
        target = targets.get(name, {})
        outcomes.append(Outcome(name, target.get("at_least")))
        if name == explain_accuracy.NAME:
            explain_accuracy.measure(runner, outcomes[-1])
        else:
            runner.compare(outcomes[-1], target.get("python_rivals", []), target.get("ranks", 1))
        report.write_files(folder, outcomes, runner.context)  # An interruption keeps these.
    return outcomes


def main() -> int:
    parser = make_parser()
    options = parser.parse_args()
    if not EXECUTABLE.exists():
        raise RunError(f"{EXECUTABLE} is not built; it needs a GPU and a CUDA build of Kokkos")
    runner = Runner(EXECUTABLE, options.timeout)
    known = [*runner.names(), explain_accuracy.NAME]
    names = [name for name in known if options.filter.search(name)]
    if not names:
        parser.error(f"no comparison matches; there are: {', '.join(known)}")

    outcomes = run(runner, names, options.output_dir)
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
