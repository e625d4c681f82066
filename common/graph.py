"""A knowledge graph: integer arrays and two vocabularies."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse

from common.arrays import Bools, Ints
from common.index import AnswerIndex

SPLITS = ("train", "valid", "test")
COLUMNS = ["head", "relation", "tail"]
#: Before a relation's label, this names its inverse.
BACKWARDS = "^"


@dataclass(frozen=True, eq=False)
class Split:
    """Rows of (head, relation, tail) ids, each marked true or false."""

    triples: Ints
    truth: Bools

    def __len__(self) -> int:
        return len(self.triples)

    @property
    def facts(self) -> Ints:
        return self.triples[self.truth]

    def __getitem__(self, chosen: Ints | Bools | slice) -> Split:
        return Split(self.triples[chosen], self.truth[chosen])

    def __add__(self, other: Split) -> Split:
        triples = np.concatenate([self.triples, other.triples])
        return Split(triples, np.concatenate([self.truth, other.truth]))


@dataclass(frozen=True, eq=False)
class Graph:
    """Three splits over shared vocabularies.

    Ids below `trained_entities` are those of the training facts. Relation `r + R` is the inverse
    of `r`. `names` are readable entity names, where the labels are opaque ids. `benchmark` is set
    only when the files are the published ones, and `descriptions` only when they were asked for.
    `targets` are the relations that figures are about, if not all.
    """

    entities: pd.Index
    relations: pd.Index
    train: Split
    valid: Split
    test: Split
    names: pd.Index | None = None
    benchmark: str | None = None
    descriptions: list[str] | None = None
    targets: tuple[int, ...] = ()

    @cached_property
    def trained_entities(self) -> int:
        return int(self.train.facts[:, [0, 2]].max()) + 1

    @cached_property
    def untrained(self) -> Bools:
        """Marks the entities that are in no training fact."""
        return np.bincount(self.train.facts[:, [0, 2]].ravel(), minlength=len(self.entities)) == 0

    @cached_property
    def untrained_relations(self) -> Bools:
        return np.bincount(self.train.facts[:, 1], minlength=len(self.relations)) == 0

    @property
    def entity_text(self) -> pd.Index:
        return self.entities if self.names is None else self.names

    @cached_property
    def directed_labels(self) -> list[str]:
        """Every relation, and then every inverse."""
        return [*self.relations, *(BACKWARDS + self.relations)]

    @cached_property
    def rows(self) -> Split:
        return self.train + self.valid + self.test

    def aimed(self, rows: Split) -> Split:
        """Those of the rows that count in figures."""
        return rows[np.isin(rows.triples[:, 1], self.targets)] if self.targets else rows

    @cached_property
    def missing(self) -> Split:
        """The validation facts that count in figures, and that training does not have."""
        valid = self.aimed(self.valid)
        return valid[valid.truth & ~self.index(self.train).contains(valid.triples)]

    @cached_property
    def ranges(self) -> scipy.sparse.csr_array:
        """Marks whatever answers each directed relation in training."""
        return self.index(self.train).ranges(2 * len(self.relations))

    def unsplit(self) -> Self:
        """With every row in train."""
        return replace(self, train=self.rows, valid=self.valid[:0], test=self.test[:0])

    def renumbered(self, entity_ids: Ints, relation_ids: Ints) -> Self:
        """With each former id's new one in the rows and targets. The labels must follow."""

        def of(rows: Split) -> Split:
            heads, links, tails = rows.triples.T
            ids = [entity_ids[heads], relation_ids[links], entity_ids[tails]]
            return Split(np.stack(ids, axis=1, dtype=np.int32), rows.truth)

        targets = tuple(sorted(relation_ids[list(self.targets)].tolist()))
        train, valid, test = map(of, (self.train, self.valid, self.test))
        return replace(self, train=train, valid=valid, test=test, targets=targets)

    def labels(self, triples: Ints) -> dict[str, pd.Index]:
        vocabularies = (self.entities, self.relations, self.entities)
        return {role: vocabularies[i][triples[:, i]] for i, role in enumerate(COLUMNS)}

    def labelled(self, triples: Ints) -> pd.DataFrame:
        return pd.DataFrame(self.labels(triples))

    def named(self, names: Mapping[str, str]) -> Self:
        texts = [names.get(label, label) for label in self.entities.tolist()]
        return replace(self, names=pd.Index(texts))

    def described(self, texts: Mapping[str, str]) -> Self:
        return replace(self, descriptions=[texts.get(label, "") for label in self.entities])

    def both_directions(self, triples: Ints) -> Ints:
        """The triples, followed by (tail, inverse relation, head) for each."""
        return np.concatenate([triples, invert(triples, len(self.relations))])

    def index(self, *splits: Split) -> AnswerIndex:
        """The answers that the facts of `splits` give, in both directions."""
        facts = np.concatenate([split.facts for split in splits])
        return AnswerIndex(self.both_directions(facts), len(self.entities))

    def checksum(self) -> str:
        """SHA-256 of the labels, texts and splits."""
        labels = [self.entities.tolist(), self.relations.tolist(), self.entity_text.tolist()]
        digest = hashlib.sha256(json.dumps([*labels, self.descriptions, self.targets]).encode())
        for split in (self.train, self.valid, self.test):
            digest.update(hashlib.sha256(split.triples.tobytes() + split.truth.tobytes()).digest())
        return digest.hexdigest()


