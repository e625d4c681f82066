"""What the API takes and returns, and its limits."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

from common.settings import Strict
from paths_tf.settings import MOST_STEPS

MOST_TOP, MOST_TRIPLES, MOST_LETTERS, MOST_BYTES = 100, 1000, 2000, 2**20
#: Of an entity's known answers, for each relation.
MOST_KNOWN = 20

Text = Annotated[str, Field(min_length=1, max_length=MOST_LETTERS)]
Top = Annotated[int, Field(ge=1, le=MOST_TOP)]


class PredictRequest(Strict):
    """Two of head, relation and tail. An entity is its label, or a name that no other has."""

    head: Text | None = None
    relation: Text | None = None
    tail: Text | None = None
    top: Top = 10
    include_known: bool = False
    evidence: bool = True
    explain: bool = False


class PathRequest(Strict):
    start: Text
    relations: list[Text] = Field(
        min_length=1, max_length=MOST_STEPS, description="^relation walks backwards"
    )
    top: Top = 20
    proved: bool = True


class Triple(Strict):
    head: Text
    relation: Text
    tail: Text


class ScoreRequest(Strict):
    triples: list[Triple] = Field(min_length=1, max_length=MOST_TRIPLES)
    evidence: bool = True


class Entity(BaseModel):
    label: str
    name: str


class Match(Entity):
    facts: int
    hint: str = Field(description="one of its facts, to tell it from others of its name")


class Neighbour(Entity):
    similarity: float


class Direction(BaseModel):
    relation: str
    backwards: bool


class Step(Direction):
    entity: Entity
    guessed: bool = False


class Known(Direction):
    count: int
    answers: list[Entity] = Field(description=f"at most {MOST_KNOWN}")


class Profile(Entity):
    untrained: bool = Field(description="whether it is in no training fact")
    relations: list[Known] = Field(description="first those that it lacks and its kind has")


class Reason(BaseModel):
    rule: str
    confidence: float
    support: int
    steps: list[Step] = Field(description="training facts, from the given entity to the answer")


class Prediction(BaseModel):
    head: str
    relation: str
    tail: str
    name: str = Field(description="of the answer")
    score: float
    probability: float | None = Field(description="that it is missing, given that an answer is")
    known: bool
    untrained: bool
    reasons: list[Reason] | None


class Verdict(BaseModel):
    head: str
    relation: str
    tail: str
    score: float | None = None
    plausibility: float | None = None
    verdict: bool | None = None
    known: bool | None = None
    untrained: bool = False
    problem: str | None = Field(None, description="why the triple has no figures")


class PathAnswer(Entity):
    proved: bool
    weight: float
    steps: list[Step]


class About(BaseModel):
    data: str
    model: str
    entities: int
    facts: int
    relations: list[str]
    explains: bool = Field(description="whether predictions have reasons")
    test: dict[str, Any] = Field(description="the figures of its answers on the test split")
    targets: list[str] = Field(description="the relations that those are about, if not all")
    examples: list[Entity]
    most_steps: int = MOST_STEPS


class Problem(BaseModel):
    detail: str
