"""Choosing an export's format, and writing it."""

from pathlib import Path
from typing import TYPE_CHECKING

from common.errors import UserError, unknown
from common.runtime import start_tensorflow
from experiments.folders import require_unused
from kgkeras.embeddings import VECTOR_WRITERS
from kgkeras.out_files import creating, require_free

if TYPE_CHECKING:
    from kgkeras.run import Run

FORMATS = [*VECTOR_WRITERS, "savedmodel"]
OTHER_NAMES = {"npz": "numpy", "vec": "word2vec", "w2v": "word2vec", "saved_model": "savedmodel"}


def export(run: Run, path: Path, format: str | None, relations: bool, overwrite: bool) -> None:
    kind = (format or path.suffix[1:]).lower()
    if (kind := OTHER_NAMES.get(kind, kind)) not in FORMATS:
        if format:
            raise unknown("format", format, FORMATS)
        raise UserError(f"Give --format, one of {', '.join(FORMATS)}.")
    if kind == "savedmodel":
        require_unused(path)
        start_tensorflow()
        from kgkeras.saved_model import write_saved_model

        write_saved_model(run.model, run.graph, path)
        return
    require_free(path, overwrite)
    vectors = run.embeddings(relations=relations)
    with creating(path, overwrite) as draft:
        VECTOR_WRITERS[kind](vectors, draft)
