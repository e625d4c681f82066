"""Path rules: how often a chain of relations ends at an answer of another, in training."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from common.arrays import Floats, Ints, random_stream
from common.progress import tracked, waiting
from paths_tf.edges import Edges
from paths_tf.evidence.fans import Fans, edges_by
from paths_tf.evidence.kernels import POOL, kernel
from paths_tf.evidence.walk import PathRows, choose_reach, list_paths, path_buffer

#: The paths that mining may list, over all relations.
BUDGET = 8e8
TRIAL_WALKS, FEWEST_SUBJECTS = 200, 20
#: So many failures are added to every rule's cases, which marks down a rule that has few.
DOUBT = 5
FEWEST_HITS = 2
SLOTS_PER_SUBJECT, FEWEST_SLOTS, MOST_SLOTS = 256, 2**14, 2**20
MOST_HITS, CREDIT_ROUNDS = 2**20, 4
#: Each estimates the chance that a path ends at an answer: a "direct" one when multiplied by the
#: path's directness. For a "credited" one, the paths to the same answer share its one hit.
STRENGTHS = ("plain", "direct", "credited", "credited_direct")
COUNTS = np.dtype([("rule", "i8"), ("cases", "i8"), ("directness", "f8")])
HIT = np.dtype([("slot", "i4"), ("answer", "i4"), ("directness", "f4")])


@dataclass(frozen=True)
class Rules:
    """A case is a path from a sampled subject of the relation, and a hit ends at an answer."""

    reach: Floats
    #: Where each directed relation's rules begin, and then their total.
    first: Ints
    #: As in `list_paths`, rising within each relation.
    codes: Ints
    hits: Ints
    cases: Ints
    #: [rules, STRENGTHS]
    strengths: Floats

    @classmethod
    def mine(cls, edges: Edges, fans: Fans, seed: int) -> Self:
        relations = range(fans.directed_relations)
        subjects = [
            random_stream(seed, "rules", own).permutation(np.unique(edges.of(own)[0]))
            for own in relations
        ]
        trials = random_stream(seed, "reach").choice(np.concatenate(subjects), TRIAL_WALKS)
        with waiting("sizing the walks"):  # which the first use compiles
            reach, size = choose_reach(fans, trials)
        most = max(FEWEST_SUBJECTS, _fair_share(np.array([*map(len, subjects)]), BUDGET / size))
        found = POOL.map(lambda own: _rules_of(fans, own, subjects[own][:most], reach), relations)
        parts = list(tracked(found, "finding rules", len(relations)))
        first = np.cumsum([0, *(len(codes) for codes, *_ in parts)])
        return cls(np.array(reach), first, *map(np.concatenate, zip(*parts, strict=True)))

    def of(self, relation: int) -> slice:
        return slice(*self.first[relation : relation + 2])


def _fair_share(wants: Ints, total: float) -> int:
    """The largest cap on each at which all get at most `total` together."""
    wants = np.sort(wants)
    before = np.cumsum(wants) - wants
    return int(np.max((total - before) / np.arange(len(wants), 0, -1)))


def _rules_of(fans: Fans, relation: int, subjects: Ints, reach: float) -> tuple[Any, ...]:
    slots = int(np.clip(len(subjects) * SLOTS_PER_SUBJECT, FEWEST_SLOTS, MOST_SLOTS))
    slots = max(slots, 4 * fans.directed_relations)  # always room for the rules of one step
    table, hits = np.zeros(1 << (slots - 1).bit_length(), COUNTS), np.empty(MOST_HITS, HIT)
    answer_numbers = np.zeros(len(fans.first_fan), np.int32)
    own = (relation, subjects.astype(np.int64), reach, path_buffer(), answer_numbers)
    hits = hits[: _count_cases(fans, *own, table, hits)]
    counts = np.bincount(hits["slot"], minlength=len(table))
    kept = np.flatnonzero((counts >= FEWEST_HITS) & (table["rule"] != relation + 1))
    kept = kept[np.argsort(table["rule"][kept])]
    numbers = np.full(len(table), -1)
    numbers[kept] = np.arange(len(kept))
    hits, found = hits[numbers[hits["slot"]] >= 0], table[kept]
    strengths = _strengths(found, numbers[hits["slot"]], hits["answer"], hits["directness"])
    return found["rule"], counts[kept].astype(np.int32), found["cases"], strengths


def _strengths(counts: NDArray[Any], rules: Ints, answers: Ints, directness: Floats) -> Floats:
    """From each hit's rule, answer and directness.

    Credit is dealt out by expectation maximisation, so a rule that only ever repeats a better one
    loses its strength, and strengths can be added up.
    """
    doubt, plain, credited = 1 + DOUBT / counts["cases"], [], []
    for cases, weights in ((counts["cases"], 1.0), (counts["directness"], directness)):
        plain.append(strengths := np.bincount(rules, minlength=len(counts)) / (cases * doubt))
        for _ in range(CREDIT_ROUNDS):
            chances = strengths[rules] * weights
            credit = chances / (np.bincount(answers, chances)[answers] + 1e-4)
            strengths = np.bincount(rules, credit, len(counts)) / (cases * doubt)
        credited.append(strengths)
    return np.stack(plain + credited, axis=1).astype(np.float32)


@kernel
def _count_cases(
    fans: Fans,
    relation: int,
    subjects: Ints,
    reach: float,
    paths: PathRows,
    answer_numbers: Ints,
    table: NDArray[Any],
    hits: NDArray[Any],
) -> int:
    """Fill a hash table of `COUNTS`, and list the `hits`, whose number is returned.

    Once half full, the table takes no new rule of several steps. A full list ends the count.
    """
    room, last, found, answers = len(table) // 2, len(table) - 1, 0, 0
    for subject in subjects:
        rows = list_paths(fans, subject, reach, paths)
        if found + rows > len(hits):
            break
        low, high = edges_by(fans, subject, relation)
        earlier_answers = answers
        for edge in range(low, high):
            answers += 1
            answer_numbers[fans.end[edge]] = answers
        rule, slot = 0, 0
        for row in range(1, rows):
            path = paths[row]
            if path.rule != rule:
                rule = path.rule
                slot = (rule * 0x2545F4914F6CDD1D >> 40) & last
                while table[slot].rule and table[slot].rule != rule:
                    slot = (slot + 1) & last
                if (room > 0 or path.length == 1) and not table[slot].rule:
                    table[slot].rule, room = rule, room - 1
            counts, answer = table[slot], answer_numbers[path.end]
            if counts.rule:
                counts.cases += 1
                counts.directness += path.directness
                if answer > earlier_answers:
                    hit, found = hits[found], found + 1
                    hit.slot, hit.answer, hit.directness = slot, answer, path.directness
    return found
