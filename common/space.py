"""Search spaces: for some settings, the values that a search may try."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

DIGITS = 3


@dataclass(frozen=True)
class Interval:
    """Numbers from `low` to `high`: whole ones if both ends are."""

    low: float
    high: float
    log: bool = False

    @classmethod
    def around(cls, value: float, factor: float) -> Interval:
        return cls(short(value / factor), short(value * factor), log=True)

    def __str__(self) -> str:
        return f"{self.low}:{self.high}" + ":log" * self.log


@dataclass(frozen=True)
class Options:
    values: tuple[Any, ...]

    @classmethod
    def multiples(cls, value: int, *factors: float) -> Options:
        return cls(tuple(sorted({max(1, round(value * factor)) for factor in factors})))

    def __str__(self) -> str:
        return ",".join(map(str, self.values)).lower()


Range = Interval | Options
Space = Mapping[str, Range]


def short(value: float) -> float:
    """Rounded to what a person would type."""
    return float(f"{value:.{DIGITS}g}")
