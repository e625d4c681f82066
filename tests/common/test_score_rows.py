import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from common.index import AnswerIndex
from common.popularity import PopularityScorer
from common.ranking import filtered_ranks
from common.score_rows import ScoreRows
from common.scoring import ModelScorer
from experiments.baselines.transe import TransE
from hyper_tf import HypER
from ntn_tf import NTN
from tests.support import numbered_graph, random_triples, scramble

ENTITIES = 40


def in_blocks(scores, width=16):
    def blocks():
        return (
            (first, tf.constant(scores[:, first : first + width]))
            for first in range(0, ENTITIES, width)
        )

    return ScoreRows(blocks, lambda places: scores[tuple(places.T)])


@given(st.integers(0, 1000), st.integers(1, 50), st.booleans(), st.booleans())
def test_changed_rows_agree_with_numpy(seed, count, held, restricted):
    random = np.random.default_rng(seed)
    scores, shifts = (
        random.normal(size=(3, ENTITIES)).astype("f"),
        random.normal(size=3).astype("f"),
    )
    everywhere = random.permutation(np.argwhere(np.ones_like(scores)))
    gone, changed, values = everywhere[:9], everywhere[5:12], random.normal(size=7).astype("f")
    rows = ScoreRows.of(tf.constant(scores)) if held else in_blocks(scores)
    rows = rows.without(gone).scaled(0.5, shifts).replaced(changed, values)
    expected = scores * 0.5 + shifts[:, None]
    expected[tuple(gone.T)] = -np.inf
    expected[tuple(changed.T)] = values
    np.testing.assert_allclose(rows.whole(), expected, atol=1e-6)
    np.testing.assert_allclose(rows.at(everywhere), expected[tuple(everywhere.T)], atol=1e-6)

    among = random.permutation(ENTITIES)[: 11 if restricted else None]
    best = rows.best(count, 2.0, among if restricted else None)
    for totals in (best.log_totals, rows.log_totals(2.0)):
        np.testing.assert_allclose(totals, logsumexp(expected / 2, axis=1), rtol=1e-5)
    for own, found, entities in zip(expected, best.scores, best.entities, strict=True):
        order = among[np.argsort(-own[among])[:count]]
        assert entities[found > -np.inf].tolist() == order[own[order] > -np.inf].tolist()


@pytest.mark.parametrize("kind", [HypER, NTN, TransE, PopularityScorer])
def test_a_walk_over_candidates_ranks_as_whole_rows_do(kind, walking):
    facts = random_triples(0, 300, ENTITIES)
    known, asked = (
        AnswerIndex(facts, ENTITIES),
        np.vstack([facts[:30], random_triples(1, 30, ENTITIES)]),
    )
    if kind is PopularityScorer:
        scorer = kind(numbered_graph(ENTITIES, 3, facts), 16)
    else:
        model = scramble(kind(ENTITIES, 3, dim=16))
        scorer = ModelScorer(model)
        scorer.queries_per_block = 16
    whole, ranks = scorer.score_all(*asked[:16, :2].T).whole(), filtered_ranks(scorer, asked, known)
    walking()
    rows = scorer.score_all(*asked[:16, :2].T)
    assert [block.shape[1] for _, block in rows.blocks()] == [16, 16, 8]
    np.testing.assert_allclose(rows.whole(), whole, rtol=1e-4, atol=1e-4)
    assert (ranks % 1 == 0.5).any() == (kind is PopularityScorer)  # whose counts tie across blocks
    assert filtered_ranks(scorer, asked, known).tolist() == ranks.tolist()
