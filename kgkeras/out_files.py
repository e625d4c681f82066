"""Where results go: nothing that a user has is replaced unasked, or left half written."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from common.errors import UserError
from common.storage import explaining_failure, replacing
from experiments.run_folder import RunFolder


def require_free(path: Path, overwrite: bool) -> None:
    if path.is_dir():
        raise UserError(f"{path} is a folder. Give --out a file's name.")
    if RunFolder(path.parent).needs(path.name):
        raise UserError(f"{path} is a part of a run. Choose another --out.")
    if path.exists() and not overwrite:
        raise UserError(f"{path} exists. Choose another --out, or add --overwrite.")


@contextmanager
def creating(path: Path, overwrite: bool) -> Iterator[Path]:
    with explaining_failure(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            yield draft
            require_free(path, overwrite)  # another command may have been quicker
