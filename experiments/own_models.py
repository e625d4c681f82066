"""A user's own model, given as a class or as `module:Class`."""

import sys
from annotationlib import Format, get_annotations
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from common.errors import UserError
from common.recipes import Profile, Recipe
from common.runtime import start_tensorflow
from common.settings import Settings
from common.space import Space
from common.storage import as_path
from experiments.baselines.recipes import UNKNOWN_MODEL, fast
from experiments.baselines.spaces import near_recipe
from experiments.model_entry import ModelEntry, settings_for
from paths_tf.settings import PathSettings

# Fields whose defaults a recipe may replace, unless a user's architecture declares them anew.
OUR_MODULES = ("common.settings", "pydantic.main", "builtins")


def is_address(name: str) -> bool:
    return ":" in name


def class_name(address: str) -> str:
    return address.rpartition(":")[2]


def own_entry(model: str | type) -> ModelEntry:
    kind = _imported(model) if isinstance(model, str) else model
    start_tensorflow()
    from common.model import GraphModel

    if not (isinstance(kind, type) and issubclass(kind, GraphModel)):
        raise UserError(f"{model} is no model. Give a subclass of common.model.GraphModel.")
    own: Any = kind
    name = model if isinstance(model, str) else f"{kind.__module__}:{kind.__name__}"
    if taken := own.architecture_type.model_fields.keys() & PathSettings.model_fields.keys():
        raise UserError(
            f"{min(taken)} is a setting of training, so {name} cannot have a field of that name. "
            "Rename the field, or give the value in recipe_changes."
        )
    settings = settings_for(own.architecture_type)
    if strangers := {*own.recipe_changes, *own.search_space} - settings.model_fields.keys():
        raise UserError(f"{name} has no setting {min(strangers)!r} for its recipe or its search.")
    recipes = {"fast": Recipe(partial(_fast, own, settings))}
    return ModelEntry(
        name, kind, settings, recipes, {"default": partial(_space, own)}, own.learns_rules
    )


def _imported(address: str) -> Any:
    """The module is installed, or in the current folder, or given as the path of its file."""
    module, _, name = address.rpartition(":")
    file = as_path(module).resolve() if module.endswith(".py") else None
    module = file.stem if file else module
    if not all(part.isidentifier() for part in (*module.split("."), name)):
        raise UserError(f"Give your own model as MODULE:CLASS or FILE.py:CLASS, not {address!r}.")
    # Before the path grows, or TensorFlow would look there for its optional imports.
    start_tensorflow()
    if not find_spec(module.partition(".")[0]):
        sys.path.append(str(file.parent if file else Path.cwd()))
    try:
        found = import_module(module)
    except ModuleNotFoundError as error:
        raise UserError(f"{address} cannot be imported: {error}.") from error
    if file and Path(getattr(found, "__file__", None) or "").resolve() != file:
        raise UserError(f"The name {module} is taken by {found}. Rename {file}.")
    if not hasattr(found, name):
        raise UserError(f"{found} has no class {name}.")
    return getattr(found, name)


def _fast(kind: Any, settings: type[Settings], graph: Profile) -> dict[str, Any]:
    declared = {
        name
        for base in kind.architecture_type.__mro__
        if base.__module__ not in OUR_MODULES
        for name in get_annotations(base, format=Format.STRING)
    }
    usual = fast("", UNKNOWN_MODEL, graph)
    kept = usual.keys() & settings.model_fields.keys() - declared
    return {name: usual[name] for name in kept} | dict(kind.recipe_changes)


def _space(kind: Any, recipe: Settings) -> Space:
    return {**near_recipe(recipe), **kind.search_space}
