"""R-GCN, RTN and Neural LP against dense NumPy, and what they may see in training."""

import itertools

import numpy as np
import pytest
import tensorflow as tf
from scipy.special import expit, softmax

from common.dropout import Training
from common.scoring import ModelScorer
from common.settings import GraphTableSettings
from experiments.baselines.distmult import DistMult
from experiments.baselines.neural_lp import FLOOR, NeuralLP
from experiments.baselines.operators import Operators
from experiments.baselines.rgcn import RGCNTable
from experiments.baselines.rtn import RTNTable
from experiments.baselines.settings import NeuralLPSettings
from tests.support import numbered_graph, random_triples, scramble

ENTITIES, RELATIONS, DIM = 9, 2, 4
# The last entity has no facts.
FACTS = np.unique(random_triples(0, 22, ENTITIES - 1, RELATIONS), axis=0)
GRAPH = numbered_graph(ENTITIES, RELATIONS, FACTS)


def teaching(facts):
    """The step names each fact by its inverse."""
    inverses = GRAPH.both_directions(facts)[len(facts) :]
    return Training(tf.ones((1, 1)), tf.constant([3, 4]), taught=tf.constant(inverses, tf.int32))


def rgcn_layer(table, layer, h, i, edges):
    bases = table.bases[layer].numpy().reshape(-1, DIM, DIM)
    matrices = np.tensordot(table.mixes[layer].numpy(), bases, 1)
    vector = h[i] @ table.loops[layer].numpy() + sum(
        h[j] @ matrices[r] / len(edges) for r, j in edges
    )
    return np.maximum(vector, 0) if layer == 0 else vector


def rtn_layer(table, layer, h, i, edges):
    w, v = table.tensors.numpy().reshape(-1, DIM, 2, DIM), table.sides.numpy().reshape(-1, 2, DIM)
    hidden = [np.tanh(np.einsum("a,akb,b", h[i], w[r], h[j]) + v[r] @ h[j]) for r, j in edges]
    moves = [x @ table.moves.numpy()[r] for x, (r, _) in zip(hidden, edges, strict=True)]
    return h[i] + sum(moves) / max(1, len(edges))


def encoder(kind, **settings):
    table = kind.of(GRAPH, GraphTableSettings(**settings))
    return scramble(DistMult(table, RELATIONS, dim=DIM)).table


@pytest.mark.parametrize(("kind", "layer_of"), [(RGCNTable, rgcn_layer), (RTNTable, rtn_layer)])
def test_encoders_give_the_formula_and_do_not_see_what_is_taught(kind, layer_of):
    table, ids = encoder(kind, table_layers=2, table_edges=12), tf.range(ENTITIES)

    def expected(facts):
        h, edges = table.kernel.numpy(), GRAPH.both_directions(facts)
        for layer in range(2):
            h = [layer_of(table, layer, h, i, edges[edges[:, 0] == i, 1:]) for i in range(ENTITIES)]
        return h

    np.testing.assert_allclose(table(ids), expected(FACTS), atol=1e-4)
    training = teaching(FACTS[:5])
    sampled = table.combine(ids, tf.gather(table.kernel, table.rows(ids, training)), training)
    for found in (sampled, table.all_vectors(training)):
        np.testing.assert_allclose(found, expected(FACTS[5:]), atol=1e-4)


def test_every_edge_is_sampled_as_often():
    spokes = numbered_graph(8, 1, [(0, 0, i) for i in range(1, 8)])
    table = RGCNTable.of(spokes, GraphTableSettings(table_edges=3))
    rows = tf.function(lambda seed: table.rows(tf.constant([0]), Training(tf.ones(1), seed))[0, 1:])
    drawn = np.array([rows(tf.constant([seed, 1])) for seed in range(350)])
    assert all(len(set(own)) == 3 for own in drawn)
    np.testing.assert_allclose(np.bincount(drawn.ravel())[1:], 150, atol=35)


def neural_lp(hub_power=0.0):
    model = NeuralLP(
        Operators.of(GRAPH, NeuralLPSettings.model_construct(hub_power=hub_power)),
        RELATIONS,
        dim=DIM,
        rule_length=2,
    )
    random = np.random.default_rng(0)
    for weight in model.trainable_weights:
        weight.assign(random.normal(0, 1, weight.shape))
    return model


def matrices(facts):
    dense = np.zeros((2 * RELATIONS, ENTITIES, ENTITIES), np.float32)
    subjects, relations, answers = GRAPH.both_directions(facts).T
    dense[relations, answers, subjects] = 1
    return dense


def attention(model, relation):
    kernel, recurrent, bias = model.controller.get_weights()
    h, cell, outputs = np.zeros(DIM), np.zeros(DIM), []
    for word in [model.relation_vectors.numpy()[relation]] * 2 + [model.end_mark.numpy()]:
        enter, forget, new, show = np.split(word @ kernel + h @ recurrent + bias, 4)
        cell = expit(forget) * cell + expit(enter) * np.tanh(new)
        outputs.append(h := expit(show) * np.tanh(cell))
    a = [softmax(model.choices.numpy() @ h + model.choice_bias.numpy()) for h in outputs[:2]]
    return a, [softmax(np.array(outputs[: t + 1]) @ outputs[t]) for t in range(3)]


@pytest.mark.parametrize("hub_power", [0.0, 0.5])
def test_neural_lp_gives_the_formula(hub_power):
    model, dense = neural_lp(hub_power), matrices(FACTS)
    dense *= np.maximum(dense.sum(1, keepdims=True) * dense.sum(2, keepdims=True), 1) ** (
        -hub_power / 2
    )
    triples = np.array(list(itertools.product(range(ENTITIES), range(4), range(ENTITIES))))
    expected = []
    for subject, relation in triples[::ENTITIES, :2]:
        (a, b), memory = attention(model, relation), [np.eye(ENTITIES)[subject]]
        for t in range(2):
            u = np.tensordot(a[t], dense, 1) @ (b[t] @ memory)
            memory.append(u / (u.sum() or 1))
        expected += list(np.log(b[2] @ memory + FLOOR))
    np.testing.assert_allclose(model(triples), expected, atol=1e-4)
    np.testing.assert_allclose(
        ModelScorer(model).score_triples(triples[::-1]), expected[::-1], atol=1e-4
    )


def test_a_sparse_step_has_the_dense_ones_gradients_without_what_is_taught():
    random = np.random.default_rng(0)
    here, mixes, goal = (tf.constant(random.random((n, 3), np.float32)) for n in (9, 4, 9))
    with tf.GradientTape(persistent=True) as tape:
        tape.watch([here, mixes])
        sparse = neural_lp().table.step(teaching(FACTS[:5]))(here, mixes) * goal
        dense = tf.einsum("ros,rn,sn->on", matrices(FACTS[5:]), mixes, here) * goal
    np.testing.assert_allclose(sparse, dense, atol=1e-5)
    for found, expected in zip(
        *(tape.gradient(y, [here, mixes]) for y in (sparse, dense)), strict=True
    ):
        np.testing.assert_allclose(found, expected, atol=1e-5)


def test_rules_are_the_products_of_attention():
    model = neural_lp()
    a, b = attention(model, 1)
    expected = {(k,): b[2][1] * a[0][k] + b[2][2] * b[1][0] * a[1][k] for k in range(4)}
    expected |= {(j, k): b[2][2] * b[1][1] * a[0][j] * a[1][k] for j in range(4) for k in range(4)}
    assert dict(model.rules(1, 50)) == pytest.approx(expected, abs=1e-5)
    assert [rule.steps for rule in model.rules(1, 2)] == sorted(expected, key=expected.get)[:-3:-1]
