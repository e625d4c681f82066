"""From what the user asked for to a job, before anything is written."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from common.datasets import Data, find_descriptions, load_graph
from common.errors import UserError, require_seed, unknown
from common.graph import Graph
from common.reading.folders import files_in
from common.reading.options import FOUND_OUT, DataOptions
from common.reading.tables import name_of
from common.recipes import Profile, Recipe
from common.settings import GraphTableSettings, Settings
from common.spelling import by_merged_label
from common.storage import as_path
from experiments.job import Earlier, Job
from experiments.model_entry import ModelEntry
from experiments.overrides import check_names, overridden, validated
from experiments.registry import (
    DEFAULT_MODEL,
    DEFAULT_PATH_MODEL,
    GRAPH_TABLES,
    MODELS,
    Model,
    find_model,
)
from experiments.text import Text
from paths_tf.files import read_path_files, refuse_paths
from paths_tf.paths import PathSplits
from paths_tf.settings import NOT_WITH_PATHS, OF_PATHS_ALONE, PathSettings


def plan_job(
    data: str | Path | pd.DataFrame,
    model: Model | None,
    recipe: str,
    overrides: Mapping[str, Any],
    words: str | Path | None,
    seed: int,
    *,
    descriptions: bool | None = None,
    options: DataOptions = FOUND_OUT,
    earlier: Earlier | None = None,
    refit: bool = False,
    paths: bool = False,
) -> Job:
    usual = earlier.model if earlier else MODELS[DEFAULT_PATH_MODEL if paths else DEFAULT_MODEL]
    entry, recipe = find_model(model) if model else usual, recipe.lower()
    if recipe not in entry.recipes:
        raise unknown(f"{entry.name} recipe", recipe, entry.recipes)
    check_names(entry, overrides)
    if earlier and earlier.model.name != entry.name:
        raise UserError(f"{earlier.path} holds another model. Give --model {earlier.model.name}.")

    chosen = entry.recipes[recipe]
    _check_paths(entry, overrides, paths)
    graph, given_paths = _read(data, seed, options, earlier, paths)
    if earlier and earlier.graph.names is not None and graph.names is None:
        graph = graph.named(dict(zip(earlier.graph.entities, earlier.graph.names, strict=True)))
    if descriptions is None and options.entity_descriptions:
        descriptions = True
    given = str(words) if words else None
    words = given or chosen.words
    words = words.lower() if words.lower() in ("none", "builtin") else words
    if descriptions and words == "none":
        raise UserError("Descriptions are read through word vectors: choose some with --words.")
    by_default = chosen.descriptions and words != "none" and overrides.get("table") != "words"
    if descriptions or (descriptions is None and by_default):
        graph = _described(graph, data, options, required=bool(descriptions))

    profile = replace(Profile.measure(graph, words != "none"), paths=paths)
    defaults = _defaults(entry.settings, chosen, profile, graph, earlier)
    text = Text.read(graph, words, overridden(defaults, overrides, graph))
    if text.words != words:
        defaults = _defaults(
            entry.settings, chosen, replace(profile, has_words=False), graph, earlier
        )
    settings = overridden(defaults, overrides, graph)
    if paths and settings.objective == "exact":
        raise UserError("objective=exact does not go with --paths.")
    if paths and settings.table in GRAPH_TABLES:
        raise UserError(f"table={settings.table} does not go with --paths.")
    for name in NOT_WITH_PATHS if paths else ():
        if getattr(settings, name):
            raise UserError(f"{name} does not go with --paths.")
    asked = (given, descriptions, options, earlier, refit, paths, given_paths)
    return Job(name_of(data), graph, entry, recipe, defaults, settings, text, seed, *asked)


def _check_paths(model: ModelEntry, overrides: Mapping[str, Any], paths: bool) -> None:
    if paths and not model.composes:
        composing = ", ".join(name for name, entry in MODELS.items() if entry.composes)
        raise UserError(
            f"{model.name} cannot be trained on paths. Give as --model one of {composing}, or "
            "leave out --paths: kgkeras query works with any run."
        )
    for name in () if paths else overrides.keys() & OF_PATHS_ALONE:
        raise UserError(f"{name} has an effect only with --paths.")


def _read(
    data: Data, seed: int, options: DataOptions, earlier: Earlier | None, paths: bool
) -> tuple[Graph, PathSplits | None]:
    if paths and options.target_relation:
        raise UserError("--target_relation does not go with --paths, which cross all relations.")
    if paths and earlier and earlier.composed:
        raise UserError(
            f"{earlier.path} has learned paths, which would flatter the new figures. Leave out "
            "--start_from or --paths."
        )
    if paths and not earlier and not isinstance(data, pd.DataFrame):
        require_seed(seed)
        files = files_in(as_path(name_of(data)))
        if "train" in files and (given := read_path_files(files, options)):
            return given
    graph = load_graph(data, seed, options, earlier.seen if earlier else None)
    refuse_paths(graph, name_of(data))
    return graph, None


def _described(
    graph: Graph, data: str | Path | pd.DataFrame, options: DataOptions, required: bool
) -> Graph:
    texts = find_descriptions(data, graph.benchmark, options)
    texts = by_merged_label(texts, graph) if options.merge_variants else texts
    if not texts and required:
        raise UserError(
            "The data has no descriptions. Give --entity_descriptions, a file of labels and texts."
        )
    if texts and texts.keys().isdisjoint(graph.entities):
        raise UserError(
            f"No described label is in the graph: {list(texts)[-1]!r} is described, and the graph "
            f"has {graph.entities[0]!r}. Make them match, or give --nodescriptions."
        )
    return graph.described(texts) if texts else graph


def _defaults(
    kind: type[Settings], recipe: Recipe, profile: Profile, graph: Graph, earlier: Earlier | None
) -> Settings:
    values = {"task": profile.task, **recipe.settings(profile)}
    values |= (recipe.with_paths if profile.paths else recipe.per_benchmark).get(
        graph.benchmark or "", {}
    )
    if earlier:
        # The weights fit only their own architecture: all that a model adds to the settings.
        kept = {
            *kind.model_fields.keys() - PathSettings.model_fields.keys(),
            "table",
            "distinct_names",
            "unit_entities",
            *GraphTableSettings.model_fields,
        }
        unfit = set(NOT_WITH_PATHS if profile.paths else ())
        values |= earlier.settings.model_dump(include=kept - unfit)
    return validated(kind, values)
