"""The figures by relation, by an entity's degree, and for entities unseen in training."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from experiments.report.cohort import Cohort
from experiments.report.drawing import bars, legend, panels
from experiments.report.items import Item, Plot, Table

MOST_DRAWN = 20
#: Where each class of degrees starts.
DEGREES = np.array([0, 1, 2, 4, 8, 16, 32, 64, 256, 1024])
COUNT, UNSEEN = "count", "unseen"


def by_relation(cohort: Cohort, values: pd.DataFrame) -> pd.DataFrame:
    """The count and the means of `values`, for the commonest relation first."""
    labels = cohort.graph.relations
    table = _grouped(values, labels[cohort.cases[:, 1] % len(labels)])
    return table.sort_values(COUNT, ascending=False, kind="stable")


def by_degree(cohort: Cohort, column: int) -> pd.DataFrame:
    """By the training facts of the subject (0) or of the answer (2)."""
    graph = cohort.graph
    degrees = np.bincount(graph.train.facts[:, [0, 2]].ravel(), minlength=len(graph.entities))
    spans = (f"{low}-{high - 1}" for low, high in pairwise(DEGREES[2:]))
    names = [UNSEEN, "1", *spans, f"{DEGREES[-1]}+"]
    classes = np.searchsorted(DEGREES, degrees[cohort.cases[:, column]], "right") - 1
    return _grouped(cohort.credits, pd.Categorical.from_codes(classes, names))


def by_novelty(cohort: Cohort) -> pd.DataFrame:
    """Under True, the cases with an entity that is in no training fact."""
    return _grouped(cohort.credits, cohort.graph.untrained[cohort.cases[:, [0, 2]]].any(1))


def breakdowns(cohort: Cohort) -> Iterator[Item]:
    yield from _relations(cohort)
    yield from _degrees(cohort)
    if True in (novelty := by_novelty(cohort)).index:
        novelty = novelty.rename({False: "both seen in training", True: "one or both unseen"})
        caption = f"The {cohort.metric} by whether training has the fact's entities."
        yield _table(cohort, "unseen", caption, "entities", novelty)
    else:
        yield "Every held-out entity occurs in training."


def _relations(cohort: Cohort) -> Iterator[Item]:
    figure_name = "hits@1" if cohort.is_ranking else "accuracy"
    table = by_relation(cohort, cohort.outcomes == 1)
    shown = table.iloc[:MOST_DRAWN]
    figure, (axes,) = panels(1, len(shown) * (0.1 + 0.07 * cohort.outcomes.shape[1]) + 0.6)
    legend(figure, bars(axes, shown.drop(columns=COUNT), cohort.colours))
    counts = axes.secondary_yaxis("right")
    counts.set_ticks(range(len(shown)), [f"{count:,}" for count in shown[COUNT]])
    counts.set_ylabel(cohort.unit)
    axes.set(xlabel=figure_name, xlim=(0, 1))
    which = "each relation" if len(table) == len(shown) else f"the {MOST_DRAWN} commonest relations"
    yield Plot("relations", f"The {figure_name} of {which}.", figure)
    yield _table(cohort, "relations", f"The {figure_name} of each relation.", "relation", table)
    if cohort.is_ranking:
        table = by_relation(cohort, cohort.credits)
        yield _table(cohort, "relations-mrr", "The MRR of each relation.", "relation", table)
    else:
        yield _thresholds(cohort, table.index)


def _thresholds(cohort: Cohort, relations: pd.Index) -> Table:
    table, ids = (
        pd.DataFrame({"relation": relations}),
        cohort.graph.relations.get_indexer(relations),
    )
    for name, run in cohort.runs.items():
        fitted = run.folder.read_calibration().thresholds
        is_fitted = fitted is not None and run.config["settings"]["threshold"] == "fitted"
        table[name] = fitted[ids] if is_fitted else 0.0  # type: ignore[index]
    caption = "The score above which the model alone takes a triple for true."
    return Table("thresholds", caption, table)


def _degrees(cohort: Cohort) -> Iterator[Item]:
    roles = ("given entity", "answer") if cohort.is_ranking else ("head", "tail")
    tables = {role: by_degree(cohort, 2 * place) for place, role in enumerate(roles)}
    figure, every = panels(2, 3.0)
    for axes, (role, table) in zip(every, tables.items(), strict=True):
        handles = {
            method: axes.plot(list(table.index), table[method], "o-", color=own, clip_on=False)[0]
            for method, own in zip(cohort.outcomes, cohort.colours, strict=True)
        }
        axes.set(xlabel=f"training facts of the {role}", ylabel=cohort.metric, ylim=(0, 1))
        axes.tick_params("x", labelrotation=45)
    legend(figure, handles)
    caption = f"The {cohort.metric} by how many training facts an entity has."
    yield Plot("degrees", caption, figure)
    joined = pd.concat([own.rename(f"{role}: {{}}".format) for role, own in tables.items()])
    yield _table(cohort, "degrees", caption, "training facts", joined)


def _grouped(values: pd.DataFrame, keys: object) -> pd.DataFrame:
    groups = values.groupby(keys, observed=True)
    return pd.concat([groups.size().rename(COUNT), groups.mean()], axis=1)


def _table(cohort: Cohort, name: str, caption: str, heading: str, rows: pd.DataFrame) -> Table:
    rows = rows.rename(columns={COUNT: cohort.unit}).set_axis(rows.index.astype("str"))
    return Table(name, caption, rows.reset_index(names=heading))
