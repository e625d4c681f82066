"""Measuring a finished run, on its test split or on a user's triples."""

from common.console import say
from common.errors import UserError
from common.graph import Graph, Split
from common.reading.options import Format
from common.reading.tables import Source
from common.reading.triples import read_triples
from common.runtime import start_tensorflow
from common.settings import Metrics
from experiments.stored_run import StoredRun
from kgkeras.labels import Vocabularies
from kgkeras.notices import warn_of_training_facts


def read_split(source: Source, layout: Format, labels: Vocabularies) -> Split:
    read = read_triples(source, layout)
    ids, problems = labels.encode(read.rows)
    for line, problem in problems[problems != ""].items():
        raise UserError(f"{read.source}, line {line}: {problem}")
    return Split(ids, read.rows["truth"].to_numpy(bool))


def measure(run: StoredRun, given: Split | None, completion: bool, evidence: bool) -> Metrics:
    graph, settings = run.learned, run.folder.read_settings()
    rows = run.graph.aimed(run.graph.test) if given is None else given
    _require_measurable(run, rows)
    warn_of_training_facts(graph, {"these": rows})

    start_tensorflow()
    from experiments.evaluation import Judge
    from experiments.path_evaluation import path_figures
    from kgkeras.new_facts import completion_precision

    knowledge = run.knowledge(settings.task, evidence)
    if knowledge is not run.alone:
        _warn_of_fitted_facts(graph, rows)
    judge = Judge.for_test(knowledge.scorer, graph, settings, rows)
    metrics = judge.report(rows, knowledge.calibration).figures
    if given is None and run.config["paths"]:
        metrics["paths"] = path_figures(run.folder, graph, run.scorer, "test", None)["comp"]
    return metrics | completion_precision(knowledge, rows.facts) if completion else metrics


def _require_measurable(run: StoredRun, rows: Split) -> None:
    if not rows.truth.any():
        raise UserError("There are no true triples to evaluate. Give a file that has some.")
    graph = run.learned
    if "refit" in run.metrics and (seen := graph.index(graph.train).contains(rows.facts).sum()):
        raise UserError(
            f"This run was refitted, and has learned {seen:,} of these facts. Give a file of "
            "new ones. What was measured before the refit is in metrics.json."
        )


def _warn_of_fitted_facts(graph: Graph, rows: Split) -> None:
    if count := graph.index(graph.valid).contains(rows.facts).sum():
        say(
            f"The evidence was fitted on {count:,} of these facts, which flatters it. metrics.json "
            "has its cross-fitted figures, under valid_with_evidence."
        )
