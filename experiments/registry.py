"""The models by name. Naming one does not import TensorFlow."""

from collections.abc import Mapping
from dataclasses import dataclass

from common.errors import unknown
from common.recipes import Recipe
from common.settings import Settings
from hyper_tf import recipes as hyper_recipes
from hyper_tf.settings import HypERSettings
from ntn_tf import recipes as ntn_recipes
from ntn_tf.settings import NTNSettings


@dataclass(frozen=True)
class ModelEntry:
    address: str
    settings: type[Settings]
    recipes: Mapping[str, Recipe]


MODELS = {
    "hyper-plus": ModelEntry("hyper_tf:HypER", HypERSettings, hyper_recipes.PLUS_RECIPES),
    "hyper": ModelEntry("hyper_tf:HypER", HypERSettings, hyper_recipes.RECIPES),
    "ntn": ModelEntry("ntn_tf:NTN", NTNSettings, ntn_recipes.RECIPES),
}


def find_model(name: str) -> ModelEntry:
    if name not in MODELS:
        raise unknown("model", name, MODELS)
    return MODELS[name]
