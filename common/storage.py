"""Files: one is written whole or not at all, and what goes wrong with it gets one message."""

import errno
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex
from typing import Any
from zipfile import BadZipFile

from common.errors import CannotWrite, UserError

DRAFT = ".draft-"


def as_path(given: str | os.PathLike[str]) -> Path:
    """With "~" for the home folder. `Path.expanduser` would raise for a name such as "~$a.xlsx"."""
    return Path(os.path.expanduser(given))  # noqa: PTH111


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path with the same suffix, which takes the place of `path` on success."""
    draft = path.with_name(f"{DRAFT}{token_hex(4)}{path.suffix}")
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())  # or a power cut could leave the new name on an empty file
        draft.replace(path)
    finally:
        with suppress(OSError):  # there is none, and on a read-only disk that is another error
            draft.unlink()


def read_json(path: Path) -> Any:
    with reading(path):
        return json.loads(path.read_bytes())


def write_json(path: Path, content: Any) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(content, indent=2) + "\n", "ascii")


@contextmanager
def explaining_failure(path: Path) -> Iterator[None]:
    """Around writing to `path`. The system's own message would name a draft, or no file."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise CannotWrite(f"There is no room to write to {path}: {error.strerror}.") from error
        if error.errno in (errno.EROFS, errno.EACCES):
            raise CannotWrite(f"Cannot write to {path}: {error.strerror}.") from error
        if file := next((own for own in path.parents if own.is_file()), None):
            raise CannotWrite(f"Cannot write to {path}: {file} is no folder.") from error
        raise


@contextmanager
def reading(path: Path) -> Iterator[Path]:
    """Turns whatever goes wrong with a stored file into one message."""
    try:
        yield path
    except UserError:
        raise
    except (
        OSError,
        EOFError,
        ValueError,
        KeyError,
        TypeError,
        BadZipFile,
        NotImplementedError,
    ) as error:
        raise UserError(f"{path} is missing or damaged.") from error
