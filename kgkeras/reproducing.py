"""Rerunning a published table."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from common.errors import require_positive, unknown
from common.storage import as_path
from experiments.reproduction.cells import cells_of
from experiments.reproduction.figures import figures_of
from experiments.reproduction.running import make_runs, planned_runs, state_cost
from experiments.reproduction.tables import TABLES

ABLATION_SEEDS = 3


def reproduce(
    table: str,
    *,
    seeds: int | None = None,
    data: str | Sequence[str] = (),
    models: str | Sequence[str] = (),
    recipe: str = "fast",
    settings: Mapping[str, Any] | None = None,
    out: str | Path = "runs/reproduce",
    dry_run: bool = False,
) -> pd.DataFrame:
    """Train what a table needs, and return a line for each of its test figures.

    Finished runs in `out` are used again, and an interrupted one goes on.

    Args:
        table: ntn, link-prediction, comparison, paths, word-vectors, evidence, ablation-hyper or
            ablation-words.
        seeds: how many, from 0. By default one, and three for an ablation.
        data: benchmarks in place of the table's.
        models: the table's rows of these models alone.
        recipe: for the rows that are not about one.
        settings: changes to every run.
        dry_run: only state the cost, and return the runs that the table needs.
    """
    require_positive(seeds=seeds)
    if not (chosen := TABLES.get(table.lower().replace("_", "-"))):
        raise unknown("table", table, TABLES)
    seeds, out = seeds or (ABLATION_SEEDS if chosen.is_ablation else 1), as_path(out)
    cells = cells_of(chosen, _names(data), _names(models), recipe.lower(), settings or {})
    state_cost(cells, seeds, out, bool(settings))
    if dry_run:
        return planned_runs(cells, seeds, out)
    make_runs(cells, seeds, out)
    figures = figures_of(chosen, cells, seeds, out)
    figures.attrs["about"] = chosen.about
    return figures


def _names(given: str | Sequence[str]) -> list[str]:
    return [name.lower() for name in ([given] if isinstance(given, str) else given)]
