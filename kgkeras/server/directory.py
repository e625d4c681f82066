"""Looking up entities by a part of their name, and what is known of them. No model is asked."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import fuzz, process

from common.arrays import Ints, largest_among
from common.gaps import Gaps
from common.graph import Graph
from common.index import AnswerIndex
from kgkeras.server.schemas import MOST_KNOWN, Direction, Entity, Known, Match, Profile

MOST_WORDS, LONGEST_MISSPELT, LEAST_LIKENESS = 8, 64, 70
#: A relation is listed as lacking if this share of the entity's kind has it.
USUAL_SHARE, MOST_LACKING = 0.5, 3


class Directory:
    def __init__(self, graph: Graph, known: AnswerIndex) -> None:
        self._graph, self._known = graph, known
        self._labels, self._names = graph.entities.tolist(), graph.entity_text.tolist()
        self._relations = graph.relations.tolist()
        self._gaps = Gaps(known, 2 * len(graph.relations))
        facts = graph.both_directions(graph.rows.facts)
        self.degrees = np.bincount(facts[:, 0], minlength=len(self._labels))
        # Facts of common relations, read forwards, tell best what an entity is.
        forward = graph.rows.facts[:, 1]
        commonness = np.pad(np.bincount(forward)[forward], (0, len(forward)))
        hints = pd.DataFrame(facts[np.argsort(-commonness, kind="stable")]).drop_duplicates(0)
        self._hints = np.full((len(self._labels), 2), -1)
        self._hints[hints[0]] = hints[[1, 2]]
        self._folded = _folded(self._names)
        self._folded_list = self._folded.to_pylist()
        self._folded_labels = None if graph.names is None else _folded(self._labels)

    def entity(self, number: int) -> Entity:
        return Entity(label=self._labels[number], name=self._names[number])

    def direction(self, relation: int) -> Direction:
        backwards, forward = divmod(int(relation), len(self._relations))
        return Direction(relation=self._relations[forward], backwards=bool(backwards))

    def search(self, text: str, top: int) -> list[Match]:
        """Whole names first, then those that start so, and in each class the best connected."""
        text = _folded([text])[0].as_py()
        found = _containing(self._folded, text)
        if not len(found) and self._folded_labels:
            found = _containing(self._folded_labels, text)
        if not len(found):
            return [*map(self._match, self._alike(text, top))]
        names = self._folded.take(found)
        tests = (pc.equal, pc.starts_with, lambda own, text: pc.match_substring(own, f" {text}"))
        merit = sum(2.0**-i * np.asarray(test(names, text)) for i, test in enumerate(tests))
        merit -= 0.1 / (1 + self.degrees[found])
        return [*map(self._match, found[largest_among(merit, np.arange(len(found)), top)])]

    def profile(self, number: int) -> Profile:
        relations = np.arange(2 * len(self._relations))
        places, answers = self._known.answers(np.full(len(relations), number), relations)
        bounds = np.searchsorted(places, np.append(relations, len(relations)))
        counts, usual = np.diff(bounds), self._gaps.usual(number)
        lacking = largest_among(
            usual, np.flatnonzero((counts == 0) & (usual >= USUAL_SHARE)), MOST_LACKING
        )
        held = largest_among(usual, np.flatnonzero(counts), None)
        held = held[np.argsort(held >= len(self._relations), kind="stable")]
        known = [
            Known(
                **dict(self.direction(own)),
                count=counts[own],
                answers=[*map(self.entity, answers[bounds[own] : bounds[own + 1]][:MOST_KNOWN])],
            )
            for own in (*lacking, *held)
        ]
        untrained = bool(self._graph.untrained[number])
        return Profile(**dict(self.entity(number)), untrained=untrained, relations=known)

    def _alike(self, text: str, top: int) -> list[int]:
        if len(text) > LONGEST_MISSPELT:
            return []
        names: list[str] = self._folded_list
        found = process.extract(
            text, names, scorer=fuzz.ratio, limit=top, score_cutoff=LEAST_LIKENESS
        )
        return [place for *_, place in found]

    def _match(self, number: int) -> Match:
        relation, other = self._hints[number]
        hint = f"{self._graph.directed_labels[relation]} {self._names[other]}" * int(other >= 0)
        return Match(**dict(self.entity(number)), facts=self.degrees[number], hint=hint)


def _folded(texts: list[str]) -> pa.Array:
    """Without case and accents, and with a space for each underscore."""
    plain = pc.utf8_normalize(pa.array([text.casefold() for text in texts]), "NFKD")
    plain = pc.replace_substring_regex(plain, "[\u0300-\u036f]", "")
    return pc.utf8_trim_whitespace(pc.replace_substring_regex(plain, r"[\s_]+", " "))


def _containing(texts: pa.Array, words: str) -> Ints:
    found = np.arange(len(texts))
    for word in words.split()[:MOST_WORDS]:
        has_it = pc.match_substring(texts, word)
        found, texts = found[np.asarray(has_it)], texts.filter(has_it)
    return found
