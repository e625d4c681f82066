"""Each comparison model's score, and the dot models' further losses, against NumPy."""

import numpy as np
import pytest
import tensorflow as tf
from scipy.signal import correlate2d
from scipy.special import logsumexp

from common.dropout import Training
from common.scoring import ModelScorer
from experiments.baselines.complex import ComplEx
from experiments.baselines.conve import ConvE
from experiments.baselines.distmult import DistMult
from experiments.baselines.er_mlp import ERMLP
from experiments.baselines.hole import HolE
from experiments.baselines.lfm import LFM
from experiments.baselines.rescal import RESCAL
from experiments.baselines.toruse import TorusE
from experiments.baselines.transe import TransE
from tests.support import embedded, random_triples, scramble

ENTITIES, RELATIONS, DIM = 12, 3, 6
TRIPLES = random_triples(0, 20, ENTITIES, 2 * RELATIONS)
SUBJECTS, ANSWERS, ASKED = (
    np.array([[0, 1, 2], [5, 6, 0]]),
    np.array([[3, 1, 7], [2, 9, 4]]),
    [0, 4],
)
TRAINING = Training(tf.constant([[1.0, 1, 1], [1, 1, 0]]), tf.constant([0, 0]))


def as_complex(v):
    return v[: len(v) // 2] + 1j * v[len(v) // 2 :]


def off_whole(x):
    return np.minimum(x % 1, 1 - x % 1)


def lfm(model, s, r, o):
    u = model.directions.numpy()
    v = np.concatenate(np.split(u, 2)[::-1])
    terms = zip(model.relation_weights.numpy()[r], u, v, strict=True)
    return s @ sum(a * np.outer(x, y) for a, x, y in terms) @ o + model.offsets.numpy()[r]


def er_mlp(model, s, r, o):
    a = np.concatenate([model.of_subject, model.of_relation, model.of_answer]).T
    return model.beta.numpy() @ np.tanh(a @ np.concatenate([s, model.relation_vectors[r], o]))


def of_vector(formula):
    return lambda model, s, r, o: formula(s, model.relation_weights.numpy()[r], o)


COMPOSING = [
    (RESCAL, {}, lambda s, w, o: s @ w @ o),
    (DistMult, {}, lambda s, w, o: np.sum(s * w * o)),
    (
        ComplEx,
        {},
        lambda s, w, o: np.sum(as_complex(s) * as_complex(w) * as_complex(o).conj()).real,
    ),
    (
        HolE,
        {},
        lambda s, w, o: sum(w[k] * s[i] * o[(i + k) % DIM] for k in range(DIM) for i in range(DIM)),
    ),
    (TransE, {"distance": "squared"}, lambda s, w, o: -np.sum((s + w - o) ** 2)),
    (TransE, {"distance": "l2"}, lambda s, w, o: -np.linalg.norm(s + w - o)),
    (TransE, {"distance": "l1"}, lambda s, w, o: -np.linalg.norm(s + w - o, 1)),
    (TorusE, {"distance": "l1"}, lambda s, w, o: -2 * np.sum(off_whole(s + w - o))),
    (TorusE, {"distance": "l2"}, lambda s, w, o: -4 * np.sum(off_whole(s + w - o) ** 2)),
    (TorusE, {"distance": "el2"}, lambda s, w, o: -np.sum(np.sin(np.pi * (s + w - o)) ** 2)),
]
FORMULAS = [(kind, own, of_vector(formula)) for kind, own, formula in COMPOSING]
FORMULAS += [(LFM, {"factors": 4}, lfm), (ERMLP, {"hidden": 5}, er_mlp)]


@pytest.mark.parametrize(("kind", "settings", "formula"), FORMULAS)
def test_scores_give_the_formula_for_every_layout_of_candidates(kind, settings, formula):
    model = scramble(kind(ENTITIES, RELATIONS, dim=DIM, **settings))
    e = model.table.kernel.numpy()
    everyone = np.array([[formula(model, e[s], r, o) for o in e] for s, r, _ in TRIPLES])
    found = ModelScorer(model).score_all(TRIPLES[:, 0], TRIPLES[:, 1]).whole()
    np.testing.assert_allclose(found, everyone, atol=1e-4)
    np.testing.assert_allclose(model(TRIPLES), everyone[np.arange(20), TRIPLES[:, 2]], atol=1e-4)
    query = model.ask(embedded(model, TRIPLES[:2, :1]), TRIPLES[:2, 1], None)
    of_blocks = model.score(query, embedded(model, ANSWERS))[:, 0]
    np.testing.assert_allclose(of_blocks, np.take_along_axis(everyone[:2], ANSWERS, 1), atol=1e-4)


@pytest.mark.parametrize("kind", [ComplEx, HolE, TorusE, LFM])
def test_a_transposed_relation_scores_the_same_facts(kind):
    model = scramble(kind(ENTITIES, RELATIONS, dim=DIM))
    model.tie_inverses()
    if kind is LFM:
        model.offsets.assign(np.zeros(2 * RELATIONS))
    facts = random_triples(1, 10, ENTITIES, RELATIONS)
    np.testing.assert_allclose(model(facts), model(facts[:, ::-1] + [0, RELATIONS, 0]), atol=1e-4)


@pytest.mark.parametrize("training", [None, TRAINING])
def test_conve_is_a_convolution_of_the_stacked_vectors(training):
    off = dict.fromkeys(["input_dropout", "map_dropout", "hidden_dropout"], 0)
    model = scramble(ConvE(ENTITIES, RELATIONS, dim=32, filters=3, **off))
    e, w, filters = (
        np.array(x) for x in (model.table.kernel, model.relation_vectors, model.filters)
    )

    def normalised(norm, x, axes):
        mean, variance = norm.mean.numpy(), norm.variance.numpy()
        if training:
            mean, variance = x[:5].mean(axes), x[:5].var(axes)
        return (x - mean) / np.sqrt(variance + 1e-5) * norm.gain.numpy() + norm.shift.numpy()

    images = np.hstack([e[SUBJECTS.ravel(), :32], w[np.repeat(ASKED, 3)]]).reshape(6, 8, 8)
    images = normalised(model.image_norm, images, (0, 1, 2))
    maps = [[correlate2d(x, filters[..., f], "valid") for f in range(3)] for x in images]
    maps = np.maximum(0, normalised(model.map_norm, np.moveaxis(maps, 1, 3), (0, 1, 2)))
    hidden = normalised(model.query_norm, maps.reshape(6, -1) @ model.projection.numpy(), 0)
    expected = np.maximum(0, hidden) @ e[:, :32].T + e[:, 32]
    found = model.one_vs_all(
        embedded(model, SUBJECTS), tf.constant(ASKED), tf.constant(e), training
    )
    np.testing.assert_allclose(found, expected, atol=1e-3)


def penalties(model):
    query = model.ask(embedded(model, SUBJECTS), tf.constant(ASKED), TRAINING)
    facts = zip(SUBJECTS.flat, np.repeat(ASKED, 3), ANSWERS.flat, strict=True)
    return model.penalty(query, embedded(model, ANSWERS), TRAINING).numpy().ravel(), list(facts)


def test_n3_cubes_the_moduli_of_complex_numbers():
    model = scramble(ComplEx(ENTITIES, RELATIONS, dim=DIM, n3=0.3))
    e, w = model.table.kernel.numpy(), model.relation_weights.numpy()
    found, facts = penalties(model)
    cubes = [sum(np.abs(as_complex(v)) ** 3 for v in (e[s], w[r], e[o])) for s, r, o in facts]
    np.testing.assert_allclose(found, 0.3 * np.sum(cubes, 1), rtol=1e-4)


def test_dura_takes_both_ways_through_a_matrix():
    model = scramble(RESCAL(ENTITIES, RELATIONS, dim=DIM, dura=0.3))
    e, w = model.table.kernel.numpy(), model.relation_weights.numpy()
    found, facts = penalties(model)
    squares = [np.sum(np.square([e[s] @ w[r], e[o], w[r] @ e[o], e[s]])) for s, r, o in facts]
    np.testing.assert_allclose(found, 0.3 * np.array(squares), rtol=1e-4)


@pytest.mark.parametrize("kind", [DistMult, ComplEx, HolE])
def test_relation_prediction_is_a_softmax_of_the_models_own_scores(kind):
    settings = {"relation_prediction": 0.3, "relation_rivals": "all", "logit_scale": 2}
    model = scramble(kind(ENTITIES, RELATIONS, dim=DIM, **settings))
    found, facts = penalties(model)
    for loss, (s, r, o) in zip(found, facts, strict=True):
        scores = model(np.array([[s, other, o] for other in range(2 * RELATIONS)])).numpy()
        assert loss == pytest.approx(0.3 * (logsumexp(scores) - scores[r]), abs=1e-4)
