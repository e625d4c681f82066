"""Teaching the network to rank, from the shortlists of validation questions."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from common.arrays import Floats, Ints, random_stream
from common.index import AnswerIndex
from paths_tf.evidence.network import Lists, Weigher, fold_batches, folds_of, steps_for
from paths_tf.evidence.shortlists import Shortlists

#: Rivals over all examples of an epoch, and the fewest and the most for one.
RIVALS, FEWEST_RIVALS, MOST_RIVALS = 400_000, 32, 64
SAMPLED_LISTS, EXCLUDED = 500, -1e4


class Targets(NamedTuple):
    """For lists whose first candidate is the answer, if that is listed at all."""

    is_listed: Floats
    #: The log of how many candidates each rival stands for.
    log_weights: Floats
    unlisted: Floats


def teach_ranking(weigher: Weigher, lists: Shortlists, missing: AnswerIndex, seed: int) -> None:
    """Each `missing` answer is an example, against a sample of the candidates that are none."""
    contexts = tf.reduce_max(lists.features, 1).numpy()
    weigher.adapt(lists.features[:: len(contexts) // SAMPLED_LISTS + 1], contexts)
    rows, answers = missing.answers(*lists.questions.T)
    matches = lists.entities[rows] == answers[:, None]
    places, is_listed = matches.argmax(1), matches.any(1)
    is_rival = lists.open.copy()
    is_rival[rows[is_listed], places[is_listed]] = False
    count = int(np.clip(RIVALS // len(rows), FEWEST_RIVALS, MOST_RIVALS))
    bounds = _strata(lists.entities.shape[1], count)
    widths, random = np.diff(bounds), random_stream(seed, "lessons")

    def batches() -> Iterator[tuple[Lists, Targets]]:
        for chosen in fold_batches(folds_of(lists.questions)[rows], random):
            own = rows[chosen]
            rivals = bounds[:-1] + (random.random((*own.shape, len(widths))) * widths).astype(int)
            listed = np.concatenate([places[chosen][..., None], rivals], axis=2)
            features = lists.features[own[..., None], listed]
            log_weights = np.where(is_rival[own[..., None], rivals], np.log(widths), EXCLUDED)
            targets = (is_listed[chosen], log_weights, lists.unlisted[own])
            yield (
                Lists(features, contexts[own], lists.questions[own, 1]),
                Targets._make(part.astype(np.float32) for part in targets),
            )

    weigher.learn(batches(), steps_for(len(rows)), _losses)


def _strata(size: int, count: int) -> Ints:
    """The bounds of runs that grow longer, from each of which one rival is drawn."""
    count = min(size, count)
    growth = np.linspace(0, 1, count + 1) ** 4
    return np.arange(count + 1) + np.round((size - count) * growth).astype(int)


def _losses(logits: tf.Tensor, shifts: tf.Tensor, targets: Targets) -> tf.Tensor:
    """A softmax over the answer, its rivals, and all unlisted entities as one."""
    listed, unlisted = targets.is_listed > 0, targets.unlisted + shifts
    answer = tf.where(listed, logits[..., 0], EXCLUDED)
    every = [answer[..., None], unlisted[..., None], logits[..., 1:] + targets.log_weights]
    return tf.reduce_logsumexp(tf.concat(every, 2), 2) - tf.where(listed, answer, unlisted)
