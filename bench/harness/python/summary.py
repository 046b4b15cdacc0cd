"""Targets that sum up several comparisons: their lowest ratio, or their geometric mean."""

import statistics
from typing import Any, Optional

from outcome import Outcome


def prefix_of(target: dict[str, Any]) -> Optional[str]:
    """How the names of its comparisons start. None if the target is a comparison itself."""
    return target.get("lowest_of") or target.get("mean_of")


def sum_up(outcome: Outcome, target: dict[str, Any], parts: list[Outcome]) -> None:
    ratios = [each.ratio for each in parts if each.ratio is not None]
    outcome.errors += [f"{each.name} has no ratio" for each in parts if each.ratio is None]
    if not outcome.errors:
        is_lowest = "lowest_of" in target
        outcome.summary = min(ratios) if is_lowest else statistics.geometric_mean(ratios)
