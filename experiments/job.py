"""A training job: what the user asked for, checked and resolved before anything is written."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ValidationError

from common.datasets import load_graph
from common.errors import UserError, unknown
from common.graph import Graph
from common.name_vectors import NameVectors
from common.recipes import Profile
from common.settings import OBJECTIVES_OF, Settings
from experiments.registry import find_model


@dataclass(frozen=True)
class Job:
    data: str
    graph: Graph
    model: str
    recipe: str
    settings: Settings
    #: The settings in which the user departed from the recipe.
    changes: dict[str, Any]
    words: str
    names: NameVectors | None
    seed: int


def plan_job(
    data: str | Path | pd.DataFrame,
    model: str,
    recipe: str,
    overrides: Mapping[str, Any],
    words: str | Path | None,
    seed: int,
) -> Job:
    model, recipe = model.lower(), recipe.lower()
    entry = find_model(model)
    if recipe not in entry.recipes:
        raise unknown(f"{model} recipe", recipe, entry.recipes)
    for name in overrides:
        if name in ("model", "recipe", "seed", "words"):
            raise UserError(f"{name} is not a setting of the recipe. Give it as --{name}.")
        if name not in entry.settings.model_fields:
            raise unknown(f"{model} setting", name, entry.settings.model_fields)
    if not 0 <= seed < 2**31:
        raise UserError(f"The seed must be between 0 and {2**31 - 1}, not {seed}.")

    chosen, graph = entry.recipes[recipe], load_graph(data, seed)
    words = str(words or chosen.words)
    words = words.lower() if words.lower() in ("none", "builtin") else words
    profile = Profile.measure(graph, has_words=words != "none")
    values = {"task": profile.task, **chosen.settings(profile)}
    values |= chosen.per_benchmark.get(graph.benchmark or "", {})
    objective = overrides.get("objective", values["objective"])
    for name in overrides.keys() & OBJECTIVES_OF.keys():
        if objective not in OBJECTIVES_OF[name]:
            readers = " or ".join(OBJECTIVES_OF[name])
            raise UserError(f"{name} has an effect only with objective={readers}.")
    settings = _validate(entry.settings, {**values, **overrides})
    if settings.task == "classification" and len(set(graph.valid.truth)) < 2:
        raise UserError("task=classification needs both true and false validation triples.")
    defaults = entry.settings(**values).model_dump()
    changes = {name: value for name, value in settings if value != defaults[name]}
    distinct = settings.distinct_names and settings.table == "words"
    names = None if words == "none" else NameVectors(graph, words, distinct)
    source = "DataFrame" if isinstance(data, pd.DataFrame) else str(data)
    return Job(source, graph, model, recipe, settings, changes, words, names, seed)


def _validate(kind: type[Settings], values: dict[str, Any]) -> Settings:
    try:
        return kind(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        message = problem["msg"].removeprefix("Value error, ")
        where = f" {problem['loc'][0]}={problem['input']}" if problem["loc"] else "s"
        raise UserError(f"Bad setting{where}: {message}.") from error
