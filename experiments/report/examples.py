"""A run's answers to a few questions, and how it follows a few paths."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from common.arrays import Ints, random_stream, turns_within
from common.questions import EntityQuestions, blocks
from common.ranking import filtered_ranks
from experiments.reconstruction import reconstruction
from experiments.report.cohort import Cohort, Query
from experiments.report.drawing import colour, legend, panels, short
from experiments.report.items import Item, Plot, Table
from experiments.stored_run import StoredRun
from paths_tf.paths import NO_STEP

EXAMPLES, PATHS = 16, 3


def predictions(cohort: Cohort, name: str) -> Table:
    run, graph = cohort.runs[name], cohort.graph
    facts, names = _of_many_relations(cohort.rows.facts), graph.entity_text
    # On validation facts, the evidence would be answering what it was fitted on.
    weighs = run.weighs_evidence("ranking") and cohort.split != "valid"
    scorer = run.knowledge("ranking", weighs).scorer
    hidden = cohort.split == "valid" and "refit" not in run.metrics
    known = graph.index(graph.train + graph.valid if hidden else graph.rows)
    best = pd.Series("", range(len(facts)), "str")
    for block in blocks(EntityQuestions(scorer, graph), facts[:, :2], known, "predicting"):
        found = block.best(1, 1.0)
        best[found.places] = names[found.rows[:, 2]]
    table = pd.DataFrame({"subject": names[facts[:, 0]], "relation": graph.relations[facts[:, 1]]})
    how = "with evidence" if weighs else "by the model alone"
    if "refit" in run.metrics or not cohort.split:
        caption = f"The best new answer {how}. No held-out fact is at hand to check it against."
        return Table("predictions", caption, table.assign(prediction=best))
    ranks = filtered_ranks(scorer, facts, known)
    table["expected"] = names[facts[:, 2]]
    table["prediction"] = best.mask(ranks == 1, table["expected"])
    caption = (
        f"Held-out facts drawn at random from each relation in turn, with the first filtered "
        f"answer {how} and the rank of the expected one."
    )
    return Table("predictions", caption, table.assign(rank=ranks), ("rank",))


def reconstructions(cohort: Cohort, name: str, given: Query | None) -> Iterator[Item]:
    run, names = cohort.runs[name], cohort.graph.entity_text
    queries = [given] if given else _longest_paths(run, cohort.split or "valid")
    if not queries:
        return
    tables = [reconstruction(run, *query) for query in queries]
    figure, every = panels(len(tables), 2.8)
    for axes, query, table in zip(every, queries, tables, strict=True):
        quality = table.pivot(index="step", columns="model", values="quality")
        handles = {
            stage.upper(): axes.plot(quality[stage], "o-", color=colour(i), clip_on=False)[0]
            for i, stage in enumerate(("single", "comp"))
        }
        labels = [short(cohort.graph.directed_labels[step], 22) for step in query.steps]
        axes.set_xticks(quality.index, labels, rotation=30, ha="right")
        axes.set(title=short(names[query.start], 30), ylabel="quality", ylim=(0, 1))
    legend(figure, handles)
    caption = "Reconstruction quality: the mean quantile of the true answers, after each step."
    yield Plot("reconstruction", caption, figure)
    rows = pd.concat(tables, keys=names[[query.start for query in queries]], names=["start"])
    rows["best"] = [
        "; ".join(entity + " ✓" * right for entity, right in zip(*own, strict=True))
        for own in zip(rows["best"], rows.pop("correct"), strict=True)
    ]
    caption = "The five best entities after each step. ✓ marks those that known facts reach."
    yield Table("reconstruction", caption, rows.reset_index("start"))


def _of_many_relations(facts: Ints) -> Ints:
    facts = random_stream(0, "examples").permutation(facts)
    chosen = facts[np.argsort(turns_within(facts[:, 1]), kind="stable")[:EXAMPLES]]
    return chosen[np.argsort(chosen[:, 1], kind="stable")]


def _longest_paths(run: StoredRun, split: str) -> list[Query]:
    paths = run.folder.read_paths(split)
    paths = paths[random_stream(0, "examples").permutation(len(paths))]
    paths = paths[np.argsort(np.sum(paths.steps == NO_STEP, 1), kind="stable")[:PATHS]]
    pairs = zip(paths.sources.tolist(), paths.steps, strict=True)
    return [Query(source, steps[steps != NO_STEP].tolist()) for source, steps in pairs]
