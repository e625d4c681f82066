"""A training job: its data, model, settings and text, all checked and resolved."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from common.graph import Graph
from common.reading.options import FOUND_OUT, DataOptions
from common.reading.tables import FRAME
from common.settings import Settings
from experiments.model_entry import ModelEntry
from experiments.overrides import check_names, overridden
from experiments.text import Text
from paths_tf.paths import PathSplits
from paths_tf.settings import PathSettings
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
        check_names(self.model, overrides)
        return replace(self, settings=overridden(self.settings, overrides, self.graph))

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
