import keras
import numpy as np
import pytest
import tensorflow as tf

from common.blocks import BatchPlan
from common.dropout import Training, dropout
from common.examples import TripleExamples
from common.model import GraphModel
from common.samplers import DegreeSampler
from common.schedule import Schedule
from common.tables import WordTable
from common.trainer import Trainer
from common.updates import DenseUpdate, RowAdagrad, RowAdam
from ntn_tf import MaxMargin
from tests.support import random_triples


@keras.saving.register_keras_serializable("tests")
class Diagonal(GraphModel):
    """The least that a model has to write."""

    def create_weights(self):
        shape = (2 * self.relations, self.architecture.dim)
        self.diagonals = self.new_weight("diagonals", lambda random: random.normal(size=shape))

    def query_vectors(self, subjects, relations, training):
        return subjects * tf.gather(self.diagonals, relations)[:, None]


def make_examples():
    triples = random_triples(0, 64)
    plan = BatchPlan(triples[:, 1], 16, 4, True, 0)
    return TripleExamples(triples, plan, DegreeSampler(np.ones(12), 0), 3, "block", 0)


def word_table():
    table = WordTable(12, words=7, longest=2)
    table.bags.assign([[i % 7, -1 if i < 5 else i % 3] for i in range(12)])
    return table


def test_word_table_is_the_mean_of_the_words():
    table = Diagonal(word_table(), 3, dim=4).table
    words = table.kernel.numpy()
    expected = [words[i] if i < 5 else (words[i % 7] + words[i % 3]) / 2 for i in range(12)]
    np.testing.assert_allclose(table.all_vectors(), expected, atol=1e-6)


@pytest.mark.parametrize("entities", [lambda: 12, word_table], ids=["free", "words"])
def test_the_step_follows_the_gradient_of_the_plain_loss(entities):
    model, batch = Diagonal(entities(), 3, dim=4), make_examples().batch(0)
    with tf.GradientTape() as tape:
        vectors = model.table.all_vectors()
        s, o, n = (tf.gather(vectors, batch[k]) for k in ("subjects", "answers", "negatives"))
        q = s * tf.gather(model.diagonals, batch["relations"])[:, None]
        gaps = tf.reduce_sum(q[:, :, None] * (n[:, None] - o[:, :, None]), -1)
        pairs = tf.nn.relu(1 + gaps) * batch["mask"][..., None]
        loss = tf.reduce_sum(pairs) / (3 * batch["mask"].sum())
    weights = [model.table.kernel, model.diagonals]
    steps = zip(weights, (0.3, 0.1), tape.gradient(loss, weights), strict=True)
    expected = [weight - rate * tf.convert_to_tensor(gradient) for weight, rate, gradient in steps]
    schedule = Schedule(warmup_steps=4)
    trainer = Trainer(model, MaxMargin(), DenseUpdate(rate_ratio=3), schedule=schedule)
    trainer.compile(keras.optimizers.SGD(0.4))
    history = trainer.fit(make_examples().dataset(), steps_per_epoch=1, shuffle=False, verbose=0)
    assert trainer.jit_compile
    assert history.history["loss"] == pytest.approx([float(loss)], rel=1e-5)
    for weight, value in zip(weights, expected, strict=True):
        np.testing.assert_allclose(weight.numpy(), value, atol=1e-6)


def test_mixed_precision_rounds_the_product_and_keeps_float32_weights():
    kernels = []
    for mixed in (False, True):
        trainer = Trainer(Diagonal(12, 3, dim=4), MaxMargin(), mixed_precision=mixed)
        trainer.compile(keras.optimizers.SGD(0.4))
        trainer.fit(make_examples().dataset(), steps_per_epoch=1, shuffle=False, verbose=0)
        kernels.append(trainer.model.table.kernel.numpy())
    assert kernels[1].dtype == np.float32
    assert 1e-6 < np.abs(kernels[0] - kernels[1]).max() < 3e-3


