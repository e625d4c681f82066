import numpy as np
import pytest
import tensorflow as tf
from scipy.special import logsumexp

from common.dropout import Training
from common.fact_filter import FactFilter
from hyper_tf import HypER, SampledSoftmax
from hyper_tf.objectives import SampledSigmoid, fused_cross_entropy
from tests.support import embedded, scramble


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_fused_loss_has_the_plain_losss_value_and_gradient(smoothing):
    random = np.random.default_rng(0)
    logits = tf.Variable(random.normal(0, 8, (6, 11)), dtype=tf.float32)
    logits[1, :2].assign([150, -150])
    targets = (random.random((6, 11)) < 0.2) & (np.arange(6) < 5)[:, None]
    positives = np.argwhere(targets)
    batch = {
        "mask": tf.constant([[1.0, 1, 1], [1, 1, 0]]),
        "positives": tf.constant(np.pad(positives, ((0, 4), (0, 0)))),
        "positives_mask": tf.constant([1.0] * len(positives) + [0.0] * 4),
    }
    y = ((1 - smoothing) * targets + (1 / 11 if smoothing else 0)).astype(np.float32)[:5]
    with tf.GradientTape(persistent=True) as tape:
        fused = 3 * fused_cross_entropy(tf.identity(logits), batch, smoothing)
        plain = 3 * tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(y, logits[:5]))
    x = logits.numpy()[:5].astype(float)
    expected = np.mean(y * np.logaddexp(0, -x) + (1 - y) * np.logaddexp(0, x))
    assert float(fused) == pytest.approx(3 * expected, rel=1e-5)
    np.testing.assert_allclose(
        tape.gradient(fused, logits), tape.gradient(plain, logits), atol=1e-7
    )


@pytest.mark.parametrize("negatives", [[0, 3, 4, 4, 9], [[0, 3, 4, 4, 9], [1, 2, 5, 6, 7]]])
def test_sampled_softmax_gives_the_formula(negatives):
    model = HypER(12, 3, dim=10, input_dropout=0, map_dropout=0, hidden_dropout=0, self_loop=1)
    model, negatives = scramble(model), np.array(negatives)
    subjects, answers = np.array([[0, 1, 2], [5, 6, 0]]), np.array([[3, 1, 7], [2, 9, 0]])
    log_count = np.random.default_rng(0).normal(size=12).astype(np.float32)
    relations = tf.constant([0, 4])
    training = Training(tf.constant([[1.0, 1, 1], [1, 1, 0]]), tf.constant([0, 0]))
    everyone = model.table.all_vectors()
    scores = model.one_vs_all(embedded(model, subjects), relations, everyone, training).numpy()
    losses = []
    for i, (s, o) in enumerate(zip(subjects.flat[:5], answers.flat[:5], strict=True)):
        logits = np.where(np.arange(12) == s, scores[i], scores[i] - log_count)
        drawn = negatives if negatives.ndim == 1 else negatives[i // 3]
        losses.append(
            logsumexp(logits[[*{s, o}, *(x for x in drawn if x not in (s, o))]]) - logits[o]
        )
    batch = {
        "relations": relations,
        "answers_log_count": tf.constant(log_count[answers]),
        "negatives_log_count": tf.constant(log_count[negatives]),
    }
    ids = {"subjects": subjects, "answers": answers, "negatives": negatives}
    entities = {name: embedded(model, value) for name, value in ids.items()}
    loss = SampledSoftmax()(model, batch, entities, training)
    assert float(loss) == pytest.approx(np.mean(losses), rel=1e-5)


def test_block_answers_and_neighbours_are_rivals_and_known_answers_are_not():
    model = scramble(HypER(12, 3, dim=10, input_dropout=0, map_dropout=0, hidden_dropout=0))
    ids = {
        "subjects": np.array([[0, 1, 2]]),
        "answers": np.array([[3, 4, 5]]),
        "negatives": np.array([6, 7]),
        "neighbours": np.array([[[8], [1], [9]]]),
    }
    facts = np.array([[0, 4, 3], [0, 4, 6], [1, 4, 4], [1, 4, 3], [1, 2, 7]])
    log_count = np.random.default_rng(0).normal(size=12).astype(np.float32)
    training = Training(tf.constant([[1.0, 1, 0]]), tf.constant([0, 0]))
    batch = {"relations": tf.constant([4])} | {
        f"{name}_log_count": tf.constant(log_count[ids[name]]) for name in ("answers", "negatives")
    }
    entities = {name: embedded(model, value) for name, value in ids.items()}
    everyone = model.table.all_vectors()
    first, second, _ = model.one_vs_all(
        entities["subjects"], batch["relations"], everyone, training
    ).numpy()
    a, b = first - log_count, second - log_count
    losses = [
        logsumexp([a[3], first[0], a[7], a[4], first[8] + np.log(5)]) - a[3],
        logsumexp([b[4], second[1], b[6], b[7]]) - b[4],
    ]
    objective = SampledSoftmax(FactFilter(facts, 12), block_rivals=True, neighbour_weight=5)
    assert float(objective(model, batch, entities, training)) == pytest.approx(np.mean(losses))


def test_sampled_sigmoid_weighs_each_rival_by_its_count():
    model = scramble(HypER(12, 3, dim=10, input_dropout=0, map_dropout=0, hidden_dropout=0))
    ids = {"subjects": [[0, 1]], "answers": [[3, 1]], "negatives": [3, 7]}
    counts = np.array([2, 0.25], np.float32)
    training = Training(tf.ones((1, 2)), tf.constant([0, 0]))
    batch = {
        "relations": tf.constant([4]),
        "answers_log_count": tf.ones((1, 2)),
        "negatives_log_count": tf.math.log(counts),
    }
    entities = {name: embedded(model, value) for name, value in ids.items()}
    everyone = model.table.all_vectors()
    scores = model.one_vs_all(entities["subjects"], batch["relations"], everyone, training).numpy()
    true, false = np.logaddexp(0, -scores), np.logaddexp(0, scores)
    losses = [
        true[0, 3] + np.log1p(false[0, 0] + false[0, 7] * 4),
        true[1, 1] + np.log1p(false[1, 3] / 2 + false[1, 7] * 4),
    ]
    loss = SampledSigmoid()(model, batch, entities, training)
    assert float(loss) == pytest.approx(np.mean(losses), rel=1e-5)
