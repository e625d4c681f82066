"""Labels that differ only in their case or their spaces."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from common.arrays import Ints
from common.console import counted
from common.graph import COLUMNS, Graph

MOST_QUOTED = 3


def folded(label: str) -> str:
    return " ".join(label.casefold().split())


def spelling_variants(graph: Graph) -> list[list[str]]:
    """Each set of relations, and then of entities, that fold to the same."""
    found = []
    for labels in (graph.relations, graph.entities):
        groups = _groups(labels)
        alike = np.bincount(groups)[groups] > 1
        found += labels[alike].to_series().groupby(groups[alike]).agg(list).tolist()
    return found


def warning_about(variants: list[list[str]]) -> str:
    examples = "; ".join(", ".join(map(repr, own)) for own in variants[:MOST_QUOTED])
    return (
        f"Labels that differ only in case or spaces stay apart, in {counted(len(variants), 'set')}"
        f": {examples}. If they mean the same, add --merge_variants."
    )


def merge_variants(graph: Graph) -> Graph:
    """Each set takes its commonest spelling, and of equals the first."""
    triples = graph.rows.triples
    entities, entity_ids = _merged(graph.entities, triples[:, [0, 2]].ravel())
    relations, relation_ids = _merged(graph.relations, triples[:, 1])
    renumbered = graph.renumbered(entity_ids, relation_ids)
    return replace(renumbered, entities=entities, relations=relations)


def respelt(labels: Iterable[str], vocabulary: Iterable[str]) -> list[str]:
    """Each as the first of the vocabulary that folds to the same, if one does."""
    spellings = {folded(own): own for own in reversed(list(vocabulary))}
    return [spellings.get(folded(label), label) for label in labels]


def by_merged_label(texts: Mapping[str, str], graph: Graph) -> dict[str, str]:
    """A text under any spelling of an entity is that entity's."""
    return dict(zip(respelt(texts, graph.entities), texts.values(), strict=True)) | dict(texts)


def spelt_alike(graph: Graph, seen: pd.DataFrame) -> tuple[Graph, pd.DataFrame]:
    """A merged graph in the spelling of some labelled facts, and those facts merged likewise."""
    ends = pd.concat([seen["head"], seen["tail"]]).value_counts().index
    entities = pd.Index(respelt(graph.entities, ends))
    relations = pd.Index(respelt(graph.relations, seen["relation"].value_counts().index))
    pairs = zip(COLUMNS, (entities, relations, entities), strict=True)
    facts = pd.DataFrame({role: respelt(seen[role], own) for role, own in pairs})
    return replace(graph, entities=entities, relations=relations), facts


def _merged(labels: pd.Index, uses: Ints) -> tuple[pd.Index, Ints]:
    """The labels that stay, and each former one's place among them."""
    groups, counts = _groups(labels), np.bincount(uses, minlength=len(labels))
    chosen = pd.Series(counts).groupby(groups).idxmax().to_numpy()
    kept, places = np.unique(chosen[groups], return_inverse=True)
    return labels[kept], places


def _groups(labels: pd.Index) -> Ints:
    return pd.factorize(np.array([*map(folded, labels.tolist())], object))[0]
