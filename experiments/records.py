"""The parts of a folder's JSON files that the code relies on. Each file holds more."""

from pathlib import Path
from typing import Any, NotRequired, TypedDict

from pydantic import TypeAdapter

from common.errors import UserError
from common.storage import read_json, reading

FORMAT_VERSION = 1


class Versioned(TypedDict):
    format_version: int


class Training(TypedDict):
    task: str
    table: str
    epochs: int


class Config(Versioned):
    identity: str
    data: str
    benchmark: str | None
    data_checksum: str
    data_options: dict[str, Any]
    refit: bool
    paths: str | None
    model: str
    recipe: str
    changes: dict[str, Any]
    words: str
    word_coverage: dict[str, Any] | None
    described_entities: int
    seed: int
    settings: Training


class SearchConfig(Config):
    tuner: str
    space: dict[str, str]
    given: dict[str, Any]
    histograms: bool


class Epochs(TypedDict):
    trained: int
    kept: int


class EvidenceRecord(TypedDict):
    used: bool


class MetricsRecord(TypedDict):
    epochs: Epochs
    seconds: dict[str, float]
    evidence: NotRequired[EvidenceRecord]


class Vocabulary(TypedDict):
    identity: str
    entities: list[str]
    relations: list[str]
    names: list[str] | None
    targets: list[int]


_CHECKS: dict[type, TypeAdapter[Any]] = {
    kind: TypeAdapter(kind) for kind in (Versioned, Config, SearchConfig, MetricsRecord, Vocabulary)
}


def read_record(path: Path, kind: type) -> Any:
    """The whole file, if it is of this kind."""
    content = read_json(path)
    with reading(path):
        if "format_version" in kind.__annotations__:
            version = _CHECKS[Versioned].validate_python(content, strict=True)["format_version"]
            if version > FORMAT_VERSION:
                raise UserError(
                    f"{path.parent} has format version {version}. Upgrade kgkeras to open it."
                )
        _CHECKS[kind].validate_python(content, strict=True)
    return content
