"""Reading triples, questions and entity names."""

from typing import NamedTuple

import pandas as pd

from common.errors import UserError
from common.graph import COLUMNS
from common.reading.headers import plain
from common.reading.layout import Layout, find_layout, read_truth, refuse_unread_truth
from common.reading.misreads import refuse_other_layouts, refuse_split_ids, refuse_unknown_header
from common.reading.options import FOUND_OUT, Format
from common.reading.rdf import is_rdf, read_rdf
from common.reading.tables import NAMES_LINE, Source, name_of, read_cells


class Triples(NamedTuple):
    #: head, relation, tail and truth, indexed by line number.
    rows: pd.DataFrame
    source: str
    names: dict[str, str]


def read_triples(
    source: Source, given: Format = FOUND_OUT, whole_graph: bool = False, with_truth: bool = True
) -> Triples:
    """The rows of a file or table. Without `with_truth`, all count as true.

    A `whole_graph` has enough rows to show that a file without a known header is laid out in
    another way, which is then refused.
    """
    name = name_of(source)
    if is_rdf(source):
        rows, names = read_rdf(str(source), given.encoding)
        return Triples(rows.assign(truth=True), name, names)
    layout = find_layout(read_cells(source, len(COLUMNS), given), name, given)
    rows = _labels(layout, name)
    _refuse(layout, name, (rows == "").any(axis=1), "expected a head, a relation and a tail")
    _refuse_strays(layout, name, rows)
    if whole_graph:
        refuse_split_ids(rows, name)
        if layout.assumed_order:
            refuse_other_layouts(rows, name)
        if layout.assumed_headless:
            refuse_unknown_header(rows, name)
    rows["truth"] = True
    if not with_truth:
        return Triples(rows, name, {})
    refuse_unread_truth(layout, name)
    if (place := layout.places.get("truth")) is not None:
        truth = read_truth(_column(layout, place))
        _refuse(
            layout, name, truth.isna(), f"expected true (1) or false (-1) in column {place + 1}"
        )
        rows["truth"] = truth.astype(bool)
    return Triples(rows, name, {})


def read_questions(source: Source, given: Format = FOUND_OUT) -> pd.DataFrame:
    """Rows of head, relation and tail, one of which is "": it was left empty, out, or as `?`."""
    name = name_of(source)
    layout = find_layout(read_cells(source, 2, given), name, given, roles_needed=2)
    rows = _labels(layout, name).astype("str").replace("?", "")
    problem = "expected two of head, relation and tail, with the third empty or ?"
    _refuse(layout, name, (rows == "").sum(axis=1) != 1, problem)
    _refuse_strays(layout, name, rows)
    return rows


def read_pairs(source: Source, encoding: str | None = None) -> dict[str, str]:
    """From rows of two cells, such as a label and its name. A header is one more, unused, pair."""
    cells = read_cells(source, 2, Format.of({"encoding": encoding}))
    if cells.shape[1] > 2 and (cells.iloc[0] != "").sum() > 2:  # a table with further columns
        headed = [place for place in cells.columns[1:] if plain(cells[place].iloc[0]) == "name"]
        cells = cells[[cells.columns[0], *headed, cells.columns[1]][:2]]
    if cells.shape[1] != 2:
        line = (cells.iloc[:, -1] != "").idxmax()
        raise UserError(
            f"{name_of(source)}, line {line}: expected two columns, a label and its name."
        )
    named = cells[(cells.iloc[:, 1] != "") & (cells.index != NAMES_LINE)]
    return dict(zip(named.iloc[:, 0].tolist(), named.iloc[:, 1].tolist(), strict=True))


def _column(layout: Layout, place: int | None) -> pd.Series:
    body = layout.body
    return body[place] if place in body else pd.Series("", body.index, body.dtypes.iloc[0])


def _labels(layout: Layout, source: str) -> pd.DataFrame:
    if layout.body.empty:
        raise UserError(
            f"{source} holds no triples. Each line needs a head, a relation and a tail."
        )
    return pd.DataFrame({role: _column(layout, layout.places.get(role)) for role in COLUMNS})


def _refuse_strays(layout: Layout, source: str, rows: pd.DataFrame) -> None:
    beyond = layout.body.loc[:, layout.body.columns >= layout.width]
    _refuse(layout, source, (beyond != "").any(axis=1), "more cells than the file has columns")
    labels = layout.body.dtypes.iloc[0].categories
    # Two lone quotes would swallow the line break and separators between them.
    swallowing = labels[labels.str.contains(r"\n.*[,;|].*[,;|]")]
    if len(swallowing):
        _refuse(
            layout, source, rows.isin(swallowing).any(axis=1), "a quote is not closed on its line"
        )


def _refuse(layout: Layout, source: str, broken: pd.Series, problem: str) -> None:
    if broken.any():
        found = [cell[:40] for cell in layout.body.loc[broken.idxmax()] if cell][:8]
        at_top = layout.assumed_headless and broken.iloc[0]
        hint = " If a header follows a title, give its headings as --columns." * bool(at_top)
        raise UserError(f"{source}, line {broken.idxmax()}: {problem}, but found {found}.{hint}")
