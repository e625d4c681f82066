"""Hiding the facts that a step teaches from a model that reads the graph, lest it copy them."""

import tensorflow as tf

from common.dropout import Training
from common.hashing import mix

PLACES = 2**20


def visible(edges: list[tf.Tensor], relations: int, training: Training | None) -> tf.Tensor:
    """For subjects, directed relations and answers: 0 at a taught fact or its inverse, else 1.

    A hash tells, so for each thousand taught facts one other edge in a thousand is hidden too.
    """
    if training is None or training.taught is None:
        return tf.ones_like(edges[0], tf.float32)
    places = _places(tf.unstack(training.taught, axis=1), relations)[:, None]
    flags = tf.tensor_scatter_nd_update(tf.ones(PLACES), places, tf.zeros(places.shape[0]))
    return tf.gather(flags, _places(edges, relations))


def _places(edges: list[tf.Tensor], relations: int) -> tf.Tensor:
    subjects, directed, answers = (tf.cast(column, tf.int32) for column in edges)
    forward = directed < relations
    heads, tails = tf.where(forward, subjects, answers), tf.where(forward, answers, subjects)
    keys = [tf.cast(key, tf.uint32) for key in (tails, tf.where(forward, 0, -relations) + directed)]
    return tf.cast(mix(heads, [1, *keys]) & (PLACES - 1), tf.int32)
