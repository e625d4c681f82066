from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import tensorflow as tf

from common.index import AnswerIndex
from paths_tf.evidence import walk
from paths_tf.evidence.grounds import Grounds, training_edges
from paths_tf.evidence.lessons import teach_ranking
from paths_tf.evidence.network import FOLDS, OWN_GAIN, UNITS, Weigher, folds_of
from paths_tf.evidence.reasons import reasons_for
from paths_tf.evidence.rules import STRENGTHS
from paths_tf.evidence.shortlists import Shortlists
from paths_tf.evidence.wording import Wording
from tests.support import numbered_graph, random_triples, scramble

ENTITIES, RELATIONS = 14, 2


def small_graph(seed):
    return numbered_graph(ENTITIES, RELATIONS, random_triples(seed, 26, ENTITIES, RELATIONS))


def facts_of(graph):
    return set(map(tuple, graph.both_directions(graph.train.facts).tolist()))


def paths_from(facts, source, reach):
    """(entities, steps) of every path that the walk should list."""

    def grow(entities, steps, spread):
        leaving = [(r, o) for s, r, o in facts if s == entities[-1]]
        spread *= len(leaving)
        if len(steps) < walk.LONGEST and (len(steps) < 2 or spread <= reach):
            for relation, end in leaving:
                if end not in entities:
                    yield (path := ((*entities, end), (*steps, relation)))
                    yield from grow(*path, spread)

    return list(grow((source,), (), 1))


def listed(fans, source, reach):
    paths = walk.path_buffer()
    rows = paths[1 : walk.list_paths(fans, source, float(reach), paths)]
    return [(row["end"], walk.steps_of(row["rule"], fans.directed_relations)) for row in rows]


def counted_rules(facts, relation, reach):
    hits, cases = Counter(), Counter()
    for subject in {s for s, r, _ in facts if r == relation}:
        for entities, steps in paths_from(facts, subject, reach):
            cases[steps] += 1
            hits[steps] += (subject, relation, entities[-1]) in facts
    return {steps: (n, cases[steps]) for steps, n in hits.items() if n > 1 and steps != (relation,)}


@pytest.mark.parametrize("reach", [0, 60, 10**6])
@pytest.mark.parametrize("seed", range(3))
def test_the_walk_lists_the_simple_paths_within_its_reach(seed, reach):
    graph = small_graph(seed)
    for source in range(ENTITIES):
        expected = [(ends[-1], steps) for ends, steps in paths_from(facts_of(graph), source, reach)]
        assert Counter(listed(training_edges(graph)[1], source, reach)) == Counter(expected)


def test_a_walk_stays_bounded_at_a_hub_and_deepens_where_the_graph_is_thin():
    spokes = np.arange(1, 40_001)
    star = numbered_graph(len(spokes) + 1, 1, np.column_stack([spokes, 0 * spokes, 0 * spokes]))
    fans = training_edges(star)[1]
    assert len(listed(fans, 1, 10**9)) == 1
    assert walk.MOST_LINKS // 2 <= len(listed(fans, 0, 10**9)) <= walk.MOST_LINKS
    thin, dense = (
        training_edges(numbered_graph(300, 4, random_triples(0, count, 300, 4)))[1]
        for count in (400, 20_000)
    )
    sources = np.arange(20)
    assert walk.choose_reach(thin, sources)[0] > 1000 > walk.choose_reach(dense, sources)[0]


