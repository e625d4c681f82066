"""Counting what a graph holds, and finding what would hurt its figures."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from common.arrays import Ints
from common.console import counted
from common.datasets import Data, read_graph
from common.graph import SPLITS, Graph
from common.index import AnswerIndex
from common.reading.options import DataOptions
from common.reading.tables import name_of
from common.restatements import Restatements
from common.spelling import spelling_variants, warning_about
from common.splitting import HELD_OUT_SHARE, Holdable
from paths_tf.files import refuse_paths

Report = dict[str, Any]
MOST_LISTED, MOST_QUOTED = 100, 3


def inspect(data: Data, **options: Any) -> Report:
    """Counts, and `warnings` that put the harmful ones into words. Options are as in `train`."""
    graph, names, missing = read_graph(data, DataOptions.of(options))
    refuse_paths(graph, name_of(data))
    rows = graph.rows
    facts, false = _distinct(rows.facts), _distinct(rows.triples[~rows.truth])
    restatements = Restatements(facts, len(graph.relations))
    splits = {name: getattr(graph, name) for name in SPLITS if name not in missing}
    by_relation = pd.Series(
        np.bincount(facts[:, 1], minlength=len(graph.relations)), graph.relations
    )
    report = {
        "entities": len(graph.entities),
        "relations": len(graph.relations),
        "triples": len(facts),
        "false_triples": len(false),
        "named_entities": len(names.keys() & graph.entities.tolist()) if names else 0,
        "rows": {name: len(own) for name, own in splits.items()},
        "duplicates": sum(
            len(own) - len(_distinct(np.column_stack([own.triples, own.truth])))
            for own in splits.values()
        ),
        "contradictions": int(AnswerIndex(facts, len(graph.entities)).contains(false).sum()),
        "self_loops": int(np.sum(facts[:, 0] == facts[:, 2])),
        "entities_with_one_fact": int(np.sum(np.bincount(facts[:, [0, 2]].ravel()) == 1)),
        "case_variants": spelling_variants(graph),
        "restating_relations": _restating(restatements, graph.relations),
        "held_out": _leaks(
            graph, facts, restatements, [name for name in splits if name != "train"]
        ),
        "triples_by_relation": by_relation.sort_values(ascending=False, kind="stable").to_dict(),
    }
    if "valid" in missing:
        report["can_be_held_out"] = Holdable(graph.train, 0, graph.targets).share
    report["warnings"] = list(_warnings(report))
    return report | {"case_variants": report["case_variants"][:MOST_LISTED]}


def _distinct(rows: Ints) -> Ints:
    return pd.DataFrame(rows).drop_duplicates().to_numpy()


def _restating(restatements: Restatements, relations: pd.Index) -> list[Report]:
    count, table = len(relations), restatements.table.sort_values("share", ascending=False)
    found: dict[tuple[int, int, bool], Report] = {}
    for own, other, share in table[table["relation"] < count].itertuples(index=False):
        backward, other = divmod(other, count)
        kind = "symmetric" if own == other else "inverse" if backward else "duplicate"
        entry = {
            "relation": relations[own],
            "other": relations[other],
            "kind": kind,
            "share": share,
        }
        found.setdefault((min(own, other), max(own, other), backward), entry)
    return list(found.values())


def _leaks(graph: Graph, facts: Ints, restatements: Restatements, splits: list[str]) -> Report:
    if not splits:
        return {}
    trained, places = graph.index(graph.train), pd.MultiIndex.from_arrays(facts.T)
    groups = restatements.groups()
    stated_in_train = np.bincount(groups, trained.contains(facts)) > 0
    leaks = {}
    for name in splits:
        own = getattr(graph, name).facts
        repeated = trained.contains(own)
        restated = stated_in_train[groups[places.get_indexer(pd.MultiIndex.from_arrays(own.T))]]
        ends = np.unique(getattr(graph, name).triples[:, [0, 2]])
        leaks[name] = {
            "facts": len(own),
            "in_train": int(repeated.sum()),
            "restated_in_train": int(np.sum(restated & ~repeated)),
            "unseen_entities": int(graph.untrained[ends].sum()),
        }
    return leaks


def _warnings(report: Report) -> Iterator[str]:
    if count := report["duplicates"]:
        yield f"{count:,} rows are duplicates of another in their file."
    if count := report["contradictions"]:
        yield f"{count:,} triples are marked both true and false. They count as facts."
    if variants := report["case_variants"]:
        yield warning_about(variants)
    if pairs := [own for own in report["restating_relations"] if own["kind"] != "symmetric"]:
        examples = "; ".join(
            "{relation!r} and {other!r} ({kind}, {share:.0%})".format(**own)
            for own in pairs[:MOST_QUOTED]
        )
        yield f"In {counted(len(pairs), 'pair')} of relations, one restates the other: {examples}."
    for name, own in report["held_out"].items():
        if count := own["unseen_entities"]:
            yield f"{count:,} entities of {name} are unseen in training, and cannot be learned."
        if count := own["in_train"]:
            yield f"{count:,} {name} facts are in train too, which flatters the figures."
        if count := own["restated_in_train"]:
            yield (
                f"{count:,} {name} facts ({count / own['facts']:.0%}) leak: train has them under "
                "an inverse, duplicate or symmetric relation."
            )
    if (share := report.get("can_be_held_out", 1)) < 3 * HELD_OUT_SHARE:
        yield f"Only {share:.1%} of the rows can be held out: the others are a label's last."