def invert(triples: Ints, relations: int) -> Ints:
    """(tail, r + R, head) for each (head, r, tail)."""
    return triples[:, ::-1] + np.array([0, relations, 0], triples.dtype)


def encode(rows: pd.DataFrame, entities: pd.Index, relations: pd.Index) -> Split:
    """Turn labelled rows into ids. A label that its vocabulary lacks becomes -1."""
    ids = []
    for role, vocabulary in zip(COLUMNS, (entities, relations, entities), strict=True):
        codes, labels = _distinct(rows[role])
        places = pc.index_in(labels, pa.array(vocabulary, pa.large_string()))
        ids.append(places.fill_null(-1).to_numpy()[codes])
    return Split(np.stack(ids, axis=1).astype(np.int32), rows["truth"].to_numpy(bool))


def build_graph(tables: Mapping[str, pd.DataFrame]) -> Graph:
    """Number the labels of the splits' tables (head, relation, tail, truth) in sorted order."""

    def vocabulary(*roles: str) -> pd.Index:
        parts = [_distinct(rows[role])[1] for rows in tables.values() for role in roles]
        return pd.Index(pa.concat_arrays(parts).unique().sort(), dtype="str")

    entities, relations = vocabulary("head", "tail"), vocabulary("relation")
    splits = {name: encode(rows, entities, relations) for name, rows in tables.items()}
    train, valid, test = (splits.get(name, splits["train"][:0]) for name in SPLITS)
    return Graph(entities, relations, train, valid, test)


def training_labels_first(graph: Graph) -> Graph:
    """Renumber, so that the ids of each split's new labels follow those of the splits before."""
    groups = [graph.train.facts, graph.train.triples, graph.valid.triples, graph.test.triples]

    def order(count: int, columns: list[int]) -> Ints:
        first_group = np.zeros(count, np.int8)
        for number, triples in reversed(list(enumerate(groups))):
            first_group[triples[:, columns]] = number
        return np.argsort(first_group, kind="stable")

    entities, relations = order(len(graph.entities), [0, 2]), order(len(graph.relations), [1])
    renumbered = graph.renumbered(*(np.argsort(x).astype(np.int32) for x in (entities, relations)))
    return replace(
        renumbered, entities=graph.entities[entities], relations=graph.relations[relations]
    )


def _distinct(column: pd.Series) -> tuple[Ints, pa.Array]:
    codes, labels = pd.factorize(column)
    array = pa.array(pd.Series(labels).astype("str"), pa.large_string())
    return codes, array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
