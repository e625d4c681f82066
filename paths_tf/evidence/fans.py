"""A graph's edges by subject, as compiled loops read them."""

from typing import NamedTuple

import numpy as np

from common.arrays import Floats, Ints, places_in_sorted
from paths_tf.edges import Edges
from paths_tf.evidence.kernels import inlined


class Fans(NamedTuple):
    """A fan is the edges that leave one entity by one directed relation.

    Each entity's fans lie together, in the order of their relations, and so do their edges.
    """

    #: Where each entity's fans begin, and each fan's edges. Both end with the total.
    first_fan: Ints
    first_edge: Ints
    #: Of each fan.
    relation: Ints
    #: Of each edge: where it leads, and the fan there that leads back.
    end: Ints
    back: Ints
    #: Of each edge: 1 / the geometric mean of the sizes of its fan and the one back.
    directness: Floats
    directed_relations: int


def fans_of(edges: Edges) -> Fans:
    count = 2 * edges.relations
    keys, ends = _by_subject(edges)
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    fans = keys[firsts]
    back = places_in_sorted(fans, ends * np.int64(count) + (keys + edges.relations) % count)
    first_fan = np.searchsorted(fans, np.arange(edges.entities + 1) * count)
    first_edge = np.append(firsts, len(keys))
    sizes = np.diff(first_edge)
    directness = ((np.repeat(sizes, sizes) * sizes[back]) ** -0.5).astype(np.float32)
    parts = (own.astype(np.int32) for own in (first_fan, first_edge, fans % count, ends, back))
    return Fans._make([*parts, directness, count])


def _by_subject(edges: Edges) -> tuple[Ints, Ints]:
    """Each edge's (subject, relation) as one number, and its end."""
    subjects, relations, ends = edges.listed()
    numbers = (subjects * np.int64(2 * edges.relations) + relations) * edges.entities + ends
    numbers.sort()
    return numbers // edges.entities, (numbers % edges.entities).astype(np.int32)


@inlined
def edges_from(fans: Fans, entity: int) -> tuple[int, int]:
    """The first edge of an entity, and the one after its last."""
    return fans.first_edge[fans.first_fan[entity]], fans.first_edge[fans.first_fan[entity + 1]]


@inlined
def edges_by(fans: Fans, entity: int, relation: int) -> tuple[int, int]:
    """The same for its edges of one relation, which may be none."""
    low, last = fans.first_fan[entity], fans.first_fan[entity + 1]
    high = last
    while low < high:
        middle = (low + high) // 2
        if fans.relation[middle] < relation:
            low = middle + 1
        else:
            high = middle
    found = low < last and fans.relation[low] == relation
    return fans.first_edge[low], fans.first_edge[low + found]


@inlined
def inverse(fans: Fans, relation: int) -> int:
    return (relation + fans.directed_relations // 2) % fans.directed_relations


@inlined
def stride(count: int, most: int) -> int:
    """The step that takes at most `most` of `count` things, evenly."""
    return max(1, (count + most - 1) // most)
