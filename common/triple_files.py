"""Reading triples and entity names from delimited files."""

import csv
import re
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from common.cells import parse_cells, read_text
from common.console import say
from common.errors import UserError
from common.graph import COLUMNS
from common.misreads import ADD_HEADER, refuse_other_layouts, refuse_split_ids

# Earlier names win: beside `subject`, a `source` column is provenance.
HEADINGS = {
    "head": ["head", "headentity", "subject", "subj", "source", "from", "entity1", "h", "s"],
    "relation": ["relation", "predicate", "relationship", "pred", "rel", "property", "r", "p"],
    "tail": ["tail", "tailentity", "object", "obj", "target", "to", "entity2", "t", "o"],
    "truth": ["truth", "true", "istrue", "label"],
}
TRUTH_WORDS = {"true": 1, "t": 1, "yes": 1, "y": 1, "false": 0, "f": 0, "no": 0, "n": 0}
HEADER_DEPTH = 30


class Layout(NamedTuple):
    """The rows of data, the column of each role, and the number of columns."""

    body: pd.DataFrame
    places: dict[str, int]
    width: int


def read_triples(data: Path | pd.DataFrame, whole_graph: bool = False) -> pd.DataFrame:
    """The rows of a file or table as head, relation, tail and truth, indexed by line number.

    A `whole_graph` has enough rows to show that a file without a known header is laid out in
    another way, which is then refused.
    """
    if isinstance(data, pd.DataFrame):
        # convert_dtypes turns the 7.0 that dropna leaves behind back into 7.
        source, text = "DataFrame", data.convert_dtypes().to_csv(index=False, quoting=csv.QUOTE_ALL)
    else:
        source, text = str(data), read_text(data)
    cells = parse_cells(text, source, len(COLUMNS))
    by_header = _layout_by_header(cells, source)
    if isinstance(data, pd.DataFrame):
        cells = cells.drop(index=1, errors="ignore")  # column names are never a fact
    body, places, width = by_header or _layout_by_position(cells, source)
    if body.empty:
        raise UserError(
            f"{source} holds no triples. Each line needs a head, a relation and a tail."
        )

    def refuse(broken: pd.Series, problem: str) -> None:
        if broken.any():
            found = [cell[:40] for cell in body.loc[broken.idxmax()] if cell][:8]
            raise UserError(f"{source}, line {broken.idxmax()}: {problem}, but found {found}.")

    rows = pd.DataFrame({role: body.get(places[role], "") for role in COLUMNS}, body.index)
    refuse((rows == "").any(axis=1), "expected a head, a relation and a tail")
    refuse((body.iloc[:, width:] != "").any(axis=1), "more cells than the file has columns")
    has_break = rows.apply(lambda labels: labels.str.contains("\n", regex=False)).any(axis=1)
    refuse(has_break, "a quote is not closed on its line")
    if whole_graph:
        refuse_split_ids(rows, source)
    if whole_graph and not by_header:
        refuse_other_layouts(rows, source)
    rows["truth"] = True
    if "truth" in places:
        truth = _truth(body[places["truth"]])
        refuse(truth.isna(), f"expected true (1) or false (-1) in column {places['truth'] + 1}")
        rows["truth"] = truth.astype(bool)
    rows.attrs["source"] = source
    return rows


def read_names(path: Path) -> dict[str, str]:
    """Entity names, from lines of label and name."""
    cells = parse_cells(read_text(path), str(path), 2)
    if cells.shape[1] != 2:
        line = (cells.iloc[:, -1] != "").idxmax()
        raise UserError(f"{path}, line {line}: expected two columns, a label and its name.")
    named = cells[cells[1] != ""]
    return dict(zip(named[0].tolist(), named[1].tolist(), strict=True))


def _layout_by_header(cells: pd.DataFrame, source: str) -> Layout | None:
    for position, row in enumerate(cells.head(HEADER_DEPTH).to_numpy()):
        headings = [re.sub(r"[\W_]", "", cell.lower()) for cell in row]
        found = {
            role: [headings.index(name) for name in names if name in headings]
            for role, names in HEADINGS.items()
        }
        if not all(found[role] for role in COLUMNS):
            continue
        places = {role: matches[0] for role, matches in found.items() if matches}
        body = cells[(cells != row).any(axis=1)]  # joined files repeat their header
        above = cells.iloc[:position]
        if not (above[[places[role] for role in COLUMNS]] != "").all(axis=1).any():
            body = body.drop(above.index)  # titles
        if "truth" not in places:
            others = body.drop(columns=list(places.values()))
            _refuse_unnamed_truth(others.rename(columns=dict(enumerate(row))), source)
        return Layout(body, places, max(place for place, cell in enumerate(row) if cell) + 1)
    return None


def _layout_by_position(cells: pd.DataFrame, source: str) -> Layout:
    widths = (cells != "").sum(axis=1)
    titles = (widths == 1).cummin()
    if titles.any() and not titles.all():
        say(f"{source}: took the text above line {titles.idxmin()} for a title.")
    body = cells[~titles]
    width = int(widths[~titles].mode().max()) if len(body) else 0
    roles = [*COLUMNS, "truth"] if width == 4 and _truth(body[3]).notna().any() else COLUMNS
    if width > len(roles):
        raise UserError(f"{source} has {width} columns. {ADD_HEADER}")
    return Layout(body, {role: place for place, role in enumerate(roles)}, len(roles))


def _refuse_unnamed_truth(others: pd.DataFrame, source: str) -> None:
    for heading, column in others.items():
        truth = _truth(column)
        if truth.notna().all() and truth.nunique() == 2:
            raise UserError(
                f"{source}: does the column {heading!r} mark triples as true or false? "
                "If so, name it truth. If not, remove it."
            )


def _truth(column: pd.Series) -> pd.Series:
    """True, False, or NaN for a cell that says neither."""
    numbers = column.str.lower().map(TRUTH_WORDS).fillna(pd.to_numeric(column, errors="coerce"))
    return numbers.map({1: True, 0: False, -1: False})
