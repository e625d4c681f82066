"""What a folder records of its job, and whether another job is the same."""

import hashlib
import json
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from common.errors import UserError
from experiments.job import Job
from experiments.own_models import class_name
from experiments.records import FORMAT_VERSION

LIBRARIES = ("kgkeras", "tensorflow", "keras", "numpy")


def job_config(job: Job) -> dict[str, Any]:
    given, checksum = job.given_paths, job.graph.checksum()
    return {
        "format_version": FORMAT_VERSION,
        "identity": _identity(job, checksum),
        "data": job.data,
        "benchmark": job.graph.benchmark,
        "data_checksum": checksum,
        "data_options": job.options.given(),
        "start_from": str(job.earlier.path) if job.earlier else None,
        "refit": job.refit,
        "paths": (given.checksum() if given else "generated") if job.paths else None,
        "model": job.model.name,
        "recipe": job.recipe,
        "changes": job.changes,
        **job.text.record(),
        "seed": job.seed,
        "replicas": job.replicas,
        "settings": job.settings.model_dump(),
        "versions": {library: version(library) for library in LIBRARIES},
    }


def _identity(job: Job, checksum: str) -> str:
    """What a run's files are marked with, lest they be mixed with another's. Resuming keeps it."""
    settings = job.settings.model_dump(exclude={"epochs", "evidence"})
    causes = [checksum, class_name(job.model.name), job.seed, job.text.words, job.paths, settings]
    causes.append(str(job.earlier and job.earlier.path))
    return hashlib.sha256(json.dumps(causes).encode()).hexdigest()[:16]


def require_same_job(path: Path, stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> None:
    """Causes come before their effects: a seed changes a split, and the data changes settings."""
    if class_name(stored["model"]) != class_name(wanted["model"]):  # a user's class may move
        require_same(path, stored, wanted, ["model"])
    require_same(path, stored, wanted, ["recipe", "seed", "start_from"])
    if stored["data_checksum"] != wanted["data_checksum"]:
        raise UserError(
            f"{path} was made from other data: the facts, texts or target relations of "
            f"{stored['data']}, as they were then. Give those, or choose another --out."
        )
    require_same(path, stored, wanted, ["paths", "words", *["refit"] * stored["refit"]])
    require_same(path, stored["settings"], wanted["settings"])


def require_same(
    path: Path, stored: Mapping[str, Any], wanted: Mapping[str, Any], names: list[str] | None = None
) -> None:
    differences = [
        f"{name}={stored.get(name)} (now {wanted.get(name)})"
        for name in names or {**stored, **wanted}
        if stored.get(name) != wanted.get(name)
    ]
    if differences:
        raise UserError(
            f"{path} was made with {', '.join(differences)}. "
            "Give the same again, or choose another --out."
        )
