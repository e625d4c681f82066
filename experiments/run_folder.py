"""The run folder: everything needed to answer questions, with no pickle and no need of the data."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from zipfile import ZipFile

import numpy as np
import pandas as pd

from common.errors import CannotWrite, UserError
from common.graph import SPLITS, Graph, Split
from common.lazy import resolve
from common.settings import Metrics, Settings
from common.storage import reading, replacing, write_json
from experiments.calibrated import Calibration
from experiments.config import job_config, require_same_job
from experiments.folders import require_unused
from experiments.job import Earlier, Job
from experiments.model_entry import ModelEntry
from experiments.records import Config, MetricsRecord, Vocabulary, read_record
from experiments.registry import GRAPH_TABLES, stored_entry
from paths_tf.paths import Paths

if TYPE_CHECKING:
    from common.model import GraphModel

CHECKPOINT, EVIDENCE, OUTCOMES = "checkpoint.npz", "evidence.npz", "outcomes.npz"
FILES = (
    *("config.json", "metrics.json", "vocabulary.json", "history.csv", "model.keras", "facts.npz"),
    *("calibration.npz", "valid_paths.npz", "test_paths.npz", CHECKPOINT, EVIDENCE, OUTCOMES),
)
#: The folders of the untrained model, and of the stage that comes before training on paths.
START, SINGLE = "start", "single"
#: Ends the mark of a file that has learned the held-out facts.
REFITTED = "+refit"
#: Named arrays, in named parts.
Parts = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class RunFolder:
    path: Path
    #: The model as the user named it. A run of a model from outside the package needs that.
    named: ModelEntry | None = None

    @property
    def finished(self) -> bool:
        return (self.path / "metrics.json").exists()

    @property
    def checkpoint(self) -> Path:
        return self.path / CHECKPOINT

    @property
    def calibrated(self) -> bool:
        return (self.path / "calibration.npz").exists()

    @property
    def has_evidence(self) -> bool:
        return self.finished and self.read_metrics().get("evidence", {}).get("used", False)

    @property
    def refitted(self) -> bool:
        """Whether the model has learned the held-out facts too."""
        return self.finished and "refit" in self.read_metrics()

    @property
    def refit_checkpoint(self) -> Path:
        """There only while a refit is under way."""
        return self.path / "refit" / CHECKPOINT

    def needs(self, name: str) -> bool:
        """Whether this is a run, and has a file of that name that is its own."""
        return name in FILES and all((self.path / own).is_file() for own in (name, "facts.npz"))

    def check(self, job: Job | None, resume: bool) -> None:
        """Refuse a folder that holds anything but, with `resume`, a run of this job."""
        if not (self.path / "config.json").is_file():
            require_unused(self.path)
        elif not resume:
            way_out = "" if self.finished else ", add --resume to go on with its run,"
            raise UserError(
                f"{self.path} is already in use. Choose another --out{way_out} or delete it first."
            )
        elif job:
            stored, wanted = self.read_config(), job_config(job)
            epochs = stored["settings"]["epochs"]
            if job.settings.epochs > epochs and self.finished and not self.checkpoint.exists():
                raise UserError(f"{self.path} has no {self.checkpoint.name} to go on from.")
            stored["settings"]["epochs"] = max(epochs, job.settings.epochs)
            if not self.finished:  # the evidence comes last, so it is still open
                stored["settings"]["evidence"] = job.settings.evidence
            require_same_job(self.path, stored, wanted)

    def begin(self, job: Job) -> None:
        """Write what is known before training. A finished run becomes an unfinished one."""
        if self.finished:
            self._require_room_to_go_on()
        outdated = ["model.keras"] * self.refitted + ["metrics.json", "calibration.npz"]
        outdated += [EVIDENCE, OUTCOMES]
        stages = (self.refit_checkpoint, self.refit_checkpoint.parent / SINGLE / CHECKPOINT)
        for path in (*stages, *(self.path / name for name in outdated)):
            path.unlink(missing_ok=True)
        config = job_config(job)
        config["identity"] = self._identity or config["identity"]
        write_json(self.path / "config.json", config)
        self._write_graph(job.graph)
        for name in ("valid", "test") if job.paths else ():
            self._write_arrays(f"{name}_paths.npz", vars(getattr(job.path_splits, name)))

    def begin_refit(self) -> None:
        write_json(self.path / "config.json", self.read_config() | {"refit": True})
        self.refit_checkpoint.parent.mkdir(exist_ok=True)

    @classmethod
    def open(cls, path: Path, named: ModelEntry | None = None) -> Self:
        if not (path / "config.json").is_file():
            search = (path / "search.json").exists()
            raise UserError(
                f"{path} is a search. Its winner, once there is one, is the run {path / 'best'}."
                if search
                else f"{path} is not a run folder: it has no config.json."
            )
        folder = cls(path, named)
        folder.read_config()
        if not folder.finished and not (path / "model.keras").exists():
            raise UserError(
                f"The run in {path} has not finished, and has no model yet. If it was stopped, "
                "repeat its command with --resume."
            )
        return folder

    def write_model(self, model: GraphModel[Any], stage: str = "") -> None:
        (self.path / stage).mkdir(exist_ok=True)
        with self._writing(Path(stage, "model.keras")) as draft:
            model.save(draft)

    def write_calibration(self, calibration: Calibration) -> None:
        self._write_arrays("calibration.npz", calibration.fitted())

    def write_evidence(self, parts: Parts) -> None:
        self._write_parts(EVIDENCE, parts)

    def add_outcomes(self, parts: Parts) -> None:
        stored = self.read_outcomes() if (self.path / OUTCOMES).exists() else {}
        joined = {part: stored.get(part, {}) | own for part, own in parts.items()}
        self._write_parts(OUTCOMES, stored | joined)

    def write_metrics(self, metrics: Metrics) -> None:
        """This marks the run as finished."""
        write_json(self.path / "metrics.json", metrics)

    def as_earlier(self) -> Earlier:
        graph, config = self.read_graph(), self.read_config()
        seen = graph.labelled((graph.rows if self.refitted else graph.train).facts)
        model, settings = self.read_entry(), self.read_settings()
        return Earlier(self.path.resolve(), model, settings, graph, seen, bool(config["paths"]))

    def read_config(self) -> dict[str, Any]:
        return read_record(self.path / "config.json", Config)

    def read_metrics(self) -> Metrics:
        return read_record(self.path / "metrics.json", MetricsRecord)

    def read_entry(self) -> ModelEntry:
        return stored_entry(self.path, self.read_config()["model"], self.named)

    def read_settings(self) -> Settings:
        config = self.read_config()
        with reading(self.path / "config.json"):
            return self.read_entry().settings(**config["settings"])

    def read_graph(self) -> Graph:
        with self._reading("facts.npz") as path, np.load(path) as stored:
            train, valid, test = (Split(stored[name], stored[f"{name}_truth"]) for name in SPLITS)
        labels = read_record(path := self.path / "vocabulary.json", Vocabulary)
        self._require_own(path, labels["identity"])
        entities, relations = pd.Index(labels["entities"]), pd.Index(labels["relations"])
        names = pd.Index(labels["names"]) if labels["names"] else None
        graph = Graph(entities, relations, train, valid, test, names, targets=(*labels["targets"],))
        heads, links, tails = (int(own.max()) + 1 for own in graph.rows.triples.T)
        if links != len(relations) or {len(entities), len(graph.entity_text)} != {
            max(heads, tails)
        }:
            raise UserError(f"{path} is damaged: its labels do not fit the facts.")
        return graph

    def read_calibration(self) -> Calibration:
        with self._reading("calibration.npz") as path, np.load(path) as stored:
            return Calibration(**{name: stored[name][()] for name in stored})

    def read_evidence(self) -> Parts:
        return self._read_parts(EVIDENCE)

    def read_outcomes(self) -> Parts:
        """For each of "alone", "evidence" and "popularity": by split, and calibration's bins."""
        return self._read_parts(OUTCOMES)

    def read_paths(self, split: str) -> Paths:
        with self._reading(f"{split}_paths.npz") as path, np.load(path) as stored:
            return Paths(**stored)

    def read_model(self, stage: str = "") -> GraphModel[Any]:
        kind = self.read_entry().kind
        if address := GRAPH_TABLES.get(self.read_settings().table):
            resolve(address)  # which registers it
        again = self.refit_checkpoint.parent / stage
        folder = again if stage and self.refitted and again.exists() else self.path / stage
        with self._reading(folder.relative_to(self.path) / "model.keras") as path:
            # Keras's safe mode runs no code from the file.
            return resolve("keras.saving:load_model")(path, {kind.__name__: kind}, compile=False)

    def _write_graph(self, graph: Graph) -> None:
        labels = {"entities": graph.entities, "relations": graph.relations, "names": graph.names}
        lists = {key: None if index is None else index.tolist() for key, index in labels.items()}
        write_json(
            self.path / "vocabulary.json",
            lists | {"targets": graph.targets, "identity": self._identity},
        )
        arrays: dict[str, Any] = {}
        for name, split in zip(SPLITS, (graph.train, graph.valid, graph.test), strict=True):
            arrays |= {name: split.triples, f"{name}_truth": split.truth}
        self._write_arrays("facts.npz", arrays)

    def _write_parts(self, name: str, parts: Parts) -> None:
        flat = {f"{part}/{key}": own[key] for part, own in parts.items() for key in own}
        self._write_arrays(name, flat)

    def _read_parts(self, name: str) -> Parts:
        parts: Parts = {}
        with self._reading(name) as path, np.load(path) as stored:
            for address, array in stored.items():
                part, key = address.split("/")
                parts.setdefault(part, {})[key] = array
        return parts

    def _write_arrays(self, name: str, arrays: dict[str, Any]) -> None:
        with self._writing(name) as draft:
            np.savez(draft, **arrays)

    def _require_room_to_go_on(self) -> None:
        """For the drafts of a new checkpoint and model, before the finished run's figures go."""
        sizes = [path.stat().st_size for path in self.path.glob("*.*")]
        if shutil.disk_usage(self.path).free < 2 * max(sizes):
            raise CannotWrite(f"There is no room to train {self.path} further.")

    @property
    def _identity(self) -> str:
        """A stage's folder has none."""
        return self.read_config()["identity"] if (self.path / "config.json").exists() else ""

    def _require_own(self, path: Path, identity: str) -> None:
        if self.refitted:
            identity = identity.removesuffix(REFITTED)
        if identity and identity != self._identity:
            raise UserError(f"{path} belongs to another run. Put this run's own back.")

    @contextmanager
    def _writing(self, name: str | Path) -> Iterator[Path]:
        """Arrays and models are zip files, whose comment takes the run's identity."""
        with replacing(self.path / name) as draft:
            yield draft
            with ZipFile(draft, "a") as archive:
                archive.comment = (self._identity + REFITTED * self.refitted).encode()

    @contextmanager
    def _reading(self, name: str | Path) -> Iterator[Path]:
        with reading(self.path / name) as path:
            with ZipFile(path) as archive:
                self._require_own(path, archive.comment.decode())
            yield path
