"""A rerun table, for a terminal or as Markdown."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from rich import box
from rich.table import Column, Table

from experiments.published import HEADINGS, THESIS_CAVEAT
from kgkeras.cli.screen import show

LABELS = ["data", "row", "stage", "recipe", "text"]


def print_reproduced(figures: pd.DataFrame, markdown: bool) -> None:
    # What all rows share is said once.
    shared = {name: figures[name][0] for name in LABELS if figures[name].nunique() == 1}
    labels = [name for name in LABELS if name not in shared]
    measures, lines = figures["measure"].unique(), []
    for _, own in figures.groupby(LABELS, sort=False):
        cells = {line["measure"]: _cell(line, markdown) for line in own.to_dict("records")}
        first, values = own.iloc[0], [cells.get(name, "") for name in measures]
        lines.append([*first[labels], *values, f"{first['seconds']:,.0f}"])
    headings = [*(HEADINGS.get(name, name) for name in measures), "seconds"]
    show(f"{figures.attrs['about']}.")
    if markdown:
        rule = ["---"] * len(labels) + ["--:"] * len(headings)
        rows = (f"| {' | '.join(line)} |" for line in ([*labels, *headings], rule, *lines))
        show("\n".join(["", *rows, ""]))
    else:
        columns = [Column(name, overflow="fold") for name in labels]
        columns += [Column(name, justify="right", overflow="fold") for name in headings]
        table = Table(*columns, box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False)
        for line in lines:
            table.add_row(*line)
        show(table)
    show(" ".join(_notes(figures, shared)))


def _notes(figures: pd.DataFrame, shared: Mapping[str, str]) -> list[str]:
    seeds = figures["seeds"].max()
    notes = [f"{name.capitalize()}: {value}." for name, value in shared.items() if value]
    spread = f"means of {seeds} seeds ± their standard deviation" if seeds > 1 else "of seed 0"
    notes.append(f"Test figures, {spread}; seconds are of one run.")
    if len(published := figures.dropna(subset="published")):
        notes.append("In brackets: the published figure.")
        notes += [THESIS_CAVEAT] * ("hyper-plus" in set(published["model"]))
    elif "change" not in figures:
        notes.append("No published figure is at hand for these rows.")
    if "change" in figures:
        notes.append("In brackets: the change from the model's first row.")
    return notes


def _cell(line: Mapping[Any, Any], in_one_line: bool) -> str:
    def number(value: float, sign: str = "") -> str:
        if line["measure"] == "mr":
            return f"{value:{sign},.0f}"
        return f"{round(value, 3) + 0:{sign}.3f}".replace("0.", ".")

    parts = [number(line["measured"])]
    if pd.notna(line["spread"]):
        parts.append(f"±{number(line['spread'])}")
    for name, sign in (("published", ""), ("change", "+")):
        if pd.notna(line.get(name)):
            parts.append(f"({number(line[name], sign)})")
    return (" " if in_one_line else "\n").join(parts)