@pytest.mark.parametrize("seed", range(3))
def test_rules_and_features_equal_their_definitions(seed):
    graph, random = small_graph(seed), np.random.default_rng(seed)
    facts, grounds = facts_of(graph), Grounds.gather(graph, {}, None, 0)
    space = random.normal(size=(ENTITIES, 5))
    grounds, rules = replace(grounds, spaces={"vector": space}), grounds.rules

    def answers(subject, relation):
        return {o for s, r, o in facts if (s, r) == (subject, relation)}

    def sharing(entity):
        """For each of an entity's edges: its end, and the others that have the same edge."""
        own = [(r, o) for s, r, o in facts if s == entity]
        return [(end, answers(end, (r + RELATIONS) % (2 * RELATIONS)) - {entity}) for r, end in own]

    for relation in range(2 * RELATIONS):
        expected, own = counted_rules(facts, relation, rules.reach), rules.of(relation)
        steps = [walk.steps_of(code, 2 * RELATIONS) for code in rules.codes[own]]
        counts = zip(rules.hits[own], rules.cases[own], strict=True)
        assert dict(zip(steps, counts, strict=True)) == expected
        strength = {steps: hits / (cases + 5) for steps, (hits, cases) in expected.items()}
        subject, everyone = int(random.integers(ENTITIES)), np.arange(ENTITIES)[None]
        known, paths = answers(subject, relation), paths_from(facts, subject, rules.reach)
        (features,) = grounds.describe(np.array([[subject, relation]]), everyone, ENTITIES).features
        for candidate in sorted(set(range(ENTITIES)) - known):
            found = dict(zip(grounds.feature_names, features[candidate], strict=True))
            ending = [steps for ends, steps in paths if ends[-1] == candidate]
            longer = [strength.get(steps, 0) for steps in ending if len(steps) > 1]
            peers = [[answers(p, relation) for p in others] for _, others in sharing(subject)]
            by_peers = [
                sum(candidate in x for x in own) / (sum(map(bool, own)) + 3) for own in peers
            ]
            by_traits = [
                len(others & known) / (len(others) + 2)
                for end, others in sharing(candidate)
                if end != subject
            ]
            strengths = {
                "path_best_plain": max(longer, default=0),
                "path_sum_plain": sum(longer),
                "peer_best": max(by_peers, default=0),
                "trait_best": max(by_traits, default=0),
            }
            cosines = [space[candidate] @ space[other] for other in known]
            wanted = {name: np.log1p(300 * value) for name, value in strengths.items()} | {
                "link_count": np.log1p(len(ending) - len(longer)),
                "path_count_two": np.log1p(sum(len(steps) == 2 for steps in ending)),
                "count_known_answers": np.log1p(len(known)),
                "vector_cosine": space[subject] @ space[candidate],
                "vector_answer_best": max([0, *cosines]),
            }
            assert {name: found[name] for name in wanted} == pytest.approx(wanted, abs=1e-4)

            (reasons,) = reasons_for(grounds, subject, relation, np.array([candidate]))
            assert bool(reasons) == (any(strengths.values()) or any(map(strength.get, ending)))
            for reason in reasons:
                assert (reason.entities[0], reason.entities[-1]) == (subject, candidate)
                route = zip(reason.entities, reason.steps, reason.entities[1:], strict=False)
                assert set(route) <= facts
                if reason.kind == "path":
                    assert (reason.hits, reason.cases) == expected[reason.steps]
                else:
                    doubt = {"peer": 3, "trait": 2}[reason.kind]
                    used = strengths[f"{reason.kind}_best"]
                    assert reason.hits / (reason.cases + doubt) == pytest.approx(used)


