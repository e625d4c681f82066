"""The order of a report."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from common.console import say
from experiments.report.breakdowns import breakdowns
from experiments.report.cohort import Cohort, Query
from experiments.report.curves import calibration, learning_curves
from experiments.report.dataset import describe
from experiments.report.examples import predictions, reconstructions
from experiments.report.intervals import Estimates
from experiments.report.items import Item, Section
from experiments.report.projection import projection
from experiments.report.results import recipes, results
from experiments.report.summary import summary


def sections_of(cohorts: Sequence[Cohort], queries: Sequence[Query | None]) -> list[Section]:
    """A query says which answers to project, which facts to draw, and which path to follow."""
    opening, parts, described = Section("Summary", []), [], set()
    data, several = [cohort.data for cohort in cohorts], len(cohorts) > 1
    if len(set(data)) < len(data):
        opening.items.append(
            "Runs in different sections were not measured alike: do not compare them."
        )
    for number, (cohort, given) in enumerate(zip(cohorts, queries, strict=True), 1):
        estimates = Estimates(cohort) if cohort.split else None
        opening.items.extend(summary(cohort, estimates))
        query = given or cohort.typical_query()
        own = list(_of_runs(cohort, estimates, query, given))
        if (checksum := cohort.graph.checksum()) not in described:
            own.append(Section("The data", list(describe(cohort.graph, query.start))))
            described.add(checksum)
        about = cohort.data + f" ({', '.join(cohort.runs)})" * (data.count(cohort.data) > 1)
        for title, items in ((section.title, section.items) for section in own):
            title = f"{about}: {title}" if several else title
            parts.append(Section(title, _numbered(items, f"{number}-" * several, "")))
    return [opening, *parts]


def _of_runs(
    cohort: Cohort, estimates: Estimates | None, query: Query, given: Query | None
) -> Iterator[Section]:
    figures = results(cohort, estimates) if estimates else ()
    yield Section("Results", [recipes(cohort), *figures])
    if estimates:
        yield Section("Strengths and weaknesses", list(breakdowns(cohort)))
        yield Section("Calibration", list(calibration(cohort)))
    yield Section("Learning", [learning_curves(cohort)])
    for number, (name, run) in enumerate(cohort.runs.items(), 1):
        say(f"Questioning {name}.")
        items = [predictions(cohort, name), projection(run, query)]
        if run.config["paths"]:
            items += reconstructions(cohort, name, given)
        suffix = f"-{number}" * (len(cohort.runs) > 1)
        yield Section(f"Answers of {name}", _numbered(items, "", suffix))


def _numbered(items: Iterable[Item], before: str, after: str) -> list[Item]:
    """So that no two files have the same name."""
    return [x if isinstance(x, str) else replace(x, name=before + x.name + after) for x in items]
