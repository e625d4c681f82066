"""Starting a model from an earlier run's, label by label."""

from typing import Any

import numpy as np
import pandas as pd

from common.arrays import Ints
from common.errors import UserError
from common.graph import Graph
from common.model import GraphModel
from common.words import word_bags
from experiments.job import Earlier
from experiments.run_folder import RunFolder


def inherit(model: GraphModel[Any], graph: Graph, earlier: Earlier) -> None:
    """Labels that both graphs have keep their weights, and so does all that belongs to none."""
    old = RunFolder(earlier.path, earlier.model).read_model()
    # Whatever grows with one more relation has a row for each.
    more = model.relations + 1
    wider = type(model)(model.table.miniature(more), more, **model.architecture.model_dump())
    weights = [_beside_the_entities(own) for own in (model, old, wider)]
    if type(model.table) is not type(old.table) or len(weights[0]) != len(weights[1]):
        raise _misfit(earlier)
    sources = earlier.graph.relations.get_indexer(graph.relations)
    inverses = np.where(sources < 0, -1, sources + old.relations)
    for new, former, probe in zip(*weights, strict=True):
        if new.shape != probe.shape:
            _copy_rows(new, former, np.append(sources, inverses)[: new.shape[0]], earlier)
        elif new.shape == former.shape:
            new.assign(former)
        else:
            raise _misfit(earlier)
    if model.table.has_vectors:
        rows = _row_labels(earlier.graph, earlier).get_indexer(_row_labels(graph, earlier))
        _copy_rows(model.table.kernel, old.table.kernel, rows, earlier)


def _beside_the_entities(model: GraphModel[Any]) -> list[Any]:
    of_entities = {id(own) for own in (model.table.kernel, *model.table.non_trainable_weights)}
    return [weight for weight in model.weights if id(weight) not in of_entities]


def _row_labels(graph: Graph, earlier: Earlier) -> pd.Index:
    if earlier.settings.table != "words":
        return graph.entities
    words, _ = word_bags(graph.entity_text, earlier.settings.distinct_names)
    # A private word is a space and its entity's id.
    return pd.Index([f" {graph.entities[int(w)]}" if w[0] == " " else w for w in words])


def _copy_rows(new: Any, former: Any, sources: Ints, earlier: Earlier) -> None:
    if new.shape[1:] != former.shape[1:]:
        raise _misfit(earlier)
    values, shared = new.numpy().copy(), sources >= 0
    values[shared] = former.numpy()[sources[shared]]
    new.assign(values)


def _misfit(earlier: Earlier) -> UserError:
    return UserError(
        f"The weights of {earlier.path} do not fit this model. With --start_from, leave dim, table "
        "and the other settings of its shape as they were."
    )