def test_a_rule_that_only_repeats_a_better_one_loses_its_credit():
    facts = []
    for person in range(0, 400, 4):
        facts += [(person, 1, person + 1), (person, 0, person + 1)]
        facts += [(person, 2, person + 1 + person % 8 // 4)]
    rules = Grounds.gather(numbered_graph(400, 3, facts), {}, None, 0).rules
    strengths = dict(zip(rules.codes[rules.of(0)] - 1, rules.strengths[rules.of(0)], strict=True))
    plain, credited = STRENGTHS.index("plain"), STRENGTHS.index("credited")
    assert strengths[2][plain] == pytest.approx(50 / 105)
    assert strengths[2][credited] < 0.05 < 0.9 < strengths[1][credited]


def test_the_graphs_favourites_join_the_shortlist_but_no_known_answer():
    facts = [(person, relation, person + 20) for person in range(20) for relation in (0, 1)]
    facts[0] = (0, 0, 39)
    grounds = Grounds.gather(numbered_graph(40, 2, [*facts, (0, 1, 39)]), {}, None, 0)
    (shortlist,) = grounds.describe(np.array([[0, 0]]), np.array([[5, 6, 7, 8]]), 2).shortlists
    assert shortlist.tolist()[:3] == [5, 6, 20]
    assert len(set(shortlist) - {39}) == 4


def test_a_name_is_found_in_a_description_whatever_its_case_and_ending():
    wording = Wording.of(["Beagle", "hunting_dog", "dog", "cat"], ["Dogs: small ones", "", "", ""])
    starts, columns, values = wording.overlaps(np.array([0, 2]))
    beagle, dog = (
        dict(zip(columns[own], values[own], strict=True))
        for own in map(slice, starts, starts[1:], strict=False)
    )
    name_in_description, description_in_name = 1, 2
    assert beagle[4 * 2 + description_in_name] == dog[4 * 0 + name_in_description] == 1
    assert not {column // 4 for column in (*beagle, *dog)} & {3}


def test_the_network_starts_as_the_model_and_computes_its_formula():
    random = np.random.default_rng(0)
    features, relations = random.normal(size=(4, 6, 5)).astype("f"), np.array([0, 2, 2, 1], "i")
    weigher = Weigher(5, 3)
    logits, shifts = weigher.weigh(features, relations)
    np.testing.assert_allclose(logits, np.tile(features[..., 0], (FOLDS, 1, 1)))
    assert not np.any(shifts)
    logits, shifts = scramble(weigher).weigh(features, relations)
    w = {weight.name: weight.numpy() for weight in weigher.weights}
    x = (features - w["centre"][0]) * w["scale"][0]
    context = (features.max(1) - w["centre"][1]) * w["scale"][1]
    for k in range(FOLDS):
        own, biases = OWN_GAIN * w["own"][k, relations], w["biases"][k]
        setting = context @ w["context"][k] + own[:, :UNITS] + biases[:, :UNITS]
        hidden = np.maximum(x @ w["first"][k] + setting[:, None], 0)
        hidden = np.maximum(hidden @ w["second"][k] + biases[:, UNITS:], 0)
        last = (w["last"][k] + own[:, UNITS:])[:, None]
        expected = features[..., 0] + (np.concatenate([hidden, x], 2) * last).sum(2)
        np.testing.assert_allclose(logits[k], expected, rtol=1e-3, atol=1e-3)
        np.testing.assert_allclose(shifts[k], np.maximum(setting, 0) @ w["shift"][k, :, 0], 1e-3)


def test_a_folds_network_learns_from_the_other_folds_alone():
    random, count, size = np.random.default_rng(0), 300, 8
    questions = np.column_stack([np.arange(count), np.zeros(count, int)])
    features, held_out = random.normal(size=(count, size, 3)).astype("f"), folds_of(questions) == 0
    features[..., 0] = 0
    entities, zeros = np.tile(np.arange(size), (count, 1)), np.zeros(count, "f")
    lists = Shortlists(questions, entities, entities >= 0, features, zeros, zeros - 9)
    # One feature tells the answer in the first fold, and another in the rest.
    answers = np.where(held_out, features[..., 1].argmax(1), features[..., 2].argmax(1))
    weigher = Weigher(3, 1)
    teach_ranking(weigher, lists, AnswerIndex(np.column_stack([questions, answers]), count), 0)
    chosen = tf.argmax(weigher.weigh(features, zeros.astype("i"))[0], 2).numpy()
    right = (chosen == answers)[:, held_out].mean(1)
    assert right[0] < 0.22 < 0.3 < right[1:].min()
    assert (chosen[0] == answers)[~held_out].mean() > 0.9
