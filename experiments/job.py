"""A training job: what the user asked for, checked and resolved before anything is written."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ValidationError

from common.datasets import find_descriptions, load_graph
from common.errors import UserError, unknown
from common.graph import Graph
from common.recipes import Profile, Recipe
from common.settings import OBJECTIVES_OF, Settings
from experiments.registry import find_model
from experiments.text import Text


@dataclass(frozen=True)
class Job:
    data: str
    graph: Graph
    model: str
    recipe: str
    settings: Settings
    #: The settings in which the user departed from the recipe.
    changes: dict[str, Any]
    text: Text
    seed: int


def plan_job(
    data: str | Path | pd.DataFrame,
    model: str,
    recipe: str,
    overrides: Mapping[str, Any],
    words: str | Path | None,
    seed: int,
    descriptions: bool | None = None,
) -> Job:
    model, recipe = model.lower(), recipe.lower()
    entry = find_model(model)
    if recipe not in entry.recipes:
        raise unknown(f"{model} recipe", recipe, entry.recipes)
    for name in overrides:
        if name in ("model", "recipe", "seed", "words", "descriptions"):
            raise UserError(f"{name} is not a setting of the recipe. Give it as --{name}.")
        if name not in entry.settings.model_fields:
            raise unknown(f"{model} setting", name, entry.settings.model_fields)
    if not 0 <= seed < 2**31:
        raise UserError(f"The seed must be between 0 and {2**31 - 1}, not {seed}.")

    chosen, graph = entry.recipes[recipe], load_graph(data, seed)
    words = str(words or chosen.words)
    words = words.lower() if words.lower() in ("none", "builtin") else words
    if descriptions and words == "none":
        raise UserError("Descriptions are read through word vectors: choose some with --words.")
    by_default = chosen.descriptions and words != "none" and overrides.get("table") != "words"
    if descriptions or (descriptions is None and by_default):
        graph = _described(graph, data, required=bool(descriptions))

    settings, changes = _resolve(entry.settings, chosen, overrides, graph, words != "none")
    text = Text.read(graph, words, settings)
    if text.words != words:
        settings, changes = _resolve(entry.settings, chosen, overrides, graph, has_words=False)
    source = "DataFrame" if isinstance(data, pd.DataFrame) else str(data)
    return Job(source, graph, model, recipe, settings, changes, text, seed)


def _described(graph: Graph, data: str | Path | pd.DataFrame, required: bool) -> Graph:
    texts = find_descriptions(data, graph.benchmark)
    if not texts and required:
        raise UserError(
            "The data has no descriptions. Give a folder with entity_descriptions.tsv (label, "
            "tab, text) beside its train file."
        )
    if texts and texts.keys().isdisjoint(graph.entities):
        raise UserError(
            f"No described label is in the graph: {list(texts)[-1]!r} is described, and the graph "
            f"has {graph.entities[0]!r}. Make them match, or give --nodescriptions."
        )
    return graph.described(texts) if texts else graph


def _resolve(
    kind: type[Settings],
    recipe: Recipe,
    overrides: Mapping[str, Any],
    graph: Graph,
    has_words: bool,
) -> tuple[Settings, dict[str, Any]]:
    """The settings, and those of them that differ from the recipe's."""
    profile = Profile.measure(graph, has_words)
    values = {"task": profile.task, **recipe.settings(profile)}
    values |= recipe.per_benchmark.get(graph.benchmark or "", {})
    objective = overrides.get("objective", values["objective"])
    for name in overrides.keys() & OBJECTIVES_OF.keys():
        if objective not in OBJECTIVES_OF[name]:
            readers = " or ".join(OBJECTIVES_OF[name])
            raise UserError(f"{name} has an effect only with objective={readers}.")
    settings = _validate(kind, {**values, **overrides})
    if settings.task == "classification" and len(set(graph.valid.truth)) < 2:
        raise UserError("task=classification needs both true and false validation triples.")
    defaults = kind(**values).model_dump()
    return settings, {name: value for name, value in settings if value != defaults[name]}


def _validate(kind: type[Settings], values: dict[str, Any]) -> Settings:
    try:
        return kind(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        message = problem["msg"].removeprefix("Value error, ")
        where = f" {problem['loc'][0]}={problem['input']}" if problem["loc"] else "s"
        raise UserError(f"Bad setting{where}: {message}.") from error
