"""Keeps the manual's figures in step with the table of docs/performance.md.

Given the bench-details.json files of one machine, it first puts their times, ratios and hardware in
that page. It then copies the ratios to the README, and draws docs/images/ratios.svg.
"""

import json
import math
import re
import statistics
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
TABLE = ROOT / "docs/performance.md"
README = ROOT / "README.md"
PICTURE = ROOT / "docs/images/ratios.svg"
TARGETS = ROOT / "bench/harness/targets.json"

# A ratio that is left from an earlier run has that run's GPU behind it, in brackets.
ROW = re.compile(r"^(?P<start>\| `(?P<name>\w+)` \|[^|\n]*\|)(?P<time>[^|\n]*\|)? "
                 r"(?P<ratio>[^|\n]+) \|$", re.MULTILINE)
MACHINE = re.compile(r"(?<=ratios are from one )(?P<gpu>[^(]+) \(.*?\), with CUDA [\d.]*\d")
README_GPU = re.compile(r"(?<=ratios are from one )[^,]+")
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


def model_of(gpu: str) -> str:
    """Such as H100, for NVIDIA H100 80GB HBM3."""
    found = re.search(r"\b[A-Z]+ ?\d{2,}\w*", gpu)
    return found[0] if found else gpu


def gpu_of(page: str) -> str:
    found = MACHINE.search(page)
    if not found:
        sys.exit(f"{TABLE} no longer says 'ratios are from one GPU (...), with CUDA N'")
    return model_of(found["gpu"])


def machine_of(runs: list[dict[str, Any]]) -> str:
    contexts = [run["context"] for run in runs if "gpu" in run["context"]]
    if not contexts:
        sys.exit("no file names its GPU")
    machines = {f"{each['gpu']} ({each['gpu_sms']} SMs, {each['num_cpus']} host CPUs), "
                f"with CUDA {each['cuda_runtime']}" for each in contexts}
    if len(machines) > 1:
        sys.exit(f"the files are from different machines: {'; '.join(sorted(machines))}")
    return machines.pop()


def measured_in(runs: list[dict[str, Any]], rows: list[str]) -> dict[str, dict[str, Any]]:
    """A later run of a name replaces an earlier one, even if it failed."""
    latest = {each["name"]: each for run in runs for each in run["comparisons"]}
    # A summary is worked out again, since its parts may come from several files.
    for name, target in json.loads(TARGETS.read_text(encoding="utf-8")).items():
        if prefix := target.get("lowest_of") or target.get("mean_of"):
            needed = [row for row in rows if row.startswith(prefix)]
            parts = [each["ratio"] for part, each in latest.items() if part.startswith(prefix)]
            is_whole = set(needed) <= set(latest) if needed else name in latest
            latest.pop(name, None)
            if is_whole and parts and None not in parts:
                ratio = min(parts) if "lowest_of" in target else statistics.geometric_mean(parts)
                latest[name] = {"ratio": ratio, "ours": {}}
    return {name: each for name, each in latest.items() if each["ratio"] is not None}


def with_measurements(page: str, runs: list[dict[str, Any]]) -> str:
    measured = measured_in(runs, list(ratios_in(page)))
    machine, earlier_gpu = machine_of(runs), gpu_of(page)

    def updated(row: re.Match[str]) -> str:
        if row["name"] in measured:
            ratio, ours = (measured[row["name"]][key] for key in ("ratio", "ours"))
            seconds = next(iter(ours.values()), None)
            return f"{row['start']}{time_cell(seconds)} {ratio_text(ratio)} |"
        mark = f" ({earlier_gpu})" if row["ratio"][-1].isdigit() else ""
        print(f"{row['name']} was not measured, and stays {row['ratio']}{mark}", file=sys.stderr)
        return f"{row['start']}{row['time']} {row['ratio']}{mark} |"

    return MACHINE.sub(lambda _: machine, ROW.sub(updated, page))


def readme_for(readme: str, page: str) -> str:
    ratios = ratios_in(page)
    return ROW.sub(lambda row: f"{row['start']} {ratios[row['name']]} |",
                   README_GPU.sub(gpu_of(page), readme))


def panel(title: str, texts: dict[str, str], left: int) -> list[str]:
    """A bar for each ratio, from 1 and on a logarithmic axis."""
    ratios = {name: float(text.split()[0]) for name, text in texts.items()}

    def x_of(ratio: float) -> float:
        return round(left + 215 + 42 * math.log2(min(max(ratio, 0.45), 12)), 1)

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
                  f'{texts[name]}</text>']
    return parts


def picture(ratios: dict[str, str]) -> str:
    numbers = {name: text for name, text in ratios.items() if text[0].isdigit()}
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
    page = TABLE.read_text(encoding="utf-8")
    try:
        runs = [json.loads(Path(path).read_text(encoding="utf-8")) for path in sys.argv[1:]]
        page = with_measurements(page, runs) if runs else page
    except (OSError, ValueError, LookupError, TypeError) as error:
        sys.exit(f"cannot read these as the details of scripts/bench: {error!r}")
    readme = readme_for(README.read_text(encoding="utf-8"), page)
    for path, text in ((TABLE, page), (README, readme), (PICTURE, picture(ratios_in(page)))):
        path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
