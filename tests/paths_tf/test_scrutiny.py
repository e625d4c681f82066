import numpy as np
import pytest

from paths_tf.evidence.grounds import Grounds
from paths_tf.evidence.scrutiny import RESOLUTION, SHARPNESS, find_mentions
from paths_tf.evidence.wording import HALF_WEIGHT_AT, Wording
from tests.support import numbered_graph, random_triples

ENTITIES, RELATIONS = 12, 2
WORDS = ["ant", "bee", "cow", "dog", "eel", "fox", "gnu", "hen"]


def test_a_mention_is_a_whole_name_at_its_first_place():
    names = ["New_York", "York", "Ada", "New Jersey"]
    descriptions = ["", "Older than new york, and than New York State.", "Born in Yorkshire.", ""]
    assert sorted(find_mentions(names, descriptions).tolist()) == [[1, 0, 2], [1, 1, 3]]


@pytest.mark.parametrize("seed", range(3))
def test_the_features_are_their_formulas_also_when_stored(seed):
    random = np.random.default_rng(seed)
    graph = numbered_graph(ENTITIES, RELATIONS, random_triples(seed, 60, ENTITIES, RELATIONS))
    names = random.choice(WORDS, ENTITIES).tolist()
    described = [random.permutation(WORDS)[:3].tolist() for _ in names]
    text = names, [*map(" ".join, described)]
    grounds = Grounds.gather(graph, {}, Wording.of(*text), 0, find_mentions(*text))

    facts = np.zeros((ENTITIES, 2 * RELATIONS, ENTITIES))
    facts[*graph.both_directions(graph.train.facts).T] = 1
    sole = (facts * (facts.sum(1, keepdims=True) == 1)).sum(2)
    has = np.array([[word in own for word in WORDS] for own in described])
    vectors = has * np.log1p(ENTITIES / has.sum(0).clip(1)) * (has.sum(0) > 1)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    alike = (vectors @ vectors.T) ** SHARPNESS * (1 - np.eye(ENTITIES))

    def mention(a, b):
        found = names[b] in described[a]
        return 1 + 1 / (1 + described[a].index(names[b]) / HALF_WEIGHT_AT) if found else 0

    def expected(s, r, o):
        share = alike[s] @ facts[:, r, o] / (alike[s] @ facts[:, r].any(1) + 1e-9)
        counts = sole[s, r], sole[o, (r + RELATIONS) % (2 * RELATIONS)], sole[o].sum()
        return [*np.log1p(counts), mention(s, o), mention(o, s), np.log1p(RESOLUTION * share)]

    questions = np.argwhere(np.ones((ENTITIES, 2 * RELATIONS)))
    everyone = np.tile(np.arange(ENTITIES), (len(questions), 1))
    wanted = [[expected(s, r, o) for o in range(ENTITIES)] for s, r in questions]
    for own in (grounds, Grounds.from_arrays(graph, grounds.arrays())):
        features = own.describe(questions, everyone, ENTITIES).features
        assert features.shape[2] == len(own.feature_names)
        np.testing.assert_allclose(features[..., -6:], wanted, rtol=1e-4, atol=1e-5)
