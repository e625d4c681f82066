"""The composable models, their objective and their update rule against NumPy."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from common.blocks import PADDING, BatchPlan
from common.dropout import Training
from common.scoring import ModelScorer
from common.trainer import Trainer
from experiments.baselines.distmult import DistMult
from experiments.baselines.rescal import RESCAL
from experiments.baselines.transe import TransE
from paths_tf.examples import TwoSidedExamples
from paths_tf.margin import TwoSidedMargin
from paths_tf.scoring import Composer
from paths_tf.update import ClippedAdagrad
from paths_tf.walks import generate_paths
from tests.paths_tf.test_graph_paths import (
    ENTITIES,
    RELATIONS,
    edge_set,
    edges_of,
    listed,
    random_graph,
    reached,
)
from tests.support import embedded, scramble

GRAPH = random_graph(0)
PATHS = generate_paths(GRAPH, 0, walks=3).train
STEP = {RESCAL: lambda v, w: w.T @ v, DistMult: np.multiply, TransE: np.add}


def path_scores(model, source, steps):
    vectors, weights = model.table.kernel.numpy(), model.relation_weights.numpy()
    here = vectors[source]
    for step in steps:
        here = STEP[type(model)](here, weights[step])
    return -np.sum((here - vectors) ** 2, 1) if type(model) is TransE else vectors @ here


@pytest.mark.parametrize("kind", STEP)
def test_path_scores_and_tied_inverses(kind):
    model = scramble(kind(ENTITIES, RELATIONS, dim=5, logit_scale=2))
    found = Composer(ModelScorer(model)).score_paths(PATHS.sources, PATHS.steps)
    expected = [2 * path_scores(model, source, steps) for source, steps, _ in listed(PATHS)]
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4)
    model.tie_inverses()
    forward, backward = model(GRAPH.both_directions(GRAPH.train.facts)).numpy().reshape(2, -1)
    np.testing.assert_allclose(forward, backward, atol=1e-4)


@pytest.mark.parametrize(("kind", "hinge"), [(RESCAL, "max"), (TransE, "mean")])
def test_the_two_sided_margin_along_paths(kind, hinge):
    model, edges = scramble(kind(ENTITIES, RELATIONS, dim=5)), edge_set(GRAPH.train)
    plan = BatchPlan(PATHS.steps[:, -1], 40, 4, False, 0)
    batch = TwoSidedExamples(PATHS, plan, edges_of(GRAPH), 3, 0).batch(0)
    rows, losses = plan.rows(0), []
    for place in zip(*np.nonzero(rows != PADDING), strict=True):
        ((source, steps, target),) = listed(PATHS[[rows[place]]])
        tails, heads = (
            batch[name][place][batch[f"{name}_mask"][place] > 0].tolist()
            for name in ("false_answers", "false_subjects")
        )
        assert len(set(tails) - reached(edges, source, steps)) == len(tails)
        assert not any(target in reached(edges, head, steps) for head in heads)
        scores = path_scores(model, source, steps)
        sides = [scores[tails], np.array([path_scores(model, h, steps)[target] for h in heads])]
        hinges = [np.maximum(0, 1 - scores[target] + side) for side in sides if len(side)]
        losses.append(sum(getattr(np, hinge)(side) for side in hinges))
    objective = TwoSidedMargin(hinge=hinge)
    entities = {name: embedded(model, batch[name]) for name in objective.entity_fields}
    tensors = {name: tf.constant(array) for name, array in batch.items()}
    loss = objective(model, tensors, entities, Training(tensors["mask"], tensors["seed"]))
    assert loss.numpy() == pytest.approx(np.mean(losses), rel=1e-4)


def test_clipped_adagrad():
    model, random = scramble(DistMult(4, 1, dim=3)), np.random.default_rng(0)
    trainer = Trainer(model, TwoSidedMargin(), ClippedAdagrad(unit=True, l2=0.01))
    trainer.compile(keras.optimizers.SGD(0.1))
    weights = np.concatenate([model.table.kernel, model.relation_weights])
    sums, lengths, clipped = np.zeros((6, 3)), [], 0
    for size in (10, 0.1, 0.1, 0.1, 100, 1):
        of_rows, of_relation = np.split(random.normal(0, size, (4, 3)).astype(np.float32), [3])
        touched = tf.IndexedSlices(tf.constant(of_rows), tf.constant([2, 0, 2]))
        gradient = tf.pad(of_relation, [[0, 1], [0, 0]])
        trainer.table_update.step([touched], None, [gradient], [model.relation_weights])

        rows = [0, 2, 4]
        own = np.array([of_rows[1], of_rows[0] + of_rows[2], *of_relation]) + 0.01 * weights[rows]
        sums[rows] += own**2
        change = 0.1 * own / (np.sqrt(sums[rows]) + 1e-8)
        lengths.append(np.linalg.norm(change))
        if lengths[-1] > 3 * np.median(lengths):
            change, clipped = change * np.median(lengths) / lengths[-1], clipped + 1
        weights[rows] -= change
        weights[[0, 2]] /= np.linalg.norm(weights[[0, 2]], axis=1, keepdims=True)
    assert clipped
    found = np.concatenate([model.table.kernel, model.relation_weights])
    np.testing.assert_allclose(found, weights, atol=1e-5)
