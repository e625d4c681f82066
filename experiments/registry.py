"""The models by name. Naming one does not import TensorFlow."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from common.errors import unknown
from common.recipes import Recipe
from common.settings import Settings
from common.space import Space
from experiments.baselines import recipes as baselines
from hyper_tf import recipes as hyper_recipes
from hyper_tf.settings import HYPER_SPACES, HypERSettings
from ntn_tf import recipes as ntn_recipes
from ntn_tf.settings import NTN_SPACES, NTNSettings


@dataclass(frozen=True)
class ModelEntry:
    address: str
    settings: type[Settings]
    recipes: Mapping[str, Recipe]
    #: Search spaces by name, each made from the recipe's settings. One is named "default".
    spaces: Mapping[str, Callable[[Any], Space]]


def _composable(name: str, kind: str) -> ModelEntry:
    address = f"experiments.baselines.{name}:{kind}"
    return ModelEntry(
        address, baselines.ComposableSettings, baselines.recipes(name), baselines.SPACES
    )


DEFAULT_MODEL, DEFAULT_PATH_MODEL = "hyper-plus", "rescal"
MODELS = {
    "hyper-plus": ModelEntry(
        "hyper_tf:HypER", HypERSettings, hyper_recipes.PLUS_RECIPES, HYPER_SPACES
    ),
    "hyper": ModelEntry("hyper_tf:HypER", HypERSettings, hyper_recipes.RECIPES, HYPER_SPACES),
    "ntn": ModelEntry("ntn_tf:NTN", NTNSettings, ntn_recipes.RECIPES, NTN_SPACES),
    "rescal": _composable("rescal", "RESCAL"),
    "distmult": _composable("distmult", "DistMult"),
    "transe": _composable("transe", "TransE"),
}


def find_model(name: str) -> ModelEntry:
    if name not in MODELS:
        raise unknown("model", name, MODELS)
    return MODELS[name]
