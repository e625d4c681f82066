"""A table's measured figures beside the published ones."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from experiments.published import nearest_published
from experiments.published_paths import path_measures, published_paths
from experiments.reproduction.cells import Cell
from experiments.reproduction.tables import Table
from experiments.run_folder import RunFolder

KEYS = ["data", "row", "model", "recipe", "text", "stage", "measure"]
Stages = Mapping[str, Mapping[str, float]]


def figures_of(table: Table, cells: Sequence[Cell], seeds: int, out: Path) -> pd.DataFrame:
    """A line for each figure. `spread` is the standard deviation over seeds."""
    lines = pd.DataFrame(
        line
        for cell in cells
        for seed in range(seeds)
        for line in _lines(table, cell, RunFolder(out / cell.folder_name(seed)))
    )
    figures = lines.groupby(KEYS, sort=False).agg(
        measured=("value", "mean"),
        spread=("value", "std"),
        published=("published", "first"),
        seeds=("value", "size"),
        seconds=("seconds", "mean"),
    )
    if table.is_ablation:
        alike = figures.groupby(["data", "model", "recipe", "measure"])["measured"]
        figures["change"] = (figures["measured"] - alike.transform("first")).mask(
            alike.cumcount() == 0
        )
    return figures.reset_index()


def _lines(table: Table, cell: Cell, folder: RunFolder) -> Iterator[dict[str, Any]]:
    metrics, config = folder.read_metrics(), folder.read_config()
    used = {"names": config["word_coverage"], "descriptions": config["described_entities"]}
    text = ", ".join(filter(used.get, used))
    text = text or ("name words" if config["settings"]["table"] == "words" else "none")
    measured, published = _stages(table, cell, metrics, config["words"] != "none")
    for stage, figures in measured.items():
        for measure in (name for name in table.measures if name in figures):
            keys = (cell.data, cell.row.label, cell.row.model, cell.recipe, text, stage, measure)
            yield dict(zip(KEYS, keys, strict=True)) | {
                "value": figures[measure],
                "published": published.get(stage, {}).get(measure, float("nan")),
                "seconds": metrics["seconds"]["total"],
            }


def _stages(
    table: Table, cell: Cell, metrics: Mapping[str, Any], uses_words: bool
) -> tuple[Stages, Stages]:
    if table.is_of_paths:
        return path_measures(metrics, "test"), published_paths(cell.data, cell.row.model)
    stage = "model alone" if table.evidence else ""
    measured = {stage: metrics["test"]}
    if table.evidence:
        measured["with evidence"] = metrics["test_with_evidence"]
    row = nearest_published(cell.data, cell.row.model, cell.recipe, uses_words)
    is_alike = row and row.uses_words == uses_words and not table.is_ablation
    return measured, {stage: row.figures[cell.data]} if row and is_alike else {}
