"""Turns outcomes into files and a table."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any, Optional

from outcome import Outcome

RATIOS_FILE = "ratios.json"
DETAILS_FILE = "bench-details.json"


def write_files(folder: Path, outcomes: list[Outcome], context: dict[str, Any]) -> None:
    ratios = {each.name: each.ratio for each in outcomes if each.ratio is not None}
    comparisons = [{**asdict(each), "ratio": each.ratio} for each in outcomes]
    details = {"context": context, "comparisons": comparisons}
    for name, content in ((RATIOS_FILE, ratios), (DETAILS_FILE, details)):
        (folder / name).write_text(json.dumps(content, indent=2) + "\n")


def table(outcomes: list[Outcome]) -> str:
    header = ["comparison", "ours, us", "GB/s", "best rival", "its us", "ratio", "target", ""]
    rows = [header, *(row(each) for each in outcomes)]
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = [
        "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(cells, "<>><>>><", widths))
        for cells in rows
    ]
    lines += [note for each in outcomes for note in notes(each)]
    return "\n".join(line.rstrip() for line in lines)


def row(outcome: Outcome) -> list[str]:
    ours, rival, moved = outcome.our_seconds, outcome.best_rival, outcome.bytes_moved
    return [
        outcome.name,
        microseconds(ours),
        f"{moved / ours / 1e9:.0f}" if moved and ours else "-",
        rival or "-",
        microseconds(outcome.rivals[rival] if rival else None),
        "-" if outcome.ratio is None else f"{outcome.ratio:.3f}",
        "-" if outcome.at_least is None else f"{outcome.at_least:.2f}",
        verdict(outcome),
    ]


def microseconds(seconds: Optional[float]) -> str:
    return "-" if seconds is None else f"{seconds * 1e6:.1f}"


def verdict(outcome: Outcome) -> str:
    if outcome.errors:
        return "FAILED"
    if outcome.ratio is None or outcome.at_least is None:
        return ""
    return "met" if outcome.ratio >= outcome.at_least else "MISSED"


def notes(outcome: Outcome) -> list[str]:
    missing = [f"{name} is not installed, so the ratio omits it" for name in outcome.not_installed]
    estimates = [
        f"{each.program:<15} {each.cause:<20} predicted {each.predicted:.1%}, measured "
        f"{each.measured:.1%} ({each.naive_seconds:.4f} s to {each.fixed_seconds:.4f} s), "
        f"accuracy {each.accuracy:.2f}"
        for each in outcome.estimates
    ]
    return [f"{outcome.name}: {note}" for note in estimates + missing + outcome.errors]
