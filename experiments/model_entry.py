"""What the rest of the package knows of a model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import create_model

from common.lazy import resolve
from common.recipes import Recipe
from common.settings import Architecture, ComposableArchitecture, Settings
from common.space import Space
from paths_tf.settings import PathSettings


@dataclass(frozen=True)
class ModelEntry:
    name: str
    #: The class, or for a model of the package its address.
    source: str | type
    settings: type[Settings]
    recipes: Mapping[str, Recipe]
    #: Search spaces by name, each made from the recipe's settings. One is named "default".
    spaces: Mapping[str, Callable[[Any], Space]]
    #: As its class says, for those who need not wait for TensorFlow to ask that.
    learns_rules: bool = False

    @property
    def kind(self) -> Any:
        return resolve(self.source) if isinstance(self.source, str) else self.source

    @property
    def composes(self) -> bool:
        return issubclass(self.settings, PathSettings)


@cache
def settings_for(architecture: type[Architecture]) -> type[Settings]:
    training = PathSettings if issubclass(architecture, ComposableArchitecture) else Settings
    bases: Any = (training, architecture)
    return create_model(f"{architecture.__name__}Settings", __base__=bases)
