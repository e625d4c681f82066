"""Answering a path query."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from common.arrays import Bools, Floats, Ints, largest_among
from common.console import say
from common.probability import temperature_of
from common.questions import EntityQuestions
from common.score_rows import ScoreRows
from common.scoring import ModelScorer
from experiments.knowledge import Knowledge
from paths_tf.edges import Edges
from paths_tf.scoring import Composer
from paths_tf.walker import Walker
from paths_tf.witnesses import Witnesses


class PathAnswers(NamedTuple):
    proved: Bools
    weights: Floats
    #: [answers, steps + 1]: the path to each, and [answers, steps]: its steps that are guessed.
    entities: Ints
    guessed: Bools


class _Sensible:
    """The model's scores, less triples marked false and loops of relations that have none."""

    def __init__(self, knowledge: Knowledge) -> None:
        graph, self._scorer = knowledge.graph, knowledge.scorer
        self._false = EntityQuestions(self._scorer, graph).index(knowledge.false_triples)
        self._loops = knowledge.known.looping(2 * len(graph.relations))

    def barred(self, subjects: Ints, relations: Ints) -> Ints:
        """Rows of (place of the question, answer)."""
        places = np.flatnonzero(~self._loops[relations])
        pairs = [self._false.answers(subjects, relations), (places, subjects[places])]
        return np.concatenate(pairs, axis=1).T

    def score_all(self, subjects: Ints, relations: Ints) -> ScoreRows:
        barred = self.barred(subjects, relations)
        scores = self._scorer.score_all(subjects, relations)
        return scores.replaced(barred, np.full(len(barred), -1e9, np.float32))


class PathAnswerer:
    """`composing` is the model, if it was trained on paths."""

    def __init__(self, knowledge: Knowledge, composing: ModelScorer | None) -> None:
        self._graph = graph = knowledge.graph
        self._edges = Edges(knowledge.known, len(graph.relations))
        temperature = temperature_of(knowledge.calibration.entities)
        composer = None if composing is None else Composer(composing)
        self._scorer = _Sensible(knowledge)
        self._walker = Walker(self._edges, self._scorer, temperature, composer)
        self._labels = graph.entities.to_numpy(object)
        self._names = None if graph.names is None else graph.names.to_numpy(object)

    def answer(
        self, source: int, steps: Sequence[int], top: int | None, proved: bool
    ) -> PathAnswers:
        (walk,) = self._walker.walk(np.array([source]), np.array([steps]), remember=True)
        witnesses = Witnesses(self._walker, source, steps, walk.guesses)
        count = int(witnesses.proved.sum())
        if proved and top and count > top:
            say(f"Known facts prove {count:,} answers. Raise --top, or skip them with --noproved.")
        first = largest_among(walk.weights, np.flatnonzero(witnesses.proved & proved), top)
        room = top and top - len(first)
        others = ~witnesses.proved
        if len(steps) == 1:  # a longer path has other ways to the same answer
            others[self._scorer.barred(np.array([source]), np.array(steps))[:, 1]] = False
        answers = np.append(first, largest_among(walk.weights, np.flatnonzero(others), room))
        paths = witnesses.trace(answers)
        return PathAnswers(witnesses.proved[answers], walk.weights[answers], *paths)

    def table(self, found: PathAnswers) -> pd.DataFrame:
        entities, answers = found.entities, found.entities[:, -1]
        columns = {
            "answer": self._graph.entities[answers],
            "proved": found.proved,
            "weight": found.weights,
            "path": self._labels[entities].tolist(),
            "guessed": [(np.flatnonzero(row) + 1).tolist() for row in found.guessed],
        }
        table = pd.DataFrame(columns)
        if self._names is not None:
            table.insert(1, "name", self._graph.entity_text[answers])
            table["path_names"] = self._names[entities].tolist()
        return table
