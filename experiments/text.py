"""The text that a job starts its entity vectors from."""

from dataclasses import dataclass
from typing import Any, Self

from common.console import say
from common.descriptions import description_vectors
from common.errors import UserError
from common.graph import Graph
from common.name_vectors import NameVectors, TextVectors
from common.settings import Settings
from common.text_screen import tells_of_facts


@dataclass(frozen=True)
class Text:
    #: Where the word vectors come from.
    words: str = "none"
    names: NameVectors | None = None
    descriptions: TextVectors | None = None

    @classmethod
    def read(cls, graph: Graph, words: str, settings: Settings) -> Self:
        """The vectors of names and descriptions, less those that `screen_text` finds useless."""
        if words == "none":
            return cls()
        if not settings.has_entity_vectors:
            raise UserError("This model has no entity vectors to start from text: drop --words.")
        names = NameVectors(graph, words, settings.distinct_names and settings.table == "words")
        descriptions = None
        if graph.descriptions is not None:
            if settings.table == "words":
                raise UserError("Descriptions need a vector for each entity: set table=free.")
            descriptions = description_vectors(graph.descriptions, words, graph.trained_entities)

        def helps(kind: str, vectors: TextVectors) -> bool:
            if not settings.screen_text or tells_of_facts(vectors, graph.train.facts):
                return True
            say(
                f"Linked entities' {kind} are no more alike than others', so they are not used. "
                "--set screen_text=false uses them all the same."
            )
            return False

        used = (
            names if helps("names", names.entities()) else None,
            descriptions if descriptions and helps("descriptions", descriptions) else None,
        )
        return cls(words, *used) if any(used) else cls()

    def record(self) -> dict[str, Any]:
        """What a run's configuration says of it."""
        return {
            "words": self.words,
            "word_coverage": self.names.coverage() if self.names else None,
            "described_entities": int(self.descriptions.known.sum()) if self.descriptions else 0,
        }
