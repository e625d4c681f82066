"""From the labels and names that a user types, or has in a file, to a run's ids."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from common.arrays import Ints
from common.console import say
from common.errors import UserError, shortened, unknown
from common.graph import BACKWARDS, COLUMNS, Graph
from common.reading.files import kind_of
from common.reading.headers import HEADINGS, plain
from common.reading.options import Format
from common.reading.tables import NAMES_LINE, Source, name_of, read_cells
from common.spelling import folded
from common.storage import as_path
from kgkeras.table_files import GUARD
from paths_tf.settings import MOST_STEPS

#: Labels, a file or table that lists some, or a text of labels between commas.
type Labels = str | Path | pd.DataFrame | Iterable[str]
# Each search for near labels reads them all.
MOST_SUGGESTIONS, MOST_CHOICES = 20, 20
LIST_FILES = (".txt", ".csv", ".tsv", ".xlsx", ".parquet")
LIST_HEADINGS = {"id", "name", "label", "entity", "entitie", "node", "candidate"}.union(
    *(HEADINGS[role] for role in COLUMNS)
)


class Vocabulary:
    """Finds a label as it is spelt or, failing that, the only name or label in another case."""

    def __init__(self, kind: str, labels: pd.Index, names: pd.Index | None = None) -> None:
        self._kind, self._labels = kind, labels.tolist()
        self._plural = "entities" if kind == "entity" else f"{kind}s"
        self._names = [] if names is None else names.tolist()
        self._ids = {label: i for i, label in enumerate(self._labels)}

    def find(self, text: object) -> int:
        text = as_typed(text)
        if len(matches := self._matches(text)) != 1:
            raise UserError(self._problem(text))
        self._tell_of_spellings([text], matches)
        return matches[0]

    def find_all(self, given: Labels) -> Ints:
        items = [given] if isinstance(given, str | Path | int) else given
        if isinstance(given, pd.DataFrame):
            ids = self._in_table(given)
        else:
            ids = [found for item in items for found in self._listed(item)]
        if not ids:
            raise UserError(f"The list of {self._kind} labels is empty.")
        return np.unique(ids)

    def encode(self, texts: pd.Series) -> tuple[Ints, pd.Series]:
        """`look_up` for a long column."""
        codes, distinct = pd.factorize(texts)
        ids, problems = self.look_up(distinct.tolist())
        return ids[codes], pd.Series(problems, dtype="str").take(codes).set_axis(texts.index)

    def look_up(self, texts: Sequence[str]) -> tuple[Ints, list[str]]:
        """Ids, and "" or why a text has none. That text gets -1, as an empty one does."""
        ids, problems, failures = np.full(len(texts), -1), [""] * len(texts), 0
        for place, text in enumerate(texts):
            if len(matches := self._matches(text)) == 1:
                ids[place] = matches[0]
            elif text:
                problems[place] = self._problem(text, suggest=failures < MOST_SUGGESTIONS)
                failures += 1
        self._tell_of_spellings(texts, ids.tolist())
        return ids, problems

    def _tell_of_spellings(self, texts: Sequence[str], ids: Sequence[int]) -> None:
        """Training keeps Co and CO apart, so taking one for the other must not pass unseen."""
        taken = [
            (text, self._labels[own])
            for text, own in zip(texts, ids, strict=True)
            if own >= 0 and text.removeprefix(GUARD) not in self._ids and text not in self._ids
            if folded(text) not in self._named
        ]
        if taken:
            more = f", and {len(taken) - 1:,} more likewise" * (len(taken) > 1)
            say(f"Took {taken[0][0]!r} for the {self._kind} {taken[0][1]!r}{more}.")

    def _matches(self, text: str) -> list[int]:
        for label in (text, text.removeprefix(GUARD)):
            if label in self._ids:
                return [self._ids[label]]
        alike = self._named.get(folded(text), [])
        as_named = [i for i in alike if self._names[i] == text] or alike
        return as_named or self._in_any_case.get(folded(text), [])

    def _problem(self, text: str, suggest: bool = True) -> str:
        if matches := self._matches(text):
            choices = ", ".join(self._labels[i] for i in matches[:MOST_CHOICES])
            return f"{len(matches)} {self._plural} are named {text!r}. Give a label: {choices}."
        if not suggest:
            return f"Unknown {self._kind} {shortened(text)!r}."
        return str(unknown(self._kind, text, dict.fromkeys(self._labels + self._names)))

    def _listed(self, item: object) -> list[int]:
        text = as_typed(item)
        if self._matches(text) and not isinstance(item, Path):
            return [self.find(text)]
        path = as_path(str(item))
        if isinstance(item, Path) or path.is_file():
            return self._in_table(path)
        if kind_of(path) in LIST_FILES and not any(map(self._matches, text.split(","))):
            raise UserError(f"{shortened(text)} is no file, and no {self._kind}.")
        parts = [part.strip() for part in text.split(",")]
        return [*map(self.find, parts if any(map(self._matches, parts)) else [text])]

    def _in_table(self, source: Source) -> list[int]:
        """From whole lines, or else from the column that has the most labels."""
        layouts = [(1, Format(separator="\t")), (2, Format())]
        for least, layout in layouts:
            cells = read_cells(source, least, layout).drop(NAMES_LINE, errors="ignore")
            columns = [own[own != ""].astype("str") for _, own in cells.items()]
            texts = max(columns, key=lambda own: sum(map(bool, map(self._matches, own))))
            if any(map(self._matches, texts)):
                break
        if len(texts) > 1 and not self._matches(first := texts.iloc[0]):
            if plain(first).removesuffix("s") not in LIST_HEADINGS:
                say(f"{name_of(source)}: took {first!r}, which is no {self._kind}, for a heading.")
            texts = texts[1:]
        ids, problems = self.encode(texts)
        for line, problem in problems[problems != ""].items():
            raise UserError(f"{name_of(source)}, line {line}: {problem}")
        return ids.tolist()

    @cached_property
    def _named(self) -> dict[str, list[int]]:
        return _places_by_folded(self._names)

    @cached_property
    def _in_any_case(self) -> dict[str, list[int]]:
        return _places_by_folded(self._labels)


def _places_by_folded(texts: list[str]) -> dict[str, list[int]]:
    places = defaultdict(list)
    for place, text in enumerate(texts):
        places[folded(text)].append(place)
    return dict(places)


class Vocabularies:
    def __init__(self, graph: Graph) -> None:
        self.entities = Vocabulary("entity", graph.entities, graph.names)
        self.relations, self._relations = Vocabulary("relation", graph.relations), graph.relations

    def of(self, role: str) -> Vocabulary:
        return self.relations if role == "relation" else self.entities

    def steps(self, relations: str | Sequence[str]) -> list[int]:
        """Directed relation ids. "^label" is an inverse, unless a relation is spelt that way."""
        texts = [str(x).strip() for x in ([relations] if isinstance(relations, str) else relations)]
        if not 1 <= len(texts) <= MOST_STEPS:
            raise UserError(f"A path has from 1 to {MOST_STEPS} relations, not {len(texts)}.")
        turned = [text.startswith(BACKWARDS) and text not in self._relations for text in texts]
        return [
            self.relations.find(text[back:]) + back * len(self._relations)
            for text, back in zip(texts, turned, strict=True)
        ]

    def encode(self, rows: pd.DataFrame) -> tuple[Ints, pd.Series]:
        """Ids [rows, 3], and each row's first problem or ""."""
        ids, (first, second, third) = zip(
            *(self.of(role).encode(rows[role]) for role in COLUMNS), strict=True
        )
        return np.stack(ids, axis=1), first.mask(first == "", second.mask(second == "", third))


def as_typed(text: object) -> str:
    """In the form that a file's labels are given when they are read."""
    return unicodedata.normalize("NFC", str(text).strip())


def chain_text(steps: Iterable[int], labels: Sequence[str]) -> str:
    return " → ".join(labels[step] for step in steps)
