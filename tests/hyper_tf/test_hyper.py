import numpy as np
import pytest
import tensorflow as tf
from scipy.special import logsumexp

from common.dropout import Training
from common.scoring import ModelScorer
from hyper_tf import HypER
from hyper_tf.convolution import by_convolution, by_matrix
from hyper_tf.recipes import PLUS
from tests.support import embedded, random_triples, scramble

SMALL = {"dim": 8, "filters": 3, "filter_length": 4}
NO_DROPOUT = {"input_dropout": 0, "map_dropout": 0, "hidden_dropout": 0}
FAST = {"relation_norm": True, "relu": False, "statistics": "graph", "skip": 0.5, "self_loop": 2}
VARIANTS = {"hyper": {}, "hyper-plus": PLUS, "fast": FAST | {"inference_gain": 1.5}}


def formula(model, subjects, relations, batch_statistics):
    """The eight steps of the forward pass, written out with explicit feature maps."""
    a = model.architecture

    def norm(layer, x, axes, moments=None):
        running = (layer.mean.numpy(), layer.variance.numpy())
        mean, variance = moments or ((x.mean(axes), x.var(axes)) if batch_statistics else running)
        return (x - mean) / np.sqrt(variance + 1e-5) * layer.gain.numpy() + layer.shift.numpy()

    def hypernetwork(v, moments):
        v = norm(model.relation_norm, v, 0, moments) if a.relation_norm else v
        return np.einsum("nd,daj->naj", v, model.hypernetwork.numpy()) + model.filter_bias.numpy()

    table, w = model.table.kernel.numpy().astype(float), model.relation_vectors.numpy()
    of_relations = of_maps = None
    if a.statistics == "graph":
        counts = model.relation_counts.numpy()
        mean = np.average(w, 0, counts)
        of_relations = (mean, np.average((w - mean) ** 2, 0, counts))
        of_maps = (0, np.average((hypernetwork(w, of_relations) ** 2).sum(1), 0, counts))
    x = norm(model.subject_norm, table[subjects, :8], None)
    filters = hypernetwork(w[relations], of_relations)
    maps = np.stack([np.einsum("na,naj->nj", x[:, i : i + 4], filters) for i in range(5)], 1)
    maps = norm(model.map_norm, maps, (0, 1), of_maps)
    h = np.einsum("nij,jio->no", maps, model.projection.numpy()) + model.projection_bias.numpy()
    if a.skip:
        h += a.skip * x * model.diagonals.numpy()[relations]
    h = norm(model.query_norm, h, 0) if a.query_norm else h
    h *= 1 if batch_statistics else a.inference_gain
    scores = (np.maximum(h, 0) if a.relu else h) @ table[:, :8].T + table[:, 8]
    if a.self_loop:
        scores[np.arange(len(x)), subjects] += a.self_loop * model.loops.numpy()[relations]
    return scores


@pytest.mark.parametrize("variant", VARIANTS)
def test_inference_gives_the_formula(variant):
    model = scramble(HypER(12, 3, **SMALL, **VARIANTS[variant]))
    triples, scorer = random_triples(0, 60, relations=6), ModelScorer(model)
    subjects, relations, answers = triples.T
    expected = formula(model, subjects, relations, batch_statistics=False)
    np.testing.assert_allclose(scorer.score_all(subjects, relations).whole(), expected, atol=1e-4)
    for scores in (model(triples), scorer.score_triples(triples)):
        np.testing.assert_allclose(scores, expected[np.arange(60), answers], atol=1e-4)


@pytest.mark.parametrize("block", [1, 4])
@pytest.mark.parametrize("variant", VARIANTS)
def test_training_uses_batch_statistics_without_the_padding(variant, block):
    model = scramble(HypER(12, 3, **SMALL, **NO_DROPOUT, **VARIANTS[variant]))
    random = np.random.default_rng(0)
    subjects, relations = random.integers(12, size=(9, block)), random.integers(6, size=9)
    real = random.random((9, block)) < 0.7
    expected = formula(model, subjects[real], relations[real.nonzero()[0]], batch_statistics=True)
    running = model.subject_norm.mean.numpy().copy()
    training = Training(tf.constant(real, tf.float32), tf.constant([0, 0]))
    asked = (embedded(model, subjects), tf.constant(relations), model.table.all_vectors())
    scores = model.one_vs_all(*asked, training).numpy()
    np.testing.assert_allclose(scores[real.ravel()], expected, atol=1e-4)
    batch_mean = model.table.kernel.numpy()[subjects[real], :8].mean()
    assert model.subject_norm.mean.numpy() == pytest.approx(0.9 * running + 0.1 * batch_mean)


