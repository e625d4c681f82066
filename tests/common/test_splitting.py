import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from common.splitting import hold_out
from tests.support import random_triples, table, team_facts

HELD = ["valid", "test"]


def rows_of(frame):
    return sorted(map(tuple, frame.to_numpy().tolist()))


@given(st.integers(0, 1000), st.integers(1, 200))
def test_nothing_is_lost_and_every_held_out_label_is_trained(seed, count):
    rows = table(random_triples(seed, count, entities=30, relations=5).astype(str))
    rows.loc[rows.index % 5 == 4, "truth"] = False
    parts = hold_out(rows, HELD, seed)
    assert rows_of(pd.concat(parts.values())) == rows_of(rows.drop_duplicates())
    facts, held = parts["train"][parts["train"]["truth"]], pd.concat(parts[name] for name in HELD)
    assert {*held["head"], *held["tail"]} <= {*facts["head"], *facts["tail"]}
    assert set(held["relation"]) <= set(facts["relation"])


def test_the_seed_decides_and_the_order_of_rows_does_not():
    facts = team_facts()
    test = rows_of(hold_out(table(facts), HELD, 1)["test"])
    assert len(test) == 30
    assert rows_of(hold_out(table(facts[::-1]), HELD, 1)["test"]) == test
    assert rows_of(hold_out(table(facts), HELD, 2)["test"]) != test


def test_restatements_stay_in_one_split():
    pairs = [(f"e{a}", f"e{b}") for a, _, b in random_triples(0, 200, entities=60)]
    facts = [fact for a, b in pairs[:100] for fact in [(a, "treats", b), (b, "treated_by", a)]]
    facts += [fact for a, b in pairs[100:] for fact in [(a, "near", b), (b, "near", a)]]
    mirror = {"treats": "treated_by", "treated_by": "treats", "near": "near"}
    for part in hold_out(table(facts), HELD, 0).values():
        rows = {row[:3] for row in rows_of(part)}
        assert len(rows) > 30
        assert rows == {(tail, mirror[relation], head) for head, relation, tail in rows}
