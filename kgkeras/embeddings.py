"""Labelled vectors: neighbours among them, and their files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from common.arrays import Floats, Ints, largest_among, unit_rows
from common.console import say
from common.graph import Graph
from kgkeras.table_files import WRITERS, write_lines


class Neighbours:
    def __init__(self, vectors: Floats, graph: Graph) -> None:
        self._directions, self._graph = unit_rows(vectors), graph
        self._trained = np.flatnonzero(~graph.untrained)

    def nearest(self, entity: int, top: int | None) -> tuple[Ints, Floats]:
        """The trained entities with the largest cosines, and those."""
        # BLAS would leave its threads spinning, on the cores that TensorFlow needs next.
        cosines = np.vecdot(self._directions, self._directions[entity])
        others = largest_among(cosines, self._trained[self._trained != entity], top)
        return others, cosines[others]

    def table(self, entity: int, top: int | None) -> pd.DataFrame:
        (others, cosines), graph = self.nearest(entity, top), self._graph
        names = {} if graph.names is None else {"name": graph.names[others]}
        return pd.DataFrame({"entity": graph.entities[others], "similarity": cosines, **names})


def _write_numpy(vectors: pd.DataFrame, path: Path) -> None:
    with path.open("wb") as file:  # given a name, NumPy would add a suffix
        np.savez(file, labels=np.array(vectors.index.tolist(), str), vectors=vectors.to_numpy())


def _write_table(suffix: str, vectors: pd.DataFrame, path: Path) -> None:
    WRITERS[suffix](vectors.reset_index(), path)


def _write_word2vec(vectors: pd.DataFrame, path: Path) -> None:
    """The format ends a word at its first space."""
    labels = vectors.index.to_series()
    words = labels.str.replace(r"[ \t\r\n]", "_", regex=True)
    taken = set(labels)
    for label, word in words[words != labels].items():
        while word in taken:
            word += "_"
        taken.add(word)
        words[label] = word
    if changed := (words != labels).sum():
        say(f"word2vec allows no space in a word, so {changed:,} labels have _ in its place.")
    first = "{} {}".format(*vectors.shape)
    write_lines(vectors.set_axis(pd.Index(words)).reset_index(), path, " ", first)


VECTOR_WRITERS: dict[str, Callable[[pd.DataFrame, Path], None]] = {
    "numpy": _write_numpy,
    **{name: partial(_write_table, f".{name}") for name in ("tsv", "csv", "parquet")},
    "word2vec": _write_word2vec,
}
