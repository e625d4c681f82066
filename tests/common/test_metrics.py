import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from common.classification import best_threshold, correct_verdicts, fit_thresholds
from common.errors import UserError
from common.graph import Split
from common.index import AnswerIndex
from common.ranking import filtered_ranks, ranking_metrics
from tests.support import LookUp, random_triples


@given(st.integers(0, 1000), st.integers(1, 30))
def test_ranks_agree_with_the_definition(seed, count):
    scores = np.random.default_rng(seed).integers(4, size=(12, 3, 12))
    known, asked = random_triples(seed, 100), random_triples(seed + 1, count)
    facts, expected = set(map(tuple, known)), []
    for s, r, o in asked:
        rivals = np.array([scores[s, r, x] for x in range(12) if x != o and (s, r, x) not in facts])
        expected.append(1 + sum(rivals > scores[s, r, o]) + sum(rivals == scores[s, r, o]) / 2)
    assert filtered_ranks(LookUp(scores), asked, AnswerIndex(known, 12)).tolist() == expected


def test_a_constant_scorer_is_at_chance():
    asked = np.array([[0, 0, 5]])
    assert filtered_ranks(LookUp(np.ones((12, 3, 12))), asked, AnswerIndex(asked, 12)) == [6.5]


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_score_that_is_not_finite_is_an_error(bad):
    scores, asked = np.ones((12, 3, 12)), np.array([[0, 0, 5]])
    scores[0, 0, 9] = bad
    with pytest.raises(UserError, match="not finite"):
        filtered_ranks(LookUp(scores), asked, AnswerIndex(asked, 12))


def test_ranking_metrics():
    assert ranking_metrics(np.array([1, 1.5, 4, 20])) == pytest.approx(
        {
            "mrr": (1 + 2 / 3 + 1 / 4 + 1 / 20) / 4,
            "mr": 6.625,
            "hits@1": 0.25,
            "hits@3": 0.5,
            "hits@10": 0.75,
            "queries": 4,
        }
    )


@given(st.lists(st.tuples(st.integers(0, 6), st.booleans()), min_size=1, max_size=30))
def test_no_cut_beats_the_chosen_threshold(rows):
    scores, truth = map(np.array, zip(*rows, strict=True))
    best = max(np.sum((scores > cut) == truth) for cut in np.arange(-1, 8))
    assert np.sum((scores > best_threshold(scores, truth)) == truth) == best


def test_each_relation_has_its_threshold_and_an_absent_one_the_global():
    triples = np.array([[0, relation, 0] for relation in (0, 0, 0, 1, 1)])
    rows = Split(triples, np.array([False, True, True, False, True]))
    scores = np.array([0.0, 2, 3, 10, 14])
    thresholds = fit_thresholds(scores, rows, 3)
    assert thresholds.tolist() == [1, 12, 1]
    assert correct_verdicts(scores, rows, thresholds).all()
