"""The small network that weighs the evidence, once for each fold of the validation data."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import keras
import numpy as np
import pandas as pd
import tensorflow as tf

from common.arrays import Floats, Ints
from common.callbacks import Progress
from common.compiling import compiled
from common.pipeline import pipeline
from common.progress import Meter
from common.weights import new_weight, normal

FOLDS, UNITS = 3, 64
EPOCHS, FEWEST_STEPS, WARMUP_STEPS, LARGEST_BATCH = 6, 128, 10, 128
LEARNING_RATE, WEIGHT_DECAY, STEPS_PER_CALL = 0.012, 0.3, 16
#: Slows what each relation learns for itself, since most have few examples.
OWN_GAIN = 0.1


class Lists(NamedTuple):
    """Lists of candidates, for each fold's network [FOLDS, ...] or for all alike [1, ...]."""

    #: [folds, lists, candidates, features]. The first feature is the model's own logit.
    features: Floats
    #: [folds, lists, features]: the largest of each in the whole list.
    contexts: Floats
    #: [folds, lists]
    relations: Ints


class Weigher(keras.Model):
    """Gives a logit for each candidate, and a shift for the logits of all that are not listed.

    Every weight has the folds as its first axis, so that one compiled step trains them all. Before
    training, it returns the model's logits unchanged.
    """

    def __init__(self, features: int, relations: int, seed: int = 0) -> None:
        super().__init__()
        self.shape = {"features": features, "relations": relations}

        def weight(name: str, *shape: int, blank: bool = False) -> keras.Variable:
            scale = 0.0 if blank else shape[0] ** -0.5
            return new_weight(self, seed, name, normal(scale, FOLDS, *shape))

        self.centre = self.add_weight((2, features), "zeros", trainable=False, name="centre")
        self.scale = self.add_weight((2, features), "ones", trainable=False, name="scale")
        self.first, self.context = (weight(name, features, UNITS) for name in ("first", "context"))
        self.second = weight("second", UNITS, UNITS // 2)
        self.biases = weight("biases", 1, UNITS + UNITS // 2, blank=True)
        self.last = weight("last", 1, UNITS // 2 + features, blank=True)
        self.of_relation = weight("own", relations, UNITS + UNITS // 2 + features, blank=True)
        self.shift = weight("shift", UNITS, 1, blank=True)
        self.built = True

    def adapt(self, features: Floats, contexts: Floats) -> None:
        """Standardise by these samples."""
        flat = [own.reshape(-1, own.shape[-1]).astype(np.float32) for own in (features, contexts)]
        self.centre.assign([own.mean(0) for own in flat])
        self.scale.assign([1 / np.maximum(own.std(0), 0.2) for own in flat])

    def call(self, lists: Lists) -> tuple[tf.Tensor, tf.Tensor]:
        raw, contexts = (tf.cast(own, tf.float32) for own in lists[:2])
        features = (raw - self.centre[0]) * self.scale[0]
        contexts = (contexts - self.centre[1]) * self.scale[1]
        relations = tf.broadcast_to(lists.relations, (FOLDS, raw.shape[1]))
        own = OWN_GAIN * tf.gather(self.of_relation, relations, batch_dims=1)
        setting = contexts @ self.context + own[..., :UNITS] + self.biases[..., :UNITS]
        last, logits = (self.last + own[..., UNITS:])[:, :, None], []
        for fold in range(FOLDS):  # XLA's batched products are several times slower on a CPU
            x = features[fold % features.shape[0]]
            hidden = tf.nn.relu(tf.tensordot(x, self.first[fold], 1) + setting[fold, :, None])
            hidden = tf.nn.relu(
                tf.tensordot(hidden, self.second[fold], 1) + self.biases[fold, :, UNITS:]
            )
            logits.append(tf.reduce_sum(tf.concat([hidden, x], 2) * last[fold], 2))
        return raw[..., 0] + tf.stack(logits), (tf.nn.relu(setting) @ self.shift)[..., 0]

    def compute_loss(self, x: Any, y: Any, y_pred: Any, *_: Any, **__: Any) -> tf.Tensor:
        return FOLDS * tf.reduce_mean(self._losses_of(*y_pred, y))

    def learn(self, batches: Iterator[tuple[Lists, Any]], steps: int, losses: Any) -> None:
        """`losses` takes the logits, the shifts and a batch's second part."""
        self._losses_of: Callable[..., tf.Tensor] = losses
        steps += -steps % STEPS_PER_CALL
        rates = keras.optimizers.schedules.CosineDecay(
            0.0, steps - WARMUP_STEPS, warmup_target=LEARNING_RATE, warmup_steps=WARMUP_STEPS
        )
        optimizer = keras.optimizers.AdamW(rates, WEIGHT_DECAY)
        self.compile(optimizer, jit_compile=True, steps_per_execution=STEPS_PER_CALL)
        data = pipeline(lambda _: next(batches))
        with Meter("compiling the evidence's network") as meter:
            shown = [Progress(meter, description="learning to weigh evidence")]
            self.fit(data, steps_per_epoch=steps, shuffle=False, verbose=0, callbacks=shown)

    @compiled
    def weigh(self, features: tf.Tensor, relations: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Every fold's logits and shifts for the same whole lists."""
        return self.call(Lists(features[None], tf.reduce_max(features, 1)[None], relations[None]))


def folds_of(rows: Ints) -> Ints:
    """For rows of ids, each by itself alone."""
    hashes = pd.util.hash_pandas_object(pd.DataFrame(rows.astype(np.int64)), index=False)
    return (hashes.to_numpy() % FOLDS).astype(int)


def steps_for(examples: int) -> int:
    seen = EPOCHS * examples * (FOLDS - 1) // FOLDS
    return max(FEWEST_STEPS, seen // LARGEST_BATCH)


def fold_batches(folds: Ints, random: np.random.Generator) -> Iterator[Ints]:
    """Endless example numbers [FOLDS, batch], none of them from the fold that it goes to."""
    pools = [np.flatnonzero(folds != fold) for fold in range(FOLDS)]
    batch = int(np.clip(len(folds) // 16, 16, LARGEST_BATCH))
    steps = -(-max(map(len, pools)) // batch)
    while True:
        epoch = np.stack([np.resize(random.permutation(own), steps * batch) for own in pools])
        yield from np.split(epoch, steps, axis=1)
