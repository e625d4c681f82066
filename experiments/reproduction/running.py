"""Making a table's runs, less those that are finished."""

import time
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from common.console import say
from common.runtime import start_tensorflow
from experiments.config import require_same
from experiments.planning import plan_job
from experiments.reproduction.cells import Cell
from experiments.run_folder import RunFolder


def state_cost(cells: Sequence[Cell], seeds: int, out: Path, is_changed: bool) -> None:
    left = [cell for cell, _, folder in _runs(cells, seeds, out) if not folder.finished]
    line = f"Runs: {len(cells) * seeds}, of which {len(cells) * seeds - len(left)} are finished."
    if left:
        minutes = sum(cell.expected_seconds for cell in left) / 60
        cost = f"{minutes / 60:,.1f} hours" if minutes > 100 else f"{max(minutes, 1):.0f} min"
        line += f" The rest should take about {cost} on two CPU cores"
        line += ", at the recipe's own settings." if is_changed else "."
    say(f"{line} Their folders are in {out}.")


def planned_runs(cells: Sequence[Cell], seeds: int, out: Path) -> pd.DataFrame:
    rows = [
        (cell.data, cell.row.label, cell.recipe, seed, folder.finished)
        for cell, seed, folder in _runs(cells, seeds, out)
    ]
    return pd.DataFrame(rows, columns=["data", "row", "recipe", "seed", "finished"])


def make_runs(cells: Sequence[Cell], seeds: int, out: Path) -> None:
    """A finished run counts only if today's recipe would make the same job."""
    runs = _runs(cells, seeds, out)
    runs.sort(key=lambda run: not run[2].finished)  # so that none is refused after hours
    for number, (cell, seed, folder) in enumerate(runs, 1):
        began, row = time.perf_counter(), cell.row
        if not folder.finished:
            say(f"Run {number} of {len(runs)}: {row.label} on {cell.data}, seed {seed}.")
        settings = {**cell.settings, "evidence": cell.evidence}
        job = plan_job(
            cell.data, row.model, cell.recipe, settings, row.words, seed, paths=row.paths
        )
        folder.check(job, resume=True)
        if folder.finished:  # a resumed run may have more epochs, and a table's may not
            require_same(folder.path, vars(folder.read_settings()), vars(job.settings), ["epochs"])
        if not (folder.finished and "test" in folder.read_metrics()):
            start_tensorflow()
            from experiments.training import run_job

            try:
                run_job(job, folder, began, test=True, resume=True)
            except KeyboardInterrupt as error:
                error.__notes__ = ["Repeat the command to go on from the last checkpoint."]
                raise


def _runs(cells: Sequence[Cell], seeds: int, out: Path) -> list[tuple[Cell, int, RunFolder]]:
    """Seed by seed, so that a whole table is there early."""
    pairs = ((cell, seed) for seed in range(seeds) for cell in cells)
    return [(cell, seed, RunFolder(out / cell.folder_name(seed))) for cell, seed in pairs]
