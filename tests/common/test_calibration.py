import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, log_softmax, logsumexp, softmax

from common.classification import correct_verdicts, fit_thresholds
from common.completion import Completer
from common.graph import Split
from common.index import AnswerIndex
from common.logistic import calibration_error, fit_logistic, reliability
from common.long_rows import log_sum_exp, top_k
from common.plausibility import Plausibility, claims
from common.popularity import PopularityScorer
from common.probability import Probability
from common.questions import Block, EntityQuestions
from experiments.calibrated import Calibration
from experiments.knowledge import Knowledge
from kgkeras.new_facts import likeliest_facts
from tests.support import LookUp, facts_split, numbered_graph, random_triples

NOTHING = np.zeros((0, 3), int)


@given(st.integers(0, 1000), st.integers(1, 14))
def test_a_block_gives_the_best_unknown_answers_and_their_softmax(seed, top):
    scores, known = np.random.default_rng(seed).normal(size=(12, 3, 12)), random_triples(seed, 150)
    questions = EntityQuestions(LookUp(scores), numbered_graph(12, 3))
    asked = random_triples(seed + 1, 5)[:, :2]
    found = Block(questions, asked, AnswerIndex(known, 12)).best(top, temperature=2)
    scores[tuple(known.T)] = -np.inf
    for place, question in enumerate(asked):
        row, own = scores[tuple(question)], found.only(found.places == place)
        expected = np.argsort(-row)[: min(top, np.isfinite(row).sum())]
        assert own.rows[:, 2].tolist() == expected.tolist()
        np.testing.assert_allclose(own.log_shares, log_softmax(row / 2)[expected], atol=1e-5)


@pytest.mark.parametrize("length", [5, 16, 1003])
def test_folded_reductions(length):
    scores = np.random.default_rng(0).normal(0, 30, (3, length)).astype(np.float32)
    scores[0, -1], scores[1, :4], scores[2] = 200, -np.inf, -np.inf
    totals = log_sum_exp(tf.constant(scores), np.float32(0.5))
    np.testing.assert_allclose(totals, logsumexp(scores / 2, axis=1), rtol=1e-5)
    values, places = top_k(tf.constant(scores), 7)
    np.testing.assert_array_equal(values, -np.sort(-scores)[:, :7])
    np.testing.assert_array_equal(values, np.take_along_axis(scores, places, 1))


def test_probability_recovers_the_chances_that_drew_the_answers():
    random, size = np.random.default_rng(0), 60
    scorer = LookUp(random.normal(0, 6, (size, size, size)))
    scorer.queries_per_block = 512
    questions = EntityQuestions(scorer, numbered_graph(size, size // 2))
    asked = np.indices((size, size)).reshape(2, -1).T
    answers = (scorer.scores / 3 + random.gumbel(size=scorer.scores.shape)).argmax(2).ravel()
    known, missing = (AnswerIndex(x, size) for x in (NOTHING, np.column_stack([asked, answers])))
    probability = Probability.fit(questions, known, missing, len(asked))
    found = Block(questions, asked[:100], known).best(3, probability.temperature)
    assert probability.temperature == pytest.approx(3, rel=0.15)
    truth = softmax(scorer.scores / 3, axis=2)[tuple(found.rows.T)]
    assert np.abs(probability(found) - truth).mean() < 0.02


def test_logistic_regression_recovers_coefficients_beside_an_offset():
    random = np.random.default_rng(0)
    features, offsets = random.normal(size=(20_000, 2)), random.normal(size=20_000)
    truth = random.random(20_000) < expit(offsets + features @ [1, -2])
    np.testing.assert_allclose(fit_logistic(features, truth, offsets), [1, -2], atol=0.1)


def test_calibration_error_weighs_each_bins_gap():
    chances, truth = np.array([0.02, 0.08, 0.7, 1.0]), np.array([True, False, False, True])
    error = calibration_error(reliability(chances, truth))
    assert error == pytest.approx((2 * 0.45 + 0.7 + 0) / 4)


@pytest.mark.parametrize("by_thresholds", [False, True])
def test_plausibility_is_the_chance_among_equally_common_claims(by_thresholds):
    """True scores are N(1, 1) and false ones N(-1, 1), so the chance is expit(2 score)."""
    random, size = np.random.default_rng(0), 100
    triples = np.indices((size, 1, size)).reshape(3, -1).T
    rows = Split(triples, random.random(len(triples)) < (0.5 if by_thresholds else 0.8))
    scores = random.normal(2.0 * rows.truth - 1).astype(np.float32)
    table = scores.reshape(size, size)
    scorer = LookUp(np.stack([table, table.T], axis=1))
    thresholds = fit_thresholds(scores, rows, 1) if by_thresholds else None
    chances = Plausibility.fit(scorer, rows, 1, thresholds).judge(scorer, triples).chances
    assert np.abs(chances - expit(2 * scores)).mean() < 0.03
    if by_thresholds:
        assert (((chances > 0.5) == rows.truth) == correct_verdicts(scores, rows, thresholds)).all()


def test_corruptions_match_in_type_unless_that_leaves_only_likely_facts():
    sparse = [(i, 0, 20 + i) for i in range(20)]
    dense = [(a, 1, b) for a in range(5) for b in range(5, 10)]
    graph = numbered_graph(40, 2, sparse + dense[1:], test=dense[:1])
    known = graph.index(graph.train)
    rows = claims(graph, facts_split(sparse + dense[1:]), known, corrupting=True)
    false = rows.triples[~rows.truth]
    assert len(false) == rows.truth.sum() > 40 and not known.contains(false).any()
    heads, _, tails = false[false[:, 1] == 0].T
    assert heads.max() < 20 <= tails.min()
    assert graph.index(graph.test).contains(false).sum() < 2


def test_completion_does_not_offer_a_second_birthplace():
    people, cities = range(30), range(30, 33)
    born = [(person, 0, 30 + person % 3) for person in people[2:]]
    graph = numbered_graph(33, 2, born + [(person, 1, (person + 1) % 30) for person in people])
    scores = np.zeros((33, 4, 33))
    scores[:, 0, cities] = 5
    questions, everyone = EntityQuestions(LookUp(scores), graph), np.ones(33, bool)
    completer = Completer(questions, *[graph.index(graph.train)] * 2, 1.0)
    refuted = questions.index(np.array([[0, 0, 31]]))
    found = completer.likeliest(None, 5, [0], everyone, everyone, refuted, 100).triples
    expected = [[0, 0, 30], [0, 0, 32], [1, 0, 30], [1, 0, 31], [1, 0, 32]]
    assert sorted(found.tolist()) == expected


def test_completion_offers_no_loop_and_a_symmetric_fact_once():
    graph = numbered_graph(4, 1, [(0, 0, 1), (1, 0, 0), (2, 0, 3), (3, 0, 2)])
    knowledge = Knowledge(LookUp(np.zeros((4, 2, 4))), graph, Calibration())
    table = likeliest_facts(knowledge, 100, None, None, None, None, False)
    pairs = sorted(map(sorted, table[["head", "tail"]].astype(int).to_numpy().tolist()))
    assert pairs == [[0, 2], [0, 3], [1, 2], [1, 3]]


def test_popularity_counts_each_relations_answers():
    scorer = PopularityScorer(numbered_graph(3, 1, [(0, 0, 2), (1, 0, 2), (0, 0, 1)]), 8)
    assert scorer.score_all(np.array([2, 2]), np.array([0, 1])).whole().numpy().tolist() == [
        [0, 1, 2],
        [2, 1, 0],
    ]
