"""How well the vectors of a run on paths follow one, step by step."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from common.arrays import Floats, largest_among
from common.scoring import ModelScorer
from experiments.run_folder import SINGLE
from experiments.stored_run import StoredRun
from paths_tf.edges import Edges
from paths_tf.scoring import Composer

SHOWN_ENTITIES = 5


def reconstruction(run: StoredRun, source: int, steps: Sequence[int]) -> pd.DataFrame:
    graph = run.graph
    edges = Edges(graph.index(graph.rows), len(graph.relations))
    single = ModelScorer(run.folder.read_model(SINGLE))
    rows, composers = [], {"single": Composer(single), "comp": Composer(run.scorer)}
    for length, relation in enumerate(steps, 1):
        query = np.array([source]), np.array([steps[:length]])
        reached = edges.denotations(*query)[:, 0] > 0
        candidates = edges.ranges(query[1][:, -1])[:, 0] > 0
        for name, composer in composers.items():
            scores = composer.score_paths(*query).numpy()[0]
            best = largest_among(scores, np.flatnonzero(candidates), SHOWN_ENTITIES)
            row = {
                "step": length,
                "relation": graph.directed_labels[relation],
                "answers": int(reached.sum()),
                "model": name,
                "quality": _mean_quantile(scores[reached], scores[candidates & ~reached]),
                "best": graph.entity_text[best].tolist(),
                "correct": reached[best].tolist(),
            }
            rows.append(row)
    return pd.DataFrame(rows)


def _mean_quantile(true: Floats, false: Floats) -> float:
    if not (len(true) and len(false)):
        return np.nan
    return float(np.mean(np.searchsorted(np.sort(false), true)) / len(false))
