"""What speaks for each candidate of one question, as it is added up."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from common.arrays import Floats, Ints
from paths_tf.evidence.fans import Fans
from paths_tf.evidence.kernels import inlined
from paths_tf.evidence.rules import STRENGTHS
from paths_tf.evidence.walk import PathRows, path_buffer

#: Words of the subject's name or description, met in the candidate's name or description.
OVERLAPS = ("name_in_name", "name_in_description", "description_in_name", "descriptions")
DEGREES = ("itself", "subject_degree", "candidate_degree", "known_answers", "known_subjects")
#: A support's figures, in their order. One with a list has a value for each of its items.
FIGURES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(["link_count", "link_best", "link_sum"], ()),
    **dict.fromkeys(["path_best", "path_sum"], STRENGTHS),
    **dict.fromkeys(["path_second", "path_short", "path_nearness"], ()),
    "path_count": ("two", "three", "more"),
    **dict.fromkeys(["peer_best", "peer_second", "peer_mean", "peer_votes"], ()),
    **dict.fromkeys(["peer_asked", "peer_rare", "peer_edges"], ()),
    **dict.fromkeys(["trait_best", "trait_mean", "trait_votes"], ()),
    "count": DEGREES,
    "words": OVERLAPS,
}
#: Behind `peer_best` and `trait_best`: the edge in common, and the rule's hits and cases.
WITNESSES = ("peer_edge", "peer_hits", "peer_cases", "trait_edge", "trait_hits", "trait_cases")
SUPPORT = np.dtype(
    [
        *((name, np.float32, (len(items),) if items else ()) for name, items in FIGURES.items()),
        ("promise", np.float32),  # a rough total, by which the graph shortlists
        *((name, np.int32) for name in WITNESSES),
        ("touched", np.bool_),
        ("barred", np.bool_),
    ],
    align=True,
)
Supports = NDArray[Any]


class Tally(NamedTuple):
    """One thread's working memory. Between questions, all but `paths` and the lists is zero."""

    #: For each entity, and then one that stays blank.
    supports: Supports
    #: How many entities have been touched, and then which.
    touched: Ints
    paths: PathRows
    #: Counts for each entity and each fan, and room to list the entities that have one.
    votes: Ints
    voted: Ints
    holders: Ints
    keys: Floats


def blank_tally(fans: Fans) -> Tally:
    size = len(fans.first_fan)
    touched, votes, voted = np.zeros((3, size), np.int32)
    holders = np.zeros(len(fans.relation), np.int32)
    keys = np.zeros(size, np.float32)
    return Tally(np.zeros(size, SUPPORT), touched, path_buffer(), votes, voted, holders, keys)


@inlined
def touch(tally: Tally, entity: int) -> Any:
    """The entity's support, to be written to."""
    support = tally.supports[entity]
    if not support.touched:
        support.touched = True
        tally.touched[0] += 1
        tally.touched[tally.touched[0]] = entity
    return support


@inlined
def clear(tally: Tally) -> None:
    for place in range(1, tally.touched[0] + 1):
        tally.supports[tally.touched[place]] = tally.supports[-1]
    tally.touched[0] = 0
