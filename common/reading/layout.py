"""Which rows of a table are data, and which columns hold the head, relation, tail and truth."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from common.console import say
from common.errors import UserError, unknown
from common.graph import COLUMNS
from common.reading.headers import (
    ROLES,
    header_like,
    named_places,
    plain,
    rival_places,
    usual_places,
)
from common.reading.options import Format
from common.reading.tables import NAMES_LINE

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
    #: The header, if its headings alone chose the columns.
    header: pd.Series | None = None


def find_layout(cells: pd.DataFrame, source: str, given: Format, roles_needed: int = 3) -> Layout:
    top = cells.head(HEADER_DEPTH).astype(object)
    has_names, columns = cells.index[0] == NAMES_LINE, given.columns or ()
    chosen = _chosen_places(columns)
    for line, row in (top if given.header is not False else top[: int(has_names)]).iterrows():
        places = _header_places(row, columns, chosen, roles_needed)
        if places and (line == top.index[0] or not _is_a_fact(cells, line, places)):
            return _below_header(cells, line, places, source, bool(columns))
    if columns and not chosen:
        headings = top.loc[(top != "").sum(axis=1).idxmax()].tolist()
        missing = [name for name in columns if plain(name) not in map(plain, headings)]
        raise UserError(f"{source}: {unknown('column', (missing or columns)[0], headings)}")
    body = cells[1:] if has_names else _without_titles(cells, source)
    if given.header and not has_names:
        body = body[(body != body.iloc[0]).any(axis=1)] if len(body) else body
        body = body.drop(header_like(body[:1]))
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


def refuse_unread_truth(layout: Layout, source: str) -> None:
    """A column of true and false may mark false triples, whatever its heading."""
    if layout.header is None or "truth" in layout.places:
        return
    for place in layout.body.columns.difference(list(layout.places.values())):
        truth = read_truth(layout.body[place])
        if (truth.notna() | (layout.body[place] == "")).all() and truth.nunique() == 2:
            names, own = _names(layout.header, layout.places), layout.header[place]
            raise UserError(
                f"{source}: does the column {own!r} mark triples as true or false? "
                f"If so, give --columns '{names},{own}'. If not, --columns '{names}'."
            )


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


def _header_places(
    row: pd.Series, columns: Sequence[str], chosen: dict[str, int], needed: int
) -> dict[str, int]:
    """Empty if the row is no header."""
    names = [plain(name) for name in columns]
    repeats_the_row = names == list(map(plain, row))[: len(names)] and names[:3] != COLUMNS
    by_place = chosen and (repeats_the_row or names[0].isdecimal())
    if columns and not by_place and (named := named_places(row, columns)):
        return named
    usual = usual_places(row, needed)
    return chosen if columns and usual else usual


def _is_a_fact(cells: pd.DataFrame, line: int, places: dict[str, int]) -> bool:
    """`start, link, end` is one where it follows other facts, and some share its relation."""
    if (place := places.get("relation", -1)) not in cells:
        return False
    alike = cells[cells[place] == cells.loc[line, place]]
    return bool(len(alike.drop_duplicates()) > 1 and _facts_above(cells, line, place).any())


def _facts_above(cells: pd.DataFrame, line: int, relation: int) -> pd.Series:
    """From the first row that has a relation of the rows below. Those before it are titles."""
    above, below = (cells[relation][own] for own in (cells.index < line, cells.index > line))
    return above.isin({*below.unique()} - {""}).cummax()


def _below_header(
    cells: pd.DataFrame, line: int, places: dict[str, int], source: str, chosen: bool
) -> Layout:
    row = cells.loc[line]
    own = [places[role] for role in COLUMNS if places.get(role) in cells]
    # Facts above a header are a file without one, joined to a file with one.
    facts_above = _facts_above(cells, line, own[len(own) // 2])
    titles = facts_above.index[~facts_above]
    if ((cells.loc[titles.drop(NAMES_LINE, errors="ignore")] != "").sum(axis=1) > 1).any():
        say(f"{source}: took the text up to line {titles[-1]} for a title.")
    body = _without_headers(cells.drop(titles), row, own, source)
    width = max(place for place, cell in row.items() if cell) + 1
    if chosen:
        return Layout(body, places, width)
    rivals = rival_places(row, places)
    if rivals and not any(_is_numeric(body[place]) for place in rivals.values()):
        raise UserError(
            f"{source}: which columns hold the triples? Give --columns "
            f"'{_names(row, places | rivals)}' or --columns '{_names(row, places)}'."
        )
    if "truth" in places and plain(row[places["truth"]]) == "label":
        marks = body[places["truth"]]
        if read_truth(marks).isna().all() and marks.nunique() != 2:  # it is a caption
            places = {role: place for role, place in places.items() if role != "truth"}
    return Layout(body, places, width, header=row)


def _without_headers(
    cells: pd.DataFrame, header: pd.Series, own: list[int], source: str
) -> pd.DataFrame:
    """Joined files repeat their header, and not always as the first one spelt it."""
    cells = cells[pd.concat([cells[place] != header[place] for place in own], axis=1).any(axis=1)]
    if not len(suspects := header_like(cells[own])):
        return cells
    middle = cells[own[len(own) // 2]]
    suspects = suspects[~middle[suspects].isin(middle.drop(suspects).unique().tolist())]
    for line, row in cells.loc[suspects, own].drop_duplicates().iterrows():
        if list(usual_places(row, len(own)).values()) not in (own, []):
            raise UserError(f"{source}, line {line}: a second header, with another order.")
    return cells.drop(suspects)


def _names(header: pd.Series, places: dict[str, int]) -> str:
    return ",".join(header[places[role]] for role in COLUMNS)


def _is_numeric(column: pd.Series) -> bool:
    return bool(
        pd.to_numeric(column.head(HEADER_DEPTH).astype("str"), errors="coerce").notna().any()
    )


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
