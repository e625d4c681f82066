"""Walks, denotations, metrics and witnesses against brute force, on small random graphs."""

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from common.errors import UserError
from experiments.planning import plan_job
from paths_tf.edges import Edges, members
from paths_tf.metrics import PathJudge
from paths_tf.paths import NO_STEP
from paths_tf.settings import KINDS
from paths_tf.walker import Walker
from paths_tf.walks import generate_paths, random_walks
from paths_tf.witnesses import Witnesses
from tests.support import LookUp, numbered_graph, random_triples, write_rows

ENTITIES, RELATIONS = 24, 3
seeds = st.integers(0, 1000)


def random_graph(seed):
    facts = np.random.default_rng(seed).permutation(
        np.unique(random_triples(seed, 70, ENTITIES, RELATIONS), axis=0)
    )
    return numbered_graph(ENTITIES, RELATIONS, facts[16:], facts[:8], facts[8:16])


def edges_of(graph, *held_out):
    return Edges(graph.index(graph.train, *held_out), RELATIONS)


def edge_set(*splits):
    facts = [fact for split in splits for fact in split.facts.tolist()]
    return {edge for h, r, t in facts for edge in [(h, r, t), (t, r + RELATIONS, h)]}


def reached(edges, source, steps):
    here = {source}
    for step in steps:
        here = {t for h, r, t in edges if r == step and h in here}
    return here


def listed(paths):
    rows = zip(paths.sources.tolist(), paths.steps.tolist(), paths.targets.tolist(), strict=True)
    return [(s, tuple(r for r in steps if r != NO_STEP), t) for s, steps, t in rows]


@given(seeds)
def test_splits_hold_their_facts_and_true_walks_and_share_no_example(seed):
    graph = random_graph(seed)
    parts, seen = generate_paths(graph, seed, walks=3), set()
    for own, paths in zip((graph.train, graph.valid, graph.test), parts, strict=True):
        edges, examples = edge_set(graph.train, own), listed(paths)
        assert [[s, *r, t] for s, r, t in examples if len(r) == 1] == own.facts.tolist()
        assert all(t in reached(edges, s, steps) for s, steps, t in examples)
        assert len(set(examples) - seen) == len(examples)
        seen |= set(examples)
    backwards = listed(parts.train.backwards(RELATIONS))
    assert all(t in reached(edge_set(graph.train), s, steps) for s, steps, t in backwards)


def test_a_walk_draws_a_length_then_a_relation_and_then_a_neighbour():
    graph = numbered_graph(5, 2, [(0, 0, 1), (0, 1, 2), (0, 1, 3), (0, 1, 4)])
    walks = listed(random_walks(graph.index(graph.train), 40_000, np.random.default_rng(0)))
    lengths = np.bincount([len(steps) for _, steps, _ in walks])
    np.testing.assert_allclose(lengths / len(walks), [0, 0, 0.25, 0.25, 0.25, 0.25], atol=0.01)
    ends = [t for s, steps, t in walks if s == 1 and len(steps) == 2]
    np.testing.assert_allclose(np.bincount(ends) / len(ends), [0, 1 / 2, *[1 / 6] * 3], atol=0.04)


@given(seeds)
def test_denotations(seed):
    graph = random_graph(seed)
    paths, edges = generate_paths(graph, seed).test, edge_set(graph.train)
    everyone = np.tile(np.arange(ENTITIES), (len(paths), 1))
    found = members(edges_of(graph).denotations(paths.sources, paths.steps), everyone)
    expected = [reached(edges, s, steps) for s, steps, _ in listed(paths)]
    assert [set(np.flatnonzero(row)) for row in found] == expected


class Coarse:
    """Scores with many ties."""

    table = np.random.default_rng(0).integers(4, size=(ENTITIES, 2 * RELATIONS, ENTITIES))

    def score_paths(self, sources, steps):
        return tf.constant(self.table[sources, steps[:, -1]], tf.float32)


@settings(max_examples=10)
@given(seeds)
def test_metrics(seed):
    graph = random_graph(seed)
    paths, full = generate_paths(graph, seed).test, edge_set(graph.train, graph.test)
    expected = {kind: [] for kind in KINDS}
    for s, steps, t in listed(paths):
        negatives = list({b for _, r, b in full if r == steps[-1]} - reached(full, s, steps))
        scores, proved = Coarse.table[s, steps[-1]], t in reached(edge_set(graph.train), s, steps)
        kind = "length_1" if len(steps) == 1 else "deduction" if proved else "induction"
        if negatives:
            below = scores[negatives] < scores[t]
            expected[kind].append((below.mean(), 1 + np.sum(~below) <= 10))
    judge = PathJudge(paths, edges_of(graph), edges_of(graph, graph.test))
    found = judge.measure({"model": dict.fromkeys(KINDS, Coarse())})["model"]
    every = [row for rows in expected.values() for row in rows]
    for own, rows in [(found, every), *((found[k], v) for k, v in expected.items() if v)]:
        assert [own["mean_quantile"], own["hits@10"]] == pytest.approx(np.mean(rows, axis=0))
    assert (found["examples"], found["left_out"]) == (len(every), len(paths) - len(every))


@given(seeds, st.lists(st.integers(0, 2 * RELATIONS - 1), min_size=1, max_size=4))
def test_every_answer_has_a_path_whose_guesses_are_marked(seed, steps):
    graph, source = random_graph(seed), seed % ENTITIES
    scores = np.random.default_rng(seed).normal(size=(ENTITIES, 2 * RELATIONS, ENTITIES))
    walker, edges = Walker(edges_of(graph), LookUp(scores), 1.0), edge_set(graph.train)
    (walk,) = walker.walk(np.array([source]), np.array([steps]), remember=True)
    witnesses = Witnesses(walker, source, steps, walk.guesses)
    entities, guessed = witnesses.trace(np.arange(ENTITIES))
    assert walk.weights.sum() == pytest.approx(1, abs=1e-4)
    assert set(np.flatnonzero(witnesses.proved)) == reached(edges, source, steps)
    assert (entities[:, 0] == source).all()
    assert (guessed.any(axis=1) != witnesses.proved).all()
    for path, marks in zip(entities.tolist(), guessed.tolist(), strict=True):
        assert marks == [edge not in edges for edge in zip(path, steps, path[1:], strict=False)]


def test_the_authors_files(tmp_path):
    train = [("a", "r", "b"), ("c", "**s", "b"), ("a", "r,s,**s", "b")]
    write_rows(tmp_path / "train", train)
    write_rows(tmp_path / "dev", [("a", "s", "c"), ("c", "**s,r", "b")])
    job = plan_job(tmp_path, None, "fast", {}, "none", 0, paths=True)
    graph = job.graph
    assert graph.labelled(graph.train.facts).to_numpy().tolist() == [[*"arb"], [*"bsc"]]
    assert listed(job.path_splits.valid) == [(0, (1,), 2), (2, (3, 0), 1)]
    with pytest.raises(UserError, match="holds paths"):
        plan_job(tmp_path / "train", None, "fast", {}, "none", 0, paths=True)
    write_rows(tmp_path / "dev", [("a", "s", "c"), ("c", "**s,x", "b")])
    with pytest.raises(UserError, match="line 2"):
        plan_job(tmp_path, None, "fast", {}, "none", 0, paths=True)
