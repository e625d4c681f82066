"""The settings that all models share. A recipe is a set of values for them."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

DropoutRate = Annotated[float, Field(ge=0, lt=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Task = Literal["ranking", "classification"]
#: The figure that picks the best epoch, and the best trial of a search.
METRICS = {"ranking": "mrr", "classification": "accuracy"}
#: Figures by name, as in metrics.json.
Metrics = dict[str, Any]

# Settings that only some objectives read.
OBJECTIVES_OF = {
    "margin": ("margin", "two-sided"),
    "hinge": ("two-sided",),
    "negatives": ("margin", "sampled", "two-sided"),
    **dict.fromkeys(["reduction", "l2", "l2_squared"], ("margin",)),
    **dict.fromkeys(
        ["thinning", "sampler", "degree_power", "untyped_share", "share_negatives"],
        ("margin", "sampled"),
    ),
    **dict.fromkeys(
        ["link", "block_rivals", "neighbour_weight", "neighbours", "hinting_share", "mask_known"],
        ("sampled",),
    ),
    "label_smoothing": ("exact",),
}
OF_ENTITY_VECTORS = (
    *("entity_scale", "entity_dropout", "unit_entities", "table_update", "table_rate"),
    *("word_length", "distinct_names", "screen_text"),
)


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Architecture(Strict):
    """What a model's constructor takes. Each model adds its own fields."""

    dim: PositiveInt = 100
    #: Standard deviation of the table's random start. None: sqrt(2 / (rows + dim)).
    entity_scale: PositiveFloat | None = None


class DotArchitecture(Architecture):
    n3: NonNegativeFloat = 0.0
    dura: NonNegativeFloat = 0.0
    relation_prediction: NonNegativeFloat = 0.0
    relation_rivals: Literal["batch", "all"] = "batch"


class ComposableArchitecture(DotArchitecture):
    logit_scale: PositiveFloat = 1.0
    relation_scale: NonNegativeFloat = 0.1
    relation_identity: bool = False


class GraphTableSettings(Strict):
    """What a table that reads the graph takes."""

    table_layers: Annotated[int, Field(ge=1, le=3)] = 1
    table_rank: PositiveInt = 2
    table_edges: PositiveInt = 4


class Settings(GraphTableSettings):
    """How a model is trained and judged. docs/settings.md describes every field."""

    task: Task

    table: Literal["free", "words", "r-gcn", "rtn"] = "free"
    distinct_names: bool = True
    screen_text: bool = False
    word_length: PositiveFloat | None = None
    #: Only a model that starts its relations from their names allows more.
    relation_words: Literal[False] = False
    entity_dropout: DropoutRate = 0.0
    unit_entities: bool = False

    objective: Literal["margin", "sampled", "exact"]
    margin: PositiveFloat = 1.0
    reduction: Literal["mean", "sum"] = "mean"
    l2: NonNegativeFloat = 0.0
    l2_squared: bool = True
    label_smoothing: Share = 0.0
    link: Literal["softmax", "sigmoid"] = "softmax"

    batch_size: PositiveInt
    block_size: PositiveInt = 1
    shuffle_blocks: bool = False
    train_limit: PositiveInt | None = None
    thinning: Share = 0.0
    corrupt: Literal["tail", "head", "both"] = "both"
    sampler: Literal["uniform", "typed", "degree", "range"] = "uniform"
    degree_power: Share = 0.5
    untyped_share: Share = 0.0
    negatives: PositiveInt = 10
    share_negatives: Literal["batch", "block", "example"] = "block"
    block_rivals: bool = False
    neighbour_weight: NonNegativeFloat = 0.0
    neighbours: PositiveInt = 1
    hinting_share: Share = 0.1
    mask_known: bool = False

    epochs: PositiveInt
    epoch_steps: PositiveInt | None = None
    optimizer: Literal["adam", "adagrad"] = "adam"
    learning_rate: PositiveFloat
    mixed_precision: bool = False
    table_update: Literal["dense", "rows", "rows-adam"] = "dense"
    table_rate: PositiveFloat | None = None
    warmup_steps: NonNegativeInt = 0
    epoch_decay: Annotated[float, Field(gt=0, le=1)] = 1.0
    fade_share: Share = 0.0

    validate_every: PositiveInt = 1
    patience: PositiveInt | None = None
    threshold: Literal["fitted", "zero"] = "fitted"
    evidence: bool = True
    thorough_evidence: bool = False

    @property
    def has_entity_vectors(self) -> bool:
        return True

    def condition_for(self, name: str) -> str | None:
        """What a setting would need in order to have an effect. None if it has one."""
        if self.objective not in OBJECTIVES_OF.get(name, (self.objective,)):
            return f"objective={' or '.join(OBJECTIVES_OF[name])}"
        if name in GraphTableSettings.model_fields and self.table not in ("r-gcn", "rtn"):
            return "table=r-gcn or rtn"
        if name in OF_ENTITY_VECTORS and not self.has_entity_vectors:
            return "a model that has entity vectors"
        return None

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        if self.table_update != "dense" and (self.objective == "exact" or self.l2):
            raise ValueError("objective=exact and l2 change every row: set table_update=dense")
        if self.sampler in ("typed", "range") and self.share_negatives == "batch":
            raise ValueError("typed negatives belong to a relation: set share_negatives=block")
        if self.objective == "sampled" and self.block_rivals and self.share_negatives == "example":
            raise ValueError("share_negatives=example needs block_rivals=false")
        return self
