"""t-SNE of a question and its answers among other entities, before and after training."""

from typing import Any

import numpy as np
import tensorflow as tf
from sklearn.manifold import TSNE

from common.arrays import Floats, Ints, random_stream, unit_rows
from common.dot_model import DotModel
from common.model import Entities, GraphModel
from common.progress import waiting
from experiments.report.cohort import Query
from experiments.report.drawing import colour, legend, panels, short
from experiments.report.items import Item, Plot
from experiments.run_folder import START
from experiments.stored_run import StoredRun

BACKGROUND, MOST_ANSWERS, PERPLEXITY, ITERATIONS = 400, 100, 30, 500


def projection(run: StoredRun, query: Query) -> Item:
    if not run.model.table.has_vectors:
        return "This model has no entity vectors to project."
    graph, subject, relation = run.learned, query.start, query.steps[0]
    random, asked = random_stream(0, "projection"), np.array([[subject], [relation]])
    answers = random.permutation(graph.index(graph.rows).answers(*asked)[1])[:MOST_ANSWERS]
    others = np.setdiff1d(np.flatnonzero(~graph.untrained), [subject, *answers])
    entities = np.concatenate([random.permutation(others)[:BACKGROUND], answers, [subject]])
    learned = np.isin(entities, graph.index(graph.train).answers(*asked)[1])
    held_out = np.isin(entities, answers) & ~learned
    groups: dict[str, Any] = {
        "other entities": (~learned & ~held_out, {"color": "#cccccc", "s": 8}),
        "answers in training": (learned, {"color": colour(0), "s": 28}),
        "held-out answers": (held_out, {"color": colour(2), "s": 36, "marker": "D"}),
    }
    figure, every = panels(2, 4.0)
    models = {"before training": run.folder.read_model(START), "after training": run.model}
    for axes, (title, model) in zip(every, models.items(), strict=True):
        points = _in_a_plane(_vectors(model, entities, relation))
        handles: dict[str, Any] = {
            name: axes.scatter(*points[: len(entities)][own].T, **look)
            for name, (own, look) in groups.items()
            if own.any()
        }
        marked = zip(points[len(entities) - 1 :], "s*", (40, 220), (3, 1), strict=False)
        names = (short(graph.entity_text[subject]), "query vector")
        for name, (point, marker, size, shade) in zip(names, marked, strict=False):
            handles[name] = axes.scatter(point[0], point[1], s=size, c=colour(shade), marker=marker)
        axes.set(title=title, xticks=[], yticks=[])
    legend(figure, handles)
    caption = (
        f"t-SNE of the answers to ({graph.entity_text[subject]}, {graph.directed_labels[relation]}"
        ", ?) among sampled entities, by the cosines of their vectors. Training should gather them."
    )
    return Plot("tsne", caption, figure)


def _vectors(model: GraphModel[Any], entities: Ints, relation: int) -> Floats:
    """Of the entities, and then of the last one's query if that lies in the same space."""
    dim, vectors = model.architecture.dim, tf.gather(model.table.all_vectors(), entities)
    parts = [vectors[:, :dim]]
    if isinstance(model, DotModel):
        subject = Entities(tf.constant(entities[None, -1:], tf.int32), vectors[None, -1:])
        parts.append(model.ask(subject, tf.constant([relation]), None).vectors[0, :, :dim])
    return unit_rows(np.asarray(model.comparable(tf.concat(parts, 0))))


def _in_a_plane(vectors: Floats) -> Floats:
    perplexity = min(PERPLEXITY, (len(vectors) - 1) / 3)
    options = {"max_iter": ITERATIONS, "init": "random", "random_state": 0}
    with waiting("projecting"):
        return TSNE(perplexity=perplexity, **options).fit_transform(vectors)
