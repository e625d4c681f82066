"""The NTN's settings, and the spaces in which to search for them."""

from typing import Literal

from pydantic import PositiveFloat, PositiveInt

from common.settings import Architecture, Settings
from common.space import Interval, Options, Space


class NTNArchitecture(Architecture):
    slices: PositiveInt = 4
    tensor_start: Literal["uniform", "truncated-normal"] = "uniform"
    #: Bound of the uniform start. None: 1 / sqrt(2 * dim).
    tensor_scale: PositiveFloat | None = None
    #: Multiple of the identity added to every slice at the start.
    identity: float = 0.0


class NTNSettings(Settings, NTNArchitecture):
    pass


def near_recipe(recipe: NTNSettings) -> Space:
    return {
        "learning_rate": Interval.around(recipe.learning_rate, 3),
        "table_rate": Interval.around(recipe.table_rate or recipe.learning_rate, 3),
        "entity_dropout": Interval(0.1, 0.6),
        "margin": Interval.around(recipe.margin, 2),
        "identity": Interval(0.0, 0.6),
        "slices": Options((2, 4, 6)),
        "epochs": Options.multiples(recipe.epochs, 1, 1.5),
    }


def thesis(recipe: NTNSettings) -> Space:
    return {
        "slices": Interval(1, 10),
        "negatives": Interval(1, 10),
        "learning_rate": Interval(1e-3, 1e-1, log=True),
        "l2": Interval(1e-4, 1.0, log=True),
    }


NTN_SPACES = {"default": near_recipe, "thesis": thesis}
