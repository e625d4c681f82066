"""Which rows of a table are data, and which columns hold the head, relation, tail and truth."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from common.console import say
from common.errors import UserError, unknown
from common.graph import COLUMNS
from common.reading.options import Format
from common.reading.tables import NAMES_LINE

# Earlier names win: beside `subject`, a `source` column is provenance.
_HEADINGS = {
    "head": "head subject subj source src from start entity1 node1 e1 h s",
    "relation": "relation predicate relationship pred rel property edge link verb type r p",
    "tail": "tail object obj target dst destination to end entity2 node2 e2 t o",
}
_ENDINGS = ("", "entity", "node", "id", "uri", "iri", "name", "label", "type")
HEADINGS = {
    role: [
        name + ending
        for name in names.split()
        for ending in _ENDINGS
        if not ending or (len(name) > 2 and (ending != "type" or role == "relation"))
    ]
    for role, names in _HEADINGS.items()
} | {"truth": ["truth", "true", "istrue", "label"]}
ROLES = [*COLUMNS, "truth"]
TRUTH_WORDS = {"true": 1, "t": 1, "yes": 1, "y": 1, "false": 0, "f": 0, "no": 0, "n": 0}
HEADER_DEPTH = 30
GIVE_COLUMNS = "Say which hold the head, relation and tail, as in --columns 1,3,2."


class Layout(NamedTuple):
    body: pd.DataFrame
    #: The column of each role.
    places: dict[str, int]
    #: Cells from this place on belong to no column.
    width: int
    #: Whether the columns, or the lack of a header, rest on nothing but custom.
    assumed_order: bool = False
    assumed_headless: bool = False


def find_layout(cells: pd.DataFrame, source: str, given: Format, roles_needed: int = 3) -> Layout:
    top = cells.head(HEADER_DEPTH).astype(object)
    has_names = cells.index[0] == NAMES_LINE
    chosen = _chosen_places(given.columns or ())
    if given.header is not False or has_names:
        for line, row in top[: 1 if has_names else None].iterrows():
            if places := _places_by_heading(row, None if chosen else given.columns, roles_needed):
                return _below_header(cells, line, chosen or places, source, bool(given.columns))
    if given.columns and not chosen:
        headings = top.loc[(top != "").sum(axis=1).idxmax()].tolist()
        missing = [name for name in given.columns if _plain(name) not in map(_plain, headings)]
        raise UserError(f"{source}: {unknown('column', (missing or given.columns)[0], headings)}")
    body = cells[1:] if has_names else _without_titles(cells, source)
    if given.header and not has_names:
        body = body[(body != body.iloc[0]).any(axis=1)] if len(body) else body
    headless = given.header is None and not has_names
    if chosen:
        return Layout(body, chosen, _usual_width(body, chosen), assumed_headless=headless)
    places = _customary_places(body, source, roles_needed)
    return Layout(body, places, max(places.values()) + 1, True, headless)


def read_truth(column: pd.Series) -> pd.Series:
    """True, False, or NaN for a cell that says neither."""
    codes, distinct = pd.factorize(column)
    words = pd.Series(distinct, dtype="str").str.lower()
    numbers = words.map(TRUTH_WORDS).fillna(pd.to_numeric(words, errors="coerce"))
    return numbers.map({1: True, 0: False, -1: False}).take(codes).set_axis(column.index)


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower()) or heading


def _chosen_places(columns: Sequence[str]) -> dict[str, int]:
    """The places that --columns gives by number, or by listing the roles in the file's order."""
    roles = [
        next((role for role in ROLES if name.lower() in (role, role[0])), None) for name in columns
    ]
    if set(COLUMNS) <= set(roles):
        return {role: place for place, role in enumerate(roles) if role}
    if columns and (len(columns) not in (3, 4) or len(set(columns)) < len(columns)):
        raise UserError("--columns takes three different columns, or four with the truth's.")
    if all(name.isdecimal() and int(name) for name in columns):
        return {role: int(name) - 1 for role, name in zip(ROLES, columns, strict=False)}
    return {}


def _places_by_heading(
    row: pd.Series, columns: Sequence[str] | None, needed: int
) -> dict[str, int]:
    place_of = {_plain(cell): place for place, cell in reversed(list(row.items()))}
    wanted = HEADINGS
    if columns:
        wanted = {role: [_plain(name)] for role, name in zip(ROLES, columns, strict=False)}
    places = {
        role: found[0]
        for role, names in wanted.items()
        if (found := [place_of[name] for name in names if name in place_of])
    }
    if columns:
        return places if len(places) == len(columns) else {}
    return places if len(places.keys() & set(COLUMNS)) >= needed else {}


def _below_header(
    cells: pd.DataFrame, line: int, places: dict[str, int], source: str, chosen: bool
) -> Layout:
    row, above = cells.loc[line], cells[cells.index < line]
    # Joined files repeat their header.
    body = cells[
        pd.concat([cells[place] != cell for place, cell in row.items()], axis=1).any(axis=1)
    ]
    own = [places[role] for role in COLUMNS if places.get(role) in cells]
    # Rows like facts above a header are a file without one, joined to a file with one.
    is_full = (above[own] != "").all(axis=1)
    body = body.drop(above.index[~is_full.cummax()], errors="ignore")
    if "truth" not in places and not chosen:
        for place in body.columns.difference(own):
            truth = read_truth(body[place])
            if truth.notna().all() and truth.nunique() == 2:
                names = ",".join(row[own])
                raise UserError(
                    f"{source}: does the column {row[place]!r} mark triples as true or false? "
                    f"If so, give --columns '{names},{row[place]}'. If not, --columns '{names}'."
                )
    return Layout(body, places, max(place for place, cell in row.items() if cell) + 1)


def _without_titles(cells: pd.DataFrame, source: str) -> pd.DataFrame:
    titles = ((cells.head(HEADER_DEPTH) != "").sum(axis=1) == 1).cummin()
    if titles.any() and not titles.all():
        say(f"{source}: took the text above line {titles.idxmin()} for a title.")
    return cells[int(titles.sum()) :] if not titles.all() else cells[:0]


def _filled_width(body: pd.DataFrame) -> int:
    return int(pd.Series((body != "").to_numpy().sum(1)).mode().max()) if len(body) else 0


def _usual_width(body: pd.DataFrame, places: dict[str, int]) -> int:
    """Without a header, only a table of nothing but its roles shows where a row should end."""
    exact = _filled_width(body) <= len(places) == max(places.values()) + 1
    return len(places) if exact else max(body.columns) + 1


def _customary_places(body: pd.DataFrame, source: str, roles_needed: int) -> dict[str, int]:
    if roles_needed < len(COLUMNS) and max(body.columns) < len(COLUMNS):
        return {role: place for place, role in enumerate(COLUMNS)}  # an empty cell is a question
    width = _filled_width(body)
    used = [place for place in body if (body[place] != "").any()]
    places = [*used, *(max(body.columns) + 1 + i for i in range(len(COLUMNS)))]
    has_truth = width == len(ROLES) and read_truth(body[places[3]]).notna().any()
    if width > len(COLUMNS) and not has_truth:
        raise UserError(f"{source} has {width} columns. {GIVE_COLUMNS}")
    return dict(zip(ROLES if has_truth else COLUMNS, places, strict=False))