@pytest.mark.parametrize(("dim", "taps"), [(20, 9), (6, 1), (6, 6)])
def test_convolution_and_matrix_agree_in_value_and_gradient(dim, taps):
    random = np.random.default_rng(0)
    shapes = [(3, 5, dim), (3, taps, 4), (3, 1, 4), (4, dim - taps + 1, dim)]
    inputs = [tf.Variable(random.normal(size=shape)) for shape in shapes]
    results = []
    for route in (by_convolution, by_matrix):
        with tf.GradientTape() as tape:
            h = route(*inputs)
            loss = tf.reduce_sum(tf.sin(h))
        results.append([h, *tape.gradient(loss, inputs)])
    for first, second in zip(*results, strict=True):
        np.testing.assert_allclose(first, second, atol=1e-9)


@pytest.mark.parametrize("last", [False, True])
def test_hidden_dropout_comes_before_or_after_the_norm(last):
    settings = NO_DROPOUT | {"hidden_dropout": 0.5, "hidden_dropout_last": last, "relu": False}
    model, training = HypER(12, 3, **SMALL, **settings), Training(tf.ones((1, 12)), [1, 2])
    query = model.ask(embedded(model, [range(12)]), tf.constant([0]), training)
    assert (np.mean(query.vectors.numpy() == 0) > 0.3) == last


def test_map_dropout_drops_whole_maps_for_each_example():
    settings = SMALL | NO_DROPOUT | {"filters": 1, "map_dropout": 0.5}
    model = HypER(12, 3, **settings, query_norm=False, relu=False)
    training = Training(tf.ones((40, 1)), tf.constant([1, 2]))
    query = model.ask(embedded(model, np.ones((40, 1))), tf.zeros(40, tf.int32), training)
    only_bias = query.vectors.numpy()[:, 0] == model.projection_bias.numpy()
    assert (only_bias.all(1) == only_bias.any(1)).all()
    assert 10 < only_bias.all(1).sum() < 30


def test_the_penalties_give_their_formulas_and_leave_the_norms_alone():
    weights = {"n3": 0.3, "relation_prediction": 0.7}
    model = scramble(HypER(12, 3, **SMALL, **NO_DROPOUT, **weights))
    subjects, answers = np.random.default_rng(0).integers(12, size=(2, 4, 3))
    relations, training = np.array([1, 5, 1, 2]), Training(tf.ones((4, 3)), tf.constant([0, 0]))
    query = model.ask(embedded(model, subjects), tf.constant(relations), training)
    norm = model.subject_norm
    running = norm.mean.numpy().copy()
    found = model.penalty(query, embedded(model, answers), training)
    assert norm.mean.numpy() == running

    s, o = (model.table.kernel.numpy()[ids, :8] for ids in (subjects, answers))
    cubes = sum(np.abs(x) ** 3 for x in (query.vectors.numpy(), s, o)).sum(-1)
    x = (s - s.mean()) / np.sqrt(s.var() + 1e-5) * norm.gain.numpy() + norm.shift.numpy()
    logits = 10 * (x * o) @ model.relation_head.numpy().T - np.log(model.relation_counts.numpy())
    losses = [
        logsumexp(block[:, [own, *relations[relations != own]]], 1) - block[:, own]
        for block, own in zip(logits, relations, strict=True)
    ]
    np.testing.assert_allclose(found, 0.3 * cubes + 0.7 * np.array(losses), rtol=1e-4)


def test_the_bias_start_moves_every_score_alike():
    triples = random_triples(0, 20)
    plain, moved = (HypER(12, 3, **SMALL, bias_start=start)(triples) for start in (0, -8))
    np.testing.assert_allclose(moved, plain - 8, atol=1e-5)


def test_starting_values_are_pytorchs():
    model = HypER(3000, 50)
    table = model.table.kernel.numpy()
    assert table[:, :200].std() == pytest.approx((2 / 3200) ** 0.5, rel=0.01)
    assert not table[:, 200:].any()
    assert model.relation_vectors.numpy().std() == pytest.approx((2 / 300) ** 0.5, rel=0.02)
    dense = [model.hypernetwork, model.filter_bias, model.projection, model.projection_bias]
    bounds = [np.abs(weight.numpy()).max() for weight in dense]
    assert bounds == pytest.approx(np.array([200, 200, 6144, 6144]) ** -0.5, rel=0.03)
