import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from common.blocks import PADDING, BatchPlan
from common.examples import QueryExamples, TripleExamples
from common.fact_filter import FactFilter
from common.index import AnswerIndex
from common.neighbours import NeighbourSampler
from common.samplers import AnswerShares, DegreeSampler, TypedSampler
from tests.support import random_triples

TRIPLES = random_triples(0, 50)
INDEX = AnswerIndex(TRIPLES, 12)


@given(st.integers(2, 90), st.integers(2, 40), st.integers(1, 9), st.booleans(), st.integers(0, 2))
def test_an_epoch_covers_the_examples_in_blocks_of_one_relation(count, batch, block, dealt, epoch):
    relations = random_triples(count, count)[:, 1]
    plan = BatchPlan(relations, batch, block, dealt, seed=0)
    steps = range(epoch * plan.steps_per_epoch, (epoch + 1) * plan.steps_per_epoch)
    rows = np.concatenate([plan.rows(step) for step in steps])
    assert rows.shape == (len(steps) * plan.shape[0], plan.shape[1])
    assert ((relations[rows] == relations[rows[:, :1]]) | (rows == PADDING)).all()
    used = rows[rows != PADDING]
    skipped = not dealt and count % min(batch, count) == 1
    assert len(set(used)) == count - skipped
    assert dealt or len(used) == count - skipped


def test_thinning_keeps_examples_at_their_rate():
    keep = np.repeat([1.0, 0.25], 200)
    plan = BatchPlan(np.zeros(400, int), 250, 1, False, seed=0, keep=keep)
    counts = np.bincount(np.concatenate([plan.rows(step) for step in range(40)]).ravel())
    assert (counts[:200] == 40).all()
    assert counts[200:].mean() == 10
    assert counts[200:].max() < 25


@pytest.mark.parametrize("power", [0, 0.5, 1])
def test_degree_sampler_draws_at_its_stated_chance(power):
    degrees = np.array([0, 3, 8, 99])
    sampler, expected = DegreeSampler(degrees, power), (degrees + 1.0) ** power
    drawn = sampler.draw(np.random.default_rng(0), None, (10_000, 3))
    expected /= expected.sum()
    np.testing.assert_allclose(np.bincount(drawn.ravel()) / drawn.size, expected, atol=0.01)
    np.testing.assert_allclose(sampler.chance(np.arange(4), None), expected)


def test_typed_sampler_draws_from_the_relations_range():
    sampler, relations = TypedSampler(INDEX.ranges(3)), np.arange(3)[:, None]
    drawn = sampler.draw(np.random.default_rng(0), relations, (3, 100))
    for relation, chances in enumerate(sampler.chance(drawn, relations)):
        members = set(TRIPLES[TRIPLES[:, 1] == relation, 2])
        assert set(drawn[relation]) == members
        np.testing.assert_allclose(chances, 1 / len(members))


def triple_examples(sharing="block", seed=0):
    plan = BatchPlan(TRIPLES[:, 1], 16, 4, True, seed)
    return TripleExamples(TRIPLES, plan, DegreeSampler(np.ones(12), 0), 5, sharing, seed)


@pytest.mark.parametrize(
    ("sharing", "shape"), [("batch", (5,)), ("block", (4, 5)), ("example", (4, 4, 5))]
)
def test_triple_batches_hold_real_triples(sharing, shape):
    batch = triple_examples(sharing).batch(0)
    relations = np.broadcast_to(batch["relations"][:, None], (4, 4))
    triples = np.stack([batch["subjects"], relations, batch["answers"]], -1)[batch["mask"] > 0]
    assert INDEX.contains(triples).all()
    assert batch["negatives"].shape == shape
    np.testing.assert_allclose(batch["negatives_log_count"], np.log(5 / 12), rtol=1e-6)


def test_a_blocks_other_answers_join_the_expected_counts():
    weights = np.random.default_rng(0).random(50)
    plan, shares = BatchPlan(TRIPLES[:, 1], 64, 8, True, 0), AnswerShares(TRIPLES, weights, 12)
    sampler = DegreeSampler(np.ones(12), 0)
    batch = TripleExamples(TRIPLES, plan, sampler, 5, "batch", 0, shares).batch(0)
    assert not batch["mask"].all()
    for block, relation in enumerate(batch["relations"]):
        own = TRIPLES[:, 1] == relation
        chances = np.bincount(TRIPLES[own, 2], weights[own], 12) / weights[own].sum()
        expected = np.log(5 / 12 + (batch["mask"][block].sum() - 1) * chances)
        for name, ids in (("answers", batch["answers"][block]), ("negatives", batch["negatives"])):
            np.testing.assert_allclose(batch[f"{name}_log_count"][block], expected[ids], atol=1e-6)


def test_neighbours_come_from_relations_that_do_not_hint_at_the_query():
    married, knows, works_for = range(3)
    edges = [(0, married, 1), (0, knows, 1), (0, works_for, 2), (3, married, 4), (3, knows, 4)]

    def drawn(subject, relation, share=0.1):
        sampler = NeighbourSampler(np.array(edges), 5, 3, count=200, hinting_share=share)
        ids = sampler.draw(np.random.default_rng(0), np.array([subject]), np.array([relation]))
        return set(ids[0]) - {subject}

    assert drawn(0, knows) == {2}
    assert drawn(0, works_for) == {1}
    assert drawn(3, knows) == set()
    assert drawn(3, knows, share=1) == {4}


def test_the_fact_filter_finds_every_fact_and_few_others():
    facts = random_triples(0, 3000, entities=200, relations=5)
    facts[:150] = [(0, 0, answer) for answer in range(150)]
    subjects, relations = np.indices((200, 5), np.int32)
    found = FactFilter(facts, 200).holds(subjects, relations, np.arange(200, dtype=np.int32))
    assert found.numpy()[tuple(facts.T)].all()
    assert np.mean(found) - len(facts) / 200_000 < 0.002


def test_a_batch_depends_on_the_seed_and_the_step_alone():
    from_start = list(triple_examples().dataset().take(10).as_numpy_iterator())
    resumed = list(triple_examples().dataset(first_step=7).take(3).as_numpy_iterator())
    np.testing.assert_equal(resumed, from_start[7:])
    assert len({tuple(batch["seed"]) for batch in from_start}) == 10
    assert (triple_examples(seed=1).batch(7)["subjects"] != resumed[0]["subjects"]).any()


@pytest.mark.parametrize("block", [1, 3])
def test_an_epoch_of_queries_lists_every_fact_once(block):
    examples = QueryExamples(INDEX, BatchPlan(INDEX.queries()[1], 12, block, False, 0), 0)
    found = []
    for batch in map(examples.batch, range(examples.plan.steps_per_epoch)):
        for place, answer in batch["positives"][batch["positives_mask"] > 0]:
            found.append(
                (batch["subjects"].flat[place], batch["relations"][place // block], answer)
            )
    assert sorted(found) == sorted(set(map(tuple, TRIPLES)))
