"""The overall figures, beside the baseline's and the published ones."""

from collections.abc import Iterator

import pandas as pd

from experiments.provenance import recipe_used, text_used
from experiments.published import HEADINGS, PUBLISHED, THESIS_CAVEAT
from experiments.published_paths import PATH_MEASURES, path_measures, published_paths
from experiments.report.cohort import POPULARITY, SPLIT_NAMES, Cohort
from experiments.report.intervals import Estimates
from experiments.report.items import Item, Table

WITH_INTERVAL = ("MRR", "hits@1", "hits@10", "accuracy")


def recipes(cohort: Cohort) -> Table:
    rows = [
        {
            "run": name,
            "folder": run.folder.path.name,
            "model": run.config["model"],
            "recipe": recipe_used(run.config),
            "text": text_used(run.config),
            "evidence": "yes" if run.has_evidence else "no",
            "seed": run.config["seed"],
            "epoch": run.metrics.get("epochs", {}).get("kept"),
            "seconds": run.metrics.get("seconds", {}).get("total"),
        }
        for name, run in cohort.runs.items()
    ]
    caption = "What each run used, and the epoch that it kept."
    table = pd.DataFrame(rows)
    table = table.drop(columns="folder") if table["folder"].equals(table["run"]) else table
    return Table("runs", caption, table, ("epoch", "seconds"))


def results(cohort: Cohort, estimates: Estimates) -> Iterator[Item]:
    table = pd.DataFrame({"method": cohort.outcomes.columns})
    for figure in estimates.figures:
        table[figure] = estimates.means[figure].to_numpy()
        if figure in WITH_INTERVAL:
            bounds = [estimates.interval(figure, own) for own in table["method"]]
            table[[f"{figure} from", f"{figure} to"]] = bounds
    how = "Filtered ranks of heads and tails" if cohort.is_ranking else "Verdicts"
    yield Table(
        "results",
        f"{how}, on {len(cohort.rows):,} {SPLIT_NAMES[str(cohort.split)]} rows{cohort.scope}. The "
        "95% intervals are from a bootstrap over those rows, and leave out the spread between "
        "seeds. Popularity scores an answer by how often its relation has it. Evidence is fitted "
        "on validation data.",
        table,
    )
    yield _differences(cohort, estimates)
    if cohort.split == "test":
        yield from _published(cohort)
    yield from _paths(cohort)


def _differences(cohort: Cohort, estimates: Estimates) -> Table:
    means = estimates.means[cohort.metric]
    best = means.drop(POPULARITY).idxmax()
    rows = [
        (other, means[best] - means[other], *estimates.interval(cohort.metric, best, other))
        for other in means.index.drop(best)
    ]
    columns = ["method", "difference", "95% from", "95% to"]
    caption = f"By how much {best} exceeds each other method in {cohort.metric}, on the same rows."
    return Table("differences", caption, pd.DataFrame(rows, columns=columns))


def _published(cohort: Cohort) -> Iterator[Table]:
    benchmark = next(iter(cohort.runs.values())).config["benchmark"]
    theirs = [
        {"source": row.source, "text": "yes" if row.uses_words else "no", **figures}
        for row in PUBLISHED
        if (figures := row.figures.get(benchmark)) and ("accuracy" in figures) != cohort.is_ranking
    ]
    if theirs and not cohort.graph.targets:
        ours = [
            {
                "source": f"this report: {name}",
                "text": "no" if run.config["words"] == "none" else "yes",
                **run.metrics["test"],
            }
            for name, run in cohort.runs.items()
        ]
        columns = list({name: None for row in reversed(theirs) for name in row})
        table = pd.DataFrame(ours + theirs, columns=columns).rename(columns=HEADINGS)
        caption = "Published test figures beside ours, all of the model alone."
        yield Table("published", caption + f" {THESIS_CAVEAT}" * cohort.is_ranking, table)


def _paths(cohort: Cohort) -> Iterator[Table]:
    rows, split = [], str(cohort.split)
    for name, run in cohort.runs.items():
        if "paths" in run.metrics[split]:
            stages = path_measures(run.metrics, split)
            if split == "test":
                theirs = published_paths(run.config["benchmark"], run.config["model"])
                stages |= {f"published {stage}": own for stage, own in theirs.items()}
            rows += [{"run": name, "stage": stage, **own} for stage, own in stages.items()]
    if rows:
        caption = (
            "Path queries. MQ is the mean quantile, and an edge is a path of one step. Published "
            "figures are of Guu et al. (2015), without text and on their own walks."
        )
        yield Table("paths", caption, pd.DataFrame(rows, columns=["run", "stage", *PATH_MEASURES]))
