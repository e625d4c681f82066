"""The run folder: everything needed to answer questions, with no pickle and no need of the data."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from common.arrays import Floats
from common.errors import UserError
from common.graph import SPLITS, Graph, Split
from common.lazy import resolve
from common.settings import Settings
from common.storage import replacing, write_json
from experiments.job import Job
from experiments.registry import find_model

if TYPE_CHECKING:
    from common.model import GraphModel

FORMAT_VERSION = 1
LIBRARIES = ("kgkeras", "tensorflow", "keras", "numpy")


@dataclass(frozen=True)
class Calibration:
    """What was fitted on validation data. A run that had none has none of these."""

    thresholds: Floats | None = None
    entity_temperature: float | None = None
    relation_temperature: float | None = None


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @staticmethod
    def check_free(path: Path) -> None:
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise UserError(f"{path} is already in use. Choose another --out, or delete it first.")

    @classmethod
    def create(cls, job: Job, out: Path | None) -> Self:
        """Claim `out`, or a new folder under runs/, and write what is known before training."""
        folder = cls(out or _new_folder(job))
        folder.path.mkdir(parents=True, exist_ok=True)
        try:
            (folder.path / "config.json").touch(exist_ok=False)
        except FileExistsError:
            cls.check_free(folder.path)  # another run claimed it since the first check
        write_json(folder.path / "config.json", _config(job))
        folder._write_graph(job.graph)
        return folder

    @classmethod
    def open(cls, path: Path) -> Self:
        if not (path / "config.json").is_file():
            raise UserError(f"{path} is not a run folder: it has no config.json.")
        folder = cls(path)
        with folder._reading("config.json"):
            stored = folder.read_json("config.json")["format_version"]
        if stored != FORMAT_VERSION:
            raise UserError(f"{path} has format version {stored}. Upgrade kgkeras to open it.")
        if not (path / "metrics.json").exists():
            raise UserError(f"The run in {path} has not finished: it has no metrics.json.")
        return folder

    def write_model(self, model: "GraphModel[Any]") -> None:
        with replacing(self.path / "model.keras") as draft:
            model.save(draft)

    def write_results(self, calibration: Calibration, metrics: dict[str, Any]) -> None:
        """metrics.json comes last, and marks the run as finished."""
        fitted = {name: value for name, value in asdict(calibration).items() if value is not None}
        self._write_arrays("calibration.npz", fitted)
        write_json(self.path / "metrics.json", metrics)

    def read_json(self, name: str) -> Any:
        with self._reading(name) as path:
            return json.loads(path.read_bytes())

    def read_settings(self) -> Settings:
        config = self.read_json("config.json")
        with self._reading("config.json"):
            return find_model(config["model"]).settings(**config["settings"])

    def read_graph(self) -> Graph:
        with self._reading("facts.npz") as path, np.load(path) as stored:
            train, valid, test = (Split(stored[name], stored[f"{name}_truth"]) for name in SPLITS)
        with self._reading("vocabulary.json"):
            labels = self.read_json("vocabulary.json")
            entities, relations = pd.Index(labels["entities"]), pd.Index(labels["relations"])
            names = pd.Index(labels["names"]) if labels["names"] else None
        return Graph(entities, relations, train, valid, test, names)

    def read_calibration(self) -> Calibration:
        with self._reading("calibration.npz") as path, np.load(path) as stored:
            return Calibration(**{name: stored[name][()] for name in stored})

    def read_model(self) -> "GraphModel[Any]":
        # Importing the class registers it. Keras's safe mode runs no code from the file.
        resolve(find_model(self.read_json("config.json")["model"]).address)
        with self._reading("model.keras") as path:
            return resolve("keras.saving:load_model")(path, compile=False)

    def _write_graph(self, graph: Graph) -> None:
        labels = {"entities": graph.entities, "relations": graph.relations, "names": graph.names}
        lists = {key: None if index is None else index.tolist() for key, index in labels.items()}
        write_json(self.path / "vocabulary.json", lists)
        arrays: dict[str, Any] = {}
        for name, split in zip(SPLITS, (graph.train, graph.valid, graph.test), strict=True):
            arrays |= {name: split.triples, f"{name}_truth": split.truth}
        self._write_arrays("facts.npz", arrays)

    def _write_arrays(self, name: str, arrays: dict[str, Any]) -> None:
        with replacing(self.path / name) as draft:
            np.savez(draft, **arrays)

    @contextmanager
    def _reading(self, name: str) -> Iterator[Path]:
        try:
            yield self.path / name
        except UserError:
            raise
        except (OSError, EOFError, ValueError, KeyError, TypeError, BadZipFile) as error:
            raise UserError(f"{self.path / name} is missing or damaged.") from error


def _new_folder(job: Job) -> Path:
    data = re.sub(r"[^\w-]", "", Path(job.data).name.split(".")[0]) or "data"
    stem = f"{data}-{job.model}-{time.strftime('%Y%m%d-%H%M%S')}"
    for attempt in count(1):
        path = Path("runs", stem if attempt == 1 else f"{stem}-{attempt}")
        try:
            path.mkdir(parents=True)
            break
        except FileExistsError:
            continue
    return path


def _config(job: Job) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "data": job.data,
        "benchmark": job.graph.benchmark,
        "data_checksum": job.graph.checksum(),
        "model": job.model,
        "recipe": job.recipe,
        "changes": job.changes,
        **job.text.record(),
        "seed": job.seed,
        "settings": job.settings.model_dump(),
        "versions": {library: version(library) for library in LIBRARIES},
    }
