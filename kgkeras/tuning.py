"""Searching for better settings."""

import math
import re
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from common.console import say
from common.errors import UserError, require_positive
from common.reading.options import DataOptions
from common.reading.tables import FRAME
from common.runtime import start_tensorflow
from common.storage import as_path
from experiments.folders import new_folder
from experiments.memory import require_room
from experiments.planning import plan_job
from experiments.registry import Model, find_model, stored_entry
from experiments.search.folder import SearchFolder
from experiments.search.plan import plan_search
from kgkeras.notices import announce
from kgkeras.run import Run

LOOPBACK = "127.0.0.1:0"


class Search(Run):
    """The winning run of a search.

    Attributes:
        trials: as in trials.csv.
        winner: the number of the winning trial. Trial 1 is the recipe itself.
        command: the command line that trains the winner again.
    """

    def __init__(self, folder: SearchFolder, metric: str) -> None:
        super().__init__(folder.best)
        outcome = folder.outcome(folder.best)
        assert outcome, "the winner is a copy of a trial"
        self.trials = folder.table(metric)
        self.winner, self.command = outcome.trial, outcome.command


def tune(
    data: str | Path | pd.DataFrame,
    model: Model | None = None,
    *,
    trials: int = 20,
    workers: int = 1,
    tuner: str = "random",
    space: str = "default",
    ranges: Mapping[str, Any] | None = None,
    max_time: float | str | None = None,
    listen: str | None = None,
    recipe: str = "fast",
    settings: Mapping[str, Any] | None = None,
    words: str | Path | None = None,
    descriptions: bool | None = None,
    seed: int = 0,
    out: str | Path | None = None,
    test: bool = True,
    histograms: bool = False,
    **options: Any,
) -> Search:
    """Search on validation data, and return the best run. Other arguments are as in `train`.

    Args:
        trials: how many in all, counting the recipe itself and those already in `out`.
        workers: how many run side by side, each in a process of its own.
        tuner: "random", "hyperband" or "bayesian".
        space: "default", which lies around the recipe; "thesis" for the NTN; or "none".
        ranges: additions and changes to the space: a tuple (low, high) or (low, high, "log"), or
            a list of values.
        max_time: seconds, or a text such as "30m". Only the first trial may run past it.
        listen: HOST:PORT, for other machines to `join`. Whoever reaches it can steer the search.
        settings: values that are pinned in all trials.
        out: a new folder, or that of the same search, which then goes on.
        test: whether to score the winner on the test split.
    """
    deadline = time.perf_counter() + _seconds(max_time)
    require_positive(trials=trials, workers=workers)
    address = re.fullmatch(r"(\[[\da-fA-F:]+\]|[\w.-]+):(\d{1,5})", str(listen))
    if listen and not (address and int(address[2]) < 2**16):
        raise UserError(f"Give --listen as HOST:PORT, not {listen!r}.")
    path = as_path(out) if out else None
    if path:
        SearchFolder(path).check(None)  # before the wait for the data
    given = DataOptions.of(options)
    job = plan_job(
        data, model, recipe, settings or {}, words, seed, descriptions=descriptions, options=given
    )
    require_room(job)
    plan = plan_search(job, settings or {}, space, ranges or {}, tuner, histograms)
    folder = SearchFolder(path or new_folder(job, "search"), job.model)
    folder.check(plan)
    announce(job)
    say("Searching " + "  ".join(f"{name}={values}" for name, values in plan.space.items()))
    start_tensorflow()
    from experiments.search.running import run_search

    run_search(
        plan,
        folder,
        trials=trials,
        workers=workers,
        deadline=deadline,
        listen=listen or LOOPBACK,
        test=test,
    )
    return Search(folder, plan.metric)


def join(path: str | Path, model: Model | None = None, *, workers: int = 1) -> None:
    """Run trials for the search in a shared folder, whose `tune` was given `listen`.

    The data must be where that call found it. A `model` of your own must be given again.
    """
    require_positive(workers=workers)
    folder = SearchFolder(as_path(path))
    if not (folder.path / "chief.json").is_file():
        raise UserError(f"{folder.path} holds no running search. Start kgkeras tune first.")
    stored = folder.read_config()
    if stored["data"] == FRAME:
        raise UserError("Only a search of files can be joined, and this one is of a DataFrame.")
    entry = stored_entry(folder.path, stored["model"], find_model(model) if model else None)
    job = plan_job(
        stored["data"],
        model or entry.name,
        stored["recipe"],
        stored["changes"],
        seed=stored["seed"],
        options=DataOptions.of(stored["data_options"]),
        **stored["given"],
    )
    plan = plan_search(job, (), "none", stored["space"], stored["tuner"], stored["histograms"])
    folder.check(plan)
    start_tensorflow()
    from experiments.search.running import join_search

    join_search(plan, replace(folder, named=entry), workers)


def _seconds(time: float | str | None) -> float:
    if time is None:
        return math.inf
    text = str(time).strip().lower()
    try:
        seconds = pd.Timedelta(text if text[-1:].isalpha() else f"{float(text):f}s").total_seconds()
    except ValueError:
        seconds = math.nan
    if not seconds > 0 or "," in text:  # pandas reads 1,5h as 15h
        raise UserError(f"Give --max_time as seconds, or such as 30m or 2h, not {time!r}.")
    return seconds
