"""Reading triples and entity names from delimited files."""

import csv
import re
from pathlib import Path

import pandas as pd

from common.cells import parse_cells, read_text
from common.console import say
from common.errors import UserError
from common.graph import COLUMNS

# Earlier names win: beside `subject`, a `source` column is provenance.
HEADINGS = {
    "head": ["head", "headentity", "subject", "subj", "source", "from", "entity1", "h", "s"],
    "relation": ["relation", "predicate", "relationship", "pred", "rel", "property", "r", "p"],
    "tail": ["tail", "tailentity", "object", "obj", "target", "to", "entity2", "t", "o"],
    "truth": ["truth", "true", "istrue", "label"],
}
TRUTH = {"1": True, "+1": True, "1.0": True, "true": True, "yes": True}
TRUTH |= {"0": False, "-1": False, "0.0": False, "-1.0": False, "false": False, "no": False}
HEADER_DEPTH = 30
ADD_HEADER = "Start the file with a header that names its columns head, relation and tail."


def read_triples(data: Path | pd.DataFrame) -> pd.DataFrame:
    """The rows of a file or table as head, relation, tail and truth, indexed by line number."""
    if isinstance(data, pd.DataFrame):
        named = not isinstance(data.columns, pd.RangeIndex)
        source, text = "DataFrame", data.to_csv(index=False, header=named, quoting=csv.QUOTE_ALL)
    else:
        source, text = str(data), read_text(data)
    cells = parse_cells(text, source, len(COLUMNS))
    cells, places = _split_header(cells) or _without_header(cells, source)
    if cells.empty:
        raise UserError(
            f"{source} holds no triples. Each line needs a head, a relation and a tail."
        )
    rows = pd.DataFrame({role: cells.get(places[role], "") for role in COLUMNS}, cells.index)
    _refuse(source, cells, (rows == "").any(axis=1), "expected a head, a relation and a tail")
    beyond = cells.loc[:, cells.columns >= places["end"]] != ""
    _refuse(source, cells, beyond.any(axis=1), "more cells than the file has columns")
    rows["truth"] = True
    if "truth" in places:
        truth = cells[places["truth"]].str.lower().map(TRUTH)
        _refuse(
            source, cells, truth.isna(), "expected the triple to be marked true (1) or false (-1)"
        )
        rows["truth"] = truth.astype(bool)
    rows.attrs = {"source": source, "has_header": "header" in places}
    return rows


def refuse_unknown_header(rows: pd.DataFrame) -> None:
    """Stop at a first row that shares no label with the rest, where relations otherwise repeat."""
    if rows.attrs["has_header"] or len(rows) < 2 * rows["relation"].nunique():
        return
    first = rows[COLUMNS].iloc[0].tolist()
    if not rows[COLUMNS].iloc[1:].isin(first).to_numpy().any():
        where = f"{rows.attrs['source']}, line {rows.index[0]}"
        raise UserError(f"{where}: is {first} a header or a fact? {ADD_HEADER}")


def read_names(path: Path) -> dict[str, str]:
    """Entity names from lines of label and name."""
    cells = parse_cells(read_text(path), str(path), 2)
    if cells.shape[1] != 2:
        raise UserError(f"{path} must have two tab-separated columns: a label and its name.")
    named = cells[cells[1] != ""]
    return dict(zip(named[0], named[1], strict=True))


def _split_header(cells: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, int]] | None:
    """The rows below a header, and the place of each column. Rows above it are titles."""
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
            body = body.drop(above.index)
        if "truth" in places and not body[places["truth"]].str.lower().isin(TRUTH).any():
            del places["truth"]
        end = max(place for place, cell in enumerate(row) if cell) + 1
        return body, places | {"header": position, "end": end}
    return None


def _without_header(cells: pd.DataFrame, source: str) -> tuple[pd.DataFrame, dict[str, int]]:
    widths = (cells != "").sum(axis=1)
    titles = (widths == 1).cummin()
    if titles.any() and not titles.all():
        say(f"{source}: took the text above line {titles.idxmin()} for a title.")
    body = cells[~titles]
    width = int(widths[~titles].mode().max()) if len(body) else 0
    marked = width == 4 and body[3].str.lower().isin(TRUTH).any()
    if width > 3 and not marked:
        raise UserError(f"{source} has {width} columns. {ADD_HEADER}")
    places = {"head": 0, "relation": 1, "tail": 2}
    return body, places | ({"truth": 3, "end": 4} if marked else {"end": 3})


def _refuse(source: str, cells: pd.DataFrame, broken: pd.Series, problem: str) -> None:
    if broken.any():
        line = broken.idxmax()
        found = [cell[:40] for cell in cells.loc[line] if cell][:8]
        raise UserError(f"{source}, line {line}: {problem}, but found {found}.")
