"""What a user should hear of their data before its figures."""

from collections.abc import Mapping

from common.console import say
from common.graph import Graph, Split
from common.spelling import spelling_variants, warning_about
from experiments.job import Job


def announce(job: Job) -> None:
    graph = job.graph
    line = (
        f"{job.data}: {len(graph.entities):,} entities, {len(graph.relations):,} relations; "
        f"{graph.train.truth.sum():,} training facts, {len(graph.valid):,} validation and "
        f"{len(graph.test):,} test rows."
    )
    if not graph.aimed(graph.valid).truth.any():
        line += " There is nothing to validate on, so the model is trained without evaluation."
    say(line)
    if not graph.benchmark and (variants := spelling_variants(graph)):
        say(warning_about(variants))
    warn_of_training_facts(graph, {"the validation": graph.valid, "the test": graph.test})


def warn_of_training_facts(graph: Graph, splits: Mapping[str, Split]) -> None:
    trained = graph.index(graph.train)
    for which, rows in splits.items():
        if seen := trained.contains(rows.facts).sum():
            say(f"{seen:,} of {which} triples are training facts, which flatters the figures.")
