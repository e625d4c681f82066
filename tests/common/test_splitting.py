import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from common.graph import Split
from common.splitting import hold_out
from tests.support import facts_split, graph_of, random_triples, team_facts

HELD = ["valid", "test"]
PAIRS = random_triples(0, 300, entities=60)[:, [0, 2]].tolist()
TREATS, TREATED_BY, NEAR = range(3)
RESTATED = facts_split(
    [fact for a, b in PAIRS[:150] for fact in [(a, TREATS, b), (b, TREATED_BY, a)]]
    + [fact for a, b in PAIRS[150:] for fact in [(a, NEAR, b), (b, NEAR, a)]]
)


def rows_of(split):
    return sorted(map(tuple, np.column_stack([split.triples, split.truth]).tolist()))


@given(st.integers(0, 1000), st.integers(1, 200))
def test_nothing_is_lost_and_every_held_out_label_is_trained(seed, count):
    rows = Split(random_triples(seed, count, entities=30, relations=5), np.arange(count) % 5 < 4)
    parts = hold_out(rows, HELD, seed)
    held, facts = parts["valid"] + parts["test"], parts["train"].facts
    assert rows_of(parts["train"] + held) == sorted(set(rows_of(rows)))
    assert np.isin(held.triples[:, [0, 2]], facts[:, [0, 2]]).all()
    assert np.isin(held.triples[:, 1], facts[:, 1]).all()


def test_the_seed_decides_and_the_order_of_rows_does_not():
    rows = graph_of(team_facts()).train
    test = rows_of(hold_out(rows, HELD, 1)["test"])
    assert len(test) == 30
    assert rows_of(hold_out(rows[::-1], HELD, 1)["test"]) == test
    assert rows_of(hold_out(rows, HELD, 2)["test"]) != test


def test_restatements_stay_in_one_split():
    mirror = {TREATS: TREATED_BY, TREATED_BY: TREATS, NEAR: NEAR}
    for part in hold_out(RESTATED, HELD, 0).values():
        rows = set(map(tuple, part.triples.tolist()))
        assert len(rows) > 50
        assert rows == {(tail, mirror[relation], head) for head, relation, tail in rows}


def test_a_target_relation_is_held_out_with_its_restatements_alone():
    test = hold_out(RESTATED, HELD, 0, targets=[TREATS])["test"]
    assert np.bincount(test.triples[:, 1], minlength=3).tolist() == [15, 15, 0]


def test_pinned_rows_stay_in_train():
    pinned = RESTATED.triples[:, 1] == TREATED_BY
    assert set(hold_out(RESTATED, HELD, 0, pinned=pinned)["test"].triples[:, 1]) == {NEAR}


def test_a_sparse_graph_says_what_can_be_held_out(capsys):
    parts = hold_out(facts_split([(0, 0, leaf) for leaf in range(1, 50)]), HELD, 0)
    assert len(parts["train"]) == 49
    assert "Only 0.0% of the rows" in capsys.readouterr().err
