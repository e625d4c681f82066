"""The runs that a table needs, and what they will cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from common.datasets import BENCHMARKS
from common.errors import UserError, unknown
from common.settings import METRICS
from experiments.overrides import check_names
from experiments.registry import find_model
from experiments.reproduction.tables import CLASSIFIED_SETS, Row, Table

# Rough costs on two cores at 180 GFLOP/s: a model's seconds with `fast`, times the data's factor.
SECONDS = {"hyper": 110, "hyper-plus": 110, "conve": 200, "neural-lp": 120, "er-mlp": 80, "ntn": 30}
USUAL_SECONDS, PATH_SECONDS, EVIDENCE_SECONDS = 55, 190, 60
FACTORS = {"wn18rr": 1, "fb15k-237": 1.1, "wn18": 1.2, "fb15k": 2.7, "wordnet": 1, "freebase": 1.4}
OF_SMALL_SETS, EXACT_OF_SMALL_SETS = 0.2, 0.007
#: The same for another recipe, in place of the model's seconds.
RECIPE_SECONDS = {
    "best": 420,
    "paper": 30_000,
    "ntn paper": 45,
    "ntn paper-baseline": 30,
    "ntn paper-doss": 300,
    "ntn paper-original": 300,
}
PATH_PAPER_SECONDS, PAPER_EPOCHS = 1500, 500


@dataclass(frozen=True)
class Cell:
    row: Row
    data: str
    recipe: str
    settings: Mapping[str, Any]
    evidence: bool

    def folder_name(self, seed: int) -> str:
        """The same in every table, so that they share their runs."""
        row, changes = self.row, (f"{name}={value}" for name, value in self.settings.items())
        marks = {"glove": row.words != "none", "paths": row.paths, "evidence": self.evidence}
        parts = [self.data, row.model, self.recipe, *filter(marks.get, marks), *sorted(changes)]
        return "-".join([*parts, f"seed{seed}"]).lower()

    @property
    def expected_seconds(self) -> float:
        model = self.row.model
        if self.row.paths:
            seconds: float = PATH_PAPER_SECONDS if self.recipe == "paper" else PATH_SECONDS
        elif self.recipe == "fast":
            seconds = SECONDS.get(model, USUAL_SECONDS)
        else:
            seconds = RECIPE_SECONDS.get(f"{model} {self.recipe}") or RECIPE_SECONDS[self.recipe]
        if is_exact := (self.recipe == "paper" and model.startswith("hyper")):
            seconds *= float(self.settings.get("epochs", PAPER_EPOCHS)) / PAPER_EPOCHS
        of_small_sets = EXACT_OF_SMALL_SETS if is_exact else OF_SMALL_SETS
        seconds += EVIDENCE_SECONDS * self.evidence
        return seconds * FACTORS.get(self.data, of_small_sets)


def cells_of(
    table: Table,
    data: Sequence[str],
    models: Sequence[str],
    recipe: str,
    settings: Mapping[str, Any],
) -> list[Cell]:
    """Data that the table has picks its cells. Any other benchmark is run for every row."""
    for name in data:
        if name not in BENCHMARKS:
            raise unknown("benchmark", name, BENCHMARKS)
        task = settings.get("task", "classification" if name in CLASSIFIED_SETS else "ranking")
        if not table.is_of_paths and METRICS.get(task, table.measures[0]) not in table.measures:
            raise UserError(f"{name} is judged by {task}, which this table is not about.")
    present = dict.fromkeys(row.model for row in table.rows)
    chosen = [find_model(name).name for name in models] or list(present)
    for name in chosen:
        if name not in present:
            raise unknown("model of this table", name, present)
    cells = [
        Cell(row, name, row.recipe or recipe, {**row.settings, **settings}, table.evidence)
        for name in dict.fromkeys(data or table.data)
        for row in table.rows
        if row.model in chosen and (name in (row.data or table.data) or name not in table.data)
    ]
    if not cells:
        raise UserError("The table has no such model on that data.")
    for cell in cells:
        entry = find_model(cell.row.model)
        check_names(entry, settings)
        for name in {cell.recipe, recipe} - entry.recipes.keys():
            raise unknown(f"{entry.name} recipe", name, entry.recipes)
    return cells
