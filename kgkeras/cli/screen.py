"""Text and tables on standard output."""

import sys

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Column, Table

from common.graph import COLUMNS

WIDTH_OF_A_FILE = 10_000
# Rich lays out about a thousand rows in a second.
MOST_FITTED_ROWS = 1000


def show(content: str | Table) -> None:
    output = Console(markup=False, highlight=False, emoji=False)
    if not output.is_terminal:
        output.width = WIDTH_OF_A_FILE
    output.print(content, soft_wrap=isinstance(content, str))


def as_text(label: str) -> str:
    """A terminal would obey the control codes in a label."""
    return label if label.isprintable() else repr(label)


def print_answers(answers: pd.DataFrame) -> None:
    """Flags become one column of notes, which is left out when there are none."""
    if "reasons" in answers:
        _print_explained(answers)
        return
    flags = [name for name in ("known", "untrained", "learned") if name in answers]
    cells = answers.drop(columns=flags).apply(_cells)
    if {"known", "probability"} <= set(answers):
        cells["probability"] = cells["probability"].mask(answers["known"], "")
    marks = (answers[name].map({True: f"{name} ", False: ""}) for name in flags)
    if (notes := sum(marks, pd.Series("", answers.index)).str.strip()).any():
        cells["note"] = notes
    if len(cells) > MOST_FITTED_ROWS:
        cells.to_csv(sys.stdout, sep="\t", index=False)
        return
    sides = {name: "right" if answers[name].dtype.kind in "if" else "left" for name in answers}
    columns = (Column(name, overflow="fold", justify=sides.get(name, "left")) for name in cells)  # type: ignore[arg-type]
    table = Table(*columns, box=box.SIMPLE_HEAD)
    for row in cells.itertuples(index=False):
        table.add_row(*row)
    show(table)


def _print_explained(answers: pd.DataFrame) -> None:
    print_answers(answers.drop(columns="reasons"))
    named = ("head_name", "relation", "tail_name") if "head_name" in answers else COLUMNS
    for answer in answers[answers["reasons"].map(bool).astype(bool)].to_dict("records"):
        name = f" ({answer['name']})" if answer.get("name") else ""
        lines = [" ".join(answer[role] for role in named) + name]
        for reason in answer["reasons"]:
            lines += [f"  {reason['rule']}", f"    {reason['path']}"]
        show("\n".join(map(as_text, lines)))


def _cells(column: pd.Series) -> pd.Series:
    write = "{:.3f}".format if column.dtype.kind == "f" else lambda value: as_text(str(value))
    return column.astype(object).map(write, na_action="ignore").fillna("")
