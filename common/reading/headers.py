"""Recognising a header row, and what its headings say."""

import re
from collections.abc import Sequence

import pandas as pd

from common.graph import COLUMNS

# Earlier names win: beside `subject`, a `source` column is provenance.
_HEADINGS = {
    "head": "head subject subj source src from start entity1 node1 e1 h s",
    "relation": "relation predicate relationship pred rel property edge link verb type path r p",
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
_ANY_HEADING = {name for role in COLUMNS for name in HEADINGS[role]}
# These also head a fact's provenance, dates and kind.
_VAGUE = re.compile(r"(source|src|from|start|to|end|type|link)(name|id|uri)?")
_OF_A_ROLE = re.compile(r"id$|index$|unnamed|head|subj|source|src|tail|obj|target|dst|rel|pred")
_MARKDOWN_RULE = re.compile(r":?-{3,}:?")


def plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower()) or heading


def usual_places(row: pd.Series, needed: int) -> dict[str, int]:
    """The column of each role, if the row has usual headings for the `needed` number of them."""
    place_of = _place_of(row)
    places = {
        role: found[0]
        for role, names in HEADINGS.items()
        if (found := [place_of[name] for name in names if name in place_of])
    }
    return places if len(places.keys() & set(COLUMNS)) >= needed else {}


def named_places(row: pd.Series, headings: Sequence[str]) -> dict[str, int]:
    """The same for the roles' headings as a user gave them, if the row has them all."""
    place_of = _place_of(row)
    if len(headings) > len(ROLES) or not all(plain(name) in place_of for name in headings):
        return {}
    return {role: place_of[plain(name)] for role, name in zip(ROLES, headings, strict=False)}


def rival_places(row: pd.Series, places: dict[str, int]) -> dict[str, int]:
    """Unknown columns that stand where custom puts a role whose own heading is vague.

    In `person, relation, company, start, end`, the last two are no entities.
    """
    if not places.keys() >= set(COLUMNS):
        return {}
    for middle in (places["relation"], places["head"] + 1):
        moved = {
            role: place for place, role in enumerate(COLUMNS, middle - 1) if place != places[role]
        }
        if moved and all(
            _VAGUE.fullmatch(plain(row[places[role]]))
            and place not in places.values()
            and (heading := plain(row.get(place, "")))
            and not _OF_A_ROLE.match(heading)
            for role, place in moved.items()
        ):
            return moved
    return {}


def header_like(rows: pd.DataFrame) -> pd.Index:
    """The lines whose cells are all headings, or the rule below a Markdown table's header."""
    for place in sorted(rows, key=lambda place: rows[place].head(1000).nunique()):
        labels = rows[place].unique().tolist()
        known = [x for x in labels if plain(x) in _ANY_HEADING or _MARKDOWN_RULE.fullmatch(x)]
        rows = rows[rows[place].isin(known)]
    return rows.index


def _place_of(row: pd.Series) -> dict[str, int]:
    return {plain(cell): place for place, cell in reversed(list(row.items()))}
