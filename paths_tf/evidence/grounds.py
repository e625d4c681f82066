"""All that evidence knows besides its network: the training graph, its rules, and the text."""

import threading
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from common.arrays import Floats, Ints
from common.graph import Graph
from common.progress import tracked
from paths_tf.edges import Edges
from paths_tf.evidence.fans import Fans, fans_of
from paths_tf.evidence.kernels import POOL
from paths_tf.evidence.likeness import LIKENESSES, directions, gather_likeness
from paths_tf.evidence.rules import STRENGTHS, Rules
from paths_tf.evidence.scrutiny import Scrutiny
from paths_tf.evidence.support import gather_support
from paths_tf.evidence.tally import FIGURES, SUPPORT, Supports, Tally, blank_tally
from paths_tf.evidence.wording import Wording

CANDIDATES_PER_TASK, MOST_QUESTIONS_PER_TASK = 2048, 256
#: A figure is taken as log(1 + figure x its resolution).
RESOLUTIONS = {"path_nearness": 1e5, "link_count": 1, "path_count": 1, "count": 1, "words": 10}
USUAL_RESOLUTION = 300


class Described(NamedTuple):
    shortlists: Ints
    #: [questions, shortlist, features]
    features: Floats
    promise: Floats


@dataclass(frozen=True)
class Grounds:
    edges: Edges
    fans: Fans
    rules: Rules
    wording: Wording | None
    #: Entities' `directions`, by the model's "vector", and by their "name" and "description".
    spaces: dict[str, Floats]
    #: Of thorough evidence alone.
    scrutiny: Scrutiny | None

    @classmethod
    def gather(
        cls,
        graph: Graph,
        vectors: dict[str, Floats],
        wording: Wording | None,
        seed: int,
        mentions: Ints | None = None,
    ) -> Self:
        """With `mentions`, even an empty array of them, the evidence is thorough."""
        edges, fans = training_edges(graph)
        spaces = {name: directions(own, graph.trained_entities) for name, own in vectors.items()}
        scrutiny = None if mentions is None else Scrutiny(edges, wording, mentions)
        return cls(edges, fans, Rules.mine(edges, fans, seed), wording, spaces, scrutiny)

    @classmethod
    def from_arrays(cls, graph: Graph, arrays: dict[str, dict[str, Any]]) -> Self:
        wording = Wording(**arrays["wording"]) if "wording" in arrays else None
        (edges, fans), spaces = training_edges(graph), arrays.get("spaces", {})
        scrutiny = Scrutiny(edges, wording, **arrays["scrutiny"]) if "scrutiny" in arrays else None
        grounds = cls(edges, fans, Rules(**arrays["rules"]), wording, spaces, scrutiny)
        grounds._require_sound()
        return grounds

    def arrays(self) -> dict[str, dict[str, Any]]:
        """All but the graph."""
        return {
            "rules": asdict(self.rules),
            "wording": asdict(self.wording) if self.wording else {},
            "spaces": self.spaces,
            "scrutiny": {"mentions": self.scrutiny.mentions} if self.scrutiny else {},
        }

    @cached_property
    def feature_names(self) -> list[str]:
        """Each starts with the name of its group, and an underscore."""
        likenesses = (f"{space}_{name}" for space in self.spaces for name in LIKENESSES)
        further = self.scrutiny.feature_names if self.scrutiny else []
        return [*self._resolutions, *likenesses, *further]

    def describe(self, questions: Ints, shortlists: Ints, fixed: int) -> Described:
        """The places from `fixed` on go to the entities that the graph or the text favours."""
        questions, shortlists = questions.astype(np.int64), shortlists.astype(np.int64)
        features = np.empty((*shortlists.shape, len(self.feature_names)), np.float32)
        promise = np.empty(shortlists.shape, np.float32)
        size = int(np.clip(CANDIDATES_PER_TASK // shortlists.shape[1], 1, MOST_QUESTIONS_PER_TASK))

        def fill(first: int) -> None:
            own = slice(first, first + size)
            supports = self.supports(questions[own], shortlists[own], fixed)
            features[own] = self._features(questions[own], shortlists[own], supports)
            promise[own] = supports["promise"]

        firsts = range(0, len(questions), size)
        list(tracked(POOL.map(fill, firsts), "gathering evidence", len(firsts)))
        return Described(shortlists, features, promise)

    def supports(self, questions: Ints, shortlists: Ints, fixed: int) -> Supports:
        found, rules = np.empty(shortlists.shape, SUPPORT), self.rules
        overlaps = np.zeros(len(questions) + 1, np.int64), np.zeros(0, np.int64), np.zeros(0, "f")
        gather_support(
            self.fans,
            (float(rules.reach), rules.first, rules.codes, rules.strengths),
            self.wording.overlaps(questions[:, 0]) if self.wording else overlaps,
            questions,
            shortlists,
            fixed,
            found,
            self.tally,
        )
        return found

    @property
    def tally(self) -> Tally:
        if not hasattr(self._of_thread, "tally"):
            self._of_thread.tally = blank_tally(self.fans)
        return self._of_thread.tally

    def _require_sound(self) -> None:
        """Compiled loops check no index, and a stored run may be damaged or a stranger's."""
        entities, rules = self.edges.entities, self.rules
        sound = (
            rules.first.shape == (self.fans.directed_relations + 1,)
            and rules.codes.shape == rules.hits.shape == rules.cases.shape == (rules.first[-1],)
            and rules.strengths.shape == (len(rules.codes), len(STRENGTHS))
            and np.diff(rules.first, prepend=0).min() >= 0
            and all(own.ndim == 2 and len(own) == entities for own in self.spaces.values())
            and (not self.wording or self.wording.is_sound(entities))
        )
        if not sound:
            raise ValueError("The evidence does not fit the graph.")

    def _features(self, questions: Ints, shortlists: Ints, supports: Supports) -> Floats:
        resolutions = np.array([*self._resolutions.values()], np.float32)
        figures = supports[..., None].view(np.float32)[..., : len(resolutions)]
        parts = [np.log(1 + figures * resolutions)]
        for space in self._spaces:
            parts.append(np.empty((*shortlists.shape, len(LIKENESSES)), np.float32))
            gather_likeness(self.fans, space, questions, shortlists, parts[-1])
        if self.scrutiny:
            parts.append(self.scrutiny.features(questions, shortlists))
        return np.concatenate(parts, axis=2)

    @cached_property
    def _resolutions(self) -> dict[str, float]:
        return {
            f"{name}_{item}".rstrip("_"): RESOLUTIONS.get(name, USUAL_RESOLUTION)
            for name, items in FIGURES.items()
            for item in items or [""]
            if self.wording or name != "words"
        }

    @cached_property
    def _spaces(self) -> list[Floats]:
        return [np.ascontiguousarray(own, np.float32) for own in self.spaces.values()]

    @cached_property
    def _of_thread(self) -> threading.local:
        return threading.local()


def training_edges(graph: Graph) -> tuple[Edges, Fans]:
    """No other part of a graph is ever read."""
    edges = Edges(graph.index(graph.train), len(graph.relations))
    return edges, fans_of(edges)
