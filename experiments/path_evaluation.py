"""Judging a run's models on path queries."""

from collections.abc import Callable
from typing import Any

from common.arrays import random_stream
from common.graph import Graph, Split
from common.scoring import ModelScorer
from experiments.run_folder import SINGLE, RunFolder
from paths_tf.edges import Edges
from paths_tf.metrics import Method, PathJudge
from paths_tf.paths import Paths
from paths_tf.scoring import Composer, InDegree
from paths_tf.settings import EDGE, FIGURES, INDUCTION, KINDS
from paths_tf.walker import Walker

MONITORED_PATHS = 4000


def path_monitor(graph: Graph, valid: Paths, scorer: ModelScorer) -> Callable[[], dict[str, float]]:
    sample = valid[random_stream(0, "monitor").permutation(len(valid))[:MONITORED_PATHS]]
    judge, composer = PathJudge(sample, _edges(graph), _edges(graph, graph.valid)), Composer(scorer)

    def measure() -> dict[str, float]:
        scorer.refresh()
        found = judge.measure({"model": dict.fromkeys(KINDS, composer)})["model"]
        return {f"val_{name}": found[name] for name in FIGURES if name in found}

    return measure


def path_figures(
    folder: RunFolder, graph: Graph, scorer: ModelScorer, split: str, temperature: float | None
) -> dict[str, dict[str, Any]]:
    """Of COMP and SINGLE by their vectors and, given a temperature, of the methods with proofs."""
    train, degree = _edges(graph), InDegree(graph)
    judge = PathJudge(folder.read_paths(split), train, _edges(graph, getattr(graph, split)))
    comp, single = Composer(scorer), Composer(ModelScorer(folder.read_model(SINGLE)))
    methods: dict[str, Method] = {
        "comp": dict.fromkeys(KINDS, comp),
        "single": dict.fromkeys(KINDS, single),
    }
    if temperature:
        # Proved answers come first, and no negative is proved. One step keeps the model's order.
        methods["with_evidence"] = {INDUCTION: Walker(train, scorer, temperature, comp), EDGE: comp}
        methods["popularity"] = {INDUCTION: degree, EDGE: degree}
    figures = judge.measure(methods)
    after, before = figures["comp"], figures["single"]
    after["error_reduction"] = {
        name: (after[name] - before[name]) / (1 - before[name])
        for name in FIGURES
        if before.get(name, 1) < 1
    }
    return figures


def _edges(graph: Graph, *held_out: Split) -> Edges:
    return Edges(graph.index(graph.train, *held_out), len(graph.relations))
