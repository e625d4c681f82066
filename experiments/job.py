"""A training job: what the user asked for, checked and resolved before anything is written."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd
from pydantic import ValidationError

from common.datasets import Data, find_descriptions, load_graph
from common.errors import UserError, require_seed, unknown
from common.graph import Graph
from common.reading.folders import files_in
from common.reading.options import FOUND_OUT, DataOptions
from common.reading.tables import FRAME, name_of
from common.recipes import Profile, Recipe
from common.settings import GraphTableSettings, Settings
from experiments.model_entry import ModelEntry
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
from paths_tf.walks import generate_paths

if TYPE_CHECKING:
    from common.team import Team


@dataclass(frozen=True)
class Earlier:
    """A run to start from."""

    path: Path
    model: ModelEntry
    settings: Settings
    graph: Graph
    #: The facts that its model has learned, by label.
    seen: pd.DataFrame
    #: Whether it was trained on paths.
    composed: bool


@dataclass(frozen=True)
class Job:
    data: str
    graph: Graph
    model: ModelEntry
    recipe: str
    #: What the recipe would use on this graph, and the same after the user's changes.
    defaults: Settings
    settings: Settings
    text: Text
    seed: int
    #: As the user gave them. `text` holds what came of it.
    words: str | None
    descriptions: bool | None
    options: DataOptions = FOUND_OUT
    earlier: Earlier | None = None
    refit: bool = False
    #: Whether training goes on to paths, and those that the data's files give.
    paths: bool = False
    given_paths: PathSplits | None = None
    #: What `--distribute` was given, and the devices that came of it.
    distribute: str | None = None
    team: Team | None = None

    @property
    def replicas(self) -> int:
        return self.team.size if self.team else 1

    @cached_property
    def path_splits(self) -> PathSplits:
        assert isinstance(self.settings, PathSettings)
        return self.given_paths or generate_paths(self.graph, self.seed, self.settings.walks)

    def single_stage(self) -> Self:
        assert isinstance(self.settings, PathSettings)
        return replace(self, settings=self.settings.of_single_stage(), paths=False)

    def on_all_facts(self) -> Self:
        return replace(self, graph=self.graph.unsplit(), given_paths=None)

    @property
    def changes(self) -> dict[str, Any]:
        defaults = dict(self.defaults)
        return {name: value for name, value in self.settings if value != defaults[name]}

    def varied(self, overrides: Mapping[str, Any]) -> Self:
        """The same data and text, with further changes to the settings."""
        _check_names(self.model, overrides)
        return replace(self, settings=_changed(self.settings, overrides, self.graph))

    def command(self) -> str:
        """The command line that trains this job. A DataFrame is left as DATA, to be filled in."""
        parts = ["kgkeras", "train", "DATA" if self.data == FRAME else self.data]
        parts += ["--model", self.model.name, "--recipe", self.recipe, "--seed", str(self.seed)]
        parts += [*self.options.flags(), *["--refit"] * self.refit, *["--paths"] * self.paths]
        if self.earlier:
            parts += ["--start_from", str(self.earlier.path)]
        if self.distribute:
            parts += ["--distribute", self.distribute]
        if self.words:
            parts += ["--words", self.words]
        if self.descriptions is not None:
            parts.append("--descriptions" if self.descriptions else "--nodescriptions")
        for name, value in self.changes.items():
            parts += ["--set", f"{name}={value}".lower()]
        return shlex.join(parts)


def plan_job(
    data: str | Path | pd.DataFrame,
    model: Model | None,
    recipe: str,
    overrides: Mapping[str, Any],
    words: str | Path | None,
    seed: int,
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
    _check_names(entry, overrides)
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
    text = Text.read(graph, words, _changed(defaults, overrides, graph))
    if text.words != words:
        defaults = _defaults(
            entry.settings, chosen, replace(profile, has_words=False), graph, earlier
        )
    settings = _changed(defaults, overrides, graph)
    if paths and settings.objective == "exact":
        raise UserError("objective=exact does not go with --paths.")
    if paths and settings.table in GRAPH_TABLES:
        raise UserError(f"table={settings.table} does not go with --paths.")
    for name in NOT_WITH_PATHS if paths else ():
        if getattr(settings, name):
            raise UserError(f"{name} does not go with --paths.")
    asked = (given, descriptions, options, earlier, refit, paths, given_paths)
    return Job(name_of(data), graph, entry, recipe, defaults, settings, text, seed, *asked)


def _check_names(model: ModelEntry, overrides: Mapping[str, Any]) -> None:
    fields = model.settings.model_fields
    for name in overrides:
        if name in ("model", "recipe", "seed", "words", "descriptions"):
            raise UserError(f"{name} is not a setting of the recipe. Give it as --{name}.")
        if name not in fields:
            raise unknown(f"{model.name} setting", name, fields)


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
        files = files_in(Path(name_of(data)).expanduser())
        if "train" in files and (given := read_path_files(files, options)):
            return given
    graph = load_graph(data, seed, options, earlier.seen if earlier else None)
    refuse_paths(graph, name_of(data))
    return graph, None


def _described(
    graph: Graph, data: str | Path | pd.DataFrame, options: DataOptions, required: bool
) -> Graph:
    texts = find_descriptions(data, graph.benchmark, options)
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
    return _validate(kind, values)


def _changed(base: Settings, overrides: Mapping[str, Any], graph: Graph) -> Settings:
    asked, values = base.model_copy(update=overrides), dict(base)
    for name in overrides:
        if condition := asked.condition_for(name):
            raise UserError(f"{name} has an effect only with {condition}.")
    if base.table_update.startswith("rows") and (
        asked.objective == "exact" or asked.table_update == "dense"
    ):
        # The rate for touched rows would be far too high for dense Adam.
        values |= {"table_update": "dense", "table_rate": None}
    settings = _validate(type(base), {**values, **overrides})
    if settings.task == "classification" and len(set(graph.aimed(graph.valid).truth)) < 2:
        raise UserError("task=classification needs both true and false validation triples.")
    return settings


def _validate(kind: type[Settings], values: dict[str, Any]) -> Settings:
    try:
        return kind(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        message = problem["msg"].removeprefix("Value error, ")
        where = f" {problem['loc'][0]}={problem['input']}" if problem["loc"] else "s"
        raise UserError(f"Bad setting{where}: {message}.") from error
