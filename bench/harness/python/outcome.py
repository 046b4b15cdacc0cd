"""The result of one comparison."""

from dataclasses import dataclass, field
from typing import Optional


@dataclass
class Estimate:
    """The share of a naive program's time that its fix saves, as predicted and as measured."""

    program: str
    cause: str
    predicted: float
    naive_seconds: float
    fixed_seconds: float

    @property
    def measured(self) -> float:
        return 1 - self.fixed_seconds / self.naive_seconds

    @property
    def accuracy(self) -> float:
        shares = self.predicted, self.measured
        return max(min(shares) / max(shares), 0)


@dataclass
class Outcome:
    """Times are median seconds per step or call, by side."""

    name: str
    at_least: Optional[float] = None
    ours: dict[str, float] = field(default_factory=dict)
    rivals: dict[str, float] = field(default_factory=dict)
    report_only: dict[str, float] = field(default_factory=dict)
    bytes_moved: Optional[float] = None
    estimates: list[Estimate] = field(default_factory=list)
    summary: Optional[float] = None
    not_installed: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    @property
    def our_seconds(self) -> Optional[float]:
        return next(iter(self.ours.values()), None)

    @property
    def best_rival(self) -> Optional[str]:
        return min(self.rivals, key=self.rivals.__getitem__) if self.rivals else None

    @property
    def ratio(self) -> Optional[float]:
        """The fastest rival's time over ours. After a failure, the fastest is not known.

        For estimates, it is the accuracy of the worst.
        """
        if self.summary is not None:
            return self.summary
        if self.estimates and not self.errors:
            return min(each.accuracy for each in self.estimates)
        if self.errors or self.our_seconds is None or self.best_rival is None:
            return None
        return self.rivals[self.best_rival] / self.our_seconds
