"""Meeting queries with candidates that belong to the batch, to each block or to each query."""

import tensorflow as tf


def products(
    vectors: tf.Tensor, candidates: tf.Tensor, precision: tf.DType = tf.float32
) -> tf.Tensor:
    """Dot products of vectors [G, B, ..., d] with candidates, as [G, B, ..., C].

    The candidates belong to the batch [C, d], to each block [G, C, d] or to each query
    [G, B, C, d].
    """
    vectors, candidates = tf.cast(vectors, precision), tf.cast(candidates, precision)
    if candidates.shape.rank == 2:
        # Through einsum, XLA would transpose the scores' gradient in a pass of its own.
        flat = tf.matmul(tf.reshape(vectors, (-1, vectors.shape[-1])), candidates, transpose_b=True)
        scores = tf.reshape(flat, tf.concat([tf.shape(vectors)[:-1], tf.shape(flat)[1:]], 0))
    else:
        own, slices = "gb"[: candidates.shape.rank - 2], "k" * (vectors.shape.rank - 3)
        scores = tf.einsum(f"gb{slices}d,{own}cd->gb{slices}c", vectors, candidates)
    return tf.cast(scores, tf.float32)


def paired(vectors: tf.Tensor, candidates: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Vectors [G, B, d] and candidates in any layout, made to broadcast to [G, B, C, d]."""
    return vectors[:, :, None], candidates[:, None] if candidates.shape.rank == 3 else candidates


def per_query(values: tf.Tensor) -> tf.Tensor:
    """Make one value per candidate ([C], [G, C] or [G, B, C]) broadcast against the scores."""
    return values[:, None] if values.shape.rank == 2 else values
