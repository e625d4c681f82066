"""A SavedModel that takes and returns labels, and needs only TensorFlow."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np
import pandas as pd
import tensorflow as tf

from common.errors import CannotWrite
from common.graph import Graph
from common.model import Entities, GraphModel
from common.storage import DRAFT, explaining_failure
from experiments.folders import require_unused


def write_saved_model(model: GraphModel[Any], graph: Graph, path: Path) -> None:
    served, archive = _Served(model, graph), keras.export.ExportArchive()
    archive.track(model)
    archive.track(served)

    def add(name: str, function: Callable[..., Any], *roles: str) -> None:
        specs = [
            tf.TensorSpec([], tf.int32, role)
            if role == "top"
            else tf.TensorSpec([None], tf.string, role)
            for role in roles
        ]
        archive.add_endpoint(name, function, specs)

    add("score", served.score, "head", "relation", "tail")
    add("tails", served.tails, "head", "relation", "top")
    add("heads", served.heads, "relation", "tail", "top")
    with explaining_failure(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=DRAFT, dir=path.parent) as draft:
            try:
                archive.write_out(str(whole := Path(draft, "model")), verbose=False)
            except tf.errors.ResourceExhaustedError as error:
                raise CannotWrite(f"There is no room to write to {path}.") from error
            require_unused(path)  # another command may have been quicker
            whole.rename(path)


class _Labels(tf.Module):
    def __init__(self, kind: str, labels: pd.Index) -> None:
        super().__init__()
        self.kind, texts = kind, tf.constant(labels.tolist())
        self.texts = tf.Variable(texts, trainable=False)
        pairs = tf.lookup.KeyValueTensorInitializer(texts, tf.range(len(labels)))
        self.ids = tf.lookup.StaticHashTable(pairs, -1)

    def find(self, labels: tf.Tensor) -> tf.Tensor:
        ids = self.ids.lookup(labels)
        check = tf.debugging.Assert(
            tf.reduce_all(ids >= 0), [f"Unknown {self.kind}", labels[ids < 0]]
        )
        with tf.control_dependencies([check]):
            return tf.identity(ids)


class _Served(tf.Module):
    def __init__(self, model: GraphModel[Any], graph: Graph) -> None:
        super().__init__()
        self._model = model
        self.entities = _Labels("entity", graph.entities)
        self.relations = _Labels("relation", graph.relations)
        subjects, relations, answers = graph.both_directions(graph.rows.facts).astype(np.int64).T
        keys = relations * len(graph.entities) + subjects
        order = np.argsort(keys)
        self.known_keys = tf.Variable(keys[order], trainable=False)
        self.known_answers = tf.Variable(answers[order], trainable=False)

    def score(self, head: tf.Tensor, relation: tf.Tensor, tail: tf.Tensor) -> tf.Tensor:
        ids = [self.entities.find(head), self.relations.find(relation), self.entities.find(tail)]
        return self._model.call(tf.stack(ids, axis=1))

    def tails(self, head: tf.Tensor, relation: tf.Tensor, top: tf.Tensor) -> dict[str, tf.Tensor]:
        return self._best(self.entities.find(head), self.relations.find(relation), top)

    def heads(self, relation: tf.Tensor, tail: tf.Tensor, top: tf.Tensor) -> dict[str, tf.Tensor]:
        inverse = self.relations.find(relation) + self._model.relations
        return self._best(self.entities.find(tail), inverse, top)

    def _best(
        self, subjects: tf.Tensor, relations: tf.Tensor, top: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        """Known answers come last, with a score of minus infinity."""
        model, ids = self._model, subjects[:, None]
        vectors, entities = model.table.all_vectors(), model.table.entities
        scores = model.one_vs_all(Entities(ids, tf.gather(vectors, ids)), relations, vectors)
        keys = tf.cast(relations, tf.int64) * entities + tf.cast(subjects, tf.int64)
        ends = (tf.searchsorted(self.known_keys, keys, side) for side in ("left", "right"))
        spans = tf.ragged.range(*ends)
        known = tf.stack([spans.value_rowids(), tf.gather(self.known_answers, spans.values)], 1)
        scores = tf.tensor_scatter_nd_update(scores, known, tf.fill(tf.shape(known)[:1], -np.inf))
        best = tf.math.top_k(scores, tf.minimum(top, entities))
        return {"labels": tf.gather(self.entities.texts, best.indices), "scores": best.values}
