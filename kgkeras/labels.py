"""From the labels that a user types, or has in a file, to a run's ids."""

import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd

from common.errors import UserError, unknown
from common.graph import COLUMNS, Graph, Split, encode
from common.triple_files import read_triples


def find_label(kind: str, label: str, labels: pd.Index, names: pd.Index | None = None) -> int:
    """The id of a label or, failing that, of a name that only one label has."""
    label = unicodedata.normalize("NFC", str(label).strip())
    if label in labels:
        return int(labels.get_indexer(pd.Index([label]))[0])
    if names is None:
        raise unknown(kind, label, labels.tolist())
    matches = np.flatnonzero(names == label)
    if len(matches) > 1:
        choices = ", ".join(labels[matches[:20]])
        raise UserError(f"{len(matches)} entities are named {label!r}. Give a label: {choices}.")
    if not len(matches):
        raise unknown(kind, label, [*labels, *names.unique()])
    return int(matches[0])


def read_split(source: Path | pd.DataFrame, graph: Graph) -> Split:
    """Further triples over the graph's vocabularies."""
    rows = read_triples(source)
    split = encode(rows, graph.entities, graph.relations)
    for row, column in np.argwhere(split.triples < 0)[:1]:
        role = COLUMNS[column]
        labels = graph.relations if role == "relation" else graph.entities
        problem = unknown(role, rows[role].iloc[row], labels.tolist())
        raise UserError(f"{rows.attrs['source']}, line {rows.index[row]}: {problem}")
    return split
