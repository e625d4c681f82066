import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from common.index import AnswerIndex
from tests.support import graph_of, random_triples

TRAIN = [("m", "r", "z"), ("z", "s", "k")]


def test_training_entities_come_first_whatever_is_held_out():
    graph = graph_of(TRAIN, valid=[("b", "r", "m")], test=[("a", "new", "z")])
    assert graph.entities.tolist() == ["k", "m", "z", "b", "a"]
    assert graph.relations.tolist() == ["r", "s", "new"]
    assert graph.trained_entities == 3
    np.testing.assert_array_equal(graph.train.triples, graph_of(TRAIN).train.triples)


def test_a_head_query_is_a_tail_query_of_the_inverse():
    graph = graph_of(TRAIN)
    assert graph.both_directions(graph.train.facts[:1]).tolist() == [[1, 0, 2], [2, 2, 1]]


def test_checksum_follows_labels_and_splits():
    graphs = [graph_of(TRAIN), graph_of(TRAIN, TRAIN[:1]), graph_of(TRAIN, (), TRAIN[:1])]
    graphs.append(graph_of([("n", "r", "z"), TRAIN[1]]))
    assert len({graph.checksum() for graph in graphs}) == 4
    assert graph_of(TRAIN).checksum() == graphs[0].checksum()


@given(st.integers(0, 1000), st.integers(1, 80))
def test_index_agrees_with_sets(seed, count):
    triples, asked = random_triples(seed, count), random_triples(seed + 1, 30, relations=4)
    index, facts = AnswerIndex(triples, 12), set(map(tuple, triples.tolist()))
    expected = [sorted(o for s, r, o in facts if (s, r) == (a, b)) for a, b, _ in asked]
    positions, answers = index.answers(asked[:, 0], asked[:, 1])
    assert [sorted(answers[positions == i]) for i in range(30)] == expected
    assert index.counts(asked[:, 0], asked[:, 1]).tolist() == list(map(len, expected))
    assert index.contains(asked).tolist() == [tuple(row) in facts for row in asked.tolist()]
    assert set(zip(*index.queries(), strict=True)) == {(s, r) for s, r, _ in facts}
    assert set(zip(*index.ranges(3).nonzero(), strict=True)) == {(r, o) for _, r, o in facts}
