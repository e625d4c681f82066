"""A search: what the user asked for, checked and resolved before anything is written."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from common.errors import UserError, unknown
from common.settings import METRICS
from common.space import Interval, Options, Range, Space
from experiments.job import Job

TUNERS = ("random", "hyperband", "bayesian")
# These decide how the text is read, or what a score means.
SHARED_BY_ALL_TRIALS = ("task", "threshold", "table", "distinct_names", "screen_text")


@dataclass(frozen=True)
class SearchPlan:
    #: The first trial. The others vary it within `space`.
    job: Job
    space: Space
    tuner: str
    histograms: bool

    @property
    def metric(self) -> str:
        return METRICS[self.job.settings.task]


def plan_search(
    job: Job,
    pinned: Collection[str],
    space_name: str,
    ranges: Mapping[str, Any],
    tuner: str,
    histograms: bool = False,
) -> SearchPlan:
    spaces, space_name, tuner = job.model.spaces, space_name.lower(), tuner.lower()
    if tuner not in TUNERS:
        raise unknown("tuner", tuner, TUNERS)
    if space_name != "none" and space_name not in spaces:
        raise unknown(f"{job.model.name} space", space_name, [*spaces, "none"])
    if not job.graph.aimed(job.graph.valid).truth.any():
        raise UserError("A search needs validation facts, and this graph has none to spare.")
    declared = {} if space_name == "none" else spaces[space_name](job.settings)
    space = {
        name: values
        for name, values in declared.items()
        if name not in pinned and not job.settings.condition_for(name)
    }
    for name, given in ranges.items():
        if name in pinned:
            raise UserError(f"{name} has both a --set and a --range. Drop one.")
        space[name] = _read_range(job, name, given)
    if not space:
        raise UserError("There is nothing to search. Give a --range, or pin fewer settings.")
    return SearchPlan(job, space, tuner, histograms)


def _read_range(job: Job, name: str, given: Any) -> Range:
    """From LOW:HIGH[:log] or a tuple of those parts, or from A,B,C or a list."""
    if name in SHARED_BY_ALL_TRIALS:
        raise UserError(f"{name} must be the same in all trials. Give it with --set.")
    if isinstance(given, str):
        parts = [part.strip().lower() for part in given.replace(":", ",").split(",")]
        given = tuple(parts) if ":" in given else [None if p == "none" else p for p in parts if p]

    def checked(value: Any) -> Any:
        return getattr(job.varied({name: value}).settings, name)

    if isinstance(given, list) and given:
        return Options(tuple(dict.fromkeys(map(checked, given))))
    if not (isinstance(given, tuple) and len(given) >= 2 and given[2:] in ((), ("log",))):
        raise UserError(f"Give the range of {name} as LOW:HIGH, LOW:HIGH:log or A,B,C.")
    low, high, log = checked(given[0]), checked(given[1]), len(given) == 3
    if {type(low), type(high)} - {int, float}:
        raise UserError(f"{name} is no number, so list its values: {name}=A,B.")
    if low >= high or (log and low <= 0):
        raise UserError(f"The range of {name} must rise{', from above zero' * log}.")
    return Interval(low, high, log)
