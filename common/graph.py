"""A knowledge graph: integer arrays and two vocabularies."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from common.arrays import Bools, Ints
from common.index import AnswerIndex

SPLITS = ("train", "valid", "test")
COLUMNS = ["head", "relation", "tail"]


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


@dataclass(frozen=True, eq=False)
class Graph:
    """Three splits over shared vocabularies.

    Ids below `trained_entities` are those of the training facts. Relation `r + R` is the inverse
    of `r`. `names` are readable entity names, where the labels are opaque ids. `benchmark` is set
    only when the files are the published ones, and `descriptions` only when they were asked for.
    """

    entities: pd.Index
    relations: pd.Index
    train: Split
    valid: Split
    test: Split
    names: pd.Index | None = None
    benchmark: str | None = None
    descriptions: list[str] | None = None

    @cached_property
    def trained_entities(self) -> int:
        return int(self.train.facts[:, [0, 2]].max()) + 1

    @property
    def entity_text(self) -> pd.Index:
        return self.entities if self.names is None else self.names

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
        digest = hashlib.sha256(json.dumps([*labels, self.descriptions]).encode())
        for split in (self.train, self.valid, self.test):
            digest.update(hashlib.sha256(split.triples.tobytes() + split.truth.tobytes()).digest())
        return digest.hexdigest()


def invert(triples: Ints, relations: int) -> Ints:
    """(tail, r + R, head) for each (head, r, tail)."""
    return triples[:, ::-1] + np.array([0, relations, 0], triples.dtype)


def encode(rows: pd.DataFrame, entities: pd.Index, relations: pd.Index) -> Split:
    """Turn labelled rows into ids. A label that its vocabulary lacks becomes -1."""
    vocabularies = zip(COLUMNS, (entities, relations, entities), strict=True)
    ids = [vocabulary.get_indexer(pd.Index(rows[column])) for column, vocabulary in vocabularies]
    return Split(np.stack(ids, axis=1).astype(np.int32), rows["truth"].to_numpy(bool))


def build_graph(
    tables: Mapping[str, pd.DataFrame],
    names: Mapping[str, str] | None = None,
    benchmark: str | None = None,
) -> Graph:
    """Number the labels of the three splits' tables (head, relation, tail, truth)."""
    train = tables["train"]
    in_order = [train[train["truth"]], *(tables[split] for split in SPLITS)]
    entities = _vocabulary([pd.concat([rows["head"], rows["tail"]]) for rows in in_order])
    relations = _vocabulary([rows["relation"] for rows in in_order])
    return Graph(
        entities,
        relations,
        **{split: encode(tables[split], entities, relations) for split in SPLITS},
        names=pd.Index([names.get(label, label) for label in entities]) if names else None,
        benchmark=benchmark,
        descriptions=None,
    )


def _vocabulary(groups: list[pd.Series]) -> pd.Index:
    """Each group's new labels, sorted, so that later groups never move an earlier id."""
    return pd.Index(pd.concat([group.drop_duplicates().sort_values() for group in groups]).unique())
