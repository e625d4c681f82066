import keras
import numpy as np
import pytest
import tensorflow as tf

from common.dropout import Training
from common.scoring import ModelScorer
from ntn_tf import NTN, MaxMargin
from tests.support import embedded, random_triples, scramble


@pytest.fixture(scope="module")
def model():
    return scramble(NTN(12, 3, dim=5, slices=2))


def formula(model, s, r, o):
    if r >= 3:
        s, r, o = o, r - 3, s
    e, w = model.table.kernel.numpy(), model.tensors.numpy()[r]
    v = np.hstack(model.side_weights.numpy()[r])
    z = [e[s] @ w[:, i] @ e[o] + v[i] @ np.r_[e[s], e[o]] + model.biases[r, i] for i in range(2)]
    return model.slice_weights.numpy()[r] @ np.tanh(z)


def test_every_way_of_scoring_gives_the_formula(model):
    triples, scorer = random_triples(0, 60, relations=6), ModelScorer(model)
    expected = [formula(model, *triple) for triple in triples]
    np.testing.assert_allclose(model(triples), expected, atol=1e-5)
    np.testing.assert_allclose(scorer.score_triples(triples), expected, atol=1e-5)
    np.testing.assert_allclose(scorer.score_triples(triples[:4]), expected[:4], atol=1e-5)
    every = scorer.score_all(triples[:, 0], triples[:, 1]).whole().numpy()
    np.testing.assert_allclose(every[np.arange(60), triples[:, 2]], expected, atol=1e-5)


@pytest.mark.parametrize("shape", [(4,), (2, 4), (2, 3, 4)])
@pytest.mark.parametrize(("reduction", "squared"), [("mean", True), ("sum", False)])
def test_max_margin_gives_the_formula(model, shape, reduction, squared):
    random = np.random.default_rng(0)
    subjects, answers = random.integers(12, size=(2, 2, 3))
    negatives, relations = random.integers(12, size=shape), [1, 5]
    mask = np.array([[1, 1, 1], [1, 0, 0]], np.float32)
    own = np.broadcast_to(negatives[:, None] if len(shape) == 2 else negatives, (2, 3, 4))
    hinges = [
        1
        - formula(model, subjects[g, b], relations[g], answers[g, b])
        + formula(model, subjects[g, b], relations[g], false)
        for g, b in np.argwhere(mask)
        for false in own[g, b]
    ]
    squares = sum(np.sum(weight.numpy() ** 2) for weight in model.trainable_weights)
    expected = getattr(np, reduction)(np.maximum(hinges, 0))
    expected += 0.01 * (squares if squared else np.sqrt(squares))
    ids = {"subjects": subjects, "answers": answers, "negatives": negatives}
    loss = MaxMargin(reduction=reduction, l2=0.01, l2_squared=squared)(
        model,
        {"relations": tf.constant(relations)},
        {name: embedded(model, value) for name, value in ids.items()},
        Training(tf.constant(mask), tf.constant([0, 0])),
    )
    assert float(loss) == pytest.approx(expected, rel=1e-5)


def test_starting_values():
    plain = NTN(5, 2, dim=50)
    assert np.abs(plain.tensors.numpy()).max() == pytest.approx(0.1, rel=0.01)
    assert not plain.side_weights.numpy().any()
    assert not plain.biases.numpy().any()
    assert (plain.slice_weights.numpy() == 1).all()
    wide = NTN(5, 2, dim=50, tensor_start="truncated-normal").tensors.numpy()
    assert (np.abs(wide).max(), wide.std()) == pytest.approx((2, 0.88), abs=0.02)


def test_it_is_a_plain_keras_model():
    model, triples = NTN(12, 3, dim=8), random_triples(0, 32)
    model.compile(keras.optimizers.Adam(0.05), keras.losses.BinaryCrossentropy(from_logits=True))
    losses = model.fit(triples, triples[:, 2] % 2, epochs=30, verbose=0).history["loss"]
    assert losses[-1] < losses[0] / 4
