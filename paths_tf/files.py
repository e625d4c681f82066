"""Guu, Miller and Liang's path files: source, relations between commas, and target."""

from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from common.datasets import read_names
from common.errors import UserError
from common.graph import SPLITS, Graph, build_graph, training_labels_first
from common.reading.folders import read_split_file
from common.reading.options import DataOptions
from common.reading.triples import Triples
from paths_tf.paths import NO_STEP, Paths, PathSplits
from paths_tf.settings import MOST_STEPS

INVERSE = "**"


def refuse_paths(graph: Graph, source: str) -> None:
    """Read as facts, each distinct path would be a relation."""
    if _are_paths(set(graph.relations)):
        raise UserError(
            f"{source} holds paths. Put them in a folder as train, dev and test, and give that to "
            "kgkeras train --paths."
        )


def read_path_files(
    files: Mapping[str, Path], options: DataOptions
) -> tuple[Graph, PathSplits] | None:
    """The examples of one step are the graph's facts. None if the files hold facts alone."""
    parts = {name: read_split_file(files[name], options, False) for name in SPLITS if name in files}
    if not _are_paths({x for part in parts.values() for x in part.rows["relation"].unique()}):
        return None
    if options.merge_variants:
        raise UserError(
            "--merge_variants does not go with files of paths. Spell their labels alike."
        )
    edges = {name: _edges(part.rows) for name, part in parts.items()}
    if not edges["train"]["truth"].any():
        raise UserError(f"{files['train']} has no path of one step, and so no graph.")
    graph = training_labels_first(build_graph(edges))
    names = read_names(graph, parts, options.entity_names or files.get("names"), options)
    paths = {name: _encode(part, graph) for name, part in parts.items()}
    splits = PathSplits(*(paths.get(name, paths["train"][:0]) for name in SPLITS))
    return graph.named(names) if names else graph, splits


def _are_paths(labels: Collection[str]) -> bool:
    """Whether a label is made of other labels, or of their inverses."""
    return any(
        all(_has(labels, step.removeprefix(INVERSE)) for step in label.split(","))
        for label in labels
        if "," in label or (label.startswith(INVERSE) and label[2:] in labels)
    )


def _has(labels: Collection[str], relation: str) -> bool:
    return relation in labels or INVERSE + relation in labels


def _edges(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows[~rows["relation"].str.contains(",")]
    head, relation, tail = (rows[role].astype("str") for role in ("head", "relation", "tail"))
    turned = relation.str.startswith(INVERSE)
    ends = {"head": head.mask(turned, tail), "tail": tail.mask(turned, head)}
    return rows.assign(**ends, relation=relation.str.removeprefix(INVERSE)).drop_duplicates()


def _encode(part: Triples, graph: Graph) -> Paths:
    rows, (codes, texts) = part.rows, pd.factorize(part.rows["relation"])
    ids = {label: i for i, label in enumerate([*graph.relations, *(INVERSE + graph.relations)])}
    routes = [[ids.get(step.strip(), -2) for step in text.split(",")] for text in texts]
    if (width := max(map(len, routes))) > MOST_STEPS:
        raise UserError(f"{part.source} has a path of {width} steps. The limit is {MOST_STEPS}.")
    padded = [[NO_STEP] * (width - len(route)) + route for route in routes]
    steps = np.array(padded, np.int32)[codes]
    known = graph.entities.get_indexer(rows["head"].cat.categories).astype(np.int32)
    sources, targets = (known[rows[role].cat.codes] for role in ("head", "tail"))
    for line in rows.index[(np.minimum(sources, targets) < 0) | (steps < NO_STEP).any(axis=1)]:
        raise UserError(f"{part.source}, line {line}: one of its labels is in no path of one step.")
    return Paths(sources, steps, targets)[rows["truth"].to_numpy()]
