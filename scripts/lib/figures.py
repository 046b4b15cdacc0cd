"""Keeps the manual's figures in step with the table of docs/performance.md.

Given a bench-details.json, it first puts that run's times and ratios in the table. It then copies
the ratios to the README, and draws docs/images/ratios.svg.
"""

import json
import math
import re
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
TABLE = ROOT / "docs/performance.md"
README = ROOT / "README.md"
PICTURE = ROOT / "docs/images/ratios.svg"

ROW = re.compile(r"^(?P<start>\| `(?P<name>\w+)` \|[^|\n]*\|)([^|\n]*\|)? (?P<ratio>\S+) \|$",
                 re.MULTILINE)
EVERYDAY = "everyday_one_"
# Their rivals are not the strongest that are known, or do other work.
WEAK_RIVAL = re.compile(r"_vs_(naive|threads|serial|copy|bytes|link|slabs)$"
                        r"|^(histogram|port)_vs_kokkos$")


def ratios_in(table: str) -> dict[str, str]:
    return {row["name"]: row["ratio"] for row in ROW.finditer(table)}


def ratio_text(ratio: float) -> str:
    return f"{ratio:.2f}" if ratio < 10 else f"{ratio:.1f}"


def time_cell(seconds: float | None) -> str:
    if seconds is None:
        return " |"
    for unit, size in (("µs", 1e-6), ("ms", 1e-3)):
        if seconds < 999.5 * size:
            return f" {seconds / size:.3g} {unit} |"
    return f" {seconds:.3g} s |"


def with_measurements(table: str, comparisons: list[dict[str, Any]]) -> str:
    """Rows that the run did not measure stay as they are."""
    measured = {each["name"]: each for each in comparisons if each["ratio"] is not None}

    def updated(row: re.Match[str]) -> str:
        if row["name"] not in measured:
            print(f"{row['name']} was not measured, and keeps its figures", file=sys.stderr)
            return row[0]
        ratio, ours = (measured[row["name"]][key] for key in ("ratio", "ours"))
        seconds = next(iter(ours.values()), None)
        return f"{row['start']}{time_cell(seconds)} {ratio_text(ratio)} |"

    return ROW.sub(updated, table)


def with_ratios(readme: str, ratios: dict[str, str]) -> str:
    return ROW.sub(lambda row: f"{row['start']} {ratios[row['name']]} |", readme)


def panel(title: str, ratios: dict[str, float], left: int) -> list[str]:
    """A bar for each ratio, from 1 and on a logarithmic axis."""
    def x_of(ratio: float) -> float:
        return round(left + 215 + 42 * math.log2(ratio), 1)

    bottom = 46 + 17 * len(ratios)
    parts = [f'<text x="{left + 215}" y="20" font-weight="bold">{title}</text>']
    for tick in (0.5, 1, 2, 4, 8):
        stroke = "#333" if tick == 1 else "#ddd"
        parts += [f'<path d="M{x_of(tick)} 44V{bottom}" stroke="{stroke}"/>',
                  f'<text x="{x_of(tick)}" y="39">{tick}×</text>']
    for row, name in enumerate(sorted(ratios, key=ratios.__getitem__)):
        ratio, y = ratios[name], 48 + 17 * row
        start, end = sorted((x_of(1), x_of(ratio)))
        parts += [f'<text x="{left + 165}" y="{y + 10}" text-anchor="end">{name}</text>',
                  f'<path d="M{start} {y}H{end}v12H{start}z" '
                  f'fill="{"#0072b2" if ratio >= 1 else "#d55e00"}"/>',
                  f'<text x="{end + 4:.1f}" y="{y + 10}" text-anchor="start">'
                  f'{ratio_text(ratio)}</text>']
    return parts


def picture(ratios: dict[str, str]) -> str:
    numbers = {name: float(found[0]) for name, text in ratios.items()
               if (found := re.match(r"[\d.]+", text))}
    everyday = {name.removeprefix(EVERYDAY): ratio for name, ratio in numbers.items()
                if name.startswith(EVERYDAY)}
    others = {name: ratio for name, ratio in numbers.items()
              if "_vs_" in name and not WEAK_RIVAL.search(name)}
    height = 56 + 17 * max(len(everyday), len(others))
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="800" viewBox="0 0 800 {height}" '
        'font-family="sans-serif" font-size="12" text-anchor="middle">',
        f'<rect width="800" height="{height}" fill="white"/>',
        *panel("Everyday kernels, against tuned Kokkos", everyday, -30),
        *panel("Other work, against its best rival", others, 370),
        "</svg>\n"])


def main() -> None:
    table = TABLE.read_text(encoding="utf-8")
    if len(sys.argv) > 1:
        details = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
        table = with_measurements(table, details["comparisons"])
    ratios = ratios_in(table)
    readme = with_ratios(README.read_text(encoding="utf-8"), ratios)
    for path, text in ((TABLE, table), (README, readme), (PICTURE, picture(ratios))):
        path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
