"""HypER's settings, and the space in which to search for them."""

from typing import Literal, Self

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from common.settings import DotArchitecture, DropoutRate, Settings, Share
from common.space import Interval, Options, Range, Space


class HypERArchitecture(DotArchitecture):
    """The defaults are HypER as its authors built it."""

    dim: PositiveInt = 200
    filters: PositiveInt = 32
    filter_length: PositiveInt = 9
    input_dropout: DropoutRate = 0.2
    map_dropout: DropoutRate = 0.2
    hidden_dropout: DropoutRate = 0.3
    bias_start: float = 0.0

    # Where HypER+ differs.
    relation_norm: bool = False
    relation_dropout: DropoutRate = 0.0
    query_norm: bool = True
    hidden_dropout_last: bool = False

    # Where the fast recipe differs.
    relu: bool = True
    statistics: Literal["batch", "graph"] = "batch"
    norm_momentum: Share = 0.9
    relation_scale: PositiveFloat | None = None
    projection_scale: PositiveFloat | None = None
    query_gain: PositiveFloat = 1.0
    inference_gain: PositiveFloat = 1.0
    skip: NonNegativeFloat = 0.0
    self_loop: NonNegativeFloat = 0.0

    @model_validator(mode="after")
    def _filters_fit(self) -> Self:
        if self.filter_length > self.dim:
            raise ValueError(f"dim must be at least filter_length ({self.filter_length})")
        return self


class HypERSettings(Settings, HypERArchitecture):
    relation_words: bool = False  # type: ignore[assignment]


def near_recipe(recipe: HypERSettings) -> Space:
    space: dict[str, Range] = {
        "learning_rate": Interval.around(recipe.learning_rate, 2),
        "input_dropout": Interval(0.0, 0.45),
        "hidden_dropout": Interval(0.0, 0.35),
        "filters": Options.multiples(recipe.filters, 0.5, 1, 2),
        "label_smoothing": Interval(0.0, 0.2),
    }
    # Only where the recipe has them.
    for name, factor in (("table_rate", 2), ("n3", 4), ("inference_gain", 1.3)):
        if (value := getattr(recipe, name)) != HypERSettings.model_fields[name].default:
            space[name] = Interval.around(value, factor)
    return space


HYPER_SPACES = {"default": near_recipe}
