"""A user's changes to a recipe's settings."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from common.errors import UserError, unknown
from common.graph import Graph
from common.settings import Settings
from experiments.model_entry import ModelEntry


def check_names(model: ModelEntry, overrides: Mapping[str, Any]) -> None:
    fields = model.settings.model_fields
    for name in overrides:
        if name in ("model", "recipe", "seed", "words", "descriptions"):
            raise UserError(f"{name} is not a setting of the recipe. Give it as --{name}.")
        if name not in fields:
            raise unknown(f"{model.name} setting", name, fields)


def overridden(base: Settings, overrides: Mapping[str, Any], graph: Graph) -> Settings:
    asked, values = base.model_copy(update=overrides), dict(base)
    for name in overrides:
        if condition := asked.condition_for(name):
            raise UserError(f"{name} has an effect only with {condition}.")
    if base.table_update.startswith("rows") and (
        asked.objective == "exact" or asked.table_update == "dense"
    ):
        # The rate for touched rows would be far too high for dense Adam.
        values |= {"table_update": "dense", "table_rate": None}
    settings = validated(type(base), {**values, **overrides})
    if settings.task == "classification" and len(set(graph.aimed(graph.valid).truth)) < 2:
        raise UserError("task=classification needs both true and false validation triples.")
    return settings


def validated(kind: type[Settings], values: dict[str, Any]) -> Settings:
    try:
        return kind(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        message = problem["msg"].removeprefix("Value error, ")
        where = f" {problem['loc'][0]}={problem['input']}" if problem["loc"] else "s"
        raise UserError(f"Bad setting{where}: {message}.") from error