def test_row_adagrad_merges_repeats_and_leaves_other_rows_alone():
    random = np.random.default_rng(0)
    expected, squares = random.normal(size=(6, 3)), np.zeros(6)
    kernel, rule = keras.Variable(expected, dtype="float32"), RowAdagrad(rate_ratio=2)
    rule.prepare(kernel, [], keras.optimizers.SGD(0.1))

    @tf.function(jit_compile=True)
    def step(i, g):
        rule.step_table([tf.IndexedSlices(g[:1], i[:1]), tf.IndexedSlices(g[1:], i[1:])], None)

    for rows in ([0, 4, 0, 2], [4, 4, 4, 1]):
        gradients, merged = random.normal(size=(4, 3)), np.zeros((6, 3))
        step(tf.constant(rows), tf.constant(gradients, tf.float32))
        np.add.at(merged, rows, gradients)
        squares += np.mean(merged**2, 1)
        expected -= 0.2 * merged / np.sqrt(squares + 1e-12)[:, None]
    np.testing.assert_allclose(kernel.numpy(), expected, atol=1e-6)


def test_row_adam_is_adam_on_the_steps_that_touch_a_row():
    random = np.random.default_rng(0)
    expected, (first, second), steps = random.normal(size=(6, 3)), np.zeros((2, 6, 3)), np.zeros(6)
    kernel, rule = keras.Variable(expected, dtype="float32"), RowAdam(rate_ratio=2)
    rule.prepare(kernel, [], keras.optimizers.SGD(0.1))
    step = tf.function(
        lambda i, g: rule.step_table([tf.IndexedSlices(g, i)], None), jit_compile=True
    )
    for rows in ([0, 4, 0, 2], [4, 4, 4, 1], [0, 1, 2, 4]):
        gradients = random.normal(size=(4, 3))
        step(tf.constant(rows), tf.constant(gradients, tf.float32))
        for row in set(rows):
            own = gradients[np.equal(rows, row)].sum(0)
            steps[row] += 1
            first[row] = 0.9 * first[row] + 0.1 * own
            second[row] = 0.999 * second[row] + 0.001 * own**2
            spread = np.sqrt(second[row] / (1 - 0.999 ** steps[row]))
            expected[row] -= 0.2 * first[row] / (1 - 0.9 ** steps[row]) / spread
    np.testing.assert_allclose(kernel.numpy(), expected, atol=1e-4)


def test_dropout_depends_on_the_seed_and_the_place():
    def drop(seed, place):
        return dropout(tf.ones((50, 200)), 0.3, Training(None, tf.constant(seed)), place).numpy()

    first = drop([1, 2], "a")
    np.testing.assert_array_equal(first, drop([1, 2], "a"))
    np.testing.assert_allclose(np.unique(first), [0, 1 / 0.7], rtol=1e-6)
    assert np.mean(first == 0) == pytest.approx(0.3, abs=0.02)
    for other in (drop([1, 3], "a"), drop([1, 2], "b")):
        assert np.mean((first == 0) & (other == 0)) == pytest.approx(0.09, abs=0.015)


def test_schedule():
    warm = Schedule(steps_per_epoch=5, epochs=2, warmup_steps=2, fade_share=0.4)
    assert [2 * float(warm(i)) for i in range(10)] == pytest.approx(
        [1, 2, 2, 2, 2, 2, 2, 1.5, 1, 0.5]
    )
    decayed = Schedule(steps_per_epoch=2, epochs=3, epoch_decay=0.5)
    assert [float(decayed(i)) for i in range(6)] == [1, 1, 0.5, 0.5, 0.25, 0.25]


def test_stock_keras_callbacks_work(tmp_path):
    model = Diagonal(12, 3, dim=4)
    trainer, kernels = Trainer(model, MaxMargin(), RowAdagrad()), []
    trainer.compile(keras.optimizers.Adam(0.1))
    callbacks = [
        keras.callbacks.LearningRateScheduler(lambda epoch: [0.1, 0.1, 0.0][epoch]),
        keras.callbacks.ModelCheckpoint(tmp_path / "last.keras"),
        keras.callbacks.LambdaCallback(
            on_epoch_end=lambda *_: kernels.append(model.table.kernel.numpy().copy())
        ),
    ]
    dataset = make_examples().dataset()
    trainer.fit(dataset, epochs=3, steps_per_epoch=4, callbacks=callbacks, shuffle=False, verbose=0)
    assert not np.array_equal(kernels[0], kernels[1])
    np.testing.assert_array_equal(kernels[1], kernels[2])
    triples = random_triples(1, 5)
    np.testing.assert_allclose(
        keras.saving.load_model(tmp_path / "last.keras")(triples), model(triples)
    )
