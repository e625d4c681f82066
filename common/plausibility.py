"""The chance that a claimed triple is true, where true and false claims are equally common.

Scores become one margin, which a rising curve turns into the chance.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse
from scipy.optimize import isotonic_regression
from scipy.special import expit, logit

from common.arrays import Bools, Floats, Ints, random_stream
from common.graph import Graph, Split
from common.index import AnswerIndex
from common.logistic import fit_logistic
from common.questions import in_both_directions
from common.samplers import TypedSampler
from common.scoring import Scorer

MOST_FACTS, TRIES = 10_000, 8
MOST_KNOTS = 25


class Judgements(NamedTuple):
    scores: Floats
    #: These order the triples where the chances level off.
    margins: Floats
    chances: Floats


@dataclass(frozen=True)
class Plausibility:
    #: The weights of the two directions' scores, then each relation's offset.
    margin: Floats
    #: [2, knots]: margins, and the logits there.
    curve: Floats

    @classmethod
    def fit(cls, scorer: Scorer, rows: Split, relations: int, thresholds: Floats | None) -> Self:
        """With `thresholds`, the chance passes a half exactly where they do."""
        scores, links = in_both_directions(scorer, rows.triples, relations), rows.triples[:, 1]
        weights = 0.5 / np.where(rows.truth, rows.truth.mean(), 1 - rows.truth.mean())
        if thresholds is None:
            mean, spread = scores.mean(), scores.std() or 1.0
            own = scipy.sparse.eye_array(relations, format="csr")[links]
            features = scipy.sparse.hstack([(scores - mean) / spread, own], "csr")
            # With few rows, both directions count alike.
            fitted = fit_logistic(features, rows.truth, features[:, :2].sum(1), weights, (-1, -1))
            slopes = (fitted[:2] + 1) / spread
            margin = np.append(slopes, fitted[2:] - mean * slopes.sum())
        else:
            reach = 2 * np.abs(scores).max() + 1  # for a relation whose rows were all of one kind
            margin = np.append([1, 0], -np.clip(thresholds, -reach, reach))
        knots, chances = _rising_curve(_margins(margin, scores, links), rows.truth, weights)
        if thresholds is not None:
            chances = np.where(knots > 0, np.maximum(chances, 0.501), np.minimum(chances, 0.499))
            place = np.searchsorted(knots, 0, "right")
            knots = np.insert(knots, place, [-1e-9, 0, 1e-9])
            chances = np.insert(chances, place, [0.499, 0.5, 0.501])
        return cls(margin, np.stack([knots, logit(chances)]))

    def judge(self, scorer: Scorer, triples: Ints) -> Judgements:
        scores = in_both_directions(scorer, triples, len(self.margin) - 2)
        margins = _margins(self.margin, scores, triples[:, 1])
        return Judgements(scores[:, 0], margins, expit(np.interp(margins, *self.curve)))


def claims(graph: Graph, rows: Split, known: AnswerIndex, corrupting: bool) -> Split:
    """The rows as they are or, if `corrupting`, their false ones and facts beside corruptions.

    A corruption has another head or tail of the same relation in training, and is not `known`.
    Where most of those are facts, the rest are probably true as well, so any entity may stand in.
    """
    if not corrupting:
        return rows
    random, relations = random_stream(0, "claims"), len(graph.relations)
    ranges = graph.ranges
    facts = random.permutation(rows.facts)[:MOST_FACTS]
    facts = facts[np.diff(ranges.indptr)[facts[:, 1]] > 0]
    tries = np.repeat(facts[None], TRIES, axis=0)
    at_head = random.random(tries.shape[:2]) < 0.5
    pools = tries[..., 1] + relations * at_head

    def corrupt(drawn: Ints) -> Bools:
        np.put_along_axis(tries, np.where(at_head, 0, 2)[..., None], drawn[..., None], axis=2)
        return ~known.contains(tries.reshape(-1, 3)).reshape(at_head.shape)

    typed = TypedSampler(ranges).draw(random, pools[..., None], (*pools.shape, 1))[..., 0]
    fit = corrupt(typed)
    changed = (tries != facts).any(axis=2)
    room = np.bincount(pools[changed], fit[changed] - 0.5, 2 * relations)
    fit = corrupt(
        np.where(room[pools] > 0, typed, random.choice(graph.trained_entities, pools.shape))
    )
    paired = np.flatnonzero(fit.any(0))
    pairs = np.concatenate([facts[paired], tries[fit.argmax(0)[paired], paired]])
    return Split(pairs, np.repeat([True, False], len(paired))) + rows[~rows.truth]


def _margins(margin: Floats, scores: Floats, relations: Ints) -> Floats:
    return scores @ margin[:2] + margin[2:][relations]


def _rising_curve(margins: Floats, truth: Bools, weights: Floats) -> tuple[Floats, Floats]:
    """Equally full bins, each with half a true and half a false row more, made to rise."""
    count = int(np.clip(np.sqrt(len(margins)) / 2, 2, MOST_KNOTS))
    bins = np.argsort(np.argsort(margins)) * count // len(margins)
    sizes, true = np.bincount(bins, weights), np.bincount(bins, weights * truth)
    chances = isotonic_regression((true + 0.5) / (sizes + 1), weights=sizes).x
    return np.bincount(bins, margins * weights) / sizes, chances
