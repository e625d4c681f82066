"""The strongest rules behind an answer, each with a path of training facts that shows it."""

from typing import Literal, NamedTuple

import numpy as np

from common.arrays import Ints
from paths_tf.evidence.grounds import Grounds
from paths_tf.evidence.rules import STRENGTHS
from paths_tf.evidence.tally import Supports
from paths_tf.evidence.walk import PathRows, list_paths, steps_of

MOST_REASONS = 3
PLAIN, CREDITED_DIRECT = map(STRENGTHS.index, ("plain", "credited_direct"))


class Reason(NamedTuple):
    """See `support` for the kinds. A peer's path has three steps, and so has a trait's."""

    kind: Literal["path", "peer", "trait"]
    #: From the subject to the answer, and the directed relations between them.
    entities: tuple[int, ...]
    steps: tuple[int, ...]
    hits: int
    cases: int
    #: The chance that this gives the answer, as the network got it.
    strength: float


def reasons_for(grounds: Grounds, subject: int, relation: int, answers: Ints) -> list[list[Reason]]:
    """From the same walk and counts that `Grounds.describe` makes its features of."""
    asked = np.array([[subject, relation]], np.int64)
    (supports,) = grounds.supports(asked, answers[None].astype(np.int64), len(answers))
    paths = grounds.tally.paths
    paths = paths[: list_paths(grounds.fans, subject, float(grounds.rules.reach), paths)]
    ending = 1 + np.flatnonzero(np.isin(paths["end"][1:], answers))
    found = []
    for answer, support in zip(answers.tolist(), supports, strict=True):
        own = [
            *_of_paths(grounds, relation, paths, ending[paths["end"][ending] == answer]),
            *_of_shared_edges(grounds, subject, relation, answer, support),
        ]
        found.append(sorted(own, key=lambda reason: -reason.strength)[:MOST_REASONS])
    return found


def _of_paths(grounds: Grounds, relation: int, paths: PathRows, rows: Ints) -> list[Reason]:
    """The most direct path of each of the strongest rules."""
    rules, own = grounds.rules, grounds.rules.of(relation)
    rows = rows[np.argsort(-paths["directness"][rows], kind="stable")]
    codes, firsts = np.unique(paths["rule"][rows], return_index=True)
    places = own.start + np.searchsorted(rules.codes[own], codes)
    mined = np.flatnonzero(places < own.stop)
    mined = mined[rules.codes[places[mined]] == codes[mined]]
    places, rows = places[mined], rows[firsts[mined]]
    # A direct link is weighed by its plain strength alone.
    direct = np.minimum(rules.strengths[places, CREDITED_DIRECT] * paths["directness"][rows], 1)
    chances = np.where(paths["length"][rows] == 1, rules.strengths[places, PLAIN], direct)
    reasons = []
    for best in np.argsort(-chances, kind="stable")[:MOST_REASONS]:
        place, row = places[best], rows[best]
        entities = list[int]()
        while row >= 0:
            entities.insert(0, int(paths["end"][row]))
            row = paths["parent"][row]
        steps = steps_of(rules.codes[place], grounds.fans.directed_relations)
        counts = (int(rules.hits[place]), int(rules.cases[place]), float(chances[best]))
        reasons.append(Reason("path", tuple(entities), steps, *counts))
    return reasons


def _of_shared_edges(
    grounds: Grounds, subject: int, relation: int, answer: int, support: Supports
) -> list[Reason]:
    fans, inverse, reasons = grounds.fans, grounds.edges.inverse, []
    for kind, owner, linked in (
        ("peer", subject, (answer, inverse(relation))),
        ("trait", answer, (subject, relation)),
    ):
        if not support[f"{kind}_best"]:
            continue
        edge = support[f"{kind}_edge"]
        shared, fan = int(fans.end[edge]), fans.back[edge]
        back, holders = int(fans.relation[fan]), fans.end[slice(*fans.first_edge[fan : fan + 2])]
        _, others = grounds.edges.index.answers(*np.array([linked]).T)
        other = int(holders[np.isin(holders, others) & (holders != owner)][0])
        counts = [support[f"{kind}_{name}"].item() for name in ("hits", "cases", "best")]
        if kind == "peer":
            route = (subject, shared, other, answer), (inverse(back), back, relation)
        else:
            route = (subject, other, shared, answer), (relation, inverse(back), back)
        reasons.append(Reason._make([kind, *route, *counts]))
    return reasons
